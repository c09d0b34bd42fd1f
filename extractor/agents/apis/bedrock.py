"""Amazon Bedrock's Converse. A block has no `type`: its one key says what it is."""

from extractor.agents.apis.conversation import Conversation, Json, fields, listed, objects

FIELD, PROVIDER = "messages", "anthropic"


def recognise(body: Json) -> bool:
    first = next((block for _, item in objects(body.get(FIELD)) for block in listed(item.get("content"))), None)
    return "modelId" in body or "toolConfig" in body or (isinstance(first, dict) and "type" not in first)


def read(conversation: Conversation, index: int, message: Json) -> None:
    if message.get("role") == "assistant":
        conversation.add_reply(index)
    for position, block in objects(message.get("content")):
        path = FIELD, index, "content", position
        if call := fields(block.get("toolUse")):
            to_arguments = *path, "toolUse", "input"
            conversation.add_call(call.get("toolUseId"), call.get("name"), call.get("input"), to_arguments)
        elif result := fields(block.get("toolResult")):
            found = []
            for at, part in objects(result.get("content")):
                for name in {"text", "json"} & part.keys():
                    found.append(((*path, "toolResult", "content", at, name), part[name]))
            conversation.add_result(result.get("toolUseId"), found)
        elif thinking := fields(block.get("reasoningContent")):
            if "redactedContent" in thinking or fields(thinking.get("reasoningText")).get("signature"):
                conversation.last_signed = index
        else:
            conversation.add_words(message.get("role"), (*path, "text"), block.get("text"))


def tool_names(body: Json) -> list[str]:
    tools = objects(fields(body.get("toolConfig")).get("tools"))
    return [str(fields(tool["toolSpec"]).get("name")) for _, tool in tools if "toolSpec" in tool]


def with_words(message: Json, words: str) -> Json:
    return message | {"content": [*listed(message.get("content")), {"text": words}]}
