"""The learned filters in the store.

`shapes:TOPIC` lists the filters of one namespace and goal, so a look-up is never a scan. Each row starts with an ID.
`program:ID` is that filter, and `tally:ID:NAME` are its counters.
"""

import os
from collections.abc import Iterator
from hashlib import sha256

from extractor.core.job import Job
from extractor.core.options import Options
from extractor.filters import CHANGED, matching, shape
from extractor.filters.entry import Entry
from extractor.store import Store

_ID_LENGTH = 12
_MISSES_TO_RETIRE = 3  # guess: in a row


def goal_of(options: Options) -> str:
    return " ".join(options.goal.split())


class Library:
    """The learned filters of one namespace for one goal, which is "" for the filters of formats."""

    def __init__(self, store: Store, namespace: str, goal: str, rewrite: bool = False) -> None:
        self._store = store
        self._namespace = namespace
        self._key = f"shapes:{_hash(repr((namespace, goal, rewrite)))}"

    def entries(self) -> list[Entry]:
        """Pinned filters first, and otherwise the newest first."""
        listing = self._store.get(self._key) or b""
        names = [row[:_ID_LENGTH] for row in listing.decode(errors="replace").split()]
        found = filter(None, (find(self._store, name) for name in reversed(names)))
        return sorted(found, key=lambda entry: entry.state != "pinned")

    def name_for(self, job: Job) -> str:
        """The ID for a filter learned from this output: that of its tool's present filter, or else a new one."""
        for entry in self.entries():
            if matching.fit(entry, job) == "own":
                return entry.name
        about = f"{self._key} {job.options.call.name} {shape.dumps(shape.shape_of(job.output))}"
        return _hash(about)[:_ID_LENGTH]

    def add(self, name: str, entry: Entry) -> None:
        """Store the filter under an ID from `name_for`, in place of any that has it."""
        entry = entry._replace(name=name, namespace=self._namespace)
        save(self._store, entry)
        others = [other for other in reversed(self.entries()) if other.name != name]
        rows = [listed.name + listed.shape for listed in (*others, entry)]
        self._store.put(self._key, "\n".join(rows).encode(), lasting=True)


def find(store: Store, name: str) -> Entry | None:
    return Entry.unpack(store.get(f"program:{name}"))


def entries(store: Store, prefix: str = "") -> Iterator[Entry]:
    """The filters of every namespace whose IDs start with the prefix. This is for the store's owner."""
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
    """Have results made afresh from now on, except those that a conversation has sent."""
    store.put(CHANGED, os.urandom(8), lasting=True)


def note_run(store: Store, entry: Entry, has_missed: bool) -> None:
    """Count a run on the filter's own tool. A filter that is not pinned retires after some misses in a row."""
    tally(store, entry.name, "runs", 1)
    state = entry.state
    if not has_missed:
        store.delete(f"tally:{entry.name}:strikes")
        if state == "doubted":
            state = "learned"
    elif tally(store, entry.name, "strikes", 1) >= _MISSES_TO_RETIRE and state != "pinned":
        state = "retired"
    if state != entry.state and find(store, entry.name) == entry:  # not if the user changed it while it ran
        save(store, entry._replace(state=state))


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
