"""A verdict in JSON: the status near a document's root, or the last failed record of JSON Lines."""

import re

from extractor.core.outcome import FAILED_RECORD, VERDICT_KEY
from extractor.core.output import Output
from extractor.core.structure import AROUND_BODY, document, json_line
from extractor.kinds.selection import clipped
from extractor.kinds.verdicts import verdict_lines
from extractor_verify import Span
from extractor_verify.document import Document
from extractor_verify.structure import string_view

_LOG_KEY = r"(?i)std(?:out|err)|output|logs?"
_SHORT, _MOST_MEMBERS = 300, 60  # guess: bytes of a status, and members of an object that may hold one
_TAIL = 20_000  # guess: closing bytes of JSON Lines in which a failed record is a verdict


def verdicts(output: Output) -> list[Span]:
    """The spans that say how the call ended."""
    if whole := document(output):
        return _near_root(whole, whole.root[0], depth=2)
    return _of_other_lines(output) + _last_failed(output)


def _of_other_lines(output: Output) -> list[Span]:
    """The HTTP status above a body, and a tool's own verdict below it."""
    if len(output) > AROUND_BODY or all(output.line(line)[:1] in b"{[" for line in range(len(output))):
        return []
    lines = [0] * output.text.startswith(b"HTTP/") + verdict_lines(output)
    return [span for line in lines if not json_line(output.line(line)) for span in clipped(output, line)]


def _last_failed(output: Output) -> list[Span]:
    records = re.compile(FAILED_RECORD).finditer(output.text, max(0, len(output.text) - _TAIL))
    failed = [match.span() for match in records]
    if not failed:
        return []
    line = output.line_at(failed[-1][0])
    return output.spans([line]) if len(output.line(line)) <= 2 * _SHORT else failed[-1:]


def _near_root(whole: Document, start: int, depth: int) -> list[Span]:
    if not depth or whole.data[start] != ord("{") or len(members := whole.members(start)) > _MOST_MEMBERS:
        return []
    spans = []
    for key_start, value, end in members:
        key = whole.key(key_start, value)
        if end - value <= _SHORT and re.fullmatch(VERDICT_KEY, key):
            spans.append((value, end))
        elif whole.data[value] == ord('"') and re.fullmatch(_LOG_KEY, key):
            log = Output(string_view(whole.data[value + 1 : end - 1]))
            lines = [span for index in verdict_lines(log) for span in clipped(log, index)]
            spans += [(value + 1 + low, value + 1 + high) for span in lines for low, high in log.locate(span)]
        elif depth > 1 and (inner := _near_root(whole, value, depth - 1)) and len(spans) < 8:
            spans += inner
    return spans
