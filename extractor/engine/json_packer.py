"""Turns a choice of nodes of JSON into a proposal that still parses: thinned, folded, with long texts reduced."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from extractor.core.data import Data
from extractor.core.job import Job
from extractor.core.limits import FOLDED_FROM
from extractor.core.proposal import JsonFold, Proposal
from extractor.core.spans import between
from extractor.engine import edges
from extractor.engine.arrays import Floats, Indexes, Mask, marking, runs_of
from extractor.engine.notes import LEAST_ROOM
from extractor.engine.overview import Column, overview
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
_LEAST_ITEMS = 20  # guess: of a list that gets an overview


class JsonPacker:
    def __init__(self, job: Job, data: Data, records: Json, write_text: TextWriter) -> None:
        self.job, self.data, self.records, self.write_text = job, data, records, write_text
        options = job.options
        self.thinning = Thinning(records, " ".join([options.goal, options.context.text, options.call.command]))
        self.share: int | None = None  # the tokens that each long text may take, if they must share the room

    @cached_property
    def is_routine(self) -> Mask:
        tree = self.records
        if tree.tokens.sum() < FOLDED_FROM:
            return np.zeros(len(tree), np.bool_)
        is_routine = (self.thinning.routine | self._is_folded) & ~tree.with_headings(self._is_pinned)
        # A record that would lose less than its marker costs stays whole.
        saved = np.bincount(tree.record, tree.tokens * is_routine, len(tree))
        is_routine &= saved[tree.record] > _MARKER * 1.5
        return is_routine

    @cached_property
    def _folds(self) -> dict[int, bytes]:
        can_fold = self.data.form != "python" and self.job.options.markers and len(self.records.text) <= _MOST_FOLDED
        return self.thinning.folds if can_fold else {}

    @cached_property
    def _is_folded(self) -> Mask:
        """The nodes that a note stands for. The first of a constant is shown, and a twin never is."""
        tree = self.records
        is_folded = marking(len(tree), list(self._folds))[tree.template]
        is_folded[[place for place, words in self._folds.items() if b"=" not in words]] = False
        return tree.inherited(is_folded, np.logical_or)

    @cached_property
    def _is_pinned(self) -> Mask:
        """The nodes in the pinned spans, and each line of JSON Lines that is not JSON."""
        tree = self.records
        is_pinned = np.zeros(len(tree), np.bool_)
        if self.job.pinned_spans:
            starts, ends = np.array(self.job.pinned_spans).T
            before = ends.searchsorted(self.data.offsets(tree.starts), "right")
            is_pinned = before < starts.searchsorted(self.data.offsets(tree.ends))
        return is_pinned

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
        if self.data.form == "lines":  # the root is no text of the output, and something must be shown
            count = max(count, 2)
        return marking(len(tree), nodes[:count])

    def proposal(self, kept: Mask, is_wanted: Mask | None = None) -> Proposal:
        """`is_wanted` marks the matches of a goal. It is given for a selection only."""
        tree = self.records
        is_selection = is_wanted is not None
        kept = tree.with_headings(kept | self._is_pinned)
        kept[0] = True
        spans = self._with_texts_reduced(tree.spans(kept), kept, self.share if is_selection else None)
        proposal = Proposal(
            edges.placed(self.job.output, self.data, spans), is_selection=is_selection, is_overview=is_selection
        )
        proposal = proposal._replace(json_folds=list(self._notes_of_folds(kept)))
        return proposal if is_wanted is None else self._with_overview(proposal, kept, is_wanted)

    def _with_texts_reduced(self, spans: list[Span], kept: Mask, share: int | None) -> list[Span]:
        """The spans, less what goes from each long string."""
        tree = self.records
        long = np.flatnonzero(kept & (tree.tokens > _LONG_TEXT) & (tree.first_byte == ord('"')))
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
        if room or (may_tidy and content.count(b"\\n") >= _LEAST_ITEMS):
            text = edges.text_in_string(content)
            return edges.in_string(text, self.write_text(text, room))
        return [(0, len(content))]

    def _notes_of_folds(self, kept: Mask) -> list[JsonFold]:
        """One for each object that shows members which were cut from the others."""
        tree = self.records
        is_cut = ~kept & kept[tree.parent]
        cut_places = np.bincount(tree.template, is_cut, len(tree))
        by_holder: dict[int, list[str]] = {}
        for place, words in self._folds.items():
            holder = tree.parent.item(place)
            is_whole = b"=" in words or kept[place : tree.starts.searchsorted(tree.value_ends[place])].all()
            is_whole = is_whole and tree.size[place] <= _LONG_TEXT * 10 and kept[holder + 1 : place + 1].any()
            if cut_places[place] and kept[holder] and is_whole and (b"=" in words or tree.tokens[place] <= _LONG_TEXT):
                by_holder.setdefault(holder, []).append(words.decode())
        folds = []
        for holder, names in by_holder.items():
            quote = tree.starts.item(holder + 1)
            brace, *around_quote = self.data.offsets(np.array([tree.value_ends[holder] - 1, quote, quote + 1])).tolist()
            level = (around_quote[1] - around_quote[0]).bit_length() - 1  # a quote doubles with each string around it
            folds.append(JsonFold(brace, level, f"in all {self.thinning.counts[holder]}: {', '.join(names)}"))
        return folds

    def _with_overview(self, proposal: Proposal, kept: Mask, is_wanted: Mask) -> Proposal:
        """With what is true of all items of the longest list, in the marker of its longest cut."""
        tree = self.records
        holder = int(tree.children.argmax())
        items = np.flatnonzero(tree.parent == holder)
        firsts, beyond = runs_of(~kept[items])
        if len(items) < _LEAST_ITEMS or not len(firsts) or not kept[holder] or self.job.limit.selected < LEAST_ROOM:
            return proposal
        words = overview(self._columns(items), len(items), "items")
        if hidden := np.count_nonzero(tree.gathered(is_wanted, np.logical_or)[items] & ~kept[items]):
            words = f"{hidden} items with the goal's words are not shown; {words}".removesuffix("; ")
        offset = self.data.offsets(tree.starts[items[firsts[(beyond - firsts).argmax()]]]).item()
        if self.data.form == "lines":
            line = self.job.output.line_at(offset)
            return proposal._replace(note=lambda lines: words if line in lines else "")
        return proposal._replace(note_within=lambda cut: words if cut[0] <= offset < cut[1] else "")

    def _columns(self, items: Indexes) -> Iterator[Column]:
        """The first short members that every item has."""
        tree = self.records
        members = np.flatnonzero((tree.parent == items[0]) & ~tree.is_container & (tree.tokens < 12))
        for place in members[:10].tolist():
            nodes = np.flatnonzero(tree.template == tree.template[place])
            if np.array_equal(tree.parent[nodes], items):
                yield tree.key(place).decode(errors="replace"), partial(self._first_values, nodes)

    def _first_values(self, nodes: Indexes, count: int) -> list[bytes]:
        """The values of the first so many nodes, without their quotes."""
        tree, nodes = self.records, nodes[:count]
        quotes = tree.first_byte[nodes] == ord('"')
        starts, ends = tree.value_starts[nodes] + quotes, tree.ends[nodes] - quotes
        return [tree.text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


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
