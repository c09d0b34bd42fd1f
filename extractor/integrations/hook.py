"""An agent's hook after a tool has run: an event in, and the tool's own response out with less text in it.

It never returns a permission decision, and each output that it leaves alone is recorded with the reason.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from extractor.agents import calls, hosts
from extractor.core.limits import TOO_LARGE, TRIGGER
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.integrations import copies, installation
from extractor.reducer import Reducer
from extractor.store import ledger

Json = dict[str, Any]
Answer = Json | str | None  # a reply, or why there is none, or None if the reducer has recorded why
Shorten = Callable[[str], str]
_NO_TEXT = "the response has no text that the hook knows"
_SAVED = "persistedOutputPath"
_TEXT_FIELDS = "stdout", "stderr", "text", "content"
# limit: Gemini CLI's read_file truncates a line past 2,000 UTF-16 units, and a character may take two
_LONG_LINE = r"(?=.{1000})(?:(.{1,999},)(?=[\"{\[])|(.{999}))"
_CHARACTERS_A_TOKEN = 5  # guess: few outputs have more, so a budget of a host's room by this fits that room


def reply(raw: bytes, reducer: Reducer) -> Json | None:
    """What to print for an event, or None if nothing changes."""
    event: Any = None
    with suppress(ValueError, RecursionError):
        event = json.loads(raw)
    if not isinstance(event, dict) or not isinstance(event.get("tool_name"), str):
        event = {"tool_name": ""}
    answer = _answer(event, reducer) if event["tool_name"] else "the hook's event is malformed"
    if isinstance(answer, str):
        response = event.get("tool_response")
        tokens = estimate(json.dumps(response, ensure_ascii=False).encode(errors="replace")) if response else 0
        ledger.record(reducer.store, ledger.Event("unchanged", tokens, tokens, event["tool_name"], reason=answer))
        return None
    return answer


def shortened(text: str, options: Options, room: int, reducer: Reducer) -> str:
    """The output reduced, so far that its host will not cut it again. A file that was read is left to the host."""
    if len(text) <= TRIGGER:  # in characters, so it surely passes, and is only recorded
        return str(reducer.reduce_with(text, options).text)
    from extractor.agents import envelope

    parts = envelope.split(text)
    may_overflow = len(text) > room and options.call.purpose != "read" and not options.budget
    if may_overflow and len(reducer.preview(parts.output, options).text) > room:
        options = options._replace(budget=room // _CHARACTERS_A_TOKEN)
    result = reducer.reduce_with(parts.output, options)
    return parts.around(result.text) if result.writer else text


def _answer(event: Json, reducer: Reducer) -> Answer:
    host = next((host for host in _ANSWERS if host.event == event.get("hook_event_name")), None)
    if host is None:
        return "only a PostToolUse hook can replace an output"
    options = Options(call=calls.parse(event["tool_name"], event.get("tool_input")), route=installation.route())
    if options.call.purpose == "edit":  # its response quotes the file, which the model does not see
        return "the result of an edit"
    return _ANSWERS[host](event, lambda text: shortened(text, options, host.room, reducer))


def _for_claude(event: Json, shorten: Shorten) -> Answer:
    response = updated = event.get("tool_response")
    # The event then holds only the output's start. Any other tool writes its own response, and could name any file.
    if event["tool_name"] in ("Bash", "PowerShell") and isinstance(response, dict) and response.get(_SAVED):
        if (whole := copies.read(str(response[_SAVED]))) is None:
            return f"the file that holds the whole output can't be read, or {TOO_LARGE}"
        if (text := shorten(whole)) != whole:
            updated = {name: value for name, value in response.items() if not name.startswith("persisted")}
            updated["stdout"] = text
    elif _has_text(response):
        updated = _within(response, shorten)
    else:
        return _NO_TEXT
    output = {"hookEventName": event["hook_event_name"], "updatedToolOutput": updated}
    return None if updated == response else {"hookSpecificOutput": output}


def _for_opencode(event: Json, shorten: Shorten) -> Answer:
    response = event.get("tool_response")
    if not _has_text(response):
        return _NO_TEXT
    whole = (isinstance(response, str) and copies.whole_copy(hosts.OPENCODE, response)) or response
    return None if (updated := _within(whole, shorten)) == whole else {"output": updated}


def _for_gemini(event: Json, shorten: Shorten) -> Answer:
    """Its hooks replace an output only by an error, or by another tool's result: so it is asked to read ours."""
    response, (project, chats, _) = event.get("tool_response"), str(event.get("transcript_path")).rpartition("chats")
    text = response.get("llmContent") if isinstance(response, dict) and not response.get("error") else None
    if not isinstance(text, str) or not chats:
        return _NO_TEXT
    if (updated := shorten(text)) == text:
        return None
    # A long line is broken between two members of JSON, or else anywhere, with a backslash.
    updated = re.sub(_LONG_LINE, lambda piece: f"{piece[1]}\n" if piece[1] else f"{piece[2]}\\\n", updated)
    folder = os.path.join(project, "tool-outputs", os.path.basename(f"session-{event.get('session_id')}"))
    os.makedirs(folder, exist_ok=True)  # it goes when the session does
    path = os.path.join(folder, f"extractor-{os.urandom(8).hex()}.txt")
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(updated.encode(errors="replace"))
    arguments = {"file_path": path, "end_line": updated.count("\n") + 1}
    return {"hookSpecificOutput": {"tailToolCallRequest": {"name": "read_file", "args": arguments}}}


_ANSWERS = {hosts.CLAUDE: _for_claude, hosts.OPENCODE: _for_opencode, hosts.GEMINI: _for_gemini}


def _has_text(response: Any) -> bool:
    blocks = response if isinstance(response, list) else [response]
    return bool(response) if isinstance(response, str) else any(map(_fields, blocks))


def _within(response: Any, shorten: Shorten) -> Any:
    """A text, an object or a list of blocks, with each text shortened."""
    if isinstance(response, list):
        return [_within(block, shorten) if _fields(block) else block for block in response]
    if isinstance(response, str):
        return shorten(response)
    return response | {name: shorten(response[name]) for name in _fields(response)}


def _fields(block: Any) -> list[str]:
    is_text = isinstance(block, dict) and not block.get("isImage")
    return [name for name in _TEXT_FIELDS if is_text and isinstance(block.get(name), str) and block[name]]
