"""Jupyter notebooks: every cell's source stays, as that of a file does, and the outputs share what is usually kept."""

from collections.abc import Iterator
from itertools import chain, islice

from extractor.kinds.json.chooser import Chooser
from extractor.kinds.json.parts import MARKER, Part, exact, together
from extractor.kinds.json.records import Members, Value
from extractor.kinds.keep import room_for_file

_MOST_CELLS, _MOST_MEMBERS = 2000, 30  # limit: of those that are read
_LEAST_OUTPUT, _MOST_OUTPUT = 30, 400  # guess: tokens for one output
_SMALL = 60  # guess: bytes of a member that costs little more than its marker
_DRAWN = (b"text/html", b"image/svg+xml", b"text/latex")


def sources_and_outputs(chooser: Chooser, root: Value) -> Part | None:
    """All source and a part of each output; None if it is no notebook, or if its source alone is too large."""
    job, top = chooser.job, _members(root)
    if b"nbformat" not in top or b"cells" not in top or top[b"cells"].opener != b"[":
        return None
    if len(listed := Members(top.pop(b"cells"))) > _MOST_CELLS:
        return None
    room, parts, outputs = room_for_file(job) - MARKER / 2 * len(listed), [], []
    for member in chain.from_iterable(members.values() for members in chain([top], map(_members, listed))):
        if member.name == b"source" or member.size <= _SMALL:
            parts.append(exact(member))
            room -= parts[-1].tokens
        elif member.name == b"outputs":
            outputs.append(member)
        if room < 0:
            return None
    room = min(room, job.limit.selected)
    values = sorted((value for found in outputs for value in _shown(found)), key=lambda value: value.size)
    for place, value in enumerate(values):
        share = min(max(room / (len(values) - place), _LEAST_OUTPUT), _MOST_OUTPUT, room - MARKER)
        if part := chooser.fit(value, share):
            parts.append(part)
            room -= part.tokens + 1
    return together(parts)


def _shown(outputs: Value) -> Iterator[Value]:
    """The members of a cell's outputs, but for those that merely draw their text."""
    for output in islice(Members(outputs), _MOST_MEMBERS) if outputs.opener == b"[" else ():
        members = _members(output)
        forms = _members(members.pop(b"data")) if b"data" in members else {}
        yield from members.values()
        yield from (form for key, form in forms.items() if key not in _DRAWN or b"text/plain" not in forms)


def _members(value: Value) -> dict[bytes, Value]:
    return {member.name: member for member in islice(Members(value), _MOST_MEMBERS)} if value.opener == b"{" else {}
