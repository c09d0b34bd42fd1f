"""Runs stored filters on an output that their authors never saw, and keeps their record."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.core.structure import document
from extractor.errors import StoreError
from extractor.filters import blank, evidence, library, program
from extractor.filters.baseline import Baseline, tokens
from extractor.filters.entry import Entry
from extractor.filters.library import Outcome
from extractor.kinds import log
from extractor.store import Store

_MOST_TRIED = 3
_MISSED = 0.4  # a filter with less than this share of the built-in result's core has missed the failure
_ALWAYS_ALLOWED = 500  # tokens


def first_that_works(store: Store, entries: list[Entry], output: Output, ask: Options, kind: str) -> Proposal:
    reasons = []
    for entry in entries[:_MOST_TRIED]:
        try:
            proposal, outcome = _run(entry, output, ask, kind)
        except WriterFailed as failure:
            reasons.append(f"{failure} (stored as {entry.name})")
            _note(store, entry, "missed")
        else:
            _note(store, entry, outcome)
            return after(reasons[0], proposal) if reasons else proposal
    raise WriterFailed(reasons[0])


def after(failure: str, proposal: Proposal) -> Proposal:
    """A broken filter is reported also when another stands in for it."""
    return proposal._replace(reason="; ".join(filter(None, (failure, proposal.reason))) or None)


def _note(store: Store, entry: Entry, outcome: Outcome) -> None:
    with suppress(StoreError):  # bookkeeping never costs a result
        library.note_run(store, entry, outcome)


def _run(entry: Entry, output: Output, ask: Options, kind: str) -> tuple[Proposal, Outcome]:
    try:
        with ThreadPoolExecutor(1) as pool:
            if kind == "log":  # the ranking is needed next and is remembered, and this thread only waits
                pool.submit(log.strongest, output)
            proposal = program.write(output, ask._replace(program=entry.source))
    except program.KeptNothing:
        if not ask.goal or document(output):
            raise
        proposal = Proposal(output.spans([len(output) - 1]), program=entry.source, reason=blank.NOTHING)
    proposal = proposal._replace(writer="library")
    outcome: Outcome = "good"  # a filter for a goal is not about failures, so passing over one is no fault of its own
    if blank.is_blank(output, ask, proposal):
        outcome, proposal = "blank", proposal._replace(reason=blank.NOTHING)
        if entry.state == "doubted":
            proposal = blank.doubted(output, ask, proposal)
    elif not ask.goal and proposal.rewritten is None:
        proposal, outcome = _held(entry, output, ask, kind, proposal)
    return evidence.with_strongest(output, kind, proposal, entry.omits), outcome


def _held(entry: Entry, output: Output, ask: Options, kind: str, proposal: Proposal) -> tuple[Proposal, Outcome]:
    """A filter that somebody pinned or committed has its way, unless it meets a failed run."""
    failed = evidence.is_failed_run(output, kind)
    if not failed and entry.state != "learned":
        return proposal, "good"
    baseline = Baseline.of(output, ask)
    held, share = baseline.hold(proposal, kind)
    missed = failed and (share < _MISSED or evidence.hides_failure(output, kind, proposal))
    most = max(baseline.size(), _ALWAYS_ALLOWED, ask.budget or 0)
    if entry.state == "learned" and baseline.proposal.spans and tokens(output, held.spans) > most:
        held = baseline.proposal._replace(reason="the stored filter did no better than the built-in writer")
    return held, "missed" if missed else "good"
