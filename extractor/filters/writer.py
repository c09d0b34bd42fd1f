"""The writer that every entry point uses. It chooses the filter for one output, from these in order:

1. the caller's own;
2. a stored one for this very goal;
3. one that a model writes now, if a model is named and the result would otherwise be large;
4. a stored one for this format: a team's, a learned one or a shipped one.

Every large output comes here, so the sandbox, the guard and the prompt are imported only when they are used.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from extractor import pipeline
from extractor.core.job import Job
from extractor.core.proposal import Declined, Proposal, both_reasons
from extractor.errors import StoreError
from extractor.filters import library, matching, shipped
from extractor.filters.entry import Entry
from extractor.store import Store

if TYPE_CHECKING:
    from extractor.filters.model import Model

_MOST_TRIED = 3  # limit: stored filters that are run on one output


class Filters(NamedTuple):
    """The stored filters that serve one namespace, and the model that writes more."""

    store: Store
    namespace: str
    operator: str  # the namespace of whoever runs the gateway, whose learned filters serve its callers too
    team: Sequence[Entry]
    model: "Model | None"

    @property
    def edition(self) -> str:
        """A digest of the team's filters, which is the same wherever their folder is checked out."""
        return sha256(b"".join(entry.pack() for entry in self.team)).hexdigest()

    def candidates(self, job: Job) -> list[Entry]:
        """The filters that may fit the output, in the order in which they are tried."""
        rewrite = bool(job.options.rewrite)
        found = []
        for goal in dict.fromkeys([library.goal_of(job.options), ""]):
            found += [entry for entry in self.team if entry.goal == goal]
            for namespace in dict.fromkeys([self.namespace, self.operator]):
                with suppress(StoreError):
                    found += library.Library(self.store, namespace, goal, rewrite).entries()
        if not job.outcome.is_ci_job:  # which holds many tools' outputs, and is ranked as a whole
            found += shipped.fitting(job.output.text, job.options, self.store)
        return [entry for entry in found if entry.rewrite == rewrite and entry.state != "disabled"]


class FilterWriter:
    """The Writer for one output. It caches its answer, so the gateway can call it early, beside other writers."""

    def __init__(
        self, filters: Filters, model: "Model | None" = None, deadline: float = math.inf, occasion: str = ""
    ) -> None:
        """`deadline` is a time.monotonic() by which the model must have replied. For `occasion`, see `Asker`."""
        self._filters = filters
        self._model = model
        self._deadline = deadline
        self._occasion = occasion
        self._answer: Proposal | Declined | None = None
        self._runs: list[tuple[Entry, bool]] = []  # learned filters that ran on their own tool's output, and if in vain
        self.is_final = True  # False if an outage had a part in the answer, so that the next call may do better

    def __call__(self, job: Job) -> Proposal | Declined:
        if self._answer is None:
            self._answer = self._choose(job)
        return self._answer

    def count(self, job: Job, proposal: Proposal) -> Proposal:
        """Count the learned filters' runs, and return the proposal with `filter_gain` set.

        The gain is the number of tokens that the filter saves over the built-in writer.
        """
        for entry, has_missed in self._runs:
            with suppress(StoreError):  # bookkeeping never costs a result
                library.note_run(self._filters.store, entry, has_missed)
        self._runs.clear()
        if not proposal.filter_kind or proposal.rewritten is not None:
            return proposal
        builtin = pipeline.cost(job.output, pipeline.propose(job))
        return proposal._replace(filter_gain=round(builtin - pipeline.cost(job.output, proposal)))

    def _choose(self, job: Job) -> Proposal | Declined:
        if job.options.program is not None:
            return self._noted(_supplied(job))
        stored = self._stored(job)
        if not self._model or (isinstance(stored, Proposal) and stored.is_for_reader):
            return stored
        from extractor.filters import per_output

        if not per_output.is_worth_asking(job, stored):
            return stored
        deadline = min(self._deadline, time.monotonic() + self._model.seconds)
        asker = per_output.Asker(self._model, deadline, self._occasion)
        fresh = self._noted(per_output.write(job, asker, self._filters.store, self._filters.namespace))
        chosen = fresh if isinstance(fresh, Proposal) else stored
        return _with_reason(chosen, both_reasons(stored.reason, fresh.reason))

    def _stored(self, job: Job) -> Proposal | Declined:
        """The answer of the first stored filter that works, with the reasons why earlier ones were passed over."""
        reasons, tried = "", 0
        for entry in self._filters.candidates(job):
            fit = matching.fit(entry, job)
            if fit == "none" or tried == _MOST_TRIED:
                continue
            if fit == "program only":
                answer: Proposal | Declined = Declined("the output has none of its signs and not its shape")
            elif entry.state == "retired":
                answer = Declined("it is retired, as it kept failing")
            else:
                tried += 1
                answer = self._run(job, entry, fit)
            if isinstance(answer, Proposal):
                return _with_reason(answer, both_reasons(reasons, answer.reason))
            if answer.reason:
                reasons = both_reasons(reasons, f"passed over filter {entry.name}, as {answer.reason}")
        return Declined(reasons)

    def _run(self, job: Job, entry: Entry, fit: matching.Fit) -> Proposal | Declined:
        from extractor.filters import reuse

        answer = self._noted(reuse.write(job, entry))
        is_idle = answer is reuse.DROPS_NOTHING  # which is no failure: this run may have had nothing routine in it
        if entry.kind == "learned" and fit == "own" and not is_idle:
            self._runs.append((entry, isinstance(answer, Declined) and not answer.may_pass))
        if is_idle and entry.kind == "shipped":
            return Declined()
        return answer

    def _noted(self, answer: Proposal | Declined) -> Proposal | Declined:
        if isinstance(answer, Declined) and answer.may_pass:
            self.is_final = False
        return answer


def _supplied(job: Job) -> Proposal | Declined:
    from extractor.filters import program

    answer = program.write(job)
    if isinstance(answer, Declined):
        return answer
    return answer._replace(is_for_reader=True, filter_kind="supplied")


def _with_reason(answer: Proposal | Declined, reason: str) -> Proposal | Declined:
    if isinstance(answer, Declined):
        return Declined(reason)
    return answer._replace(reason=reason or None)
