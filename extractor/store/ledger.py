"""What happened, for `stats` and `report`: sizes and reasons."""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from extractor.core.call import Call
from extractor.core.result import Result
from extractor.errors import StoreError
from extractor.store import Store
from extractor.store.entry import EVENTS, Entry


class Event(NamedTuple):
    action: Literal["reduced", "unchanged", "replayed", "expanded", "model", "billed"]
    before: int = 0  # estimated tokens of the output; for a model call, of its prompt
    after: int = 0  # estimated tokens sent on or expanded; for a model call or a bill, of its reply
    tool: str = ""
    writer: str = ""  # for a model call, the model
    reason: str = ""
    handle: str = ""
    key: str = ""  # of the packed Result in the store, if there is one
    dollars: float = 0
    time: float = 0
    shares: Sequence[tuple[str, str, int]] = ()  # of a request's replays: tool, writer and tokens saved
    command: int = 0  # a digest, enough to notice the same command soon after and too short to give a secret away
    stretch: str = ""  # in a conversation, names a series of calls between which nothing can have changed
    turn: int = 0  # and the index of the output's message
    # The rest is for a bill: one request that the proxy relayed.
    provider: str = ""  # empty if the response gave no usage
    usage: Sequence[int] = ()  # the fields of prices.Usage
    long_lived: bool = False  # it wrote one-hour cache entries
    saved: Sequence[int] = ()  # estimated tokens, for the first time and by replay
    pruned: bool = False  # we changed its history


def digest_of(call: Call) -> int:
    """What an event holds of the command; 0 if there is none."""
    return zlib.crc32(call.command.encode(errors="surrogatepass")) & 0xFFFF


def event_of(result: Result[bytes], call: Call, key: str) -> Event:
    tool, command = call.name, digest_of(call)
    sizes = result.tokens_before, result.tokens_after
    reason = (result.reason or "").partition(": ")[0]  # what follows may quote the output
    if not result.writer:
        return Event("unchanged", *sizes, tool, reason=reason, command=command)
    action: Literal["reduced", "replayed"] = "replayed" if result.cached else "reduced"
    return Event(action, *sizes, tool, result.writer, reason, result.handle or "", key, command=command)


def entry(event: Event) -> Entry:
    """The event as the store holds it, with the time."""
    now = time.time_ns()
    fields = {name: value for name, value in event._replace(time=now / 1e9)._asdict().items() if value}
    return Entry(f"{EVENTS}{now:020}:{os.urandom(4).hex()}", json.dumps(fields).encode(), lasting=True)


def record(store: Store, event: Event) -> None:
    with suppress(StoreError):  # bookkeeping never costs a result
        store.note(entry(event))


def events(store: Store) -> Iterator[Event]:
    """Oldest first."""
    entries = iter(store.values(EVENTS))
    while batch := list(islice(entries, 1000)):  # a call to the parser costs more than an event does
        for fields in json.loads(b"[%s]" % b",".join(batch)):
            yield Event(fields.pop("action", None) or fields.pop("kind"), **fields)  # its name in store format 1
