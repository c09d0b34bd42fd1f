"""Sends one text of a request down the pipeline, and turns the result into a decision that is not stored yet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from extractor import pipeline
from extractor.agents import envelope
from extractor.agents.apis.conversation import Text
from extractor.agents.context import context_of
from extractor.core.job import Job, Writer
from extractor.core.limits import LARGEST_OUTPUT
from extractor.core.options import Options
from extractor.core.proposal import Proposal, Span
from extractor.core.result import Result, unchanged
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.filters.writer import FilterWriter
from extractor.gateway import lines, repeats
from extractor.gateway.decisions import Decision, Pointer, digest
from extractor.gateway.history import Target, is_file
from extractor.gateway.policy import Policy
from extractor.store.originals import handle_of
from extractor.trigger import why_small_enough

NO_WRITER = LARGEST_OUTPUT  # limit: a trigger that no output reaches
_FEW_BYTES = 2000  # guess: an output this small that loses only repeats is not worth naming the route for

Reviser = Callable[[Job, Proposal], tuple[Proposal, Sequence[Pointer]]]


class Draft(NamedTuple):
    decision: Decision
    result: Result[bytes]
    original: bytes = b""  # what the handle expands to


def of_new(
    text: Text, key: str, policy: Policy, route: str | None, targets: Sequence[Target], writer: FilterWriter
) -> Draft:
    """What a writer keeps of the text, less what is visible in the targets. `route` is None if there is no store."""
    if reason := why_spared(text, policy):
        return left_whole(text, key, reason)
    parts = envelope.split(text.text)
    options = _options(text, parts.output, policy)._replace(route=route or "")
    if reason := why_small_enough(parts.output, options):
        if not repeats.may_have_any(parts.output, text, targets):
            return left_whole(text, key, reason)
        if len(parts.output) <= _FEW_BYTES:
            options = options._replace(route="")

    def revise(job: Job, proposal: Proposal) -> tuple[Proposal, Sequence[Pointer]]:
        return repeats.subtract(job, writer.count(job, proposal), text, targets)

    return reduced(parts, key, options, route is not None, revise, writer)


def reduced(
    parts: envelope.Parts, key: str, options: Options, is_stored: bool, revise: Reviser, writer: Writer | None = None
) -> Draft:
    """The pipeline's result as a draft, with the lines that it shows in full and those that its markers point at."""
    shown: list[Span] = []
    pointers: list[Pointer] = []

    def watched(job: Job, proposal: Proposal) -> Proposal:
        proposal, pointers[:] = revise(job, proposal)
        shown[:] = [] if document(job.output) else lines.whole_stretches(job.output, proposal.spans)
        return proposal

    done = pipeline.reduce(parts.output, options, handle_of(parts.output) if is_stored else None, writer, watched)
    if not done.writer:
        return Draft(Decision.whole(key, done.tokens_before), done)
    sent = parts.around(done.text)
    saved = done.tokens_before - done.tokens_after
    form = f"{key}.{digest(sent)[:8]}"
    decision = Decision(key, form, done.tokens_after, sent, saved, done.handle, shown, pointers, writer=done.writer)
    return Draft(decision, done, parts.output)


def in_place_of(text: Text, draft: Draft) -> Draft:
    """The draft with its saving counted from `text`, and not from the longer output that was reduced in its place.

    An agent may truncate an output and keep a whole copy. If that copy is reduced, the saving may be negative.
    """
    received = left_whole(text, draft.decision.key, draft.result.reason or "")
    if not draft.result.writer:
        return received
    before = received.decision.tokens
    decision = draft.decision._replace(saved=before - draft.decision.tokens)
    return Draft(decision, draft.result._replace(tokens_before=before), draft.original)


def why_spared(text: Text, policy: Policy) -> str:
    """Why the caller or the host wants nothing cut from it; or ""."""
    if text.role != "message" and not policy.covers(text.call.parsed):
        return "the tool is excluded"
    return "the user's own words" if envelope.is_reply(text.text) else ""


def left_whole(text: Text, key: str, reason: str) -> Draft:
    tokens = estimate(text.text.encode(errors="surrogatepass"))
    return Draft(Decision.whole(key, tokens), unchanged(b"", reason, tokens))


def _options(text: Text, output: bytes, policy: Policy) -> Options:
    if text.role != "result":  # a message loses only repeats
        return Options(trigger=NO_WRITER)
    call = text.call
    context = context_of(call.parsed, call.arguments, call.asked, call.said)
    options = Options(call=call.parsed, context=context, trigger=policy.min_output)
    # The agent may edit a file next, so no budget cuts one.
    if policy.budget and not is_file(text) and not pipeline.judge(output, options).is_document:
        return options._replace(budget=policy.budget)
    return options
