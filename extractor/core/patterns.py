"""Callers' regular expressions (--keep, --grep), run line by line under a time limit."""

from __future__ import annotations

import time
from collections.abc import Iterator
from io import BytesIO
from typing import TYPE_CHECKING

from extractor.errors import UsageError

if TYPE_CHECKING:
    import regex


def compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise UsageError(f"bad pattern {pattern!r}: {error}") from None


def matching_lines(pattern: str, text: bytes) -> Iterator[tuple[int, str, list[tuple[int, int]]]]:
    """The index and text of each line that matches, and where in it the matches are."""
    expression = compiled(pattern)
    seconds = 2 + len(text) / 5e6
    deadline = time.monotonic() + seconds
    try:
        for index, raw in enumerate(BytesIO(text)):
            line = raw.removesuffix(b"\n").decode(errors="surrogateescape")
            deadline += 5e-6  # so that very many short lines are not mistaken for a slow pattern
            matches = expression.finditer(line, timeout=max(deadline - time.monotonic(), 1e-9))
            if found := [match.span() for match in matches]:
                yield index, line, found
    except TimeoutError:
        raise UsageError(f"the pattern {pattern!r} was stopped after {seconds:.0f} s; use a simpler one") from None
