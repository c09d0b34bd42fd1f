"""Runs a stored filter on an output that its author never saw. The guard puts back whatever is new to the filter."""

from extractor import pipeline
from extractor.core.job import Job
from extractor.core.outcome import says_failure
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, Span, both_reasons
from extractor.core.structure import document
from extractor.filters import blank, guard, program
from extractor.filters.entry import Entry
from extractor_verify import merged

_MOST_NEW = 12_000  # guess: bytes that may be put back into the answer to a goal, before they bury it
_LEAST_DROPPED = 0.02  # guess: a filter that may drop a smaller share of an output no longer fits its format
_WORTH_TELLING = 0.25  # guess: the share of an output that, if it is put back, shows that the format has changed
_MOST_KEPT = 0.9  # guess: a filter that keeps a larger share of an output does not do its job

TOO_NEW = Declined("too much of this output is new to the filter")
DROPS_NOTHING = Declined("the filter found almost nothing that it may drop, so the format may have changed")
_DOUBTED = Declined(f"{blank.NOTHING} and never has, so it may be wrong")


def write(job: Job, entry: Entry) -> Proposal | Declined:
    """What the filter keeps together with what the guard puts back, or why the filter is of no use here."""
    answer = program.write(job, entry.source)
    if answer is program.KEPT_NOTHING and entry.goal and not document(job.output):
        last_line = job.output.spans([len(job.output) - 1])
        answer = Proposal(last_line, program=entry.source, reason=blank.NOTHING)
    if isinstance(answer, Declined):
        return answer
    answer = answer._replace(writer="library", filter_kind=entry.kind, filter_name=entry.name)
    answer = answer._replace(is_for_reader=bool(entry.goal))
    if answer.rewritten is not None:
        return answer
    if entry.goal and found_nothing(job.output, answer):
        if entry.state == "doubted":
            return _DOUBTED
        answer = answer._replace(reason=blank.NOTHING)
    return guarded(job, entry, answer)


def guarded(job: Job, entry: Entry, proposal: Proposal) -> Proposal | Declined:
    """The proposal with everything put back that the filter was not seen to drop when it was written."""
    output = job.output
    if entry.seen:
        new = guard.unseen(output, proposal.spans, entry.seen)
    else:
        new = _put_back_without_record(job, entry, proposal)
    spans = merged([*proposal.spans, *new])
    if proposal.is_for_reader and _size(new) > _MOST_NEW:
        return TOO_NEW
    if not proposal.is_for_reader and _share_kept(output, spans) > 1 - _LEAST_DROPPED:
        return DROPS_NOTHING
    if _size(new) > _WORTH_TELLING * len(output.text) and entry.name and entry.kind != "shipped":
        remark = f"much of this output is new to filter {entry.name} and was put back, so the format may have changed"
        proposal = proposal._replace(reason=both_reasons(proposal.reason, remark))
    return proposal._replace(spans=spans)


def keeps_nearly_all(output: Output, proposal: Proposal) -> bool:
    return _share_kept(output, proposal.spans) > _MOST_KEPT


def _share_kept(output: Output, spans: list[Span]) -> float:
    """White space is not counted, since any filter of JSON drops it."""
    kept = b"".join(output.text[start:end] for start, end in spans)
    return len(blank.without_spaces(kept)) / max(1, len(blank.without_spaces(output.text)))


def _size(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)


def found_nothing(output: Output, proposal: Proposal) -> bool:
    return blank.is_skeleton(output, proposal.spans) or blank.is_end_item(output, proposal.spans)


def _put_back_without_record(job: Job, entry: Entry, proposal: Proposal) -> list[Span]:
    """The spans to put back for a filter that has no record, such as one that was written by hand."""
    output = job.output
    if guard.has_members(output):
        members = guard.dropped_members(output, proposal.spans)
        return guard.spans_of(output, [member for member in members if says_failure(member.value)])
    if job.options.goal:
        job = pipeline.judge(output.data, job.options._replace(goal=""))
    builtin = guard.lines_of(output, pipeline.propose(job).spans)
    dropped = set(builtin) - set(guard.lines_of(output, proposal.spans))
    failures = [index for index in dropped if says_failure(output.line(index))]
    # A format's filter that missed a failure does not know this output, so none of its cuts can be trusted.
    if failures and not entry.goal:
        return output.spans(builtin)
    return output.spans(failures)
