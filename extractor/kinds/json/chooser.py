"""Spend a budget on a JSON tree, the most telling values first."""

import heapq
import re
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from extractor import kinds
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import WriterFailed
from extractor.core.structure import document, json_line
from extractor.core.tokens import estimate
from extractor.kinds.json.oddities import RARE, odd_records
from extractor.kinds.json.records import line_batches, member_batches, named_lines, named_members
from extractor.kinds.selection import MARKER_TOKENS, clipped
from extractor_verify import Span, merged
from extractor_verify.document import Document
from extractor_verify.members import Item
from extractor_verify.structure import string_view

_DEFAULT_TOKENS = 2500
_SHORT_ARRAY, _SMALL_OBJECT, _FIRST = 12, 60, 3
_SMALL_VALUE, _LONG_STRING, _MOST_ODD = 500, 600, 25
_SPACE = re.compile(rb'("(?:[^"\\]++|\\.)*+")|\s++')
_TELLING_KEY = re.compile(r"(?i)err|fail|status|message|total|count|next|page|cursor|more|name|^id$|summary|reason")
_TELLING_HEADER = re.compile(rb"(?i)(?:link|location|retry-after|[\w-]*(?:total|page|cursor)[\w-]*):")
_ALARM = re.compile(rb'(?i)(?:error|fail|exception)(?!\w{0,30}": ?(?:false|null|0\b))')
_SMALL_MAP, _BULKY = 6000, range(100, 20_000)  # bytes
_FILLER = 6  # the rank from which values only use up a budget


class _Value(NamedTuple):
    rank: float  # lower first
    order: int
    whole: Document
    origin: int  # of `whole` in the output: 0, or the start of a line of JSON Lines
    start: int
    end: int
    overhead: float  # tokens for its key, its comma and a marker beside it


