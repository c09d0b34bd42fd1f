"""From a text that claims to be a deletion to its proved spans."""

import re

from extractor.core.output import Output
from extractor.core.structure import document, is_json_lines, json_line
from extractor_verify import Rejected, Span, check, find_spans
from extractor_verify.embedding import find_json_spans, may_hold
from extractor_verify.structure import check_json
from extractor_verify.trims import find_in_line


def accept(output: Output, kept: bytes) -> list[Span]:
    """The spans of `output.text` that a filter's OUTPUT stands for. Raises Rejected, saying where and why."""
    try:
        return prove(output, kept)
    except Rejected:
        # Filters like to put blank lines between blocks. Our markers do that job.
        tight = re.sub(rb"(?m)^\n", b"", kept)
        if tight == kept:
            raise
    return prove(output, tight)


def prove(output: Output, kept: bytes) -> list[Span]:
    if whole := document(output):
        spans = find_json_spans(whole, kept)
        check_json(output.text, spans)
        return spans
    if is_json_lines(output):
        return find_spans(output.text, kept, _within_json_line)
    spans = find_spans(output.text, kept)
    check(output.text, spans)
    return spans


def _within_json_line(line: bytes, part: bytes) -> list[Span] | None:
    if not may_hold(line, part):
        return None
    if not (whole := json_line(line)):
        return find_in_line(line, part)
    try:
        spans = find_json_spans(whole, part)
        check_json(line, spans)
    except Rejected:
        return None
    return spans
