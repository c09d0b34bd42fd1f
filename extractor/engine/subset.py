"""Divides a huge output into blocks, each of which can be read as an output of its own."""

from collections.abc import Iterator

from extractor.core.output import Output
from extractor.engine import edges
from extractor_verify import Span
from extractor_verify.document import Document

BLOCK = 2 << 20  # limit: bytes that are read as one tree, which takes about twenty times as much memory
_MOST_LINES = 200_000  # limit: and lines


def is_huge(output: Output) -> bool:
    """Whether the output is too large to be read as one tree."""
    return len(output.text) > BLOCK or len(output) > _MOST_LINES


def text_blocks(text: bytes) -> Iterator[tuple[int, bytes]]:
    """The text in blocks of whole lines, where it has lines, each with its offset."""
    start = 0
    while start < len(text):
        end = start + BLOCK // 2
        while text.count(b"\n", start, end) > _MOST_LINES // 2:
            end = (start + end) // 2
        if end < len(text):
            end = text.rfind(b"\n", start, end) + 1 or edges.edge_before(text, end)
        yield start, text[start:end]
        start = end


def json_blocks(whole: Document, opening: int) -> Iterator[tuple[int, bytes]]:
    """The container that opens here in runs of items, each as a container of its own, with its offset."""
    members = whole.members(opening)
    left, right = members.brackets[:1], members.brackets[1:]
    runs: list[Span] = []
    may_grow = False  # whether the last run may take the next block too
    for block in members.blocks:
        start, end = block.start, block.end
        if end - start > BLOCK // 2:  # its last item is a huge one
            *others, last = members.within(block)
            if whole.data[last.value] in b"[{":
                yield from json_blocks(whole, last.value)
                end = others[-1].end if others else start
            runs.append((start, end))
            may_grow = False
        elif may_grow and end - runs[-1][0] <= BLOCK // 2:
            runs[-1] = runs[-1][0], end
        else:
            runs.append((start, end))
            may_grow = True
    for start, end in runs:
        if start < end:
            yield start - 1, left + whole.data[start:end] + right
