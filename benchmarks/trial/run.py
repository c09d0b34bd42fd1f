"""One run of a task: its conversation, its scratch folders, and each call that the agent makes."""

import json
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from unittest import mock

from benchmarks.bill import BREAKPOINT, DEFAULT_MODEL, Body
from benchmarks.replies import recorded_model, write_whole
from benchmarks.trial.task import Outcome, Record, Refused, definition_of, result_of
from benchmarks.trial.tasks import TASKS
from extractor import Reducer
from extractor.gateway.tool import expand_tool, handle_expand

ARMS = "plain", "builtin", "model"
SYSTEM = "You are an assistant who carries out the user's task with the tools given."
EXPAND = expand_tool("anthropic")
MODEL_SECONDS = 480  # a live model that answers through files needs minutes


@dataclass
class Run:
    """The state of a run. It is saved after each step, since each step is a new process."""

    folder: Path
    task: str
    arm: str
    vocabulary: str  # the folder in which tiktoken keeps its vocabulary, or "" for its default
    calls: list[Record] = field(default_factory=list)  # each with the tool's `result`, and what was `shown` of it
    requests: list[Body] = field(default_factory=list)  # as the provider would have got them, one for each turn
    model_calls: list[Record] = field(default_factory=list)
    answer: str | None = None  # None until the run is finished
    fault: str = ""  # what the task's check found wrong

    @classmethod
    def start(cls, trial: Path, task: str, arm: str) -> "Run":
        folder = trial / "runs" / secrets.token_hex(4)  # a name that doesn't tell the agent its arm
        for part in "work", "home":
            (folder / part).mkdir(parents=True)
        run = cls(folder, task, arm, os.environ.get("TIKTOKEN_CACHE_DIR", ""))
        set_up = TASKS[task].set_up
        with run._surroundings():
            if set_up:
                set_up()
            run._send()
        run._save()
        return run

    @classmethod
    def load(cls, folder: Path) -> "Run":
        return cls(folder, **json.loads((folder / "run.json").read_bytes()))

    def tools(self) -> list[Record]:
        """The definitions of the agent's tools. An agent with a shell has `extractor expand` instead of our tool."""
        task = TASKS[self.task]
        tools = [definition_of(tool) for tool in task.tools]
        if self.arm != "plain" and task.kind != "shell":
            tools.append(EXPAND)
        return tools

    def call(self, tool: str, arguments: Record, said: str) -> None:
        """Runs the tool, sends the conversation through extractor, and logs the call."""
        call: Record = {"tool": tool, "arguments": arguments, "said": said, "is_error": False}
        with self._surroundings():
            try:
                call["result"] = self._result(tool, arguments)
            except Refused as refusal:
                call.update(result=f"Error: {refusal}", is_error=True)
            self.calls.append(call)
            call["shown"] = self._send()["messages"][-1]["content"][0]["content"]
        self._save()

    def finish(self, answer: str) -> None:
        self.answer = answer
        with self._surroundings():
            self.fault = TASKS[self.task].check(Outcome(self.calls, answer))
        self._save()

    def _result(self, name: str, arguments: Record) -> str:
        if name == EXPAND["name"] and EXPAND in self.tools():
            return handle_expand(arguments, Reducer())
        for tool in TASKS[self.task].tools:
            if tool.__name__ == name:
                return result_of(tool, arguments)
        raise Refused(f"there is no tool called {name}")

    def _send(self) -> Body:
        """Builds the next request, reduces it as the arm requires, records it and returns it."""
        messages: list[Body] = [{"role": "user", "content": [{"type": "text", "text": TASKS[self.task].request}]}]
        for number, call in enumerate(self.calls):
            messages += _messages_of(call, f"{self.folder.name}_{number}")
        messages[-1]["content"][-1] |= BREAKPOINT
        system = [{"type": "text", "text": SYSTEM, **BREAKPOINT}]
        body = {
            "model": DEFAULT_MODEL,
            "max_tokens": 8192,
            "tools": self.tools(),
            "system": system,
            "messages": messages,
        }
        if self.arm != "plain":
            body = Reducer().reduce_request(body)
        self.requests.append(body)
        return body

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        """The run's own working folder, home, store and model, with none of the user's variables."""
        variables = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
            "HOME": str(self.folder / "home"),
            "LANG": "C.UTF-8",
            "EXTRACTOR_STORE": str(self.folder / "store"),
            "EXTRACTOR_MODEL_SECONDS": str(MODEL_SECONDS),
            "EXTRACTOR_MODEL_WAIT": str(MODEL_SECONDS),
        }
        if self.vocabulary:
            variables["TIKTOKEN_CACHE_DIR"] = self.vocabulary
        with ExitStack() as stack:
            stack.enter_context(mock.patch.dict(os.environ, variables, clear=True))
            stack.enter_context(chdir(self.folder / "work"))
            model_calls = []
            if self.arm == "model":
                prompts = self.folder.parents[1] / "prompts"
                model_calls = stack.enter_context(recorded_model(prompts, patience=MODEL_SECONDS - 10))
            yield
        self.model_calls += [call._asdict() for call in model_calls]

    def _save(self) -> None:
        state = asdict(self)
        del state["folder"]
        write_whole(self.folder / "run.json", json.dumps(state))


def _messages_of(call: Record, call_id: str) -> list[Body]:
    """The agent's message that makes the call, and the message with its whole result."""
    reply = [{"type": "tool_use", "id": call_id, "name": call["tool"], "input": call["arguments"]}]
    if call["said"]:
        reply.insert(0, {"type": "text", "text": call["said"]})
    result = {"type": "tool_result", "tool_use_id": call_id, "content": call["result"], "is_error": call["is_error"]}
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": [result]}]
