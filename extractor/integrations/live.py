"""Shows a running command's output. A short run is reduced whole; a long one in parts, as somebody may be waiting.

The parts of one run have one numbering, one handle and one closing marker.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain

from extractor.core.limits import CEILING, LARGEST_OUTPUT, TOO_LARGE, TRIGGER, limit_for
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.errors import ExtractorError, UsageError, say
from extractor.markers import grammar
from extractor.reducer import Reducer
from extractor.store import NoStore, ledger, originals
from extractor.trigger import why_untouchable

_SOON, _LATEST = 1.5, 2.0  # limits: seconds that output is held, if the command then pauses, and if it does not
_SMALL_PART = 100  # guess: tokens of a part that pass whole, once the run is over the trigger
# Hosts refuse or truncate a long result, so a run that has shown much shows less, and less often.
_SLOWER_FROM, _TWICE_AS_SLOW = 10_000, 1000  # guesses: tokens shown before lines wait longer, and for each doubling
_SLOWEST = 60.0  # guess: seconds for which they are held at most
_FOR_FAILURES = CEILING - 5000  # guess: tokens shown, up to which a failure is not held; the rest is for the end
_FAILURES_TO_COME = 4  # guess: a part with a failure may take one in so many of the tokens that are left for them
_PROMPT = rb"[?:>\])$#] ?\Z"
_START = 8192  # limit: bytes by which the whole run is judged
_LONGEST_PROMPT = 1000  # guess: bytes of an unfinished line that is shown
# A download that stalls is not shown in halves, which would no longer parse.
_HALF_OF_JSON = rb'[\[{]\s*+["{\[].*+(?:(?:\n[ \t].*+)++\n?|(?<![}\]]))'
_CUT = rb'(?m)^("?\[cut )(\d+(?:-\d+)?)((?:: .*)?)(\]"?)$'


class Live:
    def __init__(self, reducer: Reducer, options: Options, show_whole: Callable[[bytes], None], in_parts: bool) -> None:
        self.reducer, self.options, self.show_whole, self.in_parts = reducer, options, show_whole, in_parts
        self.received: bytes | bytearray = bytearray()
        self.done = self.lines_done = 0  # the bytes and lines that have been shown or cut
        self.handle: str | None = None
        self.is_cut = self.is_folded = self.ends_line = self.has_ended = False
        self.lines_kept = self.tokens_sent = 0
        self.shown_at = time.monotonic()

    def show(self, chunks: Iterator[bytes]) -> None:
        """The command can't be run again, so what can't be reduced, for whatever reason, is shown as it is."""
        try:
            self._show_reduced(chunks)
        except BrokenPipeError:
            raise
        except Exception as error:  # noqa: BLE001
            say(f"unchanged: {error if isinstance(error, ExtractorError) else repr(error)}")
            for rest in chain([bytes(self.received[self.done :])], chunks):
                self._write(rest)

    def _show_reduced(self, chunks: Iterator[bytes]) -> None:
        since = None  # when the oldest byte that is held arrived
        for chunk in chunks:
            self.received += chunk
            if len(self.received) > LARGEST_OUTPUT:
                raise UsageError(TOO_LARGE)
            since = since or (time.monotonic() if self.done < len(self.received) else None)
            if self.in_parts and since and time.monotonic() - since > (_LATEST if chunk else _SOON):
                if self._is_due(is_silent=not chunk):
                    self._show_to(self._ready())
                since = None
        self.has_ended = True
        if self.done:
            self._show_to(len(self.received))
            self._close()
        else:
            self.received = bytes(self.received)
            self.show_whole(self.received)

    def _is_due(self, is_silent: bool) -> bool:
        """Whether what is held is shown now. It always is, until the run has shown very much."""
        if self.tokens_sent <= _SLOWER_FROM or (is_silent and re.search(_PROMPT, self.received[-2:])):
            return True
        wait = min(_SLOWEST, _LATEST * 2 ** (min(self.tokens_sent - _SLOWER_FROM, CEILING) / _TWICE_AS_SLOW))
        return time.monotonic() - self.shown_at > wait or self._room(bytes(self.received[self.done :])) > _SMALL_PART

    def _room(self, part: bytes) -> int:
        """The most tokens that a part may take."""
        from extractor.core.outcome import says_failure

        if self.has_ended:
            return max(CEILING - self.tokens_sent, TRIGGER)
        share = max(limit_for(self.options.call, "", None)) - self.tokens_sent  # what it could show if reduced whole
        for_failure = (_FOR_FAILURES - self.tokens_sent) // _FAILURES_TO_COME if says_failure(part) else 0
        return max(share, for_failure, _SMALL_PART)

    def _ready(self) -> int:
        """Where the part ends that can be shown now. An unfinished line may be a prompt, unless it is being redrawn."""
        if re.compile(_HALF_OF_JSON).fullmatch(self.received, self.done):
            return self.done
        end = max(self.received.rfind(b"\n", self.done) + 1, self.done)
        is_prompt = len(self.received) - end < _LONGEST_PROMPT and b"\r" not in self.received[end:]
        return len(self.received) if is_prompt else end

    def _show_to(self, end: int) -> None:
        """Only whole lines are reduced, so that no marker lands in a line that has been begun."""
        start, last = self.done, self.received.rfind(b"\n", self.done, end) + 1
        if start and self.received[start - 1] != ord("\n"):
            self._pass_to(self.received.find(b"\n", start, end) + 1 or end)
        last = last if end - last < _LONGEST_PROMPT else end
        if self.done < last and (text := self._reduced(bytes(self.received[self.done : last]))):
            self._write(text)
            self.lines_done += self.received.count(b"\n", self.done, last)
            self.done = last
        self._pass_to(end)

    def _pass_to(self, end: int) -> None:
        self._write(part := self.received[self.done : end])
        self.done, self.lines_done = end, self.lines_done + part.count(b"\n")

    def _reduced(self, part: bytes) -> bytes | None:
        """The part as it is shown, with the run's line numbers in its markers; None if it passes unchanged."""
        if why_untouchable(start := bytes(self.received[:_START]), self.options):  # the rest of an archive may be text
            return None
        options = self.options._replace(trigger=_SMALL_PART if estimate(start) > TRIGGER else None)
        result, is_first = self.reducer.preview(part, options), not self.is_cut
        if result.tokens_after > _SMALL_PART and result.tokens_after > (room := self._room(part)):
            result = self.reducer.preview(part, options._replace(budget=room))
        if not result.writer:
            return None
        self._store()
        text, _, closing = result.text.removesuffix(b"\n").rpartition(b"\n")
        if not closing.lstrip(b'"').startswith(b"[kept "):  # a JSON document holds its own
            text, closing = result.text.removesuffix(b"\n"), b""
        self.is_cut, self.is_folded = True, self.is_folded or grammar.AS_ABOVE.encode() in closing
        own = set(re.findall(_CUT, part))  # lines of the output that look like markers are data
        route = f"rest: {self.options.route}".replace("{handle}", self.handle or "").encode()
        routes = [route] * bool(is_first and self.handle)  # the closing marker may be hours away

        def renumbered(cut: re.Match[bytes]) -> bytes:
            if cut.groups() in own:
                return cut[0]
            lines = b"-".join(b"%d" % (int(number) + self.lines_done) for number in cut[2].split(b"-"))
            note = cut[3] + ((b"; " if cut[3] else b": ") + routes.pop() if routes else b"")
            self.lines_kept -= 1
            return cut[1] + lines + note + cut[4]

        return re.sub(_CUT, renumbered, text + b"\n")

    def _store(self) -> None:
        """Stores all that has come. Raises StoreError. The handle can't be the hash of an output that still grows."""
        if not isinstance(self.reducer.store, NoStore):
            handle = self.handle or originals.handle_of(os.urandom(16))
            originals.replace(self.reducer.store, bytes(self.received), handle)
            self.handle = handle

    def _close(self) -> None:
        before, name = estimate(bytes(self.received)), self.options.call.name
        if not self.is_cut:
            event = ledger.Event("unchanged", before, before, name, reason="it was shown as it came")
        else:
            self._store()
            is_unended = not self.received.endswith(b"\n")
            self._write(b"\n" * (not self.ends_line))
            counts = self.lines_kept, self.lines_done + is_unended
            closing = grammar.closing(*counts, "lines", self.handle, self.options.route, self.is_folded)
            quote = '"' * self.received.startswith(b"{")  # JSON Lines stay JSON
            self._write(f"{quote}{closing}{quote}\n".encode())
            event = ledger.Event("reduced", before, self.tokens_sent, name, "builtin", handle=self.handle or "")
        ledger.record(self.reducer.store, event._replace(command=ledger.digest_of(self.options.call)))

    def _write(self, text: bytes | bytearray) -> None:
        if text:
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
            self.ends_line, self.shown_at = text.endswith(b"\n"), time.monotonic()
            self.lines_kept += text.count(b"\n")
            self.tokens_sent += estimate(bytes(text))
