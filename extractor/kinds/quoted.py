"""Rows of CSV that take several lines, because a quoted cell holds a line break."""

import numpy as np

from extractor.core.output import Output
from extractor.kinds.selection import clipped
from extractor_verify import Span, merged

_BLOCK = 1 << 22
_OPENS_CELL = np.array([byte in b',;\t|\n"' for byte in range(256)])


def joined(text: bytes) -> bytes:
    """With a space for each line break within quotes. Text with a quote that opens no cell is left as it is."""
    if b'"' not in text:
        return text
    view, quoted = np.frombuffer(b"\n" + text, np.uint8).copy(), False
    for at in range(1, len(view), _BLOCK):
        block = view[at : at + _BLOCK]
        inside = np.logical_xor.accumulate(block == ord('"')) ^ quoted
        if not _OPENS_CELL[view[np.flatnonzero(inside & (block == ord('"'))) + at - 1]].all():
            return text
        block[inside & (block == ord("\n"))] = ord(" ")
        quoted = bool(inside[-1])
    return view[1:].tobytes()


def relined(output: Output, spans: list[Span], width: int) -> list[Span]:
    """Spans chosen in the joined text, as lines of the output: a cut within a long row must not join two of them."""
    kept = []
    for start, end in spans:
        for line in range(output.line_at(start), output.line_at(end - 1) + 1):
            whole = start <= output.starts[line] and output.starts[line + 1] <= end
            kept += output.spans([line]) if whole else clipped(output, line, width)
    return merged(kept)
