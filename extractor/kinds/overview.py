"""An overview of many records: the failed and rare states, the extremes and the ends, after what was asked about."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, compress, islice, pairwise, zip_longest

from extractor.core.job import Job
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.kinds.columns import FAILED_ROWS, FEW_STATES, USUAL_SHARE, Column, Tally
from extractor.kinds.keep import Note, Records, best_of

NAMED_SHARE = 0.7  # guess: of a selection, for what a goal or a conversation names
_SURPLUS = 1.5  # guess: records are offered up to this many times the limit, as folding makes room
MOST_NAMED, _MOST_COLUMNS = 2000, 200  # limit: bounds time and memory
_RARE_ROWS, _END_ROWS, _SPREAD_ROWS = 10, 15, 10  # guess: rows shown of each sort
_FIRST_STATES = 4  # guess: rare states of one column that come before the extremes
_SUMMARY, _SUMMARY_SHARE = 120, 0.1  # guess: the most tokens of a summary, and its share of a small limit
_WIDTH = 600  # guess: bytes of a line that is shown whole


class Overview:
    """Which of `count` records give a true picture of all. It sees only their columns, which may come in batches."""

    def __init__(self, count: int, columns: Iterable[Column]) -> None:
        self.count = count
        self._columns: dict[str, Tally] = {}
        for column in columns:
            if column.cells and column.name not in self._columns and len(self._columns) < _MOST_COLUMNS:
                self._columns[column.name] = Tally(column)
            if column.cells and column.name in self._columns:
                self._columns[column.name].add(column)

    def failures(self) -> list[int]:
        """The records in a failed state. Each such state comes once before any comes twice."""
        states = [(column, state) for column in self._columns.values() for state in column.odd_states()]
        # With no other column, or when nearly all are in one state, further records only repeat the first.
        few = [len(self._columns) < 2 or column.counts[state] > USUAL_SHARE * self.count for column, state in states]
        lists = (c.rows[s][: 2 if cut else None] for (c, s), cut in zip(states, few, strict=True) if s in c.failed)
        return list(dict.fromkeys(in_turns(lists)))

    def highest(self, name: str) -> list[int]:
        """The records with the highest numbers in a column, if it has any that differ."""
        column = self._columns.get(name)
        return [row for _, row, _ in column.highest] if column and column.is_measure() else []

    def standouts(self) -> list[int]:
        """The records that stand out, the most telling first."""
        columns = list(self._columns.values())
        odd = [[column.rows[state] for state in column.odd_states()] for column in columns]
        # With no other column, further records in one state only repeat the first.
        rare = [rows for states in odd for rows in states[:_FIRST_STATES] if len(columns) > 1]
        measures = [column for column in columns if column.is_measure()]
        tops = [[row for _, row, _ in column.highest] for column in measures]
        # Where many share the highest value, or the records are sorted by it, further ones say nothing new.
        varied = [top for top, c in zip(tops, measures, strict=True) if c.rises and c.falls and not c.by_value]
        tiers: list[Iterable[int]] = [
            (column.rows[state][0] for column in columns for state in column.odd_states()[:1] if column.failed),
            in_turns(
                [*(rows[0] for rows in states[:_FIRST_STATES]), *column.far[:2]]
                for column, states in zip(columns, odd, strict=True)
            ),
            (top[0] for top in tops),
            self.failures()[:FAILED_ROWS],
            (column.lowest[0][1] for column in measures),
            in_turns([rows[0] for rows in column.rows.values()][:FEW_STATES] for column in columns),
            in_turns(rows[:_RARE_ROWS] for rows in rare),
            in_turns(top[:_RARE_ROWS] for top in varied),
            in_turns([rows[0] for rows in states[:FAILED_ROWS]] for states in odd),
            in_turns(rows for rows in rare if len(rows) <= 2 * _RARE_ROWS),
        ]
        return list(dict.fromkeys(chain(*tiers)))

    def rows(self) -> list[int]:
        """The first record, those that stand out, both ends, and for numbers a few from all along."""
        measures = [column for column in self._columns.values() if column.is_measure()]
        is_sorted = any(not (column.rises and column.falls) for column in measures)
        firsts = range(min(self.count, _END_ROWS))
        lasts = [self.count - 1 - row for row in firsts]
        are_names = len(self._columns) == 1 and not self.failures()
        ends = list(in_turns([firsts, lasts]))[: None if is_sorted or are_names else _END_ROWS // 2]
        standouts = self.standouts()
        spread = range(0, self.count, self.count // _SPREAD_ROWS + 1) if measures else ()
        urgent, few = standouts[:_END_ROWS], standouts[: FAILED_ROWS // (1 + is_sorted)]
        return list(
            dict.fromkeys(
                [*urgent[:1], *ends[:1], *urgent[:3], *ends[:2], *urgent, *ends[:4], *few, *ends, *standouts, *spread]
            )
        )

    def summary(self, unit: str, room: float) -> str:
        """Such as "of all 600 rows: status 598x paid, 2x failed; total 3.10 to 98450.00", in a share of `room`."""
        columns = sorted(self._columns.values(), key=lambda c: (not c.failed, not c.odd_states(), not c.is_measure()))
        parts = [part.encode(errors="replace").decode() for column in columns if (part := column.summary())]
        most, sizes = min(_SUMMARY, _SUMMARY_SHARE * room), accumulate(estimate(part.encode()) + 1 for part in parts)
        shown = "; ".join(compress(parts, (size <= most for size in sizes)))
        return (
            f"of all {self.count} {unit}: {shown}" if shown else f"of {self.count} {unit} in all" * (most == _SUMMARY)
        )


def chosen(
    job: Job, frame: Records, named: Records, others: Records, note: Note | None = None, summary: str = ""
) -> Proposal:
    """Whole records within `limit.selected`, in this order. One marker has the `summary`; all count named records."""
    room, output = job.limit.selected, job.output
    named, others = list(islice(named, MOST_NAMED)), list(_within(job, others, _SURPLUS * room))
    first = list(_within(job, named, room * (NAMED_SHARE if others else _SURPLUS)))
    records = [*frame, *first, *others]
    offered = [-1, *sorted(set(chain(*records))), len(output)]
    above, below = max(pairwise(offered), key=lambda pair: pair[1] - pair[0])
    named_lines = [record[-1] for record in named] if len(named) < MOST_NAMED else []

    def words(cut: range) -> str:
        hidden = sum(line in cut for line in named_lines)
        matching = f"{hidden} of them match{'es' * (hidden == 1)}" if hidden and job.options.goal else ""
        return "; ".join(filter(None, [note and note(cut), matching, summary * ((above + below) // 2 in cut)]))

    proposal = best_of(job, records, words, fold=note is not None, width=min(_WIDTH, room))
    return proposal._replace(is_overview=bool(others))


def in_turns(lists: Iterable[Iterable[int]]) -> Iterator[int]:
    """The first of each list, then the second of each, and so on."""
    return (row for turn in zip_longest(*lists) for row in turn if row is not None)


def _within(job: Job, records: Records, room: float) -> Records:
    """The first records, up to about `room` tokens."""
    for record in records:
        yield record
        room -= estimate(job.output.line(record[-1])[:_WIDTH]) + 2
        if room < 0:
            return
