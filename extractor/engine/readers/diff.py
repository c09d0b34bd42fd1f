"""Reads a diff: commits, the files in each, their hunks, and the lines of each hunk."""

import re
from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.engine.arrays import Indexes, Mask, are_digits, last_marked, ordinals, words_at
from extractor.engine.readers.lines import Content
from extractor.engine.readers.sample import sample_of

COMMIT, FILE, HUNK, LINE = range(4)
_TURN = 12  # guess: lines of a hunk
_REACH = 20_000  # guess: bytes in which the first hunk starts
_HUNK = rb"\n(?:@@+ -\d+(?:,\d+)? [-+]\d|\*{15}\n\*\*\* \d)|(?:^|\n)\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>] "
_OF_A_DIFF = (b" ", b"+", b"-", b"@@", b"<", b">", b"! ", b"*", b"diff ", b"index ", b"commit ", b"Author", b"Date")


def is_diff(output: Output) -> bool:
    """Whether the output is a diff, or a history of commits with or without their diffs."""
    head = output.text[:_REACH]
    if re.match(rb"commit [0-9a-f]{7,}.*\n(?:Author|Merge):", head):
        return True
    may_have_hunk = any(sign in head for sign in (b"\n@@", b"\n***", b"\n> ", b"\n< "))  # quicker than the pattern
    if not may_have_hunk or not re.search(_HUNK, head):
        return False
    sample = [line for line in sample_of(output) if line]
    return sum(line.startswith(_OF_A_DIFF) for line in sample) > 0.6 * len(sample)


class Diff(Content):
    def _opens(self, *openings: bytes) -> Mask:
        """Which lines start with one of these."""
        found = self.no_nodes()
        for opening in openings:
            found |= words_at(self.padded, self.starts, len(opening)) == int.from_bytes(opening, "little")
        return found & ~self.is_piece

    @cached_property
    def depth(self) -> Indexes:
        depth = np.full(len(self), LINE)
        is_range = are_digits(self.view[self.starts]) & ~self.is_piece
        depth[self._opens(b"@@", b"********") | is_range] = HUNK
        is_file = self._opens(b"diff ", b"Only in ")
        if not is_file.any():
            is_file = self._opens(b"--- ") & np.roll(self._opens(b"+++ "), -1)
        depth[is_file] = FILE
        depth[self._opens(b"commit ")] = COMMIT
        return depth

    @cached_property
    def _heading(self) -> Indexes:
        """The commit, file or hunk that each line belongs to."""
        return last_marked(self.depth < LINE)

    @cached_property
    def level(self) -> Indexes:
        """Commits with their subjects, then files, then the hunks by turns. A long hunk takes several turns."""
        hunks = np.flatnonzero(self.depth == HUNK)
        level = self.depth.copy()
        level[hunks] += ordinals(self.parent[hunks] + 1)
        below = np.arange(len(self)) - self._heading
        level = level[self._heading] + below // _TURN
        is_of_commit = (self.depth[self._heading] == COMMIT) & (below > 0)
        level[is_of_commit] += HUNK
        level[self.names[0]] = COMMIT
        return np.asarray(level, np.intp)

    @cached_property
    def names(self) -> tuple[Indexes, Indexes]:
        """A commit's subject names it."""
        message = np.flatnonzero(self._opens(b"    ") & (self.depth[self._heading] == COMMIT))
        subjects = message[ordinals(self._heading[message]) == 0]
        return subjects, self._heading[subjects]

    @cached_property
    def template(self) -> Indexes:
        """Code repeats lines by chance, so none is a copy of another."""
        return np.arange(len(self))

    @cached_property
    def is_context(self) -> Mask:
        """The unchanged lines of hunks, and the lines that repeat a file's name."""
        is_unchanged = self._opens(b" ", b"\n") & (self.depth[self._heading] == HUNK)
        return np.asarray(is_unchanged | self._is_header, np.bool_)

    @cached_property
    def _is_header(self) -> Mask:
        """The lines that only repeat the name of a file."""
        is_header: Mask = self._opens(b"index ", b"--- ", b"+++ ") & self._opens(b"diff ")[self._heading]
        return is_header
