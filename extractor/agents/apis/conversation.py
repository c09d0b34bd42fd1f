"""A request as the policy sees it, whatever its format: tool results in order, each with its call."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.agents import calls
from extractor.core.call import Call

Path = tuple[str | int, ...]
TEXT_BLOCKS = ("text", "input_text", "output_text")

_HOSTS_WORDS = ("<system-reminder>", "<environment_details>", "<environment_context>")


class ToolCall(NamedTuple):
    name: str = ""  # empty if the call is not in the request
    arguments: Any = None  # as sent: an object, JSON text or free text
    said: str = ""  # the assistant's latest words before it, since the user's
    asked: str = ""  # the user's latest words
    by_program: bool = False  # the result goes to code that the model wrote, and the model never sees it

    def parsed(self) -> Call:
        return calls.parse(self.name, self.arguments)


class ToolResult(NamedTuple):
    """One text of a tool result. A result with several text blocks gives several."""

    path: Path  # from the body to the text
    text: str
    call_id: str
    call: ToolCall
    number: int  # counts the tool results of the request

    @property
    def message(self) -> int:
        return int(self.path[1])


class Conversation:
    def __init__(self, field: str) -> None:
        self.field = field  # where the body holds its messages
        self.results: list[ToolResult] = []
        self.tools: list[str] = []  # the names that the request declares
        self.last_reply = -1  # the index of the last message from the model
        self.last_signed = -1  # and of the last with signed thinking
        self.clears = False  # the provider is asked to drop old tool results
        self.said = self.asked = ""
        self._calls: dict[str, ToolCall] = {}
        self._count = 0

    def add_call(self, call_id: Any, name: Any, arguments: Any, caller: Any = None) -> None:
        # A copy, so that we notice when an application edits an old call in place.
        arguments = arguments.copy() if isinstance(arguments, dict) else arguments
        by_program = caller is not None and _is_program(caller)
        self._calls[str(call_id)] = ToolCall(str(name or ""), arguments, self.said, self.asked, by_program)

    def add_result(self, call_id: Any, path: Path, content: Any, caller: Any = None) -> None:
        """One result, which a marker counts as one however many texts it has."""
        call = self._calls.get(call_id := str(call_id)) or ToolCall(said=self.said, asked=self.asked)
        if call.by_program or (caller is not None and _is_program(caller)):
            return
        self._count += 1
        if isinstance(content, str):
            self.results.append(ToolResult(path, content, call_id, call, self._count))
        else:
            self.results += [
                ToolResult(path + rest, text, call_id, call, self._count) for rest, text in _texts(content)
            ]

    def add_words(self, role: Any, words: Any) -> None:
        if not words or not isinstance(words, str):
            return
        if role == "assistant":
            self.said = words
        elif role == "user" and not words.startswith(_HOSTS_WORDS):
            self.said, self.asked = "", words

    def is_new(self, result: ToolResult) -> bool:
        """Whether the model has yet to answer it."""
        return result.message > self.last_reply

    def is_sealed(self, result: ToolResult) -> bool:
        """Whether signed thinking follows it, so that the provider would refuse a change."""
        return result.message < self.last_signed


def objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    """The objects of a list, with their indexes. Anything else in a request is not ours to judge."""
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def replies(items: Any) -> list[tuple[int, dict[str, Any]]]:
    """The same, and also the model's own words and calls where an application has passed on the SDK's objects."""
    if not isinstance(items, list):
        return []
    return [(index, item if isinstance(item, dict) else dumped(item)) for index, item in enumerate(items)]


def dumped(item: Any) -> dict[str, Any]:
    """An SDK object's fields. Empty for anything else, and for a result, which we could not replace."""
    fields: dict[str, Any] = item.model_dump() if hasattr(item, "model_dump") else {}
    is_result = str(fields.get("type")).endswith(("_result", "_output"))
    return fields if fields.get("role") in (None, "assistant") and not is_result else {}


def _texts(content: Any) -> Iterator[tuple[Path, str]]:
    """Those of text blocks, and the two streams of a Responses shell."""
    for index, block in objects(content):
        for name in ("text",) if block.get("type") in TEXT_BLOCKS else ("stdout", "stderr") * ("type" not in block):
            if isinstance(block.get(name), str):
                yield (index, name), block[name]


def _is_program(caller: Any) -> bool:
    return isinstance(caller, dict) and caller.get("type") != "direct"
