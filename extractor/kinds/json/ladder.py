"""The three steps for JSON, wherever it stands. Each returns the wanted values, without their keys and brackets."""

import re
from itertools import islice

from extractor.core.job import Job
from extractor.kinds.json import notebook
from extractor.kinds.json.briefs import TELLING
from extractor.kinds.json.chooser import Chooser
from extractor.kinds.json.named import named
from extractor.kinds.json.parts import MARKER, Part, Tidier, exact, opened, together
from extractor.kinds.json.records import Lines, Members, Value
from extractor.kinds.overview import NAMED_SHARE

_PATH = 6  # guess: tokens of the keys and brackets above a named value
_TOP_MEMBERS, _SHORT = 30, 200  # guess: members of the root that may be totals or paging fields, and their bytes
_LEAST_SHARES = 4  # guess: with several named values, one gets at most such a share of the room

Root = Value | Lines


def narrow(job: Job, root: Root) -> Part | None:
    """The named values, and the totals and paging fields at the top."""
    chooser, room = Chooser(job, fold=False), job.limit.selected
    if isinstance(root, Value) and root.opener == b'"':
        return chooser.text(root, room, job.options.goal)
    top = islice(Members(root), _TOP_MEMBERS) if isinstance(root, Value) and root.opener == b"{" else ()
    totals = together(exact(member) for member in top if member.size < _SHORT and re.search(TELLING, member.name))
    totals = totals if totals.tokens < room / _LEAST_SHARES else together([])
    part = _named(chooser, root, room - totals.tokens, strict=True)
    return together([part, totals]) if part.spans else None


def tidy(job: Job, root: Root, fold: bool = True) -> Part | None:
    """All that the values say; None if that is over `limit.tidied`."""
    if isinstance(root, Lines):
        return Tidier(job, fold).all_records(root, job.limit.tidied - len(root))
    return notebook.sources_and_outputs(Chooser(job, False), root) or Tidier(job, fold).whole(root, job.limit.tidied)


def select(job: Job, root: Root, room: float) -> Part:
    """What is asked about, then the most telling values, within `room`."""
    chooser = Chooser(job, fold=False)
    first = _named(chooser, root, room * NAMED_SHARE, strict=False)
    room -= first.tokens
    if isinstance(root, Lines):
        return together([first, chooser.some_records(root, room - MARKER)])
    return together([first, chooser.fit(root, room) or opened(root)])


def _named(chooser: Chooser, root: Root, room: float, strict: bool) -> Part:
    options, parts, left = chooser.job.options, list[Part](), room - MARKER
    goal = options.goal or options.context.text
    if not goal or (isinstance(root, Value) and root.opener not in (b"[", b"{")):
        return together([])
    values = named(root if isinstance(root, Lines) else Members(root), goal, strict)
    starts, ends = set[int](), set[int]()
    for place, value in enumerate(values):
        # Neighbours share their path and need no marker between them, but for the comma and white space.
        near = any(value.origin + value.key - gap in ends or value.span[1] + gap in starts for gap in range(1, 20))
        overhead = 0 if near else MARKER + _PATH * (place < _LEAST_SHARES or value.key < value.start)
        allowed = min(left, room / min(len(values), _LEAST_SHARES)) - overhead
        part = chooser.whole(value, left - overhead if value.size < _TOP_MEMBERS * _SHORT else allowed)
        if not part and allowed > _SHORT / _LEAST_SHARES:
            part = chooser.text(value, allowed, options.goal) if value.opener == b'"' else chooser.fit(value, allowed)
        if not part:
            more = f"{len(values) - place} more match the goal, here and elsewhere"
            parts.append(Part([], 0, [(value.span[0], more)] * bool(options.goal and parts)))
            break
        parts.append(part._replace(tokens=part.tokens + overhead))
        left -= parts[-1].tokens
        starts.add(value.origin + value.key)
        ends.add(value.span[1])
    return together(parts)
