"""One output and all that is judged of it before a writer chooses. Writers read these and judge nothing again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from extractor.core.call import Call
from extractor.core.limits import Limit
from extractor.core.options import Options
from extractor.core.outcome import Outcome
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, Span


class Job(NamedTuple):
    output: Output
    options: Options
    kind: "Kind"
    outcome: Outcome
    limit: Limit  # a budget's is less the closing marker
    pinned: Sequence[int] = ()  # lines that will be kept whoever chooses; a writer counts them against its limit
    pinned_spans: Sequence[Span] = ()  # what is kept of them
    judge: "Callable[[bytes, Options], Job] | None" = None  # for an output within this one, as in a JSON string

    @property
    def is_document(self) -> bool:
        """Whether the output is source code or prose, in which no line is routine."""
        return self.kind.NAME in ("source", "prose")


class Kind(Protocol):
    """A form of output. A module with these names is one. Spans are offsets into `job.output.text`."""

    NAME: str

    def recognise(self, output: Output, call: Call) -> bool:
        """Whether the output has this form."""

    def narrow(self, job: Job) -> Proposal | None:
        """The records that the goal singles out, within `limit.selected`; None if it singles out none."""

    def tidy(self, job: Job) -> Proposal | None:
        """All but what folds away or is known to be routine; None if that is over `limit.tidied`."""

    def select(self, job: Job) -> Proposal:
        """Whole records that give a true picture, within `limit.selected`."""


# A filter, or whatever chooses one.
Writer = Callable[[Job], Proposal | Declined]
