"""Which records of a long array stand out: errors, rare values, missing or extra keys, extreme numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

ERROR, RARE = 0.0, 1.0
_ALARM = re.compile(
    r"(?i)(?<![\w./-])(?:errors?|err|fail(?:ed|ure)?|fatal|critical|panic|denied|timed out|unhealthy)"
    r"(?![\w/-]|\.\w)|(?:Error|Exception):"
)
_ALARM_STEMS = ("err", "fail", "fatal", "critical", "panic", "denied", "timed out", "unhealthy", "exception")
_ERROR_KEY = re.compile(r"(?i)err|errors?|exception|failure|failed|traceback")
_NAME_KEY = re.compile(r"(?i).*(?:name|title|path|file)s?|id")  # a test may be called "shows an error"
_SUCCESS_KEY = re.compile(r"(?i)ok|success|passed|healthy")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_MOST_COLUMNS, _DEEPEST, _EXAMPLES = 200, 4, 3

Finding = tuple[float, tuple[object, ...], int]  # how odd, in what way, and which record


def odd_records(batches: Iterable[list[Any]]) -> dict[int, float]:
    """A rank for each odd record, lower first. Each way of being odd is shown once before any is shown twice."""
    ranks: dict[int, float] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    first = 0
    for records in batches:
        for rank, way, index in _findings((), records, range(first, first + len(records))):
            if seen.get(way, 0) < (3 * _EXAMPLES if rank == ERROR else _EXAMPLES):
                ranks[index] = min(ranks.get(index, 9.0), rank + (1.2 + seen[way] / 10) * (seen[way] > 0))
                seen[way] += 1
        first += len(records)
    return ranks


def _findings(path: tuple[str, ...], values: list[Any], owners: Sequence[int]) -> Iterator[Finding]:
    """Of one column: the values at one path, each with the record that it is in."""
    kinds = dict.fromkeys(map(type, values))
    if len(kinds) > 1 and kinds.keys() != {int, float}:
        yield from _rare(path, [float if type(value) is int else type(value) for value in values], owners)
        for kind in kinds:
            rows = [row for row, value in enumerate(values) if type(value) is kind]
            yield from _findings(path, [values[row] for row in rows], [owners[row] for row in rows])
        return
    key = path[-1] if path else ""
    if _ERROR_KEY.fullmatch(key) or (bool in kinds and _SUCCESS_KEY.fullmatch(key)):
        bad = bool(_ERROR_KEY.fullmatch(key))
        for value, owner in zip(values, owners, strict=True):
            if bool(value) is bad:
                yield ERROR, (path, str(value)[:80].translate(_NO_DIGITS)), owner
    if dict in kinds and len(path) < _DEEPEST:
        yield from _in_objects(path, values, owners)
    elif list in kinds and len(path) < _DEEPEST:
        yield from _extreme(path, list(map(len, values)), owners)
        if items := [item for value in values for item in value]:
            yield from _findings(
                (*path, ""), items, [owner for value, owner in zip(values, owners, strict=True) for _ in value]
            )
    elif str in kinds:
        yield from _in_strings(path, values, owners)
    elif kinds.keys() <= {int, float, bool}:
        yield from _rare(path, values, owners)
        yield from _extreme(path, values, owners)


def _in_objects(path: tuple[str, ...], values: list[dict[str, Any]], owners: Sequence[int]) -> Iterator[Finding]:
    shapes = list(map(tuple, values))
    distinct = dict.fromkeys(shapes)
    yield from _rare(path, shapes, owners)
    keys = dict.fromkeys(key for shape in distinct for key in shape)
    for key in keys if len(keys) <= _MOST_COLUMNS else ():
        if len(distinct) == 1:
            yield from _findings((*path, key), list(map(itemgetter(key), values)), owners)
        else:
            rows = [row for row, value in enumerate(values) if key in value]
            yield from _findings((*path, key), [values[row][key] for row in rows], [owners[row] for row in rows])


def _in_strings(path: tuple[str, ...], values: list[str], owners: Sequence[int]) -> Iterator[Finding]:
    distinct = dict.fromkeys(values)
    lowered = "" if path and _NAME_KEY.fullmatch(path[-1][-20:]) else "\n".join(distinct).lower()
    if stems := [stem for stem in _ALARM_STEMS if stem in lowered]:
        alarms = {value for value in distinct if any(stem in value.lower() for stem in stems) and _ALARM.search(value)}
        for value, owner in zip(values, owners, strict=True) if alarms else ():
            if value in alarms:
                yield ERROR, (path, value[:80].translate(_NO_DIGITS)), owner
    if len(distinct) > len(values) // 8:  # messages differ in their numbers
        templates = "\0".join(values).translate(_NO_DIGITS).split("\0")
        values = templates if len(templates) == len(values) else values
    yield from _rare(path, values, owners)


def _rare(path: tuple[str, ...], values: list[Any], owners: Sequence[int]) -> Iterator[Finding]:
    counts, few = Counter(values), max(1, len(values) // 50)
    rare = {value for value, count in counts.items() if count <= few}
    if rare and sum(counts[value] for value in rare) <= len(values) / 12:
        for value, owner in zip(values, owners, strict=True):
            if value in rare:
                yield RARE + min(counts[value], 20) / 100, (path, value), owner


def _extreme(path: tuple[str, ...], values: list[Any], owners: Sequence[int]) -> Iterator[Finding]:
    if len(values) < 12:
        return
    try:
        numbers = np.clip(np.array(values, float), -1e300, 1e300)
    except OverflowError:
        return
    low, high = np.sort(numbers)[[len(values) // 10, -1 - len(values) // 10]]
    for side, edge in (1, high), (-1, low):
        far = np.flatnonzero(side * (numbers - edge) > 3 * (high - low))
        for row in far[np.argsort(-side * numbers[far], kind="stable")][:_EXAMPLES].tolist():
            yield RARE, (path, "extreme", side, round(np.log2(abs(numbers[row]) + 1))), owners[row]
