"""A file divided into parts with headings, and each part into passages."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

_PASSAGE = 4, 10  # guess: lines after which a blank line ends a passage, and after which any line does


class Part(NamedTuple):
    """A definition or a section. It owns its lines but for those of the parts within it."""

    lines: range
    heading: range  # its signature or title
    name: str
    parent: int | None  # the index of the part around it, which comes earlier


class Outline:
    def __init__(self, lines: list[bytes], parts: list[Part], asides: Iterable[int] = ()) -> None:
        """`asides` are comments. What lies outside every part is added in parts with no name."""
        self.lines, self.parts = lines, parts
        self.is_aside, self.owner = np.zeros(len(lines), bool), np.full(len(lines), -1)
        self.is_aside[list(asides)] = True
        for number, part in enumerate(parts):
            self.owner[part.lines.start : part.lines.stop] = number
        self.passages = self._passages()
        for passage in self.passages:
            if self.owner[passage.start] < 0:
                self.owner[passage.start : passage.stop] = len(parts)
                parts.append(Part(passage, range(0), "", None))

    def headings(self, number: int | None) -> list[int]:
        """The heading of a part and the first lines of those around it."""
        found: list[int] = []
        while number is not None:
            found[:0] = self.parts[number].heading[: 1 if found else None]
            number = self.parts[number].parent
        return found

    def _passages(self) -> list[range]:
        """A few lines of one part, either all comment or not, that start after a blank line where they can."""
        passages, start = [], 0
        owner, aside, filled = self.owner.tolist(), self.is_aside.tolist(), [bool(line.strip()) for line in self.lines]
        for line in range(1, len(owner)):
            length, turns = line - start, not filled[line - 1] or aside[line] != aside[line - 1]
            if owner[line] != owner[start] or (filled[line] and length >= _PASSAGE[not turns]):
                passages.append(range(start, line))
                start = line
        return [*passages, range(start, len(owner))]
