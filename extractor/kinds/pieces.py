"""An output divided at other places than its line ends, so that what chooses lines can choose within them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span
from extractor.kinds.keep import Note, finished, fitted
from extractor.kinds.spans import by_line, windows
from extractor_verify import merged

_TEXT_SHARE = 0.7  # guess: of the room, what the markers between a page's words leave for them


class Pieces(Output):
    """The same text, with a line starting at each of `starts`."""

    def __init__(self, output: Output, starts: NDArray[np.int32]) -> None:
        self.data = self.text = output.text
        self.starts = starts

    def lines(self) -> Iterator[bytes]:
        return (self.text[start:end].removesuffix(b"\n") for start, end in pairwise(self.starts.data))


def through(job: Job, view: Output, choose: Callable[[Job], Proposal], note: Note | None = None) -> Proposal:
    """What `choose` keeps when it is given a view of the output, within `limit.selected`."""

    def attempt(smaller: Job) -> Proposal:
        chosen = choose(smaller._replace(output=view, pinned=(), pinned_spans=()))
        spans = provable(job.output, [*chosen.spans, *job.pinned_spans])
        return finished(job, chosen._replace(spans=spans, note=note), fold=False)

    return fitted(job, attempt, 1 if view.text is job.output.text else _TEXT_SHARE) or Proposal([])


def provable(output: Output, wanted: Iterable[Span]) -> list[Span]:
    """The wanted bytes, with edges that the proof allows. Each line keeps its end, so that no two are joined."""
    spans = []
    for (_, last), pieces in by_line(output, merged(wanted)).items():
        ending = [(last - 1, last)] if output.text[last - 1] == ord("\n") else []
        spans += windows(output.text, [*pieces, *ending])
    return merged(spans)
