"""A lock among all that share a store. Its holder keeps renewing it, so one that is killed blocks nobody for long."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from extractor.errors import StoreError
from extractor.store import Store

_POLL_SECONDS, _RENEW_SECONDS, _LAPSE_SECONDS = 0.02, 1, 5  # guesses
_MOST_AHEAD = 60  # guess: seconds by which another machine's clock may be ahead


@contextmanager
def lease(store: Store, name: str, deadline: float = 0) -> Iterator[bool]:
    """Yields True if we hold it. Otherwise yields False once its holder is done, or at a time.monotonic()."""
    if not _take(store, key := f"lease:{name}", deadline):
        yield False
        return
    released = threading.Event()
    renewer = threading.Thread(target=_renew, args=(store, key, released), daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        released.set()
        renewer.join()
        with suppress(StoreError):  # it will lapse
            store.delete(key)


def _take(store: Store, key: str, deadline: float) -> bool:
    holder: bytes | None = store.add(key, mine := _claim())
    while holder and holder != mine:
        if not _time_in(0) <= holder <= _time_in(_MOST_AHEAD):  # it has lapsed, or never would
            store.delete(key)
            holder = store.add(key, mine := _claim())
        elif time.monotonic() >= deadline:
            break
        else:
            time.sleep(_POLL_SECONDS)
            holder = store.get(key)
    return holder == mine


def _renew(store: Store, key: str, released: threading.Event) -> None:
    while not released.wait(_RENEW_SECONDS):
        with suppress(StoreError):
            store.put(key, _claim())


def _claim() -> bytes:
    return b"%s %s" % (_time_in(_LAPSE_SECONDS), os.urandom(8).hex().encode())


def _time_in(seconds: float) -> bytes:
    return b"%020d" % (time.time() + seconds)
