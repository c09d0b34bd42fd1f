"""What an application registers and calls: the tool `extractor_expand`, and `reduce_result` for its own tools."""

import json
from contextlib import suppress
from typing import Any

from extractor.agents import calls
from extractor.agents.context import context_of
from extractor.core.options import Options
from extractor.errors import ExtractorError, StoreError, UsageError
from extractor.excerpt import Question
from extractor.gateway.routes import expansion_key, route
from extractor.reducer import Reducer
from extractor.shortcuts import default_reducer

DESCRIPTION = (
    "Get back text that was cut from an earlier tool result, or ask all of it a question. Markers such as [cut 10-80] "
    "give the line numbers, and the last marker gives the handle. With only the handle you get everything."
)
ARGUMENTS = {  # the JSON type and the description of each
    "handle": ("string", "From the result's last marker."),
    "lines": ("string", "Ranges such as 10-80,200-210, counted from 1."),
    "grep": ("string", "A regular expression. You get the matching lines with their numbers, or JSON records."),
    "context": ("integer", "Lines around each match."),
    "goal": ("string", "Words for what you want to know."),
    "filter": (
        "string",
        "Sandboxed Python that reads the whole output as INPUT or LINES, and sets OUTPUT to indexes into LINES, "
        "or to parts of json.loads(INPUT) in their order.",
    ),
    "rewrite": ("boolean", "Lets OUTPUT be any computed value, such as a count or a total."),
    "budget": ("integer", "The most tokens to return."),
}


def input_schema() -> dict[str, Any]:
    properties = {name: {"type": kind, "description": words} for name, (kind, words) in ARGUMENTS.items()}
    return {"type": "object", "properties": properties, "required": ["handle"]}


def expand_tool(format: str) -> dict[str, Any]:
    """The definition of `extractor_expand`, for "anthropic", "chat" or "responses".

    Register the tool from the first request on.
    """
    schema = input_schema()
    named = {"name": calls.EXPAND_TOOL, "description": DESCRIPTION}
    if format == "anthropic":
        return {**named, "input_schema": schema}
    if format == "chat":
        return {"type": "function", "function": {**named, "parameters": schema}}
    if format == "responses":  # strict, its default, would make every argument required
        return {"type": "function", **named, "parameters": schema, "strict": False}
    raise UsageError(f"format must be 'anthropic', 'chat' or 'responses', not {format!r}")


def handle_expand(arguments: Any, reducer: Reducer | None = None) -> str:
    """The tool's result, for arguments as an object or as JSON text. The model's mistakes are answered in words."""
    fields = calls.fields_of(arguments)
    if not isinstance(fields.get("handle"), str):
        return "Error: give the handle from the last marker of the result."
    reducer = reducer or default_reducer()
    try:
        part = reducer.expand(fields["handle"].strip(), **Question.of(fields)._asdict())
        text = part if isinstance(part, str) else part.decode(errors="replace")
        with suppress(StoreError):
            reducer.store.put(expansion_key(text), b"1")
    except ExtractorError as error:
        return f"Error: {error}"
    return text or "No line matches."


async def ahandle_expand(arguments: Any, reducer: Reducer | None = None) -> str:
    """The same, in a worker thread."""
    import asyncio

    return await asyncio.to_thread(handle_expand, arguments, reducer)


def reduce_result(
    name: str, arguments: Any, result: Any, reducer: Reducer | None = None, *, task: str = "", can_expand: bool = True
) -> Any:
    """The reduced text of a tool's result, or the result as it came if nothing is cut.

    `task` is what the user asked for. `can_expand` says whether the agent has the expand tool.
    """
    reducer = reducer or default_reducer()
    call = calls.parse(name, arguments)
    way_back = route([calls.EXPAND_TOOL], False) if can_expand else ""
    options = Options(call=call, route=way_back, context=context_of(call, arguments, task))
    try:
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        reduced = reducer.reduce_with(text, options)
    except (TypeError, ValueError):  # no JSON value, such as an image; or over the limit
        return result
    return reduced.text if reduced.writer else result


def sendable(part: str | bytes) -> str:
    """The text as valid Unicode, which is all that MCP carries."""
    return (part.encode(errors="replace") if isinstance(part, str) else part).decode(errors="replace")
