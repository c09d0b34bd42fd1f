"""The most worth for the tokens: which lines to keep when every cut costs a marker."""

from typing import NamedTuple

import numpy as np

from extractor.engine.arrays import Floats, Indexes, Mask

MARKER_TOKENS = 7.5  # fitted: of a marker with no note
_TRIES = 5  # guess
_DEAREST = 1e6  # limit: a price that only pinned lines are worth
_NEAR_ENOUGH = 1.15  # guess: so far over the budget, dropping single lines does as well as a higher price


class Offer(NamedTuple):
    """Lines on offer, in order. Lines of infinite worth are kept whatever they cost."""

    lines: Indexes
    worth: Floats
    tokens: Floats
    length: int  # of the output, in lines
    marker: float = MARKER_TOKENS

    def cuts(self, kept: Mask) -> Mask:
        """Whether there is a cut before each kept line, and after the last."""
        edges = np.concatenate([[-1], self.lines[kept], [self.length]])
        cuts: Mask = edges[1:] - edges[:-1] > 1
        return cuts

    def cost(self, kept: Mask) -> float:
        return float(self.tokens[kept].sum()) + np.count_nonzero(self.cuts(kept)) * self.marker


def pack(offer: Offer, budget: float, least: float) -> Mask:
    """Keep what is worth at least `least` a token, at a higher price if that is too much for the budget."""
    rates = offer.worth / offer.tokens
    order = (-rates).argsort(kind="stable")
    fitting = min(int(offer.tokens[order].cumsum().searchsorted(budget)), len(order) - 1)
    price = max(least, min(float(rates[order[fitting]]), _DEAREST) * 0.8)  # a first guess, which leaves out the markers
    over = under = 0.0
    too_much = fitting_choice = np.isinf(offer.worth)
    for _ in range(_TRIES):
        choice = _worth_its_price(offer, price)
        cost = offer.cost(choice)
        if cost > budget:
            over, too_much = price, choice
        else:
            under, fitting_choice = price, choice
        if budget < cost < budget * _NEAR_ENOUGH or under == least:
            break
        price = (over * under) ** 0.5 or over * 1.6 or max(least, under / 3)
    if not over:
        return fitting_choice
    thinned = pruned(offer, too_much, budget)
    free = np.isfinite(offer.worth)
    is_better = offer.worth[thinned & free].sum() >= offer.worth[fitting_choice & free].sum()
    return thinned if is_better else fitting_choice


def _worth_its_price(offer: Offer, price: float) -> Mask:
    """The best choice at one price, by dynamic programming. A gap is filled if its marker would cost more."""
    marker, lines = offer.marker, offer.lines
    gains = offer.worth / price - offer.tokens
    gains[0] += marker * (lines[0] == 0)  # no marker stands beyond the first line or the last
    gains[-1] += marker * (lines[-1] == offer.length - 1)
    rows = (gains > 0).nonzero()[0]
    kept = np.zeros(len(gains), np.bool_)
    if not len(rows):
        return kept
    losses, absent = np.minimum(gains, 0).cumsum(dtype=np.float64)[rows], lines[rows] - rows
    bridges = np.where(absent[1:] == absent[:-1], np.minimum(losses[:-1] - losses[1:], marker), marker)
    # Rows that follow each other stand or fall together.
    breaks = (rows[1:] - rows[:-1] > 1) | (absent[1:] != absent[:-1])
    firsts = np.concatenate([[True], breaks]).nonzero()[0]
    ends = [*(rows[:-1][breaks] + 1).tolist(), rows.item(-1) + 1]
    joins = [*bridges[breaks].tolist(), marker]
    # A lead is how much better it is to keep a run than to cut it, judged by the runs up to it.
    leads, carried = [], -marker
    for gain, join in zip(np.add.reduceat(gains[rows], firsts).tolist(), joins, strict=True):
        leads.append(gain + carried)
        carried = max(min(leads[-1], 0) - join, -marker)
    following = 0  # the first row of the next run, if that is kept
    for lead, join, first, end in zip(leads[::-1], joins[::-1], rows[firsts].tolist()[::-1], ends[::-1], strict=True):
        keep = lead > (join - marker if following else 0)
        if keep:
            kept[first : following if following and join < marker else end] = True
        following = first if keep else 0
    return kept


def pruned(offer: Offer, kept: Mask, budget: float) -> Mask:
    """Drop the lines that give least for what they cost, a few at a time, until the rest fits."""
    while True:
        rows, cuts = kept.nonzero()[0], offer.cuts(kept) * offer.marker
        tokens = offer.tokens[rows]
        excess = tokens.sum() + cuts.sum() - budget
        if excess <= 0:
            return kept
        savings = np.maximum(tokens + cuts[:-1] + cuts[1:] - offer.marker, 1e-9)
        rates = (offer.worth[rows] + 1e-9) / savings
        order = rates.argsort(kind="stable")[: np.count_nonzero(rates < np.inf)]
        if not len(order):
            return kept
        kept[rows[order[: 1 + np.maximum(savings, tokens)[order].cumsum().searchsorted(excess * 0.7)]]] = False
