"""Markers within JSON. They are strings, so the result still parses."""

import json

from extractor.core.proposal import Proposal
from extractor.core.spans import Joined, spans_within, text_of
from extractor.markers import grammar
from extractor_verify import Span
from extractor_verify.folds import SIGN
from extractor_verify.structure import Cut, check_json


def marked(text: bytes, span: Span, proposal: Proposal, closing: str = "") -> bytes:
    """What is kept of the JSON at this span of the text, with its markers. Raises Rejected.

    A document has no last line to spare, so its first marker carries the closing one.
    """
    origin, end = span
    spans = spans_within(proposal.spans, span)
    original = text[origin:end]
    insertions = []
    for cut in _one_for_each_record(check_json(original, spans)):
        position, low, high = cut.gap
        note = proposal.note_within((origin + low, origin + high)) if proposal.note_within else ""
        marker = _marker(cut, note, json.dumps(closing)[1:-1])
        insertions.append((position, _escaped(marker, cut.level)))
        closing = ""
    for fold in proposal.json_folds:
        if origin <= fold.offset < end:
            position = Joined(spans).position(fold.offset - origin)
            insertions.append((position, _escaped(f',"{SIGN.decode()}":"{fold.words}"', fold.level)))
    kept = text_of(original, spans)
    parts: list[bytes] = []
    done = 0
    for position, marker in sorted(insertions, key=lambda insertion: insertion[0]):
        parts += kept[done:position], marker.encode(errors="replace")
        done = position
    return b"".join([*parts, kept[done:]])


def _marker(cut: Cut, note: str, closing: str) -> str:
    """The JSON that stands for a cut, with the commas that it needs."""
    words = grammar.cut_count(cut.size, cut.unit, note) + closing
    if cut.unit == "byte":
        return "…" + (words if note else closing)
    if cut.unit == "line":
        return words + "\\n"
    if cut.unit == "item":
        value = f'"{words}"'
    elif note or closing:
        value = f'"{words}":"…"'
    else:
        value = f'"…":"{cut.size} cut"'
    before = "," if cut.after_value else ""
    after = "," if cut.before_value else ""
    return before + value + after


def _escaped(marker: str, level: int) -> str:
    """The marker as it is spelled within so many strings."""
    for _ in range(level):
        marker = json.dumps(marker, ensure_ascii=False)[1:-1]
    return marker


def _one_for_each_record(cuts: list[Cut]) -> list[Cut]:
    """The members that an object lost are counted together, and with those of the record that it is part of."""
    firsts: dict[tuple[int, int], Cut] = {}
    for cut in cuts:
        if cut.unit == "member":
            firsts.setdefault((cut.level, cut.container), cut)
    sizes = dict.fromkeys(firsts, 0)
    for cut in cuts:
        if cut.unit == "member":
            record = cut.level, cut.record
            sizes[record if record in firsts else (cut.level, cut.container)] += cut.size
    counted = [firsts[key]._replace(size=size) for key, size in sizes.items() if size]
    others = [cut for cut in cuts if cut.unit != "member"]
    return sorted([*counted, *others])
