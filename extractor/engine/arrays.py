"""Helpers for holding text in numpy arrays: keys for spans, and groups of equal keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor_verify import Span

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]

_MIX = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
PADDING = bytes(32)  # lets `words_at` read past the end of a text


def byte_table(members: bytes) -> bytes:
    """A table for `bytes.translate` that gives 1 for these bytes and 0 for the others."""
    return bytes(byte in members for byte in range(256))


def mask_of(text: bytes, table: bytes) -> Mask:
    """Which bytes of the text are in a `byte_table`."""
    return np.frombuffer(text.translate(table), np.bool_)


def are_digits(codes: NDArray[np.uint8]) -> Mask:
    """Which of these bytes are digits."""
    return codes - ord("0") < 10  # a smaller byte wraps around


def spans_of(starts: Indexes, ends: Indexes) -> list[Span]:
    """The spans with these starts and ends."""
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def texts_at(text: bytes, starts: Indexes, ends: Indexes) -> list[bytes]:
    """The text of each span."""
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def fading(counts: Any, half: float = 1) -> Any:
    """1 for a count of 0, one half for a count of `half`, and ever less for higher ones."""
    return 1 / (1 + counts / half)


def offsets_of(text: bytes, byte: bytes) -> Indexes:
    """Where the text has this byte."""
    return np.flatnonzero(np.frombuffer(text, np.uint8) == byte[0])


def words_at(text: bytes, starts: NDArray[Any], lengths: NDArray[Any] | int) -> Keys:
    """Up to 8 bytes from each start, as one number. `text` must go on for 8 bytes after the last start."""
    eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    words: Keys = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    return words


def mixed(key: NDArray[Any], *others: NDArray[Any]) -> Keys:
    """One key made of several."""
    key = key.astype(np.uint64, copy=False)
    for other in others:
        key = (key ^ key >> np.uint64(29)) * _MIX + other.astype(np.uint64, copy=False)
    return key


def span_keys(padded: bytes, starts: Indexes, ends: Indexes) -> Keys:
    """A key for the text of each span. Equal texts get equal keys; texts of over 32 bytes are only sampled."""
    lengths = ends - starts
    keys = mixed(words_at(padded, starts, lengths), lengths)
    long = np.flatnonzero(lengths > 8)
    origins, last = starts[long], lengths[long] - 8
    samples = [words_at(padded, origins + last * third // 3, 8) for third in (1, 2, 3)]
    keys[long] = mixed(keys[long], *samples)
    return keys


def slots_of(keys: Keys, bits: int) -> Indexes:
    """For each key, a number of so many bits."""
    return (keys * _MIX >> np.uint64(64 - bits)).view(np.intp)


def first_of_each(keys: Keys) -> Indexes:
    """For each key, the index at which it first occurs. This index names its group."""
    indexes = np.arange(len(keys))
    slots = slots_of(keys, len(keys).bit_length() + 1)
    firsts = np.empty(2 << len(keys).bit_length(), np.int32)
    firsts[slots[::-1]] = indexes[::-1]
    groups = firsts[slots].astype(np.intp)
    clashing = np.flatnonzero(keys[groups] != keys)
    if len(clashing):
        others = keys[clashing]  # each lost its slot to another key, and tries again with a new one
        stirred = mixed(others, others >> np.uint64(32))
        groups[clashing] = clashing[first_of_each(stirred)]
    return groups


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """The values in order, each once. Unless asked for counts, np.unique imports numpy.ma, which is slow."""
    return np.unique(values, return_counts=True)[0]


def sizes_of(groups: Indexes) -> Indexes:
    """For each member, the size of its group."""
    return np.bincount(groups)[groups]


def ordinals(groups: Indexes) -> Indexes:
    """For each member, how many members of its group come before it."""
    sizes = np.bincount(groups)
    numbers = np.cumsum(sizes > 0)[groups]
    if len(numbers) and numbers.max() < 1 << 16:  # 16-bit numbers are sorted in linear time
        numbers = numbers.astype(np.uint16)
    order = numbers.argsort(kind="stable")
    result = np.empty(len(groups), np.intp)
    result[order] = np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups[order]]
    return result


def last_marked(marks: Mask) -> Indexes:
    """For each row, the nearest marked row at or above it, or else the first row."""
    return np.maximum.accumulate(np.arange(len(marks)) * marks)


def next_marked(marks: Mask) -> Indexes:
    """For each row, the nearest marked row at or below it, or else the last row."""
    return len(marks) - 1 - last_marked(marks[::-1])[::-1]


def runs_of(marks: Mask) -> tuple[Indexes, Indexes]:
    """Where each run of marked rows starts, and the row after its last."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return edges[::2], edges[1::2]


def marking(count: int, rows: Indexes | list[int]) -> Mask:
    """A mask of so many rows, in which these are marked."""
    marks = np.zeros(count, np.bool_)
    marks[rows] = True
    return marks
