"""The library of programs: one filter for each namespace, goal and shape, and its record.

`shapes:TOPIC` lists the shapes met under one namespace and goal, so a look-up is one read and never a scan.
`program:ID` is a shape's filter, and `tally:ID:NAME` are its counters.
"""

import time
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal

from extractor.core.options import Options
from extractor.filters import shape as shapes
from extractor.filters.entry import Entry
from extractor.filters.lease import lease, wait_for
from extractor.filters.shape import Shape
from extractor.store import Store

Outcome = Literal["good", "missed", "blank"]

_MOST_SHAPES = 100
_MISSES_TO_RETIRE = 3
_LISTING_SECONDS = 2
_TALLIES = ("runs", "strikes", "credit", "calls")


def goal_of(ask: Options) -> str:
    return " ".join(ask.goal.split())


class Library:
    """The filters of one namespace for one goal."""

    def __init__(self, store: Store, namespace: str, ask: Options) -> None:
        self._store, self._goal = store, goal_of(ask)
        self._key = "shapes:" + _digest(repr((namespace, self._goal, ask.rewrite)))

    def is_empty(self) -> bool:
        return not self._store.get(self._key)

    def fitting(self, shape: Shape) -> list[Entry]:
        """Pinned filters first, then the closest in shape."""
        entries = [find(self._store, name) for name in self._names_like(shape)]
        in_use = [entry for entry in entries if entry and entry.state != "retired"]
        return sorted(in_use, key=lambda entry: entry.state != "pinned")

    def name_of(self, shape: Shape) -> str:
        """The id of this shape, which is listed if it is new. Callers that race get the same id."""
        deadline = time.monotonic() + _LISTING_SECONDS
        while not (names := self._names_like(shape)):
            with lease(self._store, self._key) as held:
                if held or time.monotonic() > deadline:
                    return next(iter(self._names_like(shape)), "") or self._list(shape)
            wait_for(self._store, self._key, deadline)
        return names[0]

    def _listed(self) -> dict[str, str]:
        rows = (self._store.get(self._key) or b"").decode(errors="replace").split()
        return {row[:12]: row[12:] for row in rows if len(row) % 8 == 4 and not row.strip("0123456789abcdef")}

    def _names_like(self, shape: Shape) -> list[str]:
        scores = {name: shapes.fit(shape, listed, self._goal) for name, listed in self._listed().items()}
        return sorted((name for name in scores if scores[name]), key=lambda name: -scores[name])

    def _list(self, shape: Shape) -> str:
        listed, text = self._listed(), shapes.dumps(shape)
        if len(listed) >= _MOST_SHAPES:
            unused = (name for name in listed if not (entry := find(self._store, name)) or entry.state == "retired")
            if oldest := next(unused, None):
                del listed[oldest]
                remove(self._store, oldest)
        name = _digest(self._key + text)[:12]
        listed[name] = text
        self._store.put(self._key, "\n".join(map("".join, listed.items())).encode(), lasting=True)
        return name


def find(store: Store, name: str) -> Entry | None:
    return Entry.unpack(store.get(f"program:{name}"))


def entries(store: Store, prefix: str = "") -> Iterator[Entry]:
    """Of every namespace: this is for the store's owner."""
    return filter(None, (Entry.unpack(store.get(key)) for key in store.keys(f"program:{prefix}")))


def save(store: Store, entry: Entry) -> None:
    store.put(f"program:{entry.name}", entry.pack(), lasting=True)
    store.delete(f"tally:{entry.name}:strikes")


def remove(store: Store, name: str) -> None:
    for key in f"program:{name}", *(f"tally:{name}:{counter}" for counter in _TALLIES):
        store.delete(key)


def tally(store: Store, name: str, counter: str, amount: int = 0) -> int:
    return store.count(f"tally:{name}:{counter}", amount)


def note_call(store: Store, name: str) -> None:
    """A call uses up its shape's credit, whatever comes of it."""
    store.delete(f"tally:{name}:credit")
    tally(store, name, "calls", 1)


def note_run(store: Store, entry: Entry, outcome: Outcome) -> None:
    """A miss adds two strikes and a good run takes one off, so an old filter can't live on its past.

    A doubted filter gets a strike for finding nothing. Each is allowed twice as many as the one that it replaced, so
    where nothing ever qualifies, calls grow ever rarer.
    """
    if entry.state == "team":
        return
    tally(store, entry.name, "runs", 1)
    doubted = entry.state == "doubted"
    if doubted and outcome == "good":
        _become(store, entry, "learned")
        return
    strikes = tally(store, entry.name, "strikes", {"missed": 2, "blank": int(doubted), "good": 0}[outcome])
    if strikes and outcome == "good":
        tally(store, entry.name, "strikes", -1)
    most = 1 << tally(store, entry.name, "calls") if doubted else 2 * _MISSES_TO_RETIRE
    if strikes >= most and entry.state != "pinned":
        _become(store, entry, "retired")


def _become(store: Store, entry: Entry, state: str) -> None:
    if find(store, entry.name) == entry:  # not if it was pinned, replaced or removed while it ran
        save(store, entry._replace(state=state))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
