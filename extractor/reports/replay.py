"""Reads saved conversations for `stats --replay`, and has each turn reduced with a scratch store and no model."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Json, fields
from extractor.errors import UsageError
from extractor.gateway import Policy
from extractor.prices import Cache
from extractor.reducer import Reducer
from extractor.reports import files
from extractor.reports.forecast import Forecast
from extractor.reports.transcripts import Turn, claude_code, codex
from extractor.store.disk import DiskStore

_AGENTS = claude_code, codex


def replay(names: Sequence[str], policy: Policy, warn: Callable[[str], None]) -> Json:
    """What `stats --replay --json` prints. With no files or folders named, the agents' own folders are read."""
    places = [Path(name) for name in names] or [agent.folder() for agent in _AGENTS]
    paths = files.under(place for place in places if names or place.is_dir())
    where = " or ".join(map(str, places))
    if paths and not names:
        warn(f"transcripts found in {where}: {len(paths):,}")
    with TemporaryDirectory(prefix="extractor-replay-", ignore_cleanup_errors=True) as folder:
        forecast = Forecast(Reducer(DiskStore(folder), model=""), policy)
        reader = _Reader(forecast)
        for path in paths:
            if skipped := reader.read(path):
                warn(f"{path}: skipped {skipped:,} of its entries, which are neither requests nor a transcript's")
        if not forecast.requests:
            raise UsageError(f"no saved request and no transcript to replay in {where}")
        return forecast.summary() | {"inferred_requests": len(reader.inferred)}


class _Reader:
    """Hands each turn to the forecast once, however many files hold it."""

    def __init__(self, forecast: Forecast) -> None:
        self.inferred: set[int] = set()  # digests of the requests that were sent without having been saved
        self._forecast = forecast
        self._turns: set[object] = set()  # those sent, each known by the reply that it follows or led to
        self._caches = Cache(), Cache()  # shared by all saved requests, which have no times

    def read(self, path: Path) -> int:
        """Replay a file. Returns how many of its entries were not understood."""
        skipped = 0
        records = []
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
        """A request holds the turns that led to it. Those that were not saved themselves are sent first."""
        conversation = formats.read(body)
        field = conversation.api.FIELD
        digests = []
        for message in self._forecast.weigh(body[field]):
            digests.append(hash(tuple(block.digest for block in message)))
        if not digests:
            return
        prefixes = list(accumulate(digests, lambda *pair: hash(pair)))
        if prefixes[-1] in self.inferred:  # it was saved after all
            self.inferred.remove(prefixes[-1])
            return

        # A turn is known by the opening and the reply before it: a client that trims history changes all the rest.
        ends = [end for end in conversation.turns if end]
        opening = prefixes[ends[0] - 1 if ends else -1]
        turns = [opening, *((opening, digests[end]) for end in ends)]
        known = [number for number, turn in enumerate(turns, 1) if turn in self._turns]
        self._turns.update(turns)

        points = blocks.breakpoints(body, conversation)
        caching = {"cache_control": points[-1]} if points else {}  # it was at the end of each earlier request too
        for end in ends[max(known, default=0) :]:
            self.inferred.add(prefixes[end - 1])
            earlier = body | caching | {field: body[field][:end]}
            self._forecast.send(earlier, self._caches)
        self._forecast.send(body, self._caches)

    def _transcript(self, turns: Iterable[Turn]) -> None:
        """A transcript may omit the system prompt and the tools. Their size is inferred from its first bill."""
        caches = Cache(), Cache()
        unrecorded = None
        for turn in turns:
            if turn.billed and unrecorded is None:
                recorded = sum(block.tokens for block in blocks.of(turn.body))
                unrecorded = max(0, turn.billed - recorded)
            if turn.reply_id not in self._turns:
                self._turns.add(turn.reply_id)
                self._forecast.send(turn.body, caches, turn.time, unrecorded or 0)
