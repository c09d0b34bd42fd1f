"""Lines chosen within a budget, with the markers between them counted and very long lines clipped."""

import re
from collections.abc import Iterable, Sequence

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.markers.grammar import cut_lines
from extractor_verify import Span, cut_fault, merged

MARKER_TOKENS = 7.5  # fitted
WIDTH = 400  # guess: bytes of a long line that a selection shows
_REACH = 300  # guess: bytes in which a place to cut is looked for
_MOST_REFUSALS = 200  # guess: records that don't fit, after which a nearly full selection takes no more
_LONGEST_ESCAPE = 16  # guess: bytes


class Selection:
    """`note` is a typical note of a marker. Markers cost more in a long output, whose line numbers are long."""

    def __init__(
        self, output: Output, budget: float, pinned: Iterable[int] = (), note: str = "", goal: str = ""
    ) -> None:
        middle = len(output) // 2
        self.output, self.budget, self._words = output, budget, words_of(goal)[:10]
        self.marker = estimate(f"{cut_lines(range(middle, middle + 2), note)}\n".encode())
        self.kept: dict[int, list[Span]] = {}
        self.spent: float = self.marker  # with nothing kept there is one cut
        self._last, self._refusals = len(output) - 1, 0
        self.add(pinned, force=True)

    def add(self, lines: Iterable[int], width: int = WIDTH, force: bool = False) -> bool:
        """Keep all of these lines, each clipped to about `width` bytes, or none if they don't fit."""
        if self._refusals > _MOST_REFUSALS and self.spent > self.budget * 0.98 and not force:
            return all(index in self.kept for index in lines)  # it is full, and weighing more lines is wasted time
        before, added = self.spent, []
        for index in lines:
            if index not in self.kept:
                added.append(index)
                self.add_pieces(index, clipped(self.output, index, width, self._words))
                # A later line of the group may still close a cut, which gives one marker back.
                if self.spent > self.budget + self.marker and not force:
                    break
        if force or self.spent <= max(self.budget, before):
            return True
        for index in added:
            del self.kept[index]
        self.spent, self._refusals = before, self._refusals + 1
        return False

    def add_pieces(self, index: int, pieces: list[Span]) -> None:
        """Keep these spans of a line whatever the budget, unless the line is kept already."""
        if index not in self.kept:
            self.kept[index] = pieces
            cuts_beside = sum(0 <= line <= self._last and line not in self.kept for line in (index - 1, index + 1))
            self.spent += (cuts_beside - 1) * self.marker + len(pieces) - 1
            self.spent += sum(estimate(self.output.text[start:end]) for start, end in pieces)

    def spans(self) -> list[Span]:
        return merged(piece for pieces in self.kept.values() for piece in pieces)


def clipped(output: Output, index: int, width: int = WIDTH, words: Sequence[bytes] = ()) -> list[Span]:
    """A whole line, or the start and the end of one that is well over `width` bytes, and the first word found."""
    start, end = output.starts.item(index), output.starts.item(index + 1)
    if end - start <= width * 5 // 4:
        return [(start, end)]
    for word in words:
        if found := re.compile(re.escape(word), re.IGNORECASE).search(output.text, start + width // 2, end):
            around = found.start() - width // 4, min(found.end() + width // 4, end)
            return windows(output.text, [(start, start + width // 2), around, (end - 1, end)])
    return windows(output.text, [(start, start + width * 3 // 4), (end - 1 - width // 4, end)])


def words_of(goal: str) -> list[bytes]:
    """What to look for within a long line, the longest first."""
    words = {word.encode(errors="replace") for word in re.findall(r"\w{3,}|[^\W\x00-\u0dff]{2}", goal)}
    return sorted(words, key=lambda word: (-len(word), word))


def windows(text: bytes, wanted: Iterable[Span]) -> list[Span]:
    """Spans within one line, widened until the proof allows their edges and no two words run together.

    A window with no such edge nearby, as in an endless `1.1.1.1`, is given up, all but its line end.
    """
    spans: list[Span] = []
    for low, high in merged(wanted):
        ends = range(high, min(high + _REACH, len(text)) + 1)
        end = next((at for at in ends if _may_cut(text, at, at)), None)
        previous = spans[-1][1] if spans else None
        starts = range(low, max(low - _REACH, 0) - 1, -1)
        start = next((at for at in starts if _may_cut(text, min(at, previous or at), at)), None)
        if start is not None and end is not None:
            spans.append((start, end))
        elif text[high - 1] == 10:
            spans.append((high - 1, high))
    return merged(spans)


def _may_cut(text: bytes, start: int, end: int) -> bool:
    """An escape that was left in the text is unseen by the proof, which may then judge the edge otherwise."""
    return b"\x1b" not in text[max(0, end - _LONGEST_ESCAPE) : end + 1] and not cut_fault(text, start, end)
