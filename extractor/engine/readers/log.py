"""Reads a long run by its most promising lines only, as the network's survey found them."""

from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine.arrays import Floats, Indexes, Keys, Mask, first_of_each
from extractor.engine.network import Reading
from extractor.engine.readers.lines import REPORT, TEXT, Lines
from extractor.engine.records import Cells, Records

_REACH = 40  # guess: lines within which an indented line belongs to one above


class LongRun(Lines):
    """Lines that are longer than `width` bytes have only their start in the tree."""

    def __init__(self, output: Output, reading: Reading, width: int) -> None:
        self.output, self.reading = output, reading
        self.line = reading.lines
        starts = output.starts[self.line].astype(np.intp)
        ends = output.starts[self.line + 1].astype(np.intp)
        Records.__init__(self, output.text, starts, np.where(ends - starts > width * 5 // 4, starts + width, ends))

    @cached_property
    def depth(self) -> Indexes:
        """Only a report's title and a line that others are indented under are headings here."""
        seen = self.reading.seen
        follows_gap = np.diff(self.line, prepend=-1) > _REACH
        depth = TEXT + (seen.has("indented", "blank") & ~follows_gap)
        depth[seen.initials == ord("_")] = REPORT
        return np.asarray(depth, np.intp)

    @cached_property
    def tokens(self) -> Floats:
        tokens = self.reading.seen.tokens.copy()
        for node in np.flatnonzero(np.isnan(tokens)).tolist():
            tokens[node] = estimate(self.own_text(node)) + 1
        return tokens

    @cached_property
    def template(self) -> Indexes:
        return first_of_each(self.reading.candidates.template)

    @cached_property
    def ending(self) -> Keys:
        return self.reading.candidates.template

    @cached_property
    def is_place(self) -> Mask:
        return self.reading.seen.has("line number") & self.reading.seen.has("extension")

    @cached_property
    def says_failure(self) -> Mask:
        return self.reading.alarming

    @cached_property
    def cells(self) -> Cells | None:
        return None

    @cached_property
    def file(self) -> Indexes | None:
        return None
