"""Statistics of the values in records, the same for every syntax: which are rare, and which are extreme."""

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import (
    Floats,
    Indexes,
    Mask,
    are_digits,
    distinct,
    fading,
    first_of_each,
    marking,
    mixed,
    ordinals,
    sizes_of,
    span_keys,
)
from extractor.engine.readers.json import Json
from extractor.engine.records import Cells, Records

LEAST_CELLS = 12  # guess: a shorter column has no usual value
_RARE = 0.05  # guess: a value in no more than this share of a column is rare
_COVERED = 0.85  # guess: if the other values make up this share of it
_MOST_COLUMNS = 12  # guess: numeric columns whose extremes are looked for
_LARGEST = 8  # guess: values from the top of a column with a long tail
_LONG_TAIL = 4  # guess: times the median
_SMALLEST_WORTH, _LARGEST_WORTH = 0.5, 0.7  # guess: the scores of a column's two extremes
_NUMERIC = 0.8  # guess: the share of a numeric column's cells that are numbers
_MOST_UNITS = 5  # guess: with more, the cells of a column are hashes or dates
_MANY_RARE = 8  # guess: among so many other rare values, one stands out half as much
_LEAST_AGREEING = 48  # guess: equal cells beside which a single other one is odd
_LONGEST_COUNT = 7  # guess: bytes
_SAMPLE = 500  # guess: numbers from which a median is taken
_WIDTH = 14  # limit: bytes of a number


def rarity(records: Records) -> Floats:
    """From 0 to 1 for each node: how much one of its values stands out from the usual ones in its column."""
    scores = records.no_scores()
    cells = records.cells
    if cells:
        rare, strengths = rare_among(_values(records, cells), cells.column)
        np.maximum.at(scores, cells.node[rare], strengths)
    return scores


def is_odd(records: Records) -> Mask:
    """Which nodes have a number that one line alone has, where all the others of its column agree."""
    cells = records.cells
    if not cells:
        return records.no_nodes()
    copies = sizes_of(_values(records, cells))
    commonest = np.zeros(len(copies), np.intp)
    np.maximum.at(commonest, cells.column, copies)
    view = np.frombuffer(records.padded, np.uint8)
    is_short = cells.ends - cells.starts <= _LONGEST_COUNT
    is_count = is_short & are_digits(view[cells.ends - 1])
    nearly_all = np.maximum(sizes_of(cells.column) - 2, _LEAST_AGREEING)
    others_agree = commonest[cells.column] >= nearly_all
    is_odd = is_count & others_agree & (copies == 1)
    return marking(len(records), cells.node[is_odd])


def _values(records: Records, cells: Cells) -> Indexes:
    """The groups of cells that have the same text in the same column."""
    texts = span_keys(records.padded, cells.starts, cells.ends)
    return first_of_each(mixed(texts, cells.column))


def is_rare_member(tree: Json) -> Mask:
    """Which members few of the objects at their place have."""
    counts = sizes_of(tree.template)
    holders = counts[tree.parent]
    is_rare = (counts <= 2 * _RARE * holders) & (holders >= LEAST_CELLS)
    return is_rare & tree.has_key & ~tree.is_entry


def rare_among(values: Indexes, columns: Indexes) -> tuple[Indexes, Floats]:
    """The entries whose value is rare in their column, and from 0 to 1 how much each stands out.

    Both arrays are groups. A value stands out less each time it comes back, and less among many other rare ones.
    """
    length = sizes_of(columns)
    most_copies = np.maximum(_RARE * length, 1)
    is_rare = (sizes_of(values) <= most_copies) & (length >= LEAST_CELLS)
    rare = np.flatnonzero(is_rare)
    rare = rare[sizes_of(columns[rare]) <= (1 - _COVERED) * length[rare]]
    copies = ordinals(values[rare])
    rare_values = np.bincount(columns[rare], copies == 0)
    strengths = fading(copies) * fading(rare_values[columns[rare]], _MANY_RARE)
    return rare, strengths.astype(np.float32)


def extremes(records: Records) -> Floats:
    """From 0 to 1 for each node: whether it has the smallest or one of the largest numbers of a column."""
    scores = records.no_scores()
    cells = records.cells
    if not cells:
        return scores
    for nodes, numbers in _numeric_columns(records, cells):
        smallest, largest = numbers.argmin(), numbers.argmax()
        if len(numbers) > 1 and numbers[smallest] == numbers[largest]:
            continue
        np.maximum.at(scores, nodes[[smallest, largest]], (_SMALLEST_WORTH, _LARGEST_WORTH))
        high = np.flatnonzero(numbers > _LONG_TAIL * abs(_median(numbers)))
        high = high[np.argsort(-numbers[high], kind="stable")[:_LARGEST]]
        np.maximum.at(scores, nodes[high], fading(np.arange(len(high)), 2))
    return scores


def _median(numbers: NDArray[np.float64]) -> float:
    """The median of a sample. np.median would import numpy.ma, which is slow."""
    step = len(numbers) // _SAMPLE + 1
    sample = np.sort(numbers[::step])
    middle = len(sample) // 2
    return float(sample[middle] + sample[-1 - middle]) / 2


def _numeric_columns(records: Records, cells: Cells) -> list[tuple[Indexes, NDArray[np.float64]]]:
    """The nodes and the numbers of the longest numeric columns. Numbers with another unit make another column."""
    view = np.frombuffer(records.padded, np.uint8)
    first_bytes = view[cells.starts]
    widths = cells.ends - cells.starts
    is_signed = np.isin(first_bytes, list(b"-+$(")) & (widths > 1)
    is_number: Mask = (are_digits(first_bytes) | is_signed) & (widths <= _WIDTH)
    counts = np.bincount(cells.column, is_number)
    is_numeric = (counts >= LEAST_CELLS) & (counts > _NUMERIC * np.bincount(cells.column))
    numeric = np.flatnonzero(is_numeric)
    longest_first = numeric[np.argsort(-counts[numeric], kind="stable")]
    columns = []
    for column in longest_first[:_MOST_COLUMNS].tolist():
        members = np.flatnonzero((cells.column == column) & is_number)
        numbers, units = _parsed(view, cells.starts[members], cells.ends[members])
        lengths = widths[members]
        if np.count_nonzero(lengths >= lengths.max() - 1) == 1:  # it may be written in a way that we misread
            units[lengths.argmax()] = -1
        all_units = distinct(units)
        if len(all_units) > _MOST_UNITS:
            continue
        for unit in all_units:
            has_unit = units == unit
            columns.append((cells.node[members[has_unit]], numbers[has_unit]))
    return columns


def _parsed(view: NDArray[np.uint8], starts: Indexes, ends: Indexes) -> tuple[NDArray[np.float64], Indexes]:
    """The first number in each span, and a number for the letters that follow it."""
    numbers = np.zeros(len(starts))
    scales = np.ones(len(starts))
    units = np.zeros(len(starts), np.intp)
    has_point = np.zeros(len(starts), np.bool_)
    for step in range(int((ends - starts).max())):
        byte = view[starts + step] * (starts + step < ends)
        is_digit = are_digits(byte) & (units == 0)
        numbers = np.where(is_digit, numbers * 10 + (byte - ord("0")), numbers)
        scales[is_digit & has_point] *= 10
        has_point |= byte == ord(".")
        units += byte * (byte >= ord("A"))
    is_negative = (view[starts] == ord("-")) | (view[starts] == ord("("))
    return np.where(is_negative, -numbers, numbers) / scales, units
