"""What the report shows of each output: a row for the list, and its original in kept and cut pieces."""

from collections.abc import Iterator, Sequence
from itertools import chain

from extractor.core.outcome import says_failure
from extractor.core.result import unpack
from extractor.errors import UnknownHandle
from extractor.reports import Json
from extractor.reports.savings import filter_label
from extractor.reports.showings import Showing
from extractor.store import Store, originals
from extractor.store.ledger import Event
from extractor_verify import ESCAPE, Span

# "kept", "cut" or "plain" (neither is known) with its text, or "absent" with a number of line ends.
Piece = tuple[str, str | int]

_IN_ROW = "action", "tool", "words", "writer", "reason", "handle", "before", "after", "time"
MOST_OUTPUTS = 200  # limit
_PREVIEW = 200  # limit: characters
_ROOM = 32 << 20  # limit: bytes of whole originals in a page
_LINE = 40  # guess: extra bytes that are counted for each line, for the browser's work on it
_EDGE = 300  # guess: bytes shown at each end of a cut in an original that does not fit
_ALL_EDGES = 15_000  # limit: the same for all the cuts of one original together
_NO_RESULT = "What was sent is not in the store, so kept and cut lines can't be told apart."
_REWRITTEN = "A filter rewrote this output, so what was sent is not proved to be a part of it."
_EVICTED = "The original is no longer in the store: it was evicted or cleared, and can't be expanded."


def described(store: Store, cuts: Sequence[Showing]) -> tuple[list[Json], dict[str, Json]]:
    """The rows of the list, newest first, and the details that they name. Showings of one result share a detail."""
    rows = []
    details: dict[str, Json] = {}
    room = _ROOM
    for cut in _listed(cuts):
        event = cut.event
        name = event.key or event.handle
        if name not in details:
            details[name], room = _detail(store, event, room)
        row = {field: getattr(event, field) for field in _IN_ROW}
        row.update(detail=name, preview=details[name]["preview"], expanded=cut.expanded, rerun=cut.was_run_again)
        if event.filter_kind:
            row.update(writer=filter_label(event), gain=event.filter_gain)
        rows.append(row)
    return rows, details


def _listed(cuts: Sequence[Showing]) -> list[Showing]:
    """The latest cuts, the latest that were expanded and the latest that were run again; newest first."""
    expanded = [cut for cut in cuts if cut.expanded]
    run_again = [cut for cut in cuts if cut.was_run_again]
    wanted = {cut for group in (cuts, expanded, run_again) for cut in group[-MOST_OUTPUTS:]}
    return [cut for cut in reversed(cuts) if cut in wanted]


def _detail(store: Store, event: Event, room: int) -> tuple[Json, int]:
    """One output, and the room that it leaves. Its kept text is always there, and all its cut text if that fits."""
    detail: Json = {"preview": "", "notice": _NO_RESULT}
    spans: list[Span] = []
    rest = "plain"
    if packed := store.get(event.key):
        result = unpack(packed, b"")
        detail.update(program=result.program, sent=_text(result.text), notice=_REWRITTEN)
        if result.proved:
            detail["notice"] = ""
            spans, rest = result.spans, "cut"
    try:
        data, _ = originals.read(store, event.handle, "")
    except UnknownHandle:
        return detail | {"notice": _EVICTED}, room
    size = len(data) + _LINE * data.count(b"\n")
    if size <= room:
        room -= size
        edge = size
    else:
        edge = min(_EDGE, _ALL_EDGES // (len(spans) + 1))
        command = "report" if size <= _ROOM else "expand"
        detail["notice"] += f" This page has no room for all the cut text. `extractor {command} {event.handle}` has it."
    detail.update(pieces=list(_pieces(data, spans, rest, edge)), preview=_preview(data, spans))
    return detail, room


def _pieces(data: bytes, spans: Sequence[Span], rest: str, edge: int) -> Iterator[Piece]:
    """The spans as "kept", and what lies between them as `rest`, with about `edge` bytes of each end of it."""
    position = 0
    for start, end in [*spans, (len(data), len(data))]:
        if start - position <= 3 * edge:
            yield rest, _text(data[position:start])
        else:  # at a line's end, if one is near
            low = data.rfind(b"\n", position, position + edge) + 1 or position + edge
            high = data.find(b"\n", start - edge, start) + 1 or start - edge
            yield rest, _text(data[position:low])
            yield "absent", data.count(b"\n", low, high)
            yield rest, _text(data[high:start])
        yield "kept", _text(data[start:end])
        position = end


def _preview(data: bytes, spans: Sequence[Span]) -> str:
    """The last kept line that speaks of a failure, or else the first that says anything."""
    kept = _text(b"".join(data[start:end] for start, end in spans))
    lines = [line for line in kept.split("\n") if line.strip(" \t=-_{}[],")]
    failures = (line for line in reversed(lines) if says_failure(line.encode()))
    line = next(chain(failures, lines), "")
    return line.strip(" =-")[:_PREVIEW]


def _text(data: bytes) -> str:
    return ESCAPE.sub(b"", data).replace(b"\r\n", b"\n").decode(errors="replace")
