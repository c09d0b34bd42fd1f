"""What a model sees of an output: enough to learn its format, at a size that does not grow with it."""

import json
import re
from collections.abc import Iterator

from extractor.core.output import Output
from extractor.core.structure import document
from extractor.filters.shape import GOLDEN, NAMES

_WIDTH = 400  # guess: bytes that show what a line or a string is
_STRETCH = 10  # guess: lines that are shown together, so that blocks can be seen
_EDGE = 3  # guess: stretches that are shown from each end
_MOST_COMPARED = 20_000  # limit: distinct lines
_LARGEST_PARSED = 8 << 20  # limit, in bytes
_ITEMS = (12, 6, 3, 2, 1)  # guess: how many items of each array to try to show
_MARK = rb"\b[A-Z]{3,}\b|(?<=\d) ?[a-zA-Z%]{1,3}\b|^\W*[A-Za-z]+ "  # a level, a unit or a first word


def abridged(output: Output, room: int) -> str:
    """All of the output if it fits `room` bytes; or else its ends, and stretches with the lines that differ most."""
    if len(output.text) <= room:
        return output.text.decode(errors="replace").removesuffix("\n")
    if document(output) and (thinned := _thinned_document(output.text, room)):
        return thinned
    if len(output) < _STRETCH:
        offsets = range(0, len(output.text), len(output.text) // _STRETCH + 1)
        pieces = [output.text[start : start + room // (_STRETCH + 1)] for start in offsets]
        return "⟦…⟧".join(piece.decode(errors="replace") for piece in [*pieces, output.text[-room // (_STRETCH + 1) :]])
    shown: dict[int, str] = {}
    for number in _stretches(output):
        if number not in shown:
            lines = range(number * _STRETCH, min(len(output), (number + 1) * _STRETCH))
            starts = (output.line(index)[: _WIDTH + 1].decode(errors="replace") for index in lines)
            text = "".join(_clipped(start) + "\n" for start in starts)
            if (room := room - len(text.encode()) - len("⟦…⟧\n".encode())) < 0 and shown:
                break
            shown[number] = text
    parts = ("⟦…⟧\n" * (number > 0 and number - 1 not in shown) + shown[number] for number in sorted(shown))
    return "".join(parts).removesuffix("\n")


def _stretches(output: Output) -> Iterator[int]:
    """The numbers of the stretches, the most telling first, with repeats."""
    count = (len(output) - 1) // _STRETCH + 1
    for number in range(min(_EDGE, count)):
        yield from (count - 1 - number, number)
    firsts: dict[int, int] = {}
    for index, line in enumerate(output.lines()):
        firsts.setdefault(hash(line[:_WIDTH].translate(None, b"0123456789")), index)
    distinct = list(firsts.values())[:: len(firsts) // _MOST_COMPARED + 1]
    layouts: dict[object, int] = {}
    marks: dict[object, int] = {}
    for index in distinct:
        line = output.line(index)[:_WIDTH]
        layouts.setdefault(re.sub(NAMES, b"a", b" ".join(line.split()))[:8], index)
        for mark in re.findall(_MARK, line):
            marks.setdefault(mark, index)
    for indexes in layouts.values(), marks.values(), distinct, range(0, len(output), _STRETCH):
        yield from sorted({index // _STRETCH for index in indexes}, key=lambda number: number * GOLDEN % 1)


def _thinned_document(text: bytes, room: int) -> str:
    """The document with few items of each array; empty if even that is too large."""
    try:
        value = json.loads(text.decode(errors="replace"), strict=False) if len(text) <= _LARGEST_PARSED else None
    except ValueError:  # a number of thousands of digits
        return ""
    tries = (json.dumps(_thinned(value, items), ensure_ascii=False).encode(errors="replace") for items in _ITEMS)
    return next((shown.decode() for shown in tries if value and len(shown) <= room), "")


def _thinned(value: object, items: int) -> object:
    if isinstance(value, dict):
        return {key: _thinned(member, items) for key, member in value.items()}
    if isinstance(value, list):
        chosen = value[:: len(value) // items + 1] if len(value) > items else value
        return [_thinned(item, items) for item in chosen] + ["⟦…⟧"] * (len(chosen) < len(value))
    return _clipped(value) if isinstance(value, str) else value


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDTH else text[:_WIDTH] + "⟦…⟧"
