"""Decides when the next part of a slow command's output is shown, where it ends and how large it may be.

News is shown at once, and more of the same waits. Every other wait grows with the run, so that a run of any length
stays under the ceiling.
"""

import json
import re

from extractor.core.limits import CEILING
from extractor.integrations.novelty import Novelty
from extractor.integrations.parts import SMALL_PART, Parts

_FOR_ANYTHING = 150  # guess: tokens that a run may show before more of the same has to wait
_FOR_NEWS = 2500  # guess: and before new lines wait too
_FOR_FAILURES = 10_000  # guess: and before failures and prompts do
_FOR_PARTS = 6000  # guess: tokens that the first parts share, as many as a quick run may take
_FOR_PROGRESS = 300  # guess: tokens of a part that only shows that the command goes on
_FOR_THE_END = 4000  # guess: tokens under the ceiling that are kept for the last part
_FAILURES_TO_COME = 4  # guess: a part with a failure may take one in so many of the tokens that are left for them
_SHORT_WAIT = 20.0  # guess: seconds for which lines wait, until half of the run's age is longer
_PAUSE = 1.5  # guess: seconds of silence after which the command may be stuck, so that its last lines matter
_FEW_BYTES = 300  # guess: so little is not worth holding back behind a line that is shown
_LONGEST_PROMPT = 1000  # guess: bytes of an unfinished line that is shown
_PROMPT = re.compile(rb"[?:>\])$#] ?\Z")
_JSON_START = re.compile(rb'\s*[\[{]\s*(?:["{\[]|-?\d[\d.]*,|\Z)')
_JSON_REACH = 2**20  # limit: bytes of a document that are parsed to see whether it is unfinished


class Pacer:
    def __init__(self, parts: Parts, started: float) -> None:
        self._parts = parts
        self._novelty = Novelty()
        self._read = 0  # where the lines end that have been searched for news
        self._started = self._shown_at = started
        self._pause = _PAUSE
        call = parts.options.call
        self._is_asked_for = call.purpose == "read" or call.narrowed

    def show_what_is_due(self, now: float, silence: float) -> None:
        """`silence` is the number of seconds since the command last printed."""
        parts = self._parts
        ready = self._ready(silence)
        if ready == parts.done:
            return
        end, room = self._urgent(ready, silence)
        if not end and parts.tokens_sent < CEILING - _FOR_THE_END:
            if silence >= self._pause:
                self._pause *= 2
                end = ready
            elif now - self._shown_at > max(_SHORT_WAIT, (now - self._started) / 2):
                end = ready
                room = min(room, _FOR_PROGRESS)
        if end:
            parts.show_to(end, max(room, SMALL_PART))
            self._shown_at = now

    def _urgent(self, ready: int, silence: float) -> tuple[int, int]:
        """Where the part ends that must not wait, or 0; and the most tokens that a part may take."""
        parts = self._parts
        start = max(self._read, parts.done)
        fresh = bytes(parts.received[start:ready])
        self._read = start + fresh.rfind(b"\n") + 1
        news = self._novelty.read(fresh)
        room = _FOR_PARTS - parts.tokens_sent if parts.tokens_sent < _FOR_NEWS else 0
        spare = _FOR_FAILURES - parts.tokens_sent
        if spare <= 0:
            return 0, room
        if self._is_asked_for:
            return ready, CEILING - _FOR_THE_END - parts.tokens_sent
        if news.has_failure:
            return ready, max(room, spare // _FAILURES_TO_COME)
        is_prompt = silence and _PROMPT.search(fresh[-2:])
        is_little = parts.tokens_sent < _FOR_ANYTHING and ready - parts.done < _FEW_BYTES
        if is_prompt or is_little:
            return ready, room
        if not news.end or not room:
            return 0, room
        end = start + news.end
        if ready - end < _FEW_BYTES or _JSON_START.match(parts.received, parts.done):
            return ready, room
        return parts.received.find(b"\n", end - 1, ready) + 1 or ready, room

    def _ready(self, silence: float) -> int:
        """Where the output ends that may be shown. Half of a JSON document may not, as it would no longer parse."""
        received, done = self._parts.received, self._parts.done
        end = max(received.rfind(b"\n", done) + 1, done)
        if _JSON_START.match(received, done) and _is_unfinished_json(received[done : min(end, done + _JSON_REACH)]):
            return done
        if not silence or len(received) - end > _LONGEST_PROMPT:
            return end
        last = received[end:]
        is_redrawn = b"\r" in last
        return end if is_redrawn or _JSON_START.match(last) else len(received)


def _is_unfinished_json(text: bytearray) -> bool:
    """Whether the complete lines of the text are the start of a JSON document, and not all of it."""
    lines = text.rpartition(b"\n")[0].decode(errors="replace").rstrip()
    try:
        json.loads(lines, parse_int=str)
    except json.JSONDecodeError as error:
        return error.pos >= len(lines)
    except RecursionError:
        pass
    return False
