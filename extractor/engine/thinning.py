"""What can go from each record of JSON before any record does."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from extractor.core.outcome import STATE_KEY
from extractor.engine import fields
from extractor.engine.arrays import Indexes, Mask, mixed, texts_at
from extractor.engine.readers.json import Json

LEAST_OBJECTS = 4  # guess: fewer objects at one place are not worth thinning
_MOSTLY_EMPTY = 0.8  # guess: in a member that is filled more often, an empty value is news
_LEAST_TWIN = 14  # guess: bytes of a value that is worth a note that it equals another
_LEAST_COLUMNS = 4  # guess: with fewer members left in each record, some whole records tell more
_NAME_DISCOUNT = 0.2  # guess: a member that names its record counts as this share of its size
_MARKER = 6  # fitted: tokens of the marker in a record that lost members
_LEAST_VECTOR = 32  # guess: numbers
_FORMATTING = re.compile(
    rb"(?i).*(?:format|styles?|colou?rs?|font|padding|borders?|icons?|avatars?(?:_?urls)?)|_?links"
)
_BOOKKEEPING = re.compile(rb"(?i)(?:@odata\.)?etag|node_id|gravatar_id|integrity|thumbnails?")
_VECTOR = re.compile(rb"(?i).*(?:embeddings?|vectors?|coordinates)")
_LINK = re.compile(rb'"(?:https?:|/\w+\\?/)\S*"')
_PAGE_LINKS = b"html_url", b"web_url", b"weburl", b"permalink", b"htmllink", b"link", b"url", b"href", b"uri"
_NAMES = re.compile(rb"(?i).*(?:id|key|number|name|title|summary|subject|message|email|path|file|value|text)")
_PLAIN_KEY = re.compile(rb"[\w.$@ -]{1,60}")


class Thinning:
    """Judges each place in the JSON once. A place is named by its first node."""

    def __init__(self, tree: Json, asked: str) -> None:
        """`asked` is the reader's words. A member whose key is among them stays."""
        self.tree = tree
        self.counts = np.bincount(tree.template, minlength=len(tree))
        is_member = tree.has_key & ~tree.is_entry
        self.places: list[int] = np.flatnonzero(is_member & (self.counts >= LEAST_OBJECTS)).tolist()
        self.asked = set(re.findall(rb"\w+", asked.lower().encode(errors="replace")))

    @cached_property
    def routine(self) -> Mask:
        """Empty values, formatting, links and vectors, with all that is under them."""
        tree = self.tree
        is_routine = tree.no_nodes()
        is_routine[list(self._routine_places())] = True
        is_routine = is_routine[tree.template] | self._usually_empty() | self._vectors()
        is_rare = fields.is_rare_member(tree) & ~is_routine & ~tree.is_container & (tree.first_byte == ord('"'))
        return tree.inherited(is_routine, np.logical_or) & ~tree.with_headings(is_rare)

    def _routine_places(self) -> Iterator[int]:
        """The places of formatting, bookkeeping and spare links."""
        tree = self.tree
        links: dict[int, list[int]] = {}
        for place in self.places:
            key = tree.key(place)
            if key.lower() in self.asked:
                continue
            if tree.is_container[place]:
                if _FORMATTING.fullmatch(key) or _BOOKKEEPING.fullmatch(key):
                    yield place
            elif _BOOKKEEPING.fullmatch(key):
                yield place
            elif _LINK.fullmatch(tree.value(place)) and self.asked.isdisjoint([b"link", b"links", b"url", b"urls"]):
                links.setdefault(tree.parent.item(place), []).append(place)
        for holder, places in links.items():
            yield from self._spare_links(holder, places)

    def _spare_links(self, holder: int, places: list[int]) -> list[int]:
        """A record keeps the one link that a person would open. An object with nothing but links keeps them all."""
        tree = self.tree
        keys = {tree.key(place).lower(): place for place in places}
        if len(places) == tree.children[holder] and tree.is_entry[holder]:
            return []
        is_api = {key: re.search(rb"//api\.|/api/|/v\d|avatar", tree.value(place)) for key, place in keys.items()}
        is_named = tree.children[holder] > len(places)
        pages = [key for key in (*_PAGE_LINKS, *keys) if key in keys and not (is_api[key] and is_named)]
        has_own_page = tree.is_entry[holder] or not is_named
        return [place for key, place in keys.items() if not has_own_page or [key] != pages[:1]]

    def _usually_empty(self) -> Mask:
        """The empty values of members that are nearly always empty."""
        tree = self.tree
        is_enclosed = tree.is_container | (tree.first_byte == ord('"'))
        is_empty = is_enclosed & (tree.value_ends - tree.value_starts == 2)
        is_empty |= tree.first_byte == ord("n")
        counts = self.counts[tree.template]
        is_usual = np.bincount(tree.template, is_empty)[tree.template] >= _MOSTLY_EMPTY * counts
        is_usual &= counts >= LEAST_OBJECTS
        is_first = self.counts > 0  # it stays, so that the reader sees the member
        return np.asarray(is_empty & is_usual & tree.has_key & ~is_first, np.bool_)

    def _vectors(self) -> Mask:
        """The numbers of embeddings and outlines."""
        tree = self.tree
        asked = b" ".join(self.asked)
        is_vector = tree.no_nodes()
        for node in np.flatnonzero(tree.children >= _LEAST_VECTOR).tolist():
            key = tree.key(node)
            is_vector[node] = bool(_VECTOR.fullmatch(key)) and key.lower() not in asked
        return is_vector[tree.parent] & (tree.parent >= 0)

    @cached_property
    def _values(self) -> Indexes:
        """The groups of nodes whose whole values are spelled alike."""
        tree = self.tree
        texts = texts_at(tree.text, tree.value_starts, tree.value_ends)
        firsts: dict[bytes, int] = {}
        return np.array([firsts.setdefault(text, node) for node, text in enumerate(texts)])

    @cached_property
    def folds(self) -> dict[int, bytes]:
        """The places that a note can stand for, each with its word in that note: `key`, or `key=other`."""
        tree, values = self.tree, self._values
        is_in_map = tree.inherited(tree.is_entry & tree.has_key, np.logical_or)
        changes = np.bincount(tree.template, values != values[tree.template])
        digests = np.zeros(len(tree), np.uint64)
        np.add.at(digests, tree.template, mixed(values, tree.parent, values))
        sizes = np.bincount(tree.template, tree.value_ends - tree.value_starts, len(tree))
        is_bulky = sizes >= _LEAST_TWIN * self.counts
        folds: dict[int, bytes] = {}
        twins: dict[int, bytes] = {}
        covered = 0  # the end of the last value that is folded whole
        for place in self.places:
            key = tree.key(place)
            holders = self.counts[tree.template[tree.parent[place]]]
            is_in_all = self.counts[place] == holders and self.counts[tree.parent[place]] and not is_in_map[place]
            if not is_in_all or self.routine[place] or tree.starts[place] < covered or not _PLAIN_KEY.fullmatch(key):
                continue
            twin = twins.setdefault(digests.item(place), key)
            is_state = re.search(STATE_KEY, key) and tree.first_byte[place] != ord("n")  # read in each record
            if not changes[place] and not is_state:
                folds[place] = key
            elif twin != key and is_bulky[place]:
                folds[place] = key + b"=" + twin
            if place in folds:
                covered = tree.value_ends.item(place)
        return folds

    def columns(self, kept: Mask, room: float) -> Mask:
        """Every record with as many of its members as fit: names first, then short and shallow ones."""
        tree = self.tree
        is_leaf = kept & ~tree.is_container
        tokens = np.bincount(tree.template, tree.tokens * is_leaf, len(tree))
        places = np.flatnonzero((tokens > 0) & (self.counts >= LEAST_OBJECTS))
        is_name = np.array([self._is_name(place) for place in places.tolist()], np.bool_)
        costs = tokens[places] * (tree.depth[places] + 1)
        costs = np.where(is_name, costs * _NAME_DISCOUNT, costs)
        order = places[costs.argsort(kind="stable")]
        is_shown = self.counts < LEAST_OBJECTS
        low, high = 0, len(order)
        best = kept
        while low < high:
            count = (low + high + 1) // 2
            shown = is_shown.copy()
            shown[order[:count]] = True
            nodes = tree.with_headings(is_leaf & shown[tree.template])
            records = np.count_nonzero(nodes & tree.is_entry & tree.is_container)
            if tree.tokens[nodes].sum() + _MARKER * records <= room:
                low, best = count, nodes
            else:
                high = count - 1
        if low < min(_LEAST_COLUMNS, len(order)) or (kept & ~best)[self._main_records()].any():
            return kept
        return best

    def _main_records(self) -> Mask:
        """The objects and arrays of the list that has most of them."""
        tree = self.tree
        is_record = tree.is_entry & tree.is_container
        longest = np.bincount(tree.parent[is_record], minlength=1).argmax()
        is_main: Mask = is_record & (tree.parent == longest)
        return is_main

    def _is_name(self, place: int) -> bool:
        """Whether the member at this place was asked for, or is likely to name its record or give its state."""
        key = self.tree.key(place)
        return key.lower() in self.asked or bool(_NAMES.fullmatch(key) or re.search(STATE_KEY, key))
