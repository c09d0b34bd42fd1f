"""Finds a table's header, and how its rows part into cells. The shares and counts here are guesses."""

import csv
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from extractor.kinds.runs import shows_run
from extractor.kinds.sample import WIDTH

RULE = re.compile("(?:[-=+|: ]|─|━|═|┼|├|┤|╪|╞|╡|┡|┩|╇){6,}".encode())
_PREAMBLE = 10  # guess: lines that may come before the header
_MOST_COLUMNS, _LONGEST_ROW = 100, 50_000  # limit: the rest of a row is not looked at
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # without them, a character takes one byte as it takes one column
_BLOCK = 1 << 22  # limit: bytes looked at in one step
_OPENS_CELL = np.array([byte in b',;\t|\n"' for byte in range(256)])

Split = Callable[[bytes], list[bytes]]


class Layout(NamedTuple):
    header: range
    split: Split
    delimiter: bytes  # empty if the columns are aligned with spaces


def layout_of(sample: list[bytes]) -> Layout | None:
    """The header and the way to split rows; None if these lines are no table with a header."""
    for index, line in enumerate(sample[:_PREAMBLE]):
        ruled = index + 1 < len(sample) and bool(RULE.fullmatch(sample[index + 1]))
        # Names of columns are no numbers, which also tells a header from a log's first line.
        if RULE.fullmatch(line) or (not ruled and re.search(rb"^\W*\d|[ :]\d", line)):
            continue
        below = sample[index + 1 + ruled :]
        rows = [row for row in below[:: len(below) // 30 + 1] if row.strip() and not RULE.fullmatch(row)]
        if len(rows) >= 8 and (found := _delimited(line, rows) or _aligned(line, rows, ruled)):
            split, delimiter = found
            width = len(split(rows[len(rows) // 2]))
            strays = [row for row in [*sample[:index], *below[-20:]] if len(split(row)) != width]
            return None if shows_run(strays) else Layout(range(index, index + 1 + ruled), split, delimiter)
    return None


def joined(text: bytes) -> bytes:
    """CSV with each row on one line: line breaks within quotes become spaces. Unchanged if a quote opens no cell."""
    if b'"' not in text:
        return text
    view, quoted = np.frombuffer(b"\n" + text, np.uint8).copy(), False
    for at in range(1, len(view), _BLOCK):
        block = view[at : at + _BLOCK]
        inside = np.logical_xor.accumulate(block == ord('"')) ^ quoted
        if not _OPENS_CELL[view[np.flatnonzero(inside & (block == ord('"'))) + at - 1]].all():
            return text
        block[inside & (block == ord("\n"))] = ord(" ")
        quoted = bool(inside[-1])
    return view[1:].tobytes()


def _delimited(header: bytes, rows: list[bytes]) -> tuple[Split, bytes] | None:
    header = header.replace("┃".encode(), "│".encode())
    for delimiter in (b"\t", b",", b";", b"|", "│".encode()):
        if delimiter not in header or sum(delimiter in row for row in rows) < 0.85 * len(rows):
            continue

        def split(row: bytes, delimiter: bytes = delimiter) -> list[bytes]:
            if b'"' in row and delimiter in b",;\t":
                text = row[:_LONGEST_ROW].decode("latin-1")
                cells = next(csv.reader([text], delimiter=delimiter.decode(), skipinitialspace=True))
                return [cell.encode("latin-1") for cell in cells[:_MOST_COLUMNS]]
            return list(map(bytes.strip, row.split(delimiter, _MOST_COLUMNS)))

        names = split(header)
        fitting = [cells for row in rows if len(cells := split(row)) == len(names) or WIDTH in (len(row), len(header))]
        if len(fitting) > 0.85 * len(rows) and _are_names(names, fitting):
            return split, delimiter
    return None


def _aligned(header: bytes, rows: list[bytes], ruled: bool) -> tuple[Split, bytes] | None:
    whole_rows, rows = rows, [row.translate(None, _CONTINUATIONS) for row in rows]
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
            text = row.decode(errors="surrogateescape")
            cells = (text[start:end].strip() for start, end in pairwise([*edges, len(text)]))
            return [cell.encode(errors="surrogateescape") for cell in cells]
        return gaps.split(row.strip(), width - 1) if wide else row.split(None, len(words) - 1)

    full = [cells for row in whole_rows if len(cells := split(row)) >= width * 0.65]
    return (split, b"") if len(full) > 0.85 * len(rows) and _are_names(header.split(), full) else None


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
