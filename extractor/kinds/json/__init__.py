"""JSON and JSON Lines, which still parse when reduced."""

from bisect import bisect_right
from itertools import accumulate

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document, is_json, json_line
from extractor.core.tokens import estimate
from extractor.kinds.json import ladder
from extractor.kinds.json.parts import Part
from extractor.kinds.json.records import Lines, Value
from extractor.kinds.json.verdicts import verdicts
from extractor.kinds.spans import by_line
from extractor_verify import Span, merged

__all__ = ["NAME", "closed", "narrow", "recognise", "select", "tidy", "trim", "verdicts"]

NAME = "json"


def recognise(output: Output, call: Call) -> bool:
    return is_json(output)


def narrow(job: Job) -> Proposal | None:
    part = ladder.narrow(job, _root(job.output))
    return _proposal(job.output, part) if part else None


def tidy(job: Job) -> Proposal | None:
    part = ladder.tidy(job, _root(job.output))
    return _proposal(job.output, part) if part else None


def select(job: Job) -> Proposal:
    output = job.output
    room = job.limit.selected - sum(estimate(output.text[start:end]) + 1 for start, end in job.pinned_spans)
    return _proposal(output, ladder.select(job, _root(output), room))._replace(is_overview=True)


def _root(output: Output) -> ladder.Root:
    found = document(output)
    return Value.root(found) if found else Lines(output)


def _proposal(output: Output, part: Part) -> Proposal:
    return part.proposal(output)._replace(spans=closed(output, merged(part.spans)))


def closed(output: Output, wanted: list[Span]) -> list[Span]:
    """The least that holds the wanted bytes and still parses."""
    if whole := document(output):
        return whole.closure(wanted)
    spans = []
    for (first, last), pieces in by_line(output, wanted).items():
        line = output.text[first:last].removesuffix(b"\n")
        pieces = [(start - first, end - first) for start, end in pieces]
        if not (pieces[0][0] == 0 and pieces[0][1] >= len(line)) and (whole := json_line(line)):
            pieces = whole.closure(pieces)
        spans += [*((first + start, first + end) for start, end in pieces), (first + len(line), last)]
    return merged(spans)


def trim(job: Job, spans: list[Span]) -> list[Span]:
    """What a filter kept, reduced as if it were the output, as spans of the real one."""
    offsets = [0, *accumulate(end - start for start, end in spans)]
    kept = job._replace(output=Output(b"".join(job.output.text[start:end] for start, end in spans)), pinned=())
    wanted = []
    for start, end in merged(ladder.select(kept, _root(kept.output), job.limit.selected).spans):
        for index in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1)):
            low, high = spans[index]
            wanted.append((max(low, low + start - offsets[index]), min(high, low + end - offsets[index])))
    return merged(wanted)
