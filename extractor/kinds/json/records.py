"""The records of JSON Lines or of a long array: parsed in batches, or laid out a line each for the goal to score."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.kinds.goal import relevance
from extractor_verify.members import Block, Item, Members

_BATCH_BYTES, _BATCH_RECORDS = 2**19, 20_000  # bounds memory; a value is rare if it is rare in its batch
_MOST_NAMED, _FEW = 200, 12


def line_batches(output: Output) -> Iterator[list[Any]]:
    for first, last in pairwise(_edges(output.starts[:-1], np.arange(len(output), dtype=np.int32))):
        yield _parsed([output.text[a:b] for a, b in pairwise(output.starts[first : last + 1].tolist())])


def member_batches(data: bytes, members: Members) -> Iterator[list[Any]]:
    firsts, starts, _ = np.array(members.blocks, np.int32).T
    counts = [*firsts.tolist(), len(members)]
    for first, last in pairwise(_edges(starts, firsts)):
        blocks, records = members.blocks[first:last], list[Any]()
        if blocks[-1].end - blocks[0].start < 4 * _BATCH_BYTES:
            text = members.brackets[:1] + data[blocks[0].start : blocks[-1].end] + members.brackets[1:]
            with suppress(ValueError):  # an integer too long for Python
                values = json.loads(text.decode(errors="replace"))
                records = list(values.values()) if isinstance(values, dict) else values
        if len(records) != counts[last] - counts[first]:  # also when a key repeats
            records = _parsed([data[item.value : item.end] for block in blocks for item in members.within(block)])
        yield records


def named_lines(records: Output, goal: str) -> dict[int, float]:
    """A negative rank for each record that the goal names."""
    scores = relevance(records, goal)
    best = np.argsort(-scores, kind="stable")[:_MOST_NAMED].tolist()
    # A word that most records have, such as a key's name, tells none apart.
    floor = max(float(np.median(scores)) * 1.3 * (len(scores) > _FEW), float(scores.max(initial=0)) * 0.7)
    return {index: -float(scores[index]) for index in best if scores[index] > floor}


def named_members(data: bytes, members: Members, goal: str) -> dict[int, float]:
    """The same. Of very many, only those in the blocks that match best are looked at."""
    blocks = members.blocks
    if len(members) > _BATCH_RECORDS:
        best = np.argsort(-relevance(_as_lines(data, blocks), goal), kind="stable")
        blocks = sorted(blocks[at] for at in best[: len(blocks) * _BATCH_RECORDS // len(members) + 1].tolist())
    items = {index: item for block in blocks for index, item in enumerate(members.within(block), block.first)}
    indexes = list(items)
    return {indexes[line]: rank for line, rank in named_lines(_as_lines(data, list(items.values())), goal).items()}


def _as_lines(data: bytes, parts: Sequence[Item | Block]) -> Output:
    """Also without escaped line ends, whose `n` would run into the next word."""
    lines = (data[part.start : part.end].replace(b"\n", b" ").replace(b"\\n", b" ") for part in parts)
    return Output(b"".join(line + b"\n" for line in lines))


def _edges(starts: NDArray[np.int32], firsts: NDArray[np.int32]) -> list[int]:
    """Where to part some lines or blocks into batches, given the offset and the first record of each."""
    edges = [0]
    while (first := edges[-1]) < len(starts):
        last = min(
            starts.searchsorted(starts[first] + _BATCH_BYTES), firsts.searchsorted(firsts[first] + _BATCH_RECORDS)
        )
        edges.append(len(starts) if len(starts) - last < (last - first) // 2 else int(last))
    return edges


def _parsed(texts: list[bytes]) -> list[Any]:
    """Halved around what does not parse: a banner or a cut-off line is one more odd record."""
    if sum(map(len, texts)) < 4 * _BATCH_BYTES:
        with suppress(ValueError, RecursionError):
            records: list[Any] = json.loads(b",".join(texts).join((b"[", b"]")).decode(errors="replace"))
            if len(records) == len(texts):
                return records
    elif len(texts) == 1:
        return [None]
    half = len(texts) // 2
    return _parsed(texts[:half]) + _parsed(texts[half:]) if half else [texts[0].decode(errors="replace")]
