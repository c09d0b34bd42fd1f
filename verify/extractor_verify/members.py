"""Where JSON values end. Long arrays are skimmed in blocks, and a block's items are located only when asked for."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

DEEPEST = 200
_BLOCK, _OPEN_BLOCKS = 1 << 12, 256
_WINDOWS = 1 << 11, 1 << 16  # values up to these sizes go to the C parser whole, which bounds memory and rescanning
_WHOLE = 1 << 20  # limit: the same for a container that is only counted
_STRING = rb'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_SCALAR = re.compile(_STRING + rb"|-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity")
_KEY = re.compile(_STRING + rb"[ \t\r\n]*+:[ \t\r\n]*+")
_SPACE = re.compile(rb"[ \t\r\n]*+")
_NEXT = re.compile(rb"[ \t\r\n]*+(?:,[ \t\r\n]*+|([\]}]))")
_OPENING = re.compile(rb'\{\s{0,99}"[^"]{0,30}"|[\[{"]?')
_SQUARE = bytes.maketrans(b"{}", b"[]"), bytes(set(range(256)) - set(b'[]{}"'))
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
        self._data, self._depth, self._large = data, depth, large
        self.brackets = b"[]" if data[start] == ord("[") else b"{}"
        self.blocks: list[Block] = []
        self._size, self._open = 0, dict[int, list[Item]]()  # the items of the blocks that were last located
        if depth >= DEEPEST:
            raise ValueError(f"nested more than {DEEPEST} deep")
        position, joint = skip_space(data, start + 1), b""
        closed = data[position] == self.brackets[1]
        position += closed
        while not closed:
            skimmed = joint and self._skim(position, joint)
            count, end = skimmed or (len(items := self.within(Block(0, position, position + _BLOCK))), items[-1].end)
            self.blocks.append(Block(self._size, position, end))
            self._size += count
            following = _expect(_NEXT, data, end)
            position, closed = following.end(), following[1] is not None
            joint = data[end - (data[end - 1] in b']}"') : _expect(_OPENING, data, position).end()]
        if data[position - 1] != self.brackets[1]:
            raise ValueError(f"wrong bracket at byte {position - 1}")
        self.end, self._open = position, {}

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Item]:
        return self.after(0)

    def __getitem__(self, index: int) -> Item:
        block = self.blocks[bisect_right(self.blocks, index, key=lambda block: block.first) - 1]
        return self.within(block)[index - block.first]

    def after(self, offset: int) -> Iterator[Item]:
        """Those that end after `offset`."""
        for number in range(bisect_right(self.blocks, offset, key=lambda block: block.end), len(self.blocks)):
            items = self.within(self.blocks[number])
            for index in range(bisect_right(items, offset, key=lambda item: item.end), len(items)):
                yield items[index]

    def within(self, block: Block) -> list[Item]:
        if block.start not in self._open:
            self._open = self._open if len(self._open) < _OPEN_BLOCKS else {}
            self._open[block.start] = self._items(block.start, block.end)
        return self._open[block.start]

    def _items(self, position: int, limit: int) -> list[Item]:
        data, items, keyed = self._data, [], self.brackets == b"{}"
        while position < limit:
            value = _expect(_KEY, data, position).end() if keyed else position
            items.append(Item(position, value, end := end_of(data, value, self._depth + 1, self._large)))
            following = _expect(_NEXT, data, end)
            position = limit if following[1] else following.end()
        return items

    def _skim(self, position: int, joint: bytes) -> tuple[int, int] | None:
        """The count and the end of a block. Its end is guessed by what stood between two items, and parses if right."""
        end = self._data.rfind(joint, position, position + _BLOCK)
        if end < 0:
            return None
        text = self.brackets[:1] + self._data[position : end + joint.index(b",")] + self.brackets[1:]
        parsed = _parsed(text, self._depth)
        if not parsed or not parsed[0]:
            return None
        return parsed[0], position + len(text[1 : parsed[1] - 1].rstrip())


def end_of(data: bytes, start: int, depth: int, large: dict[int, Members]) -> int:
    if data[start] not in b"[{":
        return _expect(_SCALAR, data, start).end()
    if start not in large:
        for size in _WINDOWS:
            if parsed := _parsed(data[start : start + size], depth):
                return start + parsed[1]
        large[start] = Members(data, start, depth, large)
    return large[start].end


def count_of(container: bytes) -> int:
    """The items or members of what must be one array or object and nothing more. Raises as Members does."""
    parsed = _parsed(container, 0) if len(container) <= _WHOLE else None
    count, end = parsed or (len(members := Members(container, 0, 0, {})), members.end)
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
    if depth + text.count(b"[", 0, end) + text.count(b"{", 0, end) > DEEPEST and _deeper(text[:end], DEEPEST - depth):
        raise ValueError(f"nested more than {DEEPEST} deep")
    return len(value) if isinstance(value, list) else value, end


def _deeper(value: bytes, levels: int) -> bool:
    if b"\\" in value:
        value = value.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = b"".join(value.translate(*_SQUARE).replace(b'""', b"").split(b'"')[::2])
    while 0 < levels < len(brackets) // 2:
        brackets, levels = brackets.replace(b"[]", b""), levels - 1
    return len(brackets) // 2 > levels


def _expect(pattern: re.Pattern[bytes], data: bytes, position: int) -> re.Match[bytes]:
    if match := pattern.match(data, position):
        return match
    raise ValueError(f"unexpected text at byte {position}")
