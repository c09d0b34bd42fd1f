"""Takes lines that are already visible out of a proposal, and says in each marker exactly which lines they repeat."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from typing import NamedTuple

from extractor.agents.apis.conversation import Text
from extractor.core.job import Job
from extractor.core.outcome import failed_tests
from extractor.core.output import Output
from extractor.core.proposal import Note, Proposal
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.engine import cost
from extractor.gateway import lines, reruns
from extractor.gateway.decisions import Pointer
from extractor.gateway.history import Target, is_file
from extractor.gateway.lines import Run, View
from extractor_verify import Span, merged

_MARKER = 28  # fitted: tokens of a marker with its note, and a margin for having to look elsewhere
_RUN_MARGIN = 1.5  # guess: the report of a run is harder to follow in pieces than a file is
_CLOSING = 25  # fitted: tokens of the closing marker
_LEAST_BYTES = 3 * _MARKER  # guess: a shorter run can't be worth a marker
_MOST_FAILURES = 20  # guess: names of tests
_MOST_RANGES = 4  # guess: of missing lines, that a marker lists one by one


class _Cut(NamedTuple):
    here: range  # lines of the output
    there: range  # and of the target
    target: Target
    numbers: str  # how the line numbers differ, if they do


def may_have_any(data: bytes, text: Text, targets: Sequence[Target]) -> bool:
    """Whether the data has a run of visible lines. Most small outputs have none, and so need no judging."""
    return len(data) <= lines.LARGEST and any(_runs(lines.whole_view(data, is_file(text)), targets))


def subtract(job: Job, proposal: Proposal, text: Text, targets: Sequence[Target]) -> tuple[Proposal, list[Pointer]]:
    """The proposal without the lines that are visible in the targets, and the lines that its markers point at.

    If the call was repeated because its first result was cut, the proposal first gains what was cut.
    """
    output = job.output
    if targets and targets[-1].is_first_run and not proposal.is_whole:
        proposal = reruns.fuller(job, proposal, is_identical=targets[-1].text.text == text.text)
    if not targets or document(output):
        return proposal, []
    kept = merged((output.line_at(start), output.line_at(end - 1) + 1) for start, end in proposal.spans)
    unfolded = [_span(output, range(start, stop)) for start, stop in kept]
    if not 0 < sum(end - start for start, end in unfolded) <= lines.LARGEST:
        return proposal, []
    view = lines.view_of(output, None if proposal.is_whole else kept, is_file(text))
    runs = list(_runs(view, targets))
    if not runs:
        return proposal, []
    staying = {*job.pinned, *_failure_lines(job, text)}
    cuts = [cut for run in runs for cut in _cuts(view, run, targets[run.view], text, staying)]
    if not cuts:
        return proposal, []
    # A folded line leans on the one above, which may now be cut.
    spans = unfolded if proposal.is_folded else proposal.spans
    holes = _gaps(spans, len(output.text)) + [_span(output, cut.here) for cut in cuts]
    smaller = proposal._replace(
        spans=_gaps(holes, len(output.text)),
        note=_notes(cuts, _wording(job, view, text, cuts), proposal.note),
        is_whole=False,
        is_folded=False,
    )
    new_cost = cost(output, smaller)
    if proposal.is_whole:
        smaller = smaller._replace(writer="repeats")
        new_cost += _CLOSING
    if new_cost >= cost(output, proposal):
        return proposal, []
    return smaller, [_pointer(text, cut) for cut in cuts]


def _span(output: Output, indexes: range) -> Span:
    return output.starts.item(indexes.start), output.starts.item(indexes.stop)


def _pointer(text: Text, cut: _Cut) -> Pointer:
    back = text.number - cut.target.text.number
    return Pointer(back, cut.target.form, cut.there.start, cut.there.stop)


def has_markers(text: str) -> bool:
    """Whether a text that reached us already reduced relies on earlier ones."""
    return "[cut " in text and bool(re.search(r"\[cut [\d-]+: [^\n]{0,200}?(?:shown|same as lines?) ", text))


def _failure_lines(job: Job, text: Text) -> list[int]:
    """The lines that name a run's failed tests. They stay, as the reader ran it again to see them."""
    return [] if is_file(text) else failed_tests(job.output)[-_MOST_FAILURES:]


def _runs(view: View, targets: Sequence[Target]) -> Iterator[Run]:
    runs = lines.find(view, [target.view for target in targets])
    return (run for run in runs if sum(map(len, view.lines[run.start : run.stop])) > _LEAST_BYTES)


