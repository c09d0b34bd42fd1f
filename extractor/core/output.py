"""One tool output, seen as lines. Writers work on its visible text; this maps their spans back to the bytes."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from io import BytesIO
from itertools import repeat
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from extractor.core.noise import shown_spans, visible
from extractor.core.tokens import estimate
from extractor_verify import Span, merged

_BLOCK = 1 << 22  # limit: bytes that are searched for line ends at once
T = TypeVar("T")


class Output:
    """`data` is what was received. `text` has the same lines without noise, BOM or the CR of CRLF."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = visible(data)

    @classmethod
    def of_visible(cls, text: bytes) -> "Output":
        """A part of another output's visible text, which has no noise left."""
        output = cls.__new__(cls)
        output.data = output.text = text
        return output

    @cached_property
    def starts(self) -> NDArray[np.int32]:
        """Where each line starts in `text`, then the end of `text`. Only LF ends a line."""
        return line_starts(self.text)

    @cached_property
    def data_starts(self) -> NDArray[np.int32]:
        """The same for `data`, which has one more line if its last is nothing but noise."""
        if self.data is self.text:
            return self.starts
        return line_starts(self.data)

    @cached_property
    def tokens(self) -> int:
        """The estimated number of tokens in `data`."""
        return estimate(self.data)

    @cached_property
    def _edges(self) -> memoryview:
        """`starts`, quicker to read one at a time."""
        return self.starts.data

    def __len__(self) -> int:
        return len(self._edges) - 1

    def line(self, index: int) -> bytes:
        """The visible text of a line, counted from 0, without its line end."""
        start = self._edges[index]
        end = self._edges[index + 1]
        return self.text[start:end].removesuffix(b"\n")

    def lines(self) -> Iterator[bytes]:
        """Every line, as `line` gives it."""
        return map(bytes.removesuffix, BytesIO(self.text), repeat(b"\n"))

    def blocks(self, size: int, count: int) -> Iterator[tuple[int, int]]:
        """Divides the lines into blocks of at most `size` bytes and `count` lines. A longer line is a block by itself.

        Each block is given as its first line and the line after its last.
        """
        first = 0
        while first < len(self):
            fitting = self.line_at(self._edges[first] + size)
            beyond = min(max(fitting, first + 1), first + count)
            yield first, beyond
            first = beyond

    def line_at(self, offset: int) -> int:
        """The line that holds this offset of `text`."""
        return bisect_right(self._edges, offset) - 1

    def spans(self, lines: Iterable[int]) -> list[Span]:
        """The spans of whole lines."""
        return merged((self._edges[index], self._edges[index + 1]) for index in lines)

    def locate(self, span: Span) -> list[Span]:
        """The spans of `data` that show a span of `text`. A kept line end gets its CR back."""
        if self.data is self.text:
            return [span]
        start, end = span
        first = self.line_at(start)
        beyond = self.line_at(end - 1) + 1
        pieces = shown_spans(self.data, self.data_starts.item(first), self.data_starts.item(beyond))
        plain = b"".join([self.data[low:high] for low, high in pieces])
        if plain.replace(b"\r\n", b"\n") == self.text[start:end]:  # mostly, colours are all the noise that there is
            return pieces
        return _within(pieces, self._in_plain(plain, first, span))

    def _in_plain(self, plain: bytes, first: int, span: Span) -> list[Span]:
        """The spans of `plain` that show a span of `text`. `plain` is the lines from `first` on, less escapes."""
        start, end = span
        spans = []
        position = 0
        for index, line in enumerate(BytesIO(plain), first):
            has_end = line.endswith(b"\n")
            text_end = self._edges[index + 1] - has_end
            # The visible line is the end of the plain one.
            shift = position + len(line.rstrip(b"\r\n")) - text_end
            spans.append((max(start, self._edges[index]) + shift, min(end, text_end) + shift))
            position += len(line)
            if has_end and end > text_end:
                spans.append((position - 1 - line.endswith(b"\r\n"), position))
        return merged(spans)


def _within(pieces: list[Span], spans: list[Span]) -> list[Span]:
    """Given spans of the text that the pieces make when joined, the same bytes as parts of those pieces."""
    parts = []
    index = 0
    shift = pieces[0][0]  # from an offset in the joined text to one in the current piece
    for start, end in spans:
        while True:
            low, high = pieces[index]
            parts.append((max(low, start + shift), min(high, end + shift)))
            if end + shift <= high:
                break
            index += 1
            shift += pieces[index][0] - high
    return merged(parts)


def per_output(compute: Callable[[Output], T]) -> Callable[[Output], T]:
    """Remember a function's answer for as long as the output lives. The answer must not refer to the output."""
    answers: WeakKeyDictionary[Output, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(output: Output) -> T:
        if output not in answers:
            answers[output] = compute(output)
        return answers[output]

    return remembered


def line_starts(text: bytes) -> NDArray[np.int32]:
    """The offset at which each line starts, and then the end of the text."""
    view = np.frombuffer(text, np.uint8)
    parts: list[ArrayLike] = [[0]]
    for at in range(0, len(text), _BLOCK):
        is_line_end = view[at : at + _BLOCK] == ord("\n")
        parts.append(is_line_end.nonzero()[0].astype(np.int32) + (at + 1))
    if text and not text.endswith(b"\n"):
        parts.append([len(text)])
    return np.concatenate(parts, dtype=np.int32)
