"""An output's data as one plain JSON text, whatever form it came in, and the way back to the output's offsets."""

import re
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output, per_output
from extractor.core.spans import has_both_ends
from extractor.core.structure import body, document, is_json_lines, json_line
from extractor_verify import Span, merged
from extractor_verify.document import Document
from extractor_verify.structure import inner_json

Form = Literal["document", "lines", "body", "python"]

_HOLDS_JSON = rb'"(?<!\\")([\[{](?:[^"\\]++|\\.)*+)"(?!\s*:)'
_HIDDEN_SIGN = rb"\\u00(?:0[9aAdD]|2[02cC]|3[aA]|[57][bcdBCD])"  # white space or a sign of JSON, spelled by its number
_MOST_LEVELS = 3  # limit: strings within strings
_GONE = b"\0"  # holds the place of a byte that opening a string removes. JSON has no such byte
_PYTHON_OPENS = rb"""\[?\{'|\[\[?'"""
_PYTHON_STRING = rb"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_PYTHON_WORDS = (b"None", b"null"), (b"True", b"true"), (b"False", b"false")


class Data:
    """`text` is JSON. In it, JSON that stood in a string is opened, and JSON Lines is one array."""

    def __init__(self, output: Output, form: Form, text: bytes, origin: int = 0) -> None:
        """`origin` is the offset in the output at which `text` starts."""
        self.form = form
        self._source, self._origin = output.text, origin
        self._end = origin + len(text)
        self._removals: list[NDArray[np.intp]] = []
        for _ in range(_MOST_LEVELS):
            if b'"{' not in text and b'"[' not in text:
                break
            padded = re.sub(_HOLDS_JSON, _opened, text)
            gone = np.flatnonzero(np.frombuffer(padded, np.uint8) == 0)
            if not len(gone):
                break
            self._removals.insert(0, gone - np.arange(len(gone)))
            text = padded.replace(_GONE, b"")
        self.text = text

    @property
    def has_opened_strings(self) -> bool:
        return bool(self._removals)

    def offsets(self, offsets: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where these offsets of `text` are in the output."""
        for removals in self._removals:
            offsets = offsets + removals.searchsorted(offsets)
        return offsets + self._origin

    def within(self, spans: list[Span]) -> list[Span] | None:
        """The spans of `text` that these spans of the output show. None if they cut the text around a body."""
        spans = merged(spans)
        if self.form == "body" and not has_both_ends(spans, self._source):
            return None
        edges = np.array(spans, np.intp).reshape(-1, 2) - self._origin
        for removals in reversed(self._removals):
            edges = edges - (removals + np.arange(len(removals))).searchsorted(edges)
        return merged((start, end) for start, end in edges.clip(0, len(self.text)).tolist())

    def place(self, spans: list[Span]) -> list[Span]:
        """The spans of the output that show these spans of `text`. What stands around the JSON stays."""
        edges = self.offsets(np.array(spans, np.intp).reshape(-1, 2))
        placed = [(start, end) for start, end in edges.tolist()]
        if self.form == "lines":
            return self._as_lines(placed)
        if self.form == "python":  # text may lose no space unmarked
            gaps = zip(edges[:-1, 1].tolist(), edges[1:, 0].tolist(), strict=True)
            placed += [(start, end) for start, end in gaps if end - start == 1]
        return merged([(0, self._origin), *placed, (self._end, len(self._source))])

    def _as_lines(self, spans: list[Span]) -> list[Span]:
        """Without the array's brackets and commas, and with the end of each line that is kept."""
        source, kept = self._source, []
        for start, end in spans:
            start, end = max(start, 0), min(end, self._end - 1)
            while start < end and source[start] == 10:
                start += 1
            if start < end:
                kept.append((start, end))
        ends = []
        line_end = -1
        for _, end in kept:
            if end > line_end:
                line_end = source.find(b"\n", end - 1) + 1 or len(source)
                ends.append((line_end - 1, line_end))
        return merged([*kept, *ends])


@per_output
def data_of(output: Output) -> Data | None:
    """The output's data, or None if it is not JSON, JSON Lines, JSON under a banner or a Python literal."""
    text = output.text
    if document(output):
        return Data(output, "document", text)
    if is_json_lines(output):
        return Data(output, "lines", _as_array(text), -1)
    if span := body(output):
        return Data(output, "body", text[span[0] : span[1]], span[0])
    if len(output) == 1 and re.match(_PYTHON_OPENS, text):
        converted = _from_python(text.rstrip())
        return Data(output, "python", converted) if json_line(converted) else None
    return None


@per_output
def data_document(output: Output) -> Document | None:
    """The same data, for walking it value by value."""
    data = data_of(output)
    if not data:
        return None
    return document(output) if data.text is output.text else json_line(data.text)


def _opened(string: re.Match[bytes]) -> bytes:
    """The JSON in a string without its quotes and escapes, in as many bytes as the string."""
    content = string[1]
    if not content.rstrip(b" \\nrt").endswith((b"]", b"}")) or not inner_json(content):
        return string[0]
    text = content.replace(b"\\\\", _GONE + b"\1").replace(b'\\"', _GONE + b'"')
    if re.search(_HIDDEN_SIGN, text):
        return string[0]
    for space in (b"\\n", b"\\t", b"\\r"):
        text = text.replace(space, _GONE + b" ")
    text = text.replace(b"\1", b"\\").rstrip(_GONE + b" ")
    # The brackets take the quotes with them, so that whatever keeps one keeps the other.
    after = _GONE * (len(content) - len(text) + 1)
    return _GONE + text[:-1] + after + text[-1:]


def _as_array(text: bytes) -> bytes:
    """JSON Lines as an array, with each line at its own offset plus one. Another line becomes a string."""
    text = text.rstrip()
    joined = b"[" + text.replace(b"\n", b",") + b"]"
    if text.count(b"}\n{") == text.count(b"\n") and json_line(joined):
        return joined
    items = []
    for line in text.split(b"\n"):
        if not line.strip():
            items.append(b" " * (len(line) + 1))
        elif json_line(line):
            items.append(line + b",")
        else:
            plain = re.sub(rb'["\\\x00-\x1f]', b" ", line[1:-1])
            items.append(b'"%b",' % plain if len(line) > 1 else b"0,")
    return b"[" + b"".join(items)[:-1] + b"]"


def _from_python(text: bytes) -> bytes:
    """A printed list or dict spelled as JSON, with every value at its own offset."""
    is_plain = b'"' not in text and b"\\" not in text
    text = text.replace(b"'", b'"') if is_plain else re.sub(_PYTHON_STRING, _double_quoted, text)
    for word, spelling in _PYTHON_WORDS:
        for ending in (b",", b"}", b"]"):
            text = text.replace(word + ending, spelling + ending)
    return text


def _double_quoted(string: re.Match[bytes]) -> bytes:
    content = string[0][1:-1].replace(b'"', b"'")
    return b'"%b"' % re.sub(rb"\\\\|\\['xU]", lambda escape: escape[0] if escape[0] == b"\\\\" else b" '", content)
