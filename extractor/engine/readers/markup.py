"""Reads XML as nested elements, and HTML as its text under its headings."""

import re
from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.engine.arrays import Indexes, Mask, offsets_of
from extractor.engine.readers.lines import DEEPEST, Content, Lines
from extractor.engine.readers.sample import sample_of
from extractor_verify import Span

_REACH = 1000  # guess: bytes in which the first tag stands
_TAGGED = 0.3  # guess: the share of the text that is in lines with a tag
_TEXT = 7  # the depth of all that is no heading
_OPENS = rb"(?:\A|\n)\s*<(?:\?xml|!|[A-Za-z][\w:-]*[\s>])"
_DECLARES = rb"(?im)^<(?:\?xml |!doctype |html\b|testsuite)"
_TAG = rb"^\s*<[\w/!]|</[\w:]+>|/>"
_HTML = rb"(?i)<(?:!doctype html|html|body|div|head)\b"
_HEADING = rb"(?is)<h([1-6])\b.{0,2000}?</h\1"
_MARKUP = rb"""(?imsx)
    (?:^[\ \t]++)?
    (?: <(script|style|svg)\b [^<]*+ (?:<(?!/\1)[^<]*+)*+
      | <!-- .*? (?:-->|\Z)
      | <(?!input|select|textarea|form)  # the fields of a form are shown
        (?<!\S<) [/!a-z][^<>]*+>
      | <(?!input|select|textarea|form) [/!a-z][^<>]*+
        (?:>(?![\w\x80-\xff]))?  # a bracket stays between two words, or they would run together
    )"""


def is_markup(output: Output) -> bool:
    """Whether the output is XML or HTML. A few tags around other text, as agents wrap a result in, are not enough."""
    opening = output.text[:_REACH]
    if not re.search(_OPENS, opening):
        return False
    if re.search(_DECLARES, opening):
        return True
    lines = sample_of(output)
    tagged = [line for line in lines if re.search(_TAG, line)]
    return sum(map(len, tagged)) > _TAGGED * sum(map(len, lines))


def is_html(output: Output) -> bool:
    return bool(re.search(_HTML, output.text[:_REACH]))


class Xml(Lines):
    """A node starts at each opening tag. The lines of an element's text stand under it."""

    def _splits(self, bounds: Indexes) -> Indexes:
        opening = np.array([found.end() for found in re.finditer(rb">(?=<[^/])", self.output.text)], np.intp)
        return np.append(opening, super()._splits(np.sort(np.append(bounds, opening))))

    @cached_property
    def depth(self) -> Indexes:
        tags = offsets_of(self.text, b"<")
        following = self.view[tags + 1]
        opening = tags[following >= ord("A")]
        ends = offsets_of(self.text, b">")
        self_closing = ends[self.view[ends - 1] == ord("/")]
        closing = np.append(tags[following == ord("/")], self_closing)
        closing.sort()
        depth: Indexes = opening.searchsorted(self.starts) - closing.searchsorted(self.starts)
        return np.clip(depth, 0, DEEPEST)


class Html(Content):
    """A node is a tag or the text between two."""

    @cached_property
    def _markup(self) -> list[Span]:
        """The spans of the tags, comments, scripts and styles."""
        return [found.span() for found in re.finditer(_MARKUP, self.output.text)]

    def _splits(self, bounds: Indexes) -> Indexes:
        edges = np.array(self._markup, np.intp).ravel()
        return np.append(edges, super()._splits(np.sort(np.append(bounds, edges))))

    @cached_property
    def is_markup(self) -> Mask:
        ends_line = self.view[self.ends - 1] == ord("\n")
        is_markup: Mask = self.touching(self._markup) | (self.is_blank & ends_line)
        return is_markup

    @cached_property
    def _margins(self) -> Indexes:
        return self.starts

    @cached_property
    def depth(self) -> Indexes:
        depth = np.full(len(self), _TEXT)
        for heading in re.finditer(_HEADING, self.text):
            first, last = self.nodes_at(np.array(heading.span()))
            depth[first:last] = int(heading[1])
        depth[self.is_markup] = _TEXT
        return depth

    @cached_property
    def template(self) -> Indexes:
        """No heading stands for another, however alike they are."""
        return np.where(self.depth < _TEXT, np.arange(len(self)), super().template)

    @cached_property
    def level(self) -> Indexes:
        """Headings come before any other text."""
        return np.where(self.depth < _TEXT, self.depth, _TEXT + super().level)
