"""Where JSON values end. Long arrays are skimmed in blocks, and a block's items are located only when asked for."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

DEEPEST = 200
_BLOCK = 1 << 12  # guess: bytes of a block
_OPEN_BLOCKS = 256  # limit: blocks whose items are remembered
_WINDOWS = 1 << 11, 1 << 16  # values up to these sizes go to the C parser whole, which bounds memory and rescanning
_WHOLE = 1 << 20  # limit: the same for a container that is only counted
_STRING = rb'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_SCALAR = re.compile(_STRING + rb"|-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity")
_KEY = re.compile(_STRING + rb"[ \t\r\n]*+:[ \t\r\n]*+")
_SPACE = re.compile(rb"[ \t\r\n]*+")
_NEXT = re.compile(rb"[ \t\r\n]*+(?:,[ \t\r\n]*+|([\]}]))")
_OPENING = re.compile(rb'\{\s{0,99}"[^"]{0,30}"|[\[{"]?')
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_NO_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))
_END = attrgetter("end")
# Builds no objects, and takes a number of any length.
_scan = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len).scan_once  # type: ignore[attr-defined]


class Item(NamedTuple):
    start: int  # of its key; in an array, the same as `value`
    value: int
    end: int


class Block(NamedTuple):
    first: int  # the index of its first item
    start: int
    end: int


class Members:
    """The items of the array, or the members of the object, that opens at `start`. Raises ValueError or IndexError.

    `large` remembers large values, so that none is read twice.
    """

    def __init__(self, data: bytes, start: int, depth: int, large: dict[int, "Members"]) -> None:
        if depth >= DEEPEST:
            raise ValueError(f"nested more than {DEEPEST} deep")
        self._data = data
        self._depth = depth
        self._large = large
        self._size = 0
        self._open: dict[int, list[Item]] = {}  # the items of the blocks that were last located
        self.brackets = b"[]" if data[start] == ord("[") else b"{}"
        self.blocks: list[Block] = []
        position = skip_space(data, start + 1)
        if data[position] == self.brackets[1]:
            self.end = position + 1
        else:
            self.end = self._read_blocks(position)
        if data[self.end - 1] != self.brackets[1]:
            raise ValueError(f"wrong bracket at byte {self.end - 1}")

    def _read_blocks(self, position: int) -> int:
        """Fills `blocks`, and returns the offset after the closing bracket."""
        data = self._data
        joint = b""  # the text around the comma after the last block
        while True:
            count, end = self._skim(position, joint) or self._read(position)
            self.blocks.append(Block(self._size, position, end))
            self._size += count
            following = _expect(_NEXT, data, end)
            position = following.end()
            if following[1]:
                return position
            if data[end - 1] in b']}"':
                end -= 1
            joint = data[end : _expect(_OPENING, data, position).end()]

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Item]:
        return self.after(0)

    def __getitem__(self, index: int) -> Item:
        number = bisect_right(self.blocks, index, key=attrgetter("first")) - 1
        block = self.blocks[number]
        return self.within(block)[index - block.first]

    def after(self, offset: int) -> Iterator[Item]:
        """The items that end after `offset`."""
        first = bisect_right(self.blocks, offset, key=_END)
        for number in range(first, len(self.blocks)):
            items = self.within(self.blocks[number])
            for index in range(bisect_right(items, offset, key=_END), len(items)):
                yield items[index]

    def within(self, block: Block) -> list[Item]:
        """The items of a block."""
        if block.start not in self._open:
            if len(self._open) >= _OPEN_BLOCKS:
                self._open = {}
            self._open[block.start] = self._items(block.start, block.end)
        return self._open[block.start]

    def _items(self, position: int, limit: int) -> list[Item]:
        data = self._data
        items = []
        while position < limit:
            value = position
            if self.brackets == b"{}":
                value = _expect(_KEY, data, position).end()
            end = end_of(data, value, self._depth + 1, self._large)
            items.append(Item(position, value, end))
            following = _expect(_NEXT, data, end)
            if following[1]:
                break
            position = following.end()
        return items

    def _read(self, position: int) -> tuple[int, int]:
        """The number of items in the block that starts here, and its end, found item by item."""
        items = self._items(position, position + _BLOCK)
        return len(items), items[-1].end

    def _skim(self, position: int, joint: bytes) -> tuple[int, int] | None:
        """The same, found quickly, or None. It guesses that the block ends at a joint, and is right if that parses."""
        end = self._data.rfind(joint, position, position + _BLOCK)
        if not joint or end < 0:
            return None
        items = self._data[position : end + joint.index(b",")]
        text = self.brackets[:1] + items + self.brackets[1:]
        count, length = _parsed(text, self._depth) or (0, 0)
        if not count:
            return None
        return count, position + len(text[1 : length - 1].rstrip())


def end_of(data: bytes, start: int, depth: int, large: dict[int, Members]) -> int:
    """The offset after the value that starts here. Raises as Members does."""
    if data[start] not in b"[{":
        return _expect(_SCALAR, data, start).end()
    if start not in large:
        for size in _WINDOWS:
            if parsed := _parsed(data[start : start + size], depth):
                return start + parsed[1]
        large[start] = Members(data, start, depth, large)
    return large[start].end


def count_of(container: bytes) -> int:
    """The number of items or members. The text must be just one array or object. Raises as Members does."""
    parsed = _parsed(container, 0) if len(container) <= _WHOLE else None
    if not parsed:
        members = Members(container, 0, 0, {})
        parsed = len(members), members.end
    count, end = parsed
    if end < len(container):
        raise ValueError("there is text after the value")
    return count


def skip_space(data: bytes, position: int) -> int:
    return _expect(_SPACE, data, position).end()


def _parsed(text: bytes, depth: int) -> tuple[int, int] | None:
    """The number of items and the end of the array or object that `text` starts with."""
    try:
        value, end = _scan(text.decode("latin-1"), 0)  # one character a byte, so offsets agree
    except (ValueError, StopIteration, RecursionError):
        return None
    levels = DEEPEST - depth
    openers = text.count(b"[", 0, end) + text.count(b"{", 0, end)
    if openers > levels and _deeper(text[:end], levels):
        raise ValueError(f"nested more than {DEEPEST} deep")
    if isinstance(value, list):
        return len(value), end
    return value, end


def _deeper(value: bytes, levels: int) -> bool:
    """Whether a value is nested more than so many levels deep."""
    if b"\\" in value:
        value = value.replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = value.translate(_AS_SQUARE, _NO_BRACKETS).replace(b'""', b"")
    outside_strings = skeleton.split(b'"')[::2]
    brackets = b"".join(outside_strings)
    while 0 < levels < len(brackets) // 2:
        brackets = brackets.replace(b"[]", b"")
        levels -= 1
    return len(brackets) // 2 > levels


def _expect(pattern: re.Pattern[bytes], data: bytes, position: int) -> re.Match[bytes]:
    if match := pattern.match(data, position):
        return match
    raise ValueError(f"unexpected text at byte {position}")
