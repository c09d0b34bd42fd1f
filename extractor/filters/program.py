"""Runs one filter on an output, and turns its OUTPUT into a proposal."""

import re
from textwrap import dedent

from extractor.core.data import data_of
from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, Span
from extractor.core.structure import document, is_json
from extractor.markers.accept import accept, accept_data
from extractor_sandbox import Failed, run
from extractor_verify import Rejected, merged

KEPT_NOTHING = Declined("the filter kept nothing")
_FENCED = r"(?ms)^([ \t]*)```+[^\n`]*\n(.*?)(?:^\1```+[ \t]*$|\Z)"


def write(job: Job, source: str | None = None) -> Proposal | Declined:
    """What a filter keeps, or what is wrong with it. By default it is the job's own: Python, or a model's reply."""
    output, options = job.output, job.options
    source = source or source_of(options.program or "")
    data = data_of(output) if _uses_data(source) else None
    try:
        kept = run(source, data.text if data else output.text, options.goal or options.context.task)
    except Failed as failure:
        return Declined(f"the filter failed ({failure.fault}): {failure}", failure.fault in ("time", "crash"))
    if not (kept.strip() if isinstance(kept, bytes) else kept):
        return KEPT_NOTHING
    try:
        spans = accept_data(output, kept) if data and isinstance(kept, bytes) else _spans_of(output, kept)
    except Rejected as rejection:
        if not (options.rewrite and isinstance(kept, bytes)):
            return Declined(f"the filter was rejected: {rejection}")
        spans = []
    if options.rewrite and isinstance(kept, bytes) and not _is_excerpt(output, spans):
        return Proposal([], writer="program", program=source, rewritten=kept)
    return Proposal(spans, writer="program", program=source)


def source_of(reply: str) -> str:
    """The last fenced block, preferring those that set OUTPUT; or else the whole reply."""
    reply = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    blocks = sorted((code for _, code in re.findall(_FENCED, reply)), key=lambda code: "OUTPUT" in code)
    return dedent(blocks[-1] if blocks else reply).strip("\n") + "\n"


def _uses_data(source: str) -> bool:
    """Whether the filter reads `DATA`, and does not just have a variable of that name."""
    first_use = re.search(r"\bDATA\b( *=(?!=))?", source)
    return first_use is not None and (not first_use[1] or bool(re.search(r"\bDATA *=[^\n]*\bDATA\b", source)))


def _is_excerpt(output: Output, spans: list[Span]) -> bool:
    """A count such as `17` may well stand somewhere in the output too. That does not make it a quotation."""
    edges = (edge for span in spans for edge in span if 0 < edge < len(output.text))
    whole_lines = all(output.text[edge - 1] == 10 for edge in edges)
    return bool(spans) and (whole_lines or is_json(output))


def _spans_of(output: Output, kept: bytes | list[int]) -> list[Span]:
    """Whole lines need no search, and so are never taken for their twins; but JSON has to stay JSON."""
    if isinstance(kept, bytes):
        return accept(output, kept)
    runs = merged((index, index + 1) for index in kept if index < len(output))
    spans = [(output.starts.item(first), output.starts.item(beyond)) for first, beyond in runs]
    return whole.closure(spans) if (whole := document(output)) else spans