def _cuts(view: View, run: Run, target: Target, text: Text, staying: set[int]) -> Iterator[_Cut]:
    """The parts of a run that are worth a marker. Each is unbroken, and numbered in one way, in both texts."""
    other = target.view
    shift = run.at - run.start
    least = _MARKER if is_file(text) else _MARKER * _RUN_MARGIN

    def part_of(at: int) -> tuple[object, ...]:
        here, there = view.indexes[at], other.indexes[at + shift]
        return here in staying, here - at, there - at, view.numberings.get(at), other.numberings.get(at + shift)

    for (stays, *_), group in groupby(range(run.start, run.stop), part_of):
        positions = list(group)
        start, stop = positions[0], positions[-1] + 1
        has_same_index = view.indexes[start] == other.indexes[start + shift]
        in_place = has_same_index and view.lines[start] == other.lines[start + shift]
        if is_file(text) and not in_place:  # the reader finds the rest by the first line
            start = next((at for at in positions if view.contents[at].strip()), stop) + 1
        if stays or estimate(b"".join(view.lines[start:stop])) <= least:
            continue
        here = range(view.indexes[start], view.indexes[stop - 1] + 1)
        there = range(other.indexes[start + shift], other.indexes[stop + shift - 1] + 1)
        if view.lines[start:stop] == other.lines[start + shift : stop + shift]:
            yield _Cut(here, there, target, "")
        elif not (numbering := view.numberings.get(start)):
            yield _Cut(here, there, target, ", without their numbers")
        elif start + shift not in other.numberings or text.call.files & target.text.call.files:  # else they may be ids
            yield _Cut(here, there, target, f", numbered from {here.start + numbering[0]}")


def _wording(job: Job, view: View, text: Text, cuts: list[_Cut]) -> list[str]:
    """The words for each cut. A target's call is named once, and so is what the most repeated one lacks."""
    by_target: dict[str, list[_Cut]] = {}
    for cut in cuts:
        by_target.setdefault(cut.target.form, []).append(cut)
    closest = max(by_target.values(), key=lambda own: sum(len(cut.here) for cut in own))
    words = []
    for cut in cuts:
        others = by_target[cut.target.form]
        place = _place(text, cut.target.text, is_first=cut is others[0])
        lack = _lack(job, view, text, others) if cut is others[-1] and others is closest else ""
        words.append(f"same as {_named([cut.there])}{place}{cut.numbers}{lack}")
    return words


def _place(text: Text, target: Text, is_first: bool) -> str:
    """Where the target stands, such as ", 2 results up, cart.py"."""
    back = text.number - target.number
    unit = "message" if target.role == "message" else "result"
    if back > 1:
        unit += "s"
    place = f"{back} {unit} up" if back else "above"
    if target.role == "argument":
        argument = _plain(".".join(map(str, target.within)))
        return f" of {argument} in the call {place}"
    words = [f" of part {target.part}" if target.part > 1 else "", place]
    call = target.call.parsed
    label = _plain(call.reads[0].rpartition("/")[2] if call.reads else call.name)
    if is_first and label:
        words.append(label)
    return ", ".join(words)


def _lack(job: Job, view: View, text: Text, cuts: list[_Cut]) -> str:
    """Words for the target's lines that the output does not have. An excerpt is not expected to have the rest."""
    target = cuts[0].target
    repeated = {index for cut in cuts for index in cut.there}
    shown = [item for item in zip(target.view.indexes, target.view.contents, strict=True) if item[1].strip()]
    is_alike = not is_file(text) and 2 * len(repeated) >= len(shown)
    is_same_call = target.text.call.arguments == text.call.arguments
    first, last = min(repeated), max(repeated)
    if target.text.role != "argument" and (is_alike or is_same_call):
        first, last = 0, lines.LARGEST
    surplus = Counter(line for _, line in shown) - Counter(view.contents)
    if len(view.lines) < len(job.output):  # a line that the writer cut is not missing
        absent = set() if view.numberings else set(surplus).difference(BytesIO(job.output.data))
        surplus = Counter({line: surplus[line] for line in absent})
    missing = []
    for is_missing, group in groupby(shown, lambda item: item[0] not in repeated and item[1] in surplus):
        indexes = [index for index, _ in group]
        if is_missing and first <= indexes[0] <= last:
            missing += [range(*stretch) for stretch in merged((index, index + 1) for index in indexes)]
    if len(missing) > _MOST_RANGES:
        return f"; lacks {sum(map(len, missing))} of its lines {missing[0].start + 1}-{missing[-1].stop}"
    return f"; lacks its {_named(missing)}" if missing else ""


def _notes(cuts: list[_Cut], words: list[str], other: Note | None) -> Note:
    """The markers' words. If one marker covers several cuts, its note gives the lines of each cut."""
    starts = [cut.here.start for cut in cuts]

    def note(gap: range) -> str:
        parts: list[tuple[range, str]] = []
        done = gap.start
        for at in range(bisect_left(starts, gap.start), bisect_left(starts, gap.stop)):
            parts.append((range(done, starts[at]), ""))
            parts.append((cuts[at].here, words[at]))
            done = cuts[at].here.stop
        parts.append((range(done, gap.stop), ""))
        told = []
        for part, said in parts:
            if part and other and not said:
                said = other(part)
            if said:
                told.append(said if part == gap else f"{_range(part)}: {said}")
        return "; ".join(told)

    return note


def _gaps(spans: list[Span], end: int) -> list[Span]:
    """The gaps between the spans, up to `end`."""
    edges = [0, *(edge for span in merged(spans) for edge in span), end]
    return merged(zip(edges[::2], edges[1::2], strict=True))


def _named(ranges: list[range]) -> str:
    unit = "lines" if sum(map(len, ranges)) > 1 else "line"
    return f"{unit} {' and '.join(map(_range, ranges))}"


def _range(indexes: range) -> str:
    return f"{indexes.start + 1}-{indexes.stop}" if len(indexes) > 1 else str(indexes.stop)


def _plain(name: str) -> str:
    return re.sub(r"[^\w.+-]", "", name)[:40]
