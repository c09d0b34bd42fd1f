"""The local store's entries in one diskcache, and the order in which they are evicted.

diskcache's own policies know no lasting entries, so none is set. An ordinary entry's expiry time, centuries ahead,
says when it was last used, on a clock that counts the bytes used; `Cache.expire` then evicts in that order.
A lasting entry has no expiry time. Its tag says when it was written, and it is evicted in that order.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import diskcache

from extractor.store import files
from extractor.store.entry import EVENTS, RECENT_SHARE, Entry, checksum, sealed, unsealed

FAILURES = OSError, sqlite3.Error, diskcache.Timeout
_CREATING = threading.Lock()
_CLOCK = "clock"  # our own key; those of callers have a colon
_ZERO = 2.0**34  # where that clock starts, as an expiry time
_BYTES_A_SECOND = 1000  # and its pace
_WAIT = 5  # limit, in seconds, for another process's write
_PAGE = 4096  # SQLite's, in bytes
_ROW = 200  # guess: the bytes that a row takes in addition to its value
_INLINE = 2**15  # guess: a larger value is quicker in a file
_BUFFER = 2**17  # guess, in bytes: most originals are written by one system call
_RENEWED_AFTER = 3600  # guess, in seconds: a conversation reads its decisions on every turn
_STEP = 0.97  # guess: each round of eviction takes the oldest 3%
_BATCH = 20  # guess: lasting entries evicted at once


class _BytesDisk(diskcache.Disk):  # type: ignore[misc]
    """diskcache's own unpickles whatever a row tells it to, and creates files that anybody can read."""

    def __init__(self, directory: str, **settings: Any) -> None:
        super().__init__(directory, **settings)
        self.folder = directory
        self.uncommitted: list[str] = []  # the files of the transaction that is open

    def store(self, value: Any, read: bool, key: Any = None) -> tuple[int, int, str | None, Any]:
        """Bytes are sealed here, so that a large value is not copied for it."""
        if isinstance(value, int):
            return 0, diskcache.core.MODE_RAW, None, value
        if len(value) < _INLINE and not key.startswith(files.ORIGINALS):
            return 0, diskcache.core.MODE_RAW, None, sealed(value)
        name = files.new_name(key)
        self.uncommitted.append(name)
        with open(os.path.join(self.folder, name), "xb", _BUFFER, opener=files.private) as file:
            size = file.write(checksum(value)) + file.write(value)
        return size, diskcache.core.MODE_BINARY, name, None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        """With `read`, the caller wants only the row's tag and expiry time."""
        if mode == diskcache.core.MODE_BINARY and filename and not read:
            return super().fetch(mode, os.path.basename(filename), value, False)
        return value

    def get(self, key: Any, raw: bool) -> str:
        return key if isinstance(key, str) else ""

    def remove(self, file_path: str) -> None:
        with suppress(OSError):
            os.remove(os.path.join(self.folder, os.path.basename(file_path)))


