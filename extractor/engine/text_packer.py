"""Turns a choice of nodes of text into a proposal: lines under their headings, folded, with notes for the markers."""

import re
from functools import cached_property

import numpy as np

from extractor.core.job import Job
from extractor.core.limits import FOLDED_FROM
from extractor.core.proposal import Proposal
from extractor.engine import edges, fields, fold, routine
from extractor.engine.arrays import Floats, Indexes, Mask, first_of_each, marking, ordinals, runs_of
from extractor.engine.overview import overview
from extractor.engine.pack import MARKER_TOKENS, Offer, pack, pruned
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.log import LongRun
from extractor.engine.readers.table import Table
from extractor_verify import merged

_BYTES_A_TOKEN = 8  # guess: with more, even folded text is over the limit
_MOST_COMPARED = 1 << 19  # limit: bytes of an output in which routine lines are searched for an odd value
_MOST_MENTIONS = 10  # guess
_MOST_NESTED = 20_000  # limit: lines of a run in which suites are looked for
_PAGE = 6000  # guess: tokens; a smaller page may well be fetched for its markup
_NOTED = 4  # guess: lines of a cut whose marker says what it hides
_TOTAL = rb"(?i)\W*(?:grand |sub)?(?:totals?|sum|average|mean)\b"


class TextPacker:
    def __init__(self, job: Job, records: Lines) -> None:
        self.job, self.records = job, records

    @cached_property
    def _sorts(self) -> Indexes:
        job, records = self.job, self.records
        if job.syntax != "lines" or isinstance(records, LongRun) or not has_little_news(job):
            return np.zeros(len(records), np.intp)
        sorts = routine.sorts_of(records, job.outcome.failed)
        is_listed = (sorts == routine.PASSED) | (sorts == routine.PROGRESS)
        if is_listed.sum() > 4 * fields.LEAST_CELLS and len(records.text) <= _MOST_COMPARED:
            sorts[is_listed & fields.is_odd(records)] = routine.NEWS
        if routine.PROGRESS in sorts:
            sorts[(sorts == routine.PROGRESS) & self._names_argument()] = routine.NEWS
        if job.outcome.summary is None and is_listed.any():  # it shows how far the run got
            sorts[np.flatnonzero(is_listed)[-1]] = routine.NEWS
        sorts[self._heads_only_passed(sorts)] = routine.FILLER
        return sorts

    def _heads_only_passed(self, sorts: Indexes) -> Mask:
        """The names of suites in which every test passed."""
        records = self.records
        is_passed = sorts == routine.PASSED
        if not is_passed.any() or len(records) > _MOST_NESTED:
            return np.zeros(len(records), np.bool_)
        is_heading = marking(len(records) + 1, records.parent)[:-1] & (records.indent > 0) & (sorts == routine.NEWS)
        is_news = (sorts == routine.NEWS) & ~is_heading & ~records.is_blank | records.says_failure & ~is_passed
        return records.gathered(is_passed, np.logical_or) & ~records.gathered(is_news, np.logical_or) & is_heading

    def _names_argument(self) -> Mask:
        """The few nodes that name something which the command names, such as a package that was to be installed."""
        words = {word.encode() for word in re.findall(r"(?<= )[A-Za-z][\w.-]+", self.job.options.call.command[:300])}
        text = self.records.text
        mentions = [[found.start() for found in re.finditer(re.escape(word) + rb"\b", text)] for word in words]
        return self.records.holding([offset for some in mentions if len(some) <= _MOST_MENTIONS for offset in some])

    @cached_property
    def is_routine(self) -> Mask:
        if self.job.output.tokens > min(self.job.limit.tidied, _PAGE) and self.job.syntax == "html":
            return self.records.is_markup
        is_routine: Mask = (self._sorts != routine.NEWS) & (self._sorts != routine.SOURCE)
        return is_routine

    @cached_property
    def is_detail(self) -> Mask:
        """What goes before any record does."""
        is_detail: Mask = (self._sorts == routine.SOURCE) | self.records.is_context
        if "broken" in self.job.outcome.verdicts and not isinstance(self.records, LongRun):
            is_detail |= self._further_warnings()
        return is_detail

    def _further_warnings(self) -> Mask:
        """Beside a broken build, the warnings whose message was given twice already."""
        records = self.records
        is_warning = records.holding([found.start() for found in re.finditer(rb"(?i:warning)\b", records.text)])
        nodes = np.flatnonzero(is_warning & ~records.says_failure)
        further = nodes[ordinals(first_of_each(records.ending[nodes])) >= 2]
        is_further = records.inherited(marking(len(records), further), np.logical_or)
        return is_further & ~records.gathered(records.says_failure, np.logical_or) & ~self._is_pinned

    def thinner(self, kept: Mask, room: int) -> Mask:
        """The same records with less of each."""
        return kept & ~self.is_detail

    def may_fit(self, kept: Mask, room: int) -> bool:
        """False if these nodes are surely too many, which is quicker to tell than their size."""
        sizes = self.records.ends - self.records.starts
        return sizes[kept].sum() <= room * _BYTES_A_TOKEN * 2 and self.records.tokens[kept].sum() <= room * 3

    def choose(self, priority: Floats, room: float, least: float) -> Mask:
        """The nodes of most worth that fit the room, each under its headings."""
        records = self.records
        is_pinned = self._is_pinned
        worth = np.where(is_pinned, np.inf, priority * records.tokens).astype(np.float32)
        if isinstance(records, LongRun):
            offer = Offer(records.line, worth, records.tokens, len(self.job.output))
        else:
            marker = MARKER_TOKENS if len(records) < 2 * len(self.job.output) else 2
            offer = Offer(np.arange(len(records)), worth, records.tokens, len(records), marker)
        kept = pack(offer, room, least)
        if self.job.is_document:  # making room here could drop the best passage for the headings of poor ones
            return records.with_headings(kept)
        for _ in range(2):  # making room for the headings may leave some with nothing under them
            headings = records.with_headings(kept) & ~kept
            if not headings.any():
                break
            kept = pruned(offer._replace(worth=np.where(headings, np.inf, worth)), kept | headings, room)
        return kept

    @cached_property
    def _is_pinned(self) -> Mask:
        return self.records.touching(list(self.job.pinned_spans))

    def proposal(self, kept: Mask, is_selection: bool = False) -> Proposal:
        job, records = self.job, self.records
        kept = self._bridged(kept)
        if isinstance(records, LongRun):
            spans = merged(zip(records.starts[kept].tolist(), records.ends[kept].tolist(), strict=True))
        else:
            firsts, beyond = runs_of(kept)
            spans = list(zip(records.starts[firsts].tolist(), records.ends[beyond - 1].tolist(), strict=True))
        spans = edges.allowed(records.text, [*spans, *job.pinned_spans])
        notes = _Notes(self, kept, is_selection)
        proposal = Proposal(spans, notes.of_lines, is_selection=is_selection)
        proposal = proposal._replace(is_overview=is_selection and job.syntax == "table")
        if records.tokens[kept].sum() < FOLDED_FROM or isinstance(records, LongRun):
            return proposal
        return fold.folded(job, proposal)

    def _bridged(self, kept: Mask) -> Mask:
        """With the lines whose marker would cost more than they do."""
        records = self.records
        if isinstance(records, LongRun) or len(records) > 2 * len(self.job.output):
            return kept
        kept = kept | self._is_pinned
        firsts, beyond = runs_of(~kept)
        before = np.append(0, records.tokens.cumsum(dtype=np.float64))
        is_cheap = before[beyond] - before[firsts] <= MARKER_TOKENS
        for first, end in zip(firsts[is_cheap].tolist(), beyond[is_cheap].tolist(), strict=True):
            kept[first:end] = True
        return kept


