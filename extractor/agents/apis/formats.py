"""Where Anthropic Messages, Chat Completions and Responses keep tool calls and their results. No policy."""

from collections.abc import Mapping
from typing import Any

from extractor.agents.apis.conversation import TEXT_BLOCKS, Conversation, Path, dumped, objects, replies

Json = dict[str, Any]


def read(body: Json) -> Conversation:
    """The conversation in a request. One that is in no known format has no results."""
    conversation = Conversation("messages" if "messages" in body else "input")
    for index, message in replies(body.get(conversation.field)):
        if conversation.field == "input":
            _responses(conversation, index, message)
        elif message.get("role") in ("tool", "function") or message.get("tool_calls") or message.get("function_call"):
            _chat(conversation, index, message)
        else:
            _message(conversation, index, message)
    conversation.tools += _tool_names(body.get("tools")) + _tool_names(body.get("functions"))
    conversation.clears = _clears(body)
    return conversation


def replaced(body: Json, texts: Mapping[Path, str]) -> Json:
    """The body with other texts. Only the lists and objects on the way to them are copied."""
    if not texts:
        return body
    copy = body.copy()
    for path, text in texts.items():
        old: Any = body
        new: Any = copy
        for step in path[:-1]:
            if new[step] is old[step]:
                new[step] = old[step].copy()
            old, new = old[step], new[step]
        new[path[-1]] = text
    return copy


def _message(conversation: Conversation, index: int, message: Json) -> None:
    """Anthropic's messages. Plain words look the same in the other two formats."""
    role, content = message.get("role"), message.get("content")
    if role == "assistant":
        conversation.last_reply = index
        # LiteLLM and OpenRouter carry Anthropic's thinking through Chat Completions in fields of their own.
        if thinking := message.get("thinking_blocks") or message.get("reasoning_details"):
            _blocks(conversation, index, None, [block for _, block in replies(thinking) if "content" not in block])
    if isinstance(content, str):
        conversation.add_words(role, content)
    else:
        _blocks(conversation, index, role, content)


def _blocks(conversation: Conversation, index: int, role: Any, blocks: Any) -> None:
    for position, item in enumerate(blocks if isinstance(blocks, list) else ()):
        block = item if isinstance(item, dict) else dumped(item)
        kind = block.get("type")
        if kind == "tool_use":
            conversation.add_call(block.get("id"), block.get("name"), block.get("input"), block.get("caller"))
        elif kind == "tool_result":
            path = (conversation.field, index, "content", position, "content")
            conversation.add_result(block.get("tool_use_id"), path, block.get("content"))
        elif kind in TEXT_BLOCKS:
            conversation.add_words(role, block.get("text"))
        elif block.get("signature") or kind == "redacted_thinking":
            conversation.last_signed = index


def _chat(conversation: Conversation, index: int, message: Json) -> None:
    if message.get("role") in ("tool", "function"):
        call_id = message.get("tool_call_id") or message.get("name")
        conversation.add_result(call_id, ("messages", index, "content"), message.get("content"))
        return
    _message(conversation, index, message)
    for _, call in replies(message.get("tool_calls")):
        if isinstance(tool := call.get("function") or call.get("custom"), dict):
            conversation.add_call(call.get("id"), tool.get("name"), tool.get("arguments", tool.get("input")))
    if isinstance(tool := message.get("function_call"), dict):
        conversation.add_call(tool.get("name"), tool.get("name"), tool.get("arguments"))


def _responses(conversation: Conversation, index: int, item: Json) -> None:
    kind, call_id, caller = str(item.get("type")), item.get("call_id") or item.get("id"), item.get("caller")
    if kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "shell_call_output"):
        conversation.add_result(call_id, ("input", index, "output"), item.get("output"), caller)
    elif kind.endswith("_call"):
        conversation.last_reply = index
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        name = item.get("name") or kind.removesuffix("_call")
        conversation.add_call(call_id, name, arguments, item["environment"] if _is_hosted(item) else caller)
    elif kind == "additional_tools":
        conversation.tools += _tool_names(item.get("tools"))
    else:
        _message(conversation, index, item)


def _tool_names(tools: Any) -> list[str]:
    names = []
    for _, tool in objects(tools):
        if _is_hosted(tool):
            continue
        inner = tool.get("function") or tool.get("custom")
        names.append(str((inner if isinstance(inner, dict) else tool).get("name") or tool.get("type")))
        names += _tool_names(tool.get("tools"))  # a namespace of tools
    return names


def _is_hosted(shell: Json) -> bool:
    """A shell in the provider's container: the model saw its output there, and our CLI is not in it."""
    environment = shell.get("environment")
    return isinstance(environment, dict) and str(environment.get("type")).startswith("container")


def _clears(body: Json) -> bool:
    """Clearing thinking leaves tool results alone; every other edit, compaction and truncation may not."""
    management = body.get("context_management")
    edits = objects(management.get("edits") if isinstance(management, dict) else management)
    drops = any(not str(edit.get("type")).startswith("clear_thinking") for _, edit in edits)
    return drops or body.get("truncation") == "auto"
