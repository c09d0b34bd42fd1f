"""Spans of an output: divided by line, less some holes, or widened to edges that the proof allows."""

from collections.abc import Iterable
from itertools import chain

from extractor.core.output import Output
from extractor_verify import Span, cut_fault, merged

_REACH = 300  # guess: bytes in which a place to cut is looked for
_LONGEST_ESCAPE = 16  # guess: bytes


def lines_of(output: Output, span: Span) -> range:
    """The lines that a span touches."""
    return range(output.line_at(span[0]), output.line_at(span[1] - 1) + 1)


def whole_lines(output: Output, spans: list[Span]) -> list[int]:
    """The lines that these spans keep from start to end."""
    lines: list[int] = []
    for start, end in spans:
        first = output.line_at(start)
        lines += range(first + (output.starts.item(first) < start), output.line_at(end))
    return lines


def by_line(output: Output, spans: Iterable[Span]) -> dict[Span, list[Span]]:
    """For the span of each line that these spans touch, the pieces of them within it."""
    lines: dict[Span, list[Span]] = {}
    for start, end in spans:
        for line in lines_of(output, (start, end)):
            first, last = output.starts.item(line), output.starts.item(line + 1)
            lines.setdefault((first, last), []).append((max(start, first), min(end, last)))
    return lines


def without(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    """The spans less the holes, each of which lies within one span."""
    edges = sorted(chain(*spans, *holes))
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def windows(text: bytes, wanted: Iterable[Span]) -> list[Span]:
    """Spans within one line, widened until the proof allows their edges and no two words run together.

    A window with no such edge nearby, as in an endless `1.1.1.1`, is given up, all but its line end.
    """
    spans: list[Span] = []
    for low, high in merged(wanted):
        ends = range(high, min(high + _REACH, len(text)) + 1)
        end = next((at for at in ends if _may_cut(text, at, at)), None)
        previous = spans[-1][1] if spans else None
        starts = range(low, max(low - _REACH, 0) - 1, -1)
        start = next((at for at in starts if _may_cut(text, min(at, previous or at), at)), None)
        if start is not None and end is not None:
            spans.append((start, end))
        elif text[high - 1] == 10:
            spans.append((high - 1, high))
    return merged(spans)


def _may_cut(text: bytes, start: int, end: int) -> bool:
    """An escape that was left in the text is unseen by the proof, which may then judge the edge otherwise."""
    return b"\x1b" not in text[max(0, end - _LONGEST_ESCAPE) : end + 1] and not cut_fault(text, start, end)
