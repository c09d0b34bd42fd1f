"""Builds the Context of a tool call: why the agent made it, in few enough words for a short prompt."""

import json
from typing import Any

from extractor.agents import calls
from extractor.core.call import Call
from extractor.core.options import Context

_LONGEST_TASK = 1500  # limit, in characters
_LONGEST_PART = 600  # limit: characters of what the agent said, and of the call


def context_of(call: Call, arguments: Any, task: str = "", said: str = "") -> Context:
    """`task` is the user's request, and `said` is what the agent wrote just before the call."""
    fields = calls.fields_of(arguments)
    description = calls.spelled(fields.get("description") or "")
    about = description if call.is_shell else _as_json(fields)  # the Call already holds a shell's command
    return Context(_both_ends(task, _LONGEST_TASK), said[-_LONGEST_PART:], _both_ends(about, _LONGEST_PART))


def _as_json(fields: dict[str, Any]) -> str:
    try:
        return json.dumps(fields, ensure_ascii=False, default=str) if fields else ""
    except (TypeError, ValueError, RecursionError):
        return ""


def _both_ends(text: str, longest: int) -> str:
    """The text, without its middle if it is too long. A request often stands before or after pasted material."""
    if len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]} [...] {text[-half:]}"
