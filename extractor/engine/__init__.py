"""The built-in writer, which needs no model.

The output is parsed into a tree of records (`readers`, `records`). Ever stronger reductions are then tried on the tree
until one fits (`ladder`). They share one ranking (`rank`), and a packer for text or for JSON.

This module runs those steps on a whole output, on the text that a filter has left, or on the blocks of a huge output.
"""

from typing import TYPE_CHECKING

from extractor.core.data import data_document, data_of
from extractor.core.job import Job
from extractor.core.limits import CEILING, FOLDED_FROM, Limit
from extractor.core.options import Context
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.spans import Joined, size_of, text_of
from extractor.engine import edges, long_run, subset
from extractor.engine.fold import folded
from extractor.engine.ladder import Ladder
from extractor.engine.readers import read_json, read_text, syntax_of
from extractor.engine.size import cost
from extractor.engine.text_packer import TextPacker
from extractor_verify import Span, merged

if TYPE_CHECKING:
    from extractor.engine.json_packer import JsonPacker

__all__ = ["after_filter", "closed", "cost", "propose", "syntax_of"]

_TRIES = 4  # guess: results made of a part, in search of one that fits
_OF_THE_FILTER = "writer", "program", "reason", "is_for_reader", "filter_kind", "filter_name"


def propose(job: Job) -> Proposal:
    """What the built-in writer keeps, the pinned spans included."""
    if long_run.is_long_run(job):
        return long_run.propose(job)
    if subset.is_huge(job.output) and (spans := _best_of_blocks(job)):
        room = job.limit.selected
        return _of_part(job._replace(limit=Limit(room, room, room)), spans)._replace(is_selection=True)
    proposal = _ladder(job).proposal()
    if text_of(job.output.text, proposal.spans).strip() or not job.output.text.strip():
        return proposal
    return _only_start(job)


def _only_start(job: Job) -> Proposal:
    """The start of an output in which nothing is worth keeping. It must neither become empty nor pass whole."""
    text = job.output.text
    start = len(text) - len(text.lstrip())
    end = min(start + edges.PIECE, len(text))
    return Proposal(edges.allowed(text, [(start, end)]), is_selection=True)


def after_filter(job: Job, proposal: Proposal) -> Proposal:
    """What is left of a filter's proposal once the built-in writer has done its part.

    A filter for a format drops only routine, so the built-in writer reduces the rest as usual.

    A filter for a goal or a task has the last word, as long as its result fits the budget and can be sent at all. The
    exception is a per-output filter on a log. Its result must also fit the built-in writer's limit for that log.
    """
    spans = proposal.spans
    is_all = spans == [(0, len(job.output.text))]
    if proposal.is_for_reader:
        is_run = proposal.writer == "model" and job.syntax == "lines" and not is_all
        room = job.limit.tidied if job.options.budget or is_run else CEILING
        if not is_all and cost(job.output, proposal) <= room:
            return _explained(job, proposal)
        # The filter has already done what the goal asks, so its words are now only a hint.
        job = _with_goal_as_hint(job)._replace(limit=Limit(room, room, job.limit.selected))
    elif len(job.output) > 1 and (named := long_run.lines_named(job)):
        spans = closed(job.output, [*spans, *job.output.spans(named)])
    rest = propose(job) if is_all else _of_part(job, spans)
    return rest._replace(**{name: getattr(proposal, name) for name in _OF_THE_FILTER})


def _explained(job: Job, proposal: Proposal) -> Proposal:
    """The proposal, with a note that names the JSON members which a per-output filter cut.

    The agent has not seen the filter. Without the note, it would expand just to learn what is missing.
    """
    if proposal.writer != "model" or job.options.budget or len(job.output.text) > subset.BLOCK:
        return proposal
    packer = _json_packer(job)
    return packer.explained(proposal) if packer else proposal


def closed(output: Output, spans: list[Span]) -> list[Span]:
    """The spans, extended so that the proof accepts them. Text gets its line ends, and JSON its keys and brackets."""
    data, whole = data_of(output), data_document(output)
    if data and whole and data.form != "python" and (inside := data.within(spans)) is not None:
        return edges.placed(output, data, whole.closure(inside))
    return edges.allowed(output.text, spans)


def _ladder(job: Job) -> Ladder:
    """The ladder for the output's syntax, with its reader and its packer."""
    return Ladder(job, _json_packer(job) or TextPacker(job, read_text(job.output, job.syntax)))


def _json_packer(job: Job) -> "JsonPacker | None":
    data = data_of(job.output) if job.syntax == "json" else None
    if not data:
        return None
    from extractor.engine.json_packer import JsonPacker  # logs have no use for it

    def write_text(text: bytes, room: int | None) -> list[Span]:
        inner = _job_for(job, Output.of_visible(text), room or len(text))
        if not room:  # only routine may go
            inner = inner._replace(options=inner.options._replace(goal=""))
        if inner.syntax == "json":  # it is not a string's whole content, so its cuts are proved as cuts of text
            inner = inner._replace(syntax="lines")
        return propose(inner).spans

    return JsonPacker(job, data, read_json(job.output), write_text)


def _job_for(job: Job, output: Output, room: int) -> Job:
    """The job for a part of the output. Nothing in it is folded, as the text around it is not known."""
    options = job.options._replace(markers=False)
    return Job(output, options, syntax_of(output, options.call), outcome_of(output), Limit(room, room, room))


def _with_goal_as_hint(job: Job) -> Job:
    """The job with a goal that only ranks, and no longer narrows."""
    options = job.options
    return job._replace(options=options._replace(goal="", context=Context(options.goal or options.context.text)))


def _of_part(job: Job, spans: list[Span]) -> Proposal:
    """What the built-in writer keeps of these spans, as if they were all of the output."""
    part = Joined(spans)
    inner = _job_for(job, Output.of_visible(text_of(job.output.text, spans)), 0)
    share = 1.0
    for _ in range(_TRIES):
        limit = Limit(*(max(int(size * share), 1) for size in job.limit))
        chosen = propose(inner._replace(limit=limit))
        kept = closed(job.output, [*part.place(chosen.spans), *job.pinned_spans])
        proposal = Proposal(kept, is_selection=chosen.is_selection, is_overview=chosen.is_overview)
        spent = cost(job.output, proposal)
        if spent <= job.limit.tidied:
            break
        share *= 0.9 * job.limit.tidied / spent
    return folded(job, proposal) if spent >= FOLDED_FROM else proposal


def _best_of_blocks(job: Job) -> list[Span] | None:
    """What is kept of each block of a huge output, or None if that is not much less than the output."""
    data = data_of(job.output)
    whole = data_document(job.output)
    if whole and whole.data[whole.root[0]] == ord('"'):  # one huge string, whose text is read in blocks later
        return None
    blocks = subset.json_blocks(whole, whole.root[0]) if whole else subset.text_blocks(job.output.text)
    spans = []
    for origin, text in blocks:
        best = _ladder(_job_for(_with_goal_as_hint(job), Output.of_visible(text), job.limit.selected)).proposal()
        spans += [(origin + start, origin + end) for start, end in best.spans]
    if data and whole:
        spans = edges.placed(job.output, data, whole.closure(merged(spans)))
    else:
        spans = edges.allowed(job.output.text, spans)
    return spans if size_of(spans) < len(job.output.text) / 2 else None
