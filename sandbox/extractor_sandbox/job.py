"""What the caller and the worker agree on: a job, its limits and the ways it can end."""

from typing import Literal, NamedTuple

Fault = Literal["syntax", "error", "forbidden", "time", "memory", "output", "crash"]
Kept = bytes | list[int]  # OUTPUT: a text, or increasing indexes of lines

LONGEST_PROGRAM = 100_000  # limit, in characters


class Job(NamedTuple):
    program: str
    text: bytes
    goal: str
    seconds: float

    @property
    def memory(self) -> int:
        """Room for the text, its lines and a parsed copy."""
        return (128 << 20) + 16 * len(self.text)


class Failed(Exception):
    """The filter gave no OUTPUT. `fault` is the kind of failure; the message is enough to repair it by."""

    def __init__(self, fault: Fault, message: str) -> None:
        # A filter chooses the words of its exception, and they end up on a terminal.
        super().__init__("".join(character if character.isprintable() else " " for character in message))
        self.fault = fault

    @classmethod
    def out_of_time(cls, job: Job) -> "Failed":
        return cls("time", f"it was stopped at its time limit of {job.seconds:.1f} s")

    @classmethod
    def out_of_memory(cls, job: Job) -> "Failed":
        return cls("memory", f"it was stopped at its memory limit of {job.memory >> 20} MB")
