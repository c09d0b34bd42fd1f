"""The built-in writer: the kinds of output, and the ladder that every kind goes down."""

from types import ModuleType

from extractor.core.call import Call
from extractor.core.job import Job, Kind
from extractor.core.limits import limit_for
from extractor.core.options import Options
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed, whole
from extractor.kinds import diff, findings, json, listing, log, long, prose, search, source, table
from extractor.kinds.json import embedded
from extractor.kinds.sample import sample_of


class _Unported:
    """Presents a module that has only `write` as a Kind."""

    def __init__(self, module: ModuleType) -> None:
        self.NAME, self._module = module.__name__.removeprefix("extractor.kinds."), module

    def recognise(self, output: Output, call: Call) -> bool:
        if self._module is long:
            return long.dominates(output)
        closing = (line for kind, line in outcome_of(output).verdicts.items() if kind != "exception")
        if len(output.text) > 1 << 16 and max(closing, default=-9) >= len(output) - 3:
            return False
        return bool(self._module.recognise(sample_of(output), call.command))

    def narrow(self, job: Job) -> Proposal | None:
        return None

    def tidy(self, job: Job) -> Proposal | None:
        return None

    def select(self, job: Job) -> Proposal:
        options = job.options._replace(budget=job.options.budget and job.limit.selected)
        try:
            proposal: Proposal = self._module.write(job.output, options, job.pinned)
        except WriterFailed as failure:
            return whole(job.output, str(failure))
        return proposal


# The stricter forms come first, as a diff or a search holds source code too. What no other kind claims is a log.
KINDS: list[Kind] = [
    json,
    # JSON among other lines
    embedded,
    # enormous lines
    _Unported(long),
    # changes
    diff,
    findings,
    # matches
    search,
    # names of files
    listing,
    # rows
    table,
    # code
    _Unported(source),
    # words
    _Unported(prose),
    # all else
    log,
]


def kind_of(output: Output, call: Call) -> Kind:
    """The first kind that recognises the output."""
    return next(kind for kind in KINDS if kind.recognise(output, call))


def propose(job: Job) -> Proposal:
    """What a goal singles out; or else all that is not routine; or, if that is too much, a selection."""
    kind = job.kind
    return (kind.narrow(job) if job.options.goal else None) or kind.tidy(job) or kind.select(job)


def write(output: Output, options: Options) -> Proposal:
    """For callers that have no Job yet."""
    limit = limit_for(options.call, options.goal, options.budget)
    proposal = propose(Job(output, options, kind_of(output, options.call), outcome_of(output), limit))
    if proposal.is_whole:
        raise WriterFailed(proposal.reason)
    return proposal
