"""The built-in writer: the kinds of output, and the ladder that every kind goes down."""

from extractor.core.call import Call
from extractor.core.job import Job, Kind
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds import diff, findings, json, listing, log, long, markup, prose, search, source, table, tree
from extractor.kinds.json import embedded

# The stricter forms come first, as a diff or a search holds source code too. What no other kind claims is a log.
KINDS: list[Kind] = [json, embedded, markup, long, diff, findings, tree, search, listing, table, source, prose, log]
_OF_A_FAILED_RUN: list[Kind] = [json, embedded, markup, long, diff, findings, log]


def kind_of(output: Output, call: Call) -> Kind:
    """The first kind that recognises the output."""
    asked = _OF_A_FAILED_RUN if outcome_of(output).is_final and not call.reads else KINDS
    return next(kind for kind in asked if kind.recognise(output, call))


def propose(job: Job) -> Proposal:
    """What a goal singles out; or else all that is not routine; or, if that is too much, a selection."""
    kind = job.kind
    proposal = (kind.narrow(job) if job.options.goal else None) or kind.tidy(job)
    proposal = proposal or kind.select(job)._replace(is_selection=True)
    return search.without_minified(job, proposal) if job.options.call.purpose == "search" else proposal
