"""The model under test, live or recorded, and what became of the filters that it was asked for."""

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
        self.case = ""  # names the files for the next request
        self.attempts: list[Attempt] = []
        self.unanswered: list[str] = []

    def reduce(
        self, case: str, store: Path, output: bytes, goal: str, command: str, budget: int | None = None
    ) -> Attempt:
        """`store` is empty, so that the model is asked."""
        self.case = case
        reducer = Reducer(store, self.name)
        result = reducer.reduce(output, goal, command, budget)
        self.attempts.append(Attempt(result, len(paid_calls(reducer))))
        return self.attempts[-1]

    def answer(self, body: Body) -> str | None:
        """The recorded reply. If there is none, what was asked is written to the folder of prompts."""
        first, *later = (message["content"] for message in body["messages"])
        name = f"{self.case}.repair.md" if later else f"{self.case}.md"
        if self._replies and (self._replies / name).is_file():
            return (self._replies / name).read_text(encoding="utf-8")
        self.unanswered.append(name)
        if self._prompts:
            text = "{}\n\n# Your reply\n\n{}\n\n# The next message\n\n{}\n".format(first, *later) if later else first
            self._prompts.mkdir(parents=True, exist_ok=True)
            (self._prompts / name).write_bytes(text.encode())
        return None


def paid_calls(reducer: Reducer) -> list[ledger.Event]:
    """An event with no prompt tokens only records why no filter came of a call."""
    return [event for event in ledger.events(reducer.store) if event.action == "model" and event.before]
