"""Chooses from a file the parts that the goal is about, whole if they fit, and the headings of the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.core.tokens import estimate
from extractor.kinds.document.numbering import unnumbered
from extractor.kinds.document.outline import Outline, Scores, scores
from extractor.kinds.goal import relevance
from extractor.kinds.selection import Selection

_MOST_LINES = 20_000
_STRETCH = 200
_SKELETON = 0.12  # the share of the room that relevant parts must leave for headings
_REACH = 12  # lines over which a match makes its neighbours worth keeping
_WIDTH = 4000  # a paragraph is often one line


def write(output: Output, ask: Options, pinned: Sequence[int], divide: Callable[[list[bytes]], Outline]) -> Proposal:
    """`divide` is given the lines without their numbers."""
    indexes = _considered(output, ask.goal)
    outline = divide(unnumbered([output.line(index)[:_WIDTH] for index in indexes]))
    part_scores, line_scores = scores(outline, ask.goal)
    if ask.budget is None and not part_scores.any():
        raise WriterFailed("nothing in this file matches the goal")
    room = max(1000, min(estimate(output.text) // 2, 6000)) if ask.budget is None else ask.budget
    packer = _Packer(Selection(output, room, pinned), indexes, outline, line_scores)
    ranked = np.argsort(-part_scores, kind="stable").tolist()
    least = part_scores.max() / 2 if ask.budget is None else 0
    packer.keep([part for part in ranked if part_scores[part] > least], room * (1 - _SKELETON))
    packer.keep_headings(ranked, room)
    if ask.budget is not None:
        packer.keep(ranked, room)
    return Proposal(packer.selection.spans())


def _considered(output: Output, goal: str) -> Sequence[int]:
    """Every line, or of a huge file the stretches that best match the goal."""
    if len(output) <= _MOST_LINES:
        return range(len(output))
    firsts = np.arange(0, len(output), _STRETCH)
    best = np.argsort(-np.maximum.reduceat(relevance(output, goal), firsts), kind="stable")[: _MOST_LINES // _STRETCH]
    return [line for first in sorted(firsts[best].tolist()) for line in range(len(output))[first : first + _STRETCH]]


class _Packer:
    def __init__(self, selection: Selection, indexes: Sequence[int], outline: Outline, line_scores: Scores) -> None:
        self.selection, self.indexes, self.outline, self.line_scores = selection, indexes, outline, line_scores
        self.width = min(_WIDTH, max(int(selection.budget * 2), 100))

    def keep(self, parts: list[int], limit: float) -> None:
        """Each part whole, else without its long comments, else its best lines, until the limit is reached."""
        self.selection.budget = limit
        misfits = 0
        for part in parts:
            headings, own = self.outline.headings(part), self.outline.own[part]
            bare = [line for line in own if line not in self.outline.long_asides]
            if not self._add(headings + own) and not self._add(headings + bare):
                # A scrap of a part with no match is noise, unless there is little else to show.
                if self.line_scores[own].any() or self.selection.spent < limit * 0.7:
                    self._keep_best(headings, own)
                misfits += 1
            if misfits > 1 or limit - self.selection.spent < 10:
                return

    def keep_headings(self, parts: list[int], limit: float) -> None:
        self.selection.budget = limit
        for part in sorted(parts, key=lambda part: len(self.outline.headings(self.outline.parts[part].parent))):
            if self.outline.parts[part].heading:
                self._add(self.outline.headings(part))

    def _keep_best(self, headings: list[int], own: list[int]) -> None:
        if not own:
            return
        spread = 1 / (1 + np.abs(np.arange(-_REACH, _REACH + 1)) / 3)
        near = np.convolve(self.line_scores[own], spread)[_REACH:-_REACH]
        near *= [0.5 if line in self.outline.asides else 1 for line in own]
        for place in np.argsort(-near, kind="stable").tolist():
            if not self._add([*headings, own[place]]):
                return

    def _add(self, lines: list[int]) -> bool:
        """Keep these lines, and a blank line beside them where it costs less than its marker would."""
        texts, kept = self.outline.lines, self.selection.kept
        wanted = {line for line in lines if texts[line].strip()}
        for line in sorted(wanted):
            for step in (-1, 1):
                beyond = line + step
                while 0 <= beyond < len(texts) and abs(beyond - line) < 4 and not texts[beyond].strip():
                    beyond += step
                if 0 <= beyond < len(texts) and (beyond in wanted or self.indexes[beyond] in kept):
                    wanted.update(range(line, beyond, step))
        return self.selection.add([self.indexes[line] for line in sorted(wanted)], self.width)
