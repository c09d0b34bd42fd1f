"""What the report shows of each output: its original in kept and cut pieces, what was sent, the filter, the reason."""

from collections.abc import Iterator, Sequence

from extractor.core.outcome import says_failure
from extractor.core.result import unpack
from extractor.errors import UnknownHandle
from extractor.markers.grammar import unmarked
from extractor.reports import Json
from extractor.reports.cuts import Cut
from extractor.store import Store, originals
from extractor_verify import ESCAPE, Span

Piece = tuple[str, str | int]  # "kept" or "cut" with its text, or "absent" with a number of lines

_SHOWN = "tool", "writer", "reason", "handle", "before", "after", "time"
MOST_OUTPUTS = 200  # limit
_PREVIEW = 200  # limit: characters
_ROOM = 32 << 20  # limit: bytes of text in a page
_LINE = 40  # guess: what each line counts as besides, for the browser's work on it
_EDGE = 300  # guess: bytes shown at each end of a cut in an original that does not fit


def described(store: Store, cuts: Sequence[Cut]) -> Iterator[tuple[Json, Json]]:
    """The latest results and the latest that did harm, each as its row and its detail. The newest get room first."""
    rows: dict[str, Json] = {}
    for cut in reversed(cuts):
        event = cut.event
        row = rows.setdefault(event.key or event.handle, {name: getattr(event, name) for name in _SHOWN})
        row["expanded"] = row.get("expanded", 0) + cut.expanded
        row["rerun"] = row.get("rerun") or cut.rerun
    rows.pop("", None)
    harmful = [key for key, row in rows.items() if row["expanded"] or row["rerun"]]
    room, listed = _ROOM, {*list(rows)[:MOST_OUTPUTS], *harmful[:MOST_OUTPUTS]}
    for key in filter(listed.__contains__, rows):
        detail, size = _detail(store, key, rows[key]["handle"], room)
        room -= size
        yield rows[key] | {"preview": _preview(detail.get("sent", ""))}, detail


def _preview(sent: str) -> str:
    """The last line that speaks of a failure, or else the first that is not ours."""
    lines = [line for line in unmarked(sent.encode()).split(b"\n") if line.strip(b" \t=-_{}[],")]
    failures = (line for line in reversed(lines) if says_failure(line))
    return next(failures, lines[0] if lines else b"").decode().strip(" =-")[:_PREVIEW]


def _detail(store: Store, key: str, handle: str, room: int) -> tuple[Json, int]:
    entry, data = store.get(key), _original(store, handle)
    lost = "The original is no longer in the store: it was evicted or cleared, and can't be expanded."
    if entry is None:
        still = f"The result is not in the store. `extractor expand {handle}` prints the original."
        return {"notice": lost if data is None else still}, 0
    result = unpack(entry, b"")
    size = _size(result.text)
    if 2 * size > room:
        return {"notice": _no_room(handle, room), "program": result.program}, 0
    detail: Json = {"program": result.program, "sent": _text(result.text)}
    if data is None:
        return detail | {"notice": f"{lost} This is what was sent."}, size
    if not result.proved:
        detail["notice"] = "A filter rewrote this output, so what was sent is not proved to be a part of it."
    if whole := size + _size(data) <= room:
        size += _size(data)
    else:
        detail["notice"] = _no_room(handle, room)
        size += size + 2 * _EDGE * len(result.spans)
    return detail | {"pieces": list(_pieces(data, result.spans if result.proved else [], whole))}, size


def _no_room(handle: str, room: int) -> str:
    command = "expand" if room == _ROOM else "report"
    return f"This page has no room for all of the original. `extractor {command} {handle}` shows more."


def _original(store: Store, handle: str) -> bytes | None:
    try:
        return originals.read(store, handle, "")[0]
    except UnknownHandle:
        return None


def _pieces(data: bytes, spans: Sequence[Span], whole: bool) -> Iterator[Piece]:
    position = 0
    for start, end in [*spans, (len(data), len(data))]:
        if whole or start - position <= 3 * _EDGE:
            yield "cut", _text(data[position:start])
        else:
            low = data.rfind(b"\n", position, position + _EDGE) + 1 or position + _EDGE
            high = data.find(b"\n", start - _EDGE, start) + 1 or start - _EDGE
            yield "cut", _text(data[position:low])
            yield "absent", data.count(b"\n", low, high)
            yield "cut", _text(data[high:start])
        yield "kept", _text(data[start:end])
        position = end


def _text(data: bytes) -> str:
    return ESCAPE.sub(b"", data).replace(b"\r\n", b"\n").decode(errors="replace")


def _size(data: bytes) -> int:
    return len(data) + _LINE * data.count(b"\n")
