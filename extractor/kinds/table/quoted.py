"""Rows of CSV that take several lines, because a quoted cell holds a line break."""

import numpy as np

_BLOCK = 1 << 22  # limit: bytes looked at in one step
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
