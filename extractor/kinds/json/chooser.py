"""Fits a JSON value into some room. An object shares it among its members; many records give an overview."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, islice, pairwise

from extractor.core.outcome import EMPTY_SETTING, failure_words
from extractor.core.tokens import estimate
from extractor.kinds.json.briefs import briefs, rank
from extractor.kinds.json.parts import MARKER, Part, Tidier, exact, opened, together
from extractor.kinds.json.records import Lines, Members, Records, Value, columns
from extractor.kinds.overview import Overview

_FEW_ITEMS, _FEW_MEMBERS, _MOST_MEMBERS = 12, 60, 2000  # guess: up to so many, each gets a share
_SMALL = 120  # guess: bytes of a member that is kept whole or not at all
_LEAST = 40  # guess: tokens for a scrap of a value that still says something
_SMALL_SHARE, _BRIEF_SHARE, _RECORD_SHARE = 0.6, 0.8, 0.2  # guess: of the room, for small members, briefs, one record
_FAILED_RECORD, _FAILED_SHARE = 150, 0.6  # guess: tokens set aside for each failed record, and the most for all
_CAUSES = 4  # guess: failed lines of JSON Lines that get context, and the lines of it
_FAILED_WEIGHT = 4  # guess: shares for a value that holds a failure
_BULKY_RECORD = 400  # guess: bytes of a record that is better shown in brief than few of them in full
_LEAST_BRIEF, _USUAL_BRIEF = 12, 80  # guess: tokens of a record's name and marker, and of its main members
_REACH = 20_000  # limit: bytes of a value in which a failure is looked for


class Chooser(Tidier):
    def fit(self, value: Value, room: float) -> Part | None:
        """The most telling part of a value within `room`; None if nothing of it fits."""
        if part := self.whole(value, room):
            return part
        frame = opened(value, MARKER)
        if value.opener not in (b'"', b"[", b"{") or room < frame.tokens:
            return None
        if value.opener == b'"':
            return self.text(value, room)
        inner = self.some_records(Members(value), room - frame.tokens, value.opener == b"{")
        return together([frame, inner])

    def some_records(self, records: Records, room: float, keyed: bool = False) -> Part:
        """The most telling part of these members, items or lines within `room`."""
        count = len(records)
        if room < _LEAST / 4:
            return together([])
        if keyed and count <= _MOST_MEMBERS:
            sorts = {value.opener if value.opener in b'"[{' else b"" for value in islice(records, _FEW_MEMBERS)}
            if count <= _FEW_MEMBERS or len(sorts) > 1:
                return self.shared(sorted(records, key=rank), room)
        elif count <= _FEW_ITEMS:
            return self.shared(list(records), room, MARKER / 2)
        return self._overview(records, room, keyed)

    def shared(self, values: Sequence[Value], room: float, marker: float = 0) -> Part:
        """Small values whole, in the order given. Large ones share the rest, and pass on what they don't need."""
        large = [value for value in values if value.size > _SMALL]
        small = [exact(value) for value in values if value.size <= _SMALL]
        parts, small = _affordable(small, room * (_SMALL_SHARE if large else 1))
        room -= together(parts).tokens
        weights = {value.span: _FAILED_WEIGHT if self._has_failure(value) else 1 for value in large}
        large = sorted(large, key=lambda value: -weights[value.span])[: int(room // _LEAST) + 1]
        shares = sum(weights[value.span] for value in large)
        for value in sorted(large, key=lambda value: value.size / weights[value.span]):
            if part := self.fit(value, room * weights[value.span] / shares - marker):
                parts.append(part)
                room -= part.tokens
            shares -= weights[value.span]
        return together([*parts, *_affordable(small, room)[0]])

    def _has_failure(self, value: Value) -> bool:
        text = value.data[value.key : min(value.end, value.key + _REACH)]
        return any(not re.compile(EMPTY_SETTING).match(text, at) for at in failure_words(text))

    def _overview(self, records: Records, room: float, keyed: bool) -> Part:
        """The records that stand out, whole; and in brief as many others as can be named."""
        overview = Overview(len(records), columns(records))
        summary = overview.summary("members" if keyed else "items", room)
        order, failed = overview.rows(), set(overview.failures())
        if isinstance(records, Lines):  # events in order, where those just before a failure tell its cause
            causes = [row - step for row in overview.failures()[:_CAUSES] for step in range(1, min(row, _CAUSES) + 1)]
            order = list(dict.fromkeys([*order[: len(failed) + _CAUSES], *causes, *order]))
        for_failed = min(len(failed) * _FAILED_RECORD, room * _FAILED_SHARE)
        parts = self._briefs(records, order, min(room * _BRIEF_SHARE, room - for_failed - _FAILED_RECORD), keyed)
        left = room - estimate(summary.encode()) - together(parts.values()).tokens
        left -= MARKER * sum(row + 1 not in parts for row in parts)
        most, refused = max(min(room * _RECORD_SHARE, left / (len(failed) + 2)), 2 * _LEAST), 0
        for row in dict.fromkeys(chain(order, range(min(len(records), int(room)) * bool(self.job.options.budget)))):
            freed = parts[row].tokens if row in parts else MARKER * ((row - 1 in parts) + (row + 1 in parts) - 1)
            value, allowed = records[row], min(most, left + freed)
            # A record that is shown in brief is not worth showing in scraps, nor is any once the room runs out.
            in_scraps = not parts or (allowed == most and (row not in parts or row in failed or refused < 2))
            if part := self.fit(value, allowed) if in_scraps else self.whole(value, allowed):
                parts[row], left = part, left + freed - part.tokens
            refused += not part or part.spans != [value.span]
            if not part and refused > _FEW_ITEMS:
                break
        return self._with_gaps(records, parts, summary)._replace(tokens=room - left)

    def _with_gaps(self, records: Records, parts: dict[int, Part], summary: str) -> Part:
        """The parts as one, with the summary in the largest gap, and no gap that is smaller than its marker."""
        gaps = [range(a + 1, b) for a, b in pairwise([-1, *sorted(parts), len(records)]) if b > a + 1]
        tiny = [gap for gap in gaps if len(gap) * records.size < 2 * MARKER * len(records)]
        fillings = [exact(value) for gap in tiny for value in map(records.__getitem__, gap) if value.size < 3 * MARKER]
        widest = max(gaps, key=len, default=None)
        notes = [(records[widest[len(widest) // 2]].span[0], summary)] if widest and summary else []
        return together([*parts.values(), *fillings, Part([], 0, notes)])

    def _briefs(self, records: Records, order: list[int], room: float, keyed: bool) -> dict[int, Part]:
        """Briefs of all records, if their names fit; or else, if they are bulky, of the first in `order`."""
        shorten, found = partial(self.fit, room=_LEAST), {}
        if len(records) * _LEAST_BRIEF <= room:
            found = briefs(dict(enumerate(records)), room, shorten, unnamed=keyed)
        if not found and records.size > _BULKY_RECORD * len(records):
            rows = order[: int(room // _USUAL_BRIEF)]
            found = briefs({row: records[row] for row in rows}, room - MARKER * len(rows), shorten, unnamed=True)
        return found


def _affordable(parts: list[Part], room: float) -> tuple[list[Part], list[Part]]:
    """The parts that fit, taken in order, and the others."""
    taken, others = list[Part](), list[Part]()
    for part in parts:
        (taken if part.tokens <= room else others).append(part)
        room -= part.tokens * (part.tokens <= room)
    return taken, others
