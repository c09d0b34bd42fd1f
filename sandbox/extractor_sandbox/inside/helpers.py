# mypy: ignore-errors
# ruff: noqa: F821 (the files of this folder run as one)
"""Runs inside Monty, last: the helpers that keep filters short, and the reading of OUTPUT.

A program may reuse any public name, so helpers call each other by private ones.
"""

import bisect as _bisect
import json as _json

OUTPUT = None
_BATCH = 64  # guess: lines that are searched at once
_HALF_WORD = 33  # characters: a run of twice as many is too long to be a word, and may be cut
_cache = {}
# What could match in one line, yet not in that line with others around it.
_SEES_PAST_LINE = _re.compile(r"\(\?[=!<>(]|\(\?[a-z]*-|\\[AZz]|[*+?}]\+")
_VARIABLE = _re.compile(r"[0-9a-fA-F]*[0-9][0-9a-fA-F]*")


def _lines():
    if "lines" not in _cache:
        _cache["lines"] = _method_splitlines(_INPUT)
    return _cache["lines"]


def _grep(pattern, flags=0):
    lines = _lines()
    native = _native(pattern, flags, "")
    if native:
        try:
            rare = set(_matching(_rare) if _rare else ())
            found = [index for index in rare if _search(pattern, lines[index], flags)]
            return sorted(found + [index for index in _matching(native) if index not in rare])
        except _re.error:  # Monty gave up on a long line
            pass
    return [index for index, line in enumerate(lines) if _search(pattern, line, flags)]


def _matching(native):
    lines = _lines()
    return [index for index in _candidates(native) if native.search(lines[index])]


def _candidates(native):
    """The lines of each batch that matches: a search costs far more to start than to continue."""
    count = len(_lines())
    if _SEES_PAST_LINE.search(native.pattern):
        return range(count)
    if "batches" not in _cache:
        _cache["batches"] = ["\n".join(_lines()[start : start + _BATCH]) for start in range(0, count, _BATCH)]
    anywhere = _re.compile(native.pattern, native.flags | _re.MULTILINE)
    starts = [number * _BATCH for number, batch in enumerate(_cache["batches"]) if anywhere.search(batch)]
    return [index for start in starts for index in range(start, min(count, start + _BATCH))]


def _indexes(where):
    if isinstance(where, (str, _re.Pattern, _Namespace)):
        return _grep(where)
    return [where] if isinstance(where, int) else sorted(set(where))


def without(*wheres):
    dropped = {index for where in wheres for index in _indexes(where)}
    return [index for index in range(len(_lines())) if index not in dropped]


def context(where, before=2, after=2):
    kept = []
    count = len(_lines())
    end = 0
    for index in _indexes(where):
        kept.extend(range(max(end, index - before), min(count, index + after + 1)))
        end = max(end, index + after + 1)
    return kept


def between(start, end, limit=None, include_end=True):
    kept = []
    count = len(_lines())
    ends = _indexes(end)
    for first in _indexes(start):
        following = _bisect.bisect_right(ends, first)
        stop = count
        if following < len(ends):
            stop = ends[following] + 1 if include_end else ends[following]
        if limit:
            stop = min(stop, first + limit)
        unkept = kept[-1] + 1 if kept else 0
        kept.extend(range(max(first, unkept), stop))
    return kept


def block(where, limit=None):
    kept = []
    for first in _indexes(where):
        if not kept or first > kept[-1]:
            kept.extend(range(first, _last_under(first, limit) + 1))
    return kept


def _last_under(first, limit):
    """The last line of the block that starts at this one. Blank lines at its end are no part of it."""
    lines = _lines()
    depth = _indent(lines[first])
    stop = min(len(lines), first + limit) if limit else len(lines)
    last = first
    for index in range(first + 1, stop):
        if lines[index].strip():
            if _indent(lines[index]) <= depth:
                break
            last = index
    return last


def _indent(line):
    return len(line) - len(line.lstrip())


def fold(where, keep=1):
    kept = []
    seen = {}
    lines = _lines()
    for index in _indexes(where):
        line = lines[index][:_LONG]
        template = "".join(_VARIABLE.split(line))
        seen[template] = seen.get(template, 0) + 1
        if seen[template] <= keep:
            kept.append(index)
    return kept


def tail(count=10):
    return list(range(max(0, len(_lines()) - count), len(_lines())))


def _clip(line, width=200):
    if len(line) <= width:
        return line
    start = line[: width + 40]
    for separators in " \t", '"/;:=&|()[]{}<>':
        cut = max([start.rfind(separator, 0, width + 1) for separator in separators])
        if cut > width // 2:
            return start[:cut].rstrip()
    around = start[max(0, width - _HALF_WORD) : width + _HALF_WORD]
    if width > _HALF_WORD and len(start) > width + _HALF_WORD and around.isalnum():
        return start[:width]
    later = _re.search(r'[ \t"/;:=&|()\[\]{}<>]', line[width:])
    return line[: width + later.start()] if later else line


def pick(where, width=None):
    lines = _lines()
    chosen = [lines[index] for index in _indexes(where) if 0 <= index < len(lines)]
    return "\n".join([_clip(line, width) for line in chosen] if width else chosen)


grep, clip = _grep, _clip


def _result(uses_data):
    """OUTPUT as a text or a list of indexes; None if it is not set, and False if it is neither."""
    if OUTPUT is None or isinstance(OUTPUT, str):
        return OUTPUT
    if isinstance(OUTPUT, dict):
        return _json.dumps(OUTPUT, ensure_ascii=False)
    if not isinstance(OUTPUT, (list, tuple, set, frozenset, range)):
        return False
    items = list(OUTPUT)
    is_ordered = isinstance(OUTPUT, (list, tuple))
    if is_ordered and (uses_data or any(isinstance(item, (dict, list)) for item in items)):
        return _json.dumps(items, ensure_ascii=False)
    if is_ordered and items and all(isinstance(item, str) for item in items):
        return "\n".join([item.removesuffix("\n") for item in items])
    return items if all(isinstance(item, int) for item in items) else False
