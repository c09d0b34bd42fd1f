"""A JSON document as byte offsets. Values are sliced from the source, so they keep their spelling."""

import json
from bisect import bisect_left, bisect_right
from operator import itemgetter
from typing import Any

from extractor_verify.checker import Span, merged
from extractor_verify.members import Members, end_of, skip_space


class NotJson(ValueError):
    pass


class Document:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._members: dict[int, Members] = {}
        start = skip_space(data, 0)
        try:
            self.root = start, end_of(data, start, 0, self._members)
        except (ValueError, IndexError, RecursionError) as error:
            raise NotJson(str(error)) from None
        if skip_space(data, self.root[1]) < len(data):
            raise NotJson("there is text after the value")

    def members(self, start: int) -> Members:
        """The items or members of the array or object that opens at `start`."""
        if start not in self._members:
            self._members[start] = Members(self.data, start, 0, self._members)
        return self._members[start]

    def key(self, start: int, value: int) -> Any:
        """The name of the member at `start`, or "" for an array's item."""
        if value == start:
            return ""
        key = self.data[start:value].rstrip().removesuffix(b":")
        return json.loads(key.decode(errors="replace"))

    def closure(self, wanted: list[Span]) -> list[Span]:
        """The wanted spans with the keys, brackets and commas that they need to parse, and no white space."""
        spans: list[Span] = []
        self._close(*self.root, merged(wanted), spans)
        return merged(spans)

    def _close(self, start: int, end: int, wanted: list[Span], spans: list[Span]) -> None:
        """Adds to `spans` what is kept of the value between `start` and `end`."""
        data = self.data
        if data[start] not in b'"[{':
            spans.append((start, end))
            return
        inside = _clipped(wanted, start + 1, end - 1)
        spans += (start, start + 1), (end - 1, end)
        if data[start] == ord('"'):
            spans += inside
            return
        previous = 0  # where the last kept member ends
        for low, high in inside:
            if high <= previous:
                continue
            for key, value, last in self.members(start).after(max(low, previous)):
                if key >= high:
                    break
                if previous:
                    comma = data.index(b",", previous)
                    spans.append((comma, comma + 1))
                if key < value:
                    colon = data.rindex(b":", key, value)
                    key_end = data.rindex(b'"', key, colon) + 1
                    spans += (key, key_end), (colon, colon + 1)
                self._close(value, last, inside, spans)
                previous = last


def _clipped(spans: list[Span], start: int, end: int) -> list[Span]:
    """The parts of these increasing spans that lie between two offsets."""
    first = bisect_right(spans, start, key=itemgetter(1))
    beyond = bisect_left(spans, (end,))
    return [(max(low, start), min(high, end)) for low, high in spans[first:beyond]]
