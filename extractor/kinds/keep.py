"""From the lines or records that a kind wants to a proposal: repeats counted, small gaps closed, text folded."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, tee

from extractor.core.job import Job
from extractor.core.limits import CEILING, FOLDED_FROM, LEAST_FOLDING, LEAST_SAVING
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.kinds.fold import folded
from extractor.kinds.selection import WIDTH, Selection
from extractor.kinds.spans import whole_lines, without
from extractor.markers.grammar import ELLIPSIS, cut_lines
from extractor_verify import Span, merged

Note = Callable[[range], str]  # the words for the marker of these lines
Records = Iterable[Sequence[int]]  # groups of lines, each kept whole or not at all, the most wanted first

_MOST_FOLDING = 5  # guess: how many times smaller folding can make a text
_MOST_BYTES_A_TOKEN, _MOST_FOLDED_BYTES = 12, 24  # guess: bytes that a token stands for, in padded text and if folded
_LARGEST_GAP = 400  # limit: bytes; a longer gap costs more than any marker
_LEAST_COPIES = 3  # guess: fewer equal lines in a row read better than a marker
_COPIED_TOKENS = 33  # guess: and so do copies of no more tokens than this
_MARGIN = 0.97  # guess: the share of the limit that the next try aims at
_TRIES = 4  # guess: selections made in search of one that fills the limit


def could_fit(job: Job) -> bool:
    """Whether the output is small enough for folding to bring it within `limit.tidied`."""
    return len(job.output.text) <= _MOST_FOLDED_BYTES * job.limit.tidied


def all_of(job: Job, lines: Iterable[int], note: Note | None = None, fold: bool = True) -> Proposal | None:
    """These lines and the pinned ones, or None if they are over `limit.tidied`. `fold=False` keeps each exact."""
    output, room = job.output, job.limit.tidied
    spans = output.spans([*lines, *job.pinned])
    most = room * (_MOST_FOLDING if fold else 1)
    if sum(end - start for start, end in spans) > most * _MOST_BYTES_A_TOKEN or _tokens(output, spans) > most:
        return None
    proposal = finished(job, Proposal(spans, note), fold)
    return proposal if cost(output, proposal) <= room else None


def best_of(job: Job, records: Records, note: Note | None = None, fold: bool = True, width: int = WIDTH) -> Proposal:
    """Each record that still fits `limit.selected`, whole and in the order given. Lines are clipped to `width`."""
    room = allowed = job.limit.selected
    best = None
    for attempt in tee(records, _TRIES):
        chosen = Selection(job.output, allowed, job.pinned, goal=sought(job))
        refused = sum(not chosen.add(record, width) for record in attempt)
        proposal = finished(job, Proposal(chosen.spans(), note), fold)
        spent = cost(job.output, proposal)
        if spent <= room:
            best = proposal
            if not refused or spent > room * (1 - LEAST_SAVING):
                break
        allowed = int(min(allowed, chosen.spent) * _MARGIN * room / spent)
    return best or proposal


def fitted(job: Job, choose: Callable[[Job], Proposal | None], share: float) -> Proposal | None:
    """What `choose` keeps in this share of `limit.selected`, or in less if its markers take it over the limit."""
    room, proposal = int(job.limit.selected * share), None
    for _ in range(_TRIES):
        if not (chosen := choose(with_room(job, room))):
            break
        proposal, spent = chosen, cost(job.output, chosen)
        if spent <= job.limit.selected:
            break
        room = int(min(room, spent) * 0.95 * job.limit.selected / spent)
    return proposal


def with_room(job: Job, tokens: int) -> Job:
    """The job with this much room for a selection."""
    return job._replace(limit=job.limit._replace(selected=tokens))


def room_for_file(job: Job) -> int:
    """The tokens up to which a file that somebody wrote is kept whole."""
    return job.limit.tidied if job.options.budget else CEILING


def at_most(job: Job, tokens: int) -> Job:
    """The job with less room for a selection, unless the reader has said how much or what it wants."""
    options = job.options
    if options.budget or options.goal or options.call.narrowed or options.call.reads:
        return job
    return with_room(job, min(tokens, job.limit.selected))


def sought(job: Job) -> str:
    """The words to show within a long line: the goal's, a search's own, or the conversation's."""
    options = job.options
    return options.goal or (options.call.command if options.call.purpose == "search" else options.context.text)


