"""The checker for JSON. A cut is white space, whole items or members, or an honest cut within a string."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from extractor_verify.checker import Rejected, Span, check, cuts
from extractor_verify.members import count_of

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}:,]|[^][{}:,"\s]++')
_SPACE = re.compile(rb"[ \t\r\n]*+")
_STRING_ESCAPE = re.compile(rb"\\(u[0-9a-fA-F]{4}|.)")
_OTHER = "\u00a0"  # stands for an escape that is no letter, in as many bytes as `\t`
_BLOCK = 1 << 18  # limit: bytes of a string whose escapes are replaced at once
_NOT_WHOLE = "the cut is not whole items or members"
# For each opening bracket: a stand-in for a neighbour, the closing bracket, and the name of what it holds.
_CONTENTS = {
    b"[": (b" 0 ", b"]", "item"),
    b"{": (b' "":0 ', b"}", "member"),
}
_SKIMMER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
Gap = tuple[int, int, int]  # where it is in the kept text, and its span of the original


class Cut(NamedTuple):
    gap: Gap
    size: int
    unit: str  # item, member, line or byte
    container: int = -1  # where the array or object that it is cut from opens in the kept text
    record: int = -1  # the same for the nearest object around it that is an item of an array
    after_value: bool = False  # a marker here needs a comma before it
    before_value: bool = False  # or after it
    level: int = 0  # how many strings the JSON that it is cut from stands in


class _Container(NamedTuple):
    opener: bytes
    start: int
    record: int


def check_json(original: bytes, spans: Sequence[Span]) -> list[Cut]:
    """Raise Rejected unless every kept value stands under the keys that it had. Returns the cuts to mark."""
    gaps = []
    removed = 0
    for start, end in cuts(original, spans):
        gaps.append((start - removed, start, end))
        removed += end - start
    kept = b"".join(original[start:end] for start, end in spans)
    if not _parses(kept):
        raise Rejected("the result is not valid JSON")
    gaps.reverse()
    found: list[Cut] = []
    stack = [_Container(b"", -1, -1)]
    previous = b""
    tokens = [(token[0], *token.span()) for token in _TOKEN.finditer(kept)]
    tokens.append((b"", len(kept), len(kept)))
    for index, (token, start, end) in enumerate(tokens):
        while gaps and gaps[-1][0] <= start:
            found += _between(original, gaps.pop(), stack[-1], previous, token)
        inner = []
        while gaps and gaps[-1][0] < end:
            inner.append(gaps.pop())
        if inner:
            if not token.startswith(b'"') or tokens[index + 1][0] == b":":
                raise Rejected.at(original, inner[0][1], "the cut falls inside a key, a number or a literal")
            found += _within(original, inner, start + 1, end - 1)
        if token in (b"[", b"{"):
            is_record = token == b"{" and stack[-1].opener == b"["
            record = start if is_record else stack[-1].record
            stack.append(_Container(token, start, record))
        elif token in (b"]", b"}"):
            stack.pop()
        previous = token
    return found


def _between(original: bytes, gap: Gap, within: _Container, previous: bytes, following: bytes) -> list[Cut]:
    """The cut between two tokens, or none for white space.

    The cut text is put between stand-ins for its neighbours. That parses only if it is whole items or members.
    """
    _, start, end = gap
    if _SPACE.fullmatch(original, start, end):
        return []
    opener = within.opener
    if not opener or b":" in (previous, following):
        raise Rejected.at(original, start, _NOT_WHOLE)
    stand_in, closer, unit = _CONTENTS[opener]
    left = {opener: b"", b",": stand_in + b","}.get(previous, stand_in)
    right = {closer: b"", b",": b"," + stand_in}.get(following, stand_in)
    container = b"".join((opener, left, memoryview(original)[start:end], right, closer))
    try:
        count = count_of(container)
    except (ValueError, IndexError, RecursionError):
        raise Rejected.at(original, start, _NOT_WHOLE) from None
    count -= bool(left) + bool(right)
    after_value = previous not in (opener, b",")
    before_value = following not in (closer, b",")
    return [Cut(gap, count, unit, within.start, within.record, after_value, before_value)]


def _within(original: bytes, gaps: list[Gap], start: int, end: int) -> list[Cut]:
    """The cuts in one string, whose content is between `start` and `end` in the kept text."""
    first = gaps[0][1] - (gaps[0][0] - start)
    last = gaps[-1][2] + (end - gaps[-1][0])
    edges = [first]
    for _, low, high in gaps:
        edges += low, high
    edges.append(last)
    pieces = [original[low:high] for low, high in pairwise(edges)]
    if original[first] in b"[{" and inner_json(original[first:last]):
        with suppress(Rejected, ValueError):  # it may still be an honest cut of text
            return _of_inner_json(pieces, gaps, start)
    for piece, low in zip(pieces, edges, strict=False):
        if not _parses(b'"' + piece + b'"'):
            raise Rejected.at(original, low, "the cut splits an escape, or leaves its string")
    view = string_view(original[first:last])
    check(view, _kept_spans(pieces))
    return [_of_text(view, gap, first) for gap in gaps]


def _of_inner_json(pieces: list[bytes], gaps: list[Gap], start: int) -> list[Cut]:
    """The cuts in JSON that stands in a string, checked as JSON. The pieces are in turn kept and cut."""
    decoded = [_decoded(piece) for piece in pieces]
    offsets = list(accumulate(map(len, decoded)))
    outer = dict(zip(offsets[::2], gaps, strict=False))
    found = []
    for cut in check_json(b"".join(decoded), _kept_spans(decoded)):
        record = cut.record + start if cut.record >= 0 else -1
        placed = cut._replace(
            gap=outer[cut.gap[1]],
            container=cut.container + start,
            record=record,
            level=cut.level + 1,
        )
        found.append(placed)
    return found


def _of_text(view: bytes, gap: Gap, origin: int) -> Cut:
    """A cut in a string's text, counted in lines if it is whole lines."""
    low = gap[1] - origin
    high = gap[2] - origin
    starts_line = low == 0 or view[low - 1] == ord("\n")
    ends_line = view[high - 1] == ord("\n")
    if starts_line and (ends_line or high == len(view)) and b"\n" in view:
        lines = view.count(b"\n", low, high - 1) + 1
        return Cut(gap, lines, "line")
    return Cut(gap, high - low, "byte")


