"""The list of request formats. Reads a request in any of them, and puts other values into a copy of it."""

import json
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

from extractor.agents import calls
from extractor.agents.apis import anthropic, bedrock, chat, gemini, responses
from extractor.agents.apis.conversation import Api, Conversation, Json, Path, Text, fields, listed, objects

APIS: tuple[Api, ...] = gemini, responses, bedrock, chat, anthropic  # the first that recognises a request reads it


def api_of(body: Json) -> Api:
    return next(api for api in APIS if api.recognise(body))


def read(body: Json) -> Conversation:
    """The conversation in a request. One that is in no known format has no texts."""
    api = api_of(body)
    conversation = Conversation(api, str(body.get("model") or body.get("modelId") or ""))
    for index, message in enumerate(listed(body.get(api.FIELD))):
        api.read(conversation, index, fields(message))
    conversation.tools += api.tool_names(body)
    conversation.clears = _clears(body)
    if not anthropic.binds_thinking(conversation.model):
        conversation.last_signed = -1
    return conversation


def replaced(body: Json, values: Mapping[Path, Any]) -> Json:
    """The body with other values. Only the lists and objects on the way to them are copied, an SDK's objects too."""
    if not values:
        return body
    top = body.copy()
    for path, value in values.items():
        old: Any = body
        new: Any = top
        for step in path[:-1]:
            old = _members(old)[step]
            inner = _members(new)[step]
            if inner is old:
                inner = _members(new)[step] = copy(old)
            new = inner
        _members(new)[path[-1]] = value
    return top


def with_texts(body: Json, changes: Iterable[tuple[Text, str]]) -> Json:
    """The body with each text replaced. What was a JSON value, or JSON text, stays one."""
    values: dict[Path, Any] = {}
    for text, new in changes:
        if text.role != "argument":
            values[text.path] = _value_of(new) if text.is_object else new
        else:
            arguments = values.get(text.path, text.call.arguments)
            values[text.path] = _with_argument(arguments, text.within, new)
    return replaced(body, values)


def _with_argument(arguments: Any, path: Path, text: str) -> Any:
    """A call's arguments with one text replaced, in the form that they had: an object, free text or JSON text."""
    if not isinstance(arguments, str):
        return replaced(arguments, {path: text})
    parsed = calls.fields_of(arguments)
    if parsed == {"input": arguments}:
        return text
    return json.dumps(replaced(parsed, {path: text}), ensure_ascii=False)


def takes_edits(body: Json) -> bool:
    """Whether the request already uses Anthropic's context editing, and so has the header that it needs."""
    return isinstance(fields(body.get("context_management")).get("edits"), list)


def with_clearing(body: Json, keep: int) -> Json:
    """The body, asking the provider to clear the results of all but the last `keep` calls."""
    limits = {name: {"type": "tool_uses", "value": keep} for name in ("trigger", "keep")}
    edits = [*body["context_management"]["edits"], {"type": "clear_tool_uses_20250919", **limits}]
    return replaced(body, {("context_management", "edits"): edits})


def _value_of(text: str) -> Any:
    """A reduced JSON text as a value. Two markers that are equal keys of one object both stay."""

    def members(pairs: list[tuple[str, Any]]) -> Json:
        found: Json = {}
        for key, value in pairs:
            while key in found:
                key += " "
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=members)
    except (ValueError, RecursionError):  # it was nested so deeply that it was reduced as text
        return {"output": text}


def _members(value: Any) -> Any:
    return value if isinstance(value, dict | list) else vars(value)


def _clears(body: Json) -> bool:
    """Whether the provider may drop tool results. Of its edits, only clearing thinking leaves them alone."""
    management = body.get("context_management")
    edits = objects(management.get("edits") if isinstance(management, dict) else management)
    drops = any(not str(edit.get("type")).startswith("clear_thinking") for _, edit in edits)
    return drops or body.get("truncation") == "auto"
