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
from extractor.kinds.keep import cost, finished
from extractor.kinds.selection import Selection, windows
from extractor_verify import Span, merged

NAME = "embedded json"

_WIDTH = 300  # guess: bytes of a line that is kept whole for one value in it
_BRIDGED = 12  # guess: bytes between two pieces of a line that cost no more than a cut
_TRIES = 5  # guess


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
    """Indentation and line markers cost more than the chooser reckons, so it is asked for less until the lines fit."""
    found, room, proposal = _mended(job), job.limit.selected, None
    asked = room * (0.7 if len(job.output) > _WIDTH / 10 else 0.85)
    for _ in range(_TRIES):
        if not (part := step(job._replace(limit=Limit(*[int(asked)] * 3)), _root(found))):
            break
        proposal = _as_text(job, found, part, room / 3)
        if (spent := cost(job.output, proposal)) <= room:
            break
        asked *= 0.9 * room / spent
    return proposal


def _as_text(job: Job, found: Mended, part: Part, around: float) -> Proposal:
    """Each line that holds a wanted byte, and within `around` tokens the text outside the values."""
    output = job.output
    wanted = found.document.closure([(start + 1, end + 1) for start, end in part.spans])
    last = found.others[-1][0] if found.others and found.others[-1][1] == len(output.text) else len(output.text)
    spans = [(max(start - 1, 0), min(end - 1, last)) for start, end in wanted]
    others = Selection(output, around)
    for start, end in [*found.others[:1], *found.others[:0:-1]]:
        lines = range(output.line_at(start), output.line_at(end - 1) + 1)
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
    lines: dict[int, list[Span]] = {}
    for start, end in wanted:
        for line in range(output.line_at(start), output.line_at(end - 1) + 1):
            first, last = output.starts[line : line + 2].tolist()
            if output.text[max(start, first) : min(end, last)] != b"\n":  # which stood for a comma between two values
                lines.setdefault(line, []).append((max(start, first), min(end, last)))
    spans: list[Span] = []
    for line, pieces in lines.items():
        first, last = output.starts[line : line + 2].tolist()
        edges = [(first, first), *pieces, (last - 1, last)]
        bridged = [(a[1] if b[0] - a[1] <= _BRIDGED else b[0], b[1]) for a, b in pairwise(edges)]
        spans += windows(output.text, bridged) if last - first > _WIDTH else [(first, last)]
    return spans
