"""The checker: the one part that has to be trusted. It checks every span, whoever chose it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from extractor_verify.words import cut_fault

Span = tuple[int, int]

# Colour and cursor codes, window titles and links, character set switches.
ESCAPE = re.compile(rb"\x1b(?:\[[0-9;:?]*+[@-~]|\][^\x07\x1b\r\n]*+(?:\x07|\x1b\\)|\(B)")
MOVE = re.compile(rb"\x1b\[[0-9;]*+[A-Hadef`]")  # the cursor goes elsewhere
_SPLITTER = re.compile(b"(%s)" % ESCAPE.pattern)
_UNSEEN = re.compile(rb"(?:%s)++" % ESCAPE.pattern)
_BETWEEN_WORDS = re.compile(rb"(?<=\w)(?:%s)++(?=\w)" % ESCAPE.pattern)


class Rejected(ValueError):
    """Not an honest deletion. The message says where and why."""

    @classmethod
    def at(cls, original: bytes, offset: int, why: str) -> "Rejected":
        line = original.count(b"\n", 0, offset) + 1
        before = original[max(0, offset - 20) : offset].decode(errors="ignore")
        before = before.rpartition("\n")[2]
        after = original[offset : offset + 20].decode(errors="ignore")
        after = after.partition("\n")[0]
        return cls(f"line {line}: {why}, between {before!r} and {after!r}")


def check(original: bytes, spans: Sequence[Span]) -> None:
    """Raise Rejected unless keeping just these spans splits no word, number or character and joins no lines."""
    line = _Line(original, 0)
    for start, end in cuts(original, spans):
        if _UNSEEN.fullmatch(original, start, end):
            if parts_words(original, start, end):
                raise Rejected.at(original, start, "the cut joins two words that a cursor move kept apart")
            continue
        cuts_in_lines = [(start, end)]
        if original.find(b"\n", start, end) >= 0:
            if not _starts_line(original, start) and end < len(original):
                raise Rejected.at(original, start, "the cut joins two lines")
            edges = [edge for edge in (start, end) if edge < len(original) and not _starts_line(original, edge)]
            cuts_in_lines = [(edge, edge) for edge in edges]
        for low, high in cuts_in_lines:
            if high > line.end:
                line = _Line(original, low)
            if fault := line.fault(low, high):
                raise Rejected.at(original, low, fault)


def _starts_line(original: bytes, offset: int) -> bool:
    return offset == 0 or original[offset - 1] == ord("\n")


def parts_words(original: bytes, start: int, end: int) -> bool:
    """Whether these terminal escape codes separate two words or numbers, as a space would, by moving the cursor."""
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
        self.end = original.find(b"\n", offset)
        if self.end < 0:
            self.end = len(original)
        pieces = _SPLITTER.split(original[start : self.end])  # text, an escape, text and so on
        self.plain = b"".join(pieces[::2])
        self.piece_starts = list(accumulate(map(len, pieces[:-1]), initial=start))
        self.hidden = list(accumulate(map(len, pieces[1::2]), initial=start))  # before each piece of text

    def fault(self, start: int, end: int) -> str | None:
        """Why these bytes of the original may not be cut, or None if they may."""
        edges = []
        for offset in start, end:
            piece = bisect_right(self.piece_starts, offset) - 1
            is_escape = piece % 2
            if is_escape and offset > self.piece_starts[piece]:
                return "the cut falls inside a terminal escape"
            edges.append(offset - self.hidden[piece // 2])
        low, high = edges
        if start < end and low == high:  # only escapes are cut
            return None
        return cut_fault(self.plain, low, high)
