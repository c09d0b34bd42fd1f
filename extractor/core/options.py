"""What a caller asks of one reduction. All of it is part of the cache key."""

from typing import NamedTuple

from extractor.core import patterns
from extractor.core.call import Call
from extractor.errors import UsageError

SHELL_ROUTE = "extractor expand {handle} --lines A-B"


class Context(NamedTuple):
    """Why an agent made a call. A model reads it as the goal; the built-in writer takes it only as a hint."""

    task: str = ""  # what the user asked for
    said: str = ""  # what the agent last said
    call: str = ""  # the call's description or arguments

    @property
    def text(self) -> str:
        return "\n".join(part for part in self if part)


class Options(NamedTuple):
    goal: str = ""  # what the reader asked of this output; it narrows the result
    call: Call = Call()
    budget: int | None = None
    keep: tuple[str, ...] = ()
    program: str | None = None
    markers: bool = True
    rewrite: bool = False
    route: str = SHELL_ROUTE  # how the reader gets cut text back; empty if there is no way
    context: Context = Context()
    trigger: int | None = None  # an output up to this size passes unchanged; by default `limits` says

    def validate(self, model: str | None = None) -> None:
        if self.rewrite and not (self.program or model):
            raise UsageError("rewrite needs a program or a model")
        if self.budget is not None and (type(self.budget) is not int or self.budget < 1):
            raise UsageError(f"the budget must be a whole number of tokens, 1 or more, not {self.budget!r}")
        if not all(isinstance(text, str) for text in (self.goal, self.program or "", *self.keep)):
            raise UsageError("goal, program and keep must be text")
        for pattern in self.keep:
            patterns.compiled(pattern)
