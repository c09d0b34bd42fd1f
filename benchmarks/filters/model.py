"""The model under test, live or recorded, and what became of the filters that it was asked for."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.replay import Body
from extractor import Reducer, Result
from extractor.store import ledger

RECORDED = "openai:recorded"


class Attempt(NamedTuple):
    result: Result[Any]
    replies: int

    @property
    def accepted(self) -> bool:
        return self.result.writer == "model"

    @property
    def outcome(self) -> str:
        if self.accepted:
            return "accepted" if self.replies == 1 else "repaired"
        return " ".join(str(self.result.reason).split()).replace("|", "/")[:120] if self.replies else "no reply"


class Model:
    def __init__(self, name: str = RECORDED, replies: Path | None = None, prompts: Path | None = None) -> None:
        self.name, self._replies, self._prompts = name, replies, prompts
        self.case = ""  # names the files for the next request; if empty, the start of the prompt's last command does
        self.attempts: list[Attempt] = []
        self.unanswered: list[str] = []

    def reduce(self, case: str, store: Path, output: bytes, goal: str = "", command: str = "") -> Attempt:
        """`store` is empty, so that the model is asked."""
        self.case = case
        reducer = Reducer(store, self.name)
        self.attempts.append(Attempt(reducer.reduce(output, goal, command), len(paid_calls(reducer))))
        return self.attempts[-1]

    def answer(self, body: Body) -> str | None:
        """The recorded reply. If there is none, what was asked is written to the folder of prompts."""
        first, *later = (message["content"] for message in body["messages"])
        commands = re.findall(r'(?m)^The output of "(.*?)": ', first) or ["unknown"]
        case = self.case or re.sub(r"[^\w-]", "_", "-".join(commands[-1].split()[:3]))
        name = f"{case}.repair.md" if later else f"{case}.md"
        if self._replies and (self._replies / name).is_file():
            return (self._replies / name).read_text(encoding="utf-8")
        self.unanswered.append(name)
        if self._prompts:
            text = "{}\n\n# Your reply\n\n{}\n\n# The next message\n\n{}\n".format(first, *later) if later else first
            self._prompts.mkdir(parents=True, exist_ok=True)
            (self._prompts / name).write_bytes(text.encode())
        return None


def paid_calls(reducer: Reducer) -> list[ledger.Event]:
    """An event with no prompt tokens only records why learning failed."""
    return [event for event in ledger.events(reducer.store) if event.action == "model" and event.before]
