"""Removes terminal noise: text that a terminal does not show. It needs no marker."""

import re

from extractor.core import ci
from extractor_verify import ESCAPE, MOVE, Span, parts_words

_BOM = b"\xef\xbb\xbf"
_ESCAPES = re.compile(b"%s(?:%s)*+" % (ESCAPE.pattern, ESCAPE.pattern))  # a run at a time is quicker
_MOVES = re.compile(rb"%s(?:%s)*+(\w)?" % (MOVE.pattern, ESCAPE.pattern))
_ERASES = b"\r\x1b[0K", b"\r\x1b[K", b"\x1b[2K", b"\x1b[K\r"
_PROGRESS = rb"\d ?%|(?<![\d/])\d+ ?/ ?\d+(?![\d/])|\.\.\.|[=#]{3}|\d ?[kKMG]i?B|:--|\xe2[\x94-\x96\xa0-\xa3]"
_ROW = rb"[,;\t]\S.*[,;\t]\S|^[^\s,;]+[,;\t]\S"
_FRAME = 200  # guess: bytes of overwritten text by which progress is known
_STAMP_REACH = 2000  # guess: bytes in which a stamped log has its first stamp
_BLOCK = 1 << 20  # limit: bytes that are cleaned at once, as a substitution holds every piece in memory


def visible(data: bytes) -> bytes:
    """The same lines without noise. Apart from escapes and closing CRs, only the start of a line is ever removed."""
    stamps = [system.stamp for system in ci.SYSTEMS if _is_stamped(data, system)]
    blocks: list[bytes | memoryview] = []
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        block = _visible(data[start:end], stamps)
        if len(block) < end - start:
            blocks.append(block)
        else:  # a view takes no memory
            blocks.append(memoryview(data)[start:end])
        start = end
    if sum(map(len, blocks)) == len(data):
        return data
    return b"".join(blocks)


def without_escapes(text: bytes) -> bytes:
    """The text without its colour and cursor codes. A cursor move between two words or numbers stays."""
    if b"\x1b" not in text:
        return text
    pieces = []
    done = 0
    for move in _MOVES.finditer(text):
        # Few lines have a move before a word, and only those need a closer look.
        if move[1] and move.start() >= done:
            line_start = text.rfind(b"\n", 0, move.start()) + 1
            pieces.append(_ESCAPES.sub(b"", text[done:line_start]))
            done = text.find(b"\n", move.end()) + 1 or len(text)
            for start, end in shown_spans(text, line_start, done):
                pieces.append(text[start:end])
    pieces.append(_ESCAPES.sub(b"", text[done:]))
    return b"".join(pieces)


def shown_spans(data: bytes, start: int, end: int) -> list[Span]:
    """The spans that `without_escapes` leaves between two offsets."""
    spans = []
    has_move = MOVE.search(data, start, end)
    for run in _ESCAPES.finditer(data, start, end):
        at, after = run.span()
        if has_move and parts_words(data, at, after):
            continue
        if start < at:
            spans.append((start, at))
        start = after
    if start < end:
        spans.append((start, end))
    return spans


def _is_stamped(data: bytes, system: ci.System) -> bool:
    """Whether this CI system has put its timestamp before each line."""
    if not system.stamp or not re.search(system.stamp, data[:_STAMP_REACH]):
        return False
    return any(sign in data for sign in system.signs)


def _visible(raw: bytes, stamps: list[bytes]) -> bytes:
    text = without_escapes(raw).removeprefix(_BOM)
    for stamp in stamps:
        stamped = rb"\n(?:|%s)%s" % (_BOM, stamp)
        text = re.sub(stamped, b"\n", b"\n" + text)[1:]
    if b"\r" not in text:
        return text
    erases = len(text) < len(raw) and any(code in raw for code in _ERASES)
    return _without_returns(text, erases)


def _without_returns(text: bytes, erases: bool) -> bytes:
    """The text without the CRs that end lines, and without what a CR overwrote. With `erases`, every CR does."""
    inner_returns = _inner_returns(text)
    pieces = []
    done = 0
    while (first := inner_returns.find(1, done)) >= 0:
        line_start = text.rfind(b"\n", 0, first) + 1
        line_end = text.find(b"\n", first) + 1 or len(text)
        last = inner_returns.rfind(1, first, line_end)
        pieces.append(text[done:line_start].replace(b"\r", b""))
        done = last + 1
        if not erases and not _is_overwritten(text, line_start, last):
            pieces.append(text[line_start:done])
    pieces.append(text[done:].replace(b"\r", b""))
    return b"".join(pieces)


def _inner_returns(text: bytes) -> bytes:
    """A byte for each byte of the text: 1 for a CR that more of its line follows, and otherwise 0."""
    import numpy as np  # not at the top: expanding a plain log has no other use for it

    view = np.frombuffer(text, np.uint8)
    is_inner = view[:-1] == ord("\r")
    for line_end in b"\r\n":
        is_inner &= view[1:] != line_end
    return bytes(is_inner)


def _is_overwritten(text: bytes, start: int, last: int) -> bool:
    """Whether a line up to its last CR is progress, or one text that the next covers. Rows that end in CR are not."""
    frames = text[max(start, last - _FRAME) : last].rstrip()
    earlier, _, frame = frames.rpartition(b"\r")
    if re.search(_PROGRESS, frame) and not re.search(_ROW, frame):
        return True
    if earlier.strip() or last - start > _FRAME:
        return False
    covered = last + len(frame)
    return covered < len(text) and b"\n" not in text[last : covered + 1]
