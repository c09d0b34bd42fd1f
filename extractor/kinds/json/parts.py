"""What is kept of a JSON value, and the cuts that lose nothing: white space, repeated members and encoded blobs."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from extractor.core.job import Job
from extractor.core.limits import CEILING, TRIGGER, Limit
from extractor.core.options import Context
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.kinds.json.records import Members, Records, Value
from extractor.kinds.spans import windows
from extractor.markers.grammar import AS_ABOVE
from extractor_verify import Span, merged
from extractor_verify.structure import string_view

MARKER, _SHORT_MARKER = 8, 5  # fitted: tokens of a marker with a count, and of one without
_SMALL = 1500  # guess: bytes of a value that has nothing in it to fold or to reduce
_LEAST_OPAQUE, _STEM = 50, 6  # guess: tokens, as a place or a short address may be the answer; letters of a name
_LONG = 800  # guess: bytes of a string that may be a log
_LEAST_RECORDS, _BULKY = 4, 100  # guess: a member folds if so many records share it, or if it repeats so many bytes
_LEAST_TEXT = 150  # guess: tokens in which a string's own kind can say more than its start does
_MAIN_SHARE = 0.2  # guess: a string with this share of a document is what the document was asked for
_LABEL = b"= "  # before JSON in a string, makes it JSON within text, which keeps its white space
_READ_WHOLE = ("source", "prose")
_OPAQUE = (
    rb'"(?:thumbnail|avatar|favicon|icon|embedding|vector|coordinate|polyline|managedField)s?(?:_?[uU]rls?)?"\s*:\s*'
)
_BLOB = rb"(?:data:[\w/+.;=-]{0,80},)?(?:[A-Za-z0-9+/=_-]{60,}+(?:\\r)?(?:\\n)?)++[A-Za-z0-9+/=_-]*+(?:\\n)?"


class Part(NamedTuple):
    spans: list[Span]  # of the output. `closed` adds keys, brackets and commas
    tokens: float
    notes: list[tuple[int, str]]  # words for the marker of the cut that an offset falls in

    def proposal(self, output: Output) -> Proposal:
        notes = sorted(self.notes)

        def within(cut: Span) -> str:
            found = notes[bisect_left(notes, (cut[0], "")) : bisect_left(notes, (cut[1], ""))]
            return "; ".join(dict.fromkeys(words for _, words in found))

        def of_lines(cut: range) -> str:
            return within((output.starts.item(cut.start), output.starts.item(cut.stop)))

        return Proposal(merged(self.spans), of_lines, note_within=within)


def together(parts: Iterable[Part]) -> Part:
    spans, tokens, notes = list(zip(*parts, strict=True)) or [(), (), ()]
    return Part(list(chain(*spans)), sum(tokens), list(chain(*notes)))


def opened(value: Value, marker: float = 0) -> Part:
    """The part that keeps only the value's key and its brackets or quotes."""
    return Part([(value.span[0], value.span[0] + 1)], _key_tokens(value) + 1.5 + marker, [])


def exact(value: Value) -> Part:
    text = value.text
    if b"\n" in text and value.document:
        text = re.sub(rb"\n\s*", b"", text)
    # Most other white space stands after a key or between two members.
    return Part([value.span], estimate(text.replace(b'": ', b'":').replace(b', "', b',"')) + _key_tokens(value), [])


def _key_tokens(value: Value) -> float:
    return estimate(value.data[value.key : value.start].rstrip()) - 0.5 if value.key < value.start else 0.5


