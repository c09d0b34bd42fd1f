"""What the network knows of each candidate: its traits, its shape, how rare it is and what lies around it.

Colours are no feature, since they must not change a result.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.core.tokens import estimate_spans
from extractor.engine.arrays import Floats, Indexes, Mask, last_marked, next_marked, sizes_of
from extractor.engine.network import traits
from extractor.engine.network.survey import CUES, Candidates

Rows = list[NDArray[Any]]

_WIDTH = 200  # limit: bytes of a line that are read
_FLAGS = ["indented", *(f"{cue} cue" for cue in CUES), *traits.NAMES]
_ROWS = {name: row for row, name in enumerate(_FLAGS)}
_FAR = 1 << 30  # a line number that stands for none


class Seen(NamedTuple):
    """The last axis of each array runs over the candidates."""

    flags: Mask
    bodies: list[bytes]  # the start of each line, stripped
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
    """What each candidate says by itself."""
    text = output.text
    starts = output.starts[candidates.lines]
    ends = output.starts[candidates.lines + 1]
    cuts = np.minimum(ends, starts + _WIDTH)
    spans = zip(starts.tolist(), cuts.tolist(), strict=True)
    bodies = [text[start:cut].strip() for start, cut in spans]
    joined = b"\n".join([b"", *bodies, bytes(8)])
    view = np.frombuffer(joined, np.uint8)
    edges = np.flatnonzero(view == ord("\n")) + 1
    body_starts = edges[:-1]
    body_ends = edges[1:]
    stripped = cuts - starts - (body_ends - body_starts)
    opens_with_space = np.frombuffer(text, np.uint8).take(starts) <= ord(" ")
    indents = np.maximum(stripped, 0) * opens_with_space
    flags = np.concatenate([[indents > 0], candidates.cues, traits.traits(joined, edges)])
    tokens = estimate_spans(joined, body_starts, body_ends) + (indents > 1) + 0.01
    tokens[cuts < ends] = np.nan
    return Seen(flags, bodies, ends - starts, indents, tokens)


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
    """How long, how indented and how common a line is, and whether it is like its neighbours."""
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
    """Where a line stands in the output, and how much alarm comes before and after it."""
    so_far = alarm.cumsum()
    total = so_far[-1]
    return [
        lines - _above(lines) > 1,
        np.log(np.minimum(count - lines, 5000)) / 2 - 2,
        (lines + 1) / count,
        np.log1p(np.maximum(so_far - alarm, 0)) / 2,
        np.log1p(total - so_far) / 2,
        so_far / (total + 1),
    ]


def _landmarks(seen: Seen, lines: Indexes) -> Rows:
    """How near the next and the last step's end, alarm and headline are, and how this line's step ended."""
    exits = seen.has("exit cue")
    marks = [
        seen.has("fine cue"),
        exits,
        seen.has("error cue", "fail cue"),
        seen.has("headline cue"),
    ]
    backwards = np.where(marks, lines, _FAR)[:, ::-1]
    below = np.minimum.accumulate(backwards, axis=1)[:, ::-1]
    above = np.maximum.accumulate(np.where(marks, lines, -_FAR), axis=1)
    next_fine, next_exit = below[:2]
    earlier_exits = exits.cumsum() - exits
    return [
        *8 / (8 + below - lines),
        *8 / (8 + lines - above),
        next_exit < next_fine,
        next_fine < next_exit,
        exits[next_marked(exits | seen.has("command"))],
        earlier_exits == 0,
        np.log1p(earlier_exits),
        np.log1p(earlier_exits[-1] - earlier_exits),
    ]


def _block(seen: Seen, alarm: Floats) -> Rows:
    """How alarming a line's heading and its paragraph are. Its heading is the line that it is indented under."""
    blank = seen.has("blank")
    indented = seen.has("indented")
    passed = seen.has("passed", "ticked", "progress", "level")
    heading = last_marked(~indented & ~blank)
    paragraph = blank.cumsum()
    opener = np.minimum(last_marked(blank) + 1, len(blank) - 1)
    sizes = sizes_of(paragraph)
    return [
        alarm[heading] * indented,
        seen.has("warning")[heading] & indented,
        alarm[opener],
        np.log1p(np.bincount(paragraph, alarm))[paragraph],
        np.bincount(paragraph, passed)[paragraph] / sizes,
        np.log(sizes) / 3,
    ]


def _above(values: NDArray[Any]) -> NDArray[Any]:
    """For each row, the value of the row above. The first row has its own."""
    return np.concatenate([values[:1], values[:-1]])
