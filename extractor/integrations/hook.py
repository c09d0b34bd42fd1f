"""An agent's hook after a tool has run: it reads an event, and replies with the tool's response, reduced.

It never returns a permission decision, and each output that it leaves alone is recorded with the reason.
"""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from extractor.agents import calls, hosts
from extractor.core.limits import TRIGGER
from extractor.core.options import Options
from extractor.integrations import installation
from extractor.integrations.shortener import Shortener

if TYPE_CHECKING:
    from extractor.integrations.turns import Task

Json = dict[str, Any]
_TEXT_FIELDS = "stdout", "stderr", "text", "content", "textResultForLlm", "llmContent"
_NOTICE_WORDS = "ull output", "aved to", "truncated"  # a text with none of these names no saved copy
_COPILOT_LAG = 1.0  # guess: most seconds to wait for Copilot CLI's transcript, which it writes late
_SETTINGS_HOOK = "PostToolUse"  # Claude Code's event for a hook in its settings, which runs beside the user's hooks
# limit: Gemini CLI's read_file truncates a line past 2,000 UTF-16 units, and a character may take two
_LONG_LINE = r"(?=.{1000})(?:(.{1,999},)(?=[\"{\[])|(.{999}))"


class Event(NamedTuple):
    """Its fields have the names that Claude Code gives them. The last three come only from our own plugins."""

    hook_event_name: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    session_id: str = ""
    agent_id: str = ""  # of a subagent
    transcript_path: str = ""
    timestamp: Any = 0  # from Copilot CLI, in milliseconds
    messages: list[Json] | None = None
    can_expand: bool | None = None  # whether this agent may run `extractor expand`
    has_hooks: bool = False  # whether the plugin knows of a hook of the user's that saw the output


def reply(raw: bytes, model: str | None = None) -> Json | None:
    """What to print for an event, or None if nothing changes."""
    event = _parsed(raw)
    host, answer = _ANSWERS.get(event.hook_event_name, (hosts.CLAUDE, None))
    call = calls.parse(event.tool_name, event.tool_input)
    # With no word from a plugin, only a call of the shell shows that this agent or subagent has one.
    can_expand = calls.is_shell(event.tool_name) if event.can_expand is None else event.can_expand
    options = Options(call=call, route=installation.route() if can_expand else "")
    session = event.session_id + event.agent_id
    shortener = Shortener(options, event.tool_input, host.room, session, lambda: _task(host, event), model)

    texts = _texts(event.tool_response)
    if not event.tool_name:
        reason = "the hook's event is malformed"
    elif not answer:
        reason = "only a PostToolUse hook can replace an output"
    elif call.purpose == "edit":  # its response quotes the file, which the model does not see
        reason = "the result of an edit"
    elif not texts:
        reason = "the response has no text that the hook knows"
    elif max(map(len, texts)) > TRIGGER and _precedes_a_users_hook(host, event):
        reason = "a hook of yours has yet to see the output"
    else:
        updated = _within(event.tool_response, lambda text: _shortened(text, host, event, shortener))
        return None if updated == event.tool_response else answer(event, updated)
    shortener.record_unchanged("".join(texts), reason)
    return None


def _parsed(raw: bytes) -> Event:
    """An empty Event if it is malformed."""
    with suppress(ValueError, RecursionError, AttributeError, LookupError):
        fields = json.loads(raw)
        if "toolResult" in fields:
            fields = _from_copilot(fields)
        event = Event(**{name: fields[name] for name in Event._fields if fields.get(name) is not None})
        names = event.hook_event_name, event.tool_name, event.session_id, event.agent_id, event.transcript_path
        if all(isinstance(name, str) for name in names):
            return _with_whole_stdout(event)
    return Event()


def _from_copilot(fields: Json) -> Json:
    session = fields["sessionId"]
    return {
        "hook_event_name": hosts.COPILOT.event,
        "tool_name": fields["toolName"],
        "tool_input": fields["toolArgs"],
        "tool_response": fields["toolResult"],
        "session_id": session,
        "timestamp": fields["timestamp"],
        "transcript_path": f"{hosts.COPILOT.home.path}/session-state/{session}/events.jsonl",
    }


def _with_whole_stdout(event: Event) -> Event:
    """Claude Code gives a hook in its settings only the start of a large output, and the name of a copy."""
    response = event.tool_response
    # Any other tool writes its own response, and could name any file.
    if event.tool_name not in ("Bash", "PowerShell") or not isinstance(response, dict):
        return event
    if not response.get("persistedOutputPath"):
        return event
    from extractor.integrations import copies

    whole = copies.read(str(response["persistedOutputPath"]))
    rest = {name: value for name, value in response.items() if not name.startswith("persisted")}
    return event._replace(tool_response=rest | {"stdout": whole} if whole else None)


