"""Chooses the lines that are worth most within a budget, given that every cut costs a marker."""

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
        """The tokens of these lines and of their markers."""
        markers = np.count_nonzero(self.cuts(kept)) * self.marker
        return float(self.tokens[kept].sum()) + markers


def pack(offer: Offer, budget: float, least: float) -> Mask:
    """The lines that are worth at least the price `least` a token, or a higher price if those exceed the budget."""
    price = max(least, _first_price(offer, budget))
    too_low = 0.0  # the last price at which the choice was over the budget
    high_enough = 0.0  # and the last at which it was not
    too_much = fitting = np.isinf(offer.worth)
    for _ in range(_TRIES):
        choice = _worth_its_price(offer, price)
        cost = offer.cost(choice)
        if cost > budget:
            too_low = price
            too_much = choice
        else:
            high_enough = price
            fitting = choice
        if budget < cost < budget * _NEAR_ENOUGH or high_enough == least:
            break
        if not too_low:
            price = max(least, high_enough / 3)
        elif not high_enough:
            price = too_low * 1.6
        else:
            price = (too_low * high_enough) ** 0.5
    if not too_low:
        return fitting
    thinned = pruned(offer, too_much, budget)
    is_free = np.isfinite(offer.worth)
    if offer.worth[thinned & is_free].sum() >= offer.worth[fitting & is_free].sum():
        return thinned
    return fitting


def _first_price(offer: Offer, budget: float) -> float:
    """A little less than the price at which the lines would fill the budget if markers were free."""
    rates = offer.worth / offer.tokens
    order = (-rates).argsort(kind="stable")
    count = offer.tokens[order[:-1]].cumsum().searchsorted(budget)
    return min(float(rates[order[count]]), _DEAREST) * 0.8


def _worth_its_price(offer: Offer, price: float) -> Mask:
    """The best choice at one price, by dynamic programming. A gap is filled if its marker would cost more."""
    marker = offer.marker
    gains = offer.worth / price - offer.tokens
    # No marker stands before the first line or after the last.
    if offer.lines[0] == 0:
        gains[0] += marker
    if offer.lines[-1] == offer.length - 1:
        gains[-1] += marker
    runs = _runs(offer, gains)
    # A lead is how much better it is to keep a run than to cut it, judged by the runs up to it.
    leads = []
    carried = -marker
    for _, _, gain, join in runs:
        lead = gain + carried
        leads.append(lead)
        carried = max(min(lead, 0) - join, -marker)
    kept = np.zeros(len(gains), np.bool_)
    following = 0  # the first row of the next run, if that is kept
    for first, end, _, join in reversed(runs):
        lead = leads.pop()
        if following and join < marker:
            lead += marker - join
            end = following
        if lead > 0:
            kept[first:end] = True
            following = first
        else:
            following = 0
    return kept


def _runs(offer: Offer, gains: Floats) -> list[tuple[int, int, float, float]]:
    """The runs of adjacent lines that are each worth their price. The lines of a run stand or fall together.

    Each run is its first row, the row after its last, its gain, and the cost of joining it to the next run. That is
    the loss on the lines between them, or a marker if that is less or those lines are not on offer.
    """
    rows = np.flatnonzero(gains > 0)
    if not len(rows):
        return []
    lines = offer.lines[rows]
    breaks = np.flatnonzero(lines[1:] - lines[:-1] > 1)
    openings = np.append(0, breaks + 1)
    firsts = rows[openings]
    lasts = rows[np.append(breaks, -1)]
    losses = np.minimum(gains, 0).cumsum(dtype=np.float64)
    joins = np.minimum(losses[lasts[:-1]] - losses[firsts[1:]], offer.marker)
    absent = offer.lines[firsts] - firsts  # the lines before each run that are not on offer
    joins[absent[1:] != absent[:-1]] = offer.marker
    return list(
        zip(
            firsts.tolist(),
            (lasts + 1).tolist(),
            np.add.reduceat(gains[rows], openings).tolist(),
            [*joins.tolist(), offer.marker],
            strict=True,
        )
    )


def pruned(offer: Offer, kept: Mask, budget: float) -> Mask:
    """Drops the lines that give least for what they cost, a few at a time, until the rest fits. Changes `kept`."""
    while True:
        rows = np.flatnonzero(kept)
        tokens = offer.tokens[rows]
        markers = offer.cuts(kept) * offer.marker
        excess = tokens.sum() + markers.sum() - budget
        if excess <= 0:
            return kept
        savings = tokens + markers[:-1] + markers[1:] - offer.marker
        savings = np.maximum(savings, 1e-9)
        rates = (offer.worth[rows] + 1e-9) / savings
        unpinned = np.count_nonzero(rates < np.inf)
        if not unpinned:
            return kept
        order = rates.argsort(kind="stable")[:unpinned]
        saved = np.maximum(savings, tokens)[order].cumsum()
        count = saved.searchsorted(excess * 0.7) + 1
        kept[rows[order[:count]]] = False
