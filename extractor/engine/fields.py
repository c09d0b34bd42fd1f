"""Statistics of the values in records, the same for every syntax: which are rare, and which are extreme."""

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import (
    Floats,
    Indexes,
    Mask,
    distinct,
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
_WIDTH = 14  # limit: bytes of a number


def rarity(records: Records) -> Floats:
    """From 0 to 1 for each node: how much one of its values stands out from the usual ones in its column."""
    scores = np.zeros(len(records), np.float32)
    cells = records.cells
    if cells:
        values = first_of_each(mixed(span_keys(records.padded, cells.starts, cells.ends), cells.column))
        rare, strengths = rare_among(values, cells.column)
        np.maximum.at(scores, cells.node[rare], strengths)
    return scores


def is_odd(records: Records) -> Mask:
    """Which nodes have a number that one line alone has, where all the others of its column agree."""
    cells = records.cells
    if not cells:
        return np.zeros(len(records), np.bool_)
    values = first_of_each(mixed(span_keys(records.padded, cells.starts, cells.ends), cells.column))
    length, copies = sizes_of(cells.column), sizes_of(values)
    commonest = np.zeros(len(values), np.intp)
    np.maximum.at(commonest, cells.column, copies)
    view = np.frombuffer(records.padded, np.uint8)
    is_count = (view[cells.ends - 1] - ord("0") < 10) & (cells.ends - cells.starts < 8)
    is_odd = is_count & (copies == 1) & (commonest[cells.column] >= np.maximum(length - 2, 4 * LEAST_CELLS))
    return marking(len(records), cells.node[is_odd])


def is_rare_member(tree: Json) -> Mask:
    """Which members few of the objects at their place have."""
    counts = sizes_of(tree.template)
    holders = counts[tree.parent]
    return (counts <= 2 * _RARE * holders) & (holders >= LEAST_CELLS) & tree.has_key & ~tree.is_entry


def rare_among(values: Indexes, columns: Indexes) -> tuple[Indexes, Floats]:
    """The entries whose value is rare in their column, and from 0 to 1 how much each stands out.

    Both arrays are groups. A value stands out less each time it comes back, and less among many other rare ones.
    """
    length = sizes_of(columns)
    is_rare = (sizes_of(values) <= np.maximum(_RARE * length, 1)) & (length >= LEAST_CELLS)
    rare = np.flatnonzero(is_rare)
    rare = rare[sizes_of(columns[rare]) <= (1 - _COVERED) * length[rare]]
    copies = ordinals(values[rare])
    distinct = np.bincount(columns[rare], copies == 0)[columns[rare]]
    strengths = 1 / (1 + copies) / (1 + distinct / 8)
    return rare, strengths.astype(np.float32)


def extremes(records: Records) -> Floats:
    """From 0 to 1 for each node: whether it has the smallest or one of the largest numbers of a column."""
    scores = np.zeros(len(records), np.float32)
    cells = records.cells
    if not cells:
        return scores
    for nodes, numbers in _numeric_columns(records, cells):
        smallest, largest = numbers.argmin(), numbers.argmax()
        if len(numbers) > 1 and numbers[smallest] == numbers[largest]:
            continue
        np.maximum.at(scores, nodes[[smallest, largest]], (0.5, 0.7))
        sample = np.sort(numbers[:: len(numbers) // 500 + 1])
        median = (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2  # np.median imports numpy.ma
        high = np.flatnonzero(numbers > _LONG_TAIL * abs(median))
        high = high[np.argsort(-numbers[high], kind="stable")[:_LARGEST]]
        np.maximum.at(scores, nodes[high], 1 / (1 + np.arange(len(high)) / 2))
    return scores


def _numeric_columns(records: Records, cells: Cells) -> list[tuple[Indexes, NDArray[np.float64]]]:
    """The nodes and the numbers of the longest numeric columns. Numbers with another unit make another column."""
    view = np.frombuffer(records.padded, np.uint8)
    is_digit = view[cells.starts] - ord("0") < 10
    is_signed = np.isin(view[cells.starts], list(b"-+$(")) & (cells.ends - cells.starts > 1)
    is_number: Mask = (is_digit | is_signed) & (cells.ends - cells.starts <= _WIDTH)
    counts = np.bincount(cells.column, is_number)
    is_numeric = (counts >= LEAST_CELLS) & (counts > 0.8 * np.bincount(cells.column))
    numeric = np.flatnonzero(is_numeric)
    columns = []
    for column in numeric[np.argsort(-counts[numeric], kind="stable")[:_MOST_COLUMNS]].tolist():
        members = np.flatnonzero((cells.column == column) & is_number)
        numbers, units = _parsed(view, cells.starts[members], cells.ends[members])
        lengths = cells.ends[members] - cells.starts[members]
        if np.count_nonzero(lengths >= lengths.max() - 1) == 1:  # it may be written in a way that we misread
            units[lengths.argmax()] = -1
        if len(kinds := distinct(units)) <= 5:  # with more they are hashes or dates
            columns += [(cells.node[members[units == unit]], numbers[units == unit]) for unit in kinds]
    return columns


def _parsed(view: NDArray[np.uint8], starts: Indexes, ends: Indexes) -> tuple[NDArray[np.float64], Indexes]:
    """The first number in each span, and a number for the letters that follow it."""
    numbers = np.zeros(len(starts))
    scales = np.ones(len(starts))
    units = np.zeros(len(starts), np.intp)
    has_point = np.zeros(len(starts), np.bool_)
    for step in range(int((ends - starts).max())):
        byte = view[starts + step] * (starts + step < ends)
        is_digit = (byte - ord("0") < 10) & (units == 0)
        numbers = np.where(is_digit, numbers * 10 + (byte - ord("0")), numbers)
        scales[is_digit & has_point] *= 10
        has_point |= byte == ord(".")
        units += byte * (byte >= ord("A"))
    is_negative = (view[starts] == ord("-")) | (view[starts] == ord("("))
    return np.where(is_negative, -numbers, numbers) / scales, units
