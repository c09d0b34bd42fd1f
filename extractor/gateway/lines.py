"""The lines that a text shows whole, and the runs of them that an earlier text shows too."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import groupby
from typing import NamedTuple

from extractor.core.output import Output
from extractor_verify import Span, merged

LARGEST = 1 << 20  # limit: bytes; more than any context shows of one output
_BEST_VIEWS = 10  # limit: earlier texts in which runs are looked for
_PLACES = 6  # limit: tried for each line, which keeps a million identical lines linear
_LONG_LINE = 9  # guess: bytes; a shorter line, such as a closing brace, starts no run
_LEAST_NUMBERED = 3  # guess: lines
# As written by cat -n and nl, by editors' tools (an arrow, a bar, "L12: ") and by grep -n.
_NUMBER = re.compile(rb" *+L?(\d{1,9}+)(\t|\xe2\x86\x92| ?\| ?|: |[:-](?!\d)|(?<=[ \d]{4})$)")

Numbering = tuple[int, bytes] | None  # a line's number less its index, and what follows the number


class View:
    """The lines of some stretches of an output, each as it was received, line end included."""

    def __init__(self, lines: list[bytes], indexes: Sequence[int], is_file: bool) -> None:
        """`indexes` are the lines' places in the output. Only in a file can a first column be a line number."""
        self.lines = lines
        self.indexes = indexes
        self.contents = self.lines  # without their line numbers
        self.numberings: dict[int, Numbering] = {}  # by position
        if is_file:
            self._find_numbers()
        self.long_lines = frozenset([line for line in self.contents if len(line) >= _LONG_LINE])
        self.size = 2 * sum(map(len, self.lines)) + 200 * len(self.lines) + 500  # roughly, in bytes of memory

    def _find_numbers(self) -> None:
        """Take the line numbers off `contents`. Only numbers that count up line by line are such."""
        self.contents = self.lines.copy()
        found = [(at, match) for at, match in enumerate(map(_NUMBER.match, self.lines)) if match]
        for shift, group in groupby(found, lambda item: int(item[1][1]) - self.indexes[item[0]]):
            stretch = list(group)
            if len(stretch) < _LEAST_NUMBERED:
                continue
            is_tight = any(match[2] == b":" for _, match in stretch)  # then a space after it is the line's own
            for at, match in stretch:
                separator = match[2][:1] if is_tight else match[2]
                self.contents[at] = self.lines[at][match.end(1) + len(separator) :]
                self.numberings[at] = shift, separator


@lru_cache(8)  # an output is looked at when it is new, and again as a target on the next turn
def whole_view(data: bytes, is_file: bool) -> View:
    lines = BytesIO(data).readlines()
    return View(lines, range(len(lines)), is_file)


def view_of(output: Output, stretches: Sequence[Sequence[int]] | None, is_file: bool) -> View:
    """The view of these stretches of lines, or of all."""
    if stretches is None:
        return whole_view(output.data, is_file)
    starts = output.data_starts
    indexes = [index for start, stop in stretches for index in range(start, stop)]
    lines = [output.data[starts.item(index) : starts.item(index + 1)] for index in indexes]
    return View(lines, indexes, is_file)


def whole_stretches(output: Output, spans: Iterable[Span]) -> list[Span]:
    """The start and stop of each stretch of lines that the spans keep whole: neither clipped nor folded."""
    stretches = []
    for start, end in spans:
        stop = len(output) if end == len(output.text) else output.line_at(end)
        stretches.append((output.line_at(start - 1) + 1, stop))
    return merged(stretches)


class Run(NamedTuple):
    start: int  # positions in the new view
    stop: int
    view: int  # which of the earlier views has it
    at: int  # and from which position


def find(new: View, earlier: Sequence[View]) -> Iterator[Run]:
    """The longest runs of equal contents, from the top down. Of equal runs the most recent wins."""
    places = _places(new, earlier)
    position = done = 0
    while position < len(new.lines):
        best = Run(position, position, 0, 0)
        for view, at in places.get(new.contents[position], ()):
            length = _common(new.contents, position, earlier[view].contents, at)
            if position + length > best.stop:
                best = Run(position, position + length, view, at)
        if best.stop > position:
            start, at = position, best.at
            others = earlier[best.view].contents
            while start > done and at > 0 and new.contents[start - 1] == others[at - 1]:  # short lines start no run
                start -= 1
                at -= 1
            yield Run(start, best.stop, best.view, at)
            done = best.stop
        position = max(best.stop, position + 1)


def _places(new: View, earlier: Sequence[View]) -> dict[bytes, list[tuple[int, int]]]:
    """For each long line of the new view, some of the earlier views and positions that have it."""
    shared = [new.long_lines & view.long_lines for view in earlier]
    counts = [(len(lines), number) for number, lines in enumerate(shared) if lines]
    places: dict[bytes, list[tuple[int, int]]] = {}
    for _, number in sorted(counts, reverse=True)[:_BEST_VIEWS]:
        wanted = shared[number]
        for at, line in enumerate(earlier[number].contents):
            if line in wanted and len(found := places.setdefault(line, [])) < _PLACES:
                found.append((number, at))
    return places


def _common(lines: list[bytes], start: int, others: list[bytes], at: int) -> int:
    """How many lines are equal from these two positions on, given that the first are."""
    most = min(len(lines) - start, len(others) - at)
    length = 1
    while length < most and lines[start + length] == others[at + length]:
        length += 1
    return length
