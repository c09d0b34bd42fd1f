"""Which cells of a table's column stand out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

_RARE = 0.05
_NUMBER = re.compile(rb"(-?\d{1,30}(?:\.\d{1,30})?)(?:%|[A-Za-z]{1,2})?")


def odd_cells(column: tuple[bytes, ...]) -> Iterator[tuple[bytes, int]]:
    """A rare value among a few common ones, a number far from the rest, a word among numbers, or a gap."""
    counts, rare = Counter(column), max(1, len(column) * _RARE)
    numbers = {cell: float(match[1]) for cell in counts if (match := _NUMBER.fullmatch(cell))}
    odd: dict[bytes, bytes] = {}
    if sum(counts[cell] for cell in numbers) >= len(column) - rare:
        odd = {cell: cell for cell in counts if cell not in numbers}
        values = np.array([numbers.get(cell, np.nan) for cell in column])
        low, high = np.nanpercentile(values, [5, 95]) if numbers else (0, 0)
        beyond = np.fmax(values - high, low - values) - max(2 * (high - low), abs(high) / 2)
        far = np.flatnonzero(beyond > 0)
        yield from ((b"far", place) for place in far[np.argsort(-beyond[far], kind="stable")][:5].tolist())
    elif sum(count for _, count in counts.most_common(12)) >= len(column) - rare:
        ranked = counts.most_common()[::-1]
        for (cell, count), total in zip(ranked, accumulate(count for _, count in ranked), strict=True):
            if total <= 2 * rare and count * 4 <= ranked[-1][1]:
                odd[cell] = cell
    elif b" " in column[0] and (shapes := tuple(cell.translate(None, b"0123456789") for cell in column)) != column:
        yield from odd_cells(shapes)  # "Exited (137) 2 hours ago" among many a "Up 5 hours"
    elif counts[b""] <= rare:
        odd = {b"": b""}
    if odd:
        yield from ((odd[cell], place) for place, cell in enumerate(column) if cell in odd)
