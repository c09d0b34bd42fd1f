"""A close look at the candidates: the network's opinion of each, and which of them say the same."""

import re
from typing import NamedTuple

import numpy as np

from extractor.core.outcome import outcome_of
from extractor.core.output import Output, per_output
from extractor.kinds.log import network, news, series, steps
from extractor.kinds.log.features import features, look
from extractor.kinds.log.roles import Roles, roles
from extractor.kinds.log.survey import Candidates, Floats, Indexes, Mask, survey
from extractor.kinds.routine import routine_lines

CANDIDATES = 768  # fitted
_MOST_HEADLINES = 100  # limit
_TRUST, _PRIOR, _ASIDE = 0.85, 0.4, 12  # fitted
_BLUR = np.array([0.07, 0.18, 0.5, 0.18, 0.07], np.float32)  # fitted
_NEARLY = 0.25  # guess
_NOTABLE = 20  # guess: the rank that a line gains by its numbers
_CHRONIC = 10  # guess: of an alarm that repeats more often, a few reports are enough
# What differs between two reports of one failure: paths, quotations, a class in brackets, numbers, a clipped message.
_PARTICULARS = re.compile(
    rb"""(?<!\S)(?:[^\s/\\\d]*+[/\\\d]\S*+|'[^']{0,40}'|"[^"]{0,40}"|\(\w++\.\S*+|\xe2\x80\x98\S*+)|- [^-]*\.\.\.$"""
)
_NO_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha())
_BARE = (b"ERROR", b"ERRORS", b"Error", b"FAIL", b"FAILED", b"FAILURES")  # these only name what another line explains


class Reading(NamedTuple):
    """Each array but `headlines` has a row for each candidate."""

    candidates: Candidates
    roles: Roles
    shares: Floats  # of the evidence; the copies of a line give theirs to one of them
    copy: Mask
    notable: Floats  # for one of its numbers
    tokens: Floats  # NaN for a long line, whose cost depends on where it is clipped
    headlines: Indexes  # the rows that announce a failure, one for each distinct one, strongest first


def read(output: Output, count: int = CANDIDATES, favour: Floats | None = None) -> Reading:
    """`favour`, a number a line, makes lines candidates."""
    if favour is not None and len(output) > CANDIDATES:
        return _read(output, count, favour)
    readings, count = _readings(output), min(max(count, CANDIDATES), len(output))
    if count not in readings:
        readings[count] = _read(output, count, None)
    return readings[count]


@per_output
def _readings(output: Output) -> dict[int, Reading]:
    """The readings so far, by their number of candidates."""
    return {}


def _read(output: Output, count: int, favour: Floats | None) -> Reading:
    end, nothing = outcome_of(output), np.zeros(len(output), np.float32)
    asides = steps.asides(output)
    routine = routine_lines(output).astype(np.float32) if news.is_read_whole(output) else None
    is_script = end.summary is None and len(output.text) <= news.SHORT
    numbers = series.notable(output) if not end.failed or is_script else None
    ranks = np.zeros(len(output), np.float32)  # zeros that are never written take no memory
    for weights, factor in (favour, 1), (asides, -2), (routine, -3), (numbers, _NOTABLE):
        if weights is not None:
            some = np.flatnonzero(weights > 0)
            ranks[some] += factor * weights[some]
    candidates = survey(output, max(count, CANDIDATES), ranks)
    aside, known, notable = ((nothing if one is None else one)[candidates.lines] for one in (asides, routine, numbers))
    seen = look(output, candidates)
    scores = network.shipped().scores(features(seen, candidates, len(output)))
    scores -= _ASIDE * aside
    # The network is too sure of itself on tools it has not seen, so the survey's plainer opinion tempers it.
    shares = np.convolve(network.softmax(_TRUST * scores + _PRIOR * candidates.promise), _BLUR)[2:-2]
    shares, copy = _pooled(seen.bodies, shares * (~seen.has("blank") & (aside < 1)))
    found = roles(seen, candidates, aside, known > 0)
    rows = (found.alarming & ~copy).nonzero()[0]
    found.depth[rows] = _echoes(_failures(seen.bodies, rows, candidates, shares), shares[rows])
    found.depth[rows[candidates.repeats[0, rows] > _CHRONIC]] *= 8
    rows = rows[found.depth[rows] == 0]
    return Reading(
        candidates, found, shares, copy, notable, seen.tokens, rows[np.argsort(-shares[rows], kind="stable")]
    )


def _pooled(bodies: list[bytes], shares: Floats) -> tuple[Floats, Mask]:
    firsts: dict[bytes, int] = {}
    groups = np.array(list(map(firsts.setdefault, bodies, range(len(bodies)))))
    copy = ~_leading(groups, np.convolve(shares, np.ones(9, np.float32))[4:-4])
    return np.where(copy, shares * 0.005, np.bincount(groups, shares)[groups]).astype(np.float32), copy


def _leading(groups: Indexes, strength: Floats) -> Mask:
    """One member of each group: the first that is nearly the strongest, so that neighbours tend to choose alike."""
    strongest = np.zeros(groups.max(initial=0) + 1, np.float32)
    np.maximum.at(strongest, groups, strength)
    eligible = (strength >= _NEARLY * strongest[groups]).nonzero()[0]
    first = np.full(len(strongest), len(groups))
    np.minimum.at(first, groups[eligible], eligible)
    leading: Mask = first[groups] == np.arange(len(groups))
    return leading


def _failures(bodies: list[bytes], rows: Indexes, candidates: Candidates, shares: Floats) -> Indexes:
    """A number for the failure that each row reports, or 0 if it says nothing of its own."""
    keys = list(zip(candidates.template[rows].tolist(), (_sequel(bodies, row) for row in rows.tolist()), strict=True))
    failures: dict[bytes, int] = {}
    known: dict[tuple[int, bytes], int] = {}
    for at in np.argsort(-shares[rows], kind="stable").tolist():
        if keys[at] not in known and len(known) < _MOST_HEADLINES:
            gist = _PARTICULARS.sub(b"", (bodies[rows.item(at)] + b" " + keys[at][1]).strip()).translate(
                None, _NO_LETTERS
            )
            known[keys[at]] = 0 if gist in _BARE else failures.setdefault(gist, len(failures) + 1)
    return np.array([known.get(key, 0) for key in keys], np.intp) + (not failures)


def _sequel(bodies: list[bytes], row: int) -> bytes:
    """The next line, if this one ends with a place and leaves the message to it."""
    return b"".join(bodies[row + 1 : row + 2]) if bodies[row].endswith(b":") and bodies[row][-2:-1].isdigit() else b""


def _echoes(failures: Indexes, shares: Floats) -> Indexes:
    """For each report of a failure, how many reports of it come first."""
    order = np.lexsort((~_leading(failures, shares), failures))
    echoes = np.empty(len(order), np.intp)
    echoes[order] = np.arange(len(order)) - failures[order].searchsorted(failures[order])
    echoes[failures == 0] += 5
    return echoes
