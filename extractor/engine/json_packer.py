"""Turns a choice of nodes of JSON into a proposal that still parses: thinned, folded, with long texts reduced."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from extractor.core.data import Data
from extractor.core.job import Job
from extractor.core.limits import FOLDED_FROM
from extractor.core.proposal import Proposal
from extractor.core.spans import between
from extractor.engine import edges
from extractor.engine.arrays import Floats, Mask, marking
from extractor.engine.json_notes import JsonNotes, overview_of
from extractor.engine.notes import LEAST_ROOM
from extractor.engine.readers.json import Json
from extractor.engine.thinning import Thinning
from extractor_verify import Span
from extractor_verify.structure import string_view

# Given a text and a number of tokens, the spans that the built-in writer keeps of it. None means that there is room.
TextWriter = Callable[[bytes, int | None], list[Span]]

_MARKER = 6  # fitted: tokens of the marker in a record that lost members
_LONG_TEXT = 150  # guess: tokens of a string that is reduced as a text of its own
_LEAST_SHARE = 60  # guess: tokens that are left of such a text
_MOST_FOLDED = 1 << 19  # limit: bytes of JSON in which folds are looked for
_MOST_TEXTS = 200  # limit: long strings that are searched for routine lines
_LEAST_BLOB, _BLOB_START = 1500, 32  # guess: bytes; shorter encoded data may be a token that the agent needs
_BLOB = re.compile(rb"(?:data:[^,]{0,80},)?[A-Za-z0-9+/=_\\-]++")
_LEAST_LINES = 20  # guess: of a text that is searched for routine lines


class JsonPacker:
    """The packer for JSON. A choice is a mask of the tree's nodes."""

    def __init__(self, job: Job, data: Data, records: Json, write_text: TextWriter) -> None:
        self.job, self.data, self.records, self.write_text = job, data, records, write_text
        options = job.options
        self.thinning = Thinning(records, " ".join([options.goal, options.context.text, options.call.command]))
        self.share: int | None = None  # the tokens that each long text may take, if they must share the room

    @cached_property
    def is_routine(self) -> Mask:
        """Which nodes go even if there is room: those that say nothing, and those that a note stands for."""
        tree = self.records
        if tree.tokens.sum() < FOLDED_FROM:
            return tree.no_nodes()
        is_routine = (self.thinning.routine | self._is_folded) & ~tree.with_headings(self._is_pinned)
        # A record that would lose less than its marker costs stays whole.
        saved = np.bincount(tree.record, tree.tokens * is_routine, len(tree))
        is_routine &= saved[tree.record] > _MARKER * 1.5
        return is_routine

    @cached_property
    def _folds(self) -> dict[int, bytes]:
        """As `Thinning.folds`, but none if the result can't have their notes."""
        can_fold = self.data.form != "python" and self.job.options.markers and len(self.records.text) <= _MOST_FOLDED
        return self.thinning.folds if can_fold else {}

    @cached_property
    def _is_at_fold(self) -> Mask:
        """The members that are constant, or that repeat another member."""
        tree = self.records
        return marking(len(tree), list(self._folds))[tree.template]

    @cached_property
    def _is_folded(self) -> Mask:
        """The nodes that a note stands for. The first of a constant is shown, and a twin never is."""
        tree = self.records
        is_folded = self._is_at_fold.copy()
        is_folded[[place for place, words in self._folds.items() if b"=" not in words]] = False
        return tree.inherited(is_folded, np.logical_or)

    @cached_property
    def _is_pinned(self) -> Mask:
        """Which nodes are in the pinned spans."""
        return self._nodes_in(self.job.pinned_spans)

    def _nodes_in(self, spans: Sequence[Span]) -> Mask:
        """The nodes that have a byte in these spans of the output."""
        tree = self.records
        if not spans:
            return tree.no_nodes()
        starts, ends = np.array(spans).T
        before = ends.searchsorted(self.data.offsets(tree.starts), "right")
        is_inside: Mask = before < starts.searchsorted(self.data.offsets(tree.ends))
        return is_inside

    @property
    def is_detail(self) -> Mask:
        return self.records.is_context

    def thinner(self, kept: Mask, room: int) -> Mask:
        """The same records with less of each."""
        return self.thinning.columns(kept, room * 0.85)

    def may_fit(self, kept: Mask, room: int) -> bool:
        """False if these nodes are surely too many. A long text may be mostly routine."""
        tokens = self.records.tokens[kept]
        return bool(np.minimum(tokens, _LONG_TEXT).sum() <= room * 1.2)

    def choose(self, priority: Floats, room: float, least: float) -> Mask:
        """The nodes of highest priority that fit the room, each under its headings."""
        tree = self.records
        priority = tree.gathered(np.where(self._is_pinned, np.inf, priority).astype(np.float32), np.maximum)
        priority[0] = np.inf
        nodes = np.flatnonzero(priority >= least)
        nodes = nodes[np.argsort(-priority[nodes], kind="stable")]
        self.share = _fair_share(tree.tokens[nodes], room)
        tokens = np.minimum(tree.tokens[nodes], max(self.share, _LONG_TEXT)) + _MARKER * tree.is_container[nodes]
        count = max(tokens.cumsum().searchsorted(room), np.count_nonzero(priority == np.inf))
        return marking(len(tree), nodes[:count])

    def proposal(self, kept: Mask, is_wanted: Mask | None = None) -> Proposal:
        """`is_wanted` marks the matches of a goal. It is given for a selection only."""
        tree = self.records
        is_selection = is_wanted is not None
        kept = tree.with_headings(kept | self._is_pinned)
        if self.data.form == "lines" and not kept[1:].any():  # its root is no part of the output
            kept[1] = True
        kept[0] = True
        spans = self._with_texts_reduced(tree.spans(kept), kept, self.share if is_selection else None)
        notes = JsonNotes(self.job.output, self.data, tree, kept)
        proposal = Proposal(
            edges.placed(self.job.output, self.data, spans),
            json_folds=notes.of_folds(self._folds, self._is_long_text),
            is_selection=is_selection,
            is_overview=is_selection,
        )
        if self.job.limit.selected < LEAST_ROOM:
            return proposal
        if is_wanted is None:
            return notes.of_thinning(proposal, self.is_routine)
        return notes.of_selection(proposal, is_wanted, self._overview)

    @cached_property
    def _overview(self) -> str:
        return overview_of(self.records)

    def explained(self, proposal: Proposal) -> Proposal:
        """A filter's proposal, with a note that names the members which it cut."""
        kept = self.records.with_headings(self._nodes_in(proposal.spans))
        notes = JsonNotes(self.job.output, self.data, self.records, kept)
        return notes.of_thinning(proposal, self.thinning.routine | self._is_at_fold)

    @cached_property
    def _is_long_text(self) -> Mask:
        """Which nodes are strings that are reduced as texts of their own."""
        tree = self.records
        is_long: Mask = (tree.tokens > _LONG_TEXT) & (tree.first_byte == ord('"'))
        return is_long

    def _with_texts_reduced(self, spans: list[Span], kept: Mask, share: int | None) -> list[Span]:
        """The spans, less what goes from each long string."""
        tree = self.records
        long = np.flatnonzero(kept & self._is_long_text)
        bounds = [edge for span in spans for edge in span]
        for node in long.tolist():
            start, end = tree.value_starts.item(node) + 1, tree.ends.item(node) - 1
            room = share if share is not None and tree.tokens[node] > share else None
            inner = self._of_string(tree.text[start:end], room, may_tidy=len(long) <= _MOST_TEXTS)
            bounds += [start, *(start + edge for span in inner for edge in span), end]
        return between(bounds)

    def _of_string(self, content: bytes, room: int | None, may_tidy: bool) -> list[Span]:
        """What is kept of a string: the start of encoded data, and of a text what the built-in writer keeps."""
        if len(content) >= _LEAST_BLOB and _BLOB.fullmatch(content):
            return edges.allowed(string_view(content[: _BLOB_START * 8]), [(0, _BLOB_START)])[:1]
        if room or (may_tidy and content.count(b"\\n") >= _LEAST_LINES):
            text = edges.text_in_string(content)
            return edges.in_string(text, self.write_text(text, room))
        return [(0, len(content))]


def _fair_share(tokens: Floats, room: float) -> int:
    """The most that each long text can have, so that together they leave room for the rest."""
    long = np.sort(tokens[tokens > _LONG_TEXT])
    left = max(room - float(tokens[tokens <= _LONG_TEXT].sum()), room / 2) * 0.9
    for index, size in enumerate(long.tolist()):
        share = left / (len(long) - index)
        if size > share:
            return max(int(share), _LEAST_SHARE)
        left -= size
    return int(room)
