"""Runs one filter on an output, and turns its OUTPUT into a proposal."""

import re
from textwrap import dedent

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed
from extractor.core.structure import document, is_json
from extractor.markers.accept import accept
from extractor_sandbox import Failed, run
from extractor_verify import Rejected, merged

_FENCED = re.compile(r"^([ \t]*)```+[^\n`]*\n(.*?)(?:^\1```+[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)


class KeptNothing(WriterFailed):
    """OUTPUT was empty. That is a fault in a new filter, but a tried one may simply have found no match."""


def write(output: Output, ask: Options) -> Proposal:
    """Run `ask.program`, which is Python or a model's reply."""
    source = source_of(ask.program or "")
    try:
        kept = run(source, output.text, ask.goal)
    except Failed as failure:
        raise WriterFailed(f"the filter failed ({failure.fault}): {failure}") from None
    if not (kept.strip() if isinstance(kept, bytes) else kept):
        raise KeptNothing("the filter kept nothing")
    try:
        spans = _spans_of(output, kept)
    except Rejected as rejection:
        if not (ask.rewrite and isinstance(kept, bytes)):
            raise WriterFailed(f"the filter was rejected: {rejection}") from None
        spans = []
    if ask.rewrite and isinstance(kept, bytes) and not _is_excerpt(output, spans):
        return Proposal([], writer="program", program=source, rewritten=kept)
    return Proposal(spans, writer="program", program=source)


def source_of(reply: str) -> str:
    """The last fenced block, preferring those that set OUTPUT; or else the whole reply."""
    reply = reply.removeprefix("\ufeff").replace("\r\n", "\n")
    blocks = sorted((code for _, code in _FENCED.findall(reply)), key=lambda code: "OUTPUT" in code)
    return dedent(blocks[-1] if blocks else reply).strip("\n") + "\n"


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
    if document(output):
        return accept(output, b"".join(output.text[start:end] for start, end in spans))
    return spans
