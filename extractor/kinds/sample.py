"""The few lines by which the kind of an output is recognised, and the rows that differ from them."""

import re
from collections import Counter
from itertools import pairwise

from extractor.core.output import Output, per_output

WIDTH = 500  # limit: bytes of a line
_LINES = 80  # guess: from each of the three places
_VALUE = rb"(?=([\s,;|][^\s,;|\d]*+\d[^\s,;|]*+[\s,;|]))"  # a word with a digit, between its delimiters
_STEADY, _MOST_COLUMNS, _MOST_ODD = 0.9, 6, 10  # guess: the share of rows with a column's usual value; columns; rows


@per_output
def sample_of(output: Output) -> list[bytes]:
    """The starts of some lines from the start, the middle and the end, in order."""
    count = len(output)
    firsts = 0, max(0, (count - _LINES) // 2), max(0, count - _LINES)
    lines: list[bytes] = []
    for first, limit in zip(firsts, [*firsts[1:], count], strict=True):
        edges = output.starts[first : min(first + _LINES, limit) + 1].tolist()
        lines += [output.text[start : min(end, start + WIDTH)].removesuffix(b"\n") for start, end in pairwise(edges)]
    return lines


@per_output
def odd_rows(output: Output) -> list[int]:
    """Among like rows, the few that lack a number or a version which those around them share."""
    sample, text, found = sample_of(output), output.text, set[int]()
    middle = sample[len(sample) // 3 : len(sample) * 2 // 3]
    for value, count in Counter(re.findall(_VALUE, b"\n".join(middle))).most_common(_MOST_COLUMNS):
        if count >= _STEADY * len(middle) > _MOST_ODD and len(output) / 2 < text.count(value) != len(output):
            has = bytes([value in b"\n%b\n" % line for line in output.lines()])
            rows = [lone.start() + 1 for lone in re.finditer(b"\1\0(?=\1)", has)]
            rows = [row for row in rows if len(output.line(row).split()) == len(output.line(row - 1).split())]
            found.update(rows if len(rows) <= _MOST_ODD else ())
    return sorted(found)
