"""The values of a JSON document that a goal names: whole records, or members of what is no record."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from extractor.core.output import Output
from extractor.kinds.goal import relevance, singled_out
from extractor.kinds.json.records import Lines, Members, Records, Value
from extractor.kinds.overview import MOST_NAMED

_MOST_VALUES = 20_000  # limit: values that are compared; of more, only the blocks that match best are opened
_SMALL, _LARGE = 300, 20_000  # guess: bytes of a value that is never opened, and of a record that always is
_FEW_MEMBERS = 4  # guess: an object with more members, all of them objects, is a map of records


def named(records: Records, goal: str, strict: bool) -> list[Value]:
    """The named values, the best and shortest first. Unless `strict`, any rare word of the goal will do."""
    if isinstance(records, Lines) and records.size < _LARGE * len(records) and len(records) > _FEW_MEMBERS**2:
        return [records[line] for line in singled_out(records.output, goal, strict)[:MOST_NAMED]]
    found = list(islice(_candidates(records, goal), 2 * _MOST_VALUES))
    found.sort(key=lambda candidate: len(candidate[1]))
    lines = singled_out(_as_lines([text for _, text in found]), goal, strict) if found else []
    return [found[line][0] for line in lines[:MOST_NAMED]]


def _candidates(records: Records, goal: str) -> Iterator[tuple[Value, bytes]]:
    """Each value that may be named, with the text that names it. One that is opened is named by its key alone."""
    first = list(islice(records, _FEW_MEMBERS + 1))
    are_items = isinstance(records, Members) and records.parent.opener == b"[" and len(records) > 1
    are_records = are_items or (len(first) > _FEW_MEMBERS and all(value.opener == b"{" for value in first))
    for value in _likely(records, goal):
        if value.opener in (b"[", b"{") and value.size > (_LARGE if are_records else _SMALL):
            yield value, value.name
            yield from _candidates(Members(value), goal)
        else:
            yield value, value.data[value.key : value.end]


def _likely(records: Records, goal: str) -> Iterator[Value]:
    if isinstance(records, Lines) or len(records) <= _MOST_VALUES:
        return iter(records)
    blocks, data = records.items.blocks, records.parent.data
    best = np.argsort(-relevance(_as_lines([data[start:end] for _, start, end in blocks]), goal), kind="stable")
    opened = sorted(best[: len(blocks) * _MOST_VALUES // len(records) + 1].tolist())
    return (records.value(item) for at in opened for item in records.items.within(blocks[at]))


def _as_lines(texts: list[bytes]) -> Output:
    """An output with one text a line. Empties `texts`, to bound memory."""
    for index, text in enumerate(texts):
        texts[index] = text.replace(b"\n", b" ").replace(b"\\n", b" ") + b"\n"  # an `n` would join the next word
    joined = b"".join(texts)
    texts.clear()
    return Output(joined)
