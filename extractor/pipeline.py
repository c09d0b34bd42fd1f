"""The one path from an output to a proved result: judge, propose, prove, render. Every entry point calls `reduce`."""

import json
from collections.abc import Callable

from extractor import engine, pins
from extractor.agents.envelope import is_truncated, says_failed
from extractor.core.job import Job, Writer
from extractor.core.limits import CEILING, FOR_SHAPE, LEAST_SAVING, LISTERS, Limit, limit_for
from extractor.core.options import Options
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, both_reasons, whole
from extractor.core.result import Result, unchanged
from extractor.core.spans import text_of
from extractor.core.structure import is_json
from extractor.core.tokens import estimate
from extractor.engine import cost
from extractor.markers import grammar
from extractor.markers.render import render
from extractor.trigger import why_small_enough, why_untouchable
from extractor_verify import Rejected

__all__ = ["Reviser", "cost", "finished", "judge", "propose", "prove", "reduce"]

# A conversation's last word on a proposal: it takes out what the reader can already see.
Reviser = Callable[[Job, Proposal], Proposal]


def reduce(
    data: bytes, options: Options, handle: str | None, writer: Writer | None = None, revise: Reviser | None = None
) -> Result[bytes]:
    """The proved result, or the output unchanged with the reason. `writer` is tried before the built-in one."""
    if reason := why_untouchable(data, options):
        return unchanged(data, reason, estimate(data))
    job = judge(data, options)
    reason = why_small_enough(data, options)
    proposal = whole(job.output, reason) if reason else propose(job, writer)
    return prove(job, revise(job, proposal) if revise else proposal, handle)


def judge(data: bytes, options: Options) -> Job:
    """The Job for an output: its syntax, whether the run failed, how much may be kept, and the pinned lines."""
    output = Output(data)
    outcome = outcome_of(output)
    if says_failed(output):
        outcome = outcome._replace(failed=True, passed=False)
    syntax = engine.syntax_of(output, options.call)
    limit = limit_for(options.call, options.goal, options.budget, bool(options.route), syntax)
    if options.call.name in LISTERS and options.route and not options.goal and is_truncated(output):
        limit = min(limit, FOR_SHAPE)
    if options.budget:
        closing = _closing_tokens(output, options)
        limit = Limit(*(max(1, size - closing) for size in limit))
    return pins.pinned(Job(output, options, syntax, outcome, limit, memory={}))


def propose(job: Job, writer: Writer | None = None) -> Proposal:
    """What `writer` would keep, plus the pinned lines. If `writer` declines, the built-in writer chooses."""
    if not job.output.text or job.output.text.isspace():
        return whole(job.output, "there is no visible text")
    answer = writer(job) if writer else Declined()
    if isinstance(answer, Proposal):
        answer = finished(job, answer)
    if isinstance(answer, Proposal):
        return answer
    proposal = _built_in(job)
    return proposal._replace(reason=both_reasons(answer.reason, proposal.reason) or None)


def finished(job: Job, proposal: Proposal) -> Proposal | Declined:
    """A filter's proposal, plus the pinned lines. If that is still large, the built-in writer reduces it further."""
    text = job.output.text
    if proposal.rewritten is not None:
        parts = [proposal.rewritten, *(text[start:end] for start, end in job.pinned_spans)]
        return proposal._replace(rewritten=b"".join(part.removesuffix(b"\n") + b"\n" for part in parts))
    if not text_of(text, proposal.spans).strip():
        return Declined("the filter kept nothing")
    return engine.after_filter(job, proposal._replace(spans=pins.added(job, proposal.spans)))


def _built_in(job: Job) -> Proposal:
    """The built-in writer's proposal. A filter's writer often asks for it first, so it is remembered."""
    key = job.options, job.limit, tuple(job.pinned_spans)
    if job.memory is not None and key in job.memory:
        return job.memory[key]
    if job.output.tokens <= job.limit.whole and job.is_document and not job.options.budget:
        proposal = whole(job.output, "source code and prose pass whole")
    else:
        proposal = engine.propose(job)
    if not text_of(job.output.text, proposal.spans).strip():
        proposal = whole(job.output, "there is no place to cut")
    elif not job.options.budget and _saves_little(job.output, proposal):
        proposal = whole(job.output, proposal.reason or "a cut would save too little")
    if job.memory is not None:
        job.memory[key] = proposal
    return proposal


def prove(job: Job, proposal: Proposal, handle: str | None) -> Result[bytes]:
    """The checked and rendered result. If the result would be no smaller, the output passes unchanged."""
    output, options = job.output, job.options
    before, reason = output.tokens, proposal.reason
    if proposal.is_whole:
        return unchanged(output.data, reason or "", before)
    if proposal.rewritten is not None:
        text, spans = _labelled(output, proposal.rewritten, options, handle), proposal.spans
    else:
        try:
            text, spans = render(output, proposal, options, handle)
        except Rejected as error:
            return unchanged(output.data, both_reasons(reason, f"the proof failed: {error}"), before)
    after = estimate(text)
    if after >= before or len(text) >= len(output.data) or not text:
        return unchanged(output.data, both_reasons(reason, "the result would be no smaller"), before)
    if options.budget and after > options.budget * 1.02:
        reason = both_reasons(reason, "over the budget: verdict lines, --keep and markers outrank it")
    proved = proposal.rewritten is None
    result = Result(text, handle, spans, proposal.writer, proposal.program, reason, False, proved, before, after)
    return result._replace(
        filter_kind=proposal.filter_kind, filter_name=proposal.filter_name, filter_gain=proposal.filter_gain
    )


def _saves_little(output: Output, proposal: Proposal) -> bool:
    return output.tokens <= CEILING and cost(output, proposal) > (1 - LEAST_SAVING) * output.tokens


def _labelled(output: Output, text: bytes, options: Options, handle: str | None) -> bytes:
    """A rewrite with the line that says so, even when markers are off."""
    label = grammar.unproved(handle, options.route)
    body = text.removesuffix(b"\n") + b"\n"
    if is_json(output):
        return json.dumps([label, body.decode(errors="replace")], ensure_ascii=False).encode() + b"\n"
    return label.encode() + b"\n" + body


def _closing_tokens(output: Output, options: Options) -> int:
    """About the size of the closing marker, for which a budget must leave room."""
    handle = "x" + "123456789" * 2
    marker = grammar.closing(99, len(output), "lines", handle, options.route, is_folded=True)
    return estimate(marker.encode())
