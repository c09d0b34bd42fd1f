"""How often a line repeats, once its numbers, hashes and alignment are left out."""

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import line_starts
from extractor.engine.arrays import PADDING, Floats, Keys, mixed, slots_of, words_at

VARYING = b"0123456789abcdef \t"


def templates(text: bytes) -> tuple[Keys, Floats]:
    """A key for each line, and four rows of counts.

    The rows say how many lines have the same key, the same first 8 bytes, the same first 24 and the same last 8.
    """
    ending = b"" if text.endswith(b"\n") else b"\n"
    plain = b"".join([text.translate(None, VARYING), ending, PADDING])
    edges = line_starts(plain)[:-1].astype(np.intp)
    starts = edges[:-1]
    lengths = edges[1:] - starts
    last = np.maximum(lengths - 9, 0)  # the offset of a line's last 8 bytes
    offsets = [
        0 * last,
        np.minimum(last, 8),
        np.minimum(last, 16),
        last >> 1,
        last * 3 >> 2,
        last,
    ]
    head, second, third, middle, late, tail = words_at(plain, starts + offsets, lengths)
    opening = mixed(head, second, third)
    template = mixed(opening, tail + lengths.view(np.uint64), middle, late)
    repeats = [_repeats(keys) for keys in (template, head, opening, tail)]
    return template, np.array(repeats, np.float32)


def _repeats(keys: Keys) -> NDArray[np.uint16]:
    """How often each key occurs. Keys are counted in slots, and with 8 slots a key or more, few share one."""
    bits = max(len(keys), 1024).bit_length() + 3
    slots = slots_of(keys, bits)
    counts = np.zeros(1 << bits, np.uint16)
    np.add.at(counts, slots, np.uint16(1))
    return counts.take(slots)
