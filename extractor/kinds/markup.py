"""XML is taken as a tree of its elements, and HTML as the document that its text and headings make."""

import re
from collections.abc import Callable

import numpy as np

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal, Span
from extractor.kinds import long, prose, source
from extractor.kinds.goal import singled_out, wanted
from extractor.kinds.keep import Records, all_of, best_of, cost, finished
from extractor.kinds.nesting import BLANK, Nesting
from extractor.kinds.pieces import Pieces, provable, through
from extractor.kinds.runs import shows_run
from extractor.kinds.spans import lines_of
from extractor.kinds.tree import failures

NAME = "markup"

_OPENING = 2000  # guess: bytes of headers, or of a wrapper, before the document
_MOST_HTML = 4 << 20  # limit: bytes whose text is read; the rest is cut
_LEAST_TEXT = 1000  # guess: a page with fewer bytes of text is made by its scripts
_BYTES_A_TOKEN = 5  # guess: the most, in the text of a page
_START = rb"(?im)^[ \t]*<(?:(!doctype html|html|head|body|div)\b|\?xml |(?!output>)(?=[\w:.-]+(?: [^<>]*)?>\s*<\w))"
_BLOCKS = frozenset(b"p div li tr br h1 h2 h3 h4 h5 h6 title pre dt dd option label button blockquote nav".split())
_TAG = (
    rb"(?is)<(?:!--.*?(?:-->|\Z)|(script|style|svg|noscript|template)\b.*?(?:</\1\s*>|\Z)"
    rb"|(/?)([a-z!?][\w:-]*+)[^<>]*+>)"
)
_ASIDE = rb"(?s)<!(?:--.*?(?:-->|\Z)|\[CDATA\[.*?(?:\]\]>|\Z))"  # it may hold what looks like tags
_CONTROLS = (b"input", b"form", b"select", b"textarea")  # their attributes are all that they say


def recognise(output: Output, call: Call) -> bool:
    return _language(output) is not None


def narrow(job: Job) -> Proposal | None:
    if _language(job.output) == "xml":
        lines = singled_out(_elements(job.output).output, job.options.goal)
        return _of_xml(job, lambda nesting: nesting.about(lines)) if lines else None
    page = _page(job.output)
    if singled_out(page.view, job.options.goal):
        return page.chosen(job, lambda inner: prose.narrow(inner) or prose.select(inner))
    return long.narrow(job)


def tidy(job: Job) -> Proposal | None:
    if _may_be_edited(job) and (unchanged := source.tidy(job)):
        return unchanged
    if len(job.output) <= job.limit.tidied and (everything := all_of(job, range(len(job.output)), fold=False)):
        return everything
    page = _page(job.output) if _language(job.output) == "html" else None
    if not page or not _LEAST_TEXT < len(page.view.text) < _BYTES_A_TOKEN * job.limit.tidied:
        return None
    text = finished(job, Proposal(provable(job.output, page.words())), fold=False)
    return text if cost(job.output, text) <= job.limit.tidied else None


def select(job: Job) -> Proposal:
    if _language(job.output) == "xml":
        return _of_xml(job, lambda nesting: nesting.overview(wanted(job._replace(output=nesting.output))))
    page = _page(job.output)
    if len(page.view.text) > _LEAST_TEXT:
        return page.chosen(job, prose.select)
    return long.select(job, page.words())


def _may_be_edited(job: Job) -> bool:
    """Whether this is a file, or with no call to tell may be one, and is laid out for people."""
    call = job.options.call
    return bool(call.reads or not (call.tool or call.command)) and not long.recognise(job.output, call)


@per_output
def _language(output: Output) -> str | None:
    opening = output.text[:_OPENING]
    if b"<" not in opening or b">" not in output.text[-_OPENING:] or not (start := re.search(_START, opening)):
        return None
    above, below = opening[: start.start()].split(b"\n"), output.text[-_OPENING:].rpartition(b"</")[2].split(b"\n")
    is_header = all(re.match(rb"$|HTTP/|[\w-]+: |<", line) for line in above[1:])
    if not is_header or shows_run(above + below) or b"</" not in output.text[-_OPENING:]:
        return None
    return "html" if start[1] or re.search(rb"(?i)<html\b", opening) else "xml"


