"""An output and the facts about it, such as its syntax and whether the run failed.

The facts are found once, before a writer picks what to keep. Writers read them and don't work them out again."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from extractor.core.limits import Limit
from extractor.core.options import Options
from extractor.core.outcome import Outcome
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, Span

Syntax = Literal["json", "diff", "table", "xml", "html", "source", "prose", "lines"]


class Job(NamedTuple):
    output: Output
    options: Options
    syntax: Syntax
    outcome: Outcome
    limit: Limit  # a budget's is less the closing marker
    pinned: Sequence[int] = ()  # lines that will be kept whoever chooses; a writer counts them against its limit
    pinned_spans: Sequence[Span] = ()  # what is kept of them
    memory: dict[object, Proposal] | None = None  # the built-in writer's proposals, so that none is made twice

    @property
    def is_document(self) -> bool:
        """Whether the output is source code or prose, in which no line is routine."""
        return self.syntax in ("source", "prose")


# A filter, or whatever chooses one.
Writer = Callable[[Job], Proposal | Declined]