def _kept_spans(pieces: list[bytes]) -> list[Span]:
    """The spans of the first piece, the third and so on."""
    edges = [0, *accumulate(map(len, pieces))]
    return [(low, high) for low, high in zip(edges[::2], edges[1::2], strict=True) if low < high]


def inner_json(content: bytes) -> bool:
    """Whether this content of a string is itself JSON."""
    try:
        return _parses(_decoded(content))
    except ValueError:
        return False


def _decoded(content: bytes) -> bytes:
    """Raises ValueError if the content starts or ends within an escape or a character."""
    text: str = json.loads(f'"{content.decode()}"')
    return text.encode()


def string_view(content: bytes) -> bytes:
    """A string's content as text of the same length, in which each escape is one character and `\\n` ends a line."""
    plain = content.replace(b"\\\\", _OTHER.encode()).replace(b"\\n", b"\r\n")  # each backslash now starts an escape
    blocks = []
    start = 0
    while start < len(plain):  # in blocks, as a piece for each escape takes many times its size
        end = plain.find(b"\\", start + _BLOCK)
        if end < 0:
            end = len(plain)
        pieces = _STRING_ESCAPE.split(plain[start:end])
        pieces[1::2] = map(_character, pieces[1::2])
        blocks.append(b"".join(pieces))
        start = end
    return b"".join(blocks)


@lru_cache(maxsize=1 << 14)
def _character(escape: bytes) -> bytes:
    """A character that stands for an escape, in as many bytes as the escape and its backslash."""
    if len(escape) == 1:
        return _OTHER.encode()
    code = int(escape[1:], 16)
    if 0xDC00 <= code < 0xE000:  # the second half of a surrogate pair must stay with the first
        base = "\u0301"
    elif code < 0xA0 or 0xD800 <= code < 0xDC00:
        base = _OTHER
    else:
        base = chr(code)
    padding = "\u0301\u0301" if base < "\u0800" else "\u20d0"  # combining marks
    return (base + padding).encode()


def _parses(text: bytes) -> bool:
    try:
        _SKIMMER.decode(text.decode("latin-1"))
    except (ValueError, RecursionError):
        return False
    return True
