"""One tool output, seen as lines. Writers work on its visible text; this maps their spans back to the bytes."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from io import BytesIO
from itertools import pairwise, repeat
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from extractor.core.noise import shown_spans, visible
from extractor.core.tokens import estimate
from extractor_verify import Span, merged

_BLOCK = 1 << 22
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
        return self.starts if len(self.data) == len(self.text) else line_starts(self.data)

    @cached_property
    def tokens(self) -> int:
        """The estimate for `data`."""
        return estimate(self.data)

    @cached_property
    def _edges(self) -> memoryview:
        """`starts`, quicker to read one at a time."""
        return self.starts.data

    def __len__(self) -> int:
        return len(self._edges) - 1

    def line(self, index: int) -> bytes:
        """The visible text of a line, counted from 0, without its line end."""
        return self.text[self._edges[index] : self._edges[index + 1]].removesuffix(b"\n")

    def lines(self) -> Iterator[bytes]:
        """Every line, as `line` gives it."""
        return map(bytes.removesuffix, BytesIO(self.text), repeat(b"\n"))

    def blocks(self, size: int, count: int) -> Iterator[tuple[int, int]]:
        """The first line and the one beyond, of stretches of at most `count` lines and `size` bytes, or one line."""
        first = 0
        while first < len(self):
            fitting = self.line_at(self._edges[first] + size)
            beyond = min(max(fitting, first + 1), first + count)
            yield first, beyond
            first = beyond

    def line_at(self, offset: int) -> int:
        return bisect_right(self._edges, offset) - 1

    def spans(self, lines: Iterable[int]) -> list[Span]:
        """The spans of whole lines."""
        return merged((self._edges[index], self._edges[index + 1]) for index in lines)

    def locate(self, span: Span) -> list[Span]:
        """The spans of `data` that show a span of `text`. A kept line end gets its CR back."""
        if len(self.data) == len(self.text):
            return [span]
        start, end = span
        lines = slice(self.line_at(start), self.line_at(end - 1) + 2)
        shown, received = self.starts[lines].tolist(), self.data_starts[lines].tolist()
        if (start, end) == (shown[0], shown[-1]):  # mostly, colours are all the noise that there is
            pieces = [(low, high) for low, high in shown_spans(self.data, received[0], received[-1]) if low < high]
            plain = b"".join([self.data[low:high] for low, high in pieces])
            if plain.replace(b"\r\n", b"\n") == self.text[start:end]:
                return pieces
        pieces = []
        for (first, last), (origin, limit) in zip(pairwise(shown), pairwise(received), strict=True):
            hidden = limit - origin - (last - first)
            is_plain = not hidden or (hidden == 1 and self.data.endswith(b"\r\n", origin, limit))
            if is_plain and start <= first and last <= end:
                pieces.append((origin, limit))
            else:
                pieces += self._locate_in((first, last), (origin, limit), span)
        return merged(pieces)

    def _locate_in(self, shown: Span, received: Span, wanted: Span) -> Iterator[Span]:
        """The same within one line, given its span of `text` and its span of `data`."""
        (first, last), (origin, limit), (start, end) = shown, received, wanted
        ended = self.text[last - 1] == 10
        pieces = shown_spans(self.data, origin, limit - ended)
        plain = b"".join([self.data[at:after] for at, after in pieces])
        position = last - ended - len(plain.rstrip(b"\r"))  # where `plain` would start in `text`
        low, high = max(start, first), min(end, last - ended)
        for at, after in pieces:
            shift, position = at - position, position + after - at
            if low < position and at < high + shift:
                yield max(at, low + shift), min(after, high + shift)
        if ended and end >= last:
            yield limit - 1 - self.data.endswith(b"\r\n", origin, limit), limit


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
    view = np.frombuffer(text, np.uint8)
    ends = [
        (view[at : at + _BLOCK] == 10).nonzero()[0].astype(np.int32) + (at + 1) for at in range(0, len(text), _BLOCK)
    ]
    unended = [len(text)] if text and not text.endswith(b"\n") else []
    return np.concatenate([np.zeros(1, np.int32), *ends, np.array(unended, np.int32)])
