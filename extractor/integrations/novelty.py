"""Tells the lines of a running command that are news from those that are more of the same."""

import re
from collections import Counter
from typing import NamedTuple

from extractor.core.outcome import says_failure

_USUAL = 3  # guess: after so many lines of one form, another is no news
_WIDTH = 200  # limit: bytes of a line that make its form
_LARGEST = 2**18  # limit: bytes that are read line by line. More at once are news in any case
_COLOUR = re.compile(rb"\x1b\[[\d;?]*[a-zA-Z]")
_VALUE = re.compile(rb"""(?<!\S)\S*?(?:[\d/_'"`]|\xe2\x80\x98|\.\S)\S*""")  # a number, a path, a name in code
_NUMBER = re.compile(rb"\d+")
# A passing test or a compiler's quotation of source code: any words may stand in it.
_ROUTINE = re.compile(r"\s*(?:✓|✔|ok |PASS|--- PASS|=== RUN|\d* +\|)|.* (?:PASSED\b|\.\.\. ok$)".encode())


class News(NamedTuple):
    end: int = 0  # where the last line that is news ends; 0 if none is
    has_failure: bool = False


class Novelty:
    """Remembers the forms of the lines that it has read."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()  # by hash, as a long run has very many

    def read(self, text: bytes) -> News:
        """The news in the next lines of the output."""
        if len(text) > _LARGEST:
            return News(len(text), says_failure(text))
        news = News()
        end = 0
        for raw in text.splitlines(keepends=True):
            end += len(raw)
            line = _COLOUR.sub(b"", raw).rstrip()
            if not line:
                continue
            if _ROUTINE.match(line):
                line = b"routine"
            if says_failure(line):
                if self._count(_NUMBER.sub(b"0", line)) <= _USUAL:
                    news = News(end, has_failure=True)
            elif self._is_new(line[:_WIDTH]):
                news = news._replace(end=end)
        return news

    def _is_new(self, line: bytes) -> bool:
        """Whether few lines have had these words, apart from values and from one word that keeps changing."""
        words = tuple(_VALUE.sub(b"*", line).split())
        count = self._count(words)
        if count > 1 or len(words) < _USUAL:
            return count <= _USUAL
        relatives = [self._count((words[:at], words[at + 1 :])) for at in range(len(words))]
        return max(relatives) <= _USUAL

    def _count(self, form: object) -> int:
        """Count the form, and return how often it has been seen."""
        key = hash(form)
        self._seen[key] += 1
        return self._seen[key]
