"""Terminal noise: what a person at a terminal would never have seen, and so may go unmarked."""

import re

from extractor_verify import ESCAPE

_BOM = b"\xef\xbb\xbf"
# GitHub Actions and Azure Pipelines. Seven decimals tell their prefix from a server's own timestamps.
_STAMP = rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z(?: |(?=\r?\n))"
_STAMPED = re.compile(_STAMP)
_LATER_STAMP = re.compile(rb"\n(?:" + _BOM + rb")?" + _STAMP)
_ESCAPES = re.compile(b"%s(?:%s)*+" % (ESCAPE.pattern, ESCAPE.pattern))  # a run at a time is quicker
_BLOCK = 1 << 20


def visible(data: bytes) -> bytes:
    """The same lines without noise. Each is the end of its original, once escapes and closing CRs are gone."""
    blocks: list[bytes | memoryview] = []
    start = 0
    while start < len(data):  # in blocks, as a substitution holds every piece in memory at once
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        block = _visible(data[start:end])
        blocks.append(block if len(block) < end - start else memoryview(data)[start:end])
        start = end
    return b"".join(blocks) if sum(map(len, blocks)) < len(data) else data


def _visible(text: bytes) -> bytes:
    if b"\x1b" in text:
        text = _ESCAPES.sub(b"", text)
    text = text.removeprefix(_BOM)
    if _STAMPED.search(text, 0, 2000):
        text = _LATER_STAMP.sub(b"\n", b"\n" + text)[1:]
    if b"\r" in text:
        text = _last_overwrites(text).replace(b"\r", b"")
    return text


def _last_overwrites(text: bytes) -> bytes:
    """Each line from the last CR that text follows. The CRs that are left close their lines."""
    import numpy as np  # not at the top: expanding a plain log has no other use for it

    pieces, position = [], 0
    view = np.frombuffer(text, np.uint8)
    for at in range(0, len(text), _BLOCK):
        part = view[at : at + _BLOCK + 1]
        marks = (part <= 13).nonzero()[0]
        kinds, following = part[marks], part.take(marks + 1, mode="clip")
        marks = marks[(kinds == 10) | (kinds == 13) & (following != 13) & (following != 10)]
        returns = np.append(part[marks] == 13, False)
        for last in (marks[returns[:-1] & ~returns[1:]] + at).tolist():
            pieces.append(text[position : text.rfind(b"\n", position, last) + 1 or position])
            position = last
    return b"".join([*pieces, text[position:]])
