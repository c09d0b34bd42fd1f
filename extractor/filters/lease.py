"""A lock among all that share a store. Its holder keeps renewing it, so one that is killed blocks nobody for long."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from extractor.errors import StoreError
from extractor.store import Store

_POLL_SECONDS, _RENEW_SECONDS, _LAPSE_SECONDS = 0.02, 1, 5


@contextmanager
def lease(store: Store, name: str) -> Iterator[bool]:
    """Yields whether we hold it. Does not wait."""
    key, mine = f"lease:{name}", _claim()
    holder = store.add(key, mine)
    if _lapsed(holder):
        store.delete(key)
        holder = store.add(key, mine)
    if holder != mine:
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


def wait_for(store: Store, name: str, deadline: float) -> bool:
    """Return once nobody holds it, or at the deadline, a time.monotonic(). True if its holder died."""
    while (holder := store.get(f"lease:{name}")) and time.monotonic() < deadline:
        if _lapsed(holder):
            return True
        time.sleep(_POLL_SECONDS)
    return False


def _renew(store: Store, key: str, released: threading.Event) -> None:
    while not released.wait(_RENEW_SECONDS):
        with suppress(StoreError):
            store.put(key, _claim())


def _claim() -> bytes:
    return b"%020d %s" % (time.time() + _LAPSE_SECONDS, os.urandom(8).hex().encode())


def _lapsed(holder: bytes) -> bool:
    """One that is damaged, or from a clock far ahead, would otherwise never lapse."""
    return not b"%020d" % time.time() <= holder <= b"%020d" % (time.time() + 60)
