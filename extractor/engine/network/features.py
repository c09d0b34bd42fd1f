"""What the network knows of each candidate: its traits, its shape, how rare it is and what lies around it.

Colours are no feature, since they must not change a result.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.core.tokens import estimate_spans
from extractor.engine.arrays import Floats, Indexes, Mask, last_marked, next_marked
from extractor.engine.network import traits
from extractor.engine.network.survey import CUES, Candidates

Rows = list[NDArray[Any]]

_WIDTH = 200  # limit: bytes of a line that are read
_ROWS = {name: row for row, name in enumerate(["indented", *(f"{cue} cue" for cue in CUES), *traits.NAMES])}
_ROWS["bar"] = 1 + len(CUES) + traits.BAR
_FAR = 1 << 30


class Seen(NamedTuple):
    """The last axis of each array runs over the candidates."""

    flags: Mask
    bodies: list[bytes]  # the start of each line, stripped
    initials: NDArray[np.uint8]  # the first byte of each body
    lengths: NDArray[Any]
    indents: NDArray[Any]
    tokens: Floats  # NaN for a line that goes on after its body

    def has(self, *names: str) -> Mask:
        """Which lines have any of these cues or traits."""
        found: Mask = self.flags[_ROWS[names[0]]]
        for name in names[1:]:
            found = found | self.flags[_ROWS[name]]
        return found


def look(output: Output, candidates: Candidates) -> Seen:
    text, starts, ends = output.text, output.starts[candidates.lines], output.starts[candidates.lines + 1]
    cuts = np.minimum(ends, starts + _WIDTH)
    bodies = [text[start:cut].strip() for start, cut in zip(starts.tolist(), cuts.tolist(), strict=True)]
    joined = b"\n".join([b"", *bodies, bytes(8)])
    edges = (np.frombuffer(joined, np.uint8) == 10).nonzero()[0] + 1
    sizes = edges[1:] - edges[:-1]
    indented = np.frombuffer(text, np.uint8).take(starts) <= 32
    indents = np.maximum(cuts - starts - sizes, 0) * indented
    flags = np.concatenate([[indents > 0], candidates.cues, traits.traits(joined, edges)])
    tokens = estimate_spans(joined, edges[:-1], edges[1:]) + (indents > 1) + 0.01
    tokens[cuts < ends] = np.nan
    return Seen(flags, bodies, np.frombuffer(joined, np.uint8).take(edges[:-1]), ends - starts, indents, tokens)


def features(seen: Seen, candidates: Candidates, count: int) -> Floats:
    """A row for each candidate. `count` is the number of lines in the output."""
    alarm = candidates.alarm / np.sqrt(candidates.repeats[0])
    rows = [
        *_shape(seen, candidates),
        *_place(candidates.lines, count, alarm),
        *_landmarks(seen, candidates.lines),
        *_block(seen, alarm),
    ]
    return np.concatenate([seen.flags, np.array(rows, np.float32)], dtype=np.float32).T


def _shape(seen: Seen, candidates: Candidates) -> Rows:
    heads = np.array(seen.bodies, "S4").view(np.uint32)
    indent_above = _above(seen.indents)
    return [
        np.log(np.minimum(seen.lengths, 2000)) / 2 - 2,
        np.log1p(seen.indents) / 2,
        seen.indents > indent_above,
        seen.indents < indent_above,
        heads == _above(heads),
        heads == _above(heads[::-1])[::-1],
        candidates.template == _above(candidates.template),
        *np.log(np.minimum(candidates.repeats, 500)) / 3,
        *1 / candidates.repeats,
    ]


def _place(lines: Indexes, count: int, alarm: Floats) -> Rows:
    before = alarm.cumsum()
    return [
        lines - _above(lines) > 1,
        np.log(np.minimum(count - lines, 5000)) / 2 - 2,
        (lines + 1) / count,
        np.log1p(np.maximum(before - alarm, 0)) / 2,
        np.log1p(before[-1] - before) / 2,
        before / (before[-1] + 1),
    ]


def _landmarks(seen: Seen, lines: Indexes) -> Rows:
    """How near the next and the last step's end, alarm and headline are, and how this line's step ended."""
    exits = seen.has("exit cue")
    marks = np.array([seen.has("fine cue"), exits, seen.has("error cue", "fail cue"), seen.has("headline cue")])
    below = np.minimum.accumulate(np.where(marks, lines, _FAR)[:, ::-1], axis=1)[:, ::-1]
    above = np.maximum.accumulate(np.where(marks, lines, -_FAR), axis=1)
    earlier = exits.cumsum() - exits
    return [
        *8 / (8 + below - lines),
        *8 / (8 + lines - above),
        below[1] < below[0],
        below[0] < below[1],
        exits[next_marked(exits | seen.has("command"))],
        earlier == 0,
        np.log1p(earlier),
        np.log1p(earlier[-1] - earlier),
    ]


def _block(seen: Seen, alarm: Floats) -> Rows:
    """What the line that this one is indented under says, and what its paragraph does."""
    blank, indented = seen.has("blank"), seen.has("indented")
    parent = last_marked(~indented & ~blank)
    paragraph = blank.cumsum()
    opener = np.minimum(last_marked(blank) + 1, len(blank) - 1)
    warned, passed = seen.has("warning"), seen.has("passed", "ticked", "progress", "level")
    sizes = np.bincount(paragraph)[paragraph]
    return [
        alarm[parent] * indented,
        warned[parent] & indented,
        alarm[opener],
        np.log1p(np.bincount(paragraph, alarm))[paragraph],
        np.bincount(paragraph, passed)[paragraph] / sizes,
        np.log(sizes) / 3,
    ]


def _above(values: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([values[:1], values[:-1]])
