"""The shape of an output: what its format looks like, whatever names, numbers and failures one run has.

A shape is a few dozen weighted hashes, so it shows none of the text. Shapes are compared by cosine, as no exact key
survives a new section in a log.
"""

import re
from collections import Counter
from math import hypot, sqrt
from zlib import crc32

from extractor.core.output import Output, per_output

Shape = dict[int, int]

GOLDEN = 0.618034  # multiples of this ratio spread evenly, and never fall in with records of a fixed number of lines
NAMES = rb"[\w\x80-\xff]+(?:[ ./-]+[\w\x80-\xff]+)*"  # what stands between the punctuation of a line
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_WORD = rb"(?<![\w./-])[A-Za-z][A-Za-z_]+(?![\w/-]|\.\w)"
_SAME = 0.55  # fitted: the likeness of two outputs of one format
_SAME_FOR_GOAL = 0.65  # guess: such a filter parses fields, and nothing checks that it read the right ones
# Stored shapes were made with these, so they can't change.
_FEATURES = 64  # hashes in a shape
_EDGE = 20  # lines that are sampled at each end
_SPREAD = 200  # and between them
_WIDTH = 240  # bytes that are read of each


@per_output
def shape_of(output: Output) -> Shape:
    """The hashes of the commonest features, each with a weight up to 255."""
    lines = Counter(line.translate(ZEROS) for line in _sample(output))
    counts: Counter[bytes] = Counter()
    for line, copies in lines.items():
        for feature in _features(line):
            counts[feature] += copies
    commonest = counts.most_common(_FEATURES) or [(b"", 1)]
    _, most = commonest[0]
    return {crc32(feature) >> 8: round(255 * sqrt(count / most)) for feature, count in commonest}


def fit(shape: Shape, stored: str, goal: str) -> float:
    """The likeness to a stored shape, up to 1; or 0 if that is too little to use its filter."""
    pairs = re.findall("([0-9a-f]{6})([0-9a-f]{2})", stored)
    other = {int(feature, 16): int(weight, 16) for feature, weight in pairs}
    shared = sum(weight * other.get(feature, 0) for feature, weight in shape.items())
    if not shared:
        return 0
    likeness = shared / hypot(*shape.values()) / hypot(*other.values())
    least = _SAME_FOR_GOAL if goal else _SAME
    return likeness if likeness >= least else 0


def dumps(shape: Shape) -> str:
    return "".join(f"{feature:06x}{weight:02x}" for feature, weight in shape.items())


def _sample(output: Output) -> list[bytes]:
    """The starts of the lines at both ends and of some between."""
    count = len(output)
    text = output.text
    if len(text) > count * _WIDTH * 20:  # too few lines to tell by, as in minified JSON
        step = max(_WIDTH, len(text) // _SPREAD)
        return [text[at : at + _WIDTH] for at in range(0, len(text), step)]
    lines = range(count)
    indexes = {*lines[:_EDGE], *lines[-_EDGE:]}
    if count <= _SPREAD:
        indexes.update(lines)
    else:
        indexes.update(int(step * GOLDEN % 1 * count) for step in range(_SPREAD))
    starts = output.starts[sorted(indexes)].tolist()
    return [text[start : start + _WIDTH].partition(b"\n")[0] for start in starts]


def _features(line: bytes) -> list[bytes]:
    """A line's punctuation, and its plain words: those that are no part of a path or a number."""
    if not line.strip():
        return []
    words = list(dict.fromkeys(re.findall(_WORD, line)[:12]))
    blanked = re.sub(NAMES, b"a", line.strip()).replace(b" ", b"")
    punctuation = re.sub(rb"(.)\1+", rb"\1", blanked)
    if punctuation == b"a":
        return words
    return [b"^" + punctuation[:6], b"$" + punctuation[-4:], *words]
