"""The few lines by which the syntax of an output is recognised."""

from itertools import pairwise

from extractor.core.output import Output, per_output

WIDTH = 500  # limit: bytes of a line
_LINES = 60  # guess: from each of the three places


@per_output
def sample_of(output: Output) -> list[bytes]:
    """The starts of some lines from the start, the middle and the end, in order."""
    count = len(output)
    firsts = 0, max(0, (count - _LINES) // 2), max(0, count - _LINES)
    lines: list[bytes] = []
    for first, limit in zip(firsts, [*firsts[1:], count], strict=True):
        edges = output.starts[first : min(first + _LINES, limit) + 1].tolist()
        for start, end in pairwise(edges):
            lines.append(output.text[start : min(end, start + WIDTH)].removesuffix(b"\n"))
    return lines
