"""A file divided into parts, and how much each part has to do with a goal."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.kinds.goal import lines_with, name_parts, stem, terms

Scores = NDArray[np.float64]

_SATURATION, _BY_LENGTH = 0.9, 0.85  # BM25's k1 and b
_ASIDE = 0.5  # what a line of comment is worth
_LONG_ASIDE = 5  # lines; cutting a shorter comment saves little more than its marker costs
# The best wording scores 1. These add to it.
_NAMED = 0.45  # each for a name in the goal, in its first line, and made of the goal's words
_QUOTED = 0.4  # for each line that the goal quotes, as a traceback does
_INHERITED = 0.3  # a method's share of its class being named
_LOOSE = 0.7  # scales a paragraph outside every definition


class Part(NamedTuple):
    """A definition, a section or a loose paragraph. It owns its lines but for those of the parts within it."""

    lines: range
    heading: range  # its signature or title; empty for a paragraph
    name: str
    parent: int | None  # the index of the part around it, which comes earlier


class Outline:
    def __init__(self, lines: list[bytes], parts: list[Part], asides: Iterable[int] = ()) -> None:
        """`asides` are comments, the first to go from a part that does not fit."""
        self.lines, self.parts, self.asides = lines, parts, set(asides)
        # Cutting a short comment saves no more than its marker costs.
        runs = (list(run) for _, run in groupby(enumerate(sorted(self.asides)), lambda pair: pair[1] - pair[0]))
        self.long_asides = {line for run in runs if len(run) >= _LONG_ASIDE for _, line in run}
        self.owner = np.full(len(lines), -1)
        for number, part in enumerate(parts):
            self.owner[part.lines.start : part.lines.stop] = number
        self._add_paragraphs()
        self.own: list[list[int]] = [[] for _ in parts]
        for line, number in enumerate(self.owner.tolist()):
            self.own[number].append(line)

    def headings(self, number: int | None) -> list[int]:
        """The heading of a part and those of the parts around it."""
        found: list[int] = []
        while number is not None:
            found[:0] = self.parts[number].heading
            number = self.parts[number].parent
        return found

    def _add_paragraphs(self) -> None:
        start = None
        for line, number in enumerate([*self.owner.tolist(), 0]):
            if start is not None and (number >= 0 or (line - start > 3 and not self.lines[line - 1].strip())):
                self.owner[start:line] = len(self.parts)
                self.parts.append(Part(range(start, line), range(0), "", None))
                start = None
            if start is None and number < 0:
                start = line


def scores(outline: Outline, goal: str) -> tuple[Scores, Scores]:
    """A score for each part and one for each line. 0 is no match."""
    parts, lines = _wording(outline, goal)
    if not parts.any():
        return parts, lines
    quoted = {line.strip() for line in goal.encode(errors="ignore").split(b"\n") if len(line.strip()) > 15}
    for line, text in enumerate(outline.lines):
        if text.strip() in quoted and outline.parts[outline.owner[line]].name:
            parts[outline.owner[line]] += _QUOTED
            lines[line] += 1
    named = _naming(outline, goal)
    parts += named
    for number, part in enumerate(outline.parts):
        if part.parent is not None:
            parts[number] += _INHERITED * named[part.parent]
        if not part.name:
            parts[number] *= _LOOSE
    return parts, lines


def _wording(outline: Outline, goal: str) -> tuple[Scores, Scores]:
    """BM25 with parts for documents, and the plain weight of each line's terms. The best of each is 1."""
    weights, count = terms(goal), len(outline.parts)
    parts, lines = np.zeros(count), np.zeros(len(outline.lines))
    worth = np.ones(len(lines))
    worth[list(outline.asides)] = _ASIDE
    sizes = np.bincount(outline.owner, worth, count)
    damping = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * sizes / sizes.mean())
    for term, found in lines_with(Output(b"\n".join([*outline.lines, b""])), list(weights)).items():
        hits = np.bincount(outline.owner[found], worth[found], count)
        spread = np.count_nonzero(hits)
        weight = weights[term] ** 1.5 * math.log(1 + (count - spread + 0.5) / (spread + 0.5))
        parts += weight * hits / (hits + damping)
        lines[found] += weight * worth[found] / math.sqrt(len(found))
    return parts / (parts.max() or 1), lines / (lines.max() or 1)


def _naming(outline: Outline, goal: str) -> Scores:
    """How surely the goal names each part. A name that many parts bear, or a plain word, is less sure."""
    words, title = (set(re.findall(r"\w+", text.lower())) for text in (goal, goal.strip().partition("\n")[0]))
    asked = terms(goal)
    bearers = Counter(part.name for part in outline.parts)
    named = np.zeros(len(outline.parts))
    for number, part in enumerate(outline.parts):
        name = part.name.lower()
        pieces = {stem(piece) for piece in name_parts(part.name)}
        sure = (1 if len(pieces) > 1 else 0.6) / math.sqrt(bearers[part.name])
        forms = {name, name.strip("_")}
        overlap = sum(piece in asked for piece in pieces) / max(len(pieces), 1)
        named[number] = sure * _NAMED * (bool(forms & words) + bool(forms & title) + overlap)
    return named
