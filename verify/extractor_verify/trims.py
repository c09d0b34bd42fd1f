"""Finds a trimmed line within a whole one, and explains why a line is not found."""

import re
from functools import lru_cache

from extractor_verify.checker import Span, merged
from extractor_verify.words import LONGEST_WORD, cut_fault

_ELLIPSIS = "…".encode()
_PIECE = r"(?s)(?:[-.]?\d+(?:\.\d+)*)?[^\W\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]*+(?<=\w)|."  # compiled on first use


def find_in_line(line: bytes, part: bytes) -> list[Span] | None:
    """Spans of `line` that spell `part`. A `…` in the part may stand for a cut."""
    part, least = _tidied(part)
    if least > len(line) or _longest_piece(part) not in line:
        return None
    spans = _in_order(line, part.split(_ELLIPSIS)) or _in_order(line, _pieces(part))
    if spans or not least:
        return spans
    return None


@lru_cache(maxsize=1)
def _tidied(part: bytes) -> tuple[bytes, int]:
    """The part without long runs of `…`, and its size without any.

    It is cached, as one long part may be compared with many short lines.
    """
    tidied = re.sub(b"(?:%b){3,}+" % _ELLIPSIS, _ELLIPSIS * 2, part)
    return tidied, len(part.replace(_ELLIPSIS, b""))


def _in_order(line: bytes, pieces: list[bytes]) -> list[Span]:
    """The spans of the line that spell the pieces, one after another. Empty if one is not there."""
    spans: list[Span] = []
    position = 0
    skipped = False
    for piece in pieces:
        if piece == _ELLIPSIS and not line.startswith(piece, position):
            skipped = True
            continue
        start = _place(line, position, piece)
        if start < 0 and skipped:  # a cut that ends at one of the line's own
            piece = _ELLIPSIS + piece
            start = _place(line, position, piece)
        if start < 0:
            return []
        position = start + len(piece)
        skipped = False
        spans.append((start, position))
    return _drawn_together(line, merged(spans))


def _place(line: bytes, position: int, piece: bytes) -> int:
    """The first offset from `position` on at which the piece stands and may be kept, or -1."""
    start = line.find(piece, position)
    while start >= 0 and piece and not _may_keep(line, position, start, start + len(piece)):
        start = line.find(piece, start + max(1, len(piece) // 8))
    return start


def _may_keep(line: bytes, position: int, start: int, end: int) -> bool:
    if start > position and cut_fault(line, position, start):
        return False
    return not cut_fault(line, end, end)


def _drawn_together(line: bytes, spans: list[Span]) -> list[Span]:
    """The spans, each moved up to the next one if the same text stands there.

    The first place of a space or a bracket is seldom the one meant, and each extra span costs a `…`.
    """
    result: list[Span] = []
    for index in reversed(range(len(spans))):
        start, end = spans[index]
        if result and line.endswith(line[start:end], start, result[-1][0]):
            moved = result[-1][0] - (end - start)
            previous_end = spans[index - 1][1] if index else 0
            if not cut_fault(line, previous_end, moved):
                result[-1] = moved, result[-1][1]
                continue
        result.append((start, end))
    return result[::-1]


@lru_cache(maxsize=1)
def _pieces(part: bytes) -> list[bytes]:
    """The part, split wherever a cut could have been."""
    pieces: list[bytes] = []
    position = 0
    for word in re.findall(_PIECE, part.decode(errors="surrogateescape")):
        units = list(word) if len(word) > LONGEST_WORD else [word]
        for unit in units:
            piece = unit.encode(errors="surrogateescape")
            may_join = pieces and _ELLIPSIS not in (piece, pieces[-1])
            if may_join and cut_fault(part, position, position):
                pieces[-1] += piece
            else:
                pieces.append(piece)
            position += len(piece)
    return pieces


@lru_cache(maxsize=1)
def _longest_piece(part: bytes) -> bytes:
    """The longest word near the start of the part that can't have been cut."""
    words = [word for word in re.findall(rb"\w+", part[:1000]) if len(word) <= LONGEST_WORD]
    return max(words, key=len, default=b"")


def why_missing(original: bytes, part: bytes) -> str:
    """Why a line of a result is not in the original, as the end of a sentence about that line."""
    if b"\n" + part + b"\n" in b"\n" + original + b"\n":
        return "is out of order, or repeated"
    if part in original:
        start = original.find(part)
        for edge in start, start + len(part):
            if fault := cut_fault(original, edge, edge):
                return f"is not a faithful trim: {fault}"
        return "is out of order, or repeated, or its line is used twice"
    if len(part) < 2000 and all(word in original for word in part.split()):
        return "joins pieces of different lines, or reorders or cuts words"
    return "is not in the original: text was added or changed, or a word or number was cut"
