"""The regex jobs that Monty does slowly or differently. Its limits don't cover them, so we apply our own."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from extractor_sandbox.characters import spelled_out
from extractor_sandbox.job import Failed, Job

if TYPE_CHECKING:
    import regex

_LONGEST_PATTERN = 20_000  # limit, in characters
_MOST_REPEATS = 200_000  # limit: `regex` compiles a{n} to n copies of a
_GROUP_COST = 64  # guess: the bytes that a group takes besides its text
_SHARED_FLAGS = int(re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE)  # the same values in `regex`
_REPEAT = r"(\)?)\s*\{\s*(\d{1,12})"


class Patterns:
    def __init__(self, job: Job, text: str, has_rare: bool) -> None:
        self._job = job
        self._input = text
        self._has_rare = has_rare
        self._deadline = time.monotonic() + job.seconds
        self.failure: Failed | None = None

    def call(self, name: str, pattern: str, flags: int, text: str | None, *rest: int | str) -> object:
        """Serve `_host` in inside/regexes.py. A text of None is INPUT, which need not be sent back."""
        import regex  # slow, and most filters need none

        try:
            method = {"matches": self._matches, "findall": self._findall, "split": self._split, "sub": self._sub}[name]
            compiled = _compile(pattern, flags, self._has_rare)
            return method(compiled, self._input if text is None else text, *rest)  # type: ignore[operator]
        except regex.error as error:
            raise ValueError(f"bad pattern {pattern[:80]!r}: {error}") from None
        except TimeoutError:
            self.failure = Failed.out_of_time(self._job)
            raise
        except MemoryError:
            self.failure = Failed.out_of_memory(self._job)
            raise

    def _matches(self, pattern: regex.Pattern[str], text: str, how: str, start: int, end: int) -> object:
        if how == "finditer":
            found = pattern.finditer(text, start, end, timeout=self._left())
        else:
            first = {"search": pattern.search, "match": pattern.match, "fullmatch": pattern.fullmatch}[how]
            found = filter(None, [first(text, start, end, timeout=self._left())])  # type: ignore[assignment]
        matches = [((match[0], *match.groups()), match.regs) for match in self._metered(found)]
        return dict(pattern.groupindex), matches

    def _findall(self, pattern: regex.Pattern[str], text: str) -> list[object]:
        found = self._metered(pattern.finditer(text, timeout=self._left()))
        if pattern.groups > 1:
            return [match.groups("") for match in found]
        return [match[pattern.groups] or "" for match in found]

    def _split(self, pattern: regex.Pattern[str], text: str, count: int) -> list[str]:
        pieces = []
        position = 0
        for match in self._metered(islice(pattern.finditer(text, timeout=self._left()), count or None)):
            pieces += [text[position : match.start()], *match.groups()]
            position = match.end()
        return [*pieces, text[position:]]

    def _sub(self, pattern: regex.Pattern[str], text: str, replacement: str, count: int) -> tuple[str, int]:
        found = islice(pattern.finditer(text, timeout=self._left()), count or None)
        references = replacement.count("\\")
        pieces = []
        position = 0
        for match in self._metered(found, 1 + references, len(replacement)):
            pieces.append(text[position : match.start()])
            pieces.append(match.expand(replacement) if references else replacement)
            position = match.end()
        return "".join([*pieces, text[position:]]), len(pieces) // 2

    def _metered(
        self, matches: Iterator[regex.Match[str]], copies: int = 1, added: int = 0
    ) -> Iterator[regex.Match[str]]:
        """The matches, for as long as there is time, and room for what will be made of them."""
        room = self._job.memory
        for match in matches:
            room -= added + sum(_GROUP_COST + copies * (end - start) for start, end in match.regs)
            if room < 0:
                raise MemoryError
            self._left()
            yield match

    def _left(self) -> float:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds


@lru_cache(maxsize=64)
def _compile(pattern: str, flags: int, has_rare: bool) -> regex.Pattern[str]:
    import regex

    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"a pattern is longer than {_LONGEST_PATTERN:,} characters")
    if _compiled_size(pattern) > _MOST_REPEATS:
        raise ValueError(f"the pattern {pattern[:80]!r} repeats too much")
    if has_rare and not flags & re.ASCII and "(?a" not in pattern:
        pattern = spelled_out(pattern)
    ascii_flag = regex.ASCII if flags & re.ASCII else 0
    return regex.compile(pattern, flags & _SHARED_FLAGS | ascii_flag)


def _compiled_size(pattern: str) -> int:
    """The most characters that the pattern could have once its counted repeats are written out."""
    length = len(pattern)
    copies = 1
    for is_of_group, digits in re.findall(_REPEAT, pattern):
        count = max(1, int(digits))
        if is_of_group:
            copies *= count
        else:
            length += count
    return copies * length
