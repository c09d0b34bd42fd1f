"""OpenAI Chat Completions, and whatever else has `messages`."""

from extractor.agents.apis import anthropic
from extractor.agents.apis.conversation import Conversation, Json, fields, listed, objects

FIELD, PROVIDER = "messages", "openai"

with_words = anthropic.with_words


def recognise(body: Json) -> bool:
    messages = map(fields, listed(body.get(FIELD)))
    return any(item.get("role") in ("tool", "function") for item in messages) or not anthropic.recognise(body)


def read(conversation: Conversation, index: int, message: Json) -> None:
    if message.get("role") in ("tool", "function"):
        texts = anthropic.texts((FIELD, index, "content"), message.get("content"))
        conversation.add_result(message.get("tool_call_id") or message.get("name"), texts)
        return
    anthropic.read(conversation, index, message)  # words look the same, and some clients mix the two formats
    # LiteLLM and OpenRouter carry Anthropic's thinking in fields of their own.
    thinking = message.get("thinking_blocks") or message.get("reasoning_details")
    if thinking and any(anthropic.is_signed(fields(block)) for block in listed(thinking)):
        conversation.last_signed = index
    for position, call in enumerate(map(fields, listed(message.get("tool_calls")))):
        form, name = ("function", "arguments") if call.get("function") else ("custom", "input")
        if isinstance(tool := call.get(form), dict):
            path = FIELD, index, "tool_calls", position, form, name
            conversation.add_call(call.get("id"), tool.get("name"), tool.get(name), path)
    if isinstance(tool := message.get("function_call"), dict):
        path_to_call = FIELD, index, "function_call", "arguments"
        conversation.add_call(tool.get("name"), tool.get("name"), tool.get("arguments"), path_to_call)


def tool_names(body: Json) -> list[str]:
    tools = (tool for name in ("tools", "functions") for _, tool in objects(body.get(name)))
    named = ((tool, fields(tool.get("function") or tool.get("custom")) or tool) for tool in tools)
    return [str(inner.get("name") or tool.get("type")) for tool, inner in named]
