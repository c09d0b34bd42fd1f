"""Sends saved conversations through the gateway, turn by turn, with a scratch store and no model."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Conversation, Json, fields
from extractor.errors import UsageError
from extractor.gateway import Policy
from extractor.prices import Block, Cache, pricing
from extractor.reducer import Reducer
from extractor.reports import files
from extractor.reports.savings import summarise
from extractor.reports.transcripts import Turn, claude_code, codex
from extractor.store import ledger
from extractor.store.disk import DiskStore

_AGENTS = claude_code, codex
_PLACES = "new_tool_output", "resent_tool_output", "history", "tool_definitions", "rest", "unrecorded"
_SIDES = "before", "after"


def replay(names: Sequence[str], policy: Policy, warn: Callable[[str], None]) -> Json:
    """What `stats --replay --json` prints. With no files or folders named, the agents' own folders are read."""
    places = [Path(name) for name in names] or [agent.folder() for agent in _AGENTS]
    paths = files.under(place for place in places if names or place.is_dir())
    if paths and not names:
        warn(f"transcripts found in {' and '.join(map(str, filter(Path.is_dir, places)))}: {len(paths):,}")
    with TemporaryDirectory(prefix="extractor-replay-", ignore_cleanup_errors=True) as folder:
        run = _Replay(Reducer(DiskStore(folder), model=""), policy)
        for path in paths:
            if skipped := run.read(path):
                warn(f"{path}: skipped {skipped:,} of its entries, which are neither requests nor a transcript's")
        if not run.requests:
            raise UsageError(f"no saved request and no transcript to replay in {' or '.join(map(str, places))}")
        return run.summary()


class _Replay:
    def __init__(self, reducer: Reducer, policy: Policy) -> None:
        self.reducer, self.policy = reducer, policy
        self.requests = 0
        self.places = dict.fromkeys(_PLACES, 0)
        self.sums: Counter[tuple[str, str]] = Counter()  # by figure and side
        self._turns: set[object] = set()  # those replayed, each known by the reply that it follows or led to
        self._inferred: set[int] = set()  # requests that a later file may yet turn out to hold
        self._caches = Cache(), Cache()  # of saved requests, which have no times
        self._weighed: dict[int, tuple[Any, list[Block]]] = {}  # the last request's messages, by identity

    def read(self, path: Path) -> int:
        """Replay a file. Returns how many of its entries were not understood."""
        skipped, records = 0, []
        for value in files.values(path):
            if body := files.request_in(value):
                self._request(body)
            elif "type" in fields(value):
                records.append(value)
            else:
                skipped += 1
        for agent in _AGENTS:
            self._transcript(agent.turns(records))
        return skipped

    def _request(self, body: Json) -> None:
        """A request holds the turns that led to it. Those that were not saved themselves are replayed first."""
        conversation = formats.read(body)
        field, ends = conversation.api.FIELD, [end for end in conversation.turns if end]
        digests = [hash(tuple(block.digest for block in own)) for own in self._weigh(body[field])]
        prefixes = list(accumulate(digests, lambda *pair: hash(pair)))
        if not digests or prefixes[-1] in self._inferred:
            self._inferred.difference_update(prefixes[-1:])
            return
        # A turn is known by the opening and the reply before it: a client that trims history changes all the rest.
        opening = prefixes[ends[0] - 1 if ends else -1]
        turns = [opening, *((opening, digests[end]) for end in ends)]
        known = max((number for number, turn in enumerate(turns) if turn in self._turns), default=-1)
        self._turns.update(turns)
        points = blocks.breakpoints(body, conversation)
        caching = {"cache_control": points[-1]} if points else {}  # it was at the end of each earlier request too
        for end in ends[known + 1 :]:
            self._inferred.add(prefixes[end - 1])
            self._send(body | caching | {field: body[field][:end]}, self._caches)
        self._send(body, self._caches)

    def _transcript(self, turns: Iterable[Turn]) -> None:
        """What it leaves out of a request is as large as the first was billed, less what it has."""
        caches, unrecorded = (Cache(), Cache()), None
        for turn in turns:
            if turn.billed and unrecorded is None:
                unrecorded = max(0, turn.billed - sum(block.tokens for block in blocks.of(turn.body)))
            if turn.reply_id not in self._turns:
                self._turns.add(turn.reply_id)
                self._send(turn.body, caches, turn.time, unrecorded or 0)

    def _send(self, body: Json, caches: tuple[Cache, Cache], now: float = 0, unrecorded: int = 0) -> None:
        conversation = formats.read(body)
        prices, field = blocks.pricing(body, conversation), conversation.api.FIELD
        reduced = self.reducer.gateway.reduce(body, self.policy).body
        weighed = self._weigh([*body[field], *reduced[field]])
        old, new = weighed[: len(body[field])], weighed[len(body[field]) :]
        for side, cache, request, messages in zip(_SIDES, caches, (body, reduced), (old, new), strict=True):
            parts = [Block(0, unrecorded), *blocks.head(request), *(block for own in messages for block in own)]
            parts[-1] = parts[-1]._replace(is_breakpoint=parts[-1].is_breakpoint or "cache_control" in request)
            usage = cache.charge(parts, prices, now)
            self.sums.update({("input", side): sum(usage), ("cached_input", side): usage.read})
            self.sums["nanodollars", side] += round(usage.dollars(prices) * 1e9)
        self.requests += 1
        self.places["unrecorded"] += unrecorded
        self._place(body, conversation, [sum(block.tokens for block in own) for own in old])

    def _weigh(self, messages: list[Any]) -> list[list[Block]]:
        """The blocks of each message. Nearly all were in the last request, and are not weighed again."""
        known, self._weighed = self._weighed, {}
        for message in messages:
            if id(message) not in self._weighed:
                self._weighed[id(message)] = known.get(id(message)) or (message, blocks.of({"messages": [message]})[1:])
        return [self._weighed[id(message)][1] for message in messages]

    def _place(self, body: Json, conversation: Conversation, sizes: list[int]) -> None:
        tools, *system = blocks.head(body)
        self.places["tool_definitions"] += tools.tokens
        self.places["rest"] += sum(block.tokens for block in system)
        for text in conversation.results:
            size = min(blocks.tokens(text.text), sizes[text.message])
            sizes[text.message] -= size
            self.places["new_tool_output" if conversation.is_new(text) else "resent_tool_output"] += size
        for index, (message, size) in enumerate(zip(map(fields, body[conversation.api.FIELD]), sizes, strict=True)):
            is_rest = index > conversation.last_reply or message.get("role") in ("system", "developer")
            self.places["tool_definitions" if "tools" in message else "rest" if is_rest else "history"] += size

    def summary(self) -> Json:
        outputs = summarise(ledger.events(self.reducer.store))
        dollars = {side: round(self.sums["nanodollars", side] / 1e9, 6) for side in _SIDES}
        return {
            "estimated": True,
            "requests": self.requests,
            "inferred_requests": len(self._inferred),
            "tokens": self.places,
            **{name: {side: self.sums[name, side] for side in _SIDES} for name in ("input", "cached_input")},
            "dollars": {"price": pricing().input, **dollars},
            **{name: outputs[name] for name in ("received", "first_saved", "replayed_saved", "by_tool", "unchanged")},
        }
