"""What a writer answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from extractor.core.output import Output
from extractor.core.result import FilterKind

Span = tuple[int, int]
Note = Callable[[range], str]  # given the indexes of a cut's lines, a few words for its marker, or ""


class JsonFold(NamedTuple):
    """A note that stands for members which are the same in every object at one place."""

    offset: int  # of the closing brace of the object that shows them
    level: int  # how many strings that object stands in
    words: str


class Proposal(NamedTuple):
    spans: list[Span]  # increasing offsets into Output.text
    note: Note | None = None  # only our own code writes these
    writer: str = "builtin"
    program: str | None = None
    reason: str | None = None
    rewritten: bytes | None = None  # under --rewrite, a filter's text that is no deletion; there are no spans
    is_whole: bool = False  # the output passes as it came, terminal noise included
    is_folded: bool = False  # cuts within lines stand for text of the line above
    json_folds: Sequence[JsonFold] = ()
    note_within: Callable[[Span], str] | None = None  # as `note`, for a cut within JSON or within a line
    is_selection: bool = False  # records that are not routine had to be left out
    is_for_reader: bool = False  # the filter was written for this goal, and not just for this format
    is_overview: bool = False  # of data that the reader may want to query
    filter_kind: FilterKind = ""  # these three are copied to the Result
    filter_name: str = ""
    filter_gain: int = 0


def whole(output: Output, reason: str) -> Proposal:
    """The proposal to cut nothing."""
    return Proposal([(0, len(output.text))] if output.text else [], reason=reason, is_whole=True)


class Declined(NamedTuple):
    """A filter has nothing to propose, so the built-in writer chooses."""

    reason: str = ""  # for the result; empty if there is nothing to report, as when no filter fits
    may_pass: bool = False  # the cause is an outage, so the result is not stored and the next call tries again


def both_reasons(first: str | None, second: str | None) -> str:
    return "; ".join(filter(None, (first, second)))
