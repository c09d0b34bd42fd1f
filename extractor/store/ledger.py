"""The record of what happened, for `stats` and `report`.

Events outlast the originals, so they hold sizes, names and reasons, and never output or a command's arguments.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from extractor.core.call import Call
from extractor.core.result import FilterKind, Result
from extractor.errors import StoreError
from extractor.store import Store
from extractor.store.entry import EVENTS, Entry

# Any argument can be a secret, and no pattern tells which. So a word is recorded only if it is on this list.
_PUBLIC_WORDS = """
    -m bun bundle node npm npx pnpm poetry python python3 sudo uv uvx yarn
    add api apply audit bench blame build check checks ci clean clippy clone compile compose config coverage create
    deploy describe dev diff doc down eval exec fetch fmt format generate get images init inspect install issue lint
    list log logs ls migrate mod nextest package plan pods pr ps publish pull push restore run search show start status
    sync test tests tree typecheck up update upgrade validate verify vet view
"""
_MOST_WORDS = 8  # limit: recorded words of a command


class Event(NamedTuple):
    action: Literal["reduced", "unchanged", "replayed", "expanded", "model", "billed"]
    before: int = 0  # estimated tokens of the output; for a model call, of its prompt
    after: int = 0  # estimated tokens sent on or expanded; for a model call or a bill, of its reply
    tool: str = ""  # for a model call, the tool whose output it was about
    writer: str = ""  # for a model call, the model
    reason: str = ""
    handle: str = ""
    key: str = ""  # of the packed Result in the store, if there is one
    dollars: float = 0  # what a model call cost
    time: float = 0
    shares: Sequence[tuple[str, str, int]] = ()  # of a request's replays: tool, writer and tokens saved
    command: int = 0  # from `digest_of`
    words: str = ""  # from `public_words`
    stretch: str = ""  # in a conversation, names a series of calls between which nothing can have changed
    turn: int = 0  # in a conversation, the index of the output's message

    # As in Result. A model call has the kind and name of the filter that it was asked to write.
    filter_kind: FilterKind = ""
    filter_name: str = ""
    filter_gain: int = 0

    # The rest is for a bill: one request that the proxy relayed.
    provider: str = ""  # empty if the response gave no usage
    model: str = ""  # that the request named
    usage: Sequence[int] = ()  # the fields of prices.Usage
    long_lived: bool = False  # it wrote one-hour cache entries
    saved: Sequence[int] = ()  # estimated tokens, for the first time and by replay
    pruned: bool = False  # we changed its history


def digest_of(call: Call) -> int:
    """16 bits of the command's hash: enough to notice a rerun, and too few to reveal a secret. 0 if there is none."""
    return zlib.crc32(call.command.encode(errors="surrogatepass")) & 0xFFFF


def public_words(call: Call) -> str:
    """The command's programs and well-known subcommands: `cargo test` for `cargo test --token abc`."""
    if not call.programs:
        return ""
    allowed = {*_PUBLIC_WORDS.split(), *call.programs}
    names = [os.path.basename(word.strip("'\";()")) for word in call.command[:1000].split()]
    public = [name[:40] for name in names if name in allowed]
    return " ".join(public[:_MOST_WORDS])


def event_of(result: Result[bytes], call: Call, key: str) -> Event:
    """The event for a result that is stored under `key`."""
    reason, _, _ = (result.reason or "").partition(": ")  # what follows may quote the output
    event = Event("unchanged", result.tokens_before, result.tokens_after, call.name, reason=reason)
    if not result.writer:
        return event._replace(command=digest_of(call))
    return event._replace(
        action="replayed" if result.cached else "reduced",
        writer=result.writer,
        handle=result.handle or "",
        key=key,
        command=digest_of(call),
        words=public_words(call),
        filter_kind=result.filter_kind,
        filter_name=result.filter_name,
        filter_gain=result.filter_gain,
    )


def entry(event: Event) -> Entry:
    """The event as the store holds it, with the time."""
    now = time.time_ns()
    fields = event._replace(time=now / 1e9)._asdict()
    filled = {name: value for name, value in fields.items() if value}
    key = f"{EVENTS}{now:020}:{os.urandom(4).hex()}"
    return Entry(key, json.dumps(filled).encode(), lasting=True)


def record(store: Store, event: Event) -> None:
    """Store the event. If the store fails it is dropped, since bookkeeping must never cost a result."""
    with suppress(StoreError):
        store.note(entry(event))


def events(store: Store) -> Iterator[Event]:
    """All stored events, oldest first."""
    entries = iter(store.values(EVENTS))
    while batch := list(islice(entries, 1000)):  # a call to the parser costs more than an event does
        for fields in json.loads(b"[%s]" % b",".join(batch)):
            if "kind" in fields:  # its name in store format 1
                fields["action"] = fields.pop("kind")
            yield Event(**fields)
