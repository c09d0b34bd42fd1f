"""A request as a provider's cache sees it: blocks with their sizes, and the breakpoints among them."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from extractor import prices
from extractor.agents.apis import anthropic, bedrock, formats, responses
from extractor.agents.apis.conversation import Conversation, Json, Path, fields, listed
from extractor.core.tokens import estimate
from extractor.prices import Block, Pricing

_TOOLS = "tools", "functions", "toolConfig"
_SYSTEM = "system", "instructions", "systemInstruction", "system_instruction"
_UNSEEN = frozenset(("type", "cache_control", "signature"))  # clients move breakpoints, and respell text as blocks
_MEDIA = frozenset(("data", "bytes", "image_url", "file_data", "encrypted_content", "thoughtSignature"))
_MEDIUM = 1400  # guess: tokens that an image or a document counts as at most, whatever its size in base64
_REMEMBERED = 50_000  # limit: characters of a text whose size is remembered


def of(body: Json) -> list[Block]:
    """The tool definitions, the system prompt's blocks and those of each message. Sizes are estimates."""
    blocks = head(body)
    for index, message in enumerate(listed(body.get(formats.api_of(body).FIELD))):
        blocks += _blocks(_parts(message), index)
    if "cache_control" in body:  # automatic caching
        blocks[-1] = blocks[-1]._replace(is_breakpoint=True)
    return blocks


def head(body: Json) -> list[Block]:
    """One block for the tool definitions and the model, which has a cache of its own; then the system prompt."""
    tools = _first(body, _TOOLS)
    text = json.dumps(tools, ensure_ascii=False, separators=(",", ":"), default=str) if tools else ""
    is_marked = any(map(_breakpoint, _tools(body)))
    model = str(body.get("model") or body.get("modelId"))
    first = Block(hash((model, text)), tokens(text), is_marked)
    system = _parts({"content": _first(body, _SYSTEM) or []})
    return [first, *_blocks(system, -1)]


def texts(value: Any) -> Iterator[tuple[str, bool]]:
    """Each string and number that the model sees in a part of a request, and whether it is an encoded medium."""
    waiting = [(value, False)]
    while waiting:
        value, is_medium = waiting.pop()
        if isinstance(value, str | int | float):
            yield str(value), is_medium
        elif isinstance(value, list):
            waiting += [(inner, is_medium) for inner in reversed(value)]
        else:
            members = reversed(fields(value).items())
            waiting += [(inner, is_medium or key in _MEDIA) for key, inner in members if key not in _UNSEEN]


def tokens(value: Any) -> int:
    """The estimated size of a part of a request."""
    total = 0
    for text, is_medium in texts(value):
        size = _size(text) if len(text) < _REMEMBERED else _size.__wrapped__(text)
        total += min(size, _MEDIUM) if is_medium else size
    return total


def breakpoints(body: Json, conversation: Conversation) -> list[Json]:
    """The settings of each breakpoint that the request has."""
    if conversation.breakpoints is None:
        found = []
        waiting = [body, *_tools(body), *listed(body.get("system")), *listed(body.get(conversation.api.FIELD))]
        for part in waiting:
            if isinstance(part, dict):
                if "cache_control" in part or "cachePoint" in part:
                    found.append(_breakpoint(part))
                if isinstance(content := part.get("content"), list):
                    waiting += content
        conversation.breakpoints = [setting for setting in found if setting]
    return conversation.breakpoints


def pricing(body: Json, conversation: Conversation) -> Pricing:
    """The rules and prices of the provider that the request is for."""
    if "claude" not in conversation.model and conversation.api.PROVIDER != "anthropic":
        return prices.pricing(conversation.api.PROVIDER, model=conversation.model)
    is_long_lived = any(point.get("ttl") == "1h" for point in breakpoints(body, conversation))
    return prices.pricing("anthropic", is_long_lived, model=conversation.model)


def with_breakpoints(body: Json, conversation: Conversation, starts: list[int], usual: bool) -> Json:
    """The body with a breakpoint before each of these messages. `usual` adds those that a request with none needs."""
    field = conversation.api.FIELD
    messages = listed(body.get(field))
    points = breakpoints(body, conversation)
    takes_them = "claude" in conversation.model or conversation.api is anthropic  # others may refuse one
    if conversation.api is responses or not (points or (usual and takes_them)):
        return body
    lifetimes = {point.get("ttl") == "1h" for point in points}
    if len(lifetimes) > 1 and _has_long_lived(messages):  # a short-lived entry may not stand before a long-lived one
        return body
    contents: dict[Path, Any] = {}
    if not points:
        starts = [*starts, len(messages)]
        if messages and fields(messages[0]).get("role") == "system":
            starts.append(1)
        elif "system" in body:
            contents[("system",)] = body["system"]
    for start in starts:
        if 0 < start <= len(messages):
            contents[field, start - 1, "content"] = fields(messages[start - 1]).get("content")
    setting = {"ttl": "1h"} if lifetimes == {True} else {}
    marked = {}
    for path, content in contents.items():
        if new := _marked(content, setting, conversation.api is bedrock):
            marked[path] = new
    return formats.replaced(body, marked)


def _has_long_lived(messages: list[Any]) -> bool:
    return any(_breakpoint(part).get("ttl") == "1h" for message in messages for part in _parts(message))


def _marked(content: Any, setting: Json, is_bedrock: bool) -> list[Any]:
    """The content with a breakpoint at its end. Empty if none can stand there, or one does."""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else listed(content)
    last = parts[-1] if parts else None
    if not isinstance(last, dict) or _breakpoint(last) or last.get("text") == "" or anthropic.is_signed(last):
        return []
    if is_bedrock:
        return [*parts, {"cachePoint": {"type": "default", **setting}}]
    return [*parts[:-1], last | {"cache_control": {"type": "ephemeral", **setting}}]


def _parts(message: Any) -> list[Any]:
    message = fields(message)
    content = message.get("content", message.get("parts", message))
    parts = content if isinstance(content, list) else [content]
    return parts + listed(message.get("tool_calls"))


def _blocks(parts: list[Any], message: int) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        if blocks and "cachePoint" in fields(part):
            blocks[-1] = blocks[-1]._replace(is_breakpoint=True)
        else:
            is_marked = any(map(_breakpoint, [part, *listed(fields(part).get("content"))]))
            blocks.append(Block(hash(tuple(texts(part))), tokens(part), is_marked, message))
    return blocks


def _breakpoint(part: Any) -> Json:
    """The settings of the part's breakpoint; empty if it has none."""
    if not isinstance(part, dict):
        return {}
    return fields(part.get("cache_control") or part.get("cachePoint"))


def _tools(body: Json) -> list[Any]:
    return listed(body.get("tools") or fields(body.get("toolConfig")).get("tools"))


def _first(body: Json, names: tuple[str, ...]) -> Any:
    return next((body[name] for name in names if body.get(name)), None)


@lru_cache(2048)  # a conversation sends the same texts on every turn
def _size(text: str) -> int:
    return estimate(text.encode(errors="surrogatepass"))
