"""The tree of records, which is the same for every syntax. A reader fills it in; nothing here judges what matters.

A node is a line, a piece of a long line, or a member or item of JSON. A record is a node with all that is under it.
Each array has one entry for each node, in the order of the text.
"""

from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from extractor.core.outcome import failure_offsets
from extractor.core.tokens import estimate_spans
from extractor.engine.arrays import PADDING, Floats, Indexes, Keys, Mask, first_of_each, marking, ordinals, sizes_of
from extractor_verify import Span

T = TypeVar("T", bound=np.generic)
_TURN = 3  # guess: nodes under one heading that are shown before those under the next


class Cells(NamedTuple):
    """The values in the records. Those with the same column are comparable."""

    node: Indexes
    column: Indexes  # the index of the column's first cell
    starts: Indexes
    ends: Indexes


class Records:
    """Each reader is a subclass. What it computes is computed on first use, since most outputs need little of it."""

    def __init__(self, text: bytes, starts: Indexes, ends: Indexes) -> None:
        """`starts` and `ends` bound each node's own text, without that of the nodes under it."""
        self.text, self.starts, self.ends = text, starts, ends

    def __len__(self) -> int:
        return len(self.starts)

    def no_nodes(self) -> Mask:
        """A new mask in which no node is marked."""
        return np.zeros(len(self), np.bool_)

    def no_scores(self) -> Floats:
        """A new array with 0 for each node."""
        return np.zeros(len(self), np.float32)

    @cached_property
    def depth(self) -> Indexes:
        """Small numbers. A node stands under the nearest one before it that has less depth."""
        return np.zeros(len(self), np.intp)

    @cached_property
    def template(self) -> Indexes:
        """The groups of nodes that differ only in their values."""
        return np.arange(len(self))

    @cached_property
    def cells(self) -> Cells | None:
        """The values in the records, or None if the syntax has none."""
        return None

    @cached_property
    def level(self) -> Indexes:
        """The order in which an outline shows the nodes, lowest first.

        It is a node's `nesting`, plus one for every few siblings before the node. So an outline shows the first few
        nodes under every heading before it shows more under any one heading.
        """
        siblings = self.parent + 1
        has_rivals = (self.parent >= 0) & (sizes_of(siblings)[self.parent] > 2)  # its heading is one of several
        turns = ordinals(siblings) * has_rivals // _TURN
        return self.nesting + turns

    @cached_property
    def nesting(self) -> Indexes:
        """For each node, one more than the number of its headings."""
        return self.inherited(np.ones(len(self), np.intp), np.add)

    @cached_property
    def file(self) -> Indexes | None:
        """The groups of nodes that are about the same file or folder, if the output is a list of paths."""
        return None

    @cached_property
    def is_entry(self) -> Mask:
        """Which nodes the syntax marks as one of a list, such as the rows of a table."""
        return self.no_nodes()

    @cached_property
    def names(self) -> tuple[Indexes, Indexes]:
        """The nodes that name a record, and the record of each."""
        return np.zeros(0, np.intp), np.zeros(0, np.intp)

    @cached_property
    def is_place(self) -> Mask:
        """Which nodes name a file and a line."""
        return self.no_nodes()

    @cached_property
    def is_context(self) -> Mask:
        """Which nodes the syntax itself marks as surroundings, such as the unchanged lines of a diff."""
        return self.no_nodes()

    @cached_property
    def is_markup(self) -> Mask:
        """Which nodes are there only for a machine, such as tags."""
        return self.no_nodes()

    @cached_property
    def says_failure(self) -> Mask:
        """Which nodes have a word of failure."""
        return self.holding(failure_offsets(self.text))

    @cached_property
    def padded(self) -> bytes:
        """The text, with room to read whole words past its end."""
        return self.text + PADDING

    @cached_property
    def tokens(self) -> Floats:
        """The tokens of each node's own text. None has 0, so that they can be divided by."""
        return np.asarray(estimate_spans(self.text, self.starts, self.ends) + 0.01, np.float32)

    @cached_property
    def size(self) -> Floats:
        """The tokens of each node's whole record."""
        return self.gathered(self.tokens, np.add)

    @cached_property
    def layers(self) -> list[Indexes]:
        """The nodes of each depth, the shallowest first."""
        order = self.depth.astype(np.int16).argsort(kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.depth[order])) + 1)

    @cached_property
    def parent(self) -> Indexes:
        """The nearest heading of each node, or -1. A node's headings are the nodes that it stands under."""
        parent = np.full(len(self), -1)
        for layer in self.layers[1:]:
            shallower = np.flatnonzero(self.depth < self.depth[layer[0]])
            before = shallower.searchsorted(layer)
            parent[layer] = np.where(before > 0, shallower[before - 1], -1)
        return parent

    def gathered(self, values: NDArray[T], combine: np.ufunc) -> NDArray[T]:
        """Each node's value combined with those of all nodes under it."""
        result = np.append(values, np.zeros(1, values.dtype))  # the extra entry is the parent -1
        for layer in self.layers[:0:-1]:
            combine.at(result, self.parent[layer], result[layer])
        return result[:-1]

    def inherited(self, values: NDArray[T], combine: np.ufunc) -> NDArray[T]:
        """Each node's value combined with those of all its headings."""
        result = np.append(values, np.zeros(1, values.dtype))
        for layer in self.layers[1:]:
            result[layer] = combine(result[layer], result[self.parent[layer]])
        return result[:-1]

    def outermost(self, marks: Mask) -> Indexes:
        """For each node, the outermost marked one among itself and its headings, or itself if none is marked."""
        nodes = np.arange(len(self))
        from_end = self.inherited(np.where(marks, len(self) - nodes, 0), np.maximum)
        return np.where(from_end > 0, len(self) - from_end, nodes)

    def with_headings(self, marks: Mask) -> Mask:
        """The marked nodes and all their headings."""
        marks = np.append(marks, True)
        added = np.flatnonzero(marks[:-1])
        while len(added):
            parents = self.parent[added]
            added = parents[~marks[parents]]
            marks[added] = True
        return marks[:-1]

    def nodes_at(self, offsets: Indexes) -> Indexes:
        """The node that each offset of the text is in."""
        return np.maximum(self.starts.searchsorted(offsets, "right") - 1, 0)

    def holding(self, offsets: Indexes | list[int]) -> Mask:
        """Which nodes hold one of these offsets."""
        return marking(len(self), self.nodes_at(np.asarray(offsets, np.intp)))

    def touching(self, spans: list[Span]) -> Mask:
        """Which nodes have text in one of these increasing spans."""
        if not spans:
            return self.no_nodes()
        starts, ends = np.array(spans).T
        touching: Mask = ends.searchsorted(self.starts, "right") < starts.searchsorted(self.ends)
        return touching

    def own_text(self, node: int) -> bytes:
        """The node's text, without that of the nodes under it."""
        return self.text[self.starts.item(node) : self.ends.item(node)]


def cells_of(nodes: Indexes, columns: Keys, starts: Indexes, ends: Indexes) -> Cells | None:
    """The cells, given a key for the column of each. None if there are none."""
    return Cells(nodes, first_of_each(columns), starts, ends) if len(nodes) else None
