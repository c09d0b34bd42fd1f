"""Gets a filter from a model: one request, a trial run, and one repair if the trial fails."""

import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from extractor.core.job import Job
from extractor.core.proposal import Declined, Proposal, both_reasons
from extractor.filters import blank, guard, library, program, prompt, reuse, shape
from extractor.filters.entry import Entry
from extractor.filters.model import TOO_LONG, Model
from extractor.store import ledger

T = TypeVar("T")

_SMALLER_ROOMS = 12_000, 3000  # guess: bytes of output that leave room in contexts of 8,192 and 4,096 tokens
_KEEP_ALL = ["OUTPUT", "=", "INPUT"]
_KEPT_TOO_MUCH = Declined("the filter kept nearly everything")
_KEPT_TOO_LITTLE = Declined("the filter kept almost nothing, only the frame around the content")


class Draft(NamedTuple):
    entry: Entry  # with no name yet
    proposals: list[Proposal]  # what it kept of each output


def for_output(model: Model, job: Job, deadline: float) -> Proposal | Declined:
    """What a new per-output filter keeps, or why there is no filter. The deadline is a time.monotonic()."""
    about = ledger.Event("model", tool=job.options.call.name, filter_kind="per-output")
    return _repaired(
        ask=lambda turns: model.reply(turns, deadline, about),
        request=prompt.for_output(job),
        trial=lambda reply: _tried_on_output(job, reply),
        repair=lambda error: prompt.repair_for_output(job, error),
    )


def for_format(model: Model, jobs: Sequence[Job], about: ledger.Event) -> Draft | Declined:
    """A filter for outputs like these, or why there is none. The prompt is reduced until the model can read it.

    The ledger gets the cost of each call as the event `about`.
    """
    deadline = time.monotonic() + model.seconds
    requests = [prompt.build(jobs, room) for room in (prompt.ROOM, *_SMALLER_ROOMS)]
    for request in dict.fromkeys(requests):
        draft = _repaired(
            ask=lambda turns: model.reply(turns, deadline, about, is_capped=False),
            request=request,
            trial=lambda reply: tried(jobs, reply, model.name),
            repair=prompt.repair,
        )
        if draft is not TOO_LONG:
            return draft
    return TOO_LONG


def _repaired(
    ask: Callable[[list[str]], str | Declined],
    request: str,
    trial: Callable[[str], T | Declined],
    repair: Callable[[str], str],
) -> T | Declined:
    """The trial's result for the model's first reply or, if that is declined, for its reply to the repair prompt."""
    reply = ask([request])
    if isinstance(reply, Declined):
        return reply
    first = trial(reply)
    if not isinstance(first, Declined):
        return first
    reply = ask([request, reply, repair(first.reason)])
    if isinstance(reply, Declined):
        return reply._replace(reason=both_reasons(first.reason, f"then {reply.reason}"))
    return trial(reply)


def _tried_on_output(job: Job, reply: str) -> Proposal | Declined:
    """What the reply's filter keeps, or what is wrong with it in words for its author."""
    source = program.source_of(reply)
    if re.sub(r"#.*", "", source).replace("=", " = ").split() == _KEEP_ALL:  # the reader needs all of it
        return Proposal([(0, len(job.output.text))], program=source)
    answer = program.write(job, source)
    if isinstance(answer, Declined) or answer.rewritten is not None:
        return answer
    if blank.is_skeleton(job.output, answer.spans):
        return _KEPT_TOO_LITTLE
    if reuse.keeps_nearly_all(job.output, answer):
        return _KEPT_TOO_MUCH
    return answer


def tried(jobs: Sequence[Job], reply: str, model: str) -> Draft | Declined:
    """The reply's filter after a run on each output, or what is wrong with it in words for its author."""
    source = program.source_of(reply)
    proposals = []
    for job in jobs:
        answer = program.write(job, source)
        if isinstance(answer, Declined):
            return answer
        proposals.append(answer)
    runs = [(job.output, proposal) for job, proposal in zip(jobs, proposals, strict=True)]
    if all(reuse.keeps_nearly_all(output, proposal) for output, proposal in runs):
        return _KEPT_TOO_MUCH
    goal = library.goal_of(jobs[0].options)
    is_doubted = goal and all(reuse.found_nothing(output, proposal) for output, proposal in runs)
    entry = Entry(
        name="",
        source=source,
        goal=goal,
        programs=" ".join(sorted({job.options.call.name for job in jobs})).strip(),
        model=model,
        shape=shape.dumps(shape.shape_of(jobs[0].output)),
        seen=guard.record((output, proposal.spans) for output, proposal in runs),
        state="doubted" if is_doubted else "learned",
    )
    return Draft(entry, proposals)
