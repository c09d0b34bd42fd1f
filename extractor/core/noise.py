"""Terminal noise: what a person at a terminal would never have seen, and so may go unmarked."""

import re
from collections.abc import Iterator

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
_BLOCK = 1 << 20


def visible(data: bytes) -> bytes:
    """The same lines without noise. Each is the end of its original, once escapes and closing CRs are gone."""
    head = data[:_STAMP_REACH]
    stamping = (system for system in ci.SYSTEMS if system.stamp and re.search(system.stamp, head))
    stamps = [system.stamp for system in stamping if any(sign in data for sign in system.signs)]
    blocks: list[bytes | memoryview] = []
    start = 0
    while start < len(data):  # in blocks, as a substitution holds every piece in memory at once
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        block = _visible(data[start:end], stamps)
        blocks.append(block if len(block) < end - start else memoryview(data)[start:end])
        start = end
    return b"".join(blocks) if sum(map(len, blocks)) < len(data) else data


def without_escapes(text: bytes) -> bytes:
    """The text less its colour and cursor codes. A cursor move between two words or numbers stays."""
    if b"\x1b" not in text:
        return text
    pieces, position = [], 0
    for move in _MOVES.finditer(text):  # few lines have one before a word, and only those need a closer look
        if move[1] and move.start() >= position:
            start, end = text.rfind(b"\n", position, move.start()) + 1 or position, text.find(b"\n", move.end()) + 1
            pieces.append(_ESCAPES.sub(b"", text[position:start]))
            position = end or len(text)
            pieces += (text[low:high] for low, high in shown_spans(text, start, position))
    return b"".join([*pieces, _ESCAPES.sub(b"", text[position:])])


def shown_spans(data: bytes, start: int, end: int) -> list[Span]:
    """What `without_escapes` leaves between two offsets."""
    spans, has_move = [], MOVE.search(data, start, end)
    for run in _ESCAPES.finditer(data, start, end):
        at, after = run.span()
        if not (has_move and parts_words(data, at, after)):
            spans.append((start, at))
            start = after
    return [*spans, (start, end)]


def _visible(raw: bytes, stamps: list[bytes]) -> bytes:
    text = without_escapes(raw).removeprefix(_BOM)
    for stamp in stamps:
        text = re.sub(rb"\n(?:%s)?%s" % (_BOM, stamp), b"\n", b"\n" + text)[1:]
    if b"\r" not in text:
        return text
    erases = len(text) < len(raw) and any(code in raw for code in _ERASES)
    pieces, position = [], 0
    for last in _last_returns(text):
        start = text.rfind(b"\n", position, last) + 1 or position
        pieces.append(text[position:start].replace(b"\r", b""))
        if not erases and not _is_overwritten(text, start, last):
            pieces.append(text[start : last + 1])
        position = last
    return b"".join([*pieces, text[position:].replace(b"\r", b"")])


def _is_overwritten(text: bytes, start: int, last: int) -> bool:
    """Whether a line up to its last CR is progress, or one text that the next covers. Rows that end in CR are not."""
    before, _, frame = text[max(start, last - _FRAME) : last].rstrip().rpartition(b"\r")
    if re.search(_PROGRESS, frame) and not re.search(_ROW, frame):
        return True
    covers = text.find(b"\n", last, last + len(frame) + 1) < 0 and last + len(frame) < len(text)
    return covers and not before.strip() and last - start <= _FRAME


def _last_returns(text: bytes) -> Iterator[int]:
    """For each line that has one, the offset of the last CR that text follows."""
    import numpy as np  # not at the top: expanding a plain log has no other use for it

    view = np.frombuffer(text, np.uint8)
    for at in range(0, len(text), _BLOCK):
        part = view[at : at + _BLOCK + 1]
        marks = (part <= 13).nonzero()[0]
        kinds, following = part[marks], part.take(marks + 1, mode="clip")
        marks = marks[(kinds == 10) | (kinds == 13) & (following != 13) & (following != 10)]
        returns = np.append(part[marks] == 13, False)
        yield from (marks[returns[:-1] & ~returns[1:]] + at).tolist()
