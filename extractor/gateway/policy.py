"""What a caller asks of the gateway, and what it gets back."""

import os
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from extractor.core.call import Call
from extractor.errors import UsageError

CHOICES = {"history": ("keep", "prune", "summarize"), "repeats": ("results", "all")}
MODEL_WAIT = 15  # guess: seconds that leave room for a filter and its repair, also through an agent that starts slowly
_LONGEST_WAIT = 1e6  # limit: seconds


class Policy(NamedTuple):
    """The gateway's settings. They apply to new outputs, and never change what was sent before."""

    history: str = "keep"  # "prune" also reduces old outputs and calls; "summarize" also replaces the oldest turns
    context_limit: int | None = None  # tokens; past it a request is pruned or summarised, whatever that costs
    include: Sequence[str] = ()  # tools or commands, by name or pattern; if given, only these are reduced
    exclude: Sequence[str] = ()
    budget: int | None = None  # tokens for one output, unless it is a file's text
    min_output: int | None = None  # tokens; a smaller output loses only lines that are already visible
    min_request: int = 0  # tokens; outputs that arrive while the request is smaller stay whole
    shell_route: bool | None = None  # whether `extractor expand` works in the agent's shell; default: local store
    cache: bool = False  # put cache breakpoints in a request that has none
    repeats: str = "results"  # "all" also cuts lines that a message to the model repeats from an earlier one
    model_wait: float | None = None  # seconds for which a request waits for its filters; default: EXTRACTOR_MODEL_WAIT

    def check(self, model: str | None = "") -> None:
        """Raises UsageError. `model` is None if it is known that there is none."""
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if self.context_limit is not None and self.history == "keep":
            raise UsageError("context_limit needs history='prune' or 'summarize'")
        if self.history == "summarize" and (self.context_limit is None or model is None):
            raise UsageError("history='summarize' needs a context_limit and a model")
        for name, least in ("context_limit", 1), ("budget", 1), ("min_output", 0), ("min_request", 0):
            value = getattr(self, name)
            if value is not None and (type(value) is not int or value < least):
                raise UsageError(f"{name} must be a whole number of tokens, {least} or more, not {value!r}")
        for name in "include", "exclude":
            if isinstance(getattr(self, name), str):
                raise UsageError(f"{name} takes a list of tools or commands, not one string")
        self.seconds_to_wait()

    def seconds_to_wait(self) -> float:
        """How long one request may wait for the model, for all of its outputs together. With 0 it never asks."""
        setting: float | str | None = self.model_wait
        if setting is None:
            setting = os.environ.get("EXTRACTOR_MODEL_WAIT") or MODEL_WAIT
        with suppress(TypeError, ValueError):
            if 0 <= float(setting) < _LONGEST_WAIT:
                return float(setting)
        raise UsageError(f"model_wait (EXTRACTOR_MODEL_WAIT) must be a number of seconds, 0 or more, not {setting!r}")

    def covers(self, call: Call) -> bool:
        """Whether `include` and `exclude` let the call's output be reduced."""
        if not call.tool and not call.command:  # it is not in the request, so it may be any
            return not (self.include or self.exclude)
        included = not self.include or any(_names(pattern, call) for pattern in self.include)
        return included and not any(_names(pattern, call) for pattern in self.exclude or ())


def _names(pattern: str, call: Call) -> bool:
    """Whether the pattern matches the tool, or a program in the command and some of its arguments: `git diff`."""
    if fnmatchcase(call.tool, pattern):
        return True
    program, *arguments = pattern.split() or [""]
    in_order = "*" + "".join(f" {argument}*" for argument in arguments)
    is_run = any(fnmatchcase(name, program) for name in call.programs)
    return is_run and fnmatchcase(call.command, in_order)


class ReducedRequest(NamedTuple):
    body: dict[str, Any]  # the argument itself if nothing changed
    first_saved: int = 0  # estimated tokens, in outputs decided by this call
    replayed_saved: int = 0  # and in outputs decided earlier
    # An unknown output before signed thinking was left whole. If the provider says that the history has changed,
    # it had been reduced by a store that is now lost: call once more, with builtin_only=True.
    can_retry: bool = False
    pruned: bool = False  # this is the first request with a batch of pruning, so it rewrites the prompt cache
