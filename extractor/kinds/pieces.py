"""An output divided at other places than its line ends, so that what chooses lines can choose within them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span
from extractor.kinds.keep import Note, cost, finished
from extractor.kinds.selection import windows
from extractor_verify import merged

_TRIES = 4  # guess
_TEXT_SHARE = 0.7  # guess: of the room, what the markers between a page's words leave for them


class Pieces(Output):
    def __init__(self, output: Output, starts: NDArray[np.int32]) -> None:
        self.data = self.text = output.text
        self.starts = starts

    def lines(self) -> Iterator[bytes]:
        return (self.text[start:end].removesuffix(b"\n") for start, end in pairwise(self.starts.data))


def fitted(job: Job, view: Output, choose: Callable[[Job], Proposal], note: Note | None = None) -> Proposal:
    """What `choose` keeps of a view of the output, given less room until its real markers fit too."""
    room = int(job.limit.selected * (1 if view.text is job.output.text else _TEXT_SHARE))
    for _ in range(_TRIES):
        chosen = choose(job._replace(output=view, pinned=(), pinned_spans=(), limit=job.limit._replace(selected=room)))
        spans = by_line(job.output, [*chosen.spans, *job.pinned_spans])
        proposal = finished(job, chosen._replace(spans=spans, note=note), fold=False)
        if (spent := cost(job.output, proposal)) <= job.limit.selected:
            break
        room = int(min(room, spent) * 0.95 * job.limit.selected / spent)
    return proposal


def by_line(output: Output, wanted: Iterable[Span]) -> list[Span]:
    """The wanted bytes, with edges that the proof allows. Each line keeps its end, so that no two are joined."""
    lines: dict[int, list[Span]] = {}
    for start, end in merged(wanted):
        for line in range(output.line_at(start), output.line_at(end - 1) + 1):
            first, last = output.starts.item(line), output.starts.item(line + 1)
            ending = [(last - 1, last)] if output.text[last - 1] == ord("\n") else []
            lines.setdefault(line, ending).append((max(start, first), min(end, last)))
    return merged(span for pieces in lines.values() for span in windows(output.text, pieces))
