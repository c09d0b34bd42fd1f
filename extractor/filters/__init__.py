"""The writers that run a filter: one that the user gives (`program`), or that a model writes or wrote (`model`)."""

from collections.abc import Callable

from extractor.core.job import Job, Writer
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Declined, Proposal, WriterFailed


def as_writer(write: Callable[[Output, Options], Proposal]) -> Writer:
    def writer(job: Job) -> Proposal | Declined:
        try:
            return write(job.output, job.options)
        except WriterFailed as failure:
            return Declined(str(failure))

    return writer
