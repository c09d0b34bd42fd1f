"""Makes one JSON document of what is nearly one, with every value where it was. Only the chooser ever sees it."""

import re
from functools import cache
from typing import NamedTuple

from extractor.core.output import Output, per_output
from extractor.core.structure import json_line
from extractor.kinds.spans import without
from extractor_verify import Span
from extractor_verify.document import Document
from extractor_verify.members import DEEPEST

_MOST_OTHERS, _OTHERS_SHARE = 60, 0.3  # guess: more lines or bytes around the values make it a log
_LABEL = 200  # guess: bytes that may stand before a value in its line
_TAIL = 1000  # limit: strings passed in the search for where a value was cut off
_NOT_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))
_CLOSERS = bytes.maketrans(b"[{", b"]}")
_WORDS = {b"None": b"null", b"True": b"true", b"False": b"false"}


class Mended(NamedTuple):
    document: Document  # an array of the values, each of which stands one byte later than in the output
    others: list[Span]  # the text outside them


@cache
def _value() -> re.Pattern[bytes]:
    opening = rb"""[\[{]\s*+(?:[\[{(]|"[^"\n]*+"|'[^'\n]*+'|-?[\d.]++\s*[,\n]|[\w.]++\(|'|")"""
    further = rb"\n[ \t\]}].*+|(?<=\n\})\n\{(?=\n)|(?<=\n\])\n\[(?=\n)"  # a line of this value, or the next value
    return re.compile(rb"[^\[{\n]{0,%d}+(?<![\w\])])(?=%s)(.*+(?:%s)*+)" % (_LABEL, opening, further))


@cache
def _unlike_json() -> re.Pattern[bytes]:
    plain = rb"""(?:[\s\d,:\[\]{}.+-]++|(?<=\d)e|'[^'"\\\n]*+'|None|True|False)*+"""
    strings = rb"""b?'(?:[^'\\\n]++|\\.)*+'|b?"(?:[^"\\\n]++|\\.)*+\""""
    call = rb"[\w.]++\((?:%s|[^()'\"]++|\((?:%s|[^()'\"]++|\([^()]*+\))*+\))*+\)" % (strings, strings)
    return re.compile(rb"%s(%s|%s|<[^<>]*+>|\w\w++|[()])" % (plain, strings, call))


@per_output
def mended(output: Output) -> Mended | None:
    """One document of JSON or a Python literal that is among a few other lines, repeated or cut off; or None."""
    if not re.search(rb"[\[{]", output.text[: _MOST_OTHERS * _LABEL]):
        return None
    text, values, position = output.text, list[Span](), 0
    for _ in range(_MOST_OTHERS):
        if (value := _value().match(text, position)) and len(value[1]) > _LABEL:
            values.append(value.span(1))
            position = value.end()
        position = text.find(b"\n", position) + 1 or len(text)
    if position < len(text) or sum(end - start for start, end in values) < (1 - _OTHERS_SHARE) * len(text):
        return None
    text = text.replace(b"\n}\n{\n", b"\n},{\n").replace(b"\n]\n[\n", b"\n],[\n")
    view = bytearray(b"[" + b" " * len(text))
    for start, end in values:
        is_python = re.match(rb"[^\"]{0,%d}?['(]" % _LABEL, text[start : start + _LABEL])
        view[start + 1 : end + 1] = _from_python(text, start, end) if is_python else memoryview(text)[start:end]
        view[end + 1 : end + 2] = b"," * (end < values[-1][1]) or view[end + 1 : end + 2]
    del text
    end, closers = _cut_off(view)
    view[end:] = closers
    document = json_line(bytes(view)) or json_line(re.sub(rb",(?=\s*+[\]}])", b" ", view))  # trailing commas
    others = without([(0, len(output.text))], ((min(start, end - 1), min(stop, end - 1)) for start, stop in values))
    return Mended(document, others) if document and sum(b - a for a, b in others) < _OTHERS_SHARE * end else None


def _from_python(text: bytes, origin: int, end: int) -> bytearray:
    """A Python literal as JSON of the same length. An object such as `Decimal('1.5')` becomes a string."""
    view, position = bytearray(memoryview(text)[origin:end]).replace(b"'", b'"'), origin
    while odd := _unlike_json().match(text, position, end):
        position, place = odd.end(), slice(odd.start(1) - origin, odd.end() - origin)
        if odd[1] in (b"(", b")"):
            view[place] = b"[" if odd[1] == b"(" else b"]"
        else:
            inside = odd[1][1:-1].replace(b"\\\\", b"__").replace(b'"', b"'").replace(b"\n", b" ")
            view[place] = b'"' + re.sub(rb"\\(?![nt])", b"_", inside) + b'"'
    for word, spelled in _WORDS.items():
        view = view.replace(word, spelled)
    return view.replace(b",]", b" ]")


def _cut_off(view: bytearray) -> tuple[int, bytes]:
    """Where the last whole member ends, and the brackets that are open there."""
    plain = view.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in view else view
    end, quotes = len(plain), plain.count(b'"')
    if not quotes % 2 and (closers := _closers(plain)) == b"]":
        return end, closers
    for _ in range(_TAIL):
        comma = max(plain.rfind(b",", 0, end), 1)
        end, quotes = comma, quotes - plain.count(b'"', comma, end)
        if not quotes % 2:
            break
        end, quotes = plain.rfind(b'"', 0, end), quotes - 1
    return end, _closers(plain[:end])


def _closers(plain: bytearray) -> bytes:
    """The brackets that would close those that are open, in order."""
    brackets = b"".join(plain.translate(None, _NOT_BRACKETS).replace(b'""', b"").split(b'"')[::2])
    for _ in range(DEEPEST):
        brackets, before = brackets.replace(b"[]", b"").replace(b"{}", b""), brackets
        if brackets == before:
            break
    return brackets[::-1].translate(_CLOSERS)
