"""Labelled logs as the network sees them."""

import random
import re
from collections import defaultdict
from typing import NamedTuple
from zlib import crc32

import numpy as np

from benchmarks.corpus import Case, comparable
from benchmarks.ranker import maven
from extractor.core.output import Output
from extractor.engine.arrays import Floats, Indexes
from extractor.engine.network import CANDIDATES, traits
from extractor.engine.network.features import features, look
from extractor.engine.network.layers import FINGERPRINT
from extractor.engine.network.survey import CUES, survey

Lines = list[tuple[str, list[int]]]  # each with the pieces of evidence that it shows

# What Travis adds around a build's own output.
TRAVIS = re.compile(r"The command |Done\. Your build|\$ |store build cache|travis_")
_MADE_UP = 100


class Example(NamedTuple):
    features: Floats
    rows: Indexes  # the candidates that show evidence
    pieces: Indexes  # and which piece each shows
    weight: float  # of one piece


def examples(case: Case) -> list[Example]:
    """The log twice as it is, and once shortened and without Travis's lines, so that the network can't rely on them."""
    lines = _labelled(case)
    local = [(text, pieces) for text, pieces in lines if pieces or not TRAVIS.match(text)]
    first = next(index for index, (_, pieces) in enumerate(local) if pieces)
    lead = int(10 ** random.Random(case["id"]).uniform(1.3, 3.5))
    piece_count = len(case["evidence"])
    whole = _example(lines, piece_count)
    shortened = _example(local[max(0, first - lead) :], piece_count)
    return [whole, whole, shortened]


def made_up() -> list[Example]:
    cases = map(maven.build, range(_MADE_UP))
    return [_example(_labelled(case), len(case["evidence"])) for case in cases]


def fingerprint() -> bytes:
    """A checksum of the word classes, the cues, and the features of a made-up build. It changes when they do."""
    table = _example(_labelled(maven.build(0)), 1).features
    # Sums are rounded, as their last digits depend on the processor.
    sums = table.sum(axis=0, dtype=np.float64).round(1)
    described = repr([traits.CLASSES, CUES, sums.tolist()])
    return crc32(described.encode()).to_bytes(FINGERPRINT)


def _labelled(case: Case) -> Lines:
    """Each line with the evidence that it shows. A piece is a whole line or, in LogDx-CI, a part of one."""
    visible = Output(case["text"].encode()).text.decode()
    texts = visible.removesuffix("\n").split("\n")
    pieces_of = defaultdict(list)
    for piece, forms in enumerate(case["evidence"]):
        for form in forms:
            pieces_of[form].append(piece)
    plain = comparable("\uffff".join(texts)).split("\uffff")
    lines = []
    for text, line in zip(texts, plain, strict=True):
        shown = pieces_of.get(line, [])
        if case["set"] == "logdx":
            found = [form for form in pieces_of if form in line]
            shown = sorted({piece for form in found for piece in pieces_of[form]})
        lines.append((text, shown))
    return lines


def _example(lines: Lines, piece_count: int) -> Example:
    output = Output("".join(f"{text}\n" for text, _ in lines).encode())
    candidates = survey(output, CANDIDATES)
    table = features(look(output, candidates), candidates, len(output))
    shown = []
    for row, index in enumerate(candidates.lines.tolist()):
        shown += [(row, piece) for piece in lines[index][1]]
    rows, pieces = np.array(shown, np.intp).reshape(-1, 2).T
    return Example(np.ascontiguousarray(table), rows, pieces, 1 / piece_count)
