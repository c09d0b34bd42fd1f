"""The roles of the nodes of a text: routine, which always goes, and detail, which goes before any record does."""

import re
from functools import cache, cached_property

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from extractor.core.job import Job
from extractor.engine import fields, routine
from extractor.engine.arrays import Indexes, Mask, marking
from extractor.engine.readers.diff import FILE
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.log import LongRun
from extractor.engine.records import Records

_BYTES_A_TOKEN = 8  # guess: with more, even folded text is over the limit
_PAGE = 6000  # guess: tokens; a smaller page may well be fetched for its markup
_MINIFIED = 2000  # guess: bytes of a line with few spaces, among a search's matches
_MOST_MENTIONS = 10  # guess: of a word of the command, if they are to stay
_MOST_COMPARED = 1 << 19  # limit: bytes of a run whose routine lines are compared with each other
_GENERATED = b".lock lock.json lock.yaml .min.js .min.css .js.map go.sum"
_FOREIGN = _GENERATED + b" node_modules/ .git/ site-packages/ __pycache__ .venv/ /usr/"


def has_little_news(job: Job) -> bool:
    """Whether what is not routine may be little enough to be worth finding line by line."""
    most = max(job.limit.tidied, 3000) * _BYTES_A_TOKEN
    return len(job.output.text) <= most or routine.news_bytes(job.output) <= most


def is_foreign(records: Records) -> Mask:
    """Which nodes name, or stand under, a dependency or a generated file. None do if nearly all do."""
    is_named = _naming(records, _FOREIGN)
    if not is_named.any() or is_named.all():
        return records.no_nodes()
    return records.inherited(is_named, np.logical_or)


def _naming(records: Records, paths: bytes) -> Mask:
    """Which nodes hold one of these parts of paths, which are separated by spaces."""
    return records.holding([start for _, start, _ in _searcher(paths).find_matches_as_indexes(records.text)])


def _is_minified(line: bytes) -> bool:
    """Whether the line has few spaces and is not JSON."""
    return line.count(b" ") < len(line) / 10 and b':{"' not in line[:300]


@cache
def _searcher(paths: bytes) -> BytesAhoCorasick:
    return BytesAhoCorasick(paths.split())


class Roles:
    """Judges the nodes of one text."""

    def __init__(self, job: Job, records: Lines) -> None:
        self.job, self.records = job, records

    @cached_property
    def is_routine(self) -> Mask:
        """Which nodes go even if there is room."""
        job, records = self.job, self.records
        if job.syntax == "html" and job.output.tokens > min(job.limit.tidied, _PAGE):
            return records.is_markup
        if job.syntax == "diff":
            is_generated = _naming(records, _GENERATED) & (records.depth == FILE)
            return np.asarray(records.inherited(is_generated, np.logical_or) & ~is_generated, np.bool_)
        is_routine: Mask = (self.sorts != routine.NEWS) & (self.sorts != routine.SOURCE)
        if job.options.call.purpose == "search" and not isinstance(records, LongRun):
            is_routine |= self._minified()
        return is_routine

    @cached_property
    def is_detail(self) -> Mask:
        """Which nodes go before any record does."""
        is_detail: Mask = (self.sorts == routine.SOURCE) | self.records.is_context
        return is_detail

    @cached_property
    def sorts(self) -> Indexes:
        """The sort of routine of each node of a run."""
        job, records = self.job, self.records
        is_run = job.syntax == "lines" and job.options.call.purpose != "search"
        if not is_run or isinstance(records, LongRun) or not has_little_news(job):
            return np.zeros(len(records), np.intp)
        sorts = routine.sorts_of(records, job.outcome)
        is_listed = (sorts == routine.PASSED) | (sorts == routine.PROGRESS)
        if not is_listed.any():
            return sorts
        if job.outcome.summary is None:  # the last one shows how far the run got
            sorts[np.flatnonzero(is_listed)[-1]] = routine.NEWS
        if len(records.text) <= _MOST_COMPARED:
            sorts[(sorts == routine.PROGRESS) & self._naming_an_argument()] = routine.NEWS
            sorts[is_listed & fields.is_odd(records)] = routine.NEWS
            sorts[self._passed_suites(sorts)] = routine.FILLER
        return sorts

    def _passed_suites(self, sorts: Indexes) -> Mask:
        """The indented headings under which every test passed."""
        records = self.records
        is_passed = sorts == routine.PASSED
        is_news = (sorts == routine.NEWS) & ~records.is_blank
        is_parent = marking(len(records) + 1, records.parent)[:-1]
        is_heading = is_parent & is_news & (records.indent > 0)
        has_news = records.gathered(is_news & (~is_heading | records.says_failure), np.logical_or)
        return np.asarray(is_heading & records.gathered(is_passed, np.logical_or) & ~has_news, np.bool_)

    def _naming_an_argument(self, most: float = _MOST_MENTIONS) -> Mask:
        """The few nodes that name something which the command names, such as a package that was to be installed."""
        words = set(re.findall(r"(?<=[ '\"|])[A-Za-z][\w.-]+", self.job.options.call.command[:300]))
        offsets = []
        for word in words:
            pattern = re.escape(word.encode()) + rb"\b"
            mentions = [found.start() for found in re.finditer(pattern, self.records.text)]
            if len(mentions) <= most:
                offsets += mentions
        return self.records.holding(offsets)

    def _minified(self) -> Mask:
        """The pieces of minified lines, except those that hold what was searched for."""
        records = self.records
        lengths = np.diff(records.output.starts)
        lines = np.flatnonzero(lengths > _MINIFIED).tolist()
        minified = [line for line in lines if _is_minified(records.output.line(line))]
        if not minified:
            return records.no_nodes()
        return marking(len(lengths), minified)[records.line] & records.is_piece & ~self._naming_an_argument(np.inf)
