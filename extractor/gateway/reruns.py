"""An agent that repeats a call, with no edit between, doubts what we cut. So the second result shows it."""

import re
from collections.abc import Sequence
from itertools import islice

from extractor import engine, pins
from extractor.agents import calls
from extractor.agents.apis.conversation import Text
from extractor.core.job import Job
from extractor.core.limits import CEILING, Limit
from extractor.core.proposal import Proposal, whole
from extractor.core.structure import is_json
from extractor.core.tokens import estimate
from extractor.gateway.decisions import Decision

_REASON = "the agent repeated the call"
_LOOK_BACK = 30  # guess: texts
_SAME_SHARE = 0.9  # guess: of an output's lines. The others may hold a time or the host's own words
_FOR_MARKERS = 500  # guess: tokens
_WAITS = re.compile(r"\b(?:sleep|wait|watch|poll)(?![a-z])")


def first_run(text: Text, earlier: Sequence[tuple[Text, Decision]]) -> tuple[Text, Decision] | None:
    """The result that was cut, if this text is the second one with the same call and output.

    A call that waits, or that is made for a third time, is polling.
    """
    call = text.call.parsed
    if text.role != "result" or not call.command or call.writes or _WAITS.search(call.command):
        return None
    same = []
    for other, decision in islice(reversed(earlier), _LOOK_BACK):
        if other.role != "result" or other.number == text.number:
            continue
        if other.call.asked != text.call.asked or other.compactions != text.compactions:
            break
        if _is_same_call(text, other):
            if other.part == text.part:
                same.append((other, decision))
        elif _may_change_output(other, text):
            break
    if len(same) != 1:
        return None
    other, decision = same[0]
    was_cut = decision.writer not in ("", "repeats") and not decision.pruned
    return same[0] if was_cut and _is_same_output(text.text, other.text) else None


def fuller(job: Job, proposal: Proposal, is_identical: bool) -> Proposal:
    """As much of the output as may be sent, in place of a proposal that would cut the same lines again."""
    output = job.output
    is_test_run = job.outcome.summary is not None
    if is_test_run and not is_identical and not proposal.is_selection:  # it is run again to see if a test is flaky
        return proposal
    if job.options.budget:
        return proposal
    if output.tokens <= CEILING:
        return whole(output, _REASON)
    room = CEILING - _FOR_MARKERS - engine.cost(output, Proposal(list(job.pinned_spans)))
    end = len(output.text)
    while end and (tokens := estimate(output.text[:end])) > room:
        end = output.text.rfind(b"\n", 0, max(int(end * room / tokens), 0)) + 1
    if is_json(output) or 2 * estimate(output.text[:end]) < room:  # its first lines would not do
        room = CEILING - _FOR_MARKERS
        return engine.propose(job._replace(limit=Limit(room, room, room), options=job.options._replace(budget=room)))
    return Proposal(pins.added(job, [(0, end)]), reason=_REASON, is_selection=True)


def _is_same_call(text: Text, other: Text) -> bool:
    if text.call.parsed != other.call.parsed:
        return False
    if text.call.parsed.is_shell:  # its description and time limit may differ
        return True
    return calls.fields_of(text.call.arguments) == calls.fields_of(other.call.arguments)


def _may_change_output(between: Text, text: Text) -> bool:
    """Whether the agent has reason to expect another output after the call in between."""
    call = between.call.parsed
    if call.writes or _WAITS.search(call.command):
        return True
    return call.is_shell and call.purpose == text.call.parsed.purpose == "run"


def _is_same_output(text: str, other: str) -> bool:
    if text == other:
        return True
    lines, other_lines = set(text.split("\n")), set(other.split("\n"))
    return len(lines & other_lines) >= _SAME_SHARE * max(len(lines), len(other_lines))
