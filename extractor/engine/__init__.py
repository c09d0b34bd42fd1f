"""The built-in writer. A reader turns the output into records, and they go down one ladder, as far as size makes them:

1. the records that the goal names, if it plainly names some;
2. all records, folded and without what is routine;
3. all records, with less of each;
4. the records of highest priority.
"""

import numpy as np

from extractor.core.data import data_document, data_of
from extractor.core.job import Job
from extractor.core.limits import (
    BYTES_A_KEPT_TOKEN,
    CEILING,
    FOLDED_FROM,
    FOR_LONG_FAILURE,
    FOR_OVERVIEW,
    FOR_REVIEW,
    Limit,
)
from extractor.core.options import Context
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.engine import edges, network, rank, subset
from extractor.engine.arrays import Floats, Mask
from extractor.engine.fold import folded
from extractor.engine.goal import Matches, task_words
from extractor.engine.json_packer import JsonPacker
from extractor.engine.readers import read_json, read_text, syntax_of
from extractor.engine.readers.lines import is_list
from extractor.engine.readers.log import LongRun
from extractor.engine.size import cost
from extractor.engine.subset import Subset
from extractor.engine.terms import occurrences, terms
from extractor.engine.text_packer import TextPacker, has_little_news
from extractor_verify import Span, merged

__all__ = ["after_filter", "closed", "cost", "propose", "syntax_of"]

Packer = TextPacker | JsonPacker

_LONG_RUN, _LONG_LOG = 400_000, 100_000  # guess: bytes of a command's output, and of a log that comes with none
_MOST_NAMED = 6000  # guess: tokens of the records that a goal names
_WITH_DETAILS = 2.5  # guess: the size of a failure's report, as a multiple of the lines that state it
_TRIES = 4  # guess: selections made in search of one that fits
_NAMED = 0.3  # guess: the match from which a record is one that the goal names
_IN_A_BUDGET = 1e-3  # guess: the priority that is still worth keeping when the caller has given room
_MOST_FAVOURED = 40  # guess: lines of a long run that are read for each of the goal's terms


def propose(job: Job) -> Proposal:
    """What the built-in writer keeps, the pinned spans included."""
    if job.syntax == "lines" and _is_long_run(job):
        return _of_long_run(job)
    if len(job.output.text) > subset.BLOCK and (spans := _best_of_blocks(job)):
        room = job.limit.selected
        return of_part(job._replace(limit=Limit(room, room, room)), spans)._replace(is_selection=True)
    packer = _packer(job)
    matches = Matches(packer.records, job.options) if job.options.goal else None
    if matches and matches.narrows():
        return _narrowed(job, packer, matches.scores())
    return _tidied(job, packer, matches) or _selected(job, packer, matches or Matches(packer.records, job.options))


def after_filter(job: Job, proposal: Proposal) -> Proposal:
    """What is left of a filter's proposal once the built-in writer has done its part.

    What a format's filter drops is routine. A filter for this reader is trusted as long as its result can be sent.
    """
    spans = proposal.spans
    is_all = spans == [(0, len(job.output.text))]
    if proposal.is_for_reader:
        room = job.limit.selected if job.options.budget else CEILING
        if not is_all and cost(job.output, proposal) <= room:
            return proposal
        options = job.options._replace(goal="", context=Context(job.options.goal or job.options.context.text))
        job = job._replace(limit=Limit(room, room, job.limit.selected), options=options)
    elif job.options.goal and not is_all:
        spans = closed(job.output, [*spans, *_spans_named(job)])
    rest = propose(job) if is_all else of_part(job, spans)
    fields = "writer", "program", "reason", "is_for_reader", "filter_kind", "filter_name"
    return rest._replace(**{name: getattr(proposal, name) for name in fields})


def _spans_named(job: Job) -> list[Span]:
    """The lines that have one of the goal's rare terms. JSON on one line has none."""
    return job.output.spans(_lines_named(job)) if len(job.output) > 1 else []