class Tidier:
    """Keeps all that a value says. `fold=False` also keeps members that repeat."""

    def __init__(self, job: Job, fold: bool = True) -> None:
        self.job, self.fold = job, fold and not job.options.call.reads
        self.drops = not job.options.call.reads
        self._strings: dict[Span, Part] = {}

    def whole(self, value: Value, room: float, repeated: frozenset[int] = frozenset()) -> Part | None:
        """All that the value says, or None if that is over `room`. Members that start at `repeated` offsets fold."""
        if self._is_opaque(value):
            part = opened(value, MARKER)
        elif value.opener == b'"' and value.size > _LONG:
            if value.span not in self._strings:
                self._strings[value.span] = self._string(value)
            part = self._strings[value.span]
        elif value.opener in (b"[", b"{") and (
            value.size > _SMALL or (repeated and value.opener == b"{") or self._holds_opaque(value)
        ):
            if not (inner := self.all_records(Members(value), room, repeated)):
                return None
            part = together([opened(value), inner])
        else:
            part = exact(value)
        return part if part.tokens <= room else None

    def all_records(self, records: Records, room: float, repeated: frozenset[int] = frozenset()) -> Part | None:
        """Every member, item or line, or None if they are over `room`."""
        if len(records) > room or (len(records) > _LEAST_RECORDS and records.size > _SMALL * max(room, len(records))):
            return None
        may_fold = self.fold and len(records) >= _LEAST_RECORDS and records.size < _BULKY * room
        values, parts = list(records) if may_fold else records, []  # otherwise only those that fit are read
        if folded := [value for value in values if value.span[0] in repeated] if repeated else []:
            parts.append(Part([], _SHORT_MARKER, [(value.span[0], AS_ABOVE) for value in folded]))
        elif may_fold:
            repeated = repeated.union(_repeated([value for value in values if value.document]))
        for value in values:
            if not (folded and value.span[0] in repeated):
                if not (part := self.whole(value, room, repeated)):
                    return None
                parts.append(part)
                room -= part.tokens
        return together(parts)

    def _is_opaque(self, value: Value) -> bool:
        """Whether it is a picture's address, a vector or the like, in a member that nobody has asked about."""
        if value.size < _BULKY or value.key == value.start or not self.drops:
            return False
        if not re.compile(_OPAQUE).fullmatch(value.data, value.key, value.start):
            return False
        asked = f"{self.job.options.goal} {self.job.options.call.command}".lower()
        return value.name[:_STEM].decode().lower() not in asked and estimate(value.text) > _LEAST_OPAQUE

    def _holds_opaque(self, value: Value) -> bool:
        return self.drops and bool(re.compile(_OPAQUE).search(value.data, value.start, value.end))

    def _string(self, value: Value) -> Part:
        if value.size > _SMALL and re.compile(_BLOB).fullmatch(value.data, value.start + 1, value.end - 1):
            return opened(value, MARKER)._replace(notes=[(value.span[0] + 1, "base64")])
        text = exact(value)
        has_lines = value.text.count(b"\\n") >= _LEAST_RECORDS
        return text if text.tokens <= TRIGGER and not has_lines else self.text(value, None)

    def text(self, value: Value, room: float | None, goal: str = "") -> Part:
        """A string as an output in its own right, most often a log: within `room`, or else as its kind sees fit."""
        job, content = self.job, string_view(value.data[value.start + 1 : value.end - 1])
        if room is not None and (room < _LEAST_TEXT or not job.judge):
            return self._start_of(value, content, room)
        if not job.judge or content.isspace():
            return exact(value)
        options = job.options._replace(
            goal=goal, context=Context(job.options.goal or job.options.context.text), keep=()
        )
        label = _LABEL * (content[:_BULKY].lstrip()[:1] in (b"{", b"["))
        inner = job.judge(label + _with_quotes(value) if label else content, options)
        if inner.kind.NAME == "json":  # JSON Lines, whose white space could not go here
            return exact(value) if room is None else self._start_of(value, content, room)
        if room is None and inner.kind.NAME in _READ_WHOLE:
            is_main = value.size > _MAIN_SHARE * len(job.output.text) and not (job.options.budget or job.options.goal)
            return Part([value.span], 0, []) if is_main and estimate(job.output.text) <= CEILING else exact(value)
        inner = inner._replace(limit=job.limit if room is None else Limit(*[int(room * 0.9) - MARKER] * 3))
        chosen = (inner.kind.narrow(inner) if goal else None) or inner.kind.tidy(inner) or inner.kind.select(inner)
        spans = [found for span in merged([*chosen.spans, *inner.pinned_spans]) for found in inner.output.locate(span)]
        part = _located(value, [(max(start - len(label), 0), end - len(label)) for start, end in spans])
        return part if room is None or part.tokens <= room else self._start_of(value, content, room)

    def _start_of(self, value: Value, content: bytes, room: float) -> Part:
        room -= opened(value).tokens + _SHORT_MARKER
        sample = value.data[value.start + 1 : min(value.end - 1, value.start + 1 + max(1, int(4 * room)))]
        end = min(int(len(sample) * room / max(estimate(sample), 1)), len(content))
        spans = windows(content, [(0, end)]) if end > 0 else []
        line_end = content.find(b"\n", spans[0][1] - 1) if spans else -1  # a cut may not join two lines
        return _located(value, [*spans, *[(line_end - 1, line_end + 1)] * (line_end > 0)])


def _with_quotes(string: Value) -> bytes:
    """The content of a string that holds JSON, in which each `\\"` is a quote again, padded on its outer side."""
    plain = string.data[string.start + 1 : string.end - 1].replace(b"\\" * 4, b"____").replace(b'\\\\\\"', b"____")
    view = np.frombuffer(plain.replace(b'\\"', b' "'), np.uint8).copy()
    closing = np.flatnonzero(view == ord('"'))[1::2]
    view[closing - 1], view[closing] = ord('"'), ord(" ")
    return string_view(view.tobytes())


def _splits_quote(string: Value, offset: int) -> bool:
    return offset < string.end - 1 and string.data.startswith(b'\\"', offset - 1)


def _located(string: Value, spans: list[Span]) -> Part:
    """The part that keeps these spans of a string's content."""
    offset = string.start + 1
    spans = merged((a - _splits_quote(string, offset + a), b + _splits_quote(string, offset + b)) for a, b in spans)
    pieces = [string.data[offset + start : offset + end] for start, end in spans]
    markers = sum(MARKER if piece.endswith(b"\\n") else 1 for piece in pieces)
    inside = [(string.origin + offset + start, string.origin + offset + end) for start, end in spans]
    return together([opened(string), Part(inside, estimate(b"".join(pieces)) + markers, [])])


def _repeated(records: list[Value]) -> Iterator[int]:
    """The offsets of the members that never vary, or that are bulky and as in the record above."""
    if len(records) < _LEAST_RECORDS or any(record.opener != b"{" for record in records):
        return
    objects = [{member.name: member for member in Members(record)} for record in records]
    shared = [key for key in objects[0] if all(key in members for members in objects)]
    constant = {key for key in shared if len({members[key].text for members in objects}) == 1}
    for above, members in pairwise(objects):
        same = [
            member
            for key, member in members.items()
            if key in constant or (member.size > _BULKY and key in above and above[key].text == member.text)
        ]
        # A key that only the record above has would be read into this one.
        if above.keys() <= members.keys() and sum(exact(member).tokens for member in same) > 2 * _SHORT_MARKER:
            yield from (member.span[0] for member in same)
    for key in shared:
        if key not in constant:
            yield from _repeated([members[key] for members in objects])
