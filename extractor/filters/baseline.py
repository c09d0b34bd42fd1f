"""Holds a filter's result against the built-in writer's, so that a bad filter does no worse than none.

With no goal the two have the same job. A filter that has the core of the built-in result knows this output, and may
leave out the rest; any other gets all of it. A log with no failure has no core: any of its rare lines may be the point.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from extractor import kinds
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed, both_reasons
from extractor.core.structure import is_json
from extractor.core.tokens import estimate
from extractor.filters.evidence import ADDED, is_failed_run
from extractor.kinds.selection import MARKER_TOKENS
from extractor_verify import merged
from extractor_verify.words import cut_fault

_CORE, _LEAST_CORE = 0.4, 100  # the best of the built-in result: a share of its tokens, and the least
_TRUSTED = 0.8  # the share of the core's lines that such a filter keeps
_ENOUGH_OF_LINE = 120  # bytes; a filter may clip a line, but not to a stub


class Baseline(NamedTuple):
    output: Output
    ask: Options
    proposal: Proposal  # the built-in writer's, with no budget; it has no spans if that writer declines

    @classmethod
    def of(cls, output: Output, ask: Options) -> "Baseline":
        return cls(output, ask, _write(output, ask, None))

    def size(self) -> int:
        return tokens(self.output, self.proposal.spans)

    def hold(self, proposal: Proposal, kind: str) -> tuple[Proposal, float]:
        """The filter's proposal with what it may not leave out, and the share of the core that it had."""
        output = self.output
        whole = list(_pieces(output, self.proposal.spans))
        best = _write(output, self.ask, max(_LEAST_CORE, int(self.size() * _CORE))).spans
        core = [piece for piece in whole if _overlap(best, piece) and output.text[slice(*piece)].strip(b" \t\n,[]{}")]
        share = 1 - len(_lacking(output, proposal.spans, core)) / max(1, len(core))
        trusted = share >= _TRUSTED and (kind != "log" or is_failed_run(output, kind))
        added = _lacking(output, proposal.spans, core if trusted else whole)
        if added:
            reason = both_reasons(proposal.reason, ADDED)
            proposal = proposal._replace(spans=union(output, proposal.spans, added), reason=reason)
        return proposal, share


def union(output: Output, ours: list[Span], theirs: list[Span]) -> list[Span]:
    """Where two writers trimmed one line, a gap between them is kept if cutting it would run two words together."""
    spans = merged([*ours, *theirs])
    gaps = [] if is_json(output) else [(before[1], after[0]) for before, after in pairwise(spans)]
    within_lines = (gap for gap in gaps if output.text.find(b"\n", gap[0] - 1, gap[1]) < 0)
    return merged([*spans, *(gap for gap in within_lines if cut_fault(output.text, *gap))])


def tokens(output: Output, spans: list[Span]) -> int:
    cuts = min(len(spans), len(output))  # the spans within one line of JSON are mostly parted by white space
    return estimate(b"".join(output.text[start:end] for start, end in spans)) + int(MARKER_TOKENS * cuts)


def _write(output: Output, ask: Options, budget: int | None) -> Proposal:
    try:
        return kinds.write(output, ask._replace(budget=budget))
    except WriterFailed:
        return Proposal([])


def _pieces(output: Output, spans: list[Span]) -> Iterator[Span]:
    """The spans, parted at line ends."""
    for start, end in spans:
        while start < end:
            stop = output.text.find(b"\n", start, end) + 1 or end
            yield start, stop
            start = stop


def _lacking(output: Output, spans: list[Span], pieces: list[Span]) -> list[Span]:
    def enough(piece: Span) -> int:
        return min(_ENOUGH_OF_LINE, len(output.text[slice(*piece)].strip()) or 1)

    return [piece for piece in pieces if _overlap(spans, piece) < enough(piece)]


def _overlap(spans: list[Span], piece: Span) -> int:
    low, high = piece
    index, shared = bisect_right(spans, low, key=lambda span: span[1]), 0
    while index < len(spans) and spans[index][0] < high:
        shared += min(high, spans[index][1]) - max(low, spans[index][0])
        index += 1
    return shared
