"""Reads any text as lines. Nesting comes from titles, places in files, paragraphs and indentation."""

import re
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output, line_starts, per_output
from extractor.engine import edges
from extractor.engine.arrays import (
    PADDING,
    Indexes,
    Keys,
    Mask,
    are_digits,
    byte_table,
    distinct,
    first_of_each,
    marking,
    mask_of,
    offsets_of,
    ordinals,
    sizes_of,
    span_keys,
    texts_at,
    words_at,
)
from extractor.engine.network.templates import VARYING
from extractor.engine.readers.sample import sample_of
from extractor.engine.records import Cells, Records, cells_of

SECTION, REPORT, PLACE, TEXT = 0, 1, 2, 3  # the depths of titles, and the least depth of any other line
DEEPEST = 400
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_TITLES = re.compile(
    rb"\n(?:(={3,}+ (?=.*\w).* ={3,}+$|==> .* <==$|commit [0-9a-f]{7})"
    rb"|_{1,200}+ (?=.*\w.).* _++$|-{4} .* -{4}$| {0,4}(?:\xe2\x97\x8f|\d{1,3}\)) \S|--- FAIL|not ok |TASK \["
    rb"| ?FAIL:? +\S|ERROR: \w+ \()",
    re.MULTILINE,
)
_MARGIN = byte_table(b" \t|\xc2\xe2" + bytes(range(0x80, 0xC0)))  # with the characters that draw a tree
_WIDEST_MARGIN = 64  # limit: bytes
_LONGEST_PARAGRAPH = 150  # guess: lines; a longer one is not a record
_SEPARATORS = byte_table(b" \t\n,;|=")
_LETTERS = byte_table(bytes(range(65, 91)) + bytes(range(97, 123)))
_ALL_BUT_SIGNS = bytes(set(range(256)) - set(b'\n!"#$%&()*+,:;<=>?@[]{|}'))
_PATH = rb"[\w.@~\])-]/[\w.@\[(-]\S*(?: \S+| +\| .*)?$|^[^\s:]+\.\w+[:(-]\d|^ +\d+:\d+ "
_NAME = int.from_bytes(b"name:", "little")
_MOST_CELLS = 24  # guess: of a line, that are told apart by their position


def is_list(output: Output) -> bool:
    """Whether many lines name a file, as those of a listing, a search or a linter do."""
    return _share_of_paths(output) > 0.5


@per_output
def _share_of_paths(output: Output) -> float:
    """The share of a sample of lines that name a file."""
    sample = [line for line in sample_of(output) if line][::4]
    return sum(bool(re.search(_PATH, line)) for line in sample) / max(len(sample), 1)


def _common_start(one: bytes, other: bytes) -> bytes:
    length = min(len(one), len(other))
    return one[: next((index for index in range(length) if one[index] != other[index]), length)]


