"""JSON that is not one document: after a banner, one of many as jq prints them, cut off, or a Python literal.

The values are chosen as in a document, but they are kept and proved as text, with their white space.
"""

from collections.abc import Callable
from itertools import pairwise

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import Limit
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds.json import ladder
from extractor.kinds.json.mended import Mended, mended
from extractor.kinds.json.parts import Part
from extractor.kinds.json.records import Members, Value
from extractor.kinds.keep import cost, finished, fitted
from extractor.kinds.selection import Selection
from extractor.kinds.spans import by_line, lines_of, windows
from extractor_verify import Span, merged

NAME = "embedded json"

_WIDTH = 300  # guess: bytes of a line that is kept whole for one value in it
_BRIDGED = 12  # guess: bytes between two pieces of a line that cost no more than a cut
_LINES = 30  # guess: more lines than this mean that it is indented
_INDENTED_SHARE, _COMPACT_SHARE = 0.7, 0.85  # guess: of the room, what white space and markers leave for values


def recognise(output: Output, call: Call) -> bool:
    return mended(output) is not None


def narrow(job: Job) -> Proposal | None:
    return _fitted(job, ladder.narrow)


def tidy(job: Job) -> Proposal | None:
    found = _mended(job)
    part = ladder.tidy(job, _root(found), fold=False)
    if not part:
        return None
    proposal = _as_text(job, found, part, job.limit.tidied)
    is_read_whole = part.tokens < cost(job.output, proposal) / 4  # source code or prose in a string
    return proposal if is_read_whole or cost(job.output, proposal) <= job.limit.tidied else None


def select(job: Job) -> Proposal:
    proposal = _fitted(job, lambda job, root: ladder.select(job, root, job.limit.selected)) or Proposal([])
    return proposal._replace(is_overview=True)


def _mended(job: Job) -> Mended:
    found = mended(job.output)
    assert found  # it was recognised
    return found


def _root(found: Mended) -> Value:
    values = Members(Value.root(found.document, -1))
    return values[0] if len(values) == 1 else values.parent


def _fitted(job: Job, step: Callable[[Job, Value], Part | None]) -> Proposal | None:
    """What a step of the ladder keeps, as text. That costs more than the step reckons, so it is given less room."""
    found = _mended(job)

    def attempt(smaller: Job) -> Proposal | None:
        part = step(smaller._replace(limit=Limit(*[smaller.limit.selected] * 3)), _root(found))
        return part and _as_text(job, found, part, job.limit.selected / 3)

    return fitted(job, attempt, _INDENTED_SHARE if len(job.output) > _LINES else _COMPACT_SHARE)


def _as_text(job: Job, found: Mended, part: Part, around: float) -> Proposal:
    """Each line that holds a wanted byte, and within `around` tokens the text outside the values."""
    output = job.output
    wanted = found.document.closure([(start + 1, end + 1) for start, end in part.spans])
    last = found.others[-1][0] if found.others and found.others[-1][1] == len(output.text) else len(output.text)
    spans = [(max(start - 1, 0), min(end - 1, last)) for start, end in wanted]
    others = Selection(output, around)
    for start, end in [*found.others[:1], *found.others[:0:-1]]:
        lines = lines_of(output, (start, end))
        for line in [lines[0], *lines[::-1]]:
            low, high = output.starts[line : line + 2].tolist()
            if start <= low and high <= end:
                others.add([line])
            else:
                spans.append((max(start, low), min(end, high, max(start, low) + _WIDTH)))
    kept = merged([*others.spans(), *_in_lines(output, merged(spans))])
    return finished(job, part.proposal(output)._replace(spans=kept), fold=False)


def _in_lines(output: Output, wanted: list[Span]) -> list[Span]:
    """Each line that holds a wanted byte: whole, or if it is long its indentation and those bytes."""
    spans: list[Span] = []
    for (first, last), pieces in by_line(output, wanted).items():
        if pieces == [(last - 1, last)] and output.text[last - 1] == ord("\n"):
            continue  # the line end stood for a comma between two values
        edges = [(first, first), *pieces, (last - 1, last)]
        bridged = [(a[1] if b[0] - a[1] <= _BRIDGED else b[0], b[1]) for a, b in pairwise(edges)]
        spans += windows(output.text, bridged) if last - first > _WIDTH else [(first, last)]
    return spans
