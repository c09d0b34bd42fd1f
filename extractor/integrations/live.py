"""Shows a running command's output. A quick command's is reduced whole, and a slow one's in parts as it comes."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.core.options import Options
from extractor.errors import ExtractorError, UsageError, say
from extractor.reducer import Reducer

if TYPE_CHECKING:
    from extractor.integrations.parts import Parts

_SOON = 1.5  # limit: seconds before output is looked at, if the command then pauses
_LATEST = 2.0  # limit: and if it does not


class Live:
    """`show_whole` gets the output of a command that ends before any part is shown."""

    def __init__(self, reducer: Reducer, options: Options, show_whole: Callable[[bytes], None], in_parts: bool) -> None:
        self._reducer = reducer
        self._options = options
        self._show_whole = show_whole
        self._in_parts = in_parts
        self._received = bytearray()
        self._parts: Parts | None = None

    def show(self, chunks: Iterator[bytes]) -> None:
        """Show the chunks, reduced. An empty chunk stands for a moment of silence."""
        is_off = self._options.call.exempt or os.environ.get("EXTRACTOR_OFF") == "1"
        if not (is_off and self._in_parts):
            try:
                self._show_reduced(chunks)
                return
            except BrokenPipeError:
                raise
            except Exception as error:  # noqa: BLE001 - the command can't be run again, so its output must get through
                say(f"unchanged: {error if isinstance(error, ExtractorError) else repr(error)}")
        done = self._parts.done if self._parts else 0
        write(self._received[done:])
        for chunk in chunks:
            write(chunk)

    def _show_reduced(self, chunks: Iterator[bytes]) -> None:
        pacer = None
        looked_at = heard_at = time.monotonic()
        for chunk in chunks:
            now = time.monotonic()
            if len(self._received) == (self._parts.done if self._parts else 0):  # nothing has been waiting
                looked_at = now
            if chunk:
                self._received += chunk
                heard_at = now
            if len(self._received) > LARGEST_OUTPUT:
                raise UsageError(TOO_LARGE)
            if not self._in_parts or now - looked_at < (_LATEST if chunk else _SOON):
                continue
            if not pacer:  # a quick command never needs these imports
                from extractor.integrations.pacer import Pacer
                from extractor.integrations.parts import Parts

                self._parts = Parts(self._reducer, self._options, self._received, write)
                pacer = Pacer(self._parts, looked_at)
            pacer.show_what_is_due(now, silence=now - heard_at)
            looked_at = now
        if self._parts and self._parts.done:
            self._parts.finish()
        else:
            self._show_whole(bytes(self._received))


def write(text: bytes | bytearray) -> None:
    sys.stdout.buffer.write(text)
    sys.stdout.buffer.flush()
