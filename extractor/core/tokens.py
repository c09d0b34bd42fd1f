"""The size of a text in o200k tokens: a fast estimate for budgets, and the exact count on request.

The estimate sums a fitted weight for each pair of neighbouring bytes, and a surcharge for each three-byte
character that the vocabulary spells in pieces. `python -m benchmarks.fit_tokens` writes both tables.
"""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from operator import itemgetter

TYPE_CHECKING = False  # this module is on the path of every small output, which has no use for `typing`
if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import NDArray

UNIT = 64  # a weight of one token
TABLES = os.path.join(os.path.dirname(__file__), "tokens.bin")
_SMALL = 32_000  # up to here plain Python is done before numpy has been imported
_BRIEF = 250  # and up to here before a loaded numpy answers
_REMEMBERED = 2048  # guess: brief texts, as a selection weighs the same lines and markers in each of its tries
_BLOCK = 1 << 18  # limit: bytes that are weighed at once
_CHUNK = 20_000  # limit: characters that tiktoken gets at once, as a very long run of one character overflows its stack
_PROBES = 251  # guess: places at which large data is sampled
_PROBE = 160  # guess: bytes of each

with open(TABLES, "rb") as _file:
    _PAIRS = _file.read(1 << 16)
    _CHARACTERS = _file.read()


def estimate(data: bytes) -> int:
    """About how many tokens `data` takes. Large data is judged by evenly spread probes."""
    if len(data) > _SMALL:
        return _estimate_large(data)
    if len(data) > _BRIEF:
        return _estimate_small(data)
    return _estimate_brief(data)


def _estimate_small(data: bytes) -> int:
    if not data:
        return 0
    # The first byte is weighed as if a line had just ended.
    pairs = _even(b"\n" + data) + _even(data)
    weight = _total(_PAIRS, pairs)
    if not data.isascii():
        characters = data.decode(errors="ignore").encode("utf-16-le")
        weight += _total(_CHARACTERS, characters)
    return max(_tokens(weight), 1)


_estimate_brief = lru_cache(_REMEMBERED)(_estimate_small)


def estimate_spans(data: bytes, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    """The estimate for each data[start:end], unrounded. The spans must increase and may not overlap."""
    import numpy as np

    tokens = np.zeros(len(starts), np.float32)
    if not len(starts):
        return tokens
    for low in range(starts.item(0), ends.item(-1), _BLOCK):
        high = min(low + _BLOCK, ends.item(-1))
        first = ends.searchsorted(low, "right")
        beyond = starts.searchsorted(high)
        edges = np.stack([starts[first:beyond], ends[first:beyond]], 1)
        inside = edges.clip(low, high) - low
        sums = np.add.reduceat(_weights(data, low, high), inside.ravel(), dtype=np.uint32)[::2]
        has_text = inside[:, 0] < inside[:, 1]  # reduceat gives an empty span the weight of its next byte
        tokens[first:beyond] += sums * has_text / UNIT
    return tokens


def exact(data: bytes) -> int:
    """tiktoken's count. It downloads its vocabulary on first use, so nothing calls this unasked."""
    import tiktoken

    encoding = tiktoken.get_encoding("o200k_base")
    text = data.decode(errors="replace")
    count = start = 0
    while start < len(text):
        end = start + _CHUNK
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        count += len(encoding.encode_ordinary(text[start:end]))
        start = end
    return count


def _even(data: bytes) -> bytes:
    """The data without its last byte if that has no partner."""
    return data[: len(data) & ~1]


def _tokens(weight: int) -> int:
    return (weight + UNIT // 2) // UNIT


def _total(table: bytes, indexes: bytes) -> int:
    """The sum of the table's entries at these 16-bit indexes."""
    if len(indexes) > 2 * _BRIEF and "numpy" in sys.modules:
        import numpy as np

        weights = np.frombuffer(table, np.uint8).take(np.frombuffer(indexes, np.uint16))
        return int(weights.sum(dtype="u4"))
    if len(indexes) < 4:  # with fewer than two indexes, itemgetter returns no tuple
        return table[int.from_bytes(indexes, "little")]
    return sum(itemgetter(*memoryview(indexes).cast("H"))(table))


def _estimate_large(data: bytes) -> int:
    import numpy as np

    if len(data) <= _PROBES * _PROBE:
        weights = _weights(data, 0, len(data))
        return _tokens(int(weights.sum(dtype="u4")))
    room = len(data) - _PROBE
    # Steps of the golden ratio spread evenly without falling in time with repeated lines.
    offsets = np.arange(_PROBES) * 0.6180339887 % 1 * room
    windows = np.ndarray((room, _PROBE), np.uint8, data, strides=(1, 1))
    probes = windows[offsets.astype(np.intp)].tobytes()
    weights = _weights(probes, 0, len(probes))[:-1]
    weights = weights.reshape(_PROBES, _PROBE)[:, 1:-2]  # without the seams between the probes
    return round(int(weights.sum(dtype="u4")) * len(data) / weights.size / UNIT)


def _weights(data: bytes, low: int, high: int) -> NDArray[Any]:
    """The weight of each byte of data[low:high], then a zero."""
    import numpy as np

    before = data[low - 1 : low] or b"\n"
    block = before + data[low : high + 2] + b"\0\0"
    pairs = np.ndarray(high - low + 1, "<u2", block, strides=(1,))
    weights = np.frombuffer(_PAIRS, np.uint8).take(pairs)
    weights[-1] = 0
    if not block.isascii():
        view = np.frombuffer(block, np.uint8)[1:]
        opens_three_bytes = view[: high - low] & 0xF0 == 0xE0
        leads = opens_three_bytes.nonzero()[0]
        codes = np.zeros(len(leads), np.uint16)
        for step in range(3):
            codes = codes << 6 | view[leads + step] & 0x3F
        weights[leads] += np.frombuffer(_CHARACTERS, np.uint8)[codes]
    return weights
