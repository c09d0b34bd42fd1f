"""Markers within JSON. They are strings, so the result still parses."""

import json
from collections.abc import Callable

from extractor.core.output import Output
from extractor.core.structure import json_line
from extractor.markers import grammar
from extractor.markers.grammar import AS_ABOVE, ELLIPSIS
from extractor_verify import Rejected, Span, check, merged
from extractor_verify.structure import Cut, check_json

Note = Callable[[Span], str]

_SPELLED_OUT = 3  # guess: markers after which the reader knows the short form


def marked_lines(output: Output, lines: range, spans: list[Span], note: Note) -> list[bytes]:
    """Each line of JSON Lines that was cut within is a document of its own, and is proved as one."""
    rendered, first = [], 0
    for index in lines:
        start, line = output.starts.item(index), output.line(index)
        while spans[first][1] <= start:
            first += 1
        last = first
        while last < len(spans) and spans[last][0] <= start + len(line):
            last += 1
        if spans[last - 1][1] <= start + len(line) and last < len(spans):
            raise Rejected(f"line {index + 1}: the cut joins two lines")
        inside = merged((max(a - start, 0), min(b - start, len(line))) for a, b in spans[first:last])
        texts = [line[a:b] for a, b in inside]
        if inside == [(0, len(line))] or not line:
            rendered.append(line + b"\n")
        elif json_line(line):
            rendered.append(marked_document(b"".join(texts), check_json(line, inside), "", note, start) + b"\n")
        else:
            check(line, inside)
            edges = [b""] * (not inside or inside[0][0] > 0), [b""] * (not inside or inside[-1][1] < len(line))
            rendered.append(ELLIPSIS.join([*edges[0], *texts, *edges[1]]) + b"\n")
    return rendered


def marked_document(kept: bytes, cuts: list[Cut], closing: str, note: Note, origin: int = 0) -> bytes:
    """A document has no last line to spare, so its first marker carries the closing one."""
    parts: list[bytes] = []
    position, closing = 0, json.dumps(closing)[1:-1]
    for number, (cut, words) in enumerate(_one_for_each_object(cuts, note, origin)):
        marker = grammar.cut_count(cut.size, cut.unit, words) + closing
        if cut.unit == "byte":
            text = grammar.cut_within(cut.size, words).decode() + closing
        elif cut.unit == "line":
            text = marker + "\\n"
        elif cut.unit == "item":
            text = f'"{marker}"'
        elif not closing and (words == AS_ABOVE or (not words and number >= _SPELLED_OUT)):
            text = f'"…":"{words}"' if words else f'"…":"{cut.size} cut"'
        else:
            text = f'"{marker}":"…"'
        parts += kept[position : cut.gap[0]], ("," * cut.after_value + text + "," * cut.before_value).encode()
        position, closing = cut.gap[0], ""
    return b"".join([*parts, kept[position:]])


def _one_for_each_object(cuts: list[Cut], note: Note, origin: int) -> list[tuple[Cut, str]]:
    """Each cut with its note. The members that an object lost are counted together, as their order means nothing."""
    found: dict[int, tuple[Cut, str]] = {}
    for number, cut in enumerate(cuts):
        key, words = (
            cut.container if cut.unit == "member" else -1 - number,
            note((origin + cut.gap[1], origin + cut.gap[2])),
        )
        first, earlier = found.get(key, (cut._replace(size=0), ""))
        found[key] = first._replace(size=first.size + cut.size), earlier or words
    return list(found.values())
