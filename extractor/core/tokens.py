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
_BLOCK = 1 << 18
_PROBES, _PROBE = 251, 160

with open(TABLES, "rb") as _file:
    _PAIRS, _CHARACTERS = _file.read(1 << 16), _file.read()


def estimate(data: bytes) -> int:
    """About how many tokens `data` takes. Large data is judged by evenly spread probes."""
    if len(data) > _SMALL:
        return _estimate_large(data)
    return _estimate_small(data) if len(data) > _BRIEF else _estimate_brief(data)


def _estimate_small(data: bytes) -> int:
    if not data:
        return 0
    # The pairs at even offsets, then those at odd ones. A text starts as a line does.
    pairs = (b"\n" + data)[: len(data) + 1 & ~1] + data[: len(data) & ~1]
    weight = _total(_PAIRS, pairs)
    if not data.isascii():
        weight += _total(_CHARACTERS, data.decode(errors="ignore").encode("utf-16-le"))
    return (weight + UNIT // 2) // UNIT or 1


_estimate_brief = lru_cache(_REMEMBERED)(_estimate_small)


def estimate_spans(data: bytes, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    """The estimate for each data[start:end], unrounded. Only the stretch that the spans cover is read."""
    import numpy as np

    tokens = np.zeros(len(starts), np.float32)
    if not len(starts):
        return tokens
    if (starts[1:] < ends[:-1]).any():
        edges, places = np.unique(np.concatenate([starts, ends]), return_inverse=True)
        before = np.concatenate([[0], estimate_spans(data, edges[:-1], edges[1:]).cumsum(dtype=np.float64)])
        return np.asarray(before[places[len(starts) :]] - before[places[: len(starts)]], np.float32)
    for low in range(int(starts[0]), int(ends[-1]), _BLOCK):
        high = min(low + _BLOCK, int(ends[-1]))
        first, last = ends.searchsorted(ends.dtype.type(low), "right"), starts.searchsorted(starts.dtype.type(high))
        if first < last:
            edges = np.stack([starts[first:last], ends[first:last]], 1).clip(low, high) - low
            sums = np.add.reduceat(_weights(data, low, high), edges.ravel(), dtype=np.uint32)[::2]
            tokens[first:last] += sums * (edges[:, 0] < edges[:, 1]) / UNIT
    return tokens


def exact(data: bytes) -> int:
    """tiktoken's count. It downloads its vocabulary on first use, so nothing calls this unasked."""
    import tiktoken

    encoding, text = tiktoken.get_encoding("o200k_base"), data.decode(errors="replace")
    count = start = 0
    while start < len(text):  # in chunks, as a very long run of one character overflows its stack
        limit = start + 20_000
        end = limit if limit >= len(text) else text.rfind("\n", start, limit) + 1 or limit
        count += len(encoding.encode_ordinary(text[start:end]))
        start = end
    return count


def _total(table: bytes, indexes: bytes) -> int:
    if len(indexes) > 2 * _BRIEF and "numpy" in sys.modules:
        import numpy as np

        return int(np.frombuffer(table, np.uint8).take(np.frombuffer(indexes, np.uint16)).sum(dtype="u4"))
    # With fewer than two indexes itemgetter returns no tuple.
    if len(indexes) < 4:
        return table[int.from_bytes(indexes, "little")]
    return sum(itemgetter(*memoryview(indexes).cast("H"))(table))


def _estimate_large(data: bytes) -> int:
    import numpy as np

    if len(data) <= _PROBES * _PROBE:
        return (int(_weights(data, 0, len(data)).sum(dtype="u4")) + UNIT // 2) // UNIT
    # Steps of the golden ratio spread evenly without falling in time with repeated lines.
    offsets = (np.arange(_PROBES) * 0.6180339887 % 1 * (len(data) - _PROBE)).astype(np.intp)
    probes = np.ndarray((len(data) - _PROBE, _PROBE), np.uint8, data, strides=(1, 1))[offsets].tobytes()
    weights = _weights(probes, 0, len(probes))[:-1].reshape(_PROBES, _PROBE)[:, 1:-2]  # without the seams
    return round(int(weights.sum(dtype="u4")) * len(data) / weights.size / UNIT)


def _weights(data: bytes, low: int, high: int) -> NDArray[Any]:
    """The weight of each byte of data[low:high], then a zero."""
    import numpy as np

    block = (data[low - 1 : low] or b"\n") + data[low : high + 2] + b"\0\0"
    weights = np.frombuffer(_PAIRS, np.uint8).take(np.ndarray(high - low + 1, "<u2", block, strides=(1,)))
    weights[-1] = 0
    if not block.isascii():
        view = np.frombuffer(block, np.uint8)[1:]
        leads = (view[: high - low] & 0xF0 == 0xE0).nonzero()[0]
        first, second, third = (view[leads + step].astype(np.uint16) & 0x3F for step in range(3))
        weights[leads] += np.frombuffer(_CHARACTERS, np.uint8)[first << 12 | second << 6 | third]
    return weights
