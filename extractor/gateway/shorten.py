"""Decides the form of one output: what a writer keeps of it, less what the reader can already see."""

from collections.abc import Sequence
from typing import NamedTuple

from extractor import pipeline
from extractor.agents import calls, envelope
from extractor.agents.apis.conversation import Text
from extractor.core.job import Job, Writer
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.result import Result, unchanged
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.core.trigger import why_untouchable
from extractor.gateway import pointing
from extractor.gateway.decisions import Decision, Pointer, digest
from extractor.gateway.history import Target, whole_lines
from extractor.gateway.policy import Policy
from extractor.store import originals

_CLOSING_TOKENS = 8
_MOST_REMINDERS = 1000
_MOST_EMPTY_LINES = 10 << 20
_FEW_BYTES = 2000
_MINIFIED = 300  # bytes a line; nobody asks to read such source, but a search runs into it
_GOAL = 600  # characters from each speaker


class Means(NamedTuple):
    """What the request offers for one output."""

    policy: Policy
    route: str | None  # None if there is no store, and so no handle
    targets: Sequence[Target]
    writer: Writer | None


class Draft(NamedTuple):
    decision: Decision
    result: Result[bytes]


def shorten(result: Text, key: str, means: Means) -> Draft:
    parts = envelope.split(result.text)
    if reason := off_limits(result, parts.output, means.policy):
        return left_whole(result, key, reason)
    policy, route = means.policy, means.route or ""
    ask = Options("", result.call.parsed, policy.budget, route=route, context=_goal(result), trigger=policy.trigger)
    seen: list[tuple[Output, Proposal, Sequence[Pointer]]] = []

    def revise(job: Job, proposal: Proposal) -> Proposal:
        least = _CLOSING_TOKENS if proposal.is_whole else 0
        proposal = proposal._replace(writer="repeats") if proposal.is_whole else proposal
        proposal, pointers = pointing.subtract(job.output, proposal, result, means.targets, least)
        seen.append((job.output, proposal, pointers))
        return proposal

    handle = None if means.route is None else originals.handle_of(parts.output)
    done = pipeline.reduce(parts.output, ask, handle, means.writer, revise)
    return _draft(key, parts, done, *seen[0]) if seen else Draft(Decision.whole(key, done.tokens_before), done)


def off_limits(result: Text, data: bytes, policy: Policy) -> str:
    """Why nothing at all may be cut, if so."""
    if not policy.covers(result.call.name):
        return "the tool is excluded"
    if envelope.is_reply(result.text):
        return "the user's own words"
    if (
        len(data) > 10 * _MOST_REMINDERS
        and sum(data.count(tag.encode()) for tag in envelope.REMINDERS) > _MOST_REMINDERS
    ):
        return "it is full of the host's reminders"
    return why_untouchable(data, Options(call=result.call.parsed))


def left_whole(result: Text, key: str, reason: str, tokens: int | None = None) -> Draft:
    tokens = estimate(result.text.encode(errors="surrogatepass")) if tokens is None else tokens
    return Draft(Decision.whole(key, tokens), unchanged(b"", reason, tokens))


def drafted(
    key: str,
    parts: envelope.Parts,
    output: Output,
    proposal: Proposal,
    ask: Options,
    stored: bool,
    pointers: Sequence[Pointer] = (),
) -> Draft:
    handle = originals.handle_of(output.data) if stored else None
    done = pipeline.prove(pipeline.judge(output.data, ask), proposal, handle)
    return _draft(key, parts, done, output, proposal, pointers)


def _draft(
    key: str,
    parts: envelope.Parts,
    done: Result[bytes],
    output: Output,
    proposal: Proposal,
    pointers: Sequence[Pointer],
) -> Draft:
    handle = done.handle
    if not done.writer:
        return Draft(Decision.whole(key, done.tokens_before), done)
    text = parts.around(done.text)
    shown = [] if document(output) else whole_lines(output, proposal.spans)
    saved = done.tokens_before - done.tokens_after
    form = f"{key}.{digest(text)[:8]}"
    return Draft(Decision(key, form, done.tokens_after, text, saved, handle, shown, pointers, writer=done.writer), done)


def _goal(result: Text) -> str:
    """Why the call was made: its own description, the assistant's words before it and the user's request."""
    call = result.call
    words = calls.fields_of(call.arguments).get("description"), call.said[-_GOAL:], call.asked[:_GOAL]
    return "\n".join(text for text in words if text and isinstance(text, str))
