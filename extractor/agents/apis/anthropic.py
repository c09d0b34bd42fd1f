"""Anthropic Messages."""

import re
from collections.abc import Iterator
from typing import Any

from extractor.agents.apis.conversation import Conversation, Json, Path, fields, listed, objects

FIELD, PROVIDER = "messages", "anthropic"

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_UP_TO_VERSION_5 = r"claude-(?:[a-z]+-)?(?:[34]\b|5\b(?![.-]\d\b))"


def recognise(body: Json) -> bool:
    """Whether something marks the request as Anthropic's. Plain words look the same in Chat Completions."""
    if "system" in body or "claude" in str(body.get("model")):
        return True
    blocks = (block for message in listed(body.get(FIELD)) for block in listed(fields(message).get("content")))
    has_schema = any("input_schema" in tool for _, tool in objects(body.get("tools")))
    return has_schema or any(fields(block).get("type") in ("tool_use", "tool_result") for block in blocks)


def read(conversation: Conversation, index: int, message: Json) -> None:
    role = message.get("role")
    content = message.get("content")
    path = conversation.api.FIELD, index, "content"
    if role == "assistant":
        conversation.add_reply(index)
    if isinstance(content, str):
        conversation.add_words(role, path, content)
    for position, item in enumerate(listed(content)):
        block = fields(item)
        form = block.get("type")
        if form == "tool_use":
            place = (*path, position, "input")
            conversation.add_call(block.get("id"), block.get("name"), block.get("input"), place, block.get("caller"))
        elif form == "tool_result":
            found = texts((*path, position, "content"), block.get("content"))
            conversation.add_result(block.get("tool_use_id"), found)
        elif form in _TEXT_BLOCKS:
            conversation.add_words(role, (*path, position, "text"), block.get("text"))
        elif is_signed(block):
            conversation.last_signed = index
        if form == "compaction":
            conversation.compactions += 1


def tool_names(body: Json) -> list[str]:
    return [str(tool.get("name") or tool.get("type")) for _, tool in objects(body.get("tools"))]


def with_words(message: Json, words: str) -> Json:
    content = message.get("content")
    if isinstance(content, list):
        return message | {"content": [*content, {"type": "text", "text": words}]}
    return message | {"content": f"{content}\n\n{words}"}


def texts(path: Path, content: Any) -> Iterator[tuple[Path, str]]:
    """The texts of a result, with their paths: a string, text blocks, search results and documents."""
    if isinstance(content, str):
        yield path, content
    for position, block in objects(content):
        form = block.get("type")
        source = block.get("source")
        if form in _TEXT_BLOCKS and isinstance(block.get("text"), str):
            yield (*path, position, "text"), block["text"]
        elif form == "search_result":
            yield from texts((*path, position, "content"), block.get("content"))
        elif form == "document" and isinstance(source, dict) and source.get("type") in ("text", "content"):
            name = "data" if source["type"] == "text" else "content"
            yield from texts((*path, position, "source", name), source.get(name))


def is_signed(block: Json) -> bool:
    return bool(block.get("signature")) or block.get("type") == "redacted_thinking"


def binds_thinking(model: str) -> bool:
    """Whether the model refuses a change before signed thinking. One that we don't know may."""
    return not re.search(_UP_TO_VERSION_5, model)
