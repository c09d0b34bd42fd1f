"""The few lines by which the kind of an output is recognised, and the rows that differ from them."""

import re
from collections import Counter
from itertools import pairwise

from extractor.core.output import Output, per_output

WIDTH = 500  # limit: bytes of a line
_LINES = 80  # guess: from each of the three places
_VALUE = rb"(?=([\s,;|][^\s,;|\d]*+\d[^\s,;|]*+[\s,;|]))"  # a word with a digit, between its delimiters
_COMMON, _STEADY = 0.2, 0.7  # guess: shares of the lines, for a value that is common and one that is usual
_ROWS, _MOST_COLUMNS, _MOST_ODD = 30, 6, 10  # guess: rows in which values are looked for, values, and odd rows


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
def common_values(output: Output) -> dict[bytes, int]:
    """The numbers and versions that many lines have, all through the output, each with its count."""
    sample = sample_of(output)
    third = len(sample) // 3
    seen = Counter(re.findall(_VALUE, b"\n".join(sample[third : third + _ROWS]))).most_common(_MOST_COLUMNS)
    counts = {value: output.text.count(value) for value, count in seen if count > _COMMON * _ROWS}
    return {value: count for value, count in counts.items() if count > _COMMON * len(output)}


@per_output
def odd_rows(output: Output) -> list[int]:
    """Among like rows, the few that lack a number or a version which those around them share."""
    found = set[int]()
    for value, count in common_values(output).items():
        if _STEADY * len(output) < count != len(output):
            has = bytes([value in b"\n%b\n" % line for line in output.lines()])
            rows = [lone.start() + 1 for lone in re.finditer(b"\1\0(?=\1)", has)]
            rows = [row for row in rows if len(output.line(row).split()) == len(output.line(row - 1).split())]
            found.update(rows if len(rows) <= _MOST_ODD else ())
    return sorted(found)
