"""The writer that every entry point uses: the caller's filter, or a team's, a learned or a shipped one, or a model's.

Every large output comes here, so the sandbox and the prompt are imported only when they are used.
"""

import threading
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet

from extractor import pipeline
from extractor.core.job import Job, Writer
from extractor.core.options import Context, Options
from extractor.core.proposal import Declined, Proposal, both_reasons
from extractor.core.result import Result
from extractor.core.structure import is_json
from extractor.errors import StoreError
from extractor.filters import library, shape, shipped
from extractor.filters.entry import Entry, ends_of, read_folder, signs_in
from extractor.filters.lease import lease
from extractor.filters.library import Library
from extractor.kinds import keep
from extractor.prices import pricing
from extractor.store import Store, ledger

if TYPE_CHECKING:
    from extractor.filters.model import Model

Learning = Literal["now", "later", "never"]

_MOST_TRIED = 3  # limit: filters for one output
_SAMPLES = 3  # guess: outputs that the gateway learns a format from
_REPAID = 3  # guess: a filter saves a third, and as much of a format is to come as has been
_LARGEST_SAMPLE = 1 << 20  # limit, in bytes
_LONGEST_PROMPT = 30_000  # guess: tokens, with a repair


class Filters:
    """The filters of one namespace, and the model that writes more."""

    def __init__(self, model: str | None, store: Store, namespace: str, folder: str, spend_cap: float) -> None:
        self.model: Model | None = None
        if model:
            from extractor.filters import model as models

            self.model = models.Model(model, store, spend_cap)
        self._store, self._namespace = store, namespace
        self.team = read_folder(folder) if folder else []
        # What a result's key needs of the team's folder: its content, wherever it is checked out.
        self.edition = sha256(b"".join(entry.pack() for entry in self.team)).hexdigest()
        self._learners: WeakSet[threading.Thread] = WeakSet()

    def reduce(self, data: bytes, options: Options, handle: str | None) -> tuple[Result[bytes], bool]:
        """The result, and whether it is final: not if an outage had a part in it."""
        answers = []

        def write(job: Job) -> Proposal | Declined:
            answers.append(self._write("now", job))
            return answers[-1]

        result = pipeline.reduce(data, options, handle, write)
        return result, not any(isinstance(answer, Declined) and answer.may_pass for answer in answers)

    def writer(self, learning: Learning) -> Writer:
        """If no filter fits, the model is asked "now", or "later" with nobody waiting.

        "never" leaves out the learned filters too, so that the result is the same wherever it is made.
        """
        return partial(self._write, learning)

    def wait(self) -> None:
        """Return when all background learning has ended."""
        for learner in list(self._learners):
            learner.join()

    def _write(self, learning: Learning, job: Job) -> Proposal | Declined:
        if job.options.program is not None:
            from extractor.filters import program

            return program.write(job)
        answer, is_served = self._stored(job, learning != "never")
        if is_served or not self.model or learning == "never":
            return answer
        try:
            fresh = self._learn_now(self.model, job) if learning == "now" else self._collect(self.model, job)
        except StoreError as error:
            fresh = Declined(str(error), True)
        return _after(answer, fresh)

    def _stored(self, job: Job, with_learned: bool) -> tuple[Proposal | Declined, bool]:
        """The answer of the first filter that fits and gains, and whether the format has a filter that works."""
        entries = [entry for entry in self.team if _fits(entry, job)]
        if with_learned and not looks_like_file(job):
            with suppress(StoreError):
                entries += Library(self._store, self._namespace, job.options).fitting(job.output)
        entries += shipped.fitting(job.output.text, job.options, self._store, looks_like_file(job))
        answers: Proposal | Declined = Declined()
        is_served = False
        for entry in entries[:_MOST_TRIED]:
            from extractor.filters import reuse

            answer = reuse.write(job, entry)
            missed = isinstance(answer, Declined) and answer is not reuse.NO_GAIN
            if entry.state not in ("team", "shipped"):
                with suppress(StoreError):  # bookkeeping never costs a result
                    library.note_run(self._store, entry, missed)
            if isinstance(answer, Proposal):
                return _after(answers, answer), True
            is_served |= entry.state == "doubted" or not (missed or entry.state == "shipped")
            # A shipped filter that fails on an output is nothing that the user did, or can mend.
            reason = f"{answer.reason} (stored as {entry.name})" * (missed and entry.state != "shipped")
            answers = _after(answers, answer._replace(reason=reason))
        return answers, is_served

    def _learn_now(self, model: "Model", job: Job) -> Proposal | Declined:
        """Of the callers that miss together, one asks and the others run its filter."""
        if looks_like_file(job):
            return self._learn(model, [job], None)
        name = Library(self._store, self._namespace, job.options).name_of(job.output)
        before, deadline = library.find(self._store, name), time.monotonic() + model.seconds
        with lease(self._store, name, deadline) as held:
            if held and library.find(self._store, name) == before:
                return self._learn(model, [job], name)
        answer, is_served = self._stored(job, with_learned=True)
        return answer if is_served else Declined("another call for this format brought no filter", True)

    def _learn(self, model: "Model", jobs: list[Job], name: str | None) -> Proposal | Declined:
        """Ask for a filter and store it under the name. Returns its answer for the last output."""
        from extractor.filters import author, reuse

        draft = author.ask(model, jobs)
        if isinstance(draft, Declined):
            return draft
        if name:
            with suppress(StoreError):  # it is paid for, and still serves this output
                library.tally(self._store, name, "calls", 1)
                Library(self._store, self._namespace, jobs[0].options).add(name, draft.entry)
        answer = reuse.guarded(jobs[-1], draft.entry, draft.proposals[-1]._replace(writer="model"))
        return Declined("the filter did no better than the built-in writer") if answer is reuse.NO_GAIN else answer

    def _collect(self, model: "Model", job: Job) -> Declined:
        """A format is learned once the agent has paid three times as much to read it as a filter costs."""
        call, data = job.options.call, job.output.data
        is_printed = call.purpose == "run" or (call.purpose == "search" and is_json(job.output))
        is_all_data = looks_like_file(job) or job.kind.NAME == "table"  # no line of it is boilerplate
        if is_all_data or call.reads or not is_printed or len(data) > _LARGEST_SAMPLE:
            return Declined()
        store, name = self._store, Library(self._store, self._namespace, job.options).name_of(job.output)
        count, tokens = library.tally(store, name, "outputs", 1), keep.cost(job.output, pipeline.propose(job))
        store.put(f"sample:{name}:{count % _SAMPLES}", data)
        sent = library.tally(store, name, "sent", tokens)
        if count >= _SAMPLES and sent * pricing().input >= _REPAID * model.usual_cost():
            store.delete(f"tally:{name}:sent")
            store.delete(f"tally:{name}:outputs")
            samples = dict.fromkeys(store.values(f"sample:{name}:"))
            learner = threading.Thread(target=self._learn_later, args=(model, job, [*samples], name), daemon=True)
            learner.start()
            self._learners.add(learner)
        return Declined()

    def _learn_later(self, model: "Model", job: Job, samples: list[bytes], name: str) -> None:
        import logging

        options = job.options._replace(context=Context(), budget=None)  # the filter is to serve any conversation
        unknown = options._replace(call=options.call._replace(command=""))
        try:
            jobs = [pipeline.judge(data, unknown) for data in samples if data != job.output.data]
            with model.allowance(_LONGEST_PROMPT, calls=2) as allowed, lease(self._store, name) as held:
                wanted = allowed and held and not library.is_settled(self._store, name)
                answer = self._learn(model, [*jobs, job._replace(options=options)], name) if wanted else None
        except StoreError as error:
            answer = Declined(str(error))
        if isinstance(answer, Declined):
            # No result will carry this reason. What follows its colon may quote the output.
            reason = answer.reason.partition(":")[0]
            logging.getLogger("extractor").warning("learning a filter: %s", reason)
            ledger.record(self._store, ledger.Event("model", writer=model.name, reason=reason))


def looks_like_file(job: Job) -> bool:
    """What matters in source code or prose differs from one file to the next, whatever their shape."""
    return job.kind.NAME in ("source", "prose")


def _after(earlier: Proposal | Declined, answer: Proposal | Declined) -> Proposal | Declined:
    """The answer, with the reason why an earlier filter gave none."""
    reason = both_reasons(earlier.reason, answer.reason)
    if isinstance(answer, Proposal):
        return answer._replace(reason=reason or None)
    return Declined(reason, answer.may_pass or (isinstance(earlier, Declined) and earlier.may_pass))


def _fits(entry: Entry, job: Job) -> bool:
    """Whether a team's file is for this goal, this command and this content, as far as it names them."""
    options = job.options
    if (entry.goal, entry.rewrite) != (library.goal_of(options), options.rewrite):
        return False
    if entry.command and not fnmatchcase(options.call.command, entry.command):
        return False
    if signs_in(ends_of(job.output.text), signs := entry.declared("SIGNS")):
        return True
    return shape.fit(shape.shape_of(job.output), entry.shape, entry.goal) > 0 if entry.shape else not signs