def finished(job: Job, proposal: Proposal, fold: bool = True) -> Proposal:
    """The proposal with no marker that costs more than it saves and, if that pays, with its whole lines folded."""
    output = job.output
    plain = _bridged(output, proposal)
    before = cost(output, plain)
    # What is read from a file may be edited next, so it has to stay exact.
    if not fold or job.options.call.reads or before <= min(FOLDED_FROM, job.limit.tidied):
        return plain
    counted_once = _without_copies(output, plain)
    spans = folded(output, counted_once.spans)
    smaller = counted_once._replace(spans=spans, is_folded=spans != counted_once.spans)
    enough = max(before * (1 - LEAST_FOLDING), job.limit.tidied * (before > job.limit.tidied))
    return smaller if cost(output, smaller) <= enough else plain


def cost(output: Output, proposal: Proposal) -> int:
    """The tokens of a proposal with its markers, the closing one aside. Those within JSON are not counted."""
    if document(output):
        return estimate(b"".join(output.text[start:end] for start, end in proposal.spans))
    markers = sum(_marker_tokens(lines, proposal.note) for lines in _gaps(output, proposal.spans))
    return _tokens(output, proposal.spans) + markers


def counted(labels: Iterable[str], most: int = 3) -> str:
    """The commonest labels with their counts, such as "87 UP045, 41 UP006, 5 others"."""
    counts = Counter(labels).most_common()
    shown = counts if len(counts) <= most + 1 else counts[:most]
    others = sum(count for _, count in counts[len(shown) :])
    return ", ".join([*(f"{count} {label}" for label, count in shown), *[f"{others} others"] * bool(others)])


def _tokens(output: Output, spans: list[Span]) -> int:
    text = output.text
    return estimate(b"".join(text[start:end] + ELLIPSIS * (text[end - 1] != 10) for start, end in spans))


def _marker_tokens(lines: range, note: Note | None) -> int:
    return estimate(f"{cut_lines(lines, note(lines) if note else '')}\n".encode(errors="replace"))


def _gaps(output: Output, spans: list[Span]) -> list[range]:
    """The stretches of lines of which nothing is kept."""
    gaps, following = [], 0
    for start, end in spans:
        if start >= output.starts.item(following) and (first := output.line_at(start)) > following:
            gaps.append(range(following, first))
        if end > output.starts.item(following):
            following = output.line_at(end - 1) + 1
    return [*gaps, range(following, len(output))] if following < len(output) else gaps


def _bridged(output: Output, proposal: Proposal) -> Proposal:
    fillings = []
    for lines in _gaps(output, proposal.spans):
        start, end = output.starts.item(lines.start), output.starts.item(lines.stop)
        if end - start <= _LARGEST_GAP and estimate(output.text[start:end]) <= _marker_tokens(lines, proposal.note):
            fillings.append((start, end))
    return proposal._replace(spans=merged([*proposal.spans, *fillings]))


def _without_copies(output: Output, proposal: Proposal) -> Proposal:
    """The proposal with one of each run of equal lines, and a marker that counts the rest."""
    copies, kept = set[range](), set(lines := whole_lines(output, proposal.spans))
    for (text, _), group in groupby(enumerate(lines), lambda pair: (output.line(pair[1]), pair[1] - pair[0])):
        first, *later = (index for _, index in group)
        if len(later) >= _LEAST_COPIES - 1 and estimate(text) * len(later) > _COPIED_TOKENS:
            # Next to another cut the two would share a marker, so there the last copy stays.
            copies.add(range(first + 1, later[-1] + (later[-1] + 1 in kept or later[-1] + 1 == len(output))))

    def note(cut: range) -> str:
        return "the line above, repeated" if cut in copies else proposal.note(cut) if proposal.note else ""

    holes = output.spans(index for cut in copies for index in cut)
    return proposal._replace(spans=without(proposal.spans, holes), note=note)
