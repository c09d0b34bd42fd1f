"""Lines that lie under one another, and which of them give a true picture. Trees and XML share it."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from extractor.core.output import Output
from extractor.kinds.keep import Records, counted
from extractor.kinds.sample import odd_rows

BLANK = 255  # the depth of a line that belongs to whatever is above it

_RECORD, _LEAF = 1500, 120  # guess: bytes of a subtree that is kept whole for one line in it, and for its own sake
_FEW = 5  # guess: as many entries are an example, not a list
_SHAPES = 12  # guess: different failures or rare states that come before the outline
_ENDS = 3, 12  # guess: lines kept from the start and the end of a large record
_MOST = 300  # limit: lines of one sort that are weighed; the rest are counted
_BLOCK = 1 << 16  # limit: lines that are counted at once, and keys that are remembered
_RARE = 0.1  # guess: the share of a key's lines that have a rare value
_NAME = rb"(?im)^[ \t-]*(?:name|title|subject|id|key|host)\b *[:=] *\S|<(?:name|title|id|key|loc)>"
_DIGITS = b"0123456789"


class Nesting:
    def __init__(self, output: Output, depths: NDArray[np.uint8], marks: dict[int, str]) -> None:
        """`marks` are the lines that must not be missed, the gravest first, each with a word to count it by."""
        self.output, self.depths, self.marks = output, depths, marks
        self._bytes, self._marked = depths.tobytes(), sorted(marks)
        self._levels: list[int] = np.flatnonzero(np.bincount(depths)[:BLANK]).tolist()
        self._paths: dict[int, list[int]] = {}

    def extent(self, line: int) -> range:
        """A line with all that lies under it."""
        end = line + 1 if self._bytes[line] == BLANK else len(self._bytes)
        for level in reversed(self._levels[: bisect_left(self._levels, self._bytes[line] + 1)]):
            end = found if (found := self._bytes.find(level, line + 1, end)) >= 0 else end
        return range(line, end)

    def around(self, lines: Sequence[int], size: int = _RECORD) -> Records:
        """For each line, under its headings, the largest record of this size that holds it; or else its two ends."""
        for line in lines[:_MOST]:
            while (parent := self._parent(line)) >= 0 and self._size(self.extent(parent)) <= _RECORD:
                line = parent
            extent = self.extent(line)
            ends = extent if self._size(extent) <= size else [*extent[: _ENDS[0]], *extent[-_ENDS[1] :]]
            yield [*self.path(line), *ends]

    def about(self, lines: Sequence[int]) -> Records:
        """What a reader who asks for these lines needs: each in its record, and then larger records whole."""
        yield from self.around(lines)
        yield from self.around(lines[:_FEW], _RECORD * _FEW)

    def overview(self, wanted: Sequence[int], urgent: Sequence[int] = ()) -> Records:
        """The urgent and wanted lines, the top level, failures and rare states, then level after level."""
        yield from map(self.path, urgent[:_MOST])
        yield from self.around(wanted[:_FEW])
        top = self._children(range(len(self.output)))
        is_list = len(top) > _MOST // 2 or self._are_alike(top)
        yield from map(self._title, [*top[:_FEW], *top[-_FEW:]] if is_list else top)
        marks, rare = [*islice(self.marks, _MOST * _FEW)], self._rare_states()
        distinct = [*{self._shape(line): line for line in reversed(marks)}.values()]
        distinct = sorted(distinct, key=marks.index)[:_SHAPES]
        shapes = Counter(map(self._shape, marks))
        marks.sort(key=lambda line: shapes[self._shape(line)])  # a word that every record has reports no failure
        yield from map(self._explained, [*distinct, *rare[:_SHAPES]])
        yield from self.around(distinct[: _FEW // 2])
        yield from map(self._explained, marks[: _SHAPES * 2])
        outline = self._outline(top)
        yield from next(outline)
        yield from map(self.path, [*marks[:_MOST], *rare])
        yield from self.around([*urgent[:_MOST], *distinct, *wanted[: _SHAPES * 2]])
        yield from islice(chain.from_iterable(outline), _MOST)

    def path(self, line: int) -> list[int]:
        """A line under its headings, each with the line that names it."""
        if line not in self._paths:
            parent = self._parent(line)
            self._paths[line] = [*(self.path(parent) if parent >= 0 else ()), *self._title(line)]
        return self._paths[line]

    def note(self, cut: range) -> str:
        marked = self._marked[bisect_left(self._marked, cut.start) : bisect_left(self._marked, cut.stop)]
        if len(cut) <= _ENDS[1] and not marked:
            return ""
        depths = self.depths[cut.start : cut.stop]
        entries = int(np.count_nonzero(depths == depths.min()))
        words = f"{entries} entries" * (1 < entries < len(cut) / 2), counted(map(self.marks.__getitem__, marked))
        return ", ".join(filter(None, words))

    def _explained(self, line: int) -> list[int]:
        """A line under its headings and over what lies under it, such as its place, if that is short."""
        body = self.extent(line)[1:]
        return [*self.path(line), *(body if self._size(body) <= 2 * _LEAF else ())]

    def _outline(self, top: list[int]) -> Iterator[list[Sequence[int]]]:
        """Level by level, each family of entries whole or not at all. The first batch reaches the first real list."""
        families, batch = [top], list[Sequence[int]]()
        for _ in self._levels:
            opened: list[int] = []
            for family in sorted(families, key=len):
                alike = self._are_alike(family)
                batch += self._listed(family, alike)
                examples = family[:1] if alike or len(family) > _MOST // 2 else family
                opened += [line for line in examples if len(self.extent(line)) > 1]
            if sum(map(len, families)) > _FEW:
                yield batch
                batch = []
            families = [self._children(self.extent(line)[1:]) for line in opened[: _MOST // 2]]
        yield batch

    def _listed(self, family: list[int], alike: bool) -> Records:
        """Like records whole if all fit, else by name. Other entries by their first lines, the smallest whole."""
        if not family:
            return
        parent = self._parent(family[0])
        above = self.path(parent) if parent >= 0 else []
        if alike and self._size(span := range(family[0], self.extent(family[-1]).stop)) <= _RECORD * _FEW:
            yield [*above, *span]
        extents = map(self.extent, family[: _SHAPES * 2 if len(family) > _MOST and (alike or self.marks) else _MOST])
        titles = [lines if self._size(lines) <= _LEAF else self._title(lines[0])[-1:] for lines in extents]
        if alike or len(family) > _SHAPES * 2 or parent < 0:
            yield from ([*above, *title] for title in titles)
        else:
            yield [*above, *chain.from_iterable(titles)]

    def _title(self, line: int) -> list[int]:
        """An entry's first line and, if that does not say which it is, the line under it that does."""
        extent, text = self.extent(line), self.output.line(line)[:_RECORD].strip()
        is_record = text.startswith((b"- ", b"<")) or (text.istitle() and text.endswith(b":") and not self.depths[line])
        if len(extent) == 1 or b'"' in text or not is_record or re.search(_NAME, text):
            return [line]
        start = self.output.starts.item(line + 1)
        body = self.output.text[start : min(start + _RECORD * 2, self.output.starts.item(extent.stop))]
        found = [self.output.line_at(start + name.start()) for name in re.finditer(_NAME, body)]
        if not found and text.endswith(b":") and (quote := body.find(b'"')) >= 0:
            found = [self.output.line_at(start + quote)]
        return [line, min(found, key=self._bytes.__getitem__)] if found else [line]

    def _rare_states(self) -> list[int]:
        """The lines that give a key another value than most do, the rarest first."""
        values: dict[bytes, dict[bytes, int]] = defaultdict(dict)
        lines, has_value = self.output.lines(), re.compile(rb": |</").search
        while block := Counter(islice(lines, _BLOCK)):
            for line in filter(has_value, block):
                key = line.partition(b": " if line.find(b"</") < 0 else b">")[0]
                if (key in values or len(values) < _BLOCK) and len(values[key]) <= _FEW + 1:
                    values[key][line] = values[key].get(line, 0) + block[line]
        rare: dict[bytes, float] = {}
        for counts in values.values():
            total = sum(counts.values())
            if len(counts) <= _FEW + 1 and max(counts.values()) * 2 > total:
                rare |= {line: count / total for line, count in counts.items() if count <= _RARE * total}
        found = [(rare[line], index) for index, line in enumerate(self.output.lines()) if line in rare] if rare else []
        return [*odd_rows(self.output), *(index for _, index in sorted(found)[:_MOST])]

    def _are_alike(self, family: list[int]) -> bool:
        return len(family) > _FEW and len(set(map(self._shape, family[:_MOST]))) * 2 < len(family[:_MOST])

    def _parent(self, line: int) -> int:
        parent = -1
        for level in reversed(self._levels[: bisect_left(self._levels, self._bytes[line])]):
            parent = max(parent, self._bytes.rfind(level, parent + 1, line))
        return parent

    def _children(self, lines: range) -> list[int]:
        depths = self.depths[lines.start : lines.stop]
        is_child = (depths == np.minimum.accumulate(depths)) & (depths != BLANK)
        return list((np.flatnonzero(is_child) + lines.start).tolist())

    def _size(self, lines: range) -> int:
        return int(self.output.starts.item(lines.stop) - self.output.starts.item(lines.start))

    def _shape(self, line: int) -> bytes:
        return self.output.line(line)[:_LEAF].translate(None, _DIGITS).strip().partition(b'">')[0]
