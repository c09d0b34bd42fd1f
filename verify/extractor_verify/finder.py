"""Finds which lines of an original a reduced text kept. It need not be trusted, as the checker checks its answer."""

from bisect import bisect_left
from collections.abc import Callable
from io import BytesIO
from operator import itemgetter

from extractor_verify.checker import Rejected, Span, merged
from extractor_verify.trims import find_in_line, why_missing

Within = Callable[[bytes, bytes], list[Span] | None]
_CHOICES = 16  # places tried for a line that repeats; a bound keeps the search linear


def find_spans(original: bytes, kept: bytes, within: Within = find_in_line) -> list[Span]:
    """Spans that spell `kept`, preferring whole lines and adjacent ones. `within` finds a trimmed line."""
    if not kept:
        return []
    wanted = kept.removesuffix(b"\n").split(b"\n")
    search = _Search(original, wanted, within)
    latest = search.latest(prefer_whole=True)
    if len(latest) < len(wanted):  # a trimmed line can equal a whole one that lies too far back
        latest = search.latest(prefer_whole=False)
    if len(latest) < len(wanted):
        index = len(wanted) - len(latest) - 1
        line = wanted[index]
        shown = line[:100].decode(errors="replace")
        raise Rejected(f"line {index + 1} of the result, {shown!r}, {why_missing(original, line)}")
    return search.earliest(latest[::-1])


class _Search:
    """Lines are named by the offset at which they start."""

    def __init__(self, original: bytes, wanted: list[bytes], within: Within) -> None:
        self.size = len(original)
        if original and not original.endswith(b"\n"):
            original += b"\n"
        self.original = original
        self.wanted = wanted
        self.within = within
        self.places: dict[bytes, list[int]] = {line + b"\n": [] for line in wanted}
        offset = 0
        for line in BytesIO(original):
            if line in self.places:
                self.places[line].append(offset)
            offset += len(line)

    def latest(self, prefer_whole: bool) -> list[int]:
        """The last possible place of each kept line, from the last line backwards. It stops at a line with no place."""
        found: list[int] = []
        limit = len(self.original)
        for part in reversed(self.wanted):
            places = self.places[part + b"\n"]
            before = bisect_left(places, limit)
            whole = places[before - 1] if before else -1
            if prefer_whole and before:
                limit = whole
            elif (limit := self._last_holding(part, whole, limit)) < 0:
                break
            found.append(limit)
        return found

    def _last_holding(self, part: bytes, whole: int, limit: int) -> int:
        """The last line before `limit` that is the line `whole` or that the part is a trim of, or -1."""
        while limit > 0:
            start = self.original.rfind(b"\n", 0, limit - 1) + 1
            if start == whole or self.within(self.original[start : limit - 1], part) is not None:
                return start
            limit = start
        return -1

    def earliest(self, latest: list[int]) -> list[Span]:
        """The spans of all kept lines.

        Each step takes the longest run of adjacent lines after which the remaining lines can still be matched.
        """
        spans: list[Span] = []
        index = position = 0
        while index < len(self.wanted):
            part = self.wanted[index]
            places = self.places[part + b"\n"]
            first = bisect_left(places, position)
            choices = [*places[first : first + _CHOICES], latest[index]]
            runs = [self._run(index, choice, latest) for choice in choices]
            count, start, end = max(runs, key=itemgetter(0))
            if count:
                spans.append((start, end))
                index += count
            else:
                pieces = self._trimmed(part, position) or self._trimmed(part, latest[index])
                spans += pieces
                end = pieces[-1][1]
                index += 1
            position = end
        return merged((start, min(end, self.size)) for start, end in spans)

    def _trimmed(self, part: bytes, start: int) -> list[Span]:
        """The spans of a line that spell the part, and then its line end. Empty if the part is no trim of it."""
        end = self.original.index(b"\n", start)
        pieces = self.within(self.original[start:end], part)
        if pieces is None:
            return []
        return [*((start + low, start + high) for low, high in pieces), (end, end + 1)]

    def _run(self, index: int, start: int, latest: list[int]) -> tuple[int, int, int]:
        """How many kept lines from `index` on stand whole at `start`, and where they start and end."""
        following = index
        end = start
        while following < len(self.wanted) and end <= latest[following]:
            line = self.wanted[following] + b"\n"
            if not self.original.startswith(line, end):
                break
            following += 1
            end += len(line)
        return following - index, start, end
