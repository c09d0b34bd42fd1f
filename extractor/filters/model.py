"""The model writer: a stored filter if one fits; if not, a model's, which is then stored.

Every large output comes here, also with no model set, so the sandbox and the prompt are imported only when used.
"""

import math
import threading
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import TYPE_CHECKING

from extractor import kinds
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.core.tokens import estimate
from extractor.errors import StoreError, UsageError
from extractor.filters import library, shape
from extractor.filters.entry import Entry, read_folder
from extractor.filters.lease import lease, wait_for
from extractor.filters.library import Library
from extractor.filters.spending import Allowance, Prices
from extractor.store import Store

if TYPE_CHECKING:
    from extractor.filters.author import Written

DEADLINE = 30.0
_NEVER_STORED = ("source", "prose")  # what matters in these differs from one file to the next, whatever their shape
_MOST_LEARNING = 2  # at once in a process; each holds an output in memory
_learning = threading.Semaphore(_MOST_LEARNING)


class ModelWriter:
    def __init__(
        self, model: str | None, store: Store, namespace: str = "", folder: str = "", spend_cap: float = 1.0
    ) -> None:
        if model:
            from extractor.filters import providers

            providers.check(model)
        if not isinstance(spend_cap, int | float) or math.isnan(spend_cap) or spend_cap < 0:
            raise UsageError(f"the spending cap must be dollars a day, 0 or more, not {spend_cap!r}")
        self.model, self.store, self.namespace, self.spend_cap = model or "", store, namespace, spend_cap
        self.deadline = DEADLINE
        self._prices = Prices.configured() if model else Prices()
        self._team = read_folder(folder) if folder else []
        # What a result's key needs of the team's folder: its content, wherever it is checked out.
        self.edition = sha256(b"".join(entry.pack() for entry in self._team)).hexdigest()
        self._learners: set[threading.Thread] = set()

    def write(self, output: Output, ask: Options) -> Proposal:
        """Waits for the model, if there is one and no stored filter serves."""
        kind = self._kind_if_any_hope(output, ask)
        try:
            return self._stored(output, ask, kind)
        except WriterFailed as error:
            if not self.model:
                raise
            failure = str(error)
        from extractor.filters.reuse import after

        try:
            return after(failure, self._from_model(output, ask, kind))
        except StoreError as error:
            raise WriterFailed(str(error)) from None

    def write_or_learn(self, output: Output, ask: Options, rereads: int) -> Proposal:
        """Never waits for a model. `rereads` is how often the result is expected to be sent again.

        The goal is dropped: it is a conversation's task, and a filter learned for it would serve no other.
        """
        general = ask._replace(goal="", rewrite=False)
        if self._kind_if_any_hope(output, general) != "log":
            raise WriterFailed("")
        from extractor.filters.baseline import Baseline, tokens

        try:
            proposal = self._stored(output, general, "log")
        except WriterFailed:
            if self.model:
                saving = self._prices.saving(Baseline.of(output, ask).size(), rereads)
                with suppress(StoreError):  # the request goes on, and nothing is spent that can't be counted
                    self._learn_if_it_pays(output, general, saving)
            raise
        if not any(_fits(entry, output, general) for entry in self._team) and (
            proposal.writer == "builtin" or tokens(output, proposal.spans) > Baseline.of(output, ask).size()
        ):
            raise WriterFailed("the stored filter kept more than the built-in writer")
        return proposal

    def wait(self) -> None:
        """Return when all background learning has ended."""
        for learner in list(self._learners):
            learner.join()

    def _kind_if_any_hope(self, output: Output, ask: Options) -> str:
        """With no model and no filter, all this writer costs is one read of the store."""
        with suppress(StoreError):
            if self.model or self._team or not Library(self.store, self.namespace, ask).is_empty():
                return kinds.kind_of(output, ask.call).NAME
        raise WriterFailed("")

    def _stored(self, output: Output, ask: Options, kind: str) -> Proposal:
        """The result of the first filter that fits and works: the team's, then pinned ones, then learned ones."""
        entries = [entry for entry in self._team if _fits(entry, output, ask)]
        if kind not in _NEVER_STORED:
            with suppress(StoreError):
                entries += Library(self.store, self.namespace, ask).fitting(shape.shape_of(output))
        if not entries:
            raise WriterFailed("")
        from extractor.filters import reuse

        return reuse.first_that_works(self.store, entries, output, ask, kind)

    def _from_model(self, output: Output, ask: Options, kind: str) -> Proposal:
        """Of those that miss together, one asks and the others run its filter."""
        if kind in _NEVER_STORED:
            return self._written(output, ask, kind).proposal
        name = Library(self.store, self.namespace, ask).name_of(shape.shape_of(output))
        deadline = time.monotonic() + self.deadline
        while not (proposal := self._learn_once(output, ask, kind, name)):
            if not wait_for(self.store, name, deadline):
                return self._after_another(output, ask, kind)
        return proposal

    def _learn_once(self, output: Output, ask: Options, kind: str, name: str) -> Proposal | None:
        """None if somebody else is asking for this shape's filter, or just has."""
        before = library.find(self.store, name)
        with lease(self.store, name) as held:
            if not held or library.find(self.store, name) != before:
                return None
            library.note_call(self.store, name)
            proposal, omits, is_blank = self._written(output, ask, kind)
            if not (before and before.state == "pinned"):
                form, goal = shape.dumps(shape.shape_of(output)), library.goal_of(ask)
                entry = Entry(name, proposal.program or "", goal, "", self.model, form, omits, ask.rewrite)
                state = "doubted" if is_blank else "learned"
                with suppress(StoreError):  # it is paid for, and still serves this output
                    library.save(self.store, entry._replace(namespace=self.namespace, state=state))
            return proposal

    def _written(self, output: Output, ask: Options, kind: str) -> "Written":
        from extractor.filters.author import Author

        return Author(self.model, self.store, self._prices).write(output, ask, kind, self.deadline)

    def _after_another(self, output: Output, ask: Options, kind: str) -> Proposal:
        try:
            return self._stored(output, ask, kind)
        except WriterFailed as failure:
            raise WriterFailed(str(failure) or "another call for this shape brought no filter") from None

    def _learn_if_it_pays(self, output: Output, ask: Options, saving: int) -> None:
        """A shape earns credit for what a filter would have saved, and is learned once that would have repaid a call.

        Shapes that come once never cost anything, and each further call for a shape needs twice the credit.
        """
        name = Library(self.store, self.namespace, ask).name_of(shape.shape_of(output))
        entry = library.find(self.store, name)
        if entry and entry.state == "pinned":
            return
        credit = library.tally(self.store, name, "credit", saving)
        usual, most = self._prices.of_learning(estimate(output.text))
        if credit < max(1, usual) << library.tally(self.store, name, "calls") or not _learning.acquire(blocking=False):
            return
        learner = threading.Thread(target=self._learn_in_background, args=(output, ask, name, most), daemon=True)
        self._learners.add(learner)
        learner.start()

    def _learn_in_background(self, output: Output, ask: Options, name: str, most: int) -> None:
        try:
            with Allowance(self.store).reserved(most, self.spend_cap) as allowed:
                if allowed:
                    self._learn_once(output, ask, "log", name)
        except (WriterFailed, StoreError) as failure:
            import logging

            # No result will carry this reason. What follows its colon may quote the output.
            logging.getLogger("extractor").warning("no filter was learned: %s", str(failure).partition(":")[0])
        finally:
            _learning.release()
            self._learners.discard(threading.current_thread())


def _fits(entry: Entry, output: Output, ask: Options) -> bool:
    asked = (entry.goal, entry.rewrite) == (library.goal_of(ask), ask.rewrite)
    named = not entry.command or fnmatchcase(ask.call.command, entry.command)
    return asked and named and (not entry.shape or shape.fit(shape.shape_of(output), entry.shape, entry.goal) > 0)