def of_part(job: Job, spans: list[Span]) -> Proposal:
    """What the built-in writer keeps of these spans, as if they were all of the output."""
    part = Subset(job.output, spans)
    pinned = sum(end - start for start, end in job.pinned_spans) // 3
    limit = Limit(*(max(size - pinned, 1) for size in job.limit))
    for _ in range(_TRIES):
        inner = propose(_job_for(job, part.output, limit))
        kept = closed(job.output, [*part.place(inner.spans), *job.pinned_spans])
        proposal = Proposal(kept, is_selection=inner.is_selection, is_overview=inner.is_overview)
        spent = cost(job.output, proposal)
        if spent <= job.limit.tidied:
            break
        limit = Limit(*(max(int(size * 0.9 * job.limit.tidied / spent), 1) for size in limit))
    if job.syntax == "lines" and spent >= FOLDED_FROM and is_list(part.output):
        return folded(job, proposal)
    return proposal


def closed(output: Output, spans: list[Span]) -> list[Span]:
    """The spans with what the proof needs besides: the ends of their lines or, in JSON, their keys and brackets."""
    data, whole = data_of(output), data_document(output)
    if data and whole and data.form != "python" and (inside := data.within(spans)) is not None:
        return data.place(whole.closure(inside))
    return edges.allowed(output.text, spans)


def _job_for(job: Job, output: Output, limit: Limit) -> Job:
    """The job for a part of the output. Nothing in it is folded, as the text around it is not known."""
    options = job.options._replace(markers=False)
    return Job(output, options, syntax_of(output, options.call), outcome_of(output), limit)


def _packer(job: Job) -> Packer:
    data = data_of(job.output)
    if not data:
        return TextPacker(job, read_text(job.output, job.syntax))

    def write_text(text: bytes, room: int | None) -> list[Span]:
        output = Output.of_visible(text)
        limit = Limit(room, room, room) if room else Limit(*[len(text)] * 3)
        inner = _job_for(job, output, limit)
        if not room:  # only routine may go
            inner = inner._replace(options=inner.options._replace(goal=""))
        if inner.syntax == "json":  # its cuts are proved as cuts of text
            return _as_lines(inner)
        return propose(inner).spans

    return JsonPacker(job, data, read_json(job.output), write_text)


def _as_lines(job: Job) -> list[Span]:
    job = job._replace(syntax="lines")
    packer = TextPacker(job, read_text(job.output, "lines"))
    return (_tidied(job, packer, None) or _selected(job, packer, Matches(packer.records, job.options))).spans


def _narrowed(job: Job, packer: Packer, matches: Floats) -> Proposal:
    """The records that the goal names and, of a failed run, each distinct failure."""
    records = packer.records
    priority = rank.with_their_records(records, matches * (matches >= _NAMED) * 10)
    if job.outcome.failed:
        priority = np.maximum(priority, rank.failures(job, records) / 30)
    if job.options.budget or job.is_document:  # a passage near the best one may be the answer
        priority = np.maximum(priority, matches * 10)
    priority = rank.whole(records, priority, packer.is_routine & (matches < _NAMED) & (job.syntax != "lines"))
    return _fitted(job, packer, priority, job.limit.selected if job.is_document else min(job.limit.tidied, _MOST_NAMED))


def _tidied(job: Job, packer: Packer, matches: Matches | None) -> Proposal | None:
    """Every record, or None if even their thinnest form is too much."""
    limit = job.limit
    kept = ~packer.is_routine
    if matches:
        kept |= matches.scores() >= _NAMED
    room = limit.tidied
    if job.syntax == "diff" and not job.options.budget:
        room = max(room, FOR_REVIEW)
    full = _if_it_fits(job, packer, kept, room)
    is_small = full and cost(job.output, full) <= limit.selected
    if full and (is_small or job.syntax != "lines"):
        return full
    thinner = packer.thinner(kept, room if not job.options.call.is_shell else limit.selected)
    if thinner.sum() == kept.sum():
        return full
    if job.syntax == "json":
        words = matches or Matches(packer.records, job.options)
        thinner |= kept & (np.maximum(rank.notable(packer.records), rank.failures(job, packer.records)) >= 10)
        thinner |= kept & (rank.with_their_records(packer.records, words.scores()) >= _NAMED)
    thinned = _if_it_fits(job, packer, thinner, room)
    return thinned._replace(is_selection=job.syntax == "json") if thinned else full


def _if_it_fits(job: Job, packer: Packer, kept: Mask, room: int) -> Proposal | None:
    if not packer.may_fit(kept, room):
        return None
    proposal = packer.proposal(kept)
    return proposal if cost(job.output, proposal) <= room else None


