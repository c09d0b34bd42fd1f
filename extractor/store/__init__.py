"""Where originals, results, decisions and filters are kept: bytes under string keys."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, runtime_checkable

from extractor.errors import UsageError
from extractor.store.entry import FORMAT
from extractor.store.entry import Entry as Entry


@runtime_checkable
class Store(Protocol):
    """Every method raises StoreError when the store fails. A damaged entry reads as a missing one."""

    def get(self, key: str) -> bytes | None:
        """The key's value, or None. Reading an entry delays its eviction."""

    def add(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> bytes:
        """Store the value as `put` does, unless the key already has one. Returns the value that the key now has.

        A new value is returned as the same object, so `is` tells the caller whether it was stored.
        """

    def put(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> None:
        """Store the value and the entries `beside` it, in one transaction. Lasting entries are evicted last."""

    def note(self, entry: Entry) -> None:
        """Store one line of statistics as cheaply as can be. Read it with `keys` or `values`; `get` may miss it."""

    def delete(self, key: str) -> None: ...

    def keys(self, prefix: str) -> list[str]:
        """The keys that start with the prefix, sorted."""

    def values(self, prefix: str) -> Iterable[bytes]:
        """The values of the keys that start with the prefix, sorted by key. This does not delay their eviction."""

    def count(self, key: str, amount: int) -> int:
        """Add to a lasting counter, atomically, and return the new total."""

    def clear(self, everything: bool = False) -> None:
        """Remove all but the lasting entries, or everything."""

    def info(self) -> dict[str, str | int]:
        """`location` (with no password), `format`, `entries`, `bytes` and `cap`."""


class NoStore:
    """Remembers nothing: --no-store."""

    def get(self, key: str) -> bytes | None:
        return None

    def add(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> bytes:
        return value

    def put(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> None: ...

    def note(self, entry: Entry) -> None: ...

    def delete(self, key: str) -> None: ...

    def keys(self, prefix: str) -> list[str]:
        return []

    def values(self, prefix: str) -> Iterable[bytes]:
        return []

    def count(self, key: str, amount: int) -> int:
        return amount

    def clear(self, everything: bool = False) -> None: ...

    def info(self) -> dict[str, str | int]:
        return {"location": "none", "format": FORMAT, "entries": 0, "bytes": 0, "cap": 0}


Place = Store | str | os.PathLike[str] | Literal[False] | None


def open_store(place: Place = None) -> Store:
    """A folder, a redis:// URL, False for no store, or None for the default. Nothing is touched until first use."""
    if place is False:
        return NoStore()
    if not isinstance(place, str | os.PathLike | None):
        if not isinstance(place, Store):
            raise UsageError("a store is a folder, a redis:// URL, False for none, or None for the default")
        return place
    location = os.fspath(place or os.environ.get("EXTRACTOR_STORE") or _cache_folder())
    if location.startswith(("redis://", "rediss://")):
        try:
            from extractor.store.redis import RedisStore
        except ModuleNotFoundError:
            raise UsageError("a Redis store needs the [redis] extra: pip install redis") from None
        return RedisStore(location)
    if "://" in location:
        raise UsageError(f"a store is a folder or a redis:// URL, not {location.partition('://')[0]}://")
    from extractor.store.disk import DiskStore

    return DiskStore(location, _cap())


def _cache_folder() -> str:
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or usual, "extractor")


def _cap() -> int:
    megabytes = os.environ.get("EXTRACTOR_STORE_MB") or "1024"
    if not megabytes.isdecimal() or not int(megabytes):
        raise UsageError(f"EXTRACTOR_STORE_MB must be a whole number, 1 or more, not {megabytes!r}")
    return int(megabytes) * 2**20
