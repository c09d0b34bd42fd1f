"""Whether an output is a JSON document or JSON Lines, which must still parse when reduced."""

from extractor.core.output import Output, per_output
from extractor_verify.document import Document, NotJson

AROUND_BODY = 60  # lines
_SAMPLE = 20


def document(output: Output) -> Document | None:
    form = _form(output)
    return form if isinstance(form, Document) else None


def is_json_lines(output: Output) -> bool:
    return _form(output) is True


def is_json(output: Output) -> bool:
    return _form(output) is not False


def json_line(text: bytes) -> Document | None:
    if text[:1000].lstrip()[:1] not in (b"{", b"[", b'"'):
        return None
    try:
        return Document(text)
    except NotJson:
        return None


@per_output
def _form(output: Output) -> Document | bool:
    return json_line(output.text) or _mostly_json(output) or _is_body(output)


def _is_body(output: Output) -> bool:
    """Whether nearly all of it is one line of JSON, under HTTP headers or beside a few other lines."""
    if not 1 < len(output) <= (AROUND_BODY if output.text.startswith(b"HTTP/") else 6):
        return False
    longest = output.line(int((output.starts[1:] - output.starts[:-1]).argmax()))
    return len(longest) > 0.6 * len(output.text) and longest[:1] != b'"' and json_line(longest) is not None


def _mostly_json(output: Output) -> bool:
    """Most, as the last line may be cut off and a tool may print a banner."""
    lines = [
        line for index in range(0, len(output), len(output) // _SAMPLE + 1) if (line := output.line(index).strip())
    ]
    likely = [line for line in lines if line[:1] + line[-1:] in (b"{}", b"[]")]
    enough = max(0.8 * len(lines), 1)
    return len(output) > 1 and len(likely) >= enough and sum(json_line(line) is not None for line in likely) >= enough
