"""Tables, delimited or aligned. Every row stays while it fits; beyond that, the rows that give a true picture."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

import numpy as np

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import FOR_OVERVIEW
from extractor.core.outcome import says_failure
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal
from extractor.kinds import fold_columns
from extractor.kinds.columns import Column
from extractor.kinds.document.recognition import named_file
from extractor.kinds.goal import singled_out, wanted
from extractor.kinds.keep import at_most, could_fit
from extractor.kinds.overview import Overview, chosen
from extractor.kinds.sample import sample_of
from extractor.kinds.spans import lines_of
from extractor.kinds.table.layout import RULE, Layout, joined, layout_of

NAME = "table"

_STEADY = 0.7  # guess: the share of a column that must repeat the row above for it to be folded
_BLOCK_BYTES, _BLOCK_ROWS = 1 << 19, 30_000  # limit: bounds memory
_HEAD = 80  # limit: lines, past which a sample has gaps
_FOOT = 4  # guess: closing lines that may be totals or counts


def recognise(output: Output, call: Call) -> bool:
    return _layout(output) is not None and not named_file(call)


def narrow(job: Job) -> Proposal | None:
    table = _Table(job)
    named = table.rows_among(singled_out(table.rows, job.options.goal))
    return chosen(job, table.frame(), map(table.record, named), ()) if named else None


def tidy(job: Job) -> Proposal | None:
    if not could_fit(job):
        return None
    table = _Table(job)
    lines = table.rows_among(range(len(job.output))) if table.rows is job.output else []
    return fold_columns.all_rows(job, {line: table.layout.split(job.output.line(line)) for line in lines}, _STEADY)


def select(job: Job) -> Proposal:
    if not says_failure(job.output.text[:_BLOCK_BYTES]):  # else each failed row may be wanted
        job = at_most(job, FOR_OVERVIEW)
    table = _Table(job)
    overview = Overview(len(table.body), table.columns())
    named = table.rows_among(wanted(job._replace(output=table.rows)))
    others = chain((table.body[row] for row in overview.rows()), table.body if job.options.budget else ())
    frame, summary = table.frame(), overview.summary("rows", job.limit.selected)
    return chosen(job, frame, map(table.record, named), map(table.record, others), summary=summary)


@per_output
def _layout(output: Output) -> Layout | None:
    sample = sample_of(output)
    head = b"\n".join(sample[:_HEAD])
    if b'"\n' in head and (rows := joined(head)) != head:
        return layout_of(rows.split(b"\n")[:-1]) or layout_of(sample)
    return layout_of(sample)


class _Table:
    """`rows` is the output with each row on one line, and `body` the lines of it between the header and the foot."""

    def __init__(self, job: Job) -> None:
        layout = _layout(job.output)
        assert layout  # it was recognised
        self.layout, self.output, self.rows = layout, job.output, job.output
        if layout.delimiter and (text := joined(job.output.text)) != job.output.text:
            rows = Output(text)
            self.rows = rows if len(rows.text) == len(text) and len(rows) > layout.header.stop else job.output
        self.names = layout.split(self.rows.line(layout.header.start).replace("┃".encode(), "│".encode()))
        lines = range(layout.header.stop, len(self.rows))
        foot = (line for line in lines[-_FOOT:] if len(self._cells(line)) <= len(self.names) / 2)
        self.body = range(lines.start, next(foot, lines.stop))
        self._later_headers = np.flatnonzero(np.diff(self.rows.starts[lines.start :]) == 1) + lines.start + 1

    def _cells(self, line: int) -> list[bytes]:
        text = self.rows.line(line)
        return self.layout.split(text) if text.strip() and not RULE.fullmatch(text) else []

    def rows_among(self, lines: Iterable[int]) -> list[int]:
        return [line for line in lines if line in self.body]

    def frame(self) -> list[Sequence[int]]:
        """The header, and the lines around the table."""
        around = [*range(self.body.stop, len(self.rows)), *range(self.layout.header.start)]
        return [self.layout.header, *map(self._lines, around)]

    def record(self, row: int) -> Sequence[int]:
        """The output's lines for a row. In a further table below a blank line, that table's header too."""
        headers = self._later_headers[: self._later_headers.searchsorted(row)][-1:].tolist()
        return [line for found in [*headers, row] for line in self._lines(found)]

    def _lines(self, row: int) -> range:
        if self.rows is self.output:
            return range(row, row + 1)
        start, end = self.rows.starts[row : row + 2].tolist()
        return lines_of(self.output, (start, end))

    def columns(self) -> Iterator[Column]:
        names = [name.decode(errors="replace") for name in self.names]
        names = [name if name and names.count(name) == 1 else f"column {n}" for n, name in enumerate(names, 1)]
        for first, beyond in self.rows.blocks(_BLOCK_BYTES, _BLOCK_ROWS):
            if lines := range(max(first, self.body.start), min(beyond, self.body.stop)):
                rows, columns = self._cells_by_column(lines)
                yield from (Column(name, cells, rows) for name, cells in zip(names, columns, strict=False))

    def _cells_by_column(self, lines: range) -> tuple[Sequence[int], list[list[str]]]:
        text = self.rows.text[self.rows.starts[lines.start] : self.rows.starts[lines.stop]].removesuffix(b"\n")
        delimiter, width, origin = self.layout.delimiter, len(self.names), self.body.start
        if delimiter and len(cells := _all_cells(text, delimiter)) == width * len(lines):  # the quick way
            return range(lines.start - origin, lines.stop - origin), [cells[n::width] for n in range(width)]
        texts = zip(lines, text.split(b"\n"), strict=True)
        rows = {line - origin: self.layout.split(row) for line, row in texts if row.strip() and not RULE.fullmatch(row)}
        columns = zip_longest(*rows.values(), fillvalue=b"")
        return list(rows), [b"\n".join(cells).decode(errors="replace").split("\n") for cells in columns]


def _all_cells(text: bytes, delimiter: bytes) -> list[str]:
    """The cells of all rows, one after another."""
    row, mark, cells = text.replace(b"\n", delimiter).decode(errors="replace"), delimiter.decode(), []
    if '"' in row and mark in ",;\t":
        with suppress(csv.Error):  # a cell is enormous
            cells = next(csv.reader([row], delimiter=mark, skipinitialspace=True))
        return cells
    return list(map(str.strip, row.split(mark))) if f"{mark} " in row or f" {mark}" in row else row.split(mark)
