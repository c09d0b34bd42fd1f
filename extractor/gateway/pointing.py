"""Takes lines that are already visible out of a proposal, and says in each marker where they are."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractor.agents import envelope
from extractor.agents.apis.conversation import Text
from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.gateway import repeats
from extractor.gateway.decisions import Pointer
from extractor.gateway.history import Target, view_of, whole_lines
from extractor.kinds.verdicts import verdict_lines
from extractor_verify import Span

WORTH = 20  # tokens: a marker with its note, and a margin for having to look elsewhere
_FAILURE = re.compile(r"\n *(?:FAIL(?:ED)?[: ]|ERROR[: ]|not ok |--- FAIL|✕|●)|FAILED$|FAILED +\[".encode(), re.M)
_MOST_FAILURES = 20


class _Cut(NamedTuple):
    start: int  # lines of the output
    stop: int
    taken: int  # how many of them the writer would have kept
    target: Target
    pointer: Pointer


def subtract(
    output: Output, proposal: Proposal, result: Text, targets: Sequence[Target], least: int
) -> tuple[Proposal, list[Pointer]]:
    """Nothing changes unless that saves `least` tokens."""
    if not targets or not 0 < sum(end - start for start, end in proposal.spans) <= repeats.LARGEST or document(output):
        return proposal, []
    view = view_of(output, whole_lines(output, proposal.spans))
    runs = list(repeats.find(view, [target.view for target in targets]))
    runs = [run for run in runs if sum(map(len, view.lines[run.start : run.stop])) > 2 * WORTH]
    if not runs:
        return proposal, []
    is_read = bool(result.call.parsed.reads)
    pinned = set(envelope.host_lines(output))
    if not is_read or outcome_of(output).verdicts:  # one command may both print a file and run the tests
        pinned.update(verdict_lines(output), _failures(output, proposal.spans))
    cuts: list[_Cut] = []
    saved = 0
    for run in runs:
        # In a file, the reader finds the rest of a run by its first line. Elsewhere that only keeps two runs apart.
        first = next(at for at in range(run.start, run.stop) if view.lines[at].strip() or at + 1 == run.stop)
        anchored = is_read or (cuts and view.indexes[first] - cuts[-1].stop < 2)
        for cut, gain in _cuts(
            output, view, run, first if anchored else run.start - 1, targets[run.view], result, pinned
        ):
            cuts.append(cut)
            saved += gain
    if not cuts or saved < least:
        return proposal, []
    spans = _without(proposal.spans, [(output.starts.item(cut.start), output.starts.item(cut.stop)) for cut in cuts])
    return proposal._replace(spans=spans, is_whole=False, note=_Notes(cuts, proposal).note), [
        cut.pointer for cut in cuts
    ]


def _failures(output: Output, spans: list[Span]) -> list[int]:
    """Which tests still fail is the news of a repeated run, so their names stay."""
    ends = [match.end() for start, end in spans for match in _FAILURE.finditer(output.text, max(start - 1, 0), end)]
    return [output.line_at(end - 1) for end in ends[-_MOST_FAILURES:]]


def _cuts(
    output: Output,
    view: repeats.View,
    run: repeats.Run,
    anchor: int,
    target: Target,
    result: Text,
    pinned: set[int],
) -> Iterator[tuple[_Cut, int]]:
    """The parts of a run after `anchor` that are worth a marker, each with the tokens that it saves."""
    stays = [at for at in range(anchor + 1, run.stop) if view.indexes[at] in pinned]
    for before, after in zip([anchor, *stays], [*stays, run.stop], strict=True):
        lines = [index for index in view.indexes[before + 1 : after] if index >= 0]
        if not lines:
            continue
        markers = view.indexes[before + 1 : after].count(-1)
        gain = estimate(b"\n".join(map(output.line, lines))) + 7 * markers - WORTH
        if gain > 0:
            there = [
                index
                for index in target.view.indexes[run.at + max(before - run.start, 0) : run.at + after - run.start]
                if index >= 0
            ]
            pointer = Pointer(result.number - target.result.number, target.form, min(there), max(there) + 1)
            yield _Cut(lines[0], lines[-1] + 1, len(lines), target, pointer), gain


def _without(spans: list[Span], holes: list[Span]) -> list[Span]:
    kept, following = [], 0
    for start, end in spans:
        while following < len(holes) and holes[following][0] < end:
            kept.append((start, holes[following][0]))
            start = max(start, holes[following][1])
            if holes[following][1] > end:
                break
            following += 1
        kept.append((start, end))
    return [(start, end) for start, end in kept if start < end]


class _Notes:
    def __init__(self, cuts: list[_Cut], proposal: Proposal) -> None:
        self._cuts, self._other = cuts, proposal.note
        self._first = {cut.target.form: cut for cut in reversed(cuts)}

    def note(self, lines: range) -> str:
        at = bisect_left(self._cuts, lines.start, key=lambda cut: cut.start)
        if at == len(self._cuts) or (cut := self._cuts[at]).start >= lines.stop:
            return self._other(lines) if self._other else ""
        back = cut.pointer.back
        place = f"{back} result{'s' * (back > 1)} up" if back else "above"
        if cut.target.is_input:
            place = f"in the call {place}"
        label = f", {_label(cut.target.result)}" if self._first[cut.target.form] is cut else ""
        return f"{'partly ' * (cut.taken < len(lines))}shown {place}{label}".removesuffix(", ")


def has_pointers(text: str) -> bool:
    """Whether a text that reached us already reduced relies on earlier ones."""
    return "[cut " in text and bool(re.search(r"\[cut [\d-]+: (?:partly )?shown ", text))


def _label(result: Text) -> str:
    """A few words by which to know a call: the file that it read, or the start of its command."""
    call = result.call.parsed
    files = list(call.reads)
    command = call.command.strip().rpartition("\n")[2].rpartition("&&")[2]
    words = (
        files[:1] or [word for word in command[:200].split() if word[0] not in "-0123456789" and "=" not in word][:2]
    )
    return re.sub(r"[^\w.+ -]", "", " ".join(word.rstrip("/").rpartition("/")[2] for word in words))[:40]
