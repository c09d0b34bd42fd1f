"""Reduces a slow command's output part by part, with one numbering, one handle and one closing marker."""

import os
import re
from collections.abc import Callable

from extractor.core.limits import CEILING, TRIGGER
from extractor.core.options import Options
from extractor.core.result import Result, pack
from extractor.core.tokens import estimate
from extractor.markers import grammar
from extractor.reducer import Reducer
from extractor.store import NoStore, ledger, originals
from extractor.trigger import BINARY_REACH, why_untouchable

SMALL_PART = 100  # guess: tokens of a part that pass whole, once the run is over the trigger
_SHORT_LINE = 1000  # guess: bytes of an unfinished line that pass whole
_CUT = re.compile(rb'(?m)^("?)\[cut (\d+(?:-\d+)?)(?:: (.*))?\]"?$')
_CLOSING = re.compile(rb'(?m)^"?\[kept \d+/\d+ (?:lines|bytes)(.*)\]"?\n?\Z')
# Any other note may speak of "all" rows or of line numbers, which is false of a run when it was said of a part.
_COUNTS = re.compile(rb"\d+ [a-z]+(?:, \d+ [a-z]+)*")


class Parts:
    """`received` is the output so far, which the caller extends."""

    def __init__(self, reducer: Reducer, options: Options, received: bytearray, write: Callable[[bytes], None]) -> None:
        self.options = options
        self.received = received
        self.done = 0  # the bytes that have been shown or cut
        self.tokens_sent = 0
        self._reducer = reducer
        self._write = write
        self._handle = None if isinstance(reducer.store, NoStore) else originals.handle_of(os.urandom(16))
        self._lines_done = 0
        self._markers = 0
        self._legends: dict[str, None] = {}  # what the parts' closing markers say of their signs
        self._sent = bytearray()
        self._spans: list[tuple[int, int]] = []
        self._last_cut: Result[bytes] | None = None  # of the last part that was not shown as it came
        self._is_closed = False  # all so far is one JSON document, which holds its own closing marker

    def show_to(self, end: int, room: int, is_last: bool = False) -> None:
        """Show the output up to `end` in about `room` tokens or fewer. No marker lands in a line that has begun."""
        if self.done and self.received[self.done - 1] != ord("\n"):
            self._pass_to(self.received.find(b"\n", self.done, end) + 1 or end)
        lines_end = self.received.rfind(b"\n", self.done, end) + 1
        if end - max(lines_end, self.done) > _SHORT_LINE:
            lines_end = end
        if self.done < lines_end:
            self._reduce_to(lines_end, room, is_last)
        self._pass_to(end)

    def finish(self) -> None:
        """Show the rest and the closing marker, and record the run."""
        self.show_to(len(self.received), max(CEILING - self.tokens_sent, TRIGGER), is_last=True)
        before = estimate(bytes(self.received))
        result = Result(b"", None, [], None, reason="it was shown as it came")
        if self._last_cut:
            self._store()
            self._close()
            result = self._last_cut._replace(text=bytes(self._sent), handle=self._handle, spans=self._spans)
        result = result._replace(tokens_before=before, tokens_after=estimate(bytes(self._sent)))
        key = f"result:{self._handle}:parts"
        if result.writer:
            self._reducer.store.put(key, pack(result))  # for the report
        ledger.record(self._reducer.store, ledger.event_of(result, self.options.call, key))

    def _reduce_to(self, end: int, room: int, is_last: bool) -> None:
        start = bytes(self.received[:BINARY_REACH])
        if why_untouchable(start, self.options):  # a later part of an archive may look like text
            return
        part = bytes(self.received[self.done : end])
        options = self.options
        if estimate(start) > TRIGGER:
            options = options._replace(trigger=SMALL_PART)
        # Somebody may be waiting for an earlier part, so only the last can wait for a model.
        result = self._reducer.preview(part, options, self._handle, asks_model=is_last)
        if result.tokens_after > room:
            result = self._reducer.preview(part, options._replace(budget=room), self._handle)
        if not result.writer:
            return
        self._store()
        text = result.text
        closing = _CLOSING.search(text)
        if closing:
            before_route = re.split("; (?:rest:|stored as) ", closing[1].decode())[0]
            self._legends |= dict.fromkeys(before_route.split("; ")[1:])
            text = self._renumbered(text[: closing.start()], part)
        is_document = not closing and not self.done
        self._advance(end, text if text.endswith(b"\n") else text + b"\n", result.spans)
        self._last_cut = result
        self._is_closed = is_document

    def _renumbered(self, text: bytes, part: bytes) -> bytes:
        """The part's text with the run's line numbers in its markers."""
        lookalikes = {line[0] for line in _CUT.finditer(part)}

        def marker(cut: re.Match[bytes]) -> bytes:
            if cut[0] in lookalikes:
                return cut[0]
            quote, numbers, note = cut.groups(b"")
            numbers = b"-".join(b"%d" % (int(number) + self._lines_done) for number in numbers.split(b"-"))
            notes = [note] if _COUNTS.fullmatch(note) else []
            if not self._markers and self._handle and self.options.route:  # the closing marker may be hours away
                notes.append(b"rest: " + self.options.route.replace("{handle}", self._handle).encode())
            self._markers += 1
            if notes:
                numbers += b": " + b"; ".join(notes)
            return b"%s[cut %s]%s" % (quote, numbers, quote)

        return _CUT.sub(marker, text)

    def _pass_to(self, end: int) -> None:
        if self.done < end:
            self._advance(end, bytes(self.received[self.done : end]), [(0, end - self.done)])
            self._is_closed = False

    def _advance(self, end: int, text: bytes, spans: list[tuple[int, int]]) -> None:
        """Show the text, which stands for the output up to `end` and keeps these spans of it."""
        self._send(text)
        self._spans += [(self.done + start, self.done + stop) for start, stop in spans]
        self._lines_done += self.received.count(b"\n", self.done, end)
        self.done = end

    def _close(self) -> None:
        if self._is_closed:
            return
        if not self._sent.endswith(b"\n"):
            self._send(b"\n")
        kept = self._sent.count(b"\n") - self._markers
        total = self._lines_done if self.received.endswith(b"\n") else self._lines_done + 1
        unit = "; ".join(["lines", *self._legends])
        closing = grammar.closing(kept, total, unit, self._handle, self.options.route)
        if self.received.startswith(b"{"):  # JSON Lines stay JSON
            closing = f'"{closing}"'
        self._send(closing.encode() + b"\n")

    def _store(self) -> None:
        """Store all that has come. The handle is random, as the hash of an output that still grows is not known."""
        if self._handle:
            originals.replace(self._reducer.store, bytes(self.received), self._handle)

    def _send(self, text: bytes) -> None:
        self._write(text)
        self._sent += text
        self.tokens_sent += estimate(text)
