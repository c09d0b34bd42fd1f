"""How likely each line of source code or prose is to be one that a goal is about."""

import math

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import Floats, Indexes
from extractor.engine.readers.document import Source
from extractor.engine.terms import names_in

Values = NDArray[np.float64]

# Fitted by `python -m benchmarks.score_reads --fit`: one for each column of `features`.
WEIGHTS = np.array([1.06, 0.66, 0.85, 2.03, -0.75, -0.35])
_SATURATION = 0.9  # guess: BM25's k1
_BY_LENGTH = 0.85  # guess: BM25's b
_IN_COMMENT = 0.5  # guess: what a word in a comment is worth
_REACH = 12  # guess: lines over which a match speaks for its neighbours
_FEW = 3  # guess: in no more lines or titles than this, a word of a question brings them all
_MENTIONED = 0.5  # guess: the odds of such a line, where those of the best line are 1
_NAMED = 2  # guess: and of each line of a definition or a section that a question names


def scores(records: Source, goal: str, weights: dict[str, float], found: dict[str, Indexes]) -> Floats:
    """From 0 to 1 for each line. `weights` has the goal's terms, and `found` the lines in which each occurs."""
    odds = _scaled(np.exp(features(records, weights, found) @ WEIGHTS))
    if "\n" in goal:  # a report names too many things for each to be wanted
        return odds.astype(np.float32)
    names = names_in(goal)
    for term, nodes in found.items():
        titles = nodes[records.is_definition[nodes]]
        if term in names and len(titles) <= _FEW:
            odds[np.isin(records.part, titles)] = _NAMED
        if len(nodes) <= _FEW:  # a question about two things needs both, though one matches far better
            odds[nodes] = np.maximum(odds[nodes], _MENTIONED)
    return _scaled(odds).astype(np.float32)


def features(records: Source, weights: dict[str, float], found: dict[str, Indexes]) -> Values:
    """A row for each line: what its definition or section has of the goal, what its neighbours have, and its sort."""
    count = len(records)
    part = records.part
    worth = np.where(records.is_comment, _IN_COMMENT, 1)
    sizes = np.bincount(part, worth, count)
    parts = np.count_nonzero(sizes)
    lengths = sizes * parts / sizes.sum()  # as multiples of the average
    damping = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * lengths)
    by_part, by_line, by_name = np.zeros((3, count))
    for term, nodes in found.items():
        hits = np.bincount(part[nodes], worth[nodes], count)
        rarity = math.log((parts + 1) / (np.count_nonzero(hits) + 0.5))
        weight = weights[term] ** 1.5 * rarity
        by_part += weight * hits / (hits + damping)
        by_line[nodes] += weight * worth[nodes] / math.sqrt(len(nodes))
        titles = nodes[records.is_definition[nodes]]
        by_name[titles] += weights[term] / max(len(titles), 1)
    by_name = _scaled(by_name)
    by_outer_names = records.inherited(by_name, np.add) - by_name
    columns = [
        _scaled(by_part)[part],
        by_name[part],
        by_outer_names[part],
        _spread(by_line),
        records.is_comment,
        np.log1p(sizes)[part],
    ]
    return np.stack(columns, axis=1)


def _spread(values: Values) -> Values:
    """The values with a part of each given to the lines around it."""
    distances = np.abs(np.arange(-_REACH, _REACH + 1))
    spread = np.convolve(values, 1 / (1 + distances / 3))
    return _scaled(spread[_REACH:-_REACH])


def _scaled(values: Values) -> Values:
    """The values as shares of the largest."""
    return values / (float(values.max()) or 1)
