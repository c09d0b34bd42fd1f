"""Gemini's generateContent, with the REST API's names or the Python SDK's."""

from extractor.agents.apis.conversation import Conversation, Json, Path, fields, listed

FIELD, PROVIDER = "contents", "gemini"


def recognise(body: Json) -> bool:
    return FIELD in body


def read(conversation: Conversation, index: int, message: Json) -> None:
    role = "assistant" if message.get("role") == "model" else "user"
    if role == "assistant":
        conversation.add_reply(index)
    if conversation.turns[-1:] == [index]:
        conversation.unanswered.clear()
    for position, part in enumerate(map(fields, listed(message.get("parts")))):
        path = FIELD, index, "parts", position
        if name := _either(part, "functionCall", "function_call"):
            call = fields(part[name])
            waiting = conversation.unanswered.setdefault(str(call.get("name")), [])
            call_id = str(call.get("id") or f"{call.get('name')}.{len(waiting)}")
            waiting.append(call_id)
            is_signed = _either(part, "thoughtSignature", "thought_signature")  # then it must come back unchanged
            to_arguments = () if is_signed else (*path, name, "args")
            conversation.add_call(call_id, call.get("name"), call.get("args"), to_arguments)
        elif name := _either(part, "functionResponse", "function_response"):
            _add_result(conversation, (*path, name, "response"), fields(part[name]))
        elif not part.get("thought"):
            conversation.add_words(role, (*path, "text"), part.get("text"))


def tool_names(body: Json) -> list[str]:
    tools = body.get("tools") or fields(body.get("config")).get("tools")
    names = []
    for tool in map(fields, listed(tools)):
        functions = tool.get("functionDeclarations") or tool.get("function_declarations")
        names += [str(fields(function).get("name")) for function in listed(functions)]
    return names


def with_words(message: Json, words: str) -> Json:
    return message | {"parts": [*listed(message.get("parts")), {"text": words}]}


def _add_result(conversation: Conversation, path: Path, result: Json) -> None:
    """An id is optional, so a result without a known one answers its tool's first open call."""
    waiting = conversation.unanswered.get(str(result.get("name")), [])
    call_id = result.get("id")
    if waiting:
        call_id = waiting.pop(waiting.index(call_id) if call_id in waiting else 0)
    response = fields(result.get("response"))
    if any(isinstance(value, dict | list) for value in response.values()):
        conversation.add_result(call_id, [(path, response)])
    else:
        texts = [((*path, key), text) for key, text in response.items() if isinstance(text, str)]
        conversation.add_result(call_id, texts)


def _either(part: Json, *names: str) -> str:
    return next((name for name in names if part.get(name)), "")
