"""What the report shows of each output: its original in kept and cut pieces, what was sent, the filter, the reason."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from extractor.core.result import unpack
from extractor.errors import UnknownHandle
from extractor.store import Store, originals
from extractor.store.ledger import Event
from extractor_verify import ESCAPE, Span

Json = dict[str, Any]
Piece = tuple[str, str | int]  # "kept" or "cut" with its text, or "absent" with a number of lines

MOST_OUTPUTS = 200
_ROOM = 32 << 20  # bytes of text in a page
_LINE = 40  # and what each line counts as besides, for the browser's work on it
_EDGE = 300  # bytes shown at each end of a cut in an original that does not fit


def described(store: Store, events: Sequence[Event]) -> Iterator[tuple[Json, Json]]:
    """The latest results, each as its entry in the list and its detail. The newest get the room first."""
    expanded: Counter[str] = Counter()
    latest: dict[str, Event] = {}
    for event in reversed(events):
        if event.action == "expanded":
            expanded[event.handle] += event.after
        elif event.key and len(latest) < MOST_OUTPUTS:
            latest.setdefault(event.key, event)
    room = _ROOM
    for event in latest.values():
        detail, size = _detail(store, event, room)
        room -= size
        yield event._asdict() | {"expanded": expanded[event.handle]}, detail


def _detail(store: Store, event: Event, room: int) -> tuple[Json, int]:
    entry, data = store.get(event.key), _original(store, event.handle)
    lost = "The original is no longer in the store: it was evicted or cleared, and can't be expanded."
    if entry is None:
        still = f"The result is no longer in the store. `extractor expand {event.handle}` still prints the original."
        return {"notice": lost if data is None else still}, 0
    result = unpack(entry, b"")
    size = _size(result.text)
    if 2 * size > room:
        return {"notice": _no_room(event.handle, room), "program": result.program}, 0
    detail: Json = {"program": result.program, "sent": _text(result.text)}
    if data is None:
        return detail | {"notice": f"{lost} This is what was sent."}, size
    if not result.proved:
        detail["notice"] = "A filter rewrote this output, so what was sent is not proved to be a part of it."
    if whole := size + _size(data) <= room:
        size += _size(data)
    else:
        detail["notice"] = _no_room(event.handle, room)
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
