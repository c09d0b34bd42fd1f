"""Chooses among records of whole lines: first what frames them, then those that were asked about, then the others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from extractor.core.job import Job
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.kinds.keep import Note, best_of

NAMED_SHARE = 0.7  # guess: of a selection, for what a goal or a conversation names
_SURPLUS = 1.5  # guess: records are offered up to this many times the limit, as folding makes room
_MOST_NAMED = 2000  # limit
_WIDTH = 600  # guess: bytes of a line that is shown whole

Records = Iterable[Sequence[int]]


def chosen(
    job: Job, frame: Records, named: Records, others: Records, note: Note | None = None, summary: str = ""
) -> Proposal:
    """Whole records within `limit.selected`. `summary` goes in one marker. Markers count the named that they hide."""
    room, output = job.limit.selected, job.output
    named, others = list(islice(named, _MOST_NAMED)), list(_within(job, others, _SURPLUS * room))
    first = list(_within(job, named, room * (NAMED_SHARE if others else _SURPLUS)))
    records = [*frame, *first, *others]
    offered = [-1, *sorted(set(chain(*records))), len(output)]
    above, below = max(pairwise(offered), key=lambda pair: pair[1] - pair[0])
    named_lines = [record[-1] for record in named] if len(named) < _MOST_NAMED else []

    def words(cut: range) -> str:
        hidden = sum(line in cut for line in named_lines)
        matching = f"{hidden} of them match{'es' * (hidden == 1)}" if hidden and job.options.goal else ""
        return "; ".join(filter(None, [note and note(cut), matching, summary * ((above + below) // 2 in cut)]))

    return best_of(job, records, words, fold=note is not None, width=min(_WIDTH, room))._replace(
        is_overview=bool(others)
    )


def _within(job: Job, records: Records, room: float) -> Iterator[Sequence[int]]:
    """The first records, up to about `room` tokens."""
    for record in records:
        yield record
        room -= estimate(job.output.line(record[-1])[:_WIDTH]) + 2
        if room < 0:
            return
