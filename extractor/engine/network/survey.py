"""One cheap pass over every line, to find the few hundred that deserve a close look."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, MatchKind
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.engine.arrays import Floats, Indexes, Mask
from extractor.engine.network.templates import templates

# Each cue is a weight and its phrases, found in any case. The longest phrase wins, so harmless ones hide alarms.
CUES = {
    "harmless": (0.0, "0 fail|0 error|no error|failures: 0|errors: 0|failed: 0|failed=0|xfail|werror|-error|_error"
                      "|/error|error_|error: 0|error: none|error: null"),
    "fine": (0.0, "exited with 0|exit code 0|exit code: 0|exit status 0|build success"),
    "exit": (3.0, "exited with|exit code|exit status|non-zero|returned 1|build fail|] error 1|] error 2"),
    "error": (1.0, "error|err!|exception"),
    "fail": (1.0, "fail|not ok|✖|✗|✘|✕|●|❌|⨯"),
    "severe": (1.5, "fatal|critical|panic|traceback|abort|segmentation|killed|crash|caused by|emerg|severe"
                    '|out of memory|" 500 |" 502 |" 503 |" 504 |status=50'),
    "expected": (0.7, "expected|assert|actual|mismatch"),
    "unable": (0.4, "cannot|can't|could not|couldn't|unable to|not found|no such|denied|refused|invalid|undefined"
                    "|timed out"),
    "warning": (0.3, "warning|missing|unknown|timeout|issue|problem|violation|exceed|offense|conflict"),
    "headline": (2.0, ": error|error:|error]|error[|exception:|failure:|failures:|failed:|fail:|fail]|failures ="
                      "|failed on|failing|10 fail|20 fail|30 fail|10 error|20 error|30 error"),
}  # fmt: skip
# Up to 64 phrases are searched for with vector instructions, so two searches are quicker than one for all.
# Cues whose phrases hold one another's must be in the same search.
_SEARCHES = (
    ("harmless", "fine", "exit", "error", "fail", "headline"),
    ("severe", "expected", "unable", "warning"),
)
_CUE_BITS = np.arange(len(CUES), dtype=np.uint16)[:, None]
_CUE_WEIGHTS = np.array([[weight] for weight, _ in CUES.values()])
_CUE_SETS = np.arange(1 << len(CUES)) >> _CUE_BITS & 1
_ALARMS = np.minimum((_CUE_WEIGHTS * _CUE_SETS).sum(axis=0), 3)  # of a line, for each set of cues
_LEVELS = np.log(_ALARMS + 1e-3).astype(np.float32)
_BLOCK_BYTES = 1 << 20  # limit
_BLOCK_LINES = 1 << 15  # limit
# Promise is a logarithm: the strongest rare alarm nearby, fading by the line, and more towards the end.
_RARITY = np.array([[0.25], [0.2], [0.15], [0.1]], np.float32)  # fitted: the weight of each row of `repeats`
_QUIET = -2.8  # fitted: the level of a line with no alarm
_FADE_DOWN = 0.04  # fitted: what a level loses for each line below its own
_FADE_UP = 0.1  # fitted: and for each line above


class Candidates(NamedTuple):
    """The last axis of each array runs over the candidates."""

    lines: Indexes  # increasing
    cue_bits: NDArray[np.uint16]
    template: NDArray[np.uint64]
    repeats: Floats  # four rows, as templates() counts them
    oddness: Floats  # near 1 for the only unusual line in a monotonous stretch, little for one of many
    promise: Floats
    rank: Floats  # its promise, with what oddness and the caller add

    @property
    def cues(self) -> Mask:
        """A row for each of CUES."""
        return np.asarray(self.cue_bits >> _CUE_BITS & 1, np.bool_)

    @property
    def alarm(self) -> Floats:
        return np.asarray(_ALARMS[self.cue_bits], np.float32)


def survey(output: Output, count: int, favour: Floats | None = None) -> Candidates:
    """The `count` most promising lines. `favour`, a number a line, adds to their rank."""
    best = None
    for first, last in output.blocks(_BLOCK_BYTES, _BLOCK_LINES):
        block = _block(output, first, last)
        if favour is not None:
            block = block._replace(rank=block.rank + favour[first:last])
        block = _best(block, count)
        if best:
            pairs: Iterator[Any] = zip(best, block, strict=True)
            block = _best(Candidates._make(map(np.hstack, pairs)), count)
        best = block
    assert best is not None, "an empty output has no candidates"
    return best


def _best(candidates: Candidates, count: int) -> Candidates:
    """The `count` candidates of highest rank. Of equal ones, the later are chosen."""
    rank = candidates.rank
    if len(rank) <= count:
        return candidates
    least = np.partition(rank, -count)[-count]
    chosen = rank > least
    missing = count - np.count_nonzero(chosen)
    ties = np.flatnonzero(rank == least)
    chosen[ties[-missing:]] = True
    rows = np.flatnonzero(chosen)
    return Candidates._make(column.take(rows, axis=-1) for column in candidates)


def _block(output: Output, first: int, last: int) -> Candidates:
    """Every line from `first` up to `last` as a candidate."""
    origin = output.starts.item(first)
    end = min(output.starts.item(last), origin + _BLOCK_BYTES)
    text = output.text[origin:end]
    lines = np.arange(first, last)
    template, repeats = templates(text)
    cue_bits = _cue_bits(text, output.starts[first:last] - origin)
    unusual = 1 / np.square(repeats)
    all_unusual = unusual.sum(axis=1, keepdims=True) + 0.1
    oddness = (unusual / all_unusual).max(axis=0)
    commonness = np.log(repeats)
    discount = (_RARITY * commonness).sum(axis=0)
    own = np.maximum(_LEVELS.take(cue_bits) - discount, _QUIET)
    if last == len(output):
        own[-1] = 1
    to_end = np.minimum(len(output) + 10 - lines, 20_000).astype(np.float32)
    promise = _faded(own) + 0.2 * own
    promise -= 0.15 * commonness[0]
    promise -= 0.45 * np.log(to_end)
    rank = promise + np.float32(5) * (oddness > 0.02)
    return Candidates(lines, cue_bits, template, repeats, oddness, promise, rank)


def _faded(levels: Floats) -> Floats:
    """For each line, the highest level of any line, less what it loses on the way."""
    down = np.arange(len(levels), dtype=np.float32) * _FADE_DOWN
    up = down * (_FADE_UP / _FADE_DOWN)
    from_above = np.fmax.accumulate(levels + down) - down
    from_below = np.fmax.accumulate((levels - up)[::-1])[::-1] + up
    faded: Floats = np.maximum(from_above, from_below)
    return faded


def _cue_bits(text: bytes, starts: NDArray[Any]) -> NDArray[np.uint16]:
    """For each line, a bit for each cue that it has."""
    caseless = _caseless(text)
    bits = np.zeros(len(starts), np.uint16)
    for cues in _SEARCHES:
        searcher, bit_of_phrase = _searcher(cues)
        hits = searcher.find_matches_as_indexes(caseless)
        table = np.fromiter(chain.from_iterable(hits), np.int32, 3 * len(hits))
        phrases, offsets, _ = table.reshape(-1, 3).T
        lines = starts.searchsorted(offsets, "right") - 1
        np.bitwise_or.at(bits, lines, bit_of_phrase.take(phrases))
    return bits


def _caseless(text: bytes) -> memoryview:
    """Far quicker than bytes.lower(). It changes some other bytes too, alike in phrases and text."""
    return (np.frombuffer(text, np.uint8) | 32).data


@cache
def _searcher(cues: tuple[str, ...]) -> tuple[BytesAhoCorasick, NDArray[np.uint16]]:
    """A searcher for the phrases of these cues, and the bit of each phrase's cue."""
    phrases = []
    bits = []
    for cue in cues:
        bit = 1 << list(CUES).index(cue)
        for phrase in CUES[cue][1].split("|"):
            phrases.append(_caseless(phrase.encode()))
            bits.append(bit)
    return BytesAhoCorasick(phrases, MatchKind.LeftmostLongest), np.array(bits, np.uint16)
