"""The three steps for source code and prose. Kept lines are exact, and stand under their headings."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import chain, islice

import numpy as np

from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal, whole
from extractor.core.tokens import estimate
from extractor.kinds.document import ranking
from extractor.kinds.document.numbering import unnumbered
from extractor.kinds.document.outline import Outline
from extractor.kinds.goal import relevance, singled_out, wanted
from extractor.kinds.keep import Records, best_of, room_for_file

Divide = Callable[[list[bytes]], Outline]  # it is given the lines without their numbers

_MOST_LINES, _MOST_FOR_A_GOAL, _STRETCH = 20_000, 2000, 200  # limit: lines that are read, and in what stretches
_MOST_RECORDS = 400  # limit: passages or headings that are weighed
_FEW_MATCHES, _FEW_TITLES = 3, 10  # guess: passages shown for a conversation; headings too few to outline a file
_FEW_LINES = 8  # guess: of those that a question singles out, the best whose passages always stay
_LONGEST_ENTRY = 30  # guess: lines of an option's entry
_NEAR_BEST = 0.35  # guess: how likely a passage must be, beside the best, to be what the goal is about
_WHOLE = 0.6  # guess: the share of the room that one part may take to be whole
_WIDTH = 4000  # guess: bytes; a paragraph is often one line


def narrow(job: Job, divide: Divide) -> Proposal | None:
    """The parts that the goal singles out. A budget is filled with the next best."""
    if not (lines := singled_out(job.output, job.options.goal)):
        return None
    if job.options.budget:
        return select(job, divide)
    file = _File(job, job.options.goal, divide)
    # A question about two things needs both, though one matches far better. A bug report names too many.
    return file.keep(file.matches(fill=False, also=lines[:_FEW_LINES] if "\n" not in job.options.goal else ()))


def tidy(job: Job, what: str) -> Proposal | None:
    """The whole file, unless it is over the budget or the ceiling."""
    if estimate(job.output.text) > room_for_file(job):
        return None
    return whole(job.output, f"{what} is kept whole unless a goal or a budget is given")


def select(job: Job, divide: Divide) -> Proposal:
    """The headings, the outermost first, and how each part starts; after what a goal or a conversation is about."""
    words = (job.options.goal or job.options.context.text) if wanted(job) else ""
    file, is_goal = _File(job, words, divide), bool(job.options.goal)
    matches = islice(file.matches(fill=is_goal), None if is_goal else _FEW_MATCHES) if words else ()
    return file.keep([*matches, *file.skeleton()])


class _File:
    def __init__(self, job: Job, words: str, divide: Divide) -> None:
        self.job, self.words = job, words
        self.indexes = _considered(job.output, words if job.options.goal else "")
        self.outline = divide(unnumbered([job.output.line(index)[:_WIDTH] for index in self.indexes]))

    def keep(self, records: Records) -> Proposal:
        """The entries of the options that the goal names, then these records."""
        width = min(_WIDTH, max(self.job.limit.selected * 2, 100))
        placed = ([self.indexes[line] for line in lines] for lines in records)
        return best_of(self.job, chain(_option_entries(self.job), placed), fold=False, width=width)

    def matches(self, fill: bool, also: Sequence[int] = ()) -> Records:
        """The likeliest passages for their size, and those that hold the lines `also`; then the rest of their parts."""
        outline, firsts = self.outline, [passage.start for passage in self.outline.passages]
        features = ranking.features(outline, self.words)
        filled = np.array([bool(line.strip()) for line in outline.lines])
        odds = np.add.reduceat(np.exp(features @ ranking.WEIGHTS) * filled, firsts)
        odds /= np.add.reduceat(filled, firsts).clip(1)
        matched = np.add.reduceat(features[:, 0], firsts) > 0
        order = [at for at in np.argsort(-odds, kind="stable")[:_MOST_RECORDS].tolist() if matched[at]]
        best = [at for at in order if odds[at] >= _NEAR_BEST * odds[order[0]]]
        rows = (row for line in also if (row := bisect_left(self.indexes, line)) < len(self.indexes))
        best += [bisect_right(firsts, row) - 1 for row in rows if self.indexes[row] in also]
        yield from (self._under_headings(outline.passages[at]) for at in (order if fill else best))
        for part in dict.fromkeys(outline.owner[[firsts[at] for at in best]].tolist()):
            if (parent := outline.parts[part].parent) is not None:  # its opening says what it is for
                yield self._under_headings(outline.passages[bisect_left(firsts, outline.parts[parent].lines.start)])
            for lines in outline.parts[part].lines, np.flatnonzero(outline.owner == part).tolist():
                if estimate(b"\n".join(outline.lines[line] for line in lines)) <= _WHOLE * self.job.limit.selected:
                    yield self._under_headings(lines)
                    break

    def skeleton(self) -> Records:
        """The start of the file and the headings; then, of a file with few of them, more passages from its start."""
        outline = self.outline
        titles = [outline.headings(number) for number, part in enumerate(outline.parts) if part.heading]
        depths = [len(outline.headings(part.parent)) for part in outline.parts if part.heading]
        yield outline.passages[0]
        yield from (titles[at] for at in np.argsort(depths, kind="stable")[:_MOST_RECORDS].tolist())
        openings = {outline.owner.item(passage.start): passage for passage in reversed(outline.passages)}
        yield from map(self._under_headings, [*openings.values()][::-1][:_MOST_RECORDS])
        yield from map(self._under_headings, outline.passages[:_MOST_RECORDS] if len(titles) < _FEW_TITLES else ())

    def _under_headings(self, lines: Sequence[int]) -> list[int]:
        return [*self.outline.headings(self.outline.owner.item(lines[0])), *lines] if lines else []


def _option_entries(job: Job) -> Records:
    """Where a manual defines an option that the goal names. Its words match all over; its entry starts with it."""
    output = job.output
    for option in re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]", job.options.goal)[:_FEW_MATCHES]:
        entry = rb"(?m)^( {1,16}+)(?:-[\w-]{1,40}, ){0,2}%s(?![\w-]).*+\n(?:\n?\1 .*+\n){0,%d}"
        found = islice(re.finditer(entry % (option.encode(), _LONGEST_ENTRY), output.text), _MOST_RECORDS)
        # A sentence may start with it too, but only an entry has lines indented under it.
        for match in sorted(found, key=lambda match: match.start() - match.end())[:1]:
            yield range(output.line_at(match.start()), output.line_at(match.end() - 1) + 1)


def _considered(output: Output, goal: str) -> Sequence[int]:
    """Every line; or of a huge file the stretches that best match the goal, each after the unindented line above."""
    if not goal or len(output) <= _MOST_FOR_A_GOAL:
        return range(min(len(output), _MOST_LINES))
    scores, firsts = relevance(output, goal), np.arange(0, len(output), _STRETCH)
    best = firsts[np.argsort(-np.maximum.reduceat(scores, firsts), kind="stable")[: _MOST_FOR_A_GOAL // _STRETCH]]
    outermost = np.append(0, np.flatnonzero(np.frombuffer(output.text, np.uint8)[output.starts[:-1]] >= ord("A")))
    above = outermost[outermost.searchsorted(best, "right") - 1].tolist()
    lines, margin = range(len(output)), _STRETCH // 10
    stretches = (lines[max(0, first - margin) : first + _STRETCH + margin] for first in best.tolist())
    return sorted({*above, *(line for stretch in stretches for line in stretch)})
