"""JSON values by their place, and the many records of an array, an object or JSON Lines, which are read in batches."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from extractor.core.outcome import failure_words
from extractor.core.output import Output
from extractor.core.structure import json_line
from extractor.kinds.columns import Column
from extractor_verify import Span
from extractor_verify.document import Document
from extractor_verify.members import Item

_BATCH_BYTES, _BATCH_RECORDS = 1 << 19, 20_000  # limit: bounds memory
_MOST_KEYS, _DEEPEST = 100, 4  # limit: of the columns that records are taken apart into
_SPELLED = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_CELLS = {None: "null", True: "true", False: "false"}


class Value(NamedTuple):
    data: bytes
    document: Document | None  # None for a line of text among JSON Lines
    origin: int  # where `data` starts in the output
    key: int  # where the member starts; in an array, the same as `start`
    start: int
    end: int

    @classmethod
    def root(cls, document: Document, origin: int = 0) -> "Value":
        return cls(document.data, document, origin, document.root[0], *document.root)

    @property
    def opener(self) -> bytes:
        return self.data[self.start : self.start + 1] if self.document else b""

    @property
    def name(self) -> bytes:
        """Its key, without the quotes."""
        return self.data[self.key : self.start].rstrip(b": \t\r\n")[1:-1]

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def text(self) -> bytes:
        return self.data[self.start : self.end]

    @property
    def span(self) -> Span:
        return self.origin + self.start, self.origin + self.end


class Members:
    """The values in an array or an object."""

    def __init__(self, parent: Value) -> None:
        assert parent.document
        self.parent, self.items = parent, parent.document.members(parent.start)
        self.size = parent.size

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Value:
        return self.value(self.items[index])

    def __iter__(self) -> Iterator[Value]:
        return map(self.value, self.items)

    def value(self, item: Item) -> Value:
        return Value(self.parent.data, self.parent.document, self.parent.origin, *item)

    def batches(self) -> Iterator[list[Any]]:
        """The parsed values."""
        data, brackets, records, size = self.parent.data, self.items.brackets, list[Any](), 0
        for block, following in zip(self.items.blocks, [*self.items.blocks[1:], None], strict=False):
            count = (following.first if following else len(self)) - block.first
            is_small = block.end - block.start < _BATCH_BYTES
            parsed = _parsed([data[block.start : block.end]], brackets) if is_small else []
            if len(parsed) != count:  # a key repeats, or a value is very large
                parsed = [_one(data[item.value : item.end]) for item in self.items.within(block)]
            records += parsed
            size += block.end - block.start
            if size > _BATCH_BYTES or not following:
                yield records
                records, size = [], 0


class Lines:
    """The values in JSON Lines."""

    def __init__(self, output: Output) -> None:
        self.output, self.size = output, len(output.text)

    def __len__(self) -> int:
        return len(self.output)

    def __getitem__(self, index: int) -> Value:
        line, origin = self.output.line(index), self.output.starts.item(index)
        if document := json_line(line):
            return Value.root(document, origin)
        return Value(line + b"\n", None, origin, 0, 0, self.output.starts.item(index + 1) - origin)

    def __iter__(self) -> Iterator[Value]:
        return map(self.__getitem__, range(len(self)))

    def batches(self) -> Iterator[list[Any]]:
        text, starts = self.output.text, self.output.starts
        for first, beyond in self.output.blocks(_BATCH_BYTES, _BATCH_RECORDS):
            yield _each(text[starts[first] : starts[beyond]].split(b"\n")[: beyond - first])


Records = Members | Lines


def columns(records: Records) -> Iterator[Column]:
    """The values at each path within the records."""
    first = 0
    for batch in records.batches():
        yield from _columns("", batch, range(first, first := first + len(batch)), _DEEPEST)


def _columns(path: str, values: list[Any], rows: Sequence[int], depth: int) -> Iterator[Column]:
    types = set(map(type, values))
    if types == {str}:
        yield Column(path, values, rows)
    elif types != {dict}:
        yield Column(path, [value if type(value) is str else _cell(value) for value in values], rows)
    for container in (dict, list) if depth else ():
        if container not in types:
            continue
        inner, owners = values, rows
        if len(types) > 1:
            fits = [type(value) is container for value in values]
            inner, owners = list(compress(values, fits)), list(compress(rows, fits))
        if container is list:
            owners = list(chain.from_iterable(map(repeat, owners, map(len, inner))))
            yield from _columns(f"{path}.*", list(chain.from_iterable(inner)), owners, depth - 1)
        elif len(keys := dict.fromkeys(chain.from_iterable(inner))) <= _MOST_KEYS:
            for key in keys:
                cells = list(map(dict.get, inner, repeat(key)))
                # Within a record, keys that most lack are names, such as those of dependencies, and no rare states.
                if not path or 2 * cells.count(None) < len(cells) or failure_words(key.encode(errors="replace")):
                    yield from _columns(f"{path}.{key}" if path else key, cells, owners, depth - 1)


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return ("[…]" if isinstance(value, list) else "{…}") if value else "[]"
    return _CELLS[value]


def _each(texts: list[bytes]) -> list[Any]:
    """The value of each text. One that does not parse, such as a banner or a cut-off line, becomes a string."""
    if len(texts) == 1:
        return [_one(texts[0])]
    records, half = _parsed(texts), len(texts) // 2
    return records if len(records) == len(texts) else _each(texts[:half]) + _each(texts[half:])


def _one(text: bytes) -> Any:
    records = _parsed([text]) if len(text) < 8 * _BATCH_BYTES else []
    return records[0] if len(records) == 1 else text[:1000].decode(errors="replace")


def _parsed(texts: list[bytes], brackets: bytes = b"[]") -> list[Any]:
    """The values in these texts, with numbers as strings. Empty if any does not parse."""
    with suppress(ValueError, RecursionError):
        values = _SPELLED.decode(b"".join((brackets[:1], b",".join(texts), brackets[1:])).decode(errors="replace"))
        return list(values.values() if isinstance(values, dict) else values)
    return []
