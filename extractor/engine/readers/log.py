"""Reads a long run by its most promising lines only, as the network's survey found them."""

from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine.arrays import Floats, Indexes, Mask, first_of_each, last_marked
from extractor.engine.network import Reading
from extractor.engine.readers.lines import Lines
from extractor.engine.records import Records


class LongRun(Lines):
    """A line that is much longer than `width` bytes has only its start in the tree."""

    def __init__(self, output: Output, reading: Reading, width: int) -> None:
        self.output, self.reading = output, reading
        self.line = reading.lines
        starts = output.starts[self.line].astype(np.intp)
        ends = output.starts[self.line + 1].astype(np.intp)
        Records.__init__(self, output.text, starts, np.where(ends - starts > width * 5 // 4, starts + width, ends))

    @cached_property
    def depth(self) -> Indexes:
        """Only the title of a test's report is a heading here. It heads the lines up to the next gap or section."""
        seen = self.reading.seen
        is_title = seen.initials == ord("_")
        for node in np.flatnonzero(is_title).tolist():
            is_title[node] = seen.bodies[node].startswith(b"___") and bool(seen.bodies[node].strip(b"_ "))
        if not is_title.any():
            return np.zeros(len(self), np.intp)
        is_break = (np.diff(self.line, prepend=-1) > 1) | (seen.initials == ord("="))
        return np.asarray(is_title[last_marked(is_title | is_break)] & ~is_title, np.intp)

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
    def says_failure(self) -> Mask:
        return self.reading.alarming
