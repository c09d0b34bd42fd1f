"""The learned filters: one for each namespace, goal and shape, and its record.

`shapes:TOPIC` lists the shapes met under one namespace and goal, so a look-up is one read and never a scan.
`signs:TOPIC` has their filters' signs, `program:ID` is a shape's filter, and `tally:ID:NAME` are its counters.
"""

import json
import os
import time
from collections.abc import Iterator
from hashlib import sha256

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.filters import CHANGED
from extractor.filters import shape as shapes
from extractor.filters.entry import Entry, ends_of, signs_in
from extractor.filters.lease import lease
from extractor.filters.shape import Shape
from extractor.store import Store

_MOST_SHAPES = 100  # limit
_MISSES_TO_RETIRE = 3  # guess: in a row
_LISTING_SECONDS = 2  # guess: how long another caller may take to list a shape


def goal_of(options: Options) -> str:
    return " ".join(options.goal.split())


class Library:
    """The filters of one namespace for one goal."""

    def __init__(self, store: Store, namespace: str, options: Options) -> None:
        self._store, self._namespace, self._goal = store, namespace, goal_of(options)
        topic = _hash(repr((namespace, self._goal, options.rewrite)))
        self._key, self._signs_key = f"shapes:{topic}", f"signs:{topic}"

    def fitting(self, output: Output) -> list[Entry]:
        """Pinned filters first, then the closest in shape, then those that the output has a sign of."""
        if not self._store.get(self._key):
            return []
        ends = ends_of(output.text)
        signed = [name for name, signs in self._signs().items() if signs_in(ends, signs)]
        found = [find(self._store, name) for name in dict.fromkeys(self._names_like(shapes.shape_of(output)) + signed)]
        in_use = [entry for entry in found if entry and entry.state not in ("retired", "disabled")]
        return sorted(in_use, key=lambda entry: entry.state != "pinned")

    def add(self, name: str, entry: Entry) -> bool:
        """Store a new filter under a name from `name_of`. False if a pinned or disabled one has that name."""
        if is_settled(self._store, name):
            return False
        save(self._store, entry._replace(name=name, namespace=self._namespace))
        listed, signs = self._listed(), self._signs() | {name: entry.declared("SIGNS")}
        self._store.put(self._signs_key, json.dumps({key: signs.get(key, []) for key in listed}).encode(), lasting=True)
        return True

    def _signs(self) -> dict[str, list[str]]:
        return dict(json.loads(self._store.get(self._signs_key) or b"{}"))

    def name_of(self, output: Output) -> str:
        """The id of the output's shape, which is listed if it is new. Callers that race get the same id."""
        shape, deadline = shapes.shape_of(output), time.monotonic() + _LISTING_SECONDS
        while not (names := self._names_like(shape)):
            with lease(self._store, self._key, deadline) as held:
                if held or time.monotonic() > deadline:
                    return next(iter(self._names_like(shape)), "") or self._list(shape)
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
        name = _hash(self._key + text)[:12]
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
    for key in f"program:{name}", *store.keys(f"tally:{name}:"):
        store.delete(key)


def tally(store: Store, name: str, counter: str, amount: int = 0) -> int:
    return store.count(f"tally:{name}:{counter}", amount)


def note_change(store: Store) -> None:
    """Have results made afresh from now on, but for those that a conversation has sent."""
    store.put(CHANGED, os.urandom(8), lasting=True)


def is_settled(store: Store, name: str) -> bool:
    """Whether the user has pinned or disabled this shape's filter, so that no other may take its place."""
    entry = find(store, name)
    return entry is not None and entry.state in ("pinned", "disabled")


def note_run(store: Store, entry: Entry, missed: bool) -> None:
    """Count a run. A filter retires after some misses in a row, twice as many as its predecessor."""
    tally(store, entry.name, "runs", 1)
    if not missed:
        store.delete(f"tally:{entry.name}:strikes")
        state = "learned" if entry.state == "doubted" else entry.state
    else:
        most = _MISSES_TO_RETIRE << max(0, tally(store, entry.name, "calls") - 1)
        spent = tally(store, entry.name, "strikes", 1) >= most and entry.state != "pinned"
        state = "retired" if spent else entry.state
    if state != entry.state and find(store, entry.name) == entry:  # not if it was changed while it ran
        save(store, entry._replace(state=state))


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
