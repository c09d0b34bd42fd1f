"""Reduces the output of one tool call inside an agent, with what the agent's conversation tells about the call."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from extractor.agents import calls
from extractor.core.call import Call
from extractor.core.limits import TRIGGER
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.errors import StoreError, UsageError, say
from extractor.reducer import Reducer
from extractor.store import Place, ledger, originals

if TYPE_CHECKING:
    from extractor.integrations.turns import Task

_CHARACTERS_A_TOKEN = 5  # guess: few outputs have more, so a result with a budget of room / 5 fits the room


class Shortener:
    """Reduces one call's output. For a small output, it loads no model and reads no conversation."""

    def __init__(
        self,
        options: Options,
        arguments: Any,
        room: int,
        session: str,
        read_task: "Callable[[], Task]",
        model: str | None = None,
        store: Place = None,
    ) -> None:
        """`room` is the number of characters that the agent passes on uncut. `session` is empty if it is not known."""
        self._options = options
        self._arguments = arguments
        self._room = room
        self._session = session
        self._read_task = read_task
        self._model = model
        self._builtin = Reducer(store, model="", programs="")

    def shorten(self, text: str) -> str:
        """The text, reduced enough that the agent will not truncate it. A file that was read is left to the agent."""
        if len(text) <= TRIGGER:  # in characters, so it surely passes, and is only recorded
            return str(self._builtin.reduce_with(text, self._options).text)
        from extractor.agents import envelope

        fits = len(text) <= self._room
        if fits and self._is_rerun:
            self.record_unchanged(text, "the same call was made again, with no edit between")
            return text
        parts = envelope.split(text)
        options = self.options if fits else self._to_fit(parts.output)
        result = self.reducer.reduce_with(parts.output, options)
        if not result.writer:
            return text
        if self._rerun_key:
            with suppress(StoreError):
                self._builtin.store.put(self._rerun_key, b"cut")
        return parts.around(result.text)

    def record_unchanged(self, text: str, reason: str) -> None:
        """Tells `extractor stats` why an output passed as it was."""
        tokens = estimate(text.encode(errors="replace"))
        event = ledger.Event("unchanged", tokens, tokens, self._options.call.name, reason=reason)
        ledger.record(self._builtin.store, event)

    @cached_property
    def reducer(self) -> Reducer:
        """The Reducer with the named model and filters. If a setting is bad, it has neither."""
        try:
            return Reducer(self._builtin.store, self._model)
        except UsageError as error:
            say(str(error))
            return self._builtin

    @cached_property
    def options(self) -> Options:
        """The options that were given, with the reader's goal."""
        from extractor.agents.context import context_of

        context = context_of(self._options.call, self._arguments, self._task.request, self._task.said)
        return self._options._replace(context=context)

    def _to_fit(self, output: bytes) -> Options:
        """The options for an output that is larger than the room. They have a budget if it needs one."""
        options = self.options
        if options.budget or options.call.purpose == "read" or not options.route:
            return options
        if self._is_rerun or len(self.reducer.preview(output, options).text) > self._room:
            return options._replace(budget=self._room // _CHARACTERS_A_TOKEN)
        return options

    @cached_property
    def _task(self) -> "Task":
        return self._read_task()

    @cached_property
    def _is_rerun(self) -> bool:
        """Whether we cut this call's output before, with no edit since. The agent then wants what was cut."""
        with suppress(StoreError):
            return bool(self._rerun_key and self._builtin.store.get(self._rerun_key))
        return False

    @cached_property
    def _rerun_key(self) -> str:
        """A key that stays the same for this call until the next edit or user's message; empty if we can't tell."""
        if not self._session or not self._task.request:
            return ""
        call = self._options.call
        earlier = [calls.parse(tool, arguments) for tool, arguments in self._task.calls]
        edits = [other for other in earlier if _edits(other) and other.command != call.command]
        asked = call.command if call.is_shell else [call.tool, self._arguments]
        state = json.dumps([self._session, self._task.request, len(edits), asked])
        return f"hook-cut:{originals.handle_of(state.encode())}"


def _edits(call: Call) -> bool:
    return call.purpose == "edit" or bool(call.writes)
