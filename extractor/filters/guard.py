"""The guard: a reused filter may drop only what it was seen to drop when it was written. What is new to it stays.

The record of what was seen is a set of hashes, so it shows none of the text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from zlib import crc32

from extractor.core.outcome import failure_words
from extractor.core.output import Output
from extractor.core.structure import document
from extractor_verify import Span, merged
from extractor_verify.document import Document

_TOKEN = r"[\w./\\@~-]*\w|(\S)\1*"


def record(samples: Iterable[tuple[Output, list[Span]]]) -> str:
    """The record of a filter that kept these spans of these outputs."""
    marks = {b"recorded"}
    for output, spans in samples:
        if whole := document(output):
            for span, key in dropped_members(whole, spans):
                marks |= _member_marks(output.text[slice(*span)], key)
        else:
            for index in dropped_lines(output, spans):
                marks |= {_opening(output.line(index))} | _alarms(output.line(index))
    return "".join(sorted({_hash(mark) for mark in marks}))


def unseen(output: Output, spans: list[Span], seen: str) -> list[Span]:
    """The spans that a filter with this record dropped, and may not."""
    known = {seen[at : at + 8] for at in range(0, len(seen), 8)}
    if whole := document(output):
        return [
            span
            for span, key in dropped_members(whole, spans)
            if not known.issuperset(map(_hash, _member_marks(output.text[slice(*span)], key)))
        ]
    return output.spans(
        i
        for i in dropped_lines(output, spans)
        if not known.issuperset(map(_hash, {_opening(output.line(i))} | _alarms(output.line(i))))
    )


def dropped_lines(output: Output, spans: list[Span]) -> list[int]:
    """The lines that are not kept whole."""
    edges = [0, *(edge for span in spans for edge in span), len(output.text)]
    gaps = ((start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if output.text[start:end].strip())
    return lines_of(output, gaps)


def lines_of(output: Output, spans: Iterable[Span]) -> list[int]:
    """The lines that these spans touch."""
    runs = merged((output.line_at(start), output.line_at(end - 1) + 1) for start, end in spans)
    return [index for run in runs for index in range(*run)]


def _opening(line: bytes) -> bytes:
    return b" ".join(re.sub(rb"\S*[\d/.]\S*", b"0", line).split()[:1])


def dropped_members(whole: Document, spans: list[Span]) -> Iterator[tuple[Span, bytes]]:
    """Each outermost value that is dropped or trimmed, with its key. An item has its array's key, then `[]`."""
    data, waiting = whole.data, [(whole.root[0], b"")]
    while waiting:
        opening, parent = waiting.pop()
        for start, value, end in whole.members(opening) if data[opening] in b"[{" else ():
            key = data[start:value].rstrip(b" \t\r\n:") or parent + b"[]"
            first = bisect_right(spans, value, key=lambda span: span[1])
            low, high = spans[first] if first < len(spans) else (end, end)
            if low < end and high < end and data[value] in b"[{":
                waiting.append((value, key))
            elif value < low or high < end:
                yield (value, end), key


def _member_marks(value: bytes, key: bytes) -> set[bytes]:
    """What the record must hold for a value to go. An item is new also if a key within it is."""
    keys = re.findall(rb'"[A-Za-z_]+"(?=\s*:)', value) if key.endswith(b"[]") else []
    return {b"." + key, *keys, *_alarms(value)}


def _alarms(text: bytes) -> set[bytes]:
    return {b"!" + text[at : at + 4].lower() for at in failure_words(text)}


def _hash(mark: bytes) -> str:
    return f"{crc32(mark):08x}"
