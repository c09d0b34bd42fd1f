"""What becomes of a stored filter's result: the guard puts back what is new, and the built-in writer does the rest."""

from bisect import bisect_right
from itertools import accumulate

from extractor import kinds, pins, pipeline
from extractor.core.job import Job
from extractor.core.limits import CEILING
from extractor.core.outcome import failure_words
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, Span
from extractor.core.structure import document
from extractor.filters import blank, guard, program
from extractor.filters.entry import Entry
from extractor.kinds import keep
from extractor_verify import merged

NO_GAIN = Declined()  # the filter works, and the built-in writer does as well
_TOO_NEW = Declined("too much of this output is new to the filter")
_DOUBTED = Declined(f"{blank.NOTHING} and never has, so it may be wrong")


def write(job: Job, entry: Entry) -> Proposal | Declined:
    """A stored filter's proposal for an output that its author never saw."""
    answer = program.write(job, entry.source)
    if answer is program.KEPT_NOTHING and job.options.goal and not document(job.output):
        answer = Proposal(job.output.spans([len(job.output) - 1]), program=entry.source, reason=blank.NOTHING)
    return guarded(job, entry, answer._replace(writer="library")) if isinstance(answer, Proposal) else answer


def guarded(job: Job, entry: Entry, proposal: Proposal) -> Proposal | Declined:
    """The filter's own proposal with what it may not drop. With no goal it is then reduced like any output."""
    if proposal.rewritten is not None:
        return proposal
    if blank.is_blank(job, proposal):
        if entry.state == "doubted":
            return _DOUBTED
        proposal = proposal._replace(reason=blank.NOTHING)
    new = guard.unseen(job.output, proposal.spans, entry.seen) if entry.seen else _failures(job, entry)
    proposal = proposal._replace(spans=pins.added(job, [*proposal.spans, *new]))
    if job.options.goal:
        if keep.cost(job.output, Proposal(merged(new))) > job.limit.tidied:
            return _TOO_NEW
        return (
            proposal if job.options.budget or keep.cost(job.output, proposal) <= CEILING else _reduced(job, proposal)[0]
        )
    ours, is_complete = _reduced(job, keep.finished(job, proposal, fold=False))
    size = keep.cost(job.output, ours)
    if size > job.limit.tidied and not job.options.budget:
        return NO_GAIN
    if entry.state in ("team", "pinned"):
        return ours
    # A selection may have lost something, so a complete result is better at any size.
    theirs = job.kind.tidy(job) or (None if is_complete else job.kind.select(job))
    return (
        ours
        if not theirs or size < keep.cost(job.output, theirs._replace(spans=pins.added(job, theirs.spans)))
        else NO_GAIN
    )


def _failures(job: Job, entry: Entry) -> list[Span]:
    """For a filter with no record: the lines of the built-in result that it can't be trusted to leave out."""
    if document(job.output):
        return []
    output, trusted = job.output, job.options.goal or job.outcome.failed or entry.state != "learned"
    spans = kinds.propose(job._replace(options=job.options._replace(goal=""))).spans
    lines = {index for start, end in spans for index in range(output.line_at(start), output.line_at(end - 1) + 1)}
    return output.spans(index for index in lines if not trusted or failure_words(output.line(index)))


def _reduced(job: Job, proposal: Proposal) -> tuple[Proposal, bool]:
    """What the built-in writer keeps of what the filter kept, and whether that took no selection."""
    output, spans = job.output, proposal.spans
    if not document(output):  # a trimmed line keeps its end, so that no two lines are joined
        ends = (output.starts.item(output.line_at(end - 1) + 1) for _, end in spans)
        spans = merged([*spans, *((end - 1, end) for end in ends if output.text[end - 1] == 10)])
    offsets = [0, *accumulate(end - start for start, end in spans)]
    rest = pipeline.judge(b"".join(output.text[start:end] for start, end in spans), job.options)
    markers = keep.cost(output, proposal._replace(spans=spans)) - keep.cost(rest.output, Proposal([(0, offsets[-1])]))
    room = max(job.limit.tidied - markers, job.limit.selected)
    rest = rest._replace(kind=job.kind, limit=job.limit._replace(tidied=room))
    if len(rest.output.text) != offsets[-1]:  # it starts with what looks like terminal noise
        return proposal, True
    tidied = job.kind.tidy(rest)
    inner = tidied or job.kind.select(rest)
    placed = []
    for start, end in pins.added(rest, inner.spans):
        for index in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1)):
            low, high = spans[index]
            placed.append((max(low, low + start - offsets[index]), min(high, low + end - offsets[index])))

    def note(cut: range) -> str:
        first, beyond = (
            _line_within(output.starts.item(edge), spans, offsets, rest.output) for edge in (cut.start, cut.stop)
        )
        words = inner.note(range(first, beyond)) if inner.note and first < beyond else ""
        return words + ", and more" * bool(words and beyond - first < len(cut))

    return proposal._replace(spans=merged(placed), note=note, is_folded=inner.is_folded), bool(tidied)


def _line_within(offset: int, spans: list[Span], offsets: list[int], kept: Output) -> int:
    """The first line of the kept text that starts at or after this offset of the output."""
    index = bisect_right(spans, offset, key=lambda span: span[1])
    return kept.line_at(offsets[index] + (max(0, offset - spans[index][0]) if index < len(spans) else 0))
