"""Holds a filter's result against the strongest lines of failure, so that no goal can hide a new kind of them."""

import re
from bisect import bisect_right
from zlib import crc32

from extractor.core.options import Options
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed
from extractor.core.structure import document, is_json_lines
from extractor.kinds import log
from extractor.kinds.selection import clipped
from extractor_verify import merged

ADDED = "added evidence that the filter left out"
_VARIABLE = re.compile(rb"\S*\d\S*|\s+")
_JSON_ALARM = re.compile(
    rb'"(?i:errors?|exception|fail|failed|failure|fatal|critical)"(?!\s*:\s*(?:null|false|0|""|\[\]))'
)


def omissions(output: Output, ask: Options, kind: str, proposal: Proposal) -> str:
    """Fingerprints of the evidence that a new filter leaves out as beside its goal."""
    if document(output):
        return " ".join(sorted(_hidden_in_json(output, proposal)))
    missing = _missing(output, proposal.spans, strongest_of(output, kind)) if ask.goal else []
    return " ".join(sorted({_fingerprint(output.line(line)) for line in missing}))


def with_strongest(output: Output, kind: str, proposal: Proposal, omits: str) -> Proposal:
    """Add the lines of strongest evidence, but for the kinds in `omits`."""
    if document(output):
        if _hidden_in_json(output, proposal) - set(omits.split()):
            raise WriterFailed("the filter hid a new kind of failure")
        return proposal
    evidence = [line for line in strongest_of(output, kind) if _fingerprint(output.line(line)) not in omits]
    missing = _missing(output, proposal.spans, evidence)
    if proposal.rewritten is not None:
        lines = [output.line(line)[:400].decode(errors="ignore").encode() for line in missing]
        return proposal._replace(rewritten=b"\n".join([proposal.rewritten.removesuffix(b"\n"), *lines]))
    if not missing:
        return proposal
    added = output.spans(missing) if kind == "json" else [span for line in missing for span in clipped(output, line)]
    return proposal._replace(spans=merged([*proposal.spans, *added]), reason=proposal.reason or ADDED)


def is_failed_run(output: Output, kind: str) -> bool:
    return kind == "log" and bool(log.strongest(output) or outcome_of(output).failed)


def hides_failure(output: Output, kind: str, proposal: Proposal) -> bool:
    strongest = strongest_of(output, kind)
    return 0 < len(strongest) == len(_missing(output, proposal.spans, strongest))


def strongest_of(output: Output, kind: str) -> list[int]:
    """In a diff, a search or a source file, an alarming word is no failure."""
    return log.strongest(output) if kind in ("log", "table") or is_json_lines(output) else []


def _missing(output: Output, spans: list[Span], lines: list[int]) -> list[int]:
    """The lines that no span touches."""
    firsts = (bisect_right(spans, output.starts.item(line), key=lambda span: span[1]) for line in lines)
    return [
        line
        for line, first in zip(lines, firsts, strict=True)
        if first == len(spans) or spans[first][0] >= output.starts.item(line + 1)
    ]


def _hidden_in_json(output: Output, proposal: Proposal) -> set[str]:
    kept = proposal.rewritten or b"".join(output.text[start:end] for start, end in proposal.spans)
    return {_fingerprint(alarm) for alarm in {*_JSON_ALARM.findall(output.text)} - {*_JSON_ALARM.findall(kept)}}


def _fingerprint(line: bytes) -> str:
    return f"{crc32(_VARIABLE.sub(b'', line[:300])):08x}"
