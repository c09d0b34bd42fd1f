"""Jupyter notebooks: every cell's source stays, as that of a file does, and the outputs share what is usually kept."""

from itertools import islice

from extractor.core.limits import CEILING
from extractor.kinds.json.chooser import Chooser
from extractor.kinds.json.parts import MARKER, Part, exact, opened, together
from extractor.kinds.json.records import Members, Value

_MOST_CELLS = 2000  # limit
_OUTPUT = 400  # guess: the most tokens for one output
_LEAST_OUTPUT = 30  # guess
_DRAWN = (b"text/html", b"image/svg+xml", b"text/latex")


def sources_and_outputs(chooser: Chooser, root: Value) -> Part | None:
    """None if it is no notebook, or if its source alone is too large."""
    job = chooser.job
    top = _members(root)
    if b"nbformat" not in top or b"cells" not in top or top[b"cells"].opener != b"[":
        return None
    cells = [_members(cell) for cell in islice(Members(top[b"cells"]), _MOST_CELLS + 1)]
    kept = (cell[key] for cell in cells for key in (b"cell_type", b"execution_count", b"id", b"source") if key in cell)
    sources = together([*map(exact, kept), Part([], MARKER * len(cells), [])])
    room = min(job.limit.selected, (job.limit.tidied if job.options.budget else CEILING) - sources.tokens)
    outputs = [cell[b"outputs"] for cell in cells if b"outputs" in cell and cell[b"outputs"].opener == b"["]
    if room < 0 or len(cells) > _MOST_CELLS:
        return None
    values = [
        value for found in outputs for output in islice(Members(found), _LEAST_OUTPUT) for value in _shown(output)
    ]
    each = min(_OUTPUT, max(_LEAST_OUTPUT, room / max(1, sum(value.size > _OUTPUT for value in values)) - MARKER))
    parts = [sources, *(opened(found) for found in outputs if not job.options.budget)]
    for value in sorted(values, key=lambda value: value.size):
        if part := chooser.fit(value, min(each, room - MARKER)):
            parts.append(part)
            room -= part.tokens + MARKER / 2
    return together(parts)


def _shown(output: Value) -> list[Value]:
    """An output's text or error, and of its other forms those that don't merely draw the text."""
    members = _members(output)
    forms = _members(members.pop(b"data")) if b"data" in members else {}
    shown = [members[key] for key in (b"name", b"text", b"ename", b"evalue", b"traceback") if key in members]
    return shown + [form for key, form in forms.items() if key not in _DRAWN or b"text/plain" not in forms]


def _members(value: Value) -> dict[bytes, Value]:
    return {member.name: member for member in islice(Members(value), _LEAST_OUTPUT)} if value.opener == b"{" else {}
