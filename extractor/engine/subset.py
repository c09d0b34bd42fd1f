"""A part of an output as an output of its own: what a filter kept, or the best of each block of a huge one."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from extractor.core.output import Output
from extractor.engine import edges
from extractor_verify import Span, merged
from extractor_verify.document import Document

BLOCK = 2 << 20  # limit: bytes that are read as one tree, which takes about twenty times as much memory


class Subset:
    def __init__(self, output: Output, spans: list[Span]) -> None:
        self._spans = spans
        self._offsets = [0, *accumulate(end - start for start, end in spans)]
        self.output = Output.of_visible(b"".join([output.text[start:end] for start, end in spans]))

    def place(self, spans: list[Span]) -> list[Span]:
        """The spans of the whole output that show these spans of the part."""
        placed = []
        for start, end in spans:
            for index in range(bisect_right(self._offsets, start) - 1, bisect_right(self._offsets, end - 1)):
                low, high = self._spans[index]
                shift = low - self._offsets[index]
                placed.append((max(low, start + shift), min(high, end + shift)))
        return merged(placed)


def text_blocks(text: bytes) -> Iterator[tuple[int, bytes]]:
    """The text in blocks of whole lines, where it has lines, each with its offset."""
    start = 0
    while start < len(text):
        end = start + BLOCK // 2
        if end < len(text):
            end = text.rfind(b"\n", start, end) + 1 or edges.edge_before(text, end)
        yield start, text[start:end]
        start = end


def json_blocks(whole: Document, opening: int) -> Iterator[tuple[int, bytes]]:
    """The container that opens here in runs of items, each as a container of its own, with its offset."""
    members = whole.members(opening)
    left, right = members.brackets[:1], members.brackets[1:]
    runs: list[Span] = []
    for block in members.blocks:
        start, end = block.start, block.end
        if end - start > BLOCK // 2:  # its last item is a huge one
            *others, last = members.within(block)
            if whole.data[last.value] in b"[{":
                yield from json_blocks(whole, last.value)
                end = others[-1].end if others else start
            runs += [(start, end), (end, end)]
        elif runs and runs[-1][0] < runs[-1][1] and end - runs[-1][0] <= BLOCK // 2:
            runs[-1] = runs[-1][0], end
        else:
            runs.append((start, end))
    for start, end in runs:
        if start < end:
            yield start - 1, left + whole.data[start:end] + right
