"""Unified diffs. Every file is named first, then come small changes, large ones, and last of all generated files."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds.goal import relevance
from extractor.kinds.runs import shows_run
from extractor.kinds.selection import Selection

_ROOM, _HISTORY_ROOM = 12_000, 3000  # tokens, when no budget is given
_SMALL, _LARGE = 12, 120  # changed lines
_MOST_FILES, _MOST_HUNKS = 2000, 50_000  # that are candidates; the rest are only counted
_HEADERS = (b"diff ", b"index ", b"Index: ", b"commit ", b"Author", b"Date:", b"Merge:", b"Commit", b"Only in ")
_FACTS = (b"new ", b"old ", b"deleted ", b"rename ", b"copy ", b"Binary ")
_BODY = (b" ", b"+", b"-", b"@@", b"\\", b"similarity ")
_START = re.compile(rb"\n(?:diff [^\n]*|(?=--- [^\n]*\n\+\+\+ [^\n]*\n@@)|commit [0-9a-f]{7}|Only in )")
_GENERATED = (
    rb"(?:[-.]lock(?:\.json|\.yaml|b|file)?|go\.sum|shrinkwrap\.json|\.min\.\w+|\.map|\.snap|\.svg|_pb2\w*\.pyi?|\.pb\.\w+"
    rb"|[._]gen(?:erated)?\.\w+)(?:\s|\"|$)|/(?:dist|vendor|node_modules|_*generated_*)/"
)


class _File(NamedTuple):
    title: list[int]  # the lines that name it and say what became of it; for a commit, its hash and subject
    header: range
    hunks: list[range]
    minor: bool  # generated or deleted, so that nobody reads its lines


class _Hunk(NamedTuple):
    minor: bool
    size: int  # changed lines
    length: int  # their bytes
    score: float
    lines: range
    opening: list[int]  # its file's title and its own `@@` line
    changes: list[int]  # all of them, or the first of a large hunk


def recognise(sample: list[bytes], command: str) -> bool:
    if _is_normal(sample) or _is_history(sample):
        return True
    hunk = next((index for index, line in enumerate(sample) if line.startswith(b"@@")), None)
    if hunk is None or not re.match(rb"@@+ -\d", sample[hunk]):
        return False
    lines = [line for line in sample if line]
    mailed = bool(re.match(rb"From [\da-f]{40} ", lines[0]))  # its message comes unindented
    body = [line for line in sample[hunk:] if line] if mailed else lines
    strays = [line for line in body if not line.startswith(_BODY + _HEADERS + _FACTS)]
    # A test run may print a diff, but does not begin with one.
    begins = any(line.startswith((b"diff ", b"commit ", b"+++ ", b"From ")) for line in lines[:20])
    fits = len(strays) <= 4 + len(lines) * (0.1 if begins else 0)
    return fits and (begins or b"diff --git " in b"".join(lines)) and not shows_run(strays)


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    signs = _signs(output)
    firsts, scores = _firsts(output), relevance(output, ask.goal)
    edges = [*firsts, len(output)]
    chosen = sorted(np.argsort(-np.maximum.reduceat(scores, firsts), kind="stable")[:_MOST_FILES].tolist())
    files = [_file(output, signs, range(edges[at], edges[at + 1]), _MOST_HUNKS // len(chosen)) for at in chosen]
    changed = (signs == ord("+")) | (signs == ord("-"))
    room = ask.budget or (_ROOM if changed.any() else _HISTORY_ROOM)
    selection = Selection(output, room * (0.5 if scores.any() else 0.8), pinned, "+12 -3")
    for file in sorted(files, key=lambda file: (-scores[file.header.start : file.header.stop].max(), file.minor)):
        selection.add(file.title)
    selection.budget = room
    for lines in _wishes(output, files, changed, scores, ask.budget is not None):
        if selection.spent > room - 3:
            break
        selection.add(lines)
    openings = {"commit": (b"commit ",), "file": (b"diff ", b"--- ", b"Only ")}
    named = {
        unit: [first for first in firsts if output.text.startswith(opening, output.starts.item(first))]
        for unit, opening in openings.items()
    }
    return Proposal(selection.spans(), lambda cut: _note(signs, named, cut))


def _is_history(sample: list[bytes]) -> bool:
    """Whether this is `git log`, with or without `--stat`: commits with no hunks."""
    strays = (line for line in sample if line and not line.startswith(_BODY + _HEADERS + _FACTS))
    opens = re.search(rb"(?m)^commit [0-9a-f]{7}.*\n(?:Merge: .*\n)?Author: ", b"\n".join(sample[:6]))
    return bool(opens) and len(list(strays)) <= 4


def _is_normal(lines: list[bytes]) -> bool:
    """Whether these are the first lines of what `diff` prints with no options."""
    body = [line for line in lines[:20] if not line.startswith((b"diff ", b"Only in ", b"Binary ", b"<output"))]
    return len(body) > 1 and body[1][:1] in (b"<", b">") and bool(re.fullmatch(rb"[\d,]+[acd][\d,]+", body[0]))


def _signs(output: Output) -> NDArray[np.uint8]:
    """The first byte of each line, except that the `---` and `+++` of a header are no changes."""
    signs = np.frombuffer(output.text, np.uint8)[output.starts[:-1]]
    if _is_normal(output.text[:2000].split(b"\n")):
        return np.frombuffer(signs.tobytes().translate(bytes.maketrans(b"<>-123456789", b"-+ @@@@@@@@@")), np.uint8)
    for line in np.flatnonzero((signs[:-2] == ord("-")) & (signs[1:-1] == ord("+")) & (signs[2:] == ord("@"))):
        if output.line(int(line)).startswith(b"--- ") and output.line(int(line) + 1).startswith(b"+++ "):
            signs[line : line + 2] = 0
    return signs


def _firsts(output: Output) -> list[int]:
    """The first line of each file and commit, and of whatever comes before them."""
    firsts, titled = [0], output.text.startswith(b"diff ")
    for match in _START.finditer(output.text):
        if len(match[0]) > 1 or not titled:
            firsts.append(output.line_at(match.start() + 1))
        titled = match[0].startswith(b"\ndiff ")
    return firsts


def _file(output: Output, signs: NDArray[np.uint8], lines: range, most: int) -> _File:
    starts = (np.flatnonzero(signs[lines.start : lines.stop] == ord("@")) + lines.start)[:most].tolist()
    header = range(lines.start, max(starts[0], lines.start + 1) if starts else lines.stop)
    texts = {index: output.line(index)[:500] for index in header[:10]}
    title = [header[0], *(index for index, text in texts.items() if text.startswith(_FACTS))]
    first = texts[header[0]]
    if first.startswith(b"commit "):
        title += [index for index, text in texts.items() if text.startswith(b"    ")][:1]
    elif first.startswith(b"--- "):
        title += header[1:2]
    minor = bool(re.search(_GENERATED, first)) or any(text.startswith(b"+++ /dev/null") for text in texts.values())
    return _File(title, header, [range(*pair) for pair in pairwise([*starts, lines.stop])], minor)


def _wishes(
    output: Output, files: list[_File], changed: NDArray[np.bool_], scores: NDArray[np.float32], fill: bool
) -> Iterator[Sequence[int]]:
    """Groups of lines, each to be kept whole or not at all, the most wanted first."""
    hunks = sorted(
        (hunk for file in files for hunk in _hunks(file, output.starts, changed, scores)), key=lambda hunk: hunk[:2]
    )
    asked = [hunk for hunk in hunks if hunk.score > 0.5]
    for hunk in sorted(asked, key=lambda hunk: -hunk.score / (1 + hunk.minor))[:10]:
        for line in (np.flatnonzero(scores[hunk.lines.start : hunk.lines.stop] > 0.5)[:5] + hunk.lines.start).tolist():
            yield [*hunk.opening, *range(max(line - 2, hunk.lines.start), min(line + 4, hunk.lines.stop))]
        yield hunk.opening + hunk.changes * (not hunk.minor)
    written = [hunk for hunk in hunks if not hunk.minor]
    small = sorted((hunk for hunk in written if hunk.size <= _SMALL), key=lambda hunk: hunk.length)
    yield from (hunk.opening + hunk.changes for hunk in small)
    yield from (file.title for file in files)
    yield from (hunk.opening + hunk.changes[: _SMALL // 2] for hunk in written)
    yield from (hunk.opening + hunk.changes for hunk in written)
    yield from ([*hunk.opening, *hunk.lines[:1000]] for hunk in written if hunk.size <= _LARGE)
    yield from (file.header[:60] for file in files)
    for hunk in hunks if fill else ():
        yield from ([*hunk.opening, *hunk.lines[at : at + 10]] for at in range(0, min(len(hunk.lines), 50_000), 10))


def _hunks(
    file: _File, starts: NDArray[np.int32], changed: NDArray[np.bool_], scores: NDArray[np.float32]
) -> Iterator[_Hunk]:
    minor = file.minor and sum(int(changed[lines.start : lines.stop].sum()) for lines in file.hunks) > _SMALL
    named = scores[file.header.start : file.header.stop].max()
    for lines in file.hunks:
        changes = np.flatnonzero(changed[lines.start : lines.stop]) + lines.start
        shown = changes[: _LARGE if len(changes) <= _LARGE else _LARGE // 3].tolist()
        length = int((starts[changes + 1] - starts[changes]).sum())
        score = float(max(named, scores[lines.start : lines.stop].max()))
        yield _Hunk(minor, len(changes), length, score, lines, [*file.title, lines[0]], shown)


def _note(signs: NDArray[np.uint8], firsts: dict[str, list[int]], cut: range) -> str:
    added, removed = (int((signs[cut.start : cut.stop] == sign).sum()) for sign in b"+-")
    counts = {unit: bisect_left(lines, cut.stop) - bisect_left(lines, cut.start) for unit, lines in firsts.items()}
    words = [f"{count} {unit}{'s' * (count > 1)}" for unit, count in counts.items() if count]
    return ", ".join(words + [f"+{added} -{removed}"] * (added + removed > 0))
