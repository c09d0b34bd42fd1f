"""Reads source code and prose. Definitions nest by their indentation, and sections by their titles."""

import re
from functools import cached_property

import numpy as np

from extractor.engine.arrays import Indexes, Mask
from extractor.engine.readers.lines import DEEPEST, TEXT, Lines
from extractor.engine.readers.recognition import NUMBER, is_numbered
from extractor.engine.readers.sample import sample_of
from extractor.engine.records import Cells

_TITLE = rb"\n(?:(#{1,6}) \S|(?=[^\s=~^-].*\n([=~^-])\2{3,}\n))"
_DEFINITION = rb"(?:\w+ ){0,3}(?:def|class|fn|func|function|struct|enum|interface|impl|trait|module|type) |CREATE "
_COMMENTS = b"#/*"


class Source(Lines):
    @cached_property
    def _margins(self) -> Indexes:
        """Where each line starts, after a number that the tool put before it."""
        if not is_numbered(sample_of(self.output)):
            return self.starts
        number = re.compile(NUMBER)
        found = [number.match(self.text, start) for start in self.starts.tolist()]
        return np.array([match.end() if match else start for match, start in zip(found, self.starts, strict=True)])

    @cached_property
    def depth(self) -> Indexes:
        depth = TEXT + 4 + self.indent
        first = self.view[self._text_starts]
        # A closing bracket or a comment heads nothing, however little it is indented.
        depth[np.isin(first, list(b")]}"))] += 1
        depth[self.is_blank | self.is_piece] = DEEPEST
        self._mark_titles(depth)
        return depth

    def _mark_titles(self, depth: Indexes) -> None:
        """Code has none."""

    @cached_property
    def is_definition(self) -> Mask:
        """Which lines open a definition or a section."""
        has_body = self.gathered(~self.is_blank * 1, np.add) > 1
        is_definition = np.zeros(len(self), np.bool_)
        pattern = re.compile(_DEFINITION)
        for node in np.flatnonzero(has_body & (super().level <= 3)).tolist():
            is_definition[node] = self.parent[node] < 0 or bool(pattern.match(self.text, self._text_starts.item(node)))
        return is_definition

    @cached_property
    def is_comment(self) -> Mask:
        return np.isin(self.view[self._text_starts], list(_COMMENTS))

    @cached_property
    def level(self) -> Indexes:
        """Definitions and titles come before any other line."""
        return np.where(self.is_definition, 0, 10) + super().level

    @cached_property
    def cells(self) -> Cells | None:
        return None

    @cached_property
    def says_failure(self) -> Mask:
        return np.zeros(len(self), np.bool_)


class Prose(Source):
    def _mark_titles(self, depth: Indexes) -> None:
        is_text = depth < DEEPEST
        depth[is_text] = (TEXT + 4 + 2 * self.indent + self._continues_paragraph())[is_text]
        for title in re.finditer(_TITLE, b"\n" + self.text):
            rank = len(title[1]) if title[1] else b"=-~^".index(title[2]) + 1
            depth[self.starts.searchsorted(title.start())] = rank

    @cached_property
    def is_definition(self) -> Mask:
        is_title: Mask = self.depth < TEXT + 4
        return is_title if is_title.any() else super().is_definition

    @cached_property
    def is_comment(self) -> Mask:
        return np.zeros(len(self), np.bool_)
