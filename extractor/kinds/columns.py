"""What a column of many records holds: its usual, rare and failed states, and its extreme numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.outcome import ERROR_KEY, SUCCESS_KEY, failure_words

FEW_STATES, USUAL_SHARE = 12, 0.7  # guess: a column holds states if so few values fill this share of it
_RARE_SHARE = 0.1  # guess
_MOST_STATES = 200  # limit: bounds memory
FAILED_ROWS, _TOP_ROWS = 40, 40  # guess: rows that are remembered for a state, and for each extreme
_FAR = 3  # guess: a number stands out at this many times the usual spread
_PROBE = 200  # guess: cells that tell what a column holds
_LABEL = 40  # guess: characters of a state that a summary names
_NO_STATES = {"", "null", "[]", "[…]", "{…}"}
_NO_DIGITS = str.maketrans("", "", "0123456789")
_NUMBER = r"[$€£]? ?([-+]?\d[\d,.' ]{0,30}(?:e[-+]?\d\d?)?) ?([kKMGT]?)(i?B?|%|ms|[smhd]|€)"
_SECONDS = {"ms": 0.001, "m": 60, "h": 3600, "d": 86_400}
_IDENTIFIER = r"(?i:(?:.*[\W_])?(?:p{0,2}id|port|index|line|column))|.*[a-z](?:Id|ID)"
_NAME = r"(?i).*(?:name|title|path|file|description)s?"  # a test may be called "shows an error"


class Column(NamedTuple):
    name: str
    cells: Sequence[str]
    rows: Sequence[int]  # the record of each cell


class Tally:
    """What the batches so far have shown of one column."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        probe = column.cells[:: len(column.cells) // _PROBE + 1]
        filled = [cell for cell in probe if cell]
        self.is_numeric = np.isfinite(_numbers(filled)).sum() > (1 - _RARE_SHARE) * len(filled)
        self.by_value = _holds_states(probe)
        # "Exited (137) 2 hours ago" among many a "Up 5 hours"
        self.by_shape = not (self.by_value or self.is_numeric) and _holds_states(_shapes(probe))
        self.size, self.counts = 0, Counter[str]()
        self.rows: dict[str, list[int]] = {}
        self.labels: dict[str, str] = {}
        self.failed: set[str] = set()
        self.highest: list[tuple[float, int, str]] = []
        self.lowest: list[tuple[float, int, str]] = []
        self.far: list[int] = []
        self.rises = self.falls = 0

    def add(self, column: Column) -> None:
        self.size += len(column.cells)
        if self.is_numeric:
            self._add_numbers(column)
        if self.by_value or self.by_shape:
            self._add_states(column, _shapes(column.cells) if self.by_shape else column.cells)
        elif not self.is_numeric and not re.fullmatch(_NAME, self.name):
            self._add_some(column, _failing(column.cells))

    def _add_some(self, column: Column, places: list[int]) -> None:
        cells = [column.cells[place] for place in places]
        self._add_states(Column(column.name, cells, [column.rows[place] for place in places]), _shapes(cells))

    def _add_states(self, column: Column, states: Sequence[str]) -> None:
        counts = Counter(states)
        first = 0  # they are counted in the order in which they first appear
        for state in islice((state for state in counts if state not in self.rows), _MOST_STATES - len(self.rows)):
            first = states.index(state, first)
            cell = column.cells[first]
            self.rows[state] = [column.rows[first]]
            self.labels[state] = cell if self.by_value else re.sub(r"\d+", "N", cell[: 2 * _LABEL])
            self.failed.update([state] * self._is_failure(cell))
        self.counts.update({state: counts[state] for state in self.rows})
        for state in self.odd_states()[:FEW_STATES]:
            rows, place = self.rows[state], -1
            for _ in range(min(counts[state], FAILED_ROWS + 1 - len(rows))):
                place = states.index(state, place + 1)
                rows += [column.rows[place]] * (rows[-1] < column.rows[place])

    def _is_failure(self, cell: str) -> bool:
        if re.fullmatch(ERROR_KEY, self.name):
            return cell not in ("", "0", "false", "null", "[]")
        if re.fullmatch(SUCCESS_KEY, self.name) and cell.lower() == "false":
            return True
        return not re.fullmatch(_NAME, self.name) and bool(_failing([cell]))

    def _is_rare(self, state: str) -> bool:
        return self.counts[state] <= max(1, _RARE_SHARE * self.size)

    def _add_numbers(self, column: Column) -> None:
        numbers = _numbers(column.cells)
        is_number = np.isfinite(numbers)
        if not self.by_value:  # a word or a gap among numbers
            self._add_some(column, np.flatnonzero(~is_number).tolist())
        places = np.flatnonzero(is_number)
        if not len(places):
            return
        steps = np.diff(numbers[places])
        self.rises, self.falls = self.rises + int((steps > 0).sum()), self.falls + int((steps < 0).sum())
        low, high = np.sort(numbers[places])[[len(places) // 10, -1 - len(places) // 10]]
        for sign, edge, found in (1, high, self.highest), (-1, low, self.lowest):
            keys = -sign * numbers[places]
            last = min(_TOP_ROWS, len(keys)) - 1
            near = np.flatnonzero(keys <= np.partition(keys, last)[last])
            best = places[near[np.argsort(keys[near], kind="stable")[:_TOP_ROWS]]].tolist()
            new = [(-sign * numbers.item(place), column.rows[place], column.cells[place]) for place in best]
            found[:] = sorted([*found, *new])[:_TOP_ROWS]
            self.far += [row for key, row, _ in new if -key - sign * edge > _FAR * (high - low) and not self.by_value]

    def is_measure(self) -> bool:
        """Whether it holds numbers that vary and that are no identifiers."""
        return bool(self.rises or self.falls) and not re.fullmatch(_IDENTIFIER, self.name)

    def odd_states(self) -> list[str]:
        """Failures, then rare states, the rarest first."""
        odd = [state for state in self.rows if state in self.failed or self._is_rare(state)]
        return sorted(odd, key=lambda state: (state not in self.failed, self.counts[state]))

    def summary(self) -> str:
        """Its range or the counts of its states; empty if neither says anything."""
        if self.is_measure() and not (self.by_value and self.odd_states()):
            return f"{self.name} {self.lowest[0][2]} to {self.highest[0][2]}".strip()
        if not (self.by_value or self.by_shape) or max(map(len, self.labels.values())) > _LABEL:
            return ""
        if not self.failed and (self.by_shape or len(self.counts.keys() - _NO_STATES) < 2):
            return ""
        shown = dict.fromkeys([*(state for state, _ in self.counts.most_common(3)), *self.odd_states()[:3]])
        counts = [f"{self.counts[state]}x {self.labels[state] or 'empty'}" for state in shown]
        others = self.size - sum(self.counts[state] for state in shown)
        return f"{self.name} {', '.join([*counts, *[f'{others} others'] * bool(others)])}".strip()


def _holds_states(cells: Sequence[str]) -> bool:
    usual = [count for _, count in Counter(cells).most_common(FEW_STATES) if count > 1]
    return sum(usual) >= USUAL_SHARE * len(cells)


def _shapes(cells: Sequence[str]) -> Sequence[str]:
    """The cells without their digits."""
    shapes = "\0".join(cells).translate(_NO_DIGITS).split("\0")
    return shapes if len(shapes) == len(cells) else cells


def _failing(cells: Sequence[str]) -> list[int]:
    """The places of the cells that hold a failure word."""
    offsets = failure_words("\0".join(cells).encode("ascii", "replace"))
    if not offsets:
        return []
    ends = np.cumsum(np.fromiter(map(len, cells), np.int64) + 1)
    return list(dict.fromkeys(ends.searchsorted(offsets, "right").tolist()))


def _numbers(cells: Sequence[str]) -> NDArray[np.float64]:
    """The number in each cell; NaN for a cell that holds no number."""
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        known = {cell: _number(cell) for cell in set(cells)}
        numbers = np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))
    return np.where(np.abs(numbers) < 1e300, numbers, np.nan)


def _number(cell: str) -> float:
    """The number, which may have a unit, a decimal comma or marks between the thousands; or NaN."""
    if not (match := re.fullmatch(_NUMBER, " ".join(cell.split()))):
        return np.nan
    digits = match[1].replace("'", "").replace(" ", "")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?", digits):
        digits = digits.replace(",", "")
    elif digits.count(",") == 1:
        digits = digits.replace(".", "").replace(",", ".")
    if "," in digits or digits.count(".") > 1:
        return np.nan
    return float(digits) * 1000.0 ** ("KMGT".find(match[2].upper() or " ") + 1) * _SECONDS.get(match[3], 1)
