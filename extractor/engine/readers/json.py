"""Reads JSON. A node is a member or an item; its own text is its key and its value, or the bracket that opens it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import Floats, Indexes, Mask, first_of_each, mixed, ordinals, span_keys, spans_of, words_at
from extractor.engine.records import Cells, Records, cells_of
from extractor_verify import Span

_SPACE, _WORD, _OPEN, _CLOSE, _COLON, _COMMA = range(6)
_SIGNS = dict(zip(b" \t\r\n[{]}:,", [*[_SPACE] * 4, _OPEN, _OPEN, _CLOSE, _CLOSE, _COLON, _COMMA], strict=True))
_CLASSES = bytes(_SIGNS.get(byte, _WORD) for byte in range(256))
_NAME = int.from_bytes(b'"name"', "little")
_ID = int.from_bytes(b'"id"', "little")
_NAMING, _LONGEST_NAME = 3, 30  # guess: first members that name a record, and tokens of one
_LEAST_ENTRIES = 12  # guess: an object with this many objects in it is a map, whose keys are data
_MOST_MEMBERS = 200  # guess: and so is one with more members than this


class Json(Records):
    """The text must be valid JSON."""

    def __init__(self, text: bytes) -> None:
        self._token_starts, self._token_ends, sorts = _tokens(text)
        is_value = (sorts == _OPEN) | (sorts == _WORD)
        is_value[:-1] &= sorts[1:] != _COLON
        self._values = np.flatnonzero(is_value)
        self._sorts = sorts
        self.is_container: Mask = sorts[self._values] == _OPEN
        self.has_key: Mask = sorts[self._values - 1] == _COLON
        self._firsts = self._values - 2 * self.has_key
        self.value_starts = self._token_starts[self._values]
        super().__init__(text, self._token_starts[self._firsts], self._token_ends[self._values])

    @cached_property
    def _nesting(self) -> Indexes:
        """How many containers are open after each token."""
        steps = (self._sorts == _OPEN).view(np.int8) - (self._sorts == _CLOSE).view(np.int8)
        return np.cumsum(steps, dtype=np.intp)

    @cached_property
    def depth(self) -> Indexes:
        return self._nesting[self._values] - self.is_container

    @cached_property
    def level(self) -> Indexes:
        return self.depth

    @cached_property
    def _lasts(self) -> Indexes:
        """The last token of each node's value. The nth container of a depth is closed by the nth bracket of it."""
        closers = np.flatnonzero(self._sorts == _CLOSE)
        containers = np.flatnonzero(self.is_container)
        by_depth = containers[self.depth[containers].astype(np.int16).argsort(kind="stable")]
        lasts = self._values.copy()
        lasts[by_depth] = closers[self._nesting[closers].astype(np.int16).argsort(kind="stable")]
        return lasts

    @cached_property
    def value_ends(self) -> Indexes:
        """Where each value ends, with all that is in it."""
        return self._token_ends[self._lasts]

    @cached_property
    def first_byte(self) -> Indexes:
        """The byte with which each value starts, which tells its type."""
        return np.frombuffer(self.text, np.uint8)[self.value_starts].astype(np.intp)

    @cached_property
    def children(self) -> Indexes:
        """How many members or items each node has."""
        return np.bincount(self.parent[1:], minlength=len(self))

    @cached_property
    def is_entry(self) -> Mask:
        """Which nodes are one of a list: the items of an array, and the members of a map."""
        is_object = self.first_byte == ord("{")
        objects = np.bincount(self.parent[1:], is_object[1:], len(self))
        holds_objects = (objects >= _LEAST_ENTRIES) & (objects > 0.9 * self.children)
        is_map = holds_objects | (self.children > _MOST_MEMBERS)
        is_entry: Mask = (~self.has_key | is_map[self.parent]) & (self.parent >= 0)
        return is_entry

    @cached_property
    def template(self) -> Indexes:
        """Nodes are alike if the same keys lead to them."""
        paths = span_keys(self.padded, self.starts, self._token_ends[self._firsts])
        paths[self.is_entry | ~self.has_key] = 1
        for layer in self.layers[1:]:
            paths[layer] = mixed(paths[self.parent[layer]], paths[layer])
        return first_of_each(paths)

    @cached_property
    def record(self) -> Indexes:
        """For each node, the nearest container at or above it that is one of a list, or else the root."""
        return self.inherited(np.arange(len(self)) * (self.is_entry & self.is_container), np.maximum)

    @cached_property
    def names(self) -> tuple[Indexes, Indexes]:
        """The first short members of a record name it, and so does the first one called `name` or `id` within it."""
        is_short = ~self.is_container & self.has_key & (self.tokens < _LONGEST_NAME) & (self.record > 0)
        members = np.flatnonzero(is_short & (self.parent == self.record))
        members = members[ordinals(self.record[members]) < _NAMING]
        keys = words_at(self.padded, self.starts, self._token_ends[self._firsts] - self.starts)
        named = np.flatnonzero(is_short & ((keys == _NAME) | (keys == _ID)))
        nodes = np.append(members, named[ordinals(self.record[named]) == 0])
        return nodes, self.record[nodes]

    @cached_property
    def cells(self) -> Cells | None:
        nodes = np.flatnonzero(~self.is_container)
        quotes = self.first_byte[nodes] == ord('"')
        starts = self.value_starts[nodes] + quotes
        ends = self.ends[nodes] - quotes
        return cells_of(nodes, mixed(self.template[nodes]), starts, ends)

    @cached_property
    def tokens(self) -> Floats:
        """With the comma or the bracket that follows."""
        return np.asarray(super().tokens + np.where(self.is_container, 0.7, 0.3), np.float32)

    def key(self, node: int) -> bytes:
        """The node's key as it is spelled, without quotes. An item has none."""
        if not self.has_key[node]:
            return b""
        end = self._token_ends.item(self._firsts.item(node))
        return self.text[self.starts.item(node) + 1 : end - 1]

    def value(self, node: int) -> bytes:
        """The node's whole value as it is spelled."""
        return self.text[self.value_starts.item(node) : self.value_ends.item(node)]

    def path(self, node: int) -> list[bytes]:
        """The keys that lead to the node, with `[]` for an item and `*` for a member of a map."""
        steps = []
        while self.parent[node] >= 0:
            entry = b"*" if self.has_key[node] else b"[]"
            steps.append(entry if self.is_entry[node] else self.key(node))
            node = self.parent.item(node)
        return steps[::-1]

    def spans(self, kept: Mask) -> list[Span]:
        """The spans of these nodes, which must include their headings, with their commas and no white space."""
        nodes = np.flatnonzero(kept)
        marks = np.zeros(len(self._sorts), np.bool_)
        for tokens in self._firsts, self._values - self.has_key, self._values, self._lasts:
            marks[tokens[nodes]] = True
        following = nodes[ordinals(self.parent[nodes] + 1) > 0]
        marks[self._firsts[following] - 1] = True
        tokens = np.flatnonzero(marks)
        starts, ends = self._token_starts[tokens], self._token_ends[tokens]
        gaps = np.flatnonzero(starts[1:] != ends[:-1])
        firsts = np.append(0, gaps + 1)
        lasts = np.append(gaps, -1)
        return spans_of(starts[firsts], ends[lasts])


def _tokens(text: bytes) -> tuple[Indexes, Indexes, NDArray[np.uint8]]:
    """The start, the end and the sort of every token but white space."""
    plain = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
    sorts = np.frombuffer(bytearray(plain.translate(_CLASSES)), np.uint8)
    in_string = np.bitwise_xor.accumulate(np.frombuffer(plain, np.uint8) == ord('"'))
    np.putmask(sorts, in_string, _WORD)
    is_start = sorts > _WORD
    is_start[1:] |= sorts[1:] != sorts[:-1]
    is_start[0] = True
    starts = np.flatnonzero(is_start)
    ends = np.append(starts[1:], len(text))
    sorts = sorts[starts]
    if sorts.min() == _SPACE:
        solid = np.flatnonzero(sorts)
        return starts[solid], ends[solid], sorts[solid]
    return starts, ends, sorts
