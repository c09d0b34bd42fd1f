"""What the markers in JSON say about what they hide."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from extractor.core.data import Data
from extractor.core.output import Output
from extractor.core.proposal import JsonFold, Proposal
from extractor.engine.arrays import Indexes, Mask, distinct, runs_of, texts_at
from extractor.engine.overview import Column, overview
from extractor.engine.readers.json import Json

_ROUTINE = "what is constant, empty, a link or formatting"
_MOST_KEYS, _LONGEST_KEY = 16, 40  # guess: keys of cut members that are named, and bytes of one
_LEAST_ITEMS = 20  # guess: of a list that gets an overview
_MOST_COLUMNS, _SHORT = 10, 12  # guess: members that an overview considers, and tokens of one


class JsonNotes:
    """The notes for one choice of nodes."""

    def __init__(self, output: Output, data: Data, tree: Json, kept: Mask) -> None:
        self.output, self.data, self.tree, self.kept = output, data, tree, kept
        self.is_cut: Mask = ~kept & kept[tree.parent]  # the outermost nodes that are not kept

    def of_folds(self, folds: dict[int, bytes], is_shortened: Mask) -> list[JsonFold]:
        """A note for each object that shows members which were cut from the others.

        `folds` is as `Thinning.folds` gives it, and `is_shortened` marks the strings that may have lost a part.
        """
        tree = self.tree
        cuts_at = np.bincount(tree.template, self.is_cut, len(tree))
        is_incomplete = tree.with_headings(~self.kept | is_shortened) if folds else is_shortened
        shown_in = np.bincount(tree.parent[1:], self.kept[1:], len(tree))
        by_holder: dict[int, list[str]] = {}
        for place, words in folds.items():
            holder = tree.parent.item(place)
            is_twin = b"=" in words
            if cuts_at[place] and shown_in[holder] and (is_twin or not is_incomplete[place]):
                by_holder.setdefault(holder, []).append(words.decode())
        return [self._fold(holder, names) for holder, names in by_holder.items()]

    def _fold(self, holder: int, names: list[str]) -> JsonFold:
        """The note that says that these members are the same in every object at the holder's place."""
        tree = self.tree
        quote = tree.starts.item(holder + 1)  # of the object's first key
        offsets = self.data.offsets(np.array([tree.value_ends[holder] - 1, quote, quote + 1]))
        brace, quote_start, quote_end = offsets.tolist()
        level = (quote_end - quote_start).bit_length() - 1  # a quote doubles with each string around it
        count = np.count_nonzero(tree.template == holder)
        return JsonFold(brace, level, f"in all {count}: {', '.join(names)}")

    def of_thinning(self, proposal: Proposal, is_routine: Mask) -> Proposal:
        """The proposal with a note in its first marker of members, which says what such markers hide."""
        tree = self.tree
        is_member = self.is_cut & tree.has_key
        if not is_member.any():
            return proposal
        # The cuts within a record share the marker of the record's own first cut.
        is_of_record = is_member & (tree.parent == tree.record[tree.parent])
        first = is_of_record.argmax() if is_of_record.any() else is_member.argmax()
        is_missed = self.is_cut & ~is_routine
        words = self._naming_keys(is_missed) if is_missed.any() else f"every record is here, less {_ROUTINE}"
        return self._noted(proposal, int(first), words)

    def _naming_keys(self, is_missed: Mask) -> str:
        """Such as `records may lack email, total`. Empty if the missed nodes have no keys worth naming."""
        tree = self.tree
        places = distinct(tree.template[is_missed & tree.has_key & ~tree.is_entry]).tolist()
        keys = list(dict.fromkeys(tree.key(place) for place in places))
        named = [key.decode(errors="replace") for key in keys if len(key) <= _LONGEST_KEY][:_MOST_KEYS]
        if not named:
            return ""
        rest = "more" if len(named) < len(keys) else _ROUTINE
        return f"records may lack {', '.join(named)}, and {rest}"

    def of_selection(self, proposal: Proposal, is_wanted: Mask, of_all_items: str) -> Proposal:
        """The proposal with the overview of the longest list, in the marker of that list's longest cut."""
        tree = self.tree
        items = _main_items(tree)
        firsts, beyond = runs_of(self.is_cut[items])
        if len(items) < _LEAST_ITEMS or not len(firsts):
            return proposal
        facts = [of_all_items]
        has_match = tree.with_headings(is_wanted)
        if hidden := np.count_nonzero(has_match[items] & self.is_cut[items]):
            facts.insert(0, f"{hidden} items with the goal's words are not shown")
        words = "; ".join(filter(None, facts))
        is_map = tree.has_key[items[0]]  # whose cuts all share the marker of the first
        node = items.item(firsts[0 if is_map else (beyond - firsts).argmax()])
        if self.data.form == "lines" and tree.parent[node] == 0:
            line = self.output.line_at(self._offset(node))
            return proposal._replace(note=lambda lines: words if line in lines else "")
        return self._noted(proposal, node, words)

    def _noted(self, proposal: Proposal, node: int, words: str) -> Proposal:
        """The proposal with a note for the cut that holds this node."""
        offset = self._offset(node)
        return proposal._replace(note_within=lambda cut: words if cut[0] <= offset < cut[1] else "")

    def _offset(self, node: int) -> int:
        """Where the node starts in the output."""
        return int(self.data.offsets(self.tree.starts[node : node + 1])[0])


def overview_of(tree: Json) -> str:
    """What is true of all items of the longest list."""
    items = _main_items(tree)
    return overview(_columns(tree, items), len(items), "items") if len(items) >= _LEAST_ITEMS else ""


def _main_items(tree: Json) -> Indexes:
    return np.flatnonzero(tree.parent == tree.children.argmax())


def _columns(tree: Json, items: Indexes) -> Iterator[Column]:
    """The first short members that every item has."""
    is_short = ~tree.is_container & (tree.tokens < _SHORT)
    members = np.flatnonzero((tree.parent == items[0]) & is_short)
    for place in members[:_MOST_COLUMNS].tolist():
        nodes = np.flatnonzero(tree.template == tree.template[place])
        if np.array_equal(tree.parent[nodes], items) and not tree.is_container[nodes].any():
            yield tree.key(place).decode(errors="replace"), partial(_first_values, tree, nodes)


def _first_values(tree: Json, nodes: Indexes, count: int) -> list[bytes]:
    """The values of the first so many nodes, without their quotes."""
    nodes = nodes[:count]
    quotes = tree.first_byte[nodes] == ord('"')
    starts = tree.value_starts[nodes] + quotes
    ends = tree.ends[nodes] - quotes
    return texts_at(tree.text, starts, ends)
