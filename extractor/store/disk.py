"""The local store: a folder that its owner alone can read, and that stays under a cap."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from extractor.errors import StoreError
from extractor.store import files
from extractor.store.entry import EVENTS, FORMAT, Entry

if TYPE_CHECKING:
    from extractor.store.database import Database

_JOURNAL_SHARE = 16  # limit: the journal takes a sixteenth of the cap
_LARGEST_JOURNAL = 2**21  # limit, in bytes
_MOST_NOTES = 2**14  # limit, in bytes: about a hundred small commands share one opening of the database
_OVERHEAD = 2**17  # guess: the notes, the journal's index, and what one transaction adds to a full journal
_EMPTY = 2**16  # guess: a database with no rows


class DiskStore:
    def __init__(self, folder: str, cap: int = 2**30) -> None:
        self.root = os.path.abspath(os.path.expandvars(os.path.expanduser(folder)))  # as diskcache would
        self.folder = os.path.join(self.root, FORMAT)
        self.cap = cap
        self._journal = min(cap // _JOURNAL_SHARE, _LARGEST_JOURNAL)
        self._opened: tuple[Database, int] | None = None  # with the identity of its file

    def get(self, key: str) -> bytes | None:
        try:
            with self._open() as database:
                return database.read(key)
        except StoreError:
            if (value := files.original(self.folder, key)) is None:
                raise
            return value

    def add(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> bytes:
        winner = None if beside else self.get(key)  # whoever has made entries to go beside it has just looked
        if winner is None:
            winner = self._write([Entry(key, value, lasting), *beside], unless=key)
        return value if winner is None else winner

    def put(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> None:
        self._write([Entry(key, value, lasting), *beside])

    def note(self, entry: Entry) -> None:
        try:
            self._make_folder()
            if files.add_note(self.folder, entry) > _MOST_NOTES:
                self._enter_notes()
        except OSError as error:
            raise self._unusable(error) from error

    def delete(self, key: str) -> None:
        with self._open() as database:
            database.cache.delete(key)

    def keys(self, prefix: str) -> list[str]:
        if prefix.startswith(EVENTS[: len(prefix)]):
            self._enter_notes()
        with self._open() as database:
            return database.keys(prefix)

    def values(self, prefix: str) -> list[bytes]:
        keys = self.keys(prefix)
        with self._open() as database:
            return [value for value in map(database.peek, keys) if value is not None]

    def count(self, key: str, amount: int) -> int:
        with self._open() as database, database.transaction():
            total = int(database.peek(key) or 0) + amount
            database.write(Entry(key, b"%d" % total, lasting=True))
        return total

    def clear(self, everything: bool = False) -> None:
        if everything:
            try:
                files.remove_all(self.folder)  # without opening the database, so that this also mends a damaged one
            except OSError as error:
                raise StoreError(f"the store in {self.root} can't be cleared: {error}") from error
        else:
            self._enter_notes()
            with self._open() as database:
                database.drop_ordinary()

    def info(self) -> dict[str, str | int]:
        entries = len(self.keys(""))
        with self._open() as database:
            size = database.cache.volume()
        return {"location": self.root, "format": FORMAT, "entries": entries, "bytes": size, "cap": self.cap}

    def _write(self, entries: list[Entry], unless: str = "") -> bytes | None:
        """Make room and write all in one transaction; or, if the key `unless` has a value, return that."""
        size = sum(len(entry.key) + len(entry.value) for entry in entries)
        room = self.cap - self._journal - _OVERHEAD - size
        if room < _EMPTY:
            raise StoreError(f"the entry is too large for the store's cap of {self.cap / 2**20:g} MB")
        with self._open() as database:
            if database.cache.volume() > room:
                incoming = sum(len(entry.value) for entry in entries if not entry.lasting)
                database.shrink(max(_EMPTY, room - self._journal), incoming)  # further, so that few writes pay for it
            with database.transaction():
                winner = database.peek(unless) if unless else None
                if winner is None:
                    database.write(*entries)
        return winner

    def _enter_notes(self) -> None:
        if notes := files.take_notes(self.folder):
            self._write(notes)

    @contextmanager
    def _open(self) -> Iterator[Database]:
        from extractor.store.database import FAILURES, Database

        try:
            # Another process may have removed the store. Writes to the old file would reach nobody.
            opened = self._opened
            if not opened or opened[1] != self._identity():
                self._make_folder()
                database = Database(self.folder, self.cap, self._journal)
                self._opened = opened = database, self._identity()
            yield opened[0]
        except FAILURES as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> StoreError:
        cause = str(error) or "it is read-only, or locked by another process"
        if type(error).__name__ == "DatabaseError":
            cause += "; `extractor cache clear --all` starts a new one"
        return StoreError(f"the store in {self.root} can't be used: {cause}")

    def _make_folder(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(self.root, 0o700, exist_ok=True)
            os.makedirs(self.folder, 0o700, exist_ok=True)

    def _identity(self) -> int:
        try:
            return os.stat(os.path.join(self.folder, files.DATABASE)).st_ino
        except FileNotFoundError:
            return 0
