"""Tables, delimited or aligned: the header, the rows that the goal names, the odd rows and the first few."""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed
from extractor.kinds.cells import odd_cells
from extractor.kinds.document.recognition import named_file
from extractor.kinds.goal import relevance
from extractor.kinds.quoted import joined, relined
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import WIDTH, sample_of
from extractor.kinds.selection import Selection

_ROOM = 1500  # tokens, when no budget is given
_MARGIN = 0.92  # the estimate runs low on padded numbers and identifiers
_PREAMBLE = 10  # lines that may come before the header
_BLOCK = 1 << 19  # bytes; rows are compared with those of their block
_MOST_COLUMNS = 100
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # without them, a character takes one byte as it takes one column
_RULE = re.compile("(?:[-=+|: ]|─|━|═|┼|├|┤|╪|╞|╡|┡|┩|╇){6,}".encode())

Split = Callable[[bytes], list[bytes]]


class _Layout(NamedTuple):
    header: range
    split: Split


def recognise(sample: list[bytes], command: str) -> bool:
    return bool(_layout(sample) or _has_broken_rows(sample)) and not named_file(command)


def _has_broken_rows(sample: list[bytes]) -> bool:
    head = b"\n".join(sample[:80])  # past which the sample has gaps
    return b'"\n' in head and (rows := joined(head)) != head and _layout(rows.split(b"\n")[:-1]) is not None


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    if (text := joined(output.text)) != output.text:
        rows = Output(text)
        if len(rows.text) == len(text) and _layout(sample_of(rows)):
            spans = _choose(rows, ask, [rows.line_at(output.starts.item(line)) for line in pinned])
            return Proposal(relined(output, spans, 200))
    return Proposal(_choose(output, ask, pinned))


def _choose(output: Output, ask: Options, pinned: Sequence[int]) -> list[Span]:
    layout = _layout(sample_of(output))
    if layout is None:
        raise WriterFailed("the table has no header")
    rows, room = range(layout.header.stop, len(output)), int((ask.budget or _ROOM) * _MARGIN)
    selection = Selection(output, room, pinned, goal=ask.goal)
    scores = relevance(output, ask.goal)[rows.start :]
    named = np.flatnonzero(scores > scores.max() * 0.6)
    named = named[np.argsort(-scores[named], kind="stable")][:room] + rows.start
    if len(named) > len(rows) / 2:  # the goal names what all rows have
        named = named[:0]
    last = [line for line in rows[-10:] if output.line(line).strip()][-2:]
    oddities = _oddities(output, rows, layout.split)
    odd = [line for turn in zip_longest(*oddities) for line in turn if line is not None]
    stages = [
        ([layout.header[0], *layout.header[1:], *range(layout.header.start)], 1),
        (named.tolist(), 0.7),
        (odd[: len(oddities)], 0.9),
        ([rows[0], *last, *rows[1:3]], 1),
        ([*odd, *named.tolist()], 1),
        (rows[: 5 if ask.budget is None else room], 1),
    ]
    for lines, share in stages:
        selection.budget = room * share
        for line in lines:
            if not selection.add([line], 1000) and not selection.add([line], 200):
                break
    return selection.spans()


