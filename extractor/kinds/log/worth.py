"""What each candidate is worth to the reader, in shares of a failure's evidence: the network's add up to 1."""

import numpy as np

from extractor.kinds.log.features import last_marked, next_marked
from extractor.kinds.log.reading import Reading
from extractor.kinds.log.survey import Floats

_AROUND = np.array([0.05, 0.1, 1, 0.15, 0.1, 0.05], np.float32)  # fitted: from two lines above to three below
_FEW, _SERIES = 5, 24  # guess: with as many lines alike as the second, none of them is novel
_LONGEST_DETAILS = 30  # guess: lines from a headline to its details or its origin


def of_failure(reading: Reading) -> Floats:
    """The network's shares, lowered for routine lines."""
    return reading.shares * np.where(reading.roles.routine, np.float32(0.1), np.float32(1))


def discounted(reading: Reading, worth: Floats) -> Floats:
    """The worth, lowered for each further line of a sort, above all for the same alarm."""
    roles = reading.roles
    return np.asarray(worth / (1 + np.minimum(roles.depth / 5, 4 + 8 * roles.alarming) ** 2), np.float32)


def of_headlines(reading: Reading, bias: float = 0) -> Floats:
    """A part for each distinct failure, so that none is crowded out. `bias`, up to 1, lets the network weigh them."""
    weights = np.zeros(len(reading.shares), np.float32)
    weights[reading.headlines] = reading.shares[reading.headlines] ** bias
    weights /= max(float(weights.sum()), 1e-9)
    return _with_neighbours(reading, weights) + _details(reading, weights) + _origins(reading, weights)


def of_closing(reading: Reading) -> Floats:
    """The last errors before the end: what `grep | tail` finds, and a safeguard for tools that the network misreads."""
    weights = reading.roles.closing * ~reading.copy
    return np.asarray(weights / max(float(weights.sum()), 1e-9), np.float32)


def of_oddness(reading: Reading) -> Floats:
    worth: Floats = reading.candidates.oddness * ~reading.roles.routine
    return worth


def novelty(reading: Reading) -> Floats:
    """From 0 to 1: how far a line is something else than more of the same. The start of each list comes first."""
    candidates, roles = reading.candidates, reading.roles
    template, head, opening, tail = candidates.repeats
    novel = np.clip(_SERIES / np.maximum.reduce([template, opening / 2, np.minimum(head, tail) / 2]) - 1, 0, 1)
    firsts = np.unique(candidates.template, return_index=True)[1]
    samples = firsts[np.argsort(-template[firsts], kind="stable")[:_FEW]]  # one line of each of the commonest sorts
    novel /= 1 + roles.depth * roles.frame / 3
    novel[samples] = np.maximum(novel[samples], 0.7)
    rows = np.arange(len(novel))
    in_list = np.minimum(rows - last_marked(~roles.goes_on), 8 * (next_marked(~roles.goes_on) - rows))
    in_output = np.minimum(rows, 2 * rows[::-1])
    return np.asarray(novel * ~roles.routine * (0.35 + 4 / (8 + in_list) + 3 / (20 + in_output)), np.float32)


def evened(reading: Reading, worth: Floats, tokens: Floats) -> Floats:
    """The worth, spread evenly over the tokens of each stack frame, so that its lines stay or go together."""
    unit = reading.roles.unit
    return np.asarray(np.bincount(unit, worth)[unit] / np.bincount(unit, tokens)[unit] * tokens, np.float32)


def _details(reading: Reading, headlines: Floats) -> Floats:
    """The worth of the lines indented under a headline, and of the first place named below it."""
    roles, lines = reading.roles, reading.candidates.lines
    head = last_marked(headlines > 0)
    near = (lines - lines[head] < _LONGEST_DETAILS) & (last_marked(roles.routine) <= head)
    inner = last_marked(~roles.inner) <= head
    places = roles.place.cumsum()
    place = roles.place & (places - places[head] + roles.place[head] == 1)
    # However often other failures repeat them, the first lines of this one's details are news.
    depth = np.where(roles.frame | roles.alarming, roles.depth, np.minimum(roles.depth, lines - lines[head]))
    return np.asarray(headlines[head] * near * (0.3 * place + 0.1 * inner / (1 + depth**2)), np.float32)


def _origins(reading: Reading, headlines: Floats) -> Floats:
    """The worth of what says where a headline arose: the file or suite above it, or Python's last frame."""
    roles, rows = reading.roles, reading.headlines[reading.headlines > 0]
    lines, worth = reading.candidates.lines, np.zeros_like(headlines)
    above = np.where(roles.frame[rows - 1], roles.unit[rows - 1], roles.heading[rows])
    found = (above < rows) & (lines[rows] - lines[above] == rows - above) & (rows - above < _LONGEST_DETAILS)
    np.add.at(worth, above[found], 0.4 * headlines[rows[found]])
    return worth


def _with_neighbours(reading: Reading, weights: Floats) -> Floats:
    """Shares of 1, and a little for the lines beside them, which explain them unless they are commonplace."""
    worth = weights / max(float(weights.sum()), 1e-9)
    around = np.convolve(worth, _AROUND)[2 : len(worth) + 2]
    common = reading.roles.routine | (reading.roles.depth > _FEW) | (reading.candidates.repeats[0] > 4 * _FEW)
    return np.where(common, worth, around)
