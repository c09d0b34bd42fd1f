"""What the marker of a cut says about the lines that it hides. Each count is of exactly those lines."""

import re
from functools import cached_property, partial
from itertools import pairwise
from typing import SupportsInt

import numpy as np

from extractor.engine import routine
from extractor.engine.arrays import Indexes, Mask, distinct, runs_of
from extractor.engine.readers.diff import COMMIT, FILE, Diff
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.table import Table

LEAST_ROOM = 250  # guess: tokens of a result that can spare some for an overview
_LEAST_LINES = 4  # guess: of a cut whose routine is counted
_MOST_TABLES = 10  # guess: result sets that each get an overview
_MOST_COLUMNS = 12  # guess: that an overview considers
_MOST_OTHER_LINES = 8  # guess: rules, totals and footers around the rows of one
_TOTAL = rb"(?im)^\W*(?:grand |sub)?(?:totals?|sum|average|mean)\b"


class Notes:
    """The notes for one choice of nodes."""

    def __init__(
        self, records: Lines, sorts: Indexes, kept: Mask, is_wanted: Mask | None, overviews: dict[range, str]
    ) -> None:
        """`is_wanted` marks the matches of a goal. It is None unless the kept nodes are a selection."""
        self.records, self.sorts, self.kept, self.is_wanted = records, sorts, kept, is_wanted
        self.overviews = overviews

    def __call__(self, lines: range) -> str:
        """The note for the cut of these lines, which may be empty."""
        first, beyond = self.records.line.searchsorted([lines.start, lines.stop]).tolist()
        nodes = np.arange(first, beyond)
        nodes = nodes[~self.records.is_piece[first:beyond]]
        counts = np.bincount(self.sorts[nodes], minlength=routine.SOURCE + 1).tolist()
        facts = []
        if len(lines) >= _LEAST_LINES:
            facts = [f"{counts[sort]} {name}" for sort, name in routine.NAMES.items() if counts[sort]]
        if self.is_wanted is not None:
            facts += self._of_selection(nodes[self.sorts[nodes] == routine.NEWS], self.is_wanted)
        return "; ".join(filter(None, [", ".join(filter(None, facts)), self._overviews.get(first)]))

    def _of_selection(self, nodes: Indexes, is_wanted: Mask) -> list[str]:
        """What a reader would miss among these nodes: failures, matches, commits and files."""
        records = self.records
        facts = []
        if failures := np.count_nonzero(records.says_failure[nodes]):
            facts.append(f"{failures} mentioning a failure")
        if matches := np.count_nonzero(is_wanted[nodes]):
            facts.append(f"{matches} with the goal's words")
        if isinstance(records, Diff):
            facts.append(_counted(np.count_nonzero(records.depth[nodes] == COMMIT), "commit"))
            facts.append(_counted(np.count_nonzero(records.depth[nodes] == FILE), "file"))
        elif records.file is not None and len(nodes) >= _LEAST_LINES:
            facts.append(_of_paths(records.file[nodes], records.is_place[nodes]))
        return facts

    @cached_property
    def _overviews(self) -> dict[int, str]:
        """Each overview, under the first node of the longest cut in its result set."""
        found = {}
        for nodes, words in self.overviews.items():
            firsts, beyond = runs_of(~self.kept[nodes.start : nodes.stop])
            if len(firsts):
                found[nodes.start + firsts.item((beyond - firsts).argmax())] = words
        return found


def overviews_of(table: Lines) -> dict[range, str]:
    """For the nodes of each result set, what is true of all its rows."""
    if not isinstance(table, Table) or len(table.headers) > _MOST_TABLES:
        return {}
    from extractor.engine.overview import overview  # slow to import, and only tables need it

    found = {}
    for header, end in pairwise([*table.headers.tolist(), len(table)]):
        if rows := _rows_of(table, header, end):
            names = table.column_names(header)[:_MOST_COLUMNS]
            columns = ((name, partial(table.column, rows, number)) for number, name in enumerate(names))
            found[range(header, end)] = overview(columns, len(rows), "rows")
    return found


def _of_paths(files: Indexes, is_place: Mask) -> str:
    """Such as "25 places in 3 files" or "25 entries in 10 folders"."""
    if is_place.any():
        places = _counted(np.count_nonzero(is_place), "place")
        return f"{places} in {_counted(len(distinct(files[is_place])), 'file')}"
    return f"{len(files)} entries in {_counted(len(distinct(files)), 'folder')}"


def _counted(count: SupportsInt, thing: str) -> str:
    """Such as "1 file" or "2 files", or "" for none."""
    if count == 1:
        return f"1 {thing}"
    return f"{count} {thing}s" if count else ""


def _rows_of(table: Table, header: int, end: int) -> range:
    """The rows of a result set. There are none unless they are unbroken, and all have as many cells as the header."""
    is_row = table.cell_counts[header:end] == table.cell_counts[header]
    is_row[0] = False
    nodes = range(header + 1, end)
    for node in {*nodes[:2], *nodes[-_MOST_OTHER_LINES:]}:
        line = table.own_text(node)
        if re.match(_TOTAL, line) or not re.search(rb"\w", line):
            is_row[node - header] = False
    firsts, beyond = runs_of(is_row)
    if len(firsts) != 1 or table.is_piece.any():
        return range(0)
    rows = range(header + firsts.item(), header + beyond.item())
    others = [*range(header + 1, rows.start), *range(rows.stop, end)]
    if len(others) > _MOST_OTHER_LINES or any(_may_be_row(table, node) for node in others):
        return range(0)
    text = table.text[table.starts[rows.start] : table.ends[rows.stop - 1]]
    return range(0) if b"otal" in text.lower() and re.search(_TOTAL, text) else rows


def _may_be_row(table: Table, node: int) -> bool:
    """Whether a line outside the regular rows may be a row too, so that no figure is sure."""
    line = table.own_text(node)
    return table.cell_counts[node] > 1 and bool(re.search(rb"\w", line)) and not re.match(_TOTAL, line)
