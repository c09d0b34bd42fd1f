"""The kinds of line in a large output, with their counts, in one pass and bounded memory."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from extractor.core.output import Output

_BLOCK_BYTES, _BLOCK_LINES = 1 << 20, 1 << 16
_MOST_DISTINCT = 20_000
_FEW_ENOUGH = 300
_WIDTH = 300
_DIGITS = b"0123456789"
_NUMBER = re.compile(rb"\b[0-9a-f]{7,}\b|\d+")
_NAME = re.compile(rb"[\w\x80-\xff]+(?:[-./_@:]+[\w\x80-\xff]+)+")
_SPELLING = re.compile(
    rb"(?<![\w/.-])(?:-?0[0.,:~+-]*+(?:[a-zA-Z%\x80-\xff]{1,5}|\ [a-zA-Z]{1,2}\b)?|[A-Z]{3,}\b|null\b)"
)
_WORDS = re.compile(rb"[\w\x80-\xff*]+(?:[ ./-]+[\w\x80-\xff*]+)*")


class Kind(NamedTuple):
    lines: int
    examples: list[int]  # the indexes of lines that differ in more than their digits


def kinds(output: Output) -> list[Kind]:
    """Commonest first. Lines are told apart as finely as leaves few enough kinds to show."""
    found = _distinct(output)
    keys = [b" ".join(_NUMBER.sub(b"0", _start(output, kind.examples[0])).split()) for kind in found]
    for coarsen in _without_names, _first_word_and_punctuation:
        if len(set(keys)) > _FEW_ENOUGH:
            keys = [coarsen(key) for key in keys]
    groups: dict[bytes, list[Kind]] = {}
    for key, kind in zip(keys, found, strict=True):
        groups.setdefault(key, []).append(kind)
    merged = [Kind(sum(one.lines for one in group), [one.examples[0] for one in group]) for group in groups.values()]
    return sorted(merged, key=lambda kind: -kind.lines)


def other_spellings(output: Output, found: list[Kind], shown: set[int]) -> Iterator[int]:
    """Lines that add a unit or a capital word to those shown. A filter that never saw `1.2s` misreads it as ms."""

    def spellings(index: int) -> list[bytes]:
        return _SPELLING.findall(_NUMBER.sub(b"0", _start(output, index)))

    counts: Counter[bytes] = Counter()
    examples: dict[bytes, int] = {}
    for index in (index for kind in found for index in kind.examples):
        for spelling in spellings(index):
            counts[spelling] += 1
            examples.setdefault(spelling, index)
    seen = {spelling for index in shown for spelling in spellings(index)}
    for spelling, _ in counts.most_common():
        if spelling not in seen:
            seen.update(spellings(examples[spelling]))
            yield examples[spelling]


def _without_names(key: bytes) -> bytes:
    return _NAME.sub(b"*", key)


def _first_word_and_punctuation(key: bytes) -> bytes:
    word = re.search(rb"\b[A-Z]{3,}\b", key) or re.search(rb"[A-Za-z]{2,}", key)
    return (word[0] if word else b"") + _WORDS.sub(b"*", key)[:16]


def _start(output: Output, index: int) -> bytes:
    start = output.starts.item(index)
    return output.text[start : start + _WIDTH].partition(b"\n")[0]


def _distinct(output: Output) -> list[Kind]:
    """Lines that differ in more than digits. Where a block has too many, a spread of them stands for the rest."""
    blocks = list(output.blocks(_BLOCK_BYTES, _BLOCK_LINES))
    counts: Counter[bytes] = Counter()
    firsts: dict[bytes, int] = {}
    for first, beyond in blocks:
        start = output.starts.item(first)
        text = output.text[start : min(output.starts.item(beyond), start + _BLOCK_BYTES)]
        lines = text.translate(None, _DIGITS).split(b"\n")[: beyond - first]
        here = Counter(lines)
        new = [line for line in here if line not in firsts]
        counts.update({line: count for line, count in here.items() if line in firsts})
        places = dict(zip(reversed(lines), range(first + len(lines) - 1, first - 1, -1), strict=True)) if new else {}
        step = len(new) * len(blocks) // _MOST_DISTINCT + 1
        for position, line in enumerate(new):
            if position % step == 0 or here[line] > step:
                firsts[line] = places[line]
                counts[line] = here[line] * (1 if here[line] > step else step)
    return [Kind(counts[line], [index]) for line, index in firsts.items()]
