"""Reads source code and prose. Definitions nest by their indentation, and sections by their titles."""

import re
from functools import cached_property

import numpy as np

from extractor.engine.arrays import Indexes, Mask, marking, next_marked
from extractor.engine.readers.lines import DEEPEST, TEXT, Content
from extractor.engine.readers.recognition import NUMBER, is_numbered
from extractor.engine.readers.sample import sample_of

# Each of these is tried where a line's text starts.
_DEFINITION = rb"""(?x)
    (?:\w+\ ){0,3}(?:def|class|fn|func|function|struct|enum|interface|impl|trait|module|type|CREATE)\b
  | (?:public|private|protected|static)\  | --?\w"""
_CLOSER = rb"[{})\]]|(?:end|fi|done)\b"
_LEAD_IN = rb"[#*@]|/[/*]|-- "  # a comment or a decorator
_TABLE = rb"\[[\w.\"\[\]-]+\]\n"  # of TOML or INI
_TITLE = rb"(#{1,6}) \S|[^\s=~^-].*\n[\d \t]*([=~^-])\2{3,}\n"
_DOCSTRING = rb'(?s):\n([^\n"]*+""".*?""")'
_BODY = TEXT + 4  # the least depth of a line that is no title
_OUTER = 3  # guess: the levels in which definitions are looked for


class Source(Content):
    """Source code or configuration, in any language."""

    @cached_property
    def _margins(self) -> Indexes:
        """Where each line starts, after a number that the tool put before it."""
        margins = self.starts.copy()
        if is_numbered(sample_of(self.output)):
            for number in re.finditer(b"(?m)^" + NUMBER, self.text):
                margins[self.starts.searchsorted(number.start())] = number.end()
        return margins

    def _opening_with(self, letters: bytes) -> Mask:
        """Which lines have one of these bytes where their text starts."""
        return marking(256, list(letters))[self.view[self._text_starts]]

    def _starting_with(self, pattern: bytes, among: Mask) -> Mask:
        """Which of the marked lines match the pattern where their text starts. Trying every line is slow."""
        match = re.compile(pattern).match
        matches = among.copy()
        matches[among] = [bool(match(self.text, start)) for start in self._text_starts[among].tolist()]
        return matches

    @cached_property
    def _stands_alone(self) -> Mask:
        """Which lines are no comment or decorator. Those belong with the line that follows them."""
        return ~self._starting_with(_LEAD_IN, self._opening_with(b"#*@/-"))

    @cached_property
    def depth(self) -> Indexes:
        depth = _BODY + self.indent + self._starting_with(_CLOSER, self._opening_with(b"{})]efd"))
        depth[self._starting_with(_TABLE, self._opening_with(b"[") & (self.indent == 0))] = 0
        depth[self.is_blank | self.is_piece] = DEEPEST
        return depth[next_marked(self._stands_alone)]  # a comment heads nothing, however little it is indented

    @cached_property
    def is_definition(self) -> Mask:
        """Which lines open a definition or a section."""
        has_body = self.gathered(np.where(self.is_blank, 0, 1), np.add) > 1
        may_open = has_body & (super().level <= _OUTER)
        is_definition: Mask = (may_open & (self.parent < 0)) | self._starting_with(_DEFINITION, may_open)
        return is_definition

    @cached_property
    def part(self) -> Indexes:
        """For each line, the first line of the innermost definition or section that it belongs to."""
        firsts = np.where(self.is_definition | (self.parent < 0), np.arange(len(self)), 0)
        return self.inherited(firsts, np.maximum)[next_marked(self._stands_alone)]

    @cached_property
    def is_comment(self) -> Mask:
        docstrings = [found.span(1) for found in re.finditer(_DOCSTRING, self.text)]
        return ~self._stands_alone | self.touching(docstrings)

    @cached_property
    def level(self) -> Indexes:
        """Definitions and titles come before any other line."""
        return np.where(self.is_definition, 0, 10) + super().level

    @cached_property
    def template(self) -> Indexes:
        """No definition stands for another, however alike their first lines are."""
        return np.where(self.is_definition, np.arange(len(self)), super().template)


class Prose(Source):
    """A document with titles, or a manual that is divided by its indentation."""

    @cached_property
    def _stands_alone(self) -> Mask:
        return np.ones(len(self), np.bool_)

    @cached_property
    def depth(self) -> Indexes:
        depth = _BODY + 2 * self.indent + self._continues_paragraph()
        is_quoted = self._starting_with(b"```", self._opening_with(b"`")).cumsum() % 2 == 1
        may_be_title = self._opening_with(b"#") | np.roll(self._opening_with(b"=~^-"), -1)
        for node in np.flatnonzero(may_be_title & ~is_quoted & (self.indent == 0)).tolist():
            if title := re.compile(_TITLE).match(self.text, self._text_starts.item(node)):
                depth[node] = len(title[1]) if title[1] else b"=-~^".index(title[2]) + 1
        depth[self.is_blank | self.is_piece] = DEEPEST
        return depth

    @cached_property
    def is_definition(self) -> Mask:
        is_title: Mask = self.depth < _BODY
        return is_title if is_title.any() else super().is_definition
