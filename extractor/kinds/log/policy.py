"""How the kinds of worth are weighed, by how the run ended and how large its output is."""

import math

import numpy as np

from extractor.core.job import Job
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.kinds.log import news, series, worth
from extractor.kinds.log.reading import Reading
from extractor.kinds.log.survey import Floats
from extractor.kinds.selection import MARKER_TOKENS

_SMALL, _LARGE = 15_000, 100_000  # bytes; each pair below is for these two sizes
_PRICE = 7e-4, 9e-6  # the more is saved anyway, the more context is affordable
_HEADLINES = 0.7, 0.22  # in a short run every alarm is news; a long build is full of alarms that stopped nothing
_BIAS = 0.08, 0.45
_ODDNESS = 0.04, 0.003
_FEW_PRINTS = 2000  # tokens
_WANTED = 1, 20  # guess: for the words of a conversation, and of a goal
_LONG_DUMP, _WIDE_DUMP = 100, 60  # lines, bytes
_ENOUGH_SAID = 1
_CLOSING, _TRUE_END = 0.03, 0.05


def values(output: Output, reading: Reading, tokens: Floats, extra: Floats | None, sparing: bool) -> Floats:
    """What each candidate is worth. `sparing` is for when no budget says how much is wanted."""
    end = outcome_of(output)
    if is_healthy(output, reading):
        total = 0.3 * worth.of_headlines(reading)
    else:
        total = evidence(output, reading, folded=sparing)
    if news.is_read_whole(output) or not end.failed:
        total += _of_prints(output, reading, tokens, sparing)
    if extra is not None:
        total += extra[reading.candidates.lines] * 12 * price(output) * (tokens + MARKER_TOKENS)
    if end.failed and not sparing:
        total += _CLOSING * worth.of_closing(reading)
    total[reading.roles.routine & (total < _PRICE[1] * tokens)] = 0  # a budget is a limit, and need not be filled
    if not sparing:
        total[tokens < 0.5] = 0  # an empty line is not worth a share of a budget, nor a marker
    # In a server's log, a few reports of a chronic error say all there is to say.
    if sparing and len(output.text) > _LARGE and end.verdicts.keys() <= {"exception"}:
        total[reading.roles.alarming & (reading.roles.depth > _ENOUGH_SAID)] = 0
    written = np.flatnonzero(tokens > 1.5)
    total[written[-1:]] += _TRUE_END
    return worth.evened(reading, total, tokens)


def of_numbers_and_goal(job: Job, wanted: list[int]) -> Floats | None:
    """A weight for each line that is notable for a number or, the best first, `wanted`. None if there are none."""
    output = job.output
    counts = not job.outcome.failed or (not job.options.budget and news.is_read_whole(output))
    if not counts and not wanted:
        return None
    weights = series.notable(output).copy() if counts else np.zeros(len(output), np.float32)
    weights[wanted] += _WANTED[bool(job.options.goal)] / np.sqrt(np.arange(len(wanted)) + 1)
    return weights


def favour(weights: Floats) -> Floats:
    """What makes these lines candidates. Zeros that are never written take no memory."""
    ranks, some = np.zeros(len(weights), np.float32), weights > 0.1
    ranks[some] = 8 + weights[some]
    return ranks


def evidence(output: Output, reading: Reading, folded: bool) -> Floats:
    trust = 1 if _is_troubled(output, reading) else 0.01  # the network points somewhere even if nothing failed
    detail = trust * worth.of_failure(reading) + _by_size(output, *_ODDNESS) * worth.of_oddness(reading)
    weight = _by_size(output, _HEADLINES[0] * max(1, len(reading.headlines) / 5), _HEADLINES[1])
    headlines = weight * worth.of_headlines(reading, _by_size(output, *_BIAS))
    return headlines + (worth.folded(reading, detail) if folded else detail)


def price(output: Output) -> float:
    """What a token must be worth when there is no budget."""
    return _by_size(output, *_PRICE)


def is_healthy(output: Output, reading: Reading) -> bool:
    """Whether a summary of success speaks for the whole output, whatever alarms came before it."""
    end = outcome_of(output)
    return end.passed and all(line in end.own for line in reading.candidates.lines[reading.headlines].tolist())


def _of_prints(output: Output, reading: Reading, tokens: Floats, sparing: bool) -> Floats:
    """Where no test runner or build tool has said what matters, whatever is not more of the same may be the point."""
    if sparing and _is_dump(output, reading, tokens):
        return np.asarray(2 * price(output) * (tokens + MARKER_TOKENS) * (reading.candidates.lines < 3), np.float32)
    novel = worth.novelty(reading) * (tokens + 3)
    # Beside a failure, novel lines only fill the room that is left, unless they are few.
    filler = _is_troubled(output, reading) and (not sparing or novel.sum() > _FEW_PRINTS)
    return np.asarray(novel * (_PRICE[1] / 2 if filler else 3 * price(output)), np.float32)


def _is_dump(output: Output, reading: Reading, tokens: Floats) -> bool:
    """Encoded bytes, as from base64 or xxd: every line is new, but all are of one length and none is made of words."""
    lines = reading.candidates.lines
    sizes = output.starts[lines + 1] - output.starts[lines]
    size = sizes.item(len(sizes) // 2)
    if len(sizes) < _LONG_DUMP or size < _WIDE_DUMP or np.count_nonzero(sizes == size) < 0.95 * len(sizes):
        return False
    return bool(tokens.mean() > size / 3.5 and np.mean(reading.candidates.repeats[0] < 3) > 0.25)


def _is_troubled(output: Output, reading: Reading) -> bool:
    return outcome_of(output).failed or len(reading.headlines) > 0


def _by_size(output: Output, if_small: float, if_large: float) -> float:
    way = math.log(min(max(len(output.text), _SMALL), _LARGE) / _SMALL, _LARGE / _SMALL)
    return if_small * math.pow(if_large / if_small, way)
