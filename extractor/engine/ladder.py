"""The ladder: the ways to reduce a tree of records. They are tried in this order, until a result fits:

1. the records that the goal names, if it plainly names some;
2. all records, folded and without what is routine;
3. all records, with less of each;
4. the records of highest priority.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from extractor.core.job import Job
from extractor.core.limits import FOR_OVERVIEW, FOR_REVIEW, LISTERS
from extractor.core.proposal import Proposal
from extractor.engine import edges, rank
from extractor.engine.arrays import Floats, Mask, fading
from extractor.engine.size import cost

if TYPE_CHECKING:
    from extractor.engine.goal import Matches
    from extractor.engine.json_packer import JsonPacker
    from extractor.engine.text_packer import TextPacker

_TRIES = 4  # guess: selections made in search of one that fits
_NAMED = 0.3  # guess: the match from which a node is one that the goal names
_IN_A_BUDGET = 1e-3  # guess: the priority that is still worth keeping when the caller has given room
_WITH_DETAILS = 2.5  # guess: the size of a failure's report, as a multiple of the lines that state it
_DETAIL = 0.3  # guess: the priority that is left to detail
_BEST_MATCH = 10  # guess: the priority of the best match of a goal that narrows
_FAILURES_BESIDE = 30  # guess: and the factor by which failures then count for less
_SHORT_SENTENCE = 3  # guess: words of a goal that is more likely a search
_OVERSHOOT, _UNDERSHOOT = 1.02, 0.97  # guess: the share of the room that a result may take, and that a retry aims at
_LEAST_BYTES = 20  # guess: that are shown under any budget
_IDENTIFIER = r"\w[_./:]\w|[a-z][A-Z]|\d|[\"`]"
_NEAR_ROOT = 30  # guess: tokens of a member beside the records, such as a total or a cursor


class Ladder:
    """The steps for one tree. The packer knows its syntax."""

    def __init__(self, job: Job, packer: TextPacker | JsonPacker) -> None:
        self.job, self.packer, self.records = job, packer, packer.records

    def proposal(self) -> Proposal:
        """The result of the first step that applies and fits."""
        if self.job.options.goal and self._matches.narrows() and not self._is_vague_about_failure():
            return self._narrowed()
        return self._every_record() or self._selected()

    @cached_property
    def _matches(self) -> Matches:
        from extractor.engine.goal import Matches  # most outputs come with no goal

        return Matches(self.records, self.job.options)

    @cached_property
    def _scores(self) -> Floats:
        """From 0 to 1 for each node: how well it matches the goal, or else the conversation."""
        if self.job.options.goal or self.job.options.context.text:
            return self._matches.scores()
        return self.records.no_scores()

    def _is_vague_about_failure(self) -> bool:
        """Whether the run failed, and the goal is a sentence that names no test, file or message."""
        goal = self.job.options.goal
        return self.job.outcome.failed and len(goal.split()) > _SHORT_SENTENCE and not re.search(_IDENTIFIER, goal)

    def _narrowed(self) -> Proposal:
        """The records that the goal names and, of a failed run, each distinct failure."""
        job, records, scores = self.job, self.records, self._scores
        is_named = scores >= _NAMED
        priority = _BEST_MATCH * scores * is_named
        if not job.is_document:  # if they don't all fit, the first are kept
            before = np.cumsum(records.tokens * is_named)
            priority *= fading(before, job.limit.tidied)
        priority = rank.with_their_records(records, np.asarray(priority, np.float32))
        if job.outcome.failed:
            priority = np.maximum(priority, rank.failures(job, records) / _FAILURES_BESIDE)
        if job.options.budget or job.is_document:  # a passage near the best one may be the answer
            priority = np.maximum(priority, _BEST_MATCH * scores)
        if job.syntax == "json":
            is_beside_list = (records.depth == 1) & ~records.is_entry
            priority[is_beside_list & (records.size < _NEAR_ROOT)] += 2
        is_routine = records.no_nodes()  # a record that is asked for is shown with all its members
        if job.syntax not in ("lines", "json"):
            is_routine = self.packer.is_routine & ~is_named
        room = job.limit.selected if job.is_document else job.limit.tidied
        return self.fitted(rank.whole(records, priority, is_routine), room)

    def _every_record(self) -> Proposal | None:
        """Every record, or None if even their thinnest form is too much."""
        job, packer = self.job, self.packer
        room = job.limit.tidied
        if job.syntax == "diff" and not job.options.budget and b"\n@@" in job.output.text:
            room = max(room, FOR_REVIEW)
        kept = ~packer.is_routine
        # In JSON, the members that the goal names are not routine in the first place.
        if job.options.goal and job.syntax != "json" and not self._is_vague_about_failure():
            kept |= self._scores >= _NAMED
        full = self._if_it_fits(kept, room)
        # A run's detail is quoted source, which the agent has. Other detail stays as long as there is room.
        if full and (job.syntax != "lines" or cost(job.output, full) <= job.limit.selected):
            return full
        aim = job.limit.selected if room < FOR_REVIEW else room
        thinner = packer.thinner(kept, aim)
        if thinner.sum() == kept.sum():
            return full
        if job.syntax != "json":
            return self._if_it_fits(thinner, room) or full
        thinned = self._if_it_fits(thinner | kept & self._has_reason(), room)
        return thinned._replace(is_selection=True) if thinned else None

    def _has_reason(self) -> Mask:
        """Which nodes stay when the other members at their place go."""
        reasons = np.maximum(rank.notable(self.records), rank.failures(self.job, self.records))
        is_named = rank.with_their_records(self.records, self._scores) >= _NAMED
        return (reasons >= rank.STRONG) | is_named

    def _if_it_fits(self, kept: Mask, room: int) -> Proposal | None:
        """The proposal to keep these nodes, or None if it takes more than the room."""
        if not self.packer.may_fit(kept, room):
            return None
        proposal = self.packer.proposal(kept)
        return proposal if cost(self.job.output, proposal) <= room else None

    def _selected(self) -> Proposal:
        """The records of highest priority."""
        priority = rank.priorities(self.job, self.records, self._scores, self.packer.is_routine)
        priority[self.packer.is_detail & (self._scores < _NAMED)] *= _DETAIL
        return self.fitted(priority, self._room_for_selection())

    def _room_for_selection(self) -> int:
        """The tokens that a selection may take: more for failures and diffs, and less for a sample of data."""
        job, records = self.job, self.records
        room = job.limit.selected
        if job.options.budget:
            return room
        if job.outcome.failed:  # every failure is shown, while there is room
            failures = records.with_headings(rank.failures(job, records) >= rank.STRONG)
            needed = int(records.tokens[failures].sum() * _WITH_DETAILS)
            return max(room, min(job.limit.tidied, needed))
        if job.syntax == "diff":
            return max(room, min(job.limit.tidied, FOR_REVIEW // 3))
        is_data = job.syntax == "table" or job.options.call.name in LISTERS
        if is_data and job.limit.tidied < FOR_REVIEW:
            return min(room, FOR_OVERVIEW)
        return room

    def fitted(self, priority: Floats, room: int, is_named: Mask | None = None) -> Proposal:
        """The best nodes that fit the room. If the markers make the result too large, fewer nodes are tried."""
        job = self.job
        if is_named is None:
            is_named = (self._scores >= 2 * _NAMED) & bool(job.options.goal)
        least = _IN_A_BUDGET if job.options.budget else 1
        allowed = float(room)
        for _ in range(_TRIES):
            kept = self.packer.choose(priority, allowed, least)
            if not kept.any() and not job.pinned_spans:  # what was not empty never becomes empty
                kept[priority.argmax()] = True
            proposal = self.packer.proposal(kept, is_named)
            spent = cost(job.output, proposal)
            if spent <= room * _OVERSHOOT:
                break
            unmarked = float(self.records.tokens[kept].sum())
            used = min(allowed, spent, 1.5 * unmarked)  # the packer may have stopped well short of its allowance
            allowed = _UNDERSHOOT * used * room / spent
        else:
            if job.syntax != "json" and np.count_nonzero(kept) == 1 and not job.pinned_spans:
                return _squeezed(job, proposal, room / spent)
        return proposal


def _squeezed(job: Job, proposal: Proposal, share: float) -> Proposal:
    """The start of a single node that is too large by itself."""
    start, end = proposal.spans[0] if proposal.spans else (0, 0)
    length = max(int((end - start) * share * 0.7), _LEAST_BYTES)
    end = min(end, start + length)
    return proposal._replace(spans=edges.allowed(job.output.text, [(start, end)]), note=None)
