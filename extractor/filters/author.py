"""From outputs of one format and a model's reply to a filter that may be stored: one request, and one repair."""

import re
import time
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from extractor import pipeline
from extractor.core.job import Job
from extractor.core.proposal import Declined, Proposal, both_reasons
from extractor.filters import blank, guard, library, program, prompt, shape
from extractor.filters.entry import Entry
from extractor.filters.model import TOO_LONG, Model

_MOST_KEPT = 0.95  # guess: a filter that keeps a larger share of every output does nothing
_SMALLER_ROOMS = 12_000, 3000  # guess: bytes of output that leave room in contexts of 8,192 and 4,096 tokens
_UNKNOWN = b"The north orchard gave seventeen baskets"  # no tool prints this
_PLACES = 5  # guess: places in an output at which it is put


class Draft(NamedTuple):
    entry: Entry  # with no name yet
    proposals: list[Proposal]  # what it kept of each output


def ask(model: Model, jobs: Sequence[Job], is_reviewed: bool = False) -> Draft | Declined:
    """A filter by the model, or why there is none. The prompt shrinks until the model has read all of it."""
    deadline = time.monotonic() + model.seconds
    request = prompt.build(jobs)
    reply = model.reply([request], deadline)
    for room in _SMALLER_ROOMS:
        if reply is TOO_LONG and len(shorter := prompt.build(jobs, room)) < len(request):
            request, reply = shorter, model.reply([shorter], deadline)
    if isinstance(reply, Declined):
        return reply
    first = tried(jobs, reply, model.name, is_reviewed)
    if isinstance(first, Draft):
        return first
    second = model.reply([request, reply, prompt.repair(first.reason)], deadline)
    if isinstance(second, Declined):
        return second._replace(reason=both_reasons(first.reason, f"then {second.reason}"))
    return tried(jobs, second, model.name, is_reviewed)


def tried(jobs: Sequence[Job], reply: str, model: str, is_reviewed: bool) -> Draft | Declined:
    """The reply's filter after a run on each output, or what is wrong with it in words for its author.

    `is_reviewed` says that somebody, or a test, will look at what it drops.
    """
    source, options, proposals = program.source_of(reply), jobs[0].options, []
    for job in jobs:
        answer = program.write(job, source)
        if isinstance(answer, Declined):
            return answer
        proposals.append(answer)
    runs = list(zip(jobs, proposals, strict=True))
    # With no goal, that there is nothing to drop may be right, and a repair would press for a wrong answer.
    drops_nothing = all(_size(proposal) > _MOST_KEPT * len(job.output.text) for job, proposal in runs)
    if drops_nothing and (options.goal or is_reviewed):
        return Declined("the filter kept nearly everything")
    # A filter that picks lines drops whatever its author forgot, so none of that counts as seen.
    is_trusted = is_reviewed or options.goal or options.rewrite or _keeps_unknown_text(jobs[0], source)
    entry = Entry(
        name="",
        source=source,
        goal=library.goal_of(options),
        model=model,
        shape=shape.dumps(shape.shape_of(jobs[0].output)),
        seen=guard.record((job.output, proposal.spans) for job, proposal in runs if is_trusted),
        rewrite=options.rewrite,
        state="doubted" if all(blank.found_nothing(*run) for run in runs) else "learned",
    )
    return Draft(entry, proposals)


def _size(proposal: Proposal) -> int:
    return len(proposal.rewritten or b"") + sum(end - start for start, end in proposal.spans)


def _keeps_unknown_text(job: Job, source: str) -> bool:
    """Whether the filter names what to drop: it then keeps most of some lines, or a key, that it has never seen."""
    text = job.output.text
    if "json" in job.kind.NAME:
        text, least = re.sub(rb'\{(?=\s*")', b'{"%s": 1, ' % _UNKNOWN, text, count=1), 1
    else:
        cuts = [job.output.starts.item(len(job.output) * step // _PLACES) for step in range(_PLACES)]
        pieces = (_UNKNOWN + b"\n" + text[start:end] for start, end in pairwise([*cuts, len(text)]))
        text, least = b"".join(pieces), _PLACES // 2 + 1
    answer = program.write(pipeline.judge(text, job.options), source)
    return isinstance(answer, Proposal) and sum(text.count(_UNKNOWN, *span) for span in answer.spans) >= least
