"""What a caller asks of the gateway, and what it gets back."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from extractor.core.limits import TRIGGER
from extractor.errors import UsageError


class Policy(NamedTuple):
    """Applies to outputs that are not decided yet. It never changes what was sent before."""

    history: str = "keep"  # "prune" also shrinks old outputs, in rare batches
    context_limit: int | None = None  # tokens; pruning acts before a request outgrows it, whatever that costs
    include: Sequence[str] = ()  # tool names or shell patterns; if given, only these tools are reduced
    exclude: Sequence[str] = ()
    budget: int | None = None  # tokens for one output
    min_output: int = TRIGGER  # tokens; a smaller output loses only lines that are already visible
    min_request: int = 0  # tokens; outputs that arrive while the request is smaller stay whole
    shell_route: bool | None = None  # whether `extractor expand` works in the agent's shell; default: local store

    def check(self) -> None:
        if self.history not in ("keep", "prune"):
            raise UsageError(f"history must be 'keep' or 'prune', not {self.history!r}")
        if self.context_limit is not None and self.history != "prune":
            raise UsageError("context_limit needs history='prune'")
        for name, least in ("context_limit", 1), ("budget", 1), ("min_output", 0), ("min_request", 0):
            value = getattr(self, name)
            if (value is not None or least == 0) and (type(value) is not int or value < least):
                raise UsageError(f"{name} must be a whole number of tokens, {least} or more, not {value!r}")
        for name in "include", "exclude":
            if isinstance(getattr(self, name), str):
                raise UsageError(f"{name} takes a list of tool names, not one string")

    @property
    def trigger(self) -> int:
        """A budget takes the place of the default trigger."""
        return max(self.budget or 0, 0 if self.budget and self.min_output == TRIGGER else self.min_output)

    def covers(self, tool: str) -> bool:
        if not tool:  # its call is not in the request, so it may be any
            return not (self.include or self.exclude)
        included = not self.include or any(fnmatchcase(tool, pattern) for pattern in self.include)
        return included and not any(fnmatchcase(tool, pattern) for pattern in self.exclude or ())


class Outcome(NamedTuple):
    body: dict[str, Any]  # the argument itself if nothing changed
    first_saved: int = 0  # estimated tokens, in outputs decided by this call
    replayed_saved: int = 0  # and in outputs decided earlier
    # An unknown output before signed thinking was left whole. If the provider says that the history has changed,
    # it had been reduced by a store that is now lost: call once more, with builtin_only=True.
    can_retry: bool = False
