"""What is notable in the numbers of lines that repeat: rare values, outliers, extremes and a metric's course."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output, per_output
from extractor.kinds.log.survey import Floats, Indexes, Mask
from extractor.kinds.log.templates import words_at

_BLOCK_BYTES, _BLOCK_LINES = 1 << 21, 1 << 16  # limit: columns are compared within blocks of this size
_DIGITS = 9  # limit: a longer number is a name
_LEAST_ROWS, _MOST_COLUMNS = 20, 24  # guess: rows that make a column, and columns that are compared
_FEW_VALUES, _RARE = 8, 0.1  # guess: a column with so few values holds states, and one with this share is rare
_HEAD, _RAREST = 40, 5  # guess: lines that stay of a sorted report, and of a failed run's rare values
_FAR = 4  # guess: an outlier is this many times further from the median than nineteen values in twenty
_TREND, _SAMPLES = 0.5, 10  # guess: the correlation with its place at which a metric has a course, and lines to show it
_LETTERS = np.array([chr(byte).isalpha() or byte == 95 for byte in range(256)])
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)


@per_output
def notable(output: Output) -> Floats:
    """For each line, up to 1, how much one of its numbers adds to a picture of its column.

    In a report that is sorted from the largest down, the head has 1 and the rest has -1.
    """
    return _weights(output, picture=True)


def rarest(output: Output) -> list[int]:
    """The few lines with a rare value or an outlier, which may tell why a run failed."""
    weights = _weights(output, picture=False)
    rare = np.flatnonzero(weights >= 1 / np.log2(2 + _RAREST))
    return list(rare[np.argsort(-weights[rare], kind="stable")][:_RAREST].tolist())


def _weights(output: Output, picture: bool) -> Floats:
    """A weight for each line. Without `picture`, only rare values and outliers have one."""
    weights = np.zeros(len(output), np.float32)
    for first, beyond in output.blocks(_BLOCK_BYTES, _BLOCK_LINES):
        origin = output.starts.item(first)
        text = output.text[origin : min(output.starts.item(beyond), origin + _BLOCK_BYTES)]
        for lines, values in _columns(text, output.starts[first:beyond] - origin):
            if picture and not first and _is_ranking(output, lines, values):
                weights[lines[0] : lines[-1]], weights[lines[0] : lines[0] + _HEAD] = -1, 1
                return weights
            for rows, weight in _picks(values, share=picture * len(text) / len(output.text)):
                np.maximum.at(weights, first + lines[rows], weight)
    return weights


def _is_ranking(output: Output, lines: Indexes, values: NDArray[np.float64]) -> bool:
    """Whether the values only fall, over much of the output, and belong to different things."""
    steps = np.diff(values)
    if len(lines) < len(output) / 3 or (steps > 0).any() or np.count_nonzero(steps) < _FEW_VALUES:
        return False
    names = {output.line(index).translate(None, b" 0123456789") for index in lines[:_LEAST_ROWS].tolist()}
    return len(names) > _LEAST_ROWS / 2


def _columns(text: bytes, starts: NDArray[Any]) -> Iterator[tuple[Indexes, NDArray[np.float64]]]:
    """The lines and values of the longest columns: numbers with one label, or at one place in lines of one shape."""
    padded = bytes(8) + text + bytes(_DIGITS)
    at, values = _numbers(np.frombuffer(padded, np.uint8))
    lines = starts.searchsorted(at - 8, "right") - 1
    counts = np.bincount(lines)[lines]
    places = (np.arange(len(lines)) - lines.searchsorted(lines)) * 64 + counts
    labels = words_at(padded.translate(_ZEROED), at - 5, 5).astype(np.int64)
    for keys in labels * 4096 + places % 4096, places:
        distinct, sizes = np.unique(keys, return_counts=True)
        longest = np.argsort(-sizes, kind="stable")[:_MOST_COLUMNS]
        for key in distinct[longest[sizes[longest] >= _LEAST_ROWS]]:
            rows = np.flatnonzero(keys == key)
            yield lines[rows], values[rows]


def _numbers(view: NDArray[np.uint8]) -> tuple[Indexes, NDArray[np.float64]]:
    """Where each number starts, and its value. Digits within names, versions, times and dates are none."""
    is_digit = view - 48 < 10
    starts, ends = (np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1).reshape(-1, 2).T
    sizes, values, longer = ends - starts, np.zeros(len(starts)), np.arange(len(starts))
    for place in range(min(sizes.max(initial=0), _DIGITS)):
        values[longer] = values[longer] * 10 + (view.take(starts[longer] + place) - 48)
        longer = longer[sizes[longer] > place + 1]
    before, after, follows = view[starts - 1], view[ends], is_digit[starts - 2]
    # After a comma, digits are a fraction or the next field, so they count as both.
    fractions = np.flatnonzero(follows & _among(before, b".,"))
    values[fractions - 1] += values[fractions] / 10.0 ** np.minimum(sizes[fractions], _DIGITS)
    named = _LETTERS[before] | _among(after, b"abcdef") | (sizes > _DIGITS)
    named[fractions - 1] |= (before[fractions] == ord(".")) & _among(after[fractions], b".-+~")  # a version
    joined = follows & _among(before, b".:-/") | is_digit[ends + 1] & _among(after, b":-")
    values[before == ord("-")] *= -1
    return starts[~named & ~joined], values[~named & ~joined]


def _among(view: NDArray[np.uint8], members: bytes) -> Mask:
    """For each byte, whether it is a member. np.isin takes several times as long."""
    table = np.zeros(256, np.bool_)
    table[list(members)] = True
    return table.take(view)


def _picks(values: NDArray[np.float64], share: float) -> Iterator[tuple[Indexes, Any]]:
    """Rows of one column, with their weights. `share` is how much of the output the column was taken from."""
    for states in values, np.trunc(values):
        if len(set(states[:_HEAD].tolist())) > _FEW_VALUES:
            continue
        _, firsts, which, counts = np.unique(states, return_index=True, return_inverse=True, return_counts=True)
        if len(counts) <= _FEW_VALUES and counts.max() > (1 - _RARE) * len(values) * (states is not values):
            rare = np.flatnonzero(counts[which] <= _RARE * len(values))
            yield rare, 1 / np.log2(1 + counts[which][rare]) * (counts.max() > len(values) / 2)
            yield firsts, 0.5 * share
            if states is values:
                return
    distances = np.abs(values - np.sort(values)[len(values) // 2])
    outliers = np.flatnonzero(distances > _FAR * np.sort(distances)[len(values) * 19 // 20])
    yield outliers, 1 / np.log2(1 + len(outliers) + (not len(outliers)))
    if (values % 1).any():  # whole numbers are mostly counters and ids
        yield np.array([0, values.argmin(), values.argmax(), len(values) - 1]), 0.7 * share
        if abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > _TREND:
            yield np.linspace(0, len(values) - 1, _SAMPLES).astype(np.intp), 0.4 * share
