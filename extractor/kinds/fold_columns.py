"""Folds the columns that seldom change. In one table, a `…` at one place always stands for the same columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.limits import LEAST_SAVING
from extractor.core.outcome import failure_words
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.kinds.keep import all_of, cost
from extractor.kinds.spans import without
from extractor_verify import Span, cut_fault

_IN_FULL = 25  # guess: one row in so many stays whole, so that the reader never looks far
_PRICE = 2.5  # guess: tokens that a cut must remove to be worth its marker and a look at the row above


def all_rows(job: Job, rows: Mapping[int, Sequence[bytes]], steady: float) -> Proposal | None:
    """Every line, folded if that pays; None if it is over `limit.tidied`.

    `rows` has the cells of each line that is a row. A column folds if this `steady` share of it is as in the row above.
    """
    output = job.output
    plain = all_of(job, range(len(output)))
    cuts = [] if job.options.call.reads or not rows else list(_cuts(job, rows, steady))
    tokens = cost(output, folded := Proposal(without([(0, len(output.text))], cuts), is_folded=True))
    most = min(cost(output, plain), (1 - LEAST_SAVING) * estimate(output.text)) if plain else job.limit.tidied
    return folded if cuts and tokens <= most else plain


def _cuts(job: Job, rows: Mapping[int, Sequence[bytes]], steady: float) -> Iterator[Span]:
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    full = [line for line, cells in rows.items() if len(cells) == width]
    lines = [line for above, line in pairwise(full) if above == line - 1]
    if not lines:
        return
    same = np.array([list(map(bytes.__eq__, rows[line - 1], rows[line])) for line in lines])
    first_row = job.output.line(lines[0])
    # The proof reads `12,345` as one number, so such a column would spoil the cut of all its neighbours.
    may_go = [not any(cut_fault(first_row, at, at) for at in cell) for cell in _located(first_row, rows[lines[0]])]
    same &= (same.mean(0) >= steady) & np.array(may_go or True)
    tokens = [estimate(b"  ".join(cells)) / len(lines) for cells in zip(*(rows[line] for line in lines), strict=True)]
    groups = _groups(same, tokens)
    for place, line in enumerate(lines):
        text, origin = job.output.line(line), job.output.starts.item(line)
        cells = _located(text, rows[line]) if (place + 1) % _IN_FULL else []
        for first, beyond in groups if cells else ():
            filled = [(start, end) for start, end in cells[first:beyond] if start < end]
            if filled and same[place, first:beyond].all():
                start, end = _with_padding(text, filled[0][0], filled[-1][1])
                if end - start < len(text.strip()) and not (
                    failure_words(text[start:end]) or cut_fault(text, start, end)
                ):
                    yield origin + start, origin + end


def _groups(same: NDArray[np.bool_], tokens: list[float]) -> list[Span]:
    """The runs of columns that save most if each is cut wherever all of it repeats."""
    best: list[tuple[float, list[Span]]] = [(0, [])]
    for beyond in range(1, len(tokens) + 1):
        options, together = [best[-1]], same[:, beyond - 1]
        for first in reversed(range(beyond)):
            if not (together := together & same[:, first]).any():
                break
            saving = int(together.sum()) * (sum(tokens[first:beyond]) - _PRICE)
            options.append((best[first][0] + saving, [*best[first][1], (first, beyond)]))
        best.append(max(options, key=lambda option: option[0]))
    return best[-1][1]


def _located(text: bytes, cells: Sequence[bytes]) -> list[Span]:
    """The span of each cell; none if one is spelled otherwise, as with doubled quotes."""
    spans, end = [], 0
    for cell in cells:
        if (start := text.find(cell, end)) < 0:
            return []
        spans.append((start, end := start + len(cell)))
    return spans


def _with_padding(text: bytes, start: int, end: int) -> Span:
    """The span, widened by all but one space on either side."""
    before, after = len(text[:start].rstrip(b" ")), len(text) - len(text[end:].lstrip(b" "))
    return min(start, before + 1), after if after == len(text) else max(end, after - 1)
