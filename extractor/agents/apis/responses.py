"""OpenAI Responses."""

from collections.abc import Iterator
from typing import Any

from extractor.agents.apis import anthropic
from extractor.agents.apis.conversation import Conversation, Json, Path, is_program, objects

FIELD, PROVIDER = "input", "openai"

_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "shell_call_output")
# limit: characters. A shorter output of apply_patch is not counted as a result. Lowering this would change histories.
_PATCH_NOTICE = 3000


def recognise(body: Json) -> bool:
    return FIELD in body and "messages" not in body


def read(conversation: Conversation, index: int, item: Json) -> None:
    form = str(item.get("type"))
    call_id = item.get("call_id") or item.get("id")
    caller = item.get("caller")
    if form in _OUTPUTS or (form == "apply_patch_call_output" and len(str(item.get("output"))) > _PATCH_NOTICE):
        if not is_program(caller):
            conversation.add_result(call_id, _texts((FIELD, index, "output"), item.get("output")))
    elif form.endswith("_call"):
        conversation.add_reply(index)
        field = next((field for field in ("arguments", "input", "action", "operation") if item.get(field)), "")
        name = item.get("name") or form.removesuffix("_call")
        conversation.add_call(call_id, name, item.get(field), (FIELD, index, field), _container(item) or caller)
    elif form == "reasoning":
        conversation.add_reply(index)
    elif form == "additional_tools":
        conversation.tools += tool_names(item)
    else:
        if form == "compaction":
            conversation.compactions += 1
        anthropic.read(conversation, index, item)  # words look the same


def tool_names(body: Json) -> list[str]:
    names = []
    for _, tool in objects(body.get("tools")):
        if not _container(tool):
            names.append(str(tool.get("name") or tool.get("type")))
            names += tool_names(tool)  # those of a namespace
    return names


def with_words(message: Json, words: str) -> Json:
    if isinstance(message.get("content"), list):
        return message | {"content": [*message["content"], {"type": "input_text", "text": words}]}
    return anthropic.with_words(message, words)


def _texts(path: Path, output: Any) -> Iterator[tuple[Path, str]]:
    yield from anthropic.texts(path, output)
    for position, streams in objects(output):
        for name in "stdout", "stderr":
            if "type" not in streams and isinstance(streams.get(name), str):
                yield (*path, position, name), streams[name]


def _container(shell: Json) -> Json | None:
    """The provider's container that a shell runs in: the model saw its output there, and our CLI is not in it."""
    place = shell.get("environment")
    return place if isinstance(place, dict) and str(place.get("type")).startswith("container") else None
