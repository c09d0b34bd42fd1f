"""Indented JSON that is not one document: it follows headers or a banner, or is one of many, as jq prints them.

The values are chosen as in a document, but whole lines are kept and proved as text.
"""

import re
from array import array
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from extractor.core.options import Options
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.core.structure import document
from extractor.kinds import json
from extractor.kinds.selection import Selection, windows
from extractor_verify import Span, merged

_VALUE = re.compile(rb"[\[{]++\n(?:[ \t].*+\n)++[\]}]++$", re.MULTILINE)
_MOST_OTHERS = 60  # lines
_ROOM = 3000  # tokens, when no budget is given
_WIDTH = 500


class _Parted(NamedTuple):
    values: Output  # one document, in which each value stands one byte later than in the output
    others: list[int]  # the lines outside it


@per_output
def parted(output: Output) -> _Parted | None:
    text, others, ends, position = output.text, list[Span](), array("I"), 0
    while position < len(text):
        if value := _VALUE.match(text, position):
            ends.append(value.end())
            position = value.end() + 1
        elif len(others) < _MOST_OTHERS:
            others.append((position, text.find(b"\n", position) + 1 or len(text)))
            position = others[-1][1]
        else:
            return None
    if not ends or sum(end - start for start, end in others) > 0.3 * len(text):
        return None
    whole = Output(_as_document(text, ends, others))
    return _Parted(whole, [output.line_at(start) for start, _ in others]) if document(whole) else None


def _as_document(text: bytes, ends: Sequence[int], others: list[Span]) -> bytes:
    """The other lines blanked, and several values made the items of an array."""
    values = bytearray().join((b"[", text, b"]") if len(ends) > 1 else (b" ", text))
    for start, end in others:
        values[start + 1 : end + 1] = b" " * (end - start)
    for end in islice(ends, len(ends) - 1):
        values[end + 1] = ord(",")
    return bytes(values)


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    if not (found := parted(output)):
        raise WriterFailed("there is no JSON in it")
    room = ask.budget or _ROOM
    around = Selection(output, room / 2, pinned)
    for line in [*found.others[:1], *found.others[::-1]]:
        around.add([line])
    asked = ask.budget and max(1, int((room - around.spent) * 0.75))
    # Indentation and line markers cost more than the chooser reckons, so it is asked for less until the lines fit.
    for _ in range(6):
        wanted = json.closed(found.values, json.write(found.values, ask._replace(budget=asked), ()).spans)
        kept = Selection(output, room, around.kept)
        for line, pieces in _by_line(output, wanted).items():
            kept.add_pieces(line, pieces)
        if kept.spent <= room or asked == 1:
            break
        asked = max(1, int((asked or room) * 0.93 * (room - around.spent) / max(kept.spent - around.spent, 1)))
    return Proposal(kept.spans())


def _by_line(output: Output, wanted: list[Span]) -> dict[int, list[Span]]:
    """Each line that holds a wanted byte: whole, or if it is long its indentation and those bytes."""
    lines: dict[int, list[Span]] = {}
    for start, end in merged((max(start - 1, 0), min(end - 1, len(output.text))) for start, end in wanted):
        for line in range(output.line_at(start), output.line_at(end - 1) + 1):
            first, last = output.starts.item(line), output.starts.item(line + 1)
            if output.text[max(start, first) : min(end, last)] != b"\n":  # which stood for a comma between two values
                lines.setdefault(line, [(last - 1, last)]).append((max(start, first), min(end, last)))
    for line, pieces in lines.items():
        first, last = output.starts.item(line), output.starts.item(line + 1)
        bridged = [(max(first, start - 40), end) for start, end in pieces]
        lines[line] = windows(output.text, bridged) if last - first > _WIDTH else [(first, last)]
    return lines