class Lines(Records):
    """A node for each line, and for each piece of a long line."""

    def __init__(self, output: Output) -> None:
        self.output = output
        bounds = output.starts.astype(np.intp)
        splits = self._splits(bounds)
        if len(splits):
            bounds = distinct(np.append(bounds, splits))
        super().__init__(output.text, bounds[:-1], bounds[1:])

    def _splits(self, bounds: Indexes) -> Indexes:
        """The offsets within lines at which a node starts."""
        text, found = self.output.text, []
        for line in np.flatnonzero(np.diff(bounds) > edges.LONG_LINE).tolist():
            found += edges.pieces(text, bounds.item(line), bounds.item(line + 1))
        return np.array(found, np.intp)

    @cached_property
    def line(self) -> Indexes:
        """The line of each node."""
        if len(self) == len(self.output):
            return np.arange(len(self))
        return self.output.starts.searchsorted(self.starts, "right") - 1

    @cached_property
    def is_piece(self) -> Mask:
        """Which nodes go on with the line of the node before."""
        return np.asarray(np.diff(self.line, prepend=-1) == 0, np.bool_)

    @cached_property
    def view(self) -> NDArray[np.uint8]:
        """The bytes of `padded` as an array."""
        return np.frombuffer(self.padded, np.uint8)

    @cached_property
    def depth(self) -> Indexes:
        depth = TEXT + 2 * self.indent + self._continues_paragraph()
        depth[self.starts_with_place & (self.indent == 0)] = PLACE
        self._mark_titles(depth)
        depth[self.is_blank | self.is_piece] = DEEPEST
        return depth

    def _mark_titles(self, depth: Indexes) -> None:
        """Gives the titles of sections and reports their depths."""
        for title in _TITLES.finditer(b"\n" + self.text):
            depth[self.starts.searchsorted(title.start())] = SECTION if title[1] else REPORT

    @cached_property
    def indent(self) -> Indexes:
        """The columns before each line's text. The dash of a list's item counts as one."""
        starts, columns = self._skipped_margins
        is_item = (self.view[starts] == ord("-")) & (self.view[starts + 1] == ord(" "))
        return np.asarray(columns + is_item, np.intp)

    @cached_property
    def is_blank(self) -> Mask:
        is_blank: Mask = self.view[self._text_starts] == 10
        return is_blank

    @property
    def _text_starts(self) -> Indexes:
        return self._skipped_margins[0]

    @cached_property
    def _skipped_margins(self) -> tuple[Indexes, Indexes]:
        """Where each line's text starts, and how many columns of indentation stand before it."""
        starts = np.minimum(self._margins, self.ends - 1)
        is_margin = np.frombuffer(_MARGIN, np.bool_)
        indent = np.zeros(len(self), np.intp)
        rows = np.flatnonzero(is_margin[self.view[starts]])
        for _ in range(_WIDEST_MARGIN):
            if not len(rows):
                break
            indent[rows] += self.view[starts[rows]] & 0xC0 != 0x80  # each character counts once
            starts[rows] += 1
            rows = rows[is_margin[self.view[starts[rows]]]]
        return starts, indent

    @cached_property
    def _margins(self) -> Indexes:
        """Where each line starts, after a label or a time that nearly every line has."""
        sample = sorted(line[:60].translate(ZEROS) for line in sample_of(self.output))
        tenth = len(sample) // 10
        prefix = _common_start(sample[tenth], sample[-1 - tenth])
        length = prefix.rfind(b" ") + 1 if prefix.strip(b" |-") else 0
        return self.starts + length

    def _continues_paragraph(self) -> Mask:
        """Which lines are not the first of a paragraph that is short enough to be a record."""
        opens = np.append(True, self.is_blank[:-1]) & ~self.is_blank
        paragraph = opens.cumsum()
        is_record = np.bincount(paragraph)[paragraph] <= _LONGEST_PARAGRAPH
        continues: Mask = ~(opens & is_record)
        return continues

    @cached_property
    def _places(self) -> Indexes:
        """The offsets of the colons and brackets in the likes of `a.py:12` and `a.ts(3,`."""
        view = self.view
        signs = np.flatnonzero((view == ord(":")) | (view == ord("(")))
        follows_letter = np.frombuffer(_LETTERS, np.bool_)[view[signs - 1]]
        signs = signs[follows_letter & are_digits(view[signs + 1])]
        has_extension = np.zeros(len(signs), np.bool_)
        for back in range(2, 7):
            has_extension |= view[signs - back] == ord(".")
        places: Indexes = signs[has_extension]
        return places

    @cached_property
    def is_place(self) -> Mask:
        return self.holding(self._places)

    @cached_property
    def starts_with_place(self) -> Mask:
        """Which nodes name a place in their first word."""
        nodes = self.nodes_at(self._places)
        if not len(nodes):
            return self.no_nodes()
        spaces = np.append(offsets_of(self.text, b" "), len(self.text))
        first_spaces = spaces[spaces.searchsorted(self.starts[nodes])]
        return marking(len(self), nodes[first_spaces > self._places])

    @cached_property
    def file(self) -> Indexes | None:
        if _share_of_paths(self.output) < 0.7:
            return None
        ends = self.starts.copy()
        slashes = offsets_of(self.text, b"/")
        ends[self.nodes_at(slashes)] = slashes
        places = self._places[::-1]
        ends[self.nodes_at(places)] = places
        starts = np.maximum(self.starts, ends - 12)
        return first_of_each(span_keys(self.padded, starts, ends))

    @cached_property
    def names(self) -> tuple[Indexes, Indexes]:
        """A line such as `name: web-7` that no other repeats names the largest record which has no other such line."""
        starts = self._text_starts + 2 * (self.view[self._text_starts] == ord("-"))
        nodes = np.flatnonzero(words_at(self.padded, starts, 5) | np.uint64(32) == _NAME)
        texts = span_keys(self.padded, starts[nodes], self.ends[nodes])
        nodes = nodes[sizes_of(first_of_each(texts)) == 1]
        if not len(nodes):
            return nodes, nodes
        has_one = self.gathered(marking(len(self), nodes).astype(np.intp), np.add) == 1
        return nodes, self.outermost(has_one)[nodes]

    @cached_property
    def _slashes(self) -> Indexes:
        """How many slashes each node has."""
        return np.bincount(self.nodes_at(offsets_of(self.text, b"/")), minlength=len(self))

    @cached_property
    def level(self) -> Indexes:
        """In a list of paths the files take turns, and shallow ones come first."""
        if self.file is None:
            return super().level
        turns = ordinals(self.file) + self._slashes * ~self.is_place
        return np.asarray(self.nesting + turns, np.intp)

    @cached_property
    def _wording(self) -> tuple[bytes, Indexes, Indexes]:
        """The text without numbers, hashes and padding, and the span of each node in it."""
        return self._without(VARYING)

    def _without(self, deleted: bytes) -> tuple[bytes, Indexes, Indexes]:
        """The text less these bytes, and the start and end of each node in it."""
        text = self.text
        if len(self) != len(self.output) or not text.endswith(b"\n"):
            pieces = texts_at(text, self.starts, self.ends)
            text = b"".join([piece.removesuffix(b"\n") + b"\n" for piece in pieces])
        plain = text.translate(None, deleted)
        bounds = line_starts(plain).astype(np.intp)
        return plain + PADDING, bounds[:-1], bounds[1:] - 1

    @cached_property
    def template(self) -> Indexes:
        return first_of_each(span_keys(*self._wording))

    @cached_property
    def ending(self) -> Keys:
        """A key for how each line ends, which for a failure is its message or its rule."""
        plain, starts, ends = self._wording
        return span_keys(plain, np.maximum(starts, ends - 12), ends)

    @cached_property
    def closing(self) -> Keys:
        """A key for the last few letters and signs of each line."""
        plain, starts, ends = self._wording
        firsts = np.maximum(starts, ends - 6)
        return words_at(plain, firsts, ends - firsts)

    @cached_property
    def opening(self) -> Keys:
        """A key for the first few letters and signs of each line."""
        plain, starts, ends = self._wording
        return words_at(plain, starts, np.minimum(ends - starts, 4))

    @cached_property
    def punctuation(self) -> Keys:
        """A key for the first signs in each line, which are alike in lines of one format."""
        plain, starts, ends = self._without(_ALL_BUT_SIGNS)
        return words_at(plain, starts, ends - starts)

    @cached_property
    def cells(self) -> Cells | None:
        """Words. One that follows `name=` or `name:` is in that name's column; another is known by its position."""
        bounds = np.flatnonzero(np.diff(mask_of(self.text, _SEPARATORS), prepend=True, append=True))
        starts, ends = bounds[::2], bounds[1::2]
        if not len(starts):
            return None
        firsts = starts.searchsorted(self.starts)
        nodes = np.repeat(np.arange(len(self)), np.diff(firsts, append=len(starts)))
        position = np.minimum(np.arange(len(starts)) - firsts[nodes], _MOST_CELLS)
        # Lines of one format have their numbers and their words at the same positions.
        is_number = are_digits(self.view[starts])
        bits = is_number << position
        before = np.cumsum(bits) - bits
        numbers_before = before - before[firsts[nodes]]  # in this line, with a bit for each
        columns = (numbers_before + (1 << position)).astype(np.uint64)
        has_equals = self.view[ends] == ord("=")
        has_colon = self.view[ends - 1] == ord(":")
        is_name = has_equals | has_colon & ~is_number
        names = np.flatnonzero(is_name[:-1] & (nodes[1:] == nodes[:-1]))
        tails = np.maximum(starts[names], ends[names] - 8)
        columns[names + 1] = words_at(self.padded, tails, ends[names] - starts[names])
        return cells_of(nodes, columns, starts, ends)


class Content(Lines):
    """The text of files or pages. It has no fields to compare, and it can speak of a failure without reporting one."""

    @cached_property
    def cells(self) -> Cells | None:
        return None

    @cached_property
    def says_failure(self) -> Mask:
        return self.no_nodes()
