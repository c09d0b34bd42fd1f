"""Enormous lines, such as minified code or base64: both ends, and windows on what is asked about or has failed."""

import re
from collections.abc import Iterable

import numpy as np

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.outcome import ALARMS
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal, Span, whole
from extractor.core.tokens import estimate
from extractor.kinds.goal import singled_out
from extractor.kinds.keep import all_of, sought
from extractor.kinds.overview import in_turns
from extractor.kinds.pieces import Pieces, through
from extractor.kinds.selection import Selection

NAME = "long"

_ENORMOUS, _BUNDLED, _FEW_LINES = 1500, 5000, 12  # guess: bytes of one line, bytes of each of many, lines
_STEP = 100  # guess: bytes of a piece; a window is the piece with a match and its neighbours
_MOST_WINDOWS = 40  # limit: windows, and short lines, that are weighed
_GLIMPSE = 0.1  # guess: the share of the room for the ends, if they only show what the text is like


def recognise(output: Output, call: Call) -> bool:
    return bool(_enormous(output))


def narrow(job: Job) -> Proposal | None:
    windows = _windows(job.output, job.options.goal, strict=True)
    return _with_ends(job, windows, _GLIMPSE) if windows else None


def tidy(job: Job) -> Proposal | None:
    if _is_encoded(job.output) or len(job.output) > job.limit.tidied:
        return None
    return all_of(job, range(len(job.output)), fold=False)


def select(job: Job, first: Iterable[Span] = ()) -> Proposal:
    output, is_search = job.output, job.options.call.purpose == "search"
    windows = _windows(output, sought(job), strict=False)
    alarms = [(max(0, at - _STEP), at + 2 * _STEP) for word in ALARMS if (at := output.text.find(word)) >= 0]
    readable = output.text.count(b" ", 0, _BUNDLED) > _BUNDLED / 20 and not (windows and is_search)
    proposal = _with_ends(job, [*first, *windows, *alarms], 1 if readable or job.options.budget else _GLIMPSE)
    if any(output.text[start:end].strip(b"\n") for start, end in proposal.spans):
        return proposal
    return whole(output, "the line has no place where it may be cut")


@per_output
def _enormous(output: Output) -> list[int]:
    """The line that is most of a short output, or the lines of a minified bundle."""
    if len(output) > _FEW_LINES and len(output.text) < len(output) * _BUNDLED / 2:
        return []
    sizes = np.diff(output.starts)
    bundled = np.flatnonzero(sizes >= _BUNDLED)
    if len(bundled) > max(1, len(output) / 2):
        return list(bundled.tolist())
    longest = int(sizes.max(initial=0))
    alone = longest >= (_ENORMOUS if len(output) > 1 else 1) and 2 * longest >= len(output.text)
    return [int(sizes.argmax())] if alone and len(output) <= _FEW_LINES else []


def _is_encoded(output: Output) -> bool:
    return bool(re.compile(rb"[\w+/=-]{%d}" % _ENORMOUS).match(output.text, len(output.text) // 3))


def _windows(output: Output, goal: str, strict: bool) -> list[Span]:
    """The text around what the goal singles out. Matches in unlike surroundings come before more of the same."""
    if not goal:
        return []
    pieces = Pieces(output, np.append(np.arange(0, len(output.text), _STEP), len(output.text)).astype(np.int32))
    sorts: dict[frozenset[int], list[int]] = {}
    for piece in singled_out(pieces, goal, strict, every=True)[: _MOST_WINDOWS * _STEP]:
        sorts.setdefault(frozenset(re.sub(rb"[\w\s]", b"", pieces.line(piece))), []).append(piece)
    chosen = list(in_turns(sorts.values()))
    return [(max(0, piece - 1) * _STEP, (piece + 2) * _STEP) for piece in chosen[:_MOST_WINDOWS]]


def _with_ends(job: Job, windows: Iterable[Span], share: float) -> Proposal:
    """The short lines, the windows that fit, and as much of both ends as a share of the room holds."""
    output, lines = job.output, _enormous(job.output) or [0, len(job.output) - 1]
    start, end = output.starts.item(lines[0]), output.starts.item(lines[-1] + 1)

    def choose(inner: Job) -> Proposal:
        others = Selection(output, inner.limit.selected / 2)
        for line in [*range(lines[0]), *range(lines[-1] + 1, len(output))][::-1][:_MOST_WINDOWS]:
            others.add([line])
        spans, room = others.spans(), inner.limit.selected - others.spent * (len(output) > 1)
        for low, high in windows:
            if (size := estimate(output.text[low:high]) + 2) <= room - inner.limit.selected * _GLIMPSE:
                spans, room = [*spans, (low, min(high, len(output.text)))], room - size
        room = min(room, inner.limit.selected * share)
        head, tail = _reach(output.text, start, end, room * 0.7), _reach(output.text, end, start, room * 0.3 - 2)
        return Proposal([*spans, (start, head), (tail, end)])

    return through(job, output, choose)


def _reach(text: bytes, origin: int, limit: int, tokens: float) -> int:
    """How far from `origin` towards `limit` this many tokens reach, and at least one byte."""
    step = 1 if limit > origin else -1
    size = min(abs(limit - origin), int(max(tokens, 1) * 6))
    while size > 1 and (cost := estimate(text[slice(*sorted((origin, origin + step * size)))])) > tokens:
        size = max(1, min(size - 1, int(size * tokens / cost)))
    return origin + step * size