def has_little_news(job: Job) -> bool:
    """Whether what is not routine may be little enough to be worth finding line by line."""
    most = max(job.limit.tidied, 3000) * _BYTES_A_TOKEN
    return len(job.output.text) <= most or routine.news_bytes(job.output) <= most


class _Notes:
    """What the marker of each cut says about the lines that it hides."""

    def __init__(self, packer: TextPacker, kept: Mask, is_selection: bool) -> None:
        self.records, self.kept, self.is_selection = packer.records, kept, is_selection
        self.sorts = packer._sorts
        self.is_tight = packer.job.limit.selected < 400 or isinstance(self.records, LongRun)

    def of_lines(self, lines: range) -> str:
        records = self.records
        if self.is_tight:
            return ""
        nodes = slice(*records.line.searchsorted([lines.start, lines.stop]).tolist())
        if isinstance(records, Table) and self.is_selection and (words := self._overviews.get(nodes.start)):
            return words
        is_line = ~records.is_piece[nodes]
        counts = np.bincount(self.sorts[nodes][is_line], minlength=routine.SOURCE + 1).tolist()
        facts = [f"{counts[sort]} {name}" for sort, name in routine.NAMES.items() if counts[sort]]
        if len(lines) < _NOTED:
            facts = []
        if self.is_selection:
            facts += self._of_news(nodes, is_line & (self.sorts[nodes] == routine.NEWS))
        return ", ".join(facts)

    def _of_news(self, nodes: slice, is_news: Mask) -> list[str]:
        records = self.records
        facts = []
        if failures := np.count_nonzero(records.says_failure[nodes] & is_news):
            facts.append(f"{failures} with a failure")
        if records.file is not None and len(is_news) >= 3 * _NOTED:
            places = len(np.unique(records.file[nodes]))
            facts.append(f"in {places} {'files' if records.is_place[nodes].any() else 'folders'}")
        return facts if len(facts) != 1 or not facts[0].startswith("in 1 ") else []

    @cached_property
    def _overviews(self) -> dict[int, str]:
        """For the first node of each result set's longest cut, what is true of all its rows."""
        table = self.records
        assert isinstance(table, Table)
        found = {}
        for header, end in zip(table.headers.tolist(), [*table.headers[1:].tolist(), len(table)], strict=True):
            firsts, beyond = runs_of(~self.kept[header:end])
            if len(firsts) and len(table.headers) <= 10:
                found[header + firsts.item((beyond - firsts).argmax())] = _overview_of(table, header, end)
        return found


