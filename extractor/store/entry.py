"""One entry of a store, and the checksum in front of its value, so that a damaged one is never taken for sound."""

import zlib
from typing import NamedTuple

# In every folder name and Redis key, so that a later format can find this one and migrate it.
FORMAT = "v1"
EVENTS = "event:"  # how the keys of statistics start
RECENT_SHARE = 0.25  # limit: this much of a full store holds the latest originals, whatever else wants the room


class Entry(NamedTuple):
    key: str
    value: bytes
    lasting: bool = False  # evicted last, and spared by `cache clear`


def sealed(value: bytes) -> bytes:
    return checksum(value) + value


def unsealed(stored: object) -> bytes | None:
    """The value, or None if it is damaged."""
    if not isinstance(stored, bytes):
        return None
    value = stored[4:]
    return value if stored[:4] == checksum(value) else None


def checksum(value: bytes) -> bytes:
    return (zlib.crc32(value) ^ 0xA5A5A5A5).to_bytes(4)  # masked, or four zero bytes would be a sound entry
