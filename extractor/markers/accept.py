"""From a text that claims to be a deletion to its proved spans."""

import re
from contextlib import suppress

from extractor.core.data import data_document, data_of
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


def accept_data(output: Output, kept: bytes) -> list[Span]:
    """The same for JSON that is a part of the output's data, as `data_of` gives it."""
    data, whole = data_of(output), data_document(output)
    if not data or not whole:
        raise Rejected("the output is not JSON")
    return data.place(find_json_spans(whole, kept))


def prove(output: Output, kept: bytes) -> list[Span]:
    """The checked spans of `output.text` that spell `kept`. Raises Rejected."""
    if whole := document(output):
        spans = _within_strings(output, kept) or find_json_spans(whole, kept)
        check_json(output.text, spans)
        return spans
    if is_json_lines(output):
        return find_spans(output.text, kept, _within_json_line)
    spans = find_spans(output.text, kept)
    check(output.text, spans)
    return spans


def _within_strings(output: Output, kept: bytes) -> list[Span]:
    """The spans if JSON that stands in a string was thinned as JSON, or else none."""
    part = data_of(Output(kept))
    if part and part.form == "document" and part.has_opened_strings:
        with suppress(Rejected):
            return accept_data(output, part.text)
    return []


def _within_json_line(line: bytes, part: bytes) -> list[Span] | None:
    """The spans of one line of JSON Lines that spell the part, or None if there are none."""
    if not may_hold(line, part):
        return None
    if not json_line(line):
        return find_in_line(line, part)
    try:
        return prove(Output(line), part)
    except Rejected:
        return None
