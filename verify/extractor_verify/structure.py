"""The checker for JSON. A cut is white space, whole items or members, or an honest cut within a string."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from extractor_verify.checker import Rejected, Span, check, cuts
from extractor_verify.members import count_of

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}:,]|[^][{}:,"\s]++')
_SPACE = re.compile(rb"[ \t\r\n]*+")
_STRING_ESCAPE = re.compile(rb"\\(u[0-9a-fA-F]{4}|.)")
_OTHER = "\u00a0"  # stands for an escape that is no letter, in as many bytes as `\t`
_BLOCK = 1 << 18
_SKIMMER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
Gap = tuple[int, int, int]  # where it is in the kept text, and its span of the original


class Cut(NamedTuple):
    gap: Gap
    size: int
    unit: str  # item, member, line or byte
    container: int = -1  # where the array or object that it is cut from opens in the kept text
    after_value: bool = False  # a marker here needs a comma before it
    before_value: bool = False  # or after it


def check_json(original: bytes, spans: Sequence[Span]) -> list[Cut]:
    """Raise Rejected unless every kept value stands under the keys that it had. Returns the cuts to mark."""
    gaps, removed = [], 0
    for start, end in cuts(original, spans):
        gaps.append((start - removed, start, end))
        removed += end - start
    kept = b"".join(original[start:end] for start, end in spans)
    if not _parses(kept):
        raise Rejected("the result is not valid JSON")
    gaps.reverse()
    found: list[Cut] = []
    stack, previous = [(b"", -1)], b""
    tokens = [(token[0], *token.span()) for token in _TOKEN.finditer(kept)] + [(b"", len(kept), len(kept))]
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
            stack.append((token, start))
        elif token in (b"]", b"}"):
            stack.pop()
        previous = token
    return found


def _between(original: bytes, gap: Gap, within: tuple[bytes, int], previous: bytes, following: bytes) -> list[Cut]:
    """Put the cut text between stand-ins for its neighbours: that parses only if it is whole items."""
    (_, start, end), (opener, container) = gap, within
    if _SPACE.fullmatch(original, start, end):
        return []
    stand_in, closer, unit = (b" 0 ", b"]", "item") if opener == b"[" else (b' "":0 ', b"}", "member")
    after_value, before_value = previous not in (opener, b","), following not in (closer, b",")
    left = b"" if previous == opener else stand_in + b"," * (previous == b",")
    right = b"" if following == closer else b"," * (following == b",") + stand_in
    count = _count(b"".join((opener, left, memoryview(original)[start:end], right, closer))) if opener else None
    if count is None or b":" in (previous, following):
        raise Rejected.at(original, start, "the cut is not whole items or members")
    return [Cut(gap, count - bool(left) - bool(right), unit, container, after_value, before_value)]


def _count(container: bytes) -> int | None:
    try:
        return count_of(container)
    except (ValueError, IndexError, RecursionError):
        return None


def _within(original: bytes, gaps: list[Gap], start: int, end: int) -> list[Cut]:
    """Cuts in one string obey the rules for text. `start` and `end` bound its content in the kept text."""
    first, last = gaps[0][1] - (gaps[0][0] - start), gaps[-1][2] + (end - gaps[-1][0])
    edges = [first, *(edge for _, low, high in gaps for edge in (low, high)), last]
    for low, high in pairwise(edges):
        if not _parses(b'"' + original[low:high] + b'"'):
            raise Rejected.at(original, low, "the cut splits an escape, or leaves its string")
    view = string_view(original[first:last])
    pieces = zip(edges[::2], edges[1::2], strict=True)
    check(view, [(low - first, high - first) for low, high in pieces if low < high])
    found = []
    for at, low, high in gaps:
        lines = view.count(b"\n", low - first, high - first) + (high == last and not view.endswith(b"\n"))
        whole = (low == first or view[low - first - 1] == 10) and (view[high - first - 1] == 10 or high == last)
        found.append(Cut((at, low, high), *((lines, "line") if whole and b"\n" in view else (high - low, "byte"))))
    return found


def string_view(content: bytes) -> bytes:
    """A string's content as text of the same length, in which each escape is one character and `\\n` ends a line."""
    plain = content.replace(b"\\\\", _OTHER.encode()).replace(b"\\n", b"\r\n")  # each backslash now starts an escape
    blocks, start = [], 0
    while start < len(plain):  # in blocks, as a piece for each escape takes many times its size
        end = plain.find(b"\\", start + _BLOCK) % (len(plain) + 1)
        pieces = _STRING_ESCAPE.split(plain[start:end])
        pieces[1::2] = map(_character, pieces[1::2])
        blocks.append(b"".join(pieces))
        start = end
    return b"".join(blocks)


@lru_cache(maxsize=1 << 14)
def _character(escape: bytes) -> bytes:
    if len(escape) == 1:
        return _OTHER.encode()
    code = int(escape[1:], 16)
    base = "\u0301" if 0xDC00 <= code < 0xE000 else _OTHER if code < 0xA0 or 0xD800 <= code < 0xDC00 else chr(code)
    return (base + ("\u0301\u0301" if base < "\u0800" else "\u20d0")).encode()  # padded with combining marks


def _parses(text: bytes) -> bool:
    try:
        _SKIMMER.decode(text.decode("latin-1"))
    except (ValueError, RecursionError):
        return False
    return True
