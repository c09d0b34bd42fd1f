"""Records in brief: the same few members of each, such as its name and its state, so that many fit."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from extractor.core.outcome import STATE_KEY
from extractor.kinds.json.parts import MARKER, Part, opened, together
from extractor.kinds.json.records import Members, Value

TELLING = STATE_KEY + rb"|total|count|next|page|cursor|more"  # keys of states, totals and paging
_NAMING = (
    rb"(?i)title|subject|(?:full_?|display_?|user_?)?name|file_?(?:name|path)?|path|login|message|msg|summary|text"
)
_NUMBERING = rb"(?i)_?id|key|number|sha|version|code"
_NAME, _NUMBER, _STATE, _OTHER, _LINK = range(5)
_DEEPEST, _MOST_MEMBERS = 3, 100  # limit: of the members that are looked at
_LONGEST = 80  # guess: bytes of an array or an object that is shown as one value

Path = tuple[bytes, ...]


def rank(member: Value) -> int:
    """A key to sort members by: names first, and last the links and what is empty."""
    if member.data.startswith((b'"http', b"null", b'""', b"[]", b"{}"), member.start):
        return _LINK
    if re.fullmatch(_NAMING, member.name):
        return _NAME
    return _NUMBER if re.fullmatch(_NUMBERING, member.name) else _STATE if re.search(TELLING, member.name) else _OTHER


def briefs(
    records: Mapping[int, Value], room: float, shorten: Callable[[Value], Part | None], unnamed: bool
) -> dict[int, Part]:
    """Each record with as many members as fit `room`. Empty if no name fits, unless `unnamed` will do."""
    columns: dict[Path, dict[int, tuple[Value, ...]]] = {}
    for row, record in records.items():
        for lineage in _leaves(record, ()):
            columns.setdefault(tuple(value.name for value in lineage), {})[row] = lineage
    parts: dict[int, Part] = {}
    for path in _in_order(columns, len(records)):
        wider = dict(parts)
        for row, (*parents, leaf) in columns[path].items():
            known = wider.get(row) or together([])
            frames = [opened(parent, MARKER / 2) for parent in (records[row], *parents)]
            new = [frame for frame in frames if frame.spans[0] not in known.spans]
            wider[row] = together([known, *new, shorten(leaf) or together([])])
        is_name = rank(next(iter(columns[path].values()))[-1]) == _NAME
        if (parts or unnamed or is_name) and sum(part.tokens for part in wider.values()) <= room:
            parts = wider
    return parts


def _leaves(value: Value, parents: tuple[Value, ...]) -> Iterator[tuple[Value, ...]]:
    """Each short value or string within an object, after the objects that it stands in."""
    for member in islice(Members(value), _MOST_MEMBERS) if value.opener == b"{" else ():
        if member.size <= _LONGEST or member.opener == b'"':
            yield *parents, member
        elif len(parents) + 1 < _DEEPEST:
            yield from _leaves(member, (*parents, member))


def _in_order(columns: dict[Path, dict[int, tuple[Value, ...]]], count: int) -> list[Path]:
    """The paths that most records have and that vary: a name, a number and a state, then more of each."""
    sorts: dict[int, list[tuple[int, float, Path]]] = {}
    for path, column in columns.items():
        leaves = [lineage[-1] for lineage in column.values()]
        distinct = len({leaf.data[leaf.start : min(leaf.end, leaf.start + 2 * _LONGEST)] for leaf in leaves})
        sort, size = min(map(rank, leaves)), sum(leaf.size for leaf in leaves) / len(leaves)
        if distinct > 1 and 2 * len(leaves) >= count and sort < _LINK:
            price = size - 2 * _LONGEST * distinct / count * (sort == _NAME)  # a name is better the more it varies
            sorts.setdefault(sort, []).append((len(path), price, path))
    turns = [
        (turn + (sort == _OTHER) + (sort == _NUMBER) * turn, sort, path)
        for sort, found in sorts.items()
        for turn, (_, _, path) in enumerate(sorted(found))
    ]
    return [path for *_, path in sorted(turns)[: _MOST_MEMBERS // 4]]
