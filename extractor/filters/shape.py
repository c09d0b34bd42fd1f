"""The shape of an output: what its format looks like, whatever names, numbers and failures one run has.

A shape is a few dozen weighted hashes, so it shows none of the text. Shapes are compared by cosine, as no exact key
survives a new section in a log.
"""

import re
from collections import Counter
from math import hypot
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
_FEATURES, _EDGE, _SPREAD, _WIDTH = 64, 20, 200, 240  # guesses: hashes, lines at each end and between, bytes of each


@per_output
def shape_of(output: Output) -> Shape:
    counts: Counter[bytes] = Counter()
    for line, copies in Counter(line.translate(ZEROS) for line in _sample(output)).items():
        for feature in _features(line):
            counts[feature] += copies
    commonest = counts.most_common(_FEATURES) or [(b"", 1)]
    return {crc32(feature) >> 8: round(255 * (count / commonest[0][1]) ** 0.5) for feature, count in commonest}


def fit(shape: Shape, stored: str, goal: str) -> float:
    """The likeness to a stored shape, up to 1; or 0 if that is too little to use its filter."""
    other = {int(stored[at : at + 6], 16): int(stored[at + 6 : at + 8], 16) for at in range(0, len(stored), 8)}
    shared = sum(shape[feature] * other[feature] for feature in shape.keys() & other.keys())
    likeness = shared and shared / hypot(*shape.values()) / hypot(*other.values())
    return likeness if likeness >= (_SAME_FOR_GOAL if goal else _SAME) else 0


def dumps(shape: Shape) -> str:
    return "".join(f"{feature:06x}{weight:02x}" for feature, weight in shape.items())


def _sample(output: Output) -> list[bytes]:
    count, text = len(output), output.text
    if len(text) > count * _WIDTH * 20:  # too few lines to tell by, as in minified JSON
        return [text[at : at + _WIDTH] for at in range(0, len(text), max(_WIDTH, len(text) // _SPREAD))]
    spread = range(count) if count <= _SPREAD else (int(step * GOLDEN % 1 * count) for step in range(_SPREAD))
    indexes = sorted({*range(min(count, _EDGE)), *spread, *range(max(0, count - _EDGE), count)})
    return [text[start : start + _WIDTH].partition(b"\n")[0] for start in output.starts[indexes].tolist()]


def _features(line: bytes) -> list[bytes]:
    """A line's punctuation, and its plain words: those that are no part of a path or a number."""
    if not line.strip():
        return []
    punctuation = re.sub(rb"(.)\1+", rb"\1", re.sub(NAMES, b"a", line.strip()).replace(b" ", b""))
    forms = [b"^" + punctuation[:6], b"$" + punctuation[-4:]] if punctuation != b"a" else []
    return [*forms, *dict.fromkeys(re.findall(_WORD, line)[:12])]