def _selected(job: Job, packer: Packer, matches: Matches) -> Proposal:
    scores = matches.scores()
    priority = rank.priorities(job, packer.records, scores, packer.is_routine)
    room = job.limit.selected
    if job.outcome.failed:  # every failure is shown, while there is room
        failures = packer.records.with_headings(rank.failures(job, packer.records) >= 7)
        room = max(room, min(job.limit.tidied, int(packer.records.tokens[failures].sum() * _WITH_DETAILS)))
    if job.syntax == "table" and not job.options.budget and job.options.call.is_shell:
        room = min(room, FOR_OVERVIEW)
    if job.syntax == "diff" and not job.options.budget:
        room = max(room, FOR_REVIEW // 3)
    return _fitted(job, packer, priority, room)


def _fitted(job: Job, packer: Packer, priority: Floats, room: int) -> Proposal:
    """The best nodes, in less room each time if their markers take them over it."""
    least = _IN_A_BUDGET if job.options.budget else 1
    allowed = float(room)
    for _ in range(_TRIES):
        kept = packer.choose(priority, allowed, least)
        if not kept.any():  # what was not empty never becomes empty
            kept[priority.argmax()] = True
        proposal = packer.proposal(kept, is_selection=True)
        spent = cost(job.output, proposal)
        if spent <= room * 1.02:
            break
        allowed = min(allowed, spent * 1.0, float(packer.records.tokens[kept].sum()) * 1.5) * 0.97 * room / spent
    return proposal


def _is_long_run(job: Job) -> bool:
    """Whether the output is a CI job's log, or another failed run that is too long to be read line by line."""
    output = job.output
    if output.tokens <= job.limit.tidied:
        return False
    if job.outcome.is_ci_job:
        return True
    is_long = len(output.text) > (_LONG_RUN if job.options.call.command else _LONG_LOG)
    return job.outcome.failed and is_long and not has_little_news(job)


def _of_long_run(job: Job) -> Proposal:
    """The evidence of a failed run, found among its most promising lines."""
    output, room = job.output, job.limit.selected
    if not job.options.budget:  # a longer run has more places that may hold the cause
        room = max(room, min(len(output.text) // BYTES_A_KEPT_TOKEN, FOR_LONG_FAILURE))
    named = _lines_named(job)
    reading = network.read(output, [*named, *job.pinned]) if named else network.reading_of(output)
    records = LongRun(output, reading, width=max(160, min(room * 4 // 5, 800)))
    absent = np.isin(job.pinned, reading.lines, invert=True)
    room -= sum(len(output.line(line)) // 3 + 8 for line in np.array(job.pinned, np.intp)[absent].tolist())
    packer = TextPacker(job, records)
    matches = np.isin(reading.lines, named).astype(np.float32)
    return _fitted(job, packer, rank.priorities(job, records, matches, packer.is_routine), max(room, 1))


def _lines_named(job: Job) -> list[int]:
    """The lines that have one of the goal's rare terms, each with the few that follow it."""
    if not job.options.goal:
        return []
    sought = [term for term in terms(job.options.goal) if term not in task_words()]
    found = occurrences(job.output.text, sought).values()
    lines = [job.output.line_at(offset) for offsets in found if len(offsets) <= _MOST_FAVOURED for offset in offsets]
    return sorted({line + step for line in lines for step in range(3) if line + step < len(job.output)})


def _best_of_blocks(job: Job) -> list[Span] | None:
    """What is kept of each block of a huge output, if that is much less than the output."""
    data, whole = data_of(job.output), data_document(job.output)
    is_document = data and whole and data.form != "lines" and whole.data[whole.root[0]] in b"[{"
    blocks = subset.json_blocks(whole, whole.root[0]) if is_document and whole else subset.text_blocks(job.output.text)
    room = job.limit.selected
    spans = []
    for origin, text in blocks:
        inner = _job_for(job, Output.of_visible(text), Limit(room, room, room))
        packer = _packer(inner)
        best = _tidied(inner, packer, None) or _selected(inner, packer, Matches(packer.records, inner.options))
        spans += [(origin + start, origin + end) for start, end in best.spans]
    if is_document and data and whole:
        spans = data.place(whole.closure(merged(spans)))
    else:
        spans = edges.allowed(job.output.text, spans)
    return spans if sum(end - start for start, end in spans) < len(job.output.text) / 2 else None
