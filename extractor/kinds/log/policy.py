"""How the kinds of worth are weighed, by how the run ended and how large its output is."""

import math

import numpy as np

from extractor.core.job import Job
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.kinds.log import news, worth
from extractor.kinds.log.reading import Reading
from extractor.kinds.log.survey import Floats
from extractor.kinds.selection import MARKER_TOKENS

_SMALL, _LARGE = 15_000, 60_000  # guess: bytes; each pair below is for these two sizes
_PRICE = 3e-4, 4e-6  # fitted: what a token must be worth; a large output can afford more context
_HEADLINES = 0.7, 0.22  # fitted: in a short run every alarm is news; a long build has many that stopped nothing
_TRUST = 0.01, 0.5  # guess: in the network, for a run that has not failed: with no alarming word, and with one
_BIAS = 0.08, 0.45  # fitted: how far the network weighs the distinct failures
_ODDNESS = 0.04, 0.003  # fitted: the weight of rare wording
_ROUTINE = 9e-6  # fitted: what a routine line must be worth a token
_CLOSING, _TRUE_END = 0.03, 0.05  # fitted: the worth of the last errors, and of the last line
_HARMLESS = 0.3  # guess: the worth of the alarms in a run that has passed
_NOVEL, _NOTABLE, _WANTED = 3, 12, 12  # guess: the worth of such a line, as a multiple of its price
_FAVOUR = 30  # guess: a rank that makes any line a candidate
_COMMON = 50  # guess: so many lines that open alike are commonplace
_FEW_PRINTS = 2000  # guess: tokens of news that stay beside a failure
_ENOUGH_SAID, _ENOUGH_NAMES = 1, 60  # guess: further reports of one error in a server's log, and in a test run


def values(job: Job, reading: Reading, tokens: Floats, wanted: list[int]) -> Floats:
    """What each candidate is worth. `wanted` is the lines that the goal or the conversation points at, best first."""
    output, outcome, no_budget, roles = job.output, job.outcome, not job.options.budget, reading.roles
    if is_healthy(output, reading):
        total = _HARMLESS * worth.of_headlines(reading)
    else:
        total = evidence(output, reading, discount=no_budget)
    is_server = len(output.text) > _LARGE and outcome.verdicts.keys() <= {"exception"}
    if no_budget and (is_server or not outcome.failed):  # more of the same explains no alarm beside it
        total[(reading.candidates.repeats[2] > _COMMON) & ~roles.alarming & ~roles.inner] /= _COMMON
    if news.is_read_whole(output) or not outcome.failed:
        total += _of_prints(output, reading, tokens, no_budget)
    if outcome.failed and not no_budget:
        total += _CLOSING * worth.of_closing(reading)
    total[roles.routine & (total < _ROUTINE * tokens)] = 0  # a budget is a limit, and need not be filled
    if not no_budget:
        total[tokens < 0.5] = 0  # an empty line is not worth a share of a budget, nor a marker
    # A few reports of a chronic error say all there is to say.
    if no_budget and (is_server or np.count_nonzero(roles.alarming & (roles.depth > 0)) > 2 * _ENOUGH_NAMES):
        total[roles.alarming & (roles.depth > (_ENOUGH_SAID if is_server else _ENOUGH_NAMES // 3))] = 0
    total[(reading.notable < 0) & ~roles.alarming] = 0
    written = np.flatnonzero(tokens > 1.5)
    total[written[-1:]] += _TRUE_END
    is_second = not no_budget and _is_troubled(output, reading)  # under a budget, a failure comes before any number
    in_prices = np.maximum(reading.notable, 0) * (_NOTABLE / _COMMON if is_second else _NOTABLE)
    if wanted:
        rows = reading.candidates.lines.searchsorted(wanted).clip(max=len(total) - 1)
        in_prices[rows] += _WANTED / np.sqrt(np.arange(len(wanted)) + 1)
    total += in_prices * price(output) * (tokens + MARKER_TOKENS)
    return worth.evened(reading, total, tokens)


def favour(output: Output, wanted: list[int]) -> Floats | None:
    """For each line, what is added to its rank so that the wanted ones become candidates."""
    if not wanted:
        return None
    ranks = np.zeros(len(output), np.float32)
    ranks[wanted] = _FAVOUR
    return ranks


def evidence(output: Output, reading: Reading, discount: bool) -> Floats:
    """What each candidate is worth as evidence of a failure. `discount` lowers that of more of the same."""
    # The network points somewhere even if nothing failed.
    trust = 1 if _is_troubled(output, reading) else _TRUST[bool(reading.candidates.alarm.any())]
    detail = trust * worth.of_failure(reading) + _by_size(output, *_ODDNESS) * worth.of_oddness(reading)
    weight = _by_size(output, _HEADLINES[0] * max(1, len(reading.headlines) / 5), _HEADLINES[1])
    headlines = weight * worth.of_headlines(reading, _by_size(output, *_BIAS))
    return headlines + (worth.discounted(reading, detail) if discount else detail)


def price(output: Output) -> float:
    """What a token must be worth when there is no budget."""
    return _by_size(output, *_PRICE)


def is_healthy(output: Output, reading: Reading) -> bool:
    """Whether a summary of success speaks for the whole output, whatever alarms came before it."""
    outcome = outcome_of(output)
    return outcome.passed and all(line in outcome.own for line in reading.candidates.lines[reading.headlines].tolist())


def _of_prints(output: Output, reading: Reading, tokens: Floats, no_budget: bool) -> Floats:
    """The worth of novel lines, which may be what the run was for. Beside a failure, many only fill spare room."""
    novel = worth.novelty(reading) * (tokens + 3)
    much = outcome_of(output).failed and novel.sum() > _FEW_PRINTS
    filler = much if no_budget else _is_troubled(output, reading)
    return np.asarray(novel * (_ROUTINE / 2 if filler else _NOVEL * price(output)), np.float32)


def _is_troubled(output: Output, reading: Reading) -> bool:
    return outcome_of(output).failed or len(reading.headlines) > 0


def _by_size(output: Output, if_small: float, if_large: float) -> float:
    """A value between the two, by the output's size."""
    way = math.log(min(max(len(output.text), _SMALL), _LARGE) / _SMALL, _LARGE / _SMALL)
    return if_small * math.pow(if_large / if_small, way)