class Database:
    def __init__(self, folder: str, cap: int, journal: int) -> None:
        # SQLite gives its journal the mode of the database. Never open an existing one: closing drops its locks.
        with _CREATING, suppress(FileExistsError):
            os.close(files.private(os.path.join(folder, files.DATABASE), os.O_CREAT | os.O_EXCL))
        bounds = {"sqlite_wal_autocheckpoint": journal // _PAGE, "sqlite_journal_size_limit": journal}
        self.cache = diskcache.Cache(folder, _WAIT, _BytesDisk, eviction_policy="none", cull_limit=0, **bounds)
        self._recent = int(cap * RECENT_SHARE)
        if _CLOCK not in self.cache:
            self._adopt()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A full disk or Ctrl-C leaves no file that no row counts."""
        names: list[str] = []
        try:
            with self.cache.transact():
                self.cache.disk.uncommitted = names
                yield
        except BaseException:
            for name in names:
                self.cache.disk.remove(name)
            raise

    def peek(self, key: str) -> bytes | None:
        """The value. This does not count as a use."""
        return unsealed(self.cache.get(key))

    def read(self, key: str) -> bytes | None:
        """The value, whose use is noted if that can be done."""
        stored, expiry, written = self.cache.get(key, expire_time=True, tag=True)
        value = unsealed(stored)
        if value is None:
            return None
        with suppress(*FAILURES):
            if written and time.time() - written > _RENEWED_AFTER:
                with self.transaction():
                    if self.peek(key) == value:  # or it was changed or deleted meanwhile
                        self.write(Entry(key, value, lasting=True))
            elif not written and (expiry or 0) < _expiry(self._now() - self._recent / 4):
                self.cache.touch(key, self._advance(len(value)))
        return value

    def write(self, *entries: Entry) -> None:
        """Store the entries. Call it within a transaction."""
        now = before = self._now()
        for entry in entries:
            if entry.lasting:
                if not entry.key.startswith(EVENTS):  # whose keys are always new
                    self.cache.delete(entry.key)  # so that it moves to the end
                self.cache.set(entry.key, entry.value, tag=int(time.time()))
            else:
                now += len(entry.value) + _ROW
                self.cache.set(entry.key, entry.value, self._lifetime(now, len(entry.value)))
        if now != before:
            self.cache.set(_CLOCK, now)

    def keys(self, prefix: str) -> list[str]:
        return sorted(key for key in self.cache if key.startswith(prefix) and key != _CLOCK)

    def shrink(self, size: int, incoming: int) -> None:
        """Evict older originals and results, then statistics, then other lasting entries, and the recent ones last."""
        statistics = (key for key in self.cache if key.startswith(EVENTS))
        lasting = (key for key in self.cache if key != _CLOCK and not self._marks(key)[0])
        # Stop at the first step that made room, even if other writers have filled the store again.
        has_room = self._evict_ordinary(size, self._recent - incoming)
        has_room = has_room or self._evict(size, statistics)
        has_room = has_room or self._evict(size, lasting)
        if not has_room:
            self._evict_ordinary(size, 0)
        self._empty_journal()

    def drop_ordinary(self) -> None:
        self._adopt()
        self.cache.expire(float("inf"))
        self.cache.check(fix=True)  # removes the files that a killed process left
        self._empty_journal()

    def _evict_ordinary(self, size: int, spared: int) -> bool:
        """Evict down to `size`, but not the latest `spared` bytes. Returns whether that was enough."""
        age = self._now()
        spared = max(spared, 0)
        while self.cache.volume() > size:
            age = max(spared, int(age * _STEP))
            if not self.cache.expire(_expiry(self._now() - age + _ROW / 2)) and age == spared:
                return False
        return True

    def _evict(self, size: int, keys: Iterator[str]) -> bool:
        while self.cache.volume() > size:
            batch = list(islice(keys, _BATCH))
            if not batch:
                return False
            with self.cache.transact():
                for key in batch:
                    self.cache.delete(key)
        return True

    def _adopt(self) -> None:
        """Put ordinary entries on the clock in the order of their writing, as version 0.1 gave them no expiry time."""
        with self.cache.transact():
            keys = [key for key in self.cache if not key.startswith((EVENTS, _CLOCK)) and not any(self._marks(key))]
            self.cache.add(_CLOCK, 0)
            size = self.cache.volume() // (len(keys) or 1)
            for key in keys:
                self.cache.touch(key, self._advance(size))

    def _marks(self, key: str) -> tuple[float | None, int | None]:
        """An entry's expiry time and its tag. An ordinary entry has the first, and a lasting one the second."""
        _, expiry, written = self.cache.get(key, read=True, expire_time=True, tag=True)
        return expiry, written

    def _now(self) -> int:
        now = self.cache.get(_CLOCK)
        return now if isinstance(now, int) else 0

    def _advance(self, size: int) -> float:
        """Move the clock on for an entry that is used now, and return its lifetime."""
        with self.cache.transact():
            now = self._now() + size + _ROW
            self.cache.set(_CLOCK, now)
        return self._lifetime(now, size)

    def _lifetime(self, now: int, size: int) -> float:
        """The seconds to an entry's expiry. A huge one starts older, or it would oust the rest."""
        return _expiry(now - max(0, size - self._recent // 2)) - time.time()

    def _empty_journal(self) -> None:
        """Until this is done, the pages of deleted rows are still on the disk."""
        self.cache.reset("sqlite_wal_checkpoint", "TRUNCATE", update=False)


def _expiry(clock: float) -> float:
    return _ZERO + clock / _BYTES_A_SECOND
