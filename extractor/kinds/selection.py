"""Lines chosen within a budget, with the markers between them counted and very long lines clipped."""

import re
from collections.abc import Iterable, Sequence

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.kinds.spans import windows
from extractor.markers.grammar import cut_lines
from extractor_verify import Span, merged

MARKER_TOKENS = 7.5  # fitted: of a marker with no note
WIDTH = 400  # guess: bytes of a long line that a selection shows
_MOST_REFUSALS = 200  # guess: records that don't fit, after which a nearly full selection takes no more


class Selection:
    """Lines that are kept so far. Markers cost more in a long output, whose line numbers are long."""

    def __init__(self, output: Output, budget: float, pinned: Iterable[int] = (), goal: str = "") -> None:
        middle = len(output) // 2
        self.output, self.budget, self._words = output, budget, words_of(goal)[:10]
        self.marker = estimate(f"{cut_lines(range(middle, middle + 2), '')}\n".encode())
        self.kept: dict[int, list[Span]] = {}
        self.spent: float = self.marker  # with nothing kept there is one cut
        self._last, self._refusals = len(output) - 1, 0
        self.add(pinned, force=True)

    def add(self, lines: Iterable[int], width: int = WIDTH, force: bool = False) -> bool:
        """Keep all of these lines, each clipped to about `width` bytes, or none. Returns whether they fit."""
        if self._refusals > _MOST_REFUSALS and self.spent > self.budget * 0.98 and not force:
            return all(index in self.kept for index in lines)  # it is full, and weighing more lines is wasted time
        before, added = self.spent, []
        for index in lines:
            if index not in self.kept:
                added.append(index)
                self._keep(index, width)
                # A later line of the group may still close a cut, which gives one marker back.
                if self.spent > self.budget + self.marker and not force:
                    break
        if force or self.spent <= max(self.budget, before):
            return True
        for index in added:
            del self.kept[index]
        self.spent, self._refusals = before, self._refusals + 1
        return False

    def _keep(self, index: int, width: int) -> None:
        pieces = self.kept[index] = clipped(self.output, index, width, self._words)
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