def _of_xml(job: Job, records: Callable[[Nesting], Records]) -> Proposal:
    nesting = _elements(job.output)
    listed, edges = list(records(nesting)), nesting.output.starts

    def note(cut: range) -> str:
        first, last = edges.searchsorted(job.output.starts[[cut.start, cut.stop]]).tolist()
        return nesting.note(range(first, last))

    return through(job, nesting.output, lambda inner: best_of(inner, listed, fold=False), note)


@per_output
def _elements(output: Output) -> Nesting:
    """The output divided at its line ends and before each element, with the depth of each piece."""
    text = re.sub(_ASIDE, lambda aside: b"." * len(aside[0]), output.text)
    view = np.frombuffer(text, np.uint8)
    tags, ends = (np.flatnonzero(view == sign).astype(np.int32) for sign in b"<>")
    second, last = view.take(tags + 1, mode="clip"), view.take(ends.take(ends.searchsorted(tags), mode="clip") - 1)
    closes, opens = second == ord("/"), ~np.isin(second, list(b"/?!"))
    after = np.append(0, np.cumsum((opens & (last != ord("/"))).astype(np.int8) - closes, dtype=np.int32))
    joined = tags[opens & (view[tags - 1] == ord(">"))]  # these follow another tag on its line
    starts = np.sort(np.concatenate([output.starts, joined[joined > 0]]))
    depths = after[tags.searchsorted(starts[:-1])].clip(0, BLANK - 1).astype(np.uint8)
    pieces = Pieces(output, starts)
    is_element = np.diff(tags[opens].searchsorted(starts)) > 0  # an element's text may quote any number of errors
    depths[(depths == 0) & ~is_element] = BLANK  # the prolog
    return Nesting(pieces, depths, {line: word for line, word in failures(pieces).items() if is_element[line]})


class _Page:
    """The text of a page as Markdown, one block to a line, and where each line's words stand in the output."""

    def __init__(self, output: Output) -> None:
        self._source, self._spans, lines = output.text, [list[Span]()], [b""]
        position = 0
        for tag in re.compile(_TAG).finditer(self._source, 0, _MOST_HTML):
            start, end = tag.span()
            words, name = self._source[position:start], (tag[3] or b"").lower()
            if words and not (words.isspace() and (b"\n" in words or not lines[-1])):
                self._spans[-1].append((position if lines[-1] else start - len(words.lstrip()), start))
                lines[-1] += b" " + words
            position = end
            if name in _BLOCKS and lines[-1].strip(b"#"):
                self._spans.append([])
                lines.append(b"")
            if not tag[2] and (name in _CONTROLS or (name[:1] == b"h" and name[1:].isdigit())):
                self._spans[-1].append((start, end if name in _CONTROLS else start + len("<h1")))
                lines[-1] += tag[0] if name in _CONTROLS else b"#" * int(name[1:2])
        if self._source[position:_MOST_HTML].strip():  # such as a status that the command printed
            self._spans.append([(position, min(len(self._source), _MOST_HTML))])
            lines.append(b" " + self._source[position:_MOST_HTML])
        # A dot before a paragraph keeps its own words from being read as Markdown.
        text = b"\n".join([b"", *map(b" ".join, map(bytes.splitlines, lines)), b""])
        self.view = Output(text.replace(b"\n ", b"\n.")[1:])

    def located(self, spans: list[Span]) -> list[Span]:
        """The spans of the output that show these lines of the view."""
        lines = {line for span in spans for line in lines_of(self.view, span)}
        return [span for line in sorted(lines) for span in self._spans[line]]

    def words(self) -> list[Span]:
        """The spans of the output that show all of the view."""
        return [span for spans in self._spans for span in spans]

    def chosen(self, job: Job, choose: Callable[[Job], Proposal]) -> Proposal:
        return through(job, self.view, lambda inner: Proposal(self.located(choose(inner).spans)))


_page = per_output(_Page)
