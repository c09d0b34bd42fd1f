"""Where an output holds JSON. A document, and each line of JSON Lines, must still parse when it is reduced."""

import re

from extractor.core.output import Output, per_output
from extractor_verify import Span
from extractor_verify.document import Document, NotJson

_SAMPLE = 20  # guess: lines by which JSON Lines is recognised
_MOSTLY = 0.8  # guess: their share that must be JSON, as the last may be cut off and a tool may print a banner
_AROUND = 4000  # guess: bytes of other text before a body, and after it
_BODY_SHARE = 0.6  # guess
_BODY_OPENS = rb'(?:^|(?<=: ))(?:\{\s*"|\[\s*[{\["])'


@per_output
def document(output: Output) -> Document | None:
    """The output as a JSON document, or None if it is not one."""
    return json_line(output.text)


@per_output
def is_json_lines(output: Output) -> bool:
    if len(output) < 2 or document(output):
        return False
    sample = (output.line(index).strip() for index in range(0, len(output), len(output) // _SAMPLE + 1))
    lines = [line for line in sample if line]
    likely = [line for line in lines if line[:1] + line[-1:] in (b"{}", b"[]")]
    enough = max(_MOSTLY * len(lines), 1)
    return len(likely) >= enough and sum(json_line(line) is not None for line in likely) >= enough


def is_json(output: Output) -> bool:
    return bool(document(output)) or is_json_lines(output)


@per_output
def body(output: Output) -> Span | None:
    """The span of a JSON document that makes up most of the output, under a banner or HTTP headers."""
    text = output.text
    tail = max(len(text) - _AROUND, 0)
    closings = [found.end() for found in re.finditer(rb"(?m)[\]}]$(?<![^\S\n].)", text[tail:])]
    if not closings or is_json(output):
        return None
    for opening in list(re.finditer(_BODY_OPENS, text[:_AROUND], re.MULTILINE))[:2]:
        start = opening.start()
        for end in (tail + closing for closing in closings[:-3:-1]):
            if end - start > _BODY_SHARE * len(text) and json_line(text[start:end]):
                return start, end
    return None


def json_line(text: bytes) -> Document | None:
    """The text as a JSON array, object or string, or None if it is not one."""
    if text[:1000].lstrip()[:1] not in (b"{", b"[", b'"'):
        return None
    try:
        return Document(text)
    except NotJson:
        return None
