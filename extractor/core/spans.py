"""Arithmetic on increasing spans of a text."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from extractor_verify import Span, merged


class Joined:
    """Some spans of a text, seen as the shorter text that they make when they are joined."""

    def __init__(self, spans: list[Span]) -> None:
        self._spans = spans
        self._offsets = [0, *accumulate(end - start for start, end in spans)]

    def place(self, spans: list[Span]) -> list[Span]:
        """The spans of the whole text that show these spans of the joined one."""
        placed = []
        for start, end in spans:
            first = bisect_right(self._offsets, start) - 1
            beyond = bisect_right(self._offsets, end - 1)
            for index in range(first, beyond):
                low, high = self._spans[index]
                shift = low - self._offsets[index]
                placed.append((max(low, start + shift), min(high, end + shift)))
        return merged(placed)

    def position(self, offset: int) -> int:
        """Where an offset of the whole text, which must be in one of the spans, is in the joined one."""
        index = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        return self._offsets[index] + offset - self._spans[index][0]


def text_of(text: bytes, spans: list[Span]) -> bytes:
    """The text of the spans, joined."""
    return b"".join([text[start:end] for start, end in spans])


def size_of(spans: list[Span]) -> int:
    """The number of bytes in the spans."""
    return sum(end - start for start, end in spans)


def has_both_ends(spans: list[Span], text: bytes) -> bool:
    """Whether the spans hold the first byte of the text and the last."""
    return bool(spans) and spans[0][0] == 0 and spans[-1][1] == len(text)


def between(edges: list[int]) -> list[Span]:
    """The spans from the lowest edge to the second, from the third to the fourth, and so on."""
    edges = sorted(edges)
    return merged(zip(edges[::2], edges[1::2], strict=True))


def spans_within(spans: list[Span], outer: Span) -> list[Span]:
    """The parts of the spans that are within another, as offsets from its start."""
    origin, end = outer
    first = bisect_right(spans, origin, key=lambda span: span[1])
    beyond = bisect_left(spans, end, key=lambda span: span[0])
    return [(max(low, origin) - origin, min(high, end) - origin) for low, high in spans[first:beyond]]
