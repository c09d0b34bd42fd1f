"""What the report shows of each output: a row for the list, and its original in kept and cut pieces."""

from collections.abc import Iterator, Sequence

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
_LINE = 40  # guess: bytes that each line counts as besides, for the browser's work on it
_EDGE = 300  # guess: bytes shown at each end of a cut in an original that does not fit
_ALL_EDGES = 15_000  # limit: the same for all the cuts of one original together
_EVICTED = "The original is no longer in the store: it was evicted or cleared, and can't be expanded."


def described(store: Store, cuts: Sequence[Showing]) -> tuple[list[Json], list[Json]]:
    """The rows of the list, newest first, and the details that they point to. Showings of one result share one."""
    newest = [cut for cut in reversed(cuts) if cut.event.handle]
    details = _Details(store)
    rows = []
    harmful = 0
    for position, cut in enumerate(newest):
        is_rerun = cut.rerun or cut.possible_rerun
        is_harmful = is_rerun or cut.expanded > 0
        harmful += is_harmful
        if position < MOST_OUTPUTS or (is_harmful and harmful <= MOST_OUTPUTS):
            rows.append(_row(cut.event) | details.of(cut.event) | {"expanded": cut.expanded, "rerun": is_rerun})
    return rows, details.all


def _row(event: Event) -> Json:
    row = {name: getattr(event, name) for name in _IN_ROW}
    if event.filter_kind:
        row |= {"writer": filter_label(event), "gain": event.filter_gain}
    return row


class _Details:
    """Every output has its kept text in the page. Cut text is there in full for as long as there is room."""

    def __init__(self, store: Store) -> None:
        self.all: list[Json] = []
        self._store = store
        self._room = _ROOM
        self._known: dict[str, Json] = {}

    def of(self, event: Event) -> Json:
        """The index of the event's detail, and its preview."""
        name = event.key or event.handle
        if name not in self._known:
            detail = self._detail(event)
            self._known[name] = {"detail": len(self.all), "preview": _preview(detail.get("pieces", []))}
            self.all.append(detail)
        return self._known[name]

    def _detail(self, event: Event) -> Json:
        detail: Json = {"notices": []}
        notices = detail["notices"]
        spans: list[Span] = []
        rest = "plain"
        if packed := event.key and self._store.get(event.key):
            result = unpack(packed, b"")
            detail |= {"program": result.program, "sent": _text(result.text)}
            if result.proved:
                spans, rest = result.spans, "cut"
            else:
                notices.append("A filter rewrote this output, so what was sent is not proved to be a part of it.")
        else:
            notices.append("What was sent is not in the store, so kept and cut lines can't be told apart.")
        try:
            data, _ = originals.read(self._store, event.handle, "")
        except UnknownHandle:
            notices.insert(0, _EVICTED)
            return detail
        size = len(data) + _LINE * data.count(b"\n")
        if size <= self._room:
            self._room -= size
            edge = len(data)
        else:
            edge = min(_EDGE, _ALL_EDGES // (len(spans) + 1))
            command = "report" if size <= _ROOM else "expand"
            notices.append(f"This page has no room for all the cut text. `extractor {command} {event.handle}` has it.")
        return detail | {"pieces": list(_pieces(data, spans, rest, edge))}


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


def _preview(pieces: list[Piece]) -> str:
    """The last kept line that speaks of a failure, or else the first that says anything."""
    kept = "".join(str(text) for state, text in pieces if state == "kept")
    lines = [line for line in kept.split("\n") if line.strip(" \t=-_{}[],")]
    failures = [line for line in lines if says_failure(line.encode())]
    chosen = failures[-1:] or lines or [""]
    return chosen[0].strip(" =-")[:_PREVIEW]


def _text(data: bytes) -> str:
    return ESCAPE.sub(b"", data).replace(b"\r\n", b"\n").decode(errors="replace")
