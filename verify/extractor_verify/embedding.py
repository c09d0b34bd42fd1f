"""Finds reduced JSON in its original, even if a filter has parsed it and written it out in another spelling."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from extractor_verify.checker import Rejected, Span, check
from extractor_verify.document import Document, NotJson
from extractor_verify.finder import find_spans
from extractor_verify.members import Members
from extractor_verify.structure import string_view

_GROWTH = 100  # more than indentation and escapes add. It keeps a long value from being read for each short one
_OPENING = 2000  # guess: bytes of a value whose words are looked for first
_MOST_KEYS = 50  # limit: members of an object under which a result is looked for
_RESPELLED = rb"\\(?:u....|.)|-?\d+[.eE][-+.\deE]*|Infinity|\w{65,}"  # or cut, as a very long word may be


def find_json_spans(original: Document, kept: bytes) -> list[Span]:
    """The spans of the original that hold the kept values. Raises Rejected."""
    try:
        part = Document(kept)
    except NotJson as error:
        raise Rejected(f"the original is JSON, so the result must be valid JSON too: {error}") from None
    for trimming in False, True:
        search = _Embedding(original, part, trimming)
        wanted = search.anywhere(original.root)
        if wanted:
            return original.closure(wanted)
    missing = kept[slice(*search.missing)][:100].decode(errors="replace")
    raise Rejected(
        f"the value {missing} is not at that place in the original: it was added, changed, moved or reordered"
    )


def may_hold(whole: bytes, part: bytes) -> bool:
    """False if the part is surely not in the whole, which spares most candidates a full comparison."""
    if len(part) >= _GROWTH * (len(whole) + 10):
        return False
    return all(word in whole for word in _plain_values(part))


@lru_cache(maxsize=64)
def _plain_values(part: bytes) -> list[bytes]:
    """Words and integers that no JSON writer spells in another way."""
    plain = re.sub(_RESPELLED, b" ", part[:_OPENING])
    if len(part) > _OPENING:  # the last word may be cut off
        plain = plain.rsplit(b" ", 1)[0]
    return re.findall(rb"\w+", plain)[:12]


class _Embedding:
    """Each search is given a value of the original and one of the part. It returns the spans found, or [] for none."""

    def __init__(self, original: Document, part: Document, trimming: bool) -> None:
        """With `trimming`, a string of the part may be a shortened one."""
        self.original = original
        self.part = part
        self.trimming = trimming
        self.missing = part.root  # the last value that was not found

    def anywhere(self, whole: Span, depth: int = 3) -> list[Span]:
        """Looks under the root's keys too, as a filter may return `data["items"]` without what is around it."""
        found = self._find(whole, self.part.root)
        if found or not depth or self.original.data[whole[0]] != ord("{"):
            return found
        missing = self.missing
        for _, value, end in islice(self.original.members(whole[0]), _MOST_KEYS):
            if found := self.anywhere((value, end), depth - 1):
                return found
        self.missing = missing
        return []

    def _find(self, whole: Span, part: Span) -> list[Span]:
        start = whole[0]
        big = self.original.data[start]
        small = self.part.data[part[0]]
        if big not in b"[{" and small not in b"[{":
            return self._scalar(whole, part)
        if big != small:
            return []
        search = self._items if big == ord("[") else self._members
        return search(self.original.members(start), self.part.members(part[0]), [(start, start + 1)])

    def _items(self, big: Members, small: Members, found: list[Span]) -> list[Span]:
        candidates = iter(big)
        for start, _, end in small:
            text = self.part.data[start:end]
            for low, _, high in candidates:
                if not may_hold(self.original.data[low:high], text):
                    continue
                if spans := self._find((low, high), (start, end)):
                    found += spans
                    break
            else:
                self.missing = start, end
                return []
        return found

    def _members(self, big: Members, small: Members, found: list[Span]) -> list[Span]:
        by_key: dict[str, list[Span]] = defaultdict(list)
        for start, value, end in big:
            by_key[self.original.key(start, value)].append((value, end))
        for start, value, end in small:
            self.missing = start, end
            candidates = by_key[self.part.key(start, value)]
            spans: list[Span] = []
            while candidates and not spans:
                # A key may repeat. Its places after the last member found are tried first, to keep the order.
                following = bisect_left(candidates, found[-1]) % len(candidates)
                spans = self._find(candidates.pop(following), (value, end))
            if not spans:
                return []
            found += spans
        return found

    def _scalar(self, whole: Span, part: Span) -> list[Span]:
        start, end = whole
        low, high = part
        if high - low > _GROWTH * (end - start + 10):
            return []
        big = self.original.data[start:end]
        small = self.part.data[low:high]
        if big == small or _meaning(big) == _meaning(small):
            return [whole]
        if not (self.trimming and big[:1] == small[:1] == b'"'):
            return []
        view = string_view(big[1:-1])
        respelled = json.dumps(_meaning(small)[1], ensure_ascii=b"\\u" in big)
        origin = start + 1
        for spelling in small, respelled.encode(errors="replace"):
            with suppress(Rejected):
                spans = _lines_of(view, string_view(spelling[1:-1]))
                return [(start, origin), *((origin + low, origin + high) for low, high in spans)]
        return []


def _lines_of(view: bytes, part: bytes) -> list[Span]:
    """The checked spans of a string's text that spell a shortened one."""
    ended = part
    if part and not part.endswith(b"\n"):
        ended += b"\r\n"
    try:
        spans = find_spans(view, ended)
    except Rejected:  # the string's last line has no line end
        spans = find_spans(view, part)
    check(view, spans)
    return spans


def _meaning(scalar: bytes) -> tuple[bool, object]:
    """What a filter knows of a value once it has parsed it: 1.10 is 1.1, but true is not 1."""
    text = scalar.decode(errors="replace")
    value = json.loads(text, parse_int=lambda digits: digits.replace("-0", "0").encode())
    return isinstance(value, bool), value
