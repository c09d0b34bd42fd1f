"""A small network that says which lines of a failed run are the evidence. `benchmarks.ranker` fits its weights."""

from itertools import count
from typing import NamedTuple

import numpy as np

from extractor.core.output import Output, per_output
from extractor.engine.arrays import Floats, Indexes, Mask
from extractor.engine.network import layers, steps
from extractor.engine.network.features import Seen, features, look
from extractor.engine.network.survey import Candidates, survey

CANDIDATES = 768  # fitted: lines that are read closely
_TRUST = 0.85  # fitted: the weight of the network's score
_PRIOR = 0.4  # fitted: and that of the survey's
_ASIDE = 12  # fitted: the score that a CI system's own lines lose
_BLUR = np.array([0.07, 0.18, 0.5, 0.18, 0.07], np.float32)  # fitted
_FAVOUR = 30  # guess: a rank that makes any line a candidate
_COPY = 0.005  # guess: the part of its share that a second copy of a line keeps


class Reading(NamedTuple):
    """Each array has an entry for each candidate."""

    candidates: Candidates
    seen: Seen
    shares: Floats  # of the output's evidence; they add up to about 1
    alarming: Mask

    @property
    def lines(self) -> Indexes:
        return self.candidates.lines

    def main_error(self) -> list[int]:
        """The line that most likely says why the run failed, if any line says so."""
        shares = self.shares * self.alarming
        if not shares.any():
            return []
        return [self.lines.item(shares.argmax())]


@per_output
def reading_of(output: Output) -> Reading:
    return read(output, [])


def read(output: Output, favoured: list[int]) -> Reading:
    """The network's scores for the lines that are likeliest to explain a failure.

    Only some lines are scored. `favoured` has the indexes of lines that get priority when those are chosen.
    """
    aside = steps.asides(output)
    ranks = -2 * aside
    ranks[favoured] += _FAVOUR
    candidates = survey(output, CANDIDATES, ranks)
    aside = aside[candidates.lines]
    seen = look(output, candidates)
    table = features(seen, candidates, len(output))
    scores = layers.shipped().scores(table) - _ASIDE * aside
    # The network is too sure of itself on tools it has not seen, so the survey's plainer opinion tempers it.
    shares = layers.softmax(_TRUST * scores + _PRIOR * candidates.promise)
    shares = np.convolve(shares, _BLUR)[2:-2]
    is_output = ~seen.has("blank") & (aside < 1)
    shares = _pooled(seen.bodies, shares * is_output)
    return Reading(candidates, seen, shares, _alarming(seen) & is_output)


def _alarming(seen: Seen) -> Mask:
    is_loud = seen.has("shouted", "raised", "flagged", "first error", "first fail", "first fatal", "headline cue")
    return is_loud & ~seen.has("ticked", "at", "harmless cue")


def _pooled(bodies: list[bytes], shares: Floats) -> Floats:
    """The shares, after equal lines have pooled theirs. The first such line with high-scoring neighbours gets all."""
    firsts: dict[bytes, int] = {}
    rows = np.arange(len(bodies))
    groups = np.fromiter(map(firsts.setdefault, bodies, count()), np.intp)
    strength = np.convolve(shares, np.ones(9, np.float32))[4:-4]
    strongest = np.zeros(len(rows), np.float32)
    np.maximum.at(strongest, groups, strength)
    strong = rows[strength >= strongest[groups] / 4]
    leader = np.full(len(rows), len(rows))
    np.minimum.at(leader, groups[strong], strong)
    totals = np.bincount(groups, shares)
    pooled = np.where(leader[groups] == rows, totals[groups], shares * _COPY)
    return pooled.astype(np.float32)
