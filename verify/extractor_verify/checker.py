"""The checker: the one part that has to be trusted. It takes spans on no faith and does not know who chose them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from extractor_verify.words import cut_fault

Span = tuple[int, int]

# Colour and cursor codes, window titles and links, character set switches.
ESCAPE = re.compile(rb"\x1b(?:\[[0-9;:?]*+[@-~]|\][^\x07\x1b\r\n]*+(?:\x07|\x1b\\)|\(B)")
MOVE = re.compile(rb"\x1b\[[0-9;]*+[A-Hadef`]")  # the cursor goes elsewhere
_UNSEEN = re.compile(rb"(?:%s)++" % ESCAPE.pattern)
_BETWEEN_WORDS = re.compile(rb"(?<=\w)(?:%s)++(?=\w)" % ESCAPE.pattern)


class Rejected(ValueError):
    """Not an honest deletion. The message says where and why."""

    @classmethod
    def at(cls, original: bytes, offset: int, why: str) -> "Rejected":
        line = original.count(b"\n", 0, offset) + 1
        before = original[max(0, offset - 20) : offset].rpartition(b"\n")[2].decode(errors="ignore")
        after = original[offset : offset + 20].partition(b"\n")[0].decode(errors="ignore")
        return cls(f"line {line}: {why}, between {before!r} and {after!r}")


def check(original: bytes, spans: Sequence[Span]) -> None:
    """Raise Rejected unless keeping just these spans splits no word, number or character and joins no lines."""
    line = _Line(original, 0)
    for start, end in cuts(original, spans):
        if _UNSEEN.fullmatch(original, start, end):
            if parts_words(original, start, end):
                raise Rejected.at(original, start, "the cut joins two words that a cursor move kept apart")
            continue
        at_line_start = start == 0 or original[start - 1] == 10
        crosses = original.find(b"\n", start, end) >= 0
        if crosses and not at_line_start and end < len(original):
            raise Rejected.at(original, start, "the cut joins two lines")
        for low, high in [(start, start), (end, end)] if crosses else [(start, end)]:
            if low == high and (low in (0, len(original)) or original[low - 1] == 10):
                continue
            if high > line.end:
                line = _Line(original, low)
            if fault := line.fault(low, high):
                raise Rejected.at(original, low, fault)


def parts_words(original: bytes, start: int, end: int) -> bool:
    """Whether these escapes move the cursor between two words or numbers, which are then not one."""
    between = MOVE.search(original, start, end) and _BETWEEN_WORDS.match(original, start)
    return bool(between and between.end() == end)


def cuts(original: bytes, spans: Sequence[Span]) -> Iterator[Span]:
    """What lies between the spans, which must be increasing and inside the original."""
    position = 0
    for start, end in spans:
        if not position <= start < end <= len(original):
            raise Rejected(f"span ({start}, {end}) is empty, out of order or outside the original")
        if start > position:
            yield position, start
        position = end
    if position < len(original):
        yield position, len(original)


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same bytes as increasing spans that neither touch nor overlap."""
    result: list[Span] = []
    reached = -1
    for span in sorted(spans):
        start, end = span
        if start >= end or end <= reached:
            continue
        if start <= reached:
            result[-1] = result[-1][0], end
        else:
            result.append(span)
        reached = end
    return result


class _Line:
    """A line without its escapes, so that a colour code in the middle of `10` does not make it two numbers."""

    def __init__(self, original: bytes, offset: int) -> None:
        start = original.rfind(b"\n", 0, offset) + 1
        newline = original.find(b"\n", offset)
        self.end = newline if newline >= 0 else len(original)
        self.plain = ESCAPE.sub(b"", original[start : self.end])
        self.escapes = [(-1, start, start)]  # start, end, and the bytes of the original before `plain` resumes
        for escape in ESCAPE.finditer(original, start, self.end):
            self.escapes.append((*escape.span(), self.escapes[-1][2] + len(escape[0])))

    def fault(self, start: int, end: int) -> str | None:
        edges = []
        for offset in start, end:
            _, escape_end, hidden = self.escapes[bisect_right(self.escapes, (offset,)) - 1]
            if offset < escape_end:
                return "the cut falls inside a terminal escape"
            edges.append(offset - hidden)
        only_escapes = start < end and edges[0] == edges[1]
        return None if only_escapes else cut_fault(self.plain, *edges)
