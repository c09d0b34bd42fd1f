"""One cheap pass over every line, to find the few hundred that deserve a close look."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind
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
_CUE_OF_PHRASE = np.array([kind for kind, (_, phrases) in enumerate(CUES.values()) for _ in phrases.split("|")], "u2")
_CUE_BITS = np.arange(len(CUES), dtype=np.uint16)[:, None]
_CUE_WEIGHTS = np.array([[weight] for weight, _ in CUES.values()])
# The alarm of a line for each set of cues.
_ALARMS = np.minimum((_CUE_WEIGHTS * (np.arange(1 << len(CUES)) >> _CUE_BITS & 1)).sum(axis=0), 3)
_LEVELS = np.log(_ALARMS + 1e-3).astype(np.float32)
_BLOCK_BYTES, _BLOCK_LINES = 1 << 20, 1 << 15  # limit
# Promise is a logarithm: the strongest rare alarm nearby, fading by the line, and more towards the end.
_RARITY = np.array([0.25, 0.2, 0.15, 0.1], np.float32)  # fitted
_QUIET, _FADE_DOWN, _FADE_UP = -2.8, 0.04, 0.1  # fitted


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
        cues: Mask = self.cue_bits >> _CUE_BITS & 1 > 0
        return cues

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
        best = _best(_joined(best, block), count) if best else block
    assert best is not None, "an empty output has no candidates"
    return best


def _joined(first: Candidates, second: Candidates) -> Candidates:
    pairs: Iterator[tuple[Any, Any]] = zip(first, second, strict=True)
    return Candidates(*(np.hstack(pair) for pair in pairs))


def _best(candidates: Candidates, count: int) -> Candidates:
    rank = candidates.rank
    if len(rank) <= count:
        return candidates
    least = np.partition(rank, -count)[-count]
    chosen = rank > least
    ties = (rank == least).nonzero()[0]
    chosen[ties[np.count_nonzero(chosen) - count :]] = True
    rows = chosen.nonzero()[0]
    columns: list[NDArray[Any]] = [column.take(rows, axis=-1) for column in candidates]
    return Candidates(*columns)


def _block(output: Output, first: int, last: int) -> Candidates:
    origin = output.starts.item(first)
    text = output.text[origin : min(output.starts.item(last), origin + _BLOCK_BYTES)]
    lines = np.arange(first, last)
    template, repeats = templates(text)
    cue_bits = _cue_bits(text, output.starts[first:last] - origin)
    unusual = 1 / np.square(repeats)
    oddness = (unusual / (unusual.sum(axis=1, keepdims=True) + 0.1)).max(axis=0)
    commonness = np.log(repeats)
    own = np.maximum(_LEVELS.take(cue_bits) - (_RARITY[:, None] * commonness).sum(axis=0), _QUIET)
    if last == len(output):
        own[-1] = 1
    behind = np.minimum(len(output) + 10 - lines, 20_000).astype(np.float32)
    promise = _faded(own) + 0.2 * own - 0.15 * commonness[0] - 0.45 * np.log(behind)
    return Candidates(lines, cue_bits, template, repeats, oddness, promise, promise + np.float32(5) * (oddness > 0.02))


def _faded(levels: Floats) -> Floats:
    """For each line, the highest level of any line, less what it loses on the way."""
    down = np.arange(len(levels), dtype=np.float32) * _FADE_DOWN
    up = down * (_FADE_UP / _FADE_DOWN)
    from_above = np.fmax.accumulate(levels + down) - down
    faded: Floats = np.maximum(from_above, np.fmax.accumulate((levels - up)[::-1])[::-1] + up)
    return faded


def _cue_bits(text: bytes, starts: NDArray[Any]) -> NDArray[np.uint16]:
    hits = _phrases().find_matches_as_indexes(_caseless(text))
    table = np.fromiter(chain.from_iterable(hits), np.int32, 3 * len(hits))
    bits = np.zeros(len(starts), np.uint16)
    np.bitwise_or.at(bits, starts.searchsorted(table[1::3], "right") - 1, 1 << _CUE_OF_PHRASE.take(table[::3]))
    return bits


def _caseless(text: bytes) -> bytes:
    """Far quicker than bytes.lower(). It changes some other bytes too, alike in phrases and text."""
    return (np.frombuffer(text, np.uint8) | 32).tobytes()


@cache
def _phrases() -> BytesAhoCorasick:
    phrases = [_caseless(phrase.encode()) for _, group in CUES.values() for phrase in group.split("|")]
    return BytesAhoCorasick(phrases, MatchKind.LeftmostLongest, Implementation.DFA)
