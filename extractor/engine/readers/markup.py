"""Reads XML as nested elements, and HTML as its text under its headings."""

import re
from functools import cached_property

import numpy as np

from extractor.core.output import Output
from extractor.engine.arrays import Indexes, Mask, last_marked, offsets_of
from extractor.engine.readers.lines import DEEPEST, Lines
from extractor.engine.readers.sample import sample_of

_REACH = 1000  # guess: bytes in which the first tag stands
_TEXT = 7  # the depth of all that is no heading
_OPENS = rb"(?:\A|\n)\s*<(?:\?xml|!|[A-Za-z][\w:-]*[\s>])"
_DECLARES = rb"(?im)^<(?:\?xml |!doctype |html\b|testsuite)"
_TAG = rb"^\s*<[\w/!]|</[\w:]+>|/>"
_TAGGED = 0.3  # guess: the share of lines with a tag
_HTML = rb"(?i)<(?:!doctype html|html|body|div|head)\b"
_HIDDEN = rb"(?is)<(script|style|svg)\b[^<]*+(?:<(?!/\1)[^<]*+)*+|<!--[^>]*+"
_SHOWN = rb"(?i)<(?:h([1-6])|input|select|textarea|form)\b"


def is_markup(output: Output) -> bool:
    """Whether the output is XML or HTML. A few tags around other text, as agents wrap a result in, are not enough."""
    opening = output.text[:_REACH]
    if not re.search(_OPENS, opening):
        return False
    if re.search(_DECLARES, opening):
        return True
    lines = [line for line in sample_of(output) if line.strip()]
    tagged = [line for line in lines if re.search(_TAG, line)]
    return len(tagged) > _TAGGED * len(lines)


def is_html(output: Output) -> bool:
    return bool(re.search(_HTML, output.text[:_REACH]))


class Xml(Lines):
    """A node starts at each opening tag. The lines of an element's text stand under it."""

    def _splits(self, bounds: Indexes) -> Indexes:
        view = np.frombuffer(self.output.text + b" ", np.uint8)
        tags = offsets_of(self.output.text, b"<")
        opening = tags[(view[tags + 1] != ord("/")) & (view[tags - 1] == ord(">"))]
        opening = opening[opening > 0]
        return np.append(opening, super()._splits(np.union1d(bounds, opening)))

    @cached_property
    def depth(self) -> Indexes:
        tags = offsets_of(self.text, b"<")
        following = self.view[tags + 1]
        opening = tags[following >= ord("A")]
        ends = offsets_of(self.text, b">")
        closing = np.append(tags[following == ord("/")], ends[self.view[ends - 1] == ord("/")])
        closing.sort()
        depth = opening.searchsorted(self.starts) - closing.searchsorted(self.starts)
        return np.clip(depth, 0, DEEPEST)


class Html(Lines):
    """A node is a tag or the text between two."""

    def _splits(self, bounds: Indexes) -> Indexes:
        text = self.output.text
        tags = np.append(offsets_of(text, b"<"), offsets_of(text, b">") + 1)
        return np.append(tags, super()._splits(np.union1d(bounds, tags)))

    @cached_property
    def _shown_tags(self) -> tuple[Indexes, Indexes]:
        """The nodes that open a heading or a form's field, and each heading's rank, or 0 for a field."""
        found = [(tag.start(), int(tag[1] or 0)) for tag in re.finditer(_SHOWN, self.text)]
        offsets, ranks = np.array(found, np.intp).reshape(-1, 2).T
        return self.nodes_at(offsets), ranks

    @cached_property
    def _is_text(self) -> Mask:
        opened = offsets_of(self.text, b"<").searchsorted(self.starts, "right")
        closed = offsets_of(self.text, b">").searchsorted(self.starts)
        opens = np.diff(opened, prepend=0) > 0
        closes = np.diff(closed, prepend=0) > 0
        in_tag = opens[last_marked(opens | closes)]
        is_hidden = self.touching([block.span() for block in re.finditer(_HIDDEN, self.text)])
        is_text: Mask = ~in_tag & ~is_hidden & (self.view[self.starts] != 10) & ~self.is_blank
        return is_text

    @cached_property
    def is_markup(self) -> Mask:
        nodes, ranks = self._shown_tags
        is_markup = ~self._is_text
        is_markup[nodes[ranks == 0]] = False
        return is_markup

    @cached_property
    def depth(self) -> Indexes:
        nodes, ranks = self._shown_tags
        depth = np.full(len(self), _TEXT)
        texts = np.append(np.flatnonzero(self._is_text), len(self) - 1)
        depth[texts[texts.searchsorted(nodes[ranks > 0])]] = ranks[ranks > 0]
        return depth

    @cached_property
    def level(self) -> Indexes:
        """Headings come before any other text."""
        return np.where(self.depth < _TEXT, self.depth, _TEXT + super().level)
