"""A Claude Code PostToolUse hook: an event in, and the tool's own response out with less text in it.

It never returns a permission decision, and each output that it leaves alone is recorded with the reason.
"""

import json
import os
import shlex
import shutil
import sys
from typing import Any

from extractor.agents import calls
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.core.options import SHELL_ROUTE, Options
from extractor.core.tokens import estimate
from extractor.errors import UsageError
from extractor.reducer import Reducer
from extractor.store import ledger

# For an output that the host would replace by its first 2 KB. The result has to stay under the host's own limit.
_PERSISTED_BUDGET = 2000


class _Unchanged(Exception):
    """With the reason."""


def reply(raw: bytes, reducer: Reducer) -> dict[str, Any] | None:
    """What to print for an event, or None if nothing changes."""
    tool, response = "", None
    try:
        event = _parsed(raw)
        tool, arguments, response = event["tool_name"], event.get("tool_input"), event.get("tool_response")
        updated = _updated(tool, response, Options(call=calls.parse(tool, arguments), route=_route()), reducer)
    except (_Unchanged, UsageError) as reason:
        tokens = estimate(json.dumps(response, ensure_ascii=False).encode(errors="replace")) if response else 0
        ledger.record(reducer.store, ledger.Event("unchanged", tokens, tokens, tool, reason=str(reason)))
        return None
    if updated == response:  # the reducer has recorded why
        return None
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": updated}}


def _parsed(raw: bytes) -> dict[str, Any]:
    try:
        event = json.loads(raw)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(event.get("tool_name"), str):
        raise _Unchanged("the hook's event is malformed")
    if event.get("hook_event_name") != "PostToolUse":
        raise _Unchanged("only a PostToolUse hook can replace an output")
    return event


def _updated(tool: str, response: Any, options: Options, reducer: Reducer) -> Any:
    def reduced(holder: Any, *names: str) -> Any:
        texts = {name: reducer.reduce_with(holder[name], options).text for name in _texts(holder, *names)}
        return holder | texts if texts else holder

    if tool.startswith("mcp__"):
        if response and isinstance(response, str):
            return reduced({"text": response}, "text")["text"]
        if isinstance(response, list) and any(_texts(block, "text") for block in response):
            return [reduced(block, "text") for block in response]
    elif tool == "Grep" and _texts(response, "content"):
        return reduced(response, "content")
    elif _texts(response, "stdout", "stderr") and not response.get("isImage"):
        if not response.get("persistedOutputPath"):
            return reduced(response, "stdout", "stderr")
        whole = _persisted(str(response["persistedOutputPath"]))
        result = reducer.reduce_with(whole, options._replace(budget=_PERSISTED_BUDGET))
        fields = {name: value for name, value in response.items() if not name.startswith("persisted")}
        return fields | {"stdout": result.text} if result.writer else response
    raise _Unchanged("the response has no text that the hook knows")


def _texts(holder: Any, *names: str) -> list[str]:
    """Those of the fields that hold some text."""
    return [name for name in names if isinstance(holder, dict) and isinstance(holder.get(name), str) and holder[name]]


def _persisted(path: str) -> str:
    """The event holds only the start of such an output, and a run's verdict is at its end."""
    try:
        if not os.path.isfile(path):
            raise FileNotFoundError
        if os.path.getsize(path) > LARGEST_OUTPUT:
            raise _Unchanged(TOO_LARGE)
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    except OSError:
        raise _Unchanged("the file that holds the whole output can't be read") from None


def _route() -> str:
    """The agent's shell has the hook's PATH. If `extractor` is not on it, the marker names this installation."""
    return SHELL_ROUTE if shutil.which("extractor") else f"{shlex.quote(sys.executable)} -Pm {SHELL_ROUTE}"
