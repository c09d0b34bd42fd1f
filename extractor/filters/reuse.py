"""What becomes of a stored filter's result: the guard puts back what is new, and the built-in writer does the rest."""

from bisect import bisect_right
from itertools import accumulate

from extractor import kinds, pins, pipeline
from extractor.core.job import Job
from extractor.core.limits import LEAST_FILTERED
from extractor.core.outcome import says_failure
from extractor.core.proposal import Declined, Proposal, Span
from extractor.core.structure import document, is_json
from extractor.core.tokens import estimate
from extractor.filters import blank, guard, program
from extractor.filters.entry import Entry
from extractor.kinds import keep, log
from extractor.kinds.routine_rules import rule_of
from extractor_verify import merged

_NOTED = 10  # guess: lines of a cut by a filter from which its marker says what they were
_RUN, _ONE_IN = 8, 5  # guess: a sample takes runs of so many lines, and one run in so many
NO_GAIN = Declined()  # the filter works, and the built-in writer does better
_TOO_NEW = Declined("too much of this output is new to the filter")
_DOUBTED = Declined(f"{blank.NOTHING} and never has, so it may be wrong")


def write(job: Job, entry: Entry) -> Proposal | Declined:
    """A stored filter's proposal for an output that its author never saw."""
    if entry.state == "shipped" and not _may_gain(job, entry):
        return NO_GAIN
    answer = program.write(job, entry.source)
    if answer is program.KEPT_NOTHING and job.options.goal and not document(job.output):
        answer = Proposal(job.output.spans([len(job.output) - 1]), program=entry.source, reason=blank.NOTHING)
    return guarded(job, entry, answer._replace(writer="library")) if isinstance(answer, Proposal) else answer


def _may_gain(job: Job, entry: Entry) -> bool:
    """False if the built-in result is too small to improve, or what is new to the filter needs a selection anyway."""
    output = job.output
    if tidied := job.kind.tidy(job):
        return keep.cost(output, tidied._replace(spans=pins.added(job, tidied.spans))) > LEAST_FILTERED
    if job.kind is not log:
        return True
    unsampled = output.spans(index for index in range(len(output)) if index // _RUN % _ONE_IN)
    new = map(output.line, guard.lines_of(output, guard.unseen(output, unsampled, entry.seen)))
    return _ONE_IN * estimate(b"\n".join(line for line in new if not rule_of(line))) <= job.limit.tidied


def guarded(job: Job, entry: Entry, proposal: Proposal) -> Proposal | Declined:
    """The filter's own proposal with what it may not drop. With no goal it is then reduced like any output."""
    if proposal.rewritten is not None:
        return proposal
    if blank.found_nothing(job, proposal):
        if entry.state == "doubted":
            return _DOUBTED
        proposal = proposal._replace(reason=blank.NOTHING)
    new = guard.unseen(job.output, proposal.spans, entry.seen) if entry.seen else _unrecorded(job, entry, proposal)
    proposal = proposal._replace(spans=pins.added(job, [*proposal.spans, *new]))
    if job.options.goal:  # each line of the answer counts, so nothing is selected from it
        return _TOO_NEW if keep.cost(job.output, Proposal(merged(new))) > job.limit.tidied else proposal
    tidied, bridged = job.kind.tidy(job), keep.finished(job, proposal, fold=False)
    ours, is_complete = _reduced(job, bridged._replace(note=tidied.note if tidied else None))
    if entry.state in ("team", "pinned"):
        return ours
    # A selection may have lost something, so beside one a complete result is better at any size within the limit.
    theirs = tidied or (None if is_complete else job.kind.select(job))
    most = keep.cost(job.output, theirs._replace(spans=pins.added(job, theirs.spans))) if theirs else job.limit.tidied
    size = keep.cost(job.output, ours)
    margin = LEAST_FILTERED if tidied and entry.state == "shipped" else 0
    return ours if size + margin <= most else NO_GAIN


def _unrecorded(job: Job, entry: Entry, proposal: Proposal) -> list[Span]:
    """What is put back for a filter that has no record: one written by hand, or learned by an earlier version."""
    output, goal = job.output, job.options.goal
    if whole := document(output):
        members = guard.dropped_members(whole, proposal.spans)
        return [(start, end) for (start, end), _ in members if says_failure(output.text[start:end])]
    theirs = guard.lines_of(output, kinds.propose(job._replace(options=job.options._replace(goal=""))).spans)
    dropped = set(theirs) - set(guard.lines_of(output, proposal.spans))
    failures = [index for index in dropped if says_failure(output.line(index))]
    knows_output = not failures and (job.outcome.failed or entry.state != "learned")
    return output.spans(failures if goal or knows_output else theirs)


def _reduced(job: Job, proposal: Proposal) -> tuple[Proposal, bool]:
    """What the built-in writer keeps of what the filter kept, and whether that took no selection."""
    output, spans = job.output, proposal.spans
    if not document(output):  # a trimmed line keeps its end, so that no two lines are joined
        ends = (output.starts.item(output.line_at(end - 1) + 1) for _, end in spans)
        spans = merged([*spans, *((end - 1, end) for end in ends if output.text[end - 1] == 10)])
    offsets = [0, *accumulate(end - start for start, end in spans)]
    rest = pipeline.judge(b"".join(output.text[start:end] for start, end in spans), job.options)
    is_trimmed = not is_json(output) and any(start and output.text[start - 1] != 10 for start, _ in spans)
    if len(rest.output.text) != offsets[-1] or is_trimmed:  # a second cut within a line might not be a faithful one
        return proposal, True
    tidied = rest.kind.tidy(rest)
    inner, placed = tidied or rest.kind.select(rest), []
    for start, end in pins.added(rest, inner.spans):
        for index in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1)):
            low, high = spans[index]
            placed.append((max(low, low + start - offsets[index]), min(high, low + end - offsets[index])))

    def within(offset: int) -> int:
        """Where an offset of the output lies in the text that the filter kept."""
        index = bisect_right(spans, offset, key=lambda span: span[1])
        return offsets[index] + (max(0, offset - spans[index][0]) if index < len(spans) else 0)

    def note(cut: range) -> str:
        lines = range(*(rest.output.line_at(within(output.starts.item(edge))) for edge in (cut.start, cut.stop)))
        if len(lines) == len(cut):
            return inner.note(lines) if inner.note else ""
        return proposal.note(cut) if proposal.note and len(cut) >= _NOTED else ""

    def note_within(cut: Span) -> str:
        start, end = map(within, cut)
        return inner.note_within((start, end)) if inner.note_within and start < end else ""

    result = proposal._replace(spans=merged(placed), note=note, note_within=note_within)
    return result._replace(is_folded=inner.is_folded, is_overview=inner.is_overview), bool(tidied)
