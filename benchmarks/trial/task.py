"""What a task is, and how its tools are described and called."""

import inspect
import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

Record = dict[str, Any]
Tool = Callable[..., Any]  # its name, docstring and signature are what the agent is shown

COMMAND_SECONDS = 60


class Refused(Exception):
    """A mistake in a tool call. The agent gets the message as the tool's result."""


class Outcome(NamedTuple):
    calls: list[Record]
    answer: str

    def arguments(self, tool: Tool) -> list[Record]:
        """The arguments of each successful call of this tool."""
        return [call["arguments"] for call in self.calls if call["tool"] == tool.__name__ and not call["is_error"]]

    def items(self, tool: Tool, name: str) -> list[Any]:
        """The items of a list argument, over all successful calls of this tool."""
        return [item for arguments in self.arguments(tool) for item in arguments[name]]


class Task(NamedTuple):
    """`set_up` and `check` run in the working folder. `check` says what is wrong, or returns "" if nothing is."""

    request: str
    tools: Sequence[Tool]
    check: Callable[[Outcome], str]
    set_up: Callable[[], None] | None = None

    @property
    def kind(self) -> str:
        return "shell" if bash in self.tools else "function-calling"


def bash(command: str) -> str:
    """Run a shell command in the project's folder. Each call starts a new shell."""
    try:
        done = shell(command)
    except subprocess.TimeoutExpired:
        raise Refused(f"the command was stopped after {COMMAND_SECONDS} seconds") from None
    if done.returncode:
        return f"Exit code {done.returncode}\n{done.stdout}"
    return done.stdout or "(no output)"


def shell(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["bash", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=COMMAND_SECONDS,
    )


def write_files(files: dict[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def definition_of(tool: Tool) -> Record:
    """The tool as an Anthropic request lists it."""
    return {"name": tool.__name__, "description": inspect.getdoc(tool), "input_schema": TypeAdapter(tool).json_schema()}


def result_of(tool: Tool, arguments: Record) -> str:
    """What the tool returns, as text. Raises Refused if the arguments are wrong."""
    try:
        result = TypeAdapter(tool).validate_json(json.dumps(arguments), strict=True)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise Refused("; ".join(faults[:5])) from None
    return result if isinstance(result, str) else json.dumps(result)


def find(records: list[Record], key: str, value: object) -> Record:
    """The record with this value, or else a refusal like an API's 404."""
    for record in records:
        if record[key] == value:
            return record
    raise Refused(f"not found: {key} {value!r}")


def difference(done: list[Any], wanted: list[Any]) -> str:
    """Says how the agent's actions differ from the right ones, or returns "" if only their order does."""
    if sorted(done) == sorted(wanted):
        return ""
    missed = [item for item in wanted if item not in done]
    extra = [item for item in done if done.count(item) > wanted.count(item)]
    return f"missed {len(missed)} of {len(wanted)} {missed[:3]}; {len(extra)} wrong or repeated {extra[:3]}"
