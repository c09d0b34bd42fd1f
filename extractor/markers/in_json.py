"""Markers within JSON. They are strings, so the result still parses."""

import json

from extractor.core.output import Output
from extractor.core.structure import json_line
from extractor.markers import grammar
from extractor.markers.grammar import ELLIPSIS
from extractor_verify import Rejected, Span, check, merged
from extractor_verify.structure import Cut, check_json


def marked_lines(output: Output, lines: range, spans: list[Span]) -> list[bytes]:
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
            rendered.append(marked_document(b"".join(texts), check_json(line, inside), "") + b"\n")
        else:
            check(line, inside)
            edges = [b""] * (not inside or inside[0][0] > 0), [b""] * (not inside or inside[-1][1] < len(line))
            rendered.append(ELLIPSIS.join([*edges[0], *texts, *edges[1]]) + b"\n")
    return rendered


def marked_document(kept: bytes, cuts: list[Cut], closing: str) -> bytes:
    """A document has no last line to spare, so its first marker carries the closing one."""
    parts: list[bytes] = []
    position = 0
    closing = json.dumps(closing)[1:-1]
    for cut in cuts:
        if cut.unit == "byte":
            text = "…" + closing
        elif cut.unit == "line":
            text = grammar.cut_count(cut.size, cut.unit) + closing + "\\n"
        else:
            text = f'"{grammar.cut_count(cut.size, cut.unit)}{closing}"' + ':"…"' * (cut.unit == "member")
            text = "," * cut.after_value + text + "," * cut.before_value
        parts += kept[position : cut.at], text.encode()
        position, closing = cut.at, ""
    return b"".join([*parts, kept[position:]])
