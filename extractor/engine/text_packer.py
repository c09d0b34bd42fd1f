"""Turns a choice of nodes of text into a proposal: lines under their headings, folded, with notes for the markers."""

from functools import cached_property

import numpy as np

from extractor.core.job import Job
from extractor.core.limits import FOLDED_FROM
from extractor.core.proposal import Proposal
from extractor.engine import edges, fold, rank
from extractor.engine.arrays import Floats, Mask, runs_of, spans_of
from extractor.engine.notes import LEAST_ROOM, Notes, overviews_of
from extractor.engine.pack import MARKER_TOKENS, Offer, pack
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.log import LongRun
from extractor.engine.roles import Roles
from extractor_verify import Span, merged

_MOST_FOLDING = 3  # guess: how many times smaller folding can make a text
_MOST_BYTES_A_TOKEN = 16  # guess: in padded text
_LEAST_NOTED = 100  # guess: tokens of a budget that leaves room for notes


class TextPacker:
    """The packer for every syntax but JSON. A choice is a mask of the tree's nodes."""

    def __init__(self, job: Job, records: Lines) -> None:
        self.job, self.records = job, records
        self._roles = Roles(job, records)

    @property
    def is_routine(self) -> Mask:
        return self._roles.is_routine

    @property
    def is_detail(self) -> Mask:
        return self._roles.is_detail

    def thinner(self, kept: Mask, room: int) -> Mask:
        """The same records with less of each."""
        return kept & ~self._roles.is_detail

    def may_fit(self, kept: Mask, room: int) -> bool:
        """False if these nodes are surely too many, which is quicker to tell than their size."""
        records = self.records
        if (records.ends - records.starts)[kept].sum() > room * _MOST_BYTES_A_TOKEN:
            return False
        return bool(records.tokens[kept].sum() <= room * _MOST_FOLDING)

    def choose(self, priority: Floats, room: float, least: float) -> Mask:
        """The nodes of most worth that fit the room, each under its headings."""
        records = self.records
        if records.depth.any() and not self.job.is_document:  # a heading is worth as much as the best under it
            priority = records.gathered(priority, np.maximum)
        worth = np.where(self._is_pinned, np.inf, priority * records.tokens).astype(np.float32)
        if isinstance(records, LongRun):
            offer = Offer(records.line, worth, records.tokens, len(self.job.output))
        else:
            marker = 2 if self._is_mostly_pieces else MARKER_TOKENS
            worth += priority * marker * (priority >= rank.STRONG) * ~records.is_blank  # a short line says no less
            offer = Offer(np.arange(len(records)), worth, records.tokens, len(records), marker)
        kept = pack(offer, room, least)
        if not records.depth.any():
            return kept
        kept = records.with_headings(kept)
        of_shown = rank.of_small_records(records, priority * kept)  # the packer knows lines, and may divide a record
        return kept | (of_shown > 0) & (priority >= of_shown)

    def proposal(self, kept: Mask, is_wanted: Mask | None = None) -> Proposal:
        """`is_wanted` marks the matches of a goal. It is given for a selection only."""
        job, records = self.job, self.records
        is_selection = is_wanted is not None
        if isinstance(records, LongRun):
            spans = spans_of(records.starts[kept], records.ends[kept])
            spans = records.with_titles(merged([*spans, *job.pinned_spans]))
            return Proposal(self._with_pinned(spans), is_selection=True)
        kept = self._bridged(kept | self._is_pinned)
        firsts, beyond = runs_of(kept)
        spans = spans_of(records.starts[firsts], records.ends[beyond - 1])
        room = job.limit.selected
        overviews = self._overviews if is_selection and room >= LEAST_ROOM else {}
        note = Notes(records, self._roles.sorts, kept, is_wanted, overviews) if room >= _LEAST_NOTED else None
        is_overview = is_selection and job.syntax == "table"
        proposal = Proposal(self._with_pinned(spans), note, is_selection=is_selection, is_overview=is_overview)
        return fold.folded(job, proposal) if records.tokens[kept].sum() >= FOLDED_FROM else proposal

    @cached_property
    def _overviews(self) -> dict[range, str]:
        return overviews_of(self.records)

    def _with_pinned(self, spans: list[Span]) -> list[Span]:
        """The spans and the pinned ones, with edges that the proof allows."""
        return edges.allowed(self.records.text, [*spans, *self.job.pinned_spans])

    @cached_property
    def _is_pinned(self) -> Mask:
        """The nodes that are pinned whole. The pinned ends of a long line are added afterwards."""
        whole_lines = [
            (start, end)
            for start, end in self.job.pinned_spans
            if end - start > edges.PIECE or (self._is_between_lines(start) and self._is_between_lines(end))
        ]
        return self.records.touching(whole_lines)

    def _is_between_lines(self, offset: int) -> bool:
        text = self.records.text
        return offset in (0, len(text)) or text.endswith(b"\n", 0, offset)

    @property
    def _is_mostly_pieces(self) -> bool:
        """Whether the text is mostly long lines, in which a cut costs only a `…`."""
        return len(self.records) > 2 * len(self.job.output)

    def _bridged(self, kept: Mask) -> Mask:
        """With the lines whose marker would cost more than they do."""
        if self._is_mostly_pieces:
            return kept
        firsts, beyond = runs_of(~kept)
        before = np.append(0, self.records.tokens.cumsum(dtype=np.float64))
        is_cheap = before[beyond] - before[firsts] <= MARKER_TOKENS
        for first, end in spans_of(firsts[is_cheap], beyond[is_cheap]):
            kept[first:end] = True
        return kept
