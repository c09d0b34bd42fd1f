"""What survives whichever writer chose the rest: a verdict, a host's notices, a printed file, what --keep names."""

from extractor.agents.envelope import host_lines
from extractor.core import patterns
from extractor.core.job import Job
from extractor.core.limits import CEILING, Limit
from extractor.core.proposal import Declined, Proposal
from extractor.core.structure import is_json
from extractor.core.tokens import estimate
from extractor.kinds import json, log
from extractor.kinds.document.recognition import file_lines
from extractor.kinds.log import pinned_width, trim
from extractor.kinds.selection import MARKER_TOKENS, clipped
from extractor.kinds.verdicts import complaints_around, verdict_lines
from extractor_verify import Span, merged


def pinned(job: Job) -> Job:
    """The job with the lines that stay, and their spans. A long verdict line is clipped."""
    output = job.output
    named = {index for pattern in job.options.keep for index, _, _ in patterns.matching_lines(pattern, output.text)}
    if is_json(output):
        return job._replace(pinned=sorted(named), pinned_spans=merged([*output.spans(named), *json.verdicts(output)]))
    named.update(host_lines(output))
    options = job.options
    if options.call.reads and options.call.purpose == "run" and not (options.goal or options.budget):
        named.update(file_lines(output, job.limit.tidied))
    if job.kind is not log:  # whose ranking weighs every complaint
        named.update(complaints_around(output))
    verdicts = verdict_lines(output, log.candidates_for(job) if job.kind is log and not options.budget else 0)
    width = pinned_width(job.options.budget and job.limit.selected)
    spans = [*output.spans(named), *(span for index in verdicts for span in clipped(output, index, width))]
    return job._replace(pinned=sorted(named.union(verdicts)), pinned_spans=merged(spans))


def added(job: Job, spans: list[Span]) -> list[Span]:
    """The spans with the pinned ones, and for JSON with the keys and brackets that make them parse."""
    spans = merged([*spans, *job.pinned_spans])
    return json.closed(job.output, spans) if is_json(job.output) else spans


def held(job: Job, proposal: Proposal) -> Proposal | Declined:
    """A filter's proposal, with what it may not hide and within the budget or else the ceiling."""
    text = job.output.text
    if proposal.rewritten is not None:
        parts = [proposal.rewritten, *(text[start:end] for start, end in job.pinned_spans)]
        return proposal._replace(rewritten=b"".join(part.removesuffix(b"\n") + b"\n" for part in parts))
    if not any(text[start:end].strip() for start, end in proposal.spans):
        return Declined("the filter kept nothing")
    spans = added(job, proposal.spans)
    room = job.limit.selected if job.options.budget else CEILING
    if _cost(job, spans) > room:
        spans = added(job, _trimmed(job._replace(limit=Limit(room, room, room)), spans))
        return proposal._replace(spans=spans, is_folded=False)
    return proposal._replace(spans=spans)


def _cost(job: Job, spans: list[Span]) -> float:
    cuts = 2 if is_json(job.output) and len(spans) > len(job.output) else len(spans) + 1
    return estimate(b"".join(job.output.text[start:end] for start, end in spans)) + cuts * MARKER_TOKENS


def _trimmed(job: Job, spans: list[Span]) -> list[Span]:
    if is_json(job.output):
        return json.trim(job, spans)
    return trim(job.output, spans, job.limit.selected, job.pinned)