class Chooser:
    def __init__(self, output: Output, ask: Options, pinned: list[Span]) -> None:
        self.output, self.ask = output, ask
        self.wanted = list(pinned)
        self.room = (ask.budget or _DEFAULT_TOKENS) - sum(estimate(output.text[a:b]) + 4.0 for a, b in pinned)
        self.waiting: list[_Value] = []
        self.order = count()

    def choose(self) -> list[Span]:
        if whole := document(self.output):
            self._take(_Value(0, 0, whole, 0, *whole.root, 0))
        else:
            self._take_lines()
        self._take_waiting(float("inf"))
        return merged(self.wanted)

    def _take_waiting(self, rank: float) -> None:
        while self.waiting and self.waiting[0].rank <= rank and self.room > 0:
            self._take(heapq.heappop(self.waiting))

    def _take_lines(self) -> None:
        output = self.output
        self.room -= MARKER_TOKENS
        headed = output.text.startswith(b"HTTP/")
        short = headed or len(output) <= _SHORT_ARRAY
        ranks, taken = self._ranks(len(output), len(output.text), line_batches(output), short), set[int]()
        if headed:
            ranks |= {line: -3 for line in ranks if _TELLING_HEADER.match(output.line(line))}
        if self.ask.goal:
            ranks |= named_lines(output, self.ask.goal)
        for index, rank in sorted({**ranks, len(output) - 1: -2.0}.items(), key=lambda item: item[1]):
            self._take_waiting(rank)
            line, origin, room = output.line(index), output.starts.item(index), self.room
            overhead = 1 + (MARKER_TOKENS + 1) * taken.isdisjoint((index - 1, index + 1))
            if len(line) > _SMALL_VALUE and (whole := json_line(line)):
                self._take(_Value(rank, 0, whole, origin, *whole.root, overhead))
            else:
                spans = clipped(output, index)
                self._spend(sum(estimate(output.text[a:b]) for a, b in spans) + overhead, spans)
            if self.room < room:
                taken.add(index)

    def _take(self, value: _Value) -> None:
        data, start, end = value.whole.data, value.start, value.end
        opener = data[start : start + 1]
        small = opener not in b'"[{' or end - start <= (_LONG_STRING if opener == b'"' else _SMALL_VALUE)
        if small and (opener not in b"[{" or data.count(b",", start, end) < _SMALL_OBJECT):
            cost = estimate(_SPACE.sub(rb"\1", data[start:end])) + value.overhead
            if self._spend(cost, [(value.origin + start, value.origin + end)]) or end - start < 100:
                return
        # A scrap of a value is better than nothing only while there is little else.
        least = 3 if value.rank < RARE else 7 if value.rank < _FILLER else 20
        if self.room < value.overhead + least * MARKER_TOKENS or opener not in b'"[{':
            return
        if opener == b'"':
            self._take_string(value)
        elif self._spend(value.overhead + MARKER_TOKENS + 2, [(value.origin + start, value.origin + start + 1)]):
            self._open(value)

    def _spend(self, cost: float, spans: list[Span]) -> bool:
        if cost > self.room:
            return False
        self.room -= cost
        self.wanted += spans
        return True

    def _open(self, value: _Value) -> None:
        whole, members = value.whole, value.whole.members(value.start)
        is_array = whole.data[value.start] == ord("[")
        size = value.end - value.start
        short = len(members) <= (_SHORT_ARRAY if is_array else _SMALL_OBJECT) or (not is_array and size <= _SMALL_MAP)
        if short and not is_array:
            ranks = {index: _member_rank(whole, member) for index, member in enumerate(members)}
        else:
            ranks = self._ranks(len(members), size, member_batches(whole.data, members), short)
        if self.ask.goal and len(members) > 1:
            ranks |= named_members(whole.data, members, self.ask.goal)
        for index, rank in sorted(ranks.items()):
            key_start, start, end = members[index]
            key = estimate(whole.data[key_start:start])
            apart = index > 0 and ranks.get(index - 1, 99) > rank and (is_array or self.ask.budget or not short)
            marker = (MARKER_TOKENS - 1 + 2 * (not is_array)) * bool(apart)
            inherited = value.rank + 0.05 + rank
            if (
                short and not is_array
            ):  # a record that was worth opening gets its small fields before the next is opened
                inherited = value.rank + (rank / 4 + 0.05 if rank >= 1 else rank / 100 - 0.01)
            heapq.heappush(
                self.waiting, _Value(inherited, next(self.order), whole, value.origin, start, end, key + marker)
            )

    def _ranks(self, items: int, size: int, batches: Iterable[list[Any]], short: bool) -> dict[int, float]:
        """Of an array's items, which take `size` bytes. Those that get none are cut."""
        fitting = int(self.room * 8 * items / size) if self.ask.budget else 0
        ranks: dict[int, float] = {index: _FILLER + index / 20 for index in range(min(items, fitting))}
        ranks |= {index: 2 + index / 20 if index else 0.5 for index in range(items if short else _FIRST)}
        if not short:
            ranks[items - 1] = 2.5
        if items > 1:
            odd = sorted(odd_records(batches).items(), key=lambda item: item[1])
            for index, rank in odd[: self.ask.budget or _MOST_ODD]:
                ranks[index] = min(rank, ranks.get(index, rank))
        return ranks

    def _take_string(self, value: _Value) -> None:
        """A long string is an output in its own right, most often a log."""
        origin = value.origin + value.start + 1
        inner = Output(string_view(value.whole.data[value.start + 1 : value.end - 1]))
        share = int((self.room - value.overhead) * (0.6 if self.waiting else 0.9))
        spans = [(0, len(inner.text))]
        size = estimate(inner.text)
        if size > min(share, 300) and inner.text.strip():
            budget = share if self.ask.budget else None
            try:
                spans = kinds.write(inner, self.ask._replace(budget=budget)).spans
            except WriterFailed:  # source or prose, which stays whole unless it does not fit
                if size > share and not self.ask.budget:
                    self.room += size
        located = [
            (origin + start, origin + end) for span in spans if span[0] < span[1] for start, end in inner.locate(span)
        ]
        cost = sum(estimate(self.output.text[start:end]) + MARKER_TOKENS for start, end in located)
        if not self._spend(cost + value.overhead, [(origin - 1, origin), *located]):
            self._spend(value.overhead + MARKER_TOKENS, [(origin - 1, origin)])


def _member_rank(whole: Document, member: Item) -> float:
    """A record's plain bulk, such as a description or its author's links, waits for the other records' fields."""
    start, value, end = member
    if _TELLING_KEY.search(whole.key(start, value)):
        return end - value > _BULKY.start
    if end - value <= _BULKY.start or whole.data[value] == ord("["):
        return 0.5 + (end - value > _BULKY.start) / 2
    return 5.5 if end - value in _BULKY and not _ALARM.search(whole.data, value, end) else 1.5
