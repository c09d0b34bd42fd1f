"""How often a line repeats, once its numbers, hashes and alignment are left out."""

import numpy as np

from extractor.core.output import line_starts
from extractor.engine.arrays import PADDING, Floats, Keys, mixed, slots_of, words_at

VARYING = b"0123456789abcdef \t"


def templates(text: bytes) -> tuple[Keys, Floats]:
    """A key for each line, and in four rows how many lines share its key, its first 8 and 24 bytes, and its last 8."""
    ending = b"" if text.endswith(b"\n") else b"\n"
    plain = b"".join([text.translate(None, VARYING), ending, PADDING])
    edges = line_starts(plain)[:-1].astype(np.intp)
    starts = edges[:-1]
    lengths = np.diff(edges)
    last = np.maximum(lengths - 9, 0)
    offsets = np.array([0 * last, last, np.minimum(last, 8), np.minimum(last, 16), last >> 1, last * 3 >> 2])
    head, tail, second, third, middle, late = words_at(plain, starts + offsets, lengths)
    opening = mixed(head, second, third)
    template = mixed(opening, tail + lengths.view(np.uint64), middle, late)
    bits = max(len(starts), 1024).bit_length() + 3  # 8 slots a line or more, so few keys share one
    repeats = np.empty((4, len(starts)), np.float32)
    counts = np.empty(1 << bits, np.uint16)
    for row, key in enumerate((template, head, opening, tail)):
        slots = slots_of(key, bits)
        counts[:] = 0
        np.add.at(counts, slots, np.uint16(1))
        repeats[row] = counts.take(slots)
    return template, repeats
