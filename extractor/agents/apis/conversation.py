"""A request as the gateway sees it, whatever its format: its texts in order, each tool result with its call."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from extractor.agents import calls, words
from extractor.core.call import Call

Json = dict[str, Any]
Path = tuple[str | int, ...]

_FOLLOW_UP = 80  # guess: characters. A shorter message, such as "yes, go on", means little without the task before it
_FILE_NAME = r"(?<![\w.-])[\w-][\w.-]*\.[A-Za-z]\w{0,5}\b(?![/(])"
_LONGEST_TASK = 4000  # limit: characters of a task that stay when more words are added
_OPENING = 400  # guess: characters
_DEEPEST = 4  # limit: levels of arguments


class Api(Protocol):
    """A request format. A module with these names is one."""

    FIELD: str  # where a body holds its messages
    PROVIDER: str  # whose cache rules apply, unless the model's name says otherwise

    def recognise(self, body: Json) -> bool:
        """Whether the request has this format."""

    def read(self, conversation: "Conversation", index: int, message: Json) -> None:
        """Add one message's words, calls and results to the conversation."""

    def tool_names(self, body: Json) -> list[str]:
        """The tools that the request declares."""

    def with_words(self, message: Json, words: str) -> Json:
        """A copy of a user's message, with more text at its end."""


@dataclass
class ToolCall:
    name: str = ""  # empty if the call is not in the request
    arguments: Any = None  # as sent: an object, JSON text or free text
    path: Path = ()  # from the body to the arguments; empty if they can't be replaced
    said: str = ""  # the assistant's latest words before it, since the user's
    asked: str = ""  # the user's task
    by_program: bool = False  # the result goes to code that the model wrote, and the model never sees it

    @cached_property
    def parsed(self) -> Call:
        return calls.parse(self.name, self.arguments)

    @cached_property
    def files(self) -> frozenset[str]:
        """The names, without folders, of the files that it reads or writes. A script or a patch names them first."""
        first_lines = self.parsed.writes[:_OPENING].split("\n", 2)[:2]
        written = re.findall(_FILE_NAME, " ".join(first_lines))
        read = [re.split(r"[/\\]", path)[-1] for path in self.parsed.reads]
        return frozenset(written + read)


class Text(NamedTuple):
    """One text of a tool result, of its call's arguments, or of a message to the model."""

    path: Path  # from the body to the text
    text: str
    call_id: str
    call: ToolCall
    number: int  # counts the tool results of the request; for a message, it is the message's index
    part: int  # counts from 1 the texts that share a number
    compactions: int  # how many stand above it. The model sees nothing from before the last
    is_object: bool = False  # the request holds a JSON value there, which `text` spells
    role: Literal["result", "argument", "message"] = "result"
    within: Path = ()  # for an argument, whose `path` leads to all the arguments: from there to this one

    @property
    def message(self) -> int:
        return int(self.path[1])


class Conversation:
    def __init__(self, api: Api, model: str) -> None:
        self.api = api
        self.model = model
        self.results: list[Text] = []
        self.words: list[Text] = []  # what the user or the application wrote
        self.tools: list[str] = []  # the names that the request declares
        self.turns: list[int] = []  # the index of the message with which each reply of the model starts
        self.last_reply = -1  # the index of the last message from the model
        self.last_signed = -1  # and of the last with signed thinking that forbids a change before it
        self.compactions = self.result_count = 0
        self.clears = False  # the provider is asked to drop old tool results
        self.breakpoints: list[Json] | None = None  # once `blocks.breakpoints` has looked for them
        self._said = self._asked = self._task = ""
        self._task_turn = 0  # how many replies stand before the task
        self._calls: dict[str, ToolCall] = {}
        self.unanswered: dict[str, list[str]] = {}  # for a format without ids: by tool, the ids given to its calls

    def add_reply(self, index: int) -> None:
        if not self.turns or index > self.last_reply + 1:
            self.turns.append(index)
        self.last_reply = index

    def add_call(self, call_id: Any, name: Any, arguments: Any, path: Path, caller: Any = None) -> None:
        # A copy, so that we notice when an application edits an old call in place.
        arguments = arguments.copy() if isinstance(arguments, dict) else arguments
        by_program = caller is not None and is_program(caller)
        self._calls[str(call_id)] = ToolCall(str(name or ""), arguments, path, self._said, self._asked, by_program)

    def add_result(self, call_id: Any, contents: Iterable[tuple[Path, Any]]) -> None:
        """One result, which a marker counts as one however many texts or JSON values it has."""
        call_id = str(call_id)
        call = self._calls.get(call_id) or ToolCall(said=self._said, asked=self._asked)
        if call.by_program:
            return
        self.result_count += 1
        for part, (path, content) in enumerate(contents, 1):
            is_object = not isinstance(content, str)
            text = _spelled(content) if is_object else content
            if text or not is_object:
                result = Text(path, text, call_id, call, self.result_count, part, self.compactions, is_object)
                self.results.append(result)

    def add_words(self, role: Any, path: Path, text: Any) -> None:
        if not text or not isinstance(text, str):
            return
        if role == "assistant":
            self._said = words.without_blocks(text) or self._said
            return
        if role == "user" and (own := words.of_user(text)):
            self._add_request(own)
        if path:
            message = int(path[1])
            follows_part = self.words and self.words[-1].number == message
            part = self.words[-1].part + 1 if follows_part else 1
            self.words.append(Text(path, text, "", _NO_CALL, message, part, self.compactions, role="message"))

    def _add_request(self, request: str) -> None:
        self._said = ""
        if self._task and self._task_turn == len(self.turns):  # another part of the same request
            self._task = self._asked = f"{self._task[:_LONGEST_TASK]}\n{request}"
        elif self._task and len(request) < _FOLLOW_UP:
            self._asked = f"{self._task[:_LONGEST_TASK]}\n{request}"
        else:
            self._task = self._asked = request
            self._task_turn = len(self.turns)

    def is_new(self, text: Text) -> bool:
        """Whether the model has yet to answer it."""
        return text.message > self.last_reply

    def is_sealed(self, text: Text) -> bool:
        """Whether signed thinking follows it, so that the provider would refuse a change."""
        return text.message < self.last_signed


_NO_CALL = ToolCall()


def arguments_of(result: Text) -> Iterator[Text]:
    """The texts of several lines that the model wrote into the result's call, such as files, scripts and edits."""
    waiting: list[tuple[Path, Any]] = [((), calls.fields_of(result.call.arguments))]
    for within, value in waiting:
        if isinstance(value, str) and "\n" in value:
            path = result.call.path or result.path
            yield result._replace(path=path, text=value, is_object=False, role="argument", within=within)
        elif isinstance(value, dict | list) and len(within) < _DEEPEST:
            members = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [((*within, key), inner) for key, inner in members]


def objects(items: Any) -> list[tuple[int, Json]]:
    """The objects of a list, with their indexes. Anything else in a request is not ours to judge."""
    if not isinstance(items, list):
        return []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def fields(item: Any) -> Json:
    """An object, or the fields of an SDK's object that an application passed on. Empty for anything else."""
    if isinstance(item, dict):
        return item
    return dict(item.model_dump(exclude_none=True)) if hasattr(item, "model_dump") else {}


def listed(items: Any) -> list[Any]:
    return items if isinstance(items, list) else []


def is_program(caller: Any) -> bool:
    return isinstance(caller, dict) and caller.get("type") != "direct"


def _spelled(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False) if isinstance(value, dict | list) else ""
    except (TypeError, ValueError, RecursionError):
        return ""
