"""Two views of a store, for a proxy that has a caller waiting."""

from collections import deque
from contextlib import suppress

from extractor.errors import StoreError
from extractor.store import Entry, NoStore, Store


class Preview:
    """Reads, and writes nothing. A token count sees the decisions so far, but makes none and saves nothing."""

    def __init__(self, store: Store) -> None:
        self.get, self.keys, self.values, self.info = store.get, store.keys, store.values, store.info
        nowhere = NoStore()
        self.add, self.put, self.delete = nowhere.add, nowhere.put, nowhere.delete
        self.count, self.clear, self.note = nowhere.count, nowhere.clear, nowhere.note


class LateLedger:
    """Holds the ledger's events back until `flush`, as no request needs to wait for them."""

    def __init__(self, store: Store) -> None:
        self.get, self.keys, self.values, self.info = store.get, store.keys, store.values, store.info
        self.add, self.put, self.delete = store.add, store.put, store.delete
        self.count, self.clear, self._note = store.count, store.clear, store.note
        self._held: deque[Entry] = deque()

    def note(self, entry: Entry) -> None:
        self._held.append(entry)

    def flush(self) -> None:
        while self._held:
            with suppress(IndexError, StoreError):  # another thread took it; bookkeeping never costs a request
                self._note(self._held.popleft())
