"""Places within a line at which the proof allows a cut."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from extractor.core.data import Data
from extractor.core.output import Output
from extractor.core.spans import between
from extractor.core.structure import json_line
from extractor_verify import Span, cut_fault, merged
from extractor_verify.structure import string_view

LONG_LINE, PIECE = 600, 400  # guess: bytes of a line that is read in pieces, and of a piece
_REACH = 300  # guess: bytes in which a place to cut is looked for
_LONGEST_ESCAPE = 16  # guess: bytes
# What a piece best ends with: a record, a sentence, a statement, a word.
_ENDINGS = b"}, ", b"},", b"), ", b". ", "。".encode(), b";", b", ", b" "
_RECORD = rb"[})], ?(?=[{(])"


def pieces(text: bytes, start: int, end: int) -> list[int]:
    """Where the second and each later piece of a long line starts. A line of records has a piece for each."""
    if re.compile(_RECORD).search(text, start, start + LONG_LINE):
        records = [found.end() for found in re.compile(_RECORD).finditer(text, start, end)]
        if len(records) * PIECE > end - start:
            return records
    found = []
    while end - start > PIECE * 5 // 4:
        start = edge_before(text, start + PIECE)
        if start < end - 1:
            found.append(start)
    return found


def edge_before(text: bytes, offset: int) -> int:
    """A good place to cut shortly before the offset or, if there is none, an allowed place after it."""
    for ending in _ENDINGS:
        at = text.rfind(ending, max(offset - PIECE // 2, 0), offset)
        if at >= 0:
            return at + len(ending)
    return next((at for at in range(offset, offset + _REACH) if _may_cut(text, at, at)), offset + _REACH)


def allowed(text: bytes, spans: list[Span]) -> list[Span]:
    """The spans, changed as little as the proof needs: each line keeps its end, and no cut splits or joins words."""
    result: list[Span] = []
    line_end = 0  # of the line in which the last span ended
    for start, end in merged(spans):
        if result and result[-1][1] < line_end <= start:
            result.append((line_end - 1, line_end))
        cut_from = result[-1][1] if start < line_end else start
        start, end = _trimmed(text, cut_from, start, end)
        if start < end:
            result.append((start, end))
            if end > line_end:
                line_end = text.find(b"\n", end - 1) + 1 or len(text)
    if result and text.endswith(b"\n", 0, line_end):
        result.append((line_end - 1, line_end))
    return merged(result)


def text_in_string(content: bytes) -> bytes:
    """The content of a JSON string as a text of the same length, in which each `\\n` is a space and a line end."""
    return string_view(content).replace(b"\r\n", b" \n")


def in_string(text: bytes, spans: list[Span]) -> list[Span]:
    """Spans of a `text_in_string`, with no edge between the two bytes of a line end."""
    edges = [edge for span in spans for edge in span]
    return between([edge - 1 if text.startswith(b"\n", edge) else edge for edge in edges])


def placed(output: Output, data: Data, spans: list[Span]) -> list[Span]:
    """The spans of the output that show these spans of its data. What is not JSON there is proved as text."""
    spans = data.place(spans)
    if data.form == "python":
        return allowed(output.text, spans)
    if data.form != "lines":
        return spans
    result: list[Span] = []
    for line, group in groupby(_by_line(output, spans), key=lambda span: output.line_at(span[0])):
        of_line = list(group)
        result += of_line if json_line(output.line(line)) else allowed(output.text, of_line)
    return merged(result)


def _by_line(output: Output, spans: list[Span]) -> Iterator[Span]:
    """The spans, with the first and the last line of each as spans of their own."""
    for start, end in spans:
        first_end = output.starts.item(output.line_at(start) + 1)
        last_start = output.starts.item(output.line_at(end - 1))
        yield from pairwise(sorted({start, min(first_end, end), max(last_start, start), end}))


def _trimmed(text: bytes, cut_from: int, start: int, end: int) -> Span:
    """The span with edges that the proof allows, or an empty one. The cut before it starts at `cut_from`."""
    if start and text[start - 1] != 10:
        starts = range(start, min(start + _REACH, end))
        start = next((at for at in starts if _may_cut(text, min(cut_from, at), at)), end)
    if end < len(text) and text[end - 1] != 10:
        ends = range(end, max(end - _REACH, start), -1)
        end = next((at for at in ends if _may_cut(text, at, at)), start)
    return start, end


def _may_cut(text: bytes, start: int, end: int) -> bool:
    """An escape that was left in the text is unseen by the proof, which may then judge the edge otherwise."""
    nearby = text[max(0, end - _LONGEST_ESCAPE) : end + 1]
    return b"\x1b" not in nearby and not cut_fault(text, start, end)
