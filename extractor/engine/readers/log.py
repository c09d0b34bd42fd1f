"""Reads a long run by its most promising lines only, as the network's survey found them."""

from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine.arrays import Floats, Indexes, Mask, first_of_each
from extractor.engine.network import Reading
from extractor.engine.readers.lines import Lines
from extractor.engine.records import Records
from extractor_verify import Span

_LONGEST_REPORT = 30_000  # guess: bytes


class LongRun(Lines):
    """A line that is much longer than `width` bytes has only its start in the tree."""

    def __init__(self, output: Output, reading: Reading, width: int) -> None:
        self.output, self.reading = output, reading
        self.line = reading.lines
        starts = output.starts[self.line].astype(np.intp)
        ends = output.starts[self.line + 1].astype(np.intp)
        is_too_long = ends - starts > width * 5 // 4
        Records.__init__(self, output.text, starts, np.where(is_too_long, starts + width, ends))

    @cached_property
    def depth(self) -> Indexes:
        return np.zeros(len(self), np.intp)

    def with_titles(self, spans: list[Span]) -> list[Span]:
        """The spans, and the title of the test's report that each starts in. It may be no promising line itself."""
        text, titles = self.text, []
        if b"\n___" not in text:
            return spans
        previous = 0
        for start, end in spans:
            earliest = max(previous - 1, start - _LONGEST_REPORT, 0)
            title = text.rfind(b"\n___", earliest, start)
            if title > text.rfind(b"\n===", earliest, start + 3) and not text.startswith(b"___", start):
                titles.append((title + 1, text.index(b"\n", title + 1) + 1))
            previous = end
        return [*spans, *titles]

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
