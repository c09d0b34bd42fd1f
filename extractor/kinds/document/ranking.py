"""How likely each line of a file is to be the one that a goal is about."""

import math
import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.kinds.document.outline import Outline
from extractor.kinds.goal import lines_with, name_parts, stem, terms

Scores = NDArray[np.float64]

# Fitted by `python -m benchmarks.score_reads --fit`, one for each column of `features`.
WEIGHTS = np.array([0.8, 0.5, 0.62, 1.09, 1.31, 1.87, -0.87, -0.07, -0.5])
_SATURATION, _BY_LENGTH = 0.9, 0.85  # guess: BM25's k1 and b
_ASIDE = 0.5  # guess: what a word in a comment is worth
_REACH = 12  # guess: lines over which a match speaks for its neighbours
_QUOTATION = 15  # guess: bytes of a line that would not be in the goal by chance


def features(outline: Outline, goal: str) -> Scores:
    """A row for each line: what its part has of the goal, what its neighbours have, and what sort of line it is."""
    owner, weights = outline.owner, terms(goal)
    wording, matches = _wording(outline, weights)
    named = _naming(outline, goal, weights)
    inherited = np.array([0 if part.parent is None else named[part.parent] for part in outline.parts])
    quotations = {
        line for line in map(bytes.strip, goal.encode(errors="ignore").split(b"\n")) if len(line) > _QUOTATION
    }
    is_loose = np.array([not part.name for part in outline.parts])[owner]
    quoted = np.array([line.strip() in quotations for line in outline.lines]) & ~is_loose
    of_part = wording[owner], named[owner], inherited[owner], np.bincount(owner, quoted).clip(0, 1)[owner]
    size = np.log(np.bincount(owner, ~outline.is_aside) + 1)[owner]
    return np.stack([*of_part, _spread(quoted * 1.0), _spread(matches), outline.is_aside, is_loose, size], 1)


def _spread(scores: Scores) -> Scores:
    near = np.convolve(scores, 1 / (1 + np.abs(np.arange(-_REACH, _REACH + 1)) / 3))[_REACH:-_REACH]
    return np.asarray(near / (near.max() or 1))


def _wording(outline: Outline, weights: dict[str, float]) -> tuple[Scores, Scores]:
    """BM25 with parts for documents, and the plain weight of each line's terms. The best of each is 1."""
    count, worth = len(outline.parts), np.where(outline.is_aside, _ASIDE, 1)
    parts, lines, sizes = np.zeros(count), np.zeros(len(worth)), np.bincount(outline.owner, worth, count)
    damping = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * sizes / sizes.mean())
    for term, found in lines_with(Output(b"\n".join([*outline.lines, b""])), list(weights)).items():
        hits = np.bincount(outline.owner[found], worth[found], count)
        spread = np.count_nonzero(hits)
        weight = weights[term] ** 1.5 * math.log(1 + (count - spread + 0.5) / (spread + 0.5))
        parts += weight * hits / (hits + damping)
        lines[found] += weight * worth[found] / math.sqrt(len(found))
    return parts / (parts.max() or 1), lines / (lines.max() or 1)


def _naming(outline: Outline, goal: str, asked: dict[str, float]) -> Scores:
    """How surely the goal, its first line and its words name each part. A common or plain name is less sure."""
    words, title = (set(re.findall(r"\w+", text.lower())) for text in (goal, goal.strip().partition("\n")[0]))
    named = {}
    for name, bearers in Counter(part.name for part in outline.parts).items():
        pieces, forms = {stem(piece) for piece in name_parts(name)}, {name.lower(), name.lower().strip("_")}
        sure = (1 if len(pieces) > 1 else 0.6) / math.sqrt(bearers)
        named[name] = sure * (
            bool(forms & words) + bool(forms & title) + len(pieces & asked.keys()) / (len(pieces) or 1)
        )
    return np.array([named[part.name] for part in outline.parts])