def _overview_of(table: Table, header: int, end: int) -> str:
    """It speaks only for a table in which every line is a row with all its cells, a rule, a total or a footer."""
    starts, ends, nodes, position = table.all_cells
    names = [table.text[starts.item(cell) : ends.item(cell)] for cell in np.flatnonzero(nodes == header).tolist()]
    is_row = np.bincount(nodes, minlength=len(table)) == len(names)
    is_row[: header + 1] = is_row[end:] = False
    for node in {*range(header + 1, min(header + 3, end)), *range(max(end - 4, header + 1), end)}:
        line = table.own_text(node)
        if re.match(_TOTAL, line) or not re.search(rb"\w", line):
            is_row[node] = False
    rows = np.flatnonzero(is_row)
    is_unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows) and len(rows) >= end - header - 8
    if (
        not is_unbroken
        or table.is_piece.any()
        or re.search(rb"(?i)\n\W*(?:grand |sub)?total\b", table.text[table.starts[rows[0]] - 1 : table.ends[rows[-1]]])
    ):
        return ""
    first = nodes.searchsorted(rows[0])

    def column(number: int) -> list[bytes]:
        cells = slice(first + number, first + len(rows) * len(names), len(names))
        return [table.text[low:high] for low, high in zip(starts[cells].tolist(), ends[cells].tolist(), strict=True)]

    columns = ((name.decode(errors="replace"), column(number)) for number, name in enumerate(names[:12]) if name)
    return overview(columns, len(rows), "rows")
