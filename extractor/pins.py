"""What survives whichever writer chose the rest: a run's verdict, a host's notices, and what --keep names."""

from extractor.agents.envelope import host_lines
from extractor.core import patterns
from extractor.core.job import Job
from extractor.core.output import per_output
from extractor.core.proposal import Declined, Proposal
from extractor.core.structure import is_json
from extractor.core.tokens import estimate
from extractor.kinds import json
from extractor.kinds.log import pinned_width, trim
from extractor.kinds.selection import MARKER_TOKENS, clipped
from extractor.kinds.verdicts import verdict_lines
from extractor_verify import Span, merged


def lines(job: Job) -> list[int]:
    """The indexes of the lines that stay, whole or clipped."""
    return sorted({*_named(job), *(() if is_json(job.output) else verdict_lines(job.output))})


def added(job: Job, spans: list[Span]) -> list[Span]:
    """The spans with the pinned ones, and for JSON with the keys and brackets that make them parse."""
    spans = merged([*spans, *_spans(job)])
    return json.closed(job.output, spans) if is_json(job.output) else spans


def held(job: Job, proposal: Proposal) -> Proposal | Declined:
    """A filter's proposal, with what it may not hide and within the budget."""
    text = job.output.text
    if proposal.rewritten is not None:
        parts = [proposal.rewritten, *(text[start:end] for start, end in _spans(job))]
        return proposal._replace(rewritten=b"".join(part.removesuffix(b"\n") + b"\n" for part in parts))
    if not any(text[start:end].strip() for start, end in proposal.spans):
        return Declined("the filter kept nothing")
    spans = added(job, proposal.spans)
    if job.options.budget and _cost(job, spans) > job.limit.selected:
        spans = added(job, _trimmed(job, spans))
    return proposal._replace(spans=spans)


def _named(job: Job) -> set[int]:
    """The lines that stay whole."""
    found = _matches(job.output)
    for pattern in set(job.options.keep) - found.keys():
        found[pattern] = [index for index, _, _ in patterns.matching_lines(pattern, job.output.text)]
    named = {index for pattern in job.options.keep for index in found[pattern]}
    return named if is_json(job.output) else named.union(host_lines(job.output))


_matches = per_output(lambda _: dict[str, list[int]]())


def _spans(job: Job) -> list[Span]:
    output, width = job.output, pinned_width(job.options.budget and job.limit.selected)
    if is_json(output):
        verdicts = json.verdicts(output)
    else:
        verdicts = [span for index in job.pinned for span in clipped(output, index, width)]
    return merged([*output.spans(_named(job)), *verdicts])


def _cost(job: Job, spans: list[Span]) -> float:
    cuts = 2 if is_json(job.output) and len(spans) > len(job.output) else len(spans) + 1
    return estimate(b"".join(job.output.text[start:end] for start, end in spans)) + cuts * MARKER_TOKENS


def _trimmed(job: Job, spans: list[Span]) -> list[Span]:
    if is_json(job.output):
        return json.trim(job.output, spans, job.options._replace(budget=job.limit.selected))
    return trim(job.output, spans, job.limit.selected, job.pinned)
