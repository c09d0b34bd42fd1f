"""How often a line repeats, once its numbers, hashes and alignment are left out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import line_starts

_MIX = np.uint64(0x9E3779B97F4A7C15)
_VARYING = b"0123456789abcdef \t"
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def templates(text: bytes) -> tuple[NDArray[np.uint64], NDArray[np.float32]]:
    """A key for each line, and in four rows how many lines share its key, its first 8 and 24 bytes, and its last 8."""
    plain = text.translate(None, _VARYING) + b"\n" * (not text.endswith(b"\n")) + bytes(32)
    edges = line_starts(plain)[:-1].astype(np.intp)
    starts, lengths = edges[:-1], edges[1:] - edges[:-1]
    last = np.maximum(lengths - 9, 0)
    eights, mask = _eights(plain), _FIRST_BYTES.take(lengths, mode="clip")
    head, tail = eights[starts] & mask, eights[starts + last] & mask
    opening = _mixed(head, *(eights[starts + np.minimum(last, offset)] & mask for offset in (8, 16)))
    template = _mixed(
        opening, tail + lengths.view(np.uint64), *(eights[starts + (last * n >> 2)] & mask for n in (2, 3))
    )
    repeats = np.empty((4, len(starts)), np.float32)
    shift = np.uint64(61 - max(len(starts), 1024).bit_length())  # 8 slots a line or more, so few keys share one
    counts = np.empty(1 << 64 - int(shift), np.uint16)
    for row, key in enumerate((template, head, opening, tail)):
        slots = (key * _MIX >> shift).view(np.intp)
        counts[:] = 0
        np.add.at(counts, slots, np.uint16(1))
        repeats[row] = counts.take(slots)
    return template, repeats


def words_at(text: bytes, starts: NDArray[Any], lengths: NDArray[Any] | int) -> NDArray[np.uint64]:
    """Up to 8 bytes from each start, as one number. `text` must go on for 8 bytes after the last start."""
    words: NDArray[np.uint64] = _eights(text)[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    return words


def _eights(text: bytes) -> NDArray[np.uint64]:
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def _mixed(key: NDArray[np.uint64], *others: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for other in others:
        key = (key ^ key >> np.uint64(29)) * _MIX + other
    return key
