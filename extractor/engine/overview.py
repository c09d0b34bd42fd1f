"""What a marker says of all the rows of a table: how often each state occurs, and the range of each number.

A figure is stated only if every filled cell of its column was understood.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from extractor.engine.readers.lines import ZEROS

_MOST_STATES, _LONGEST_STATE = 8, 24  # guess: distinct values of a column that are counted, and bytes of one
_MOST_COUNTED, _MOST_RANGES = 2, 3  # guess: columns
_SAMPLE = 100  # guess: cells that show whether a column is worth a closer look
# With all digits as zeros: a number with a point for decimals, and a currency or a unit.
_NUMBER = re.compile(rb"-?(\$?)0+(\.0+)?( ?[A-Za-z%]{0,3})")
_MINUS = ord("-")
_EMPTY = frozenset([b"", b"null", b"NULL"])

# A column's name, and a function that gives its first so many cells. Most columns need only a sample.
Column = tuple[str, Callable[[int], list[bytes]]]


def overview(columns: Iterable[Column], rows: int, unit: str) -> str:
    """Such as "of all 600 rows: status 469x paid, 131x open; total 5.07 to 98450.00", or "" if nothing can be said."""
    counted: list[tuple[int, str]] = []
    ranges: list[str] = []
    for name, first_cells in columns:
        sample = first_cells(_SAMPLE)
        may_be_counted = len(set(sample)) <= _MOST_STATES
        may_be_range = len(ranges) < _MOST_RANGES and _are_alike(sample)
        if not name or not (may_be_counted or may_be_range):
            continue
        cells = first_cells(rows)
        if may_be_counted and (counts := _states(cells)):
            states = ", ".join(f"{count}x {cell.decode() or 'empty'}" for cell, count in counts)
            counted.append((counts[-1][1], f"{name} {states}"))
        elif may_be_range and (span := _range(cells)):
            ranges.append(f"{name} {span}")
    with_rarest_states = [words for _, words in sorted(counted)[:_MOST_COUNTED]]
    facts = "; ".join([*with_rarest_states, *ranges])
    return f"of all {rows} {unit}: {facts}" if facts else ""


def _states(cells: list[bytes]) -> list[tuple[bytes, int]]:
    """The column's few distinct words with their counts, the commonest first. Empty for any other column."""
    counts = Counter(cells)
    if not 1 < len(counts) <= _MOST_STATES:
        return []
    are_words = all(len(cell) <= _LONGEST_STATE and re.fullmatch(rb"[\w ./-]*", cell) for cell in counts)
    return counts.most_common() if are_words else []


def _range(cells: list[bytes]) -> str:
    """All must have one unit and as many decimals: else 1.10 may be a version, and 89.992 may be thousands."""
    filled = set(cells) - _EMPTY
    if not _are_alike(filled):
        return ""
    # With one form, a longer number is further from zero.
    in_order = sorted(sorted(filled), key=len)
    signed = [cell for cell in in_order if cell[0] == _MINUS]
    unsigned = [cell for cell in in_order if cell[0] != _MINUS] if signed else in_order
    smallest = signed[-1] if signed else unsigned[0]
    largest = unsigned[-1] if unsigned else signed[0]
    return f"{smallest.decode()} to {largest.decode()}" if smallest != largest else ""


def _are_alike(cells: Iterable[bytes]) -> bool:
    """Whether the filled cells are numbers that are written alike, with no leading zeros."""
    text = b"\n".join(cells)
    shapes = set(text.translate(ZEROS).split(b"\n")) - _EMPTY
    matches = [_NUMBER.fullmatch(shape) for shape in shapes]
    forms = {match.groups() if match else None for match in matches}
    return len(forms) == 1 and None not in forms and not re.search(rb"\n[-$]*0\d", b"\n" + text)
