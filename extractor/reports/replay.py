"""Sends saved conversations through the gateway, turn by turn, with a scratch store and no model."""

from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

from extractor.errors import UsageError
from extractor.gateway import Policy
from extractor.reducer import Reducer
from extractor.reports import billing, saved, transcript
from extractor.reports.billing import Bill, Part
from extractor.reports.savings import summarise
from extractor.store import ledger
from extractor.store.disk import DiskStore

Json = dict[str, Any]
_PLACES = "new_tool_output", "resent_tool_output", "history", "tool_definitions", "rest", "unrecorded"


def replay(paths: Sequence[str], policy: Policy, price: float, warn: Callable[[str], None]) -> Json:
    """What `stats --replay --json` prints. A file with nothing to replay is an error only if all of them are."""
    with TemporaryDirectory(prefix="extractor-replay-", ignore_cleanup_errors=True) as folder:
        run = _Replay(Reducer(DiskStore(folder), model=""), policy)
        for path in paths:
            found, skipped = run.read(path)
            if not found:
                warn(f"{path} holds no request and no transcript")
            elif skipped:
                warn(f"{path}: skipped {skipped:,} of its entries, which are neither requests nor a transcript's")
        if not run.requests:
            raise UsageError("nothing to replay: give saved requests, as JSON or JSON Lines, or transcripts")
        return run.summary(price)


class _Replay:
    def __init__(self, reducer: Reducer, policy: Policy) -> None:
        self.reducer, self.policy = reducer, policy
        self.requests = 0
        self.places = dict.fromkeys(_PLACES, 0)
        self.raw, self.sent = Bill(), Bill()
        self._turns: set[bytes | str] = set()  # those replayed, each known by the reply that it follows or led to
        self._inferred: set[bytes] = set()  # requests that a later file may yet turn out to hold

    def read(self, path: str) -> tuple[int, int]:
        """Replay a file. Returns how many of its entries were understood, and how many were not."""
        requests, skipped, records = 0, 0, []
        for value in saved.values(path):
            if isinstance(value, dict) and transcript.is_record(value):
                records.append(value)
            elif body := saved.request_in(value):
                requests += 1
                self._request(body)
            else:
                skipped += 1
        self._transcript(records)
        return requests + len(records), skipped

    def _request(self, body: Json) -> None:
        """A request holds the turns that led to it. Those that were not saved themselves are replayed first."""
        field = saved.field_of(body)
        parts = [billing.message(field, message) for message in body[field]]
        prefixes = billing.prefixes(parts)
        if not parts or prefixes[-1] in self._inferred:
            self._inferred.difference_update(prefixes[-1:])
            return
        ends = [end for end in range(1, len(parts)) if parts[end].is_reply and not parts[end - 1].is_reply]
        # A turn is known by the opening and the reply before it: a client that trims history changes all the rest.
        opening = prefixes[ends[0] - 1 if ends else -1]
        turns = [opening, *(opening + parts[end].digest for end in ends)]
        known = max((number for number, turn in enumerate(turns) if turn in self._turns), default=-1)
        self._turns.update(turns)
        for end in ends[known + 1 :]:
            self._inferred.add(prefixes[end - 1])
            self._send(body | {field: body[field][:end]}, parts[:end])
        self._send(body, parts)

    def _transcript(self, records: list[Json]) -> None:
        """It has no system prompt or tool definitions. What a thread's first request was billed gives their size."""
        weighed: dict[int, tuple[Json, Part]] = {}  # by identity, which lasts as long as the message is held
        unrecorded: dict[int, int] = {}
        for turn in transcript.turns(records):
            messages = turn.body["messages"]
            for message in messages:
                if id(message) not in weighed:
                    weighed[id(message)] = message, billing.message("messages", message)
            parts = [weighed[id(message)][1] for message in messages]
            if turn.billed:
                unrecorded.setdefault(id(messages[0]), max(0, turn.billed - sum(part.tokens for part in parts)))
            if turn.reply_id not in self._turns:  # a resumed or forked transcript repeats the one that it came from
                self._turns.add(turn.reply_id)
                self._send(turn.body, parts, unrecorded.get(id(messages[0]), 0))

    def _send(self, body: Json, parts: list[Part], unrecorded: int = 0) -> None:
        field = saved.field_of(body)
        tools, system = billing.definitions(body), billing.weigh([body.get("system"), body.get("instructions")])
        head = [tools, system, Part(b"%d" % unrecorded, unrecorded)]
        reduced = self.reducer.gateway.reduce(body, self.policy).body[field]
        pairs = zip(body[field], reduced, parts, strict=True)
        self.raw.charge([*head, *parts])
        self.sent.charge([*head, *(part if new is old else billing.weigh(new) for old, new, part in pairs)])
        self.requests += 1
        self.places["tool_definitions"] += tools.tokens
        self.places["rest"] += system.tokens
        self.places["unrecorded"] += unrecorded
        self._place(body[field], parts)

    def _place(self, messages: list[Any], parts: list[Part]) -> None:
        last_reply = max((index for index, part in enumerate(parts) if part.is_reply), default=-1)
        for index, (message, part) in enumerate(zip(messages, parts, strict=True)):
            system = isinstance(message, dict) and message.get("role") in ("system", "developer")
            self.places["new_tool_output" if index > last_reply else "resent_tool_output"] += part.output
            self.places["rest" if system or index > last_reply else "history"] += part.tokens - part.output

    def summary(self, price: float) -> Json:
        outputs = summarise(ledger.events(self.reducer.store), price)
        before, after = round(self.raw.dollars(price), 6), round(self.sent.dollars(price), 6)
        return {
            "estimated": True,
            "requests": self.requests,
            "inferred_requests": len(self._inferred),
            "tokens": self.places,
            "input": {"before": self.raw.tokens, "after": self.sent.tokens},
            "cached_input": {"before": self.raw.cached, "after": self.sent.cached},
            "dollars": {"price": price, "before": before, "after": after},
            **{name: outputs[name] for name in ("received", "first_saved", "replayed_saved", "by_tool", "unchanged")},
        }
