"""The evidence in a run that is too long to be read line by line, found among its most promising lines."""

import numpy as np

from extractor.core.job import Job
from extractor.core.limits import BYTES_A_KEPT_TOKEN, FOR_LONG_FAILURE
from extractor.core.proposal import Proposal
from extractor.engine import network, rank
from extractor.engine.arrays import marking
from extractor.engine.ladder import Ladder
from extractor.engine.pack import MARKER_TOKENS
from extractor.engine.readers.log import LongRun
from extractor.engine.roles import has_little_news
from extractor.engine.text_packer import TextPacker

_LONG_RUN, _LONG_LOG = 400_000, 100_000  # guess: bytes of a command's output, and of a log that comes with none
_MOST_MATCHES = 40  # guess: a term of the goal that occurs more often names no line
_WITH_A_MATCH = 3  # guess: lines from a match on
_NARROWEST, _WIDEST = 160, 800  # guess: bytes of a long line that are shown


def is_long_run(job: Job) -> bool:
    """Whether the output is a CI job's log, or another failed run that is very long."""
    output = job.output
    if job.syntax != "lines" or output.tokens <= job.limit.tidied:
        return False
    if job.outcome.is_ci_job:
        return True
    is_long = len(output.text) > (_LONG_RUN if job.options.call.command else _LONG_LOG)
    return job.outcome.failed and is_long and not has_little_news(job)


def propose(job: Job) -> Proposal:
    """The most promising lines that fit the room."""
    output, room = job.output, job.limit.selected
    if not job.options.budget:  # a longer run has more places that may hold the cause
        room = max(room, min(len(output.text) // BYTES_A_KEPT_TOKEN, FOR_LONG_FAILURE))
    named = lines_named(job)
    reading = network.read(output, named) if named else network.reading_of(output)
    records = LongRun(output, reading, width=max(_NARROWEST, min(room * 4 // 5, _WIDEST)))
    is_named = marking(len(output), named)[reading.lines]
    packer = TextPacker(job, records)
    priority = rank.priorities(job, records, is_named.astype(np.float32), packer.is_routine)
    return Ladder(job, packer).fitted(priority, max(room, 2 * int(MARKER_TOKENS)), is_named)


def lines_named(job: Job) -> list[int]:
    """The lines that have one of the goal's rare terms, each with the few that follow it."""
    if not job.options.goal:
        return []
    from extractor.engine.goal import task_words  # most outputs come with no goal
    from extractor.engine.terms import occurrences, terms

    output = job.output
    sought = [term for term in terms(job.options.goal) if term not in task_words()]
    lines: set[int] = set()
    for offsets in occurrences(output.text, sought).values():
        if len(offsets) <= _MOST_MATCHES:
            for first in map(output.line_at, offsets.tolist()):
                lines.update(range(first, min(first + _WITH_A_MATCH, len(output))))
    return sorted(lines)
