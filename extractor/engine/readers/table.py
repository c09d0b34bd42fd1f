"""Reads rows under a header: CSV, TSV, Markdown, a database client's result sets, and aligned columns."""

import re
from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output, per_output
from extractor.engine.arrays import Indexes, Mask, last_marked, mixed, offsets_of, texts_at
from extractor.engine.readers.lines import DEEPEST, Lines
from extractor.engine.readers.sample import sample_of
from extractor.engine.records import Cells, cells_of

ALIGNED = b"  "
_DELIMITERS = b"\t", b"|", "│".encode(), b";", b","
_QUOTED = rb'"[^"]{0,300}+"'
_RULE = rb"\n[ |+:]{0,3}(?:-{3}|={3}|\xe2\x94\x9c|\+\+\+-)[-=+|: \xe2\x94\x80-\xbf]*+(?=\n)"
_NO_NAME = rb"^\d+\b(?! ?[a-zA-Z%])|\d\d[:/.-]\d|\d:| \d+$|[={]|\w\($|0x|\": "
_STEADY = 0.75  # guess: the share of lines that have the same number of cells
_LEAST_ROWS = 5  # guess


@per_output
def delimiter_of(output: Output) -> bytes | None:
    """What stands between the cells of a table, or None if the output is no table."""
    sample = [line for line in sample_of(output) if line]
    if len(sample) < _LEAST_ROWS:
        return None
    rows = re.sub(_QUOTED, b"", b"\n".join(sample)).split(b"\n")
    for delimiter in _DELIMITERS:
        counts = Counter(row.count(delimiter) for row in rows)
        del counts[0]
        usual = sum(times for times in counts.values() if times > len(rows) / 4)
        header = next((row for row in rows[:4] if delimiter in row), b"")
        if usual >= _STEADY * len(rows) and _is_header(header.split(delimiter)):
            return delimiter
    names = re.split(rb"  +", sample[0].strip())
    is_aligned = sum(row.strip().count(ALIGNED) >= 2 for row in rows) >= _STEADY * len(rows)
    return ALIGNED if is_aligned and len(names) > 2 and _is_header(names) else None


def _is_header(cells: list[bytes]) -> bool:
    """Whether these cells look like the names of columns."""
    names = [cell.strip() for cell in cells if cell.strip()]
    return len(names) > 1 and all(
        len(name) < 60 and name.count(b" ") < 7 and not re.search(_NO_NAME, name) for name in names
    )


class Table(Lines):
    """Each row stands under the header of its own result set."""

    @cached_property
    def headers(self) -> Indexes:
        """The node that heads each result set."""
        delimiter = delimiter_of(self.output) or ALIGNED
        first = self.text.find(delimiter)
        rules = [rule.start() for rule in re.finditer(_RULE, self.text)]
        if len(rules) > len(self) // 4:  # a rule under every row heads nothing
            rules = []
        after_blanks = [blank.end() for blank in re.finditer(rb"\n\n(?=[A-Z]{2})", self.text)]
        rows = self.nodes_at(np.array([*rules, *after_blanks], np.intp)).tolist()
        headers = [row for row in rows if _is_header(self.own_text(row).split(delimiter))]
        return np.unique([*self.nodes_at(np.array([first])), *headers])

    @cached_property
    def depth(self) -> Indexes:
        depth = np.where(self.is_piece | self._goes_on_in_quotes(), DEEPEST, 1)
        depth[self.headers] = 0
        return depth

    def _goes_on_in_quotes(self) -> Mask:
        """Which lines go on with a quoted cell of the line above."""
        quotes = offsets_of(self.text, b'"')
        is_csv = delimiter_of(self.output) in (b",", b";", b"\t") and len(quotes) % 2 == 0
        return np.asarray((quotes.searchsorted(self.starts) % 2 == 1) & is_csv, np.bool_)

    @cached_property
    def is_entry(self) -> Mask:
        is_row: Mask = self.depth == 1
        return is_row

    @cached_property
    def cell_counts(self) -> Indexes:
        """For each node, how many cells start in it."""
        return np.bincount(self._all_cells[2], minlength=len(self))

    def column_names(self, header: int) -> list[str]:
        """The names of the columns under a header."""
        one_row = range(header, header + 1)
        return [
            self.column(one_row, number, 1)[0].decode(errors="replace") for number in range(self.cell_counts[header])
        ]

    def column(self, rows: range, number: int, count: int) -> list[bytes]:
        """The first so many cells of one column, in rows that all have the same number of cells."""
        starts, ends, nodes, _ = self._all_cells
        first, width = nodes.searchsorted(rows.start), self.cell_counts[rows.start]
        cells = slice(first + number, first + min(count, len(rows)) * width, width)
        return texts_at(self.text, starts[cells], ends[cells])

    @cached_property
    def file(self) -> Indexes | None:
        return None

    @cached_property
    def cells(self) -> Cells | None:
        """The cells of the rows, without their padding. The column is that of the header above."""
        starts, ends, nodes, position = self._all_cells
        is_row = (self.depth[nodes] > 0) & (nodes > self.headers[0])
        header = last_marked(self.depth == 0)[nodes]
        return cells_of(nodes[is_row], mixed(header, position)[is_row], starts[is_row], ends[is_row])

    @cached_property
    def _all_cells(self) -> tuple[Indexes, Indexes, Indexes, Indexes]:
        """The start, end, node and position in its line of every cell, those of the headers included."""
        view = self.view[: len(self.text)]
        breaks = np.flatnonzero(self._is_delimiter(view) | (view == 10))
        quotes = offsets_of(self.text, b'"')
        if len(quotes) and delimiter_of(self.output) in (b",", b";"):
            breaks = breaks[(quotes.searchsorted(breaks) % 2 == 0) | (view[breaks] == 10)]
        ends = breaks if self.text.endswith(b"\n") else np.append(breaks, len(self.text))
        delimiter = delimiter_of(self.output) or ALIGNED
        width = 1 if delimiter == ALIGNED else len(delimiter)  # padding is stripped later
        starts = np.append(0, ends[:-1] + width)
        opens_line = np.append(True, view[ends[:-1]] == 10)
        starts[opens_line] = self.output.starts[:-1]
        position = np.arange(len(starts)) - last_marked(opens_line)
        nodes = self.nodes_at(starts)
        return *self._stripped(starts, ends), nodes, position

    def _is_delimiter(self, view: NDArray[np.uint8]) -> Mask:
        """Which bytes of the text start a delimiter."""
        delimiter = delimiter_of(self.output) or ALIGNED
        found = view == delimiter[0]
        for step, byte in enumerate(delimiter[1:], 1):
            found &= self.view[step : step + len(view)] == byte
        if delimiter == ALIGNED:  # the first two spaces after a cell
            found[1:] &= view[:-1] > ord(" ")
            found[0] = False
        return np.asarray(found, np.bool_)

    def _stripped(self, starts: Indexes, ends: Indexes) -> tuple[Indexes, Indexes]:
        """The spans without the spaces at their ends."""
        if b"  " not in self.text and b"| " not in self.text and b", " not in self.text:
            return starts, ends
        is_space = self.view == ord(" ")
        before = np.flatnonzero(is_space[1:] & ~is_space[:-1]) + 1  # where each run of spaces starts
        after = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
        padded = np.flatnonzero(is_space[starts])
        starts[padded] = after[after.searchsorted(starts[padded], "right")]
        padded = np.flatnonzero(is_space[ends - 1] & (ends > starts))
        ends[padded] = before[before.searchsorted(ends[padded]) - 1]
        return np.minimum(starts, ends), ends
