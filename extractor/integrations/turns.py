"""Reads what the user and the agent have said and called in the current task, for a hook that sees one output."""

import json
import mmap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from extractor.agents import hosts

Json = dict[str, Any]


class Turn(NamedTuple):
    role: str  # "user" or "assistant"
    text: str
    calls: list[tuple[str, Any]]  # the name and the arguments of each tool that it calls
    id: str = ""  # if a transcript may hold several versions of it


class Task(NamedTuple):
    request: str  # the user's latest message
    said: str  # the agent's latest words since then
    calls: list[tuple[str, Any]]  # its calls since then, the latest first


def of_messages(messages: list[Json]) -> Task:
    """The task in the messages that one of our plugins sends, which have the fields of a Turn."""
    return _task(Turn(**message) for message in reversed(messages))


def of_transcript(host: hosts.Host, path: str) -> Task:
    """The task at the end of an agent's transcript. It is empty if the file can't be read."""
    return _task(_turns(path, *_READERS[host.name]))


def _task(newest_first: Iterable[Turn]) -> Task:
    said = ""
    calls: list[tuple[str, Any]] = []
    seen = set()
    for turn in newest_first:
        if turn.id and turn.id in seen:
            continue
        seen.add(turn.id)
        if turn.role == "user" and turn.text:
            return Task(turn.text, said, calls)
        if turn.role == "assistant":
            said = said or turn.text
            calls += reversed(turn.calls)
    return Task("", said, calls)


def _turns(path: str, read: Callable[[Json], Turn | None], *signs: bytes) -> Iterator[Turn]:
    """The turns of a file of JSON Lines, the newest first. Only lines that have one of the signs are parsed."""
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        end = len(text)
        while end > 0:
            start = text.rfind(b"\n", 0, end) + 1
            line = text[start:end]
            end = start - 1
            if any(sign in line for sign in signs):
                # The last line may be half written, and a newer agent may write other fields.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    if turn := read(json.loads(line)):
                        yield turn


def _words(content: Any) -> str:
    """The text of a message, without the blocks that an agent adds in tags, such as <environment_context>."""
    texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
    return "\n".join(text for text in texts if text and not text.startswith(("<", "# AGENTS.md")))


def _claude(line: Json) -> Turn | None:
    if line.get("isMeta"):
        return None
    content = line["message"]["content"]
    blocks = content if isinstance(content, list) else []
    calls = [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
    return Turn(line["type"], _words(content), calls)


def _codex(line: Json) -> Turn | None:
    item = line["payload"]
    if item["type"] in ("custom_tool_call", "function_call"):
        return Turn("assistant", "", [(item["name"], item.get("input") or item["arguments"])])
    return Turn(item["role"], _words(item["content"]), [])


def _gemini(line: Json) -> Turn | None:
    role = "assistant" if line["type"] == "gemini" else line["type"]
    calls = [(call["name"], call["args"]) for call in line.get("toolCalls", [])]
    return Turn(role, _words(line["content"]), calls, line["id"])


def _copilot(line: Json) -> Turn | None:
    role = line["type"].removesuffix(".message")
    calls = [(call["name"], call["arguments"]) for call in line["data"].get("toolRequests", [])]
    return Turn(role, _words(line["data"]["content"]), calls)


_READERS: dict[str, tuple[Callable[[Json], Turn | None], *tuple[bytes, ...]]] = {
    "claude": (_claude, b'"message"'),
    "codex": (_codex, b'"message"', b'_call"'),
    "gemini": (_gemini, b'"content"'),
    "copilot": (_copilot, b'.message"'),
}