def _layout(sample: list[bytes]) -> _Layout | None:
    for index, line in enumerate(sample[:_PREAMBLE]):
        ruled = index + 1 < len(sample) and bool(_RULE.fullmatch(sample[index + 1]))
        # Names of columns are no numbers, which also tells a header from a log's first line.
        if _RULE.fullmatch(line) or (not ruled and re.search(rb"^\W*\d|[ :]\d", line)):
            continue
        below = sample[index + 1 + ruled :]
        rows = [row for row in below[:: len(below) // 30 + 1] if row.strip() and not _RULE.fullmatch(row)]
        if len(rows) >= 8 and (split := _delimited(line, rows) or _aligned(line, rows, ruled)):
            width = len(split(rows[len(rows) // 2]))
            strays = [row for row in [*sample[:index], *below[-20:]] if len(split(row)) != width]
            return None if shows_run(strays) else _Layout(range(index, index + 1 + ruled), split)
    return None


def _delimited(header: bytes, rows: list[bytes]) -> Split | None:
    header = header.replace("┃".encode(), "│".encode())
    for delimiter in (b"\t", b",", b";", b"|", "│".encode()):
        if delimiter not in header or sum(delimiter in row for row in rows) < 0.85 * len(rows):
            continue

        def split(row: bytes, delimiter: bytes = delimiter) -> list[bytes]:
            if b'"' in row and delimiter in b",;\t":
                cells = next(csv.reader([row[:50_000].decode("latin-1")], delimiter=delimiter.decode()))
                return [cell.encode("latin-1") for cell in cells[:_MOST_COLUMNS]]
            return list(map(bytes.strip, row.split(delimiter, _MOST_COLUMNS)))

        names = split(header)
        fitting = [cells for row in rows if len(cells := split(row)) == len(names) or WIDTH in (len(row), len(header))]
        if len(fitting) > 0.85 * len(rows) and _are_names(names, fitting):
            return split
    return None


def _aligned(header: bytes, rows: list[bytes], ruled: bool) -> Split | None:
    rows = [row.translate(None, _CONTINUATIONS) for row in rows]
    words = [match.span() for match in re.finditer(rb"\S+", header)]
    titled = len(words) > 2 and b"  " in header.strip() and header.strip()[:1].isupper()
    if len(words) < 2 or not (ruled or titled or header.isupper()):
        return None
    lined = 0
    for start, end in words:
        starts = sum(row[start : start + 1].strip() != b"" and row[start - 1 : start] in b" " for row in rows)
        ends = sum(row[end - 1 : end].strip() != b"" and row[end : end + 1] in b" " for row in rows)
        lined += max(starts, ends) > 0.7 * len(rows)
    gaps = re.compile(rb" {2,}")
    width = len(gaps.split(header.strip()))
    if lined < max(2, len(words) * (0.3 if ruled else 0.6)) or width < 2:
        return None
    edges = [0, *(gap.end() for gap in re.finditer(rb"(?<=\S) {2,}(?=\S)", header))]
    placed = all(row[edge - 2 : edge] in b"  " for row in rows for edge in edges[1:])  # so a cell may be empty
    wide = sum(len(gaps.split(row.strip())) == width for row in rows) > 0.8 * len(rows)

    def split(row: bytes) -> list[bytes]:
        if placed and not wide and width > 3:
            narrow = row.translate(None, _CONTINUATIONS)
            return [narrow[start:end].strip() for start, end in pairwise([*edges, len(narrow)])]
        return gaps.split(row.strip(), width - 1) if wide else row.split(None, len(words) - 1)

    full = [cells for row in rows if len(cells := split(row)) >= width * 0.65]
    return split if len(full) > 0.85 * len(rows) and _are_names(header.split(), full) else None


def _are_names(names: list[bytes], rows: list[list[bytes]]) -> bool:
    """Whether a line is a header: short names that differ from each other and from what stands below them."""
    named = [name for name in names if name]
    repeats = sum(any(name and name == cell for name, cell in zip(names, row, strict=False)) for row in rows)
    return (
        len(set(named)) > max(1, len(named) * 0.7)
        and (len(names) > 2 or not any(b"  " in name or name.count(b" ") > 2 for name in names))
        and all(len(name) < 50 and not re.search(rb"[={};]|: |^/[/*]", name) for name in named)
        and (not names[-1] or any(row[-1] for row in rows) or len(names) > 3)
        and repeats < len(rows) / 10
    )


def _oddities(output: Output, rows: range, split: Split) -> list[list[int]]:
    """The rows that show each oddity, the rarest oddity first."""
    found: dict[tuple[int, bytes], list[int]] = {}
    blocks = (output.starts.item(rows.stop) - output.starts.item(rows.start)) // _BLOCK + 1
    for first, last in pairwise(np.linspace(rows.start, rows.stop, blocks + 1).astype(int).tolist()):
        lines = output.text[output.starts[first] : output.starts[last]].split(b"\n")[: last - first]
        places = [place for place, line in enumerate(lines) if line.strip() and not _RULE.fullmatch(line)]
        columns = zip_longest(*(split(lines[place][:5000]) for place in places), fillvalue=b"")
        for number, column in enumerate(columns):
            for oddity, place in odd_cells(column):
                if len(found) < 2000 and len(shown := found.setdefault((number, oddity), [])) < 50:
                    shown.append(first + places[place])
    return sorted(found.values(), key=len)
