"""Lines that fall into groups, as matches do into files. Each group gets its turn, and each cut says what it hides."""

from array import array
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import chain, islice, takewhile

import numpy as np
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds.goal import singled_out, wanted
from extractor.kinds.keep import Records
from extractor.kinds.overview import chosen

_MOST_PATHS = 20_000  # limit: bounds memory
_MOST_LOOSE = 30  # guess: lines outside all groups that are shown
_WORTH_A_PLACE, _LONGEST_PLACE = 30, 60  # guess: a marker for so many items names their folder, if it is so short
_LOOSE_SHARE = 0.01  # guess: and how many for each token of a small limit

# Neighbouring lines: where they start; their group, if they are in one; where their heading starts, or -1.
Stretch = tuple[int, bytes | None, int]


class Groups:
    """The group of each line. `words` are what markers call an item, items, a group and groups."""

    def __init__(self, output: Output, stretches: Iterable[Stretch], words: tuple[str, str, str, str]) -> None:
        self.words, self.count = words, 0
        self.numbers: dict[bytes, int] = {}  # to bound memory it forgets deep paths once it knows very many
        found = array("i")
        for start, path, heading in stretches:
            found.extend((start, -1 if path is None else self._number(path), heading))
        starts, numbers, headings = np.frombuffer(found, np.int32).reshape(-1, 3).T
        sizes = np.diff(output.starts.searchsorted(starts), append=len(output))
        # For each line: its group, or -1 as for a warning or a total; the line that it stands under, or -1; and
        # whether it is an item, rather than context, a heading or a blank.
        self.group: NDArray[np.int32] = np.repeat(numbers, sizes)
        self.above = np.repeat((output.starts.searchsorted(headings, "right") - 1).astype(np.int32), sizes)
        self.is_item: NDArray[np.bool_] = (self.group >= 0) & (self.above != np.arange(len(output)))

    def _number(self, path: bytes) -> int:
        number = self.numbers.get(path, self.count)
        if number == self.count:
            if len(self.numbers) < _MOST_PATHS * (2 if path.count(b"/") < 3 else 1):
                self.numbers[path] = number
            self.count += 1
        return number

    def items(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The items' lines by group, and the place of each in its group."""
        lines = np.flatnonzero(self.is_item)
        lines = lines[np.argsort(self.group[lines], kind="stable")]
        steps = np.arange(len(lines))
        return lines, steps - np.maximum.accumulate(steps * (np.diff(self.group[lines], prepend=-1) != 0))

    def narrow(self, job: Job, reach: int = 0) -> Proposal | None:
        """The lines that the goal singles out, each with up to `reach` lines of context on either side."""
        named = [line for line in singled_out(job.output, job.options.goal) if self.group[line] >= 0]
        if not named:
            return None
        # A heading that is named stands for the items below it.
        below = np.flatnonzero(np.isin(self.above, named)).tolist()
        records = self._records(dict.fromkeys([*named, *below]), reach)
        return chosen(job, self._loose(job), records, (), cache(self._note))

    def select(self, job: Job, lines: Iterable[int], reach: int = 0) -> Proposal:
        """What is asked about, then these lines in their order."""
        named = self._records(wanted(job), reach)
        return chosen(job, self._loose(job), named, self._records(lines, reach), cache(self._note))

    def _loose(self, job: Job) -> Records:
        loose = np.flatnonzero((self.group < 0) & (self.above < 0) & (np.diff(job.output.starts) > 3))
        most = min(_MOST_LOOSE, max(2, int(_LOOSE_SHARE * job.limit.selected)))
        return self._records(islice(chain(loose[-2:], loose), most), 0)

    def _records(self, lines: Iterable[int], reach: int) -> Records:
        for line in map(int, lines):
            near = range(max(0, line - reach), min(line + reach + 1, len(self.group)))
            context = [other for other in near if other != line and self.group[other] == self.group[line]]
            yield [*(above for above in [self.above.item(line)] if above >= 0), *context, line]

    def _note(self, cut: range) -> str:
        item, items, group, several = self.words
        hidden = self.group[cut.start : cut.stop][self.is_item[cut.start : cut.stop]]
        if not len(hidden):
            return ""
        numbers = np.sort(hidden)
        count = np.count_nonzero(np.diff(numbers)) + 1
        if count == 1 and cut.start and self.group[cut.start - 1] == hidden[0]:
            return f"{len(hidden)} more in this {group}"
        words = f"{len(hidden)} {items if len(hidden) > 1 else item} in {count} {several if count > 1 else group}"
        if len(hidden) < _WORTH_A_PLACE or len(self.numbers) < self.count:
            return words
        place = _shared_folder(self._paths[numbers[0] : numbers[-1] + 1])
        return f"{words} of {place}" if len(self._root) < len(place) < _LONGEST_PLACE else words

    @cached_property
    def _root(self) -> str:
        return _shared_folder(self._paths)

    @cached_property
    def _paths(self) -> list[bytes]:
        return [path.rstrip(b"/") + b"/" for path in self.numbers]


def _shared_folder(paths: list[bytes]) -> str:
    first, last = (path.decode(errors="replace").split("/")[:-1] for path in (min(paths), max(paths)))
    return "/".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False)))