def _task(host: hosts.Host, event: Event) -> "Task":
    from extractor.integrations import turns

    if event.messages is not None or not event.transcript_path:
        return turns.of_messages(event.messages or [])
    path = event.transcript_path
    if event.agent_id:
        path = f"{path.removesuffix('.jsonl')}/subagents/agent-{event.agent_id}.jsonl"
    if host is hosts.COPILOT:
        _wait_until_written(path, event.timestamp / 1000)
    return turns.of_transcript(host, path)


def _wait_until_written(path: str, since: float) -> None:
    deadline = time.monotonic() + _COPILOT_LAG
    while time.monotonic() < deadline:
        if os.path.exists(path) and os.path.getmtime(path) >= since:
            return
        time.sleep(_COPILOT_LAG / 20)


def _precedes_a_users_hook(host: hosts.Host, event: Event) -> bool:
    from extractor.integrations import user_hooks

    if event.hook_event_name == _SETTINGS_HOOK:
        return user_hooks.any_for(host, event.tool_name)
    return user_hooks.any_later(host, event.tool_name)


def _shortened(text: str, host: hosts.Host, event: Event, shortener: Shortener) -> str:
    """The reduced text. A truncated text is reduced from the agent's saved copy, or else it stays as it is."""
    whole = text
    if _may_use_a_copy(text, event, shortener):
        from extractor.integrations import copies

        whole = copies.whole_copy(host, text, event.tool_name) or text
    short = shortener.shorten(whole)
    return text if short == whole and len(whole) > host.room else short


def _may_use_a_copy(text: str, event: Event, shortener: Shortener) -> bool:
    if event.has_hooks or not any(word in text for word in _NOTICE_WORDS):
        return False
    # An agent that can't expand keeps the notice, which names a file that it may be able to read.
    options = shortener.options
    return bool(options.route) and options.call.purpose != "read"


def _for_a_plugin(_event: Event, response: Any) -> Json:
    return {"output": response}


def _for_claude(event: Event, response: Any) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event.hook_event_name, "updatedToolOutput": response}}


def _for_copilot(_event: Event, response: Json) -> Json:
    return {"modifiedResult": response}


def _for_gemini(event: Event, response: Json) -> Json | None:
    """Its hooks replace an output only by an error, or by another tool's result. So it is asked to read a file."""
    project, chats, _ = event.transcript_path.rpartition("chats")
    if not chats or response.get("error"):
        return None
    text = re.sub(_LONG_LINE, _broken, response["llmContent"])
    # Gemini CLI removes this folder with the session.
    folder = os.path.join(project, "tool-outputs", os.path.basename(f"session-{event.session_id}"))
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"extractor-{os.urandom(8).hex()}.txt")
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode(errors="replace"))
    arguments = {"file_path": path, "end_line": text.count("\n") + 1}
    return {"hookSpecificOutput": {"tailToolCallRequest": {"name": "read_file", "args": arguments}}}


def _broken(piece: re.Match[str]) -> str:
    """A piece of a long line, ended between two members of JSON or else with a backslash."""
    members, characters = piece.groups()
    return f"{members}\n" if members else f"{characters}\\\n"


_ANSWERS: dict[str, tuple[hosts.Host, Callable[[Event, Any], Json | None] | None]] = {
    _SETTINGS_HOOK: (hosts.CLAUDE, _for_claude),
    hosts.CLAUDE.event: (hosts.CLAUDE, _for_a_plugin),
    hosts.OPENCODE.event: (hosts.OPENCODE, _for_a_plugin),
    hosts.PI.event: (hosts.PI, _for_a_plugin),
    hosts.COPILOT.event: (hosts.COPILOT, _for_copilot),
    hosts.GEMINI.event: (hosts.GEMINI, _for_gemini),
}


def _within(response: Any, change: Callable[[str], str]) -> Any:
    """A text, an object or a list of blocks, with each of its texts changed."""
    if isinstance(response, str) and response:
        return change(response)
    if isinstance(response, list):
        return [_within(block, change) for block in response]
    if not isinstance(response, dict) or response.get("isImage"):
        return response
    names = [name for name in _TEXT_FIELDS if isinstance(response.get(name), str)]
    return response | {name: _within(response[name], change) for name in names}


def _texts(response: Any) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    _within(response, note)
    return found
