"""Search results as grep and ripgrep print them. Every file gets a line before any gets a second."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds import groups
from extractor.kinds.groups import Groups, Lines, Paths
from extractor.kinds.runs import shows_run

_BLOCK = 20_000  # lines
_SEARCHER = r"(?:^|[\s;&|])(?:[ef]?grep|Grep|rg|ag|ack)\b"
_PATH = rb"(?:[A-Z]:)?[^\s:\[<\"'(][^\t:\"]{0,300}?"
_MATCH = re.compile(rb"(" + _PATH + rb"):(?:(\d+):|(?![:/]))")
_CONTEXT = re.compile(rb"[^\s:]+?-\d+-")
_BARE = re.compile(rb"\d+([:-])")  # under a heading, or from a search of one file
_FILE = re.compile(rb"(?=\S*[A-Za-z])(?:\S*[/\\]\S.*|\S+\.[a-z]\w{0,5}|\w+file)")
_DIAGNOSTIC = re.compile(rb"(?:\d+:)? (?:(?:fatal )?(?i:error|warning|note)\b|[A-Z]+\d+\b|in \S+$)|\d+: ")


def recognise(sample: list[bytes], command: str) -> bool:
    lines = [line for line in sample if line not in (b"", b"--")]
    searched, context = bool(re.search(_SEARCHER, command)), b"--" in sample
    spare = len(lines) * 0.1 + 8
    numbered = plain = diagnostics = 0
    strays = []
    for line in lines:
        if (match := _MATCH.match(line)) and _is_match(match, line):
            numbered, plain = numbered + bool(match[2]), plain + (not match[2])
            diagnostics += bool(_DIAGNOSTIC.match(line, match.end()))
        elif not (context and _CONTEXT.match(line)):
            strays.append(line)
            if len(strays) > spare:
                return _is_headed(lines, searched)
    if numbered + plain < max(5, len(strays) / 2) or shows_run(strays):
        return False
    # Compilers and linters print places too, and many programs start a line with a name and a colon.
    return searched or max(diagnostics, plain) * 5 < numbered or _unnumbered(lines)


def _is_file(name: bytes) -> bool:
    return name.count(b" ") < 3 and bool(_FILE.fullmatch(name))


def _unnumbered(lines: list[bytes]) -> bool:
    """Whether lines are `path:text`, with the text's own indentation after the colon."""
    found = [match for line in lines if (match := re.match(rb"(\S*/[^\s:]+):(?! \S|\d|[:/])", line))]
    return len(found) > 0.8 * len(lines) and len({match[1] for match in found}) > 1


def _is_headed(lines: list[bytes], searched: bool) -> bool:
    """Whether lines are `number:text`, under the names of their files or from one file."""
    if sum(line[:1].isdigit() for line in lines) < len(lines) * 0.45:
        return False
    numbers = [int(match[1]) for line in lines if (match := re.match(rb"([1-9]\d{0,6})[:-](?!\d\d[-:])", line))]
    headings = sum(not line[:1].isdigit() and _is_file(line) for line in lines)
    steps = np.diff(numbers)
    if len(numbers) < 5 or len(numbers) + headings < len(lines) * 0.9 - 4:
        return False
    # One file's lines in a row are a read of that file.
    return headings > 1 or bool(searched and (steps > 0).mean() > 0.9 and (steps == 1).mean() < 0.5)


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    found, files = _by_file(output)
    # When not every file fits, a file in each folder comes before a second in any.
    turn = _turns(files)[found.group]
    context = len(output) / max(int(found.counted.sum()), 1)
    most = round(max(5, 60 / max(files.count, 1)) * min(context, 4))
    return groups.write(output, ask, pinned, found, lambda places: np.lexsort((turn, places)), most)


def _by_file(output: Output) -> tuple[Groups, Paths]:
    group, above = np.full(len(output), -1, np.int32), np.full(len(output), -1, np.int32)
    counted = np.zeros(len(output), bool)
    files = Paths()
    path, heading, waiting = b"", -1, 0
    for index, whole in enumerate(output.lines()):
        line = whole[:400]
        if path and line.startswith(path + b"-") and _BARE.match(line, len(path) + 1):
            group[index] = files.number(path)
        elif line == b"--" or not line:
            group[index] = group[index - 1]
        elif (bare := _BARE.match(line)) and (heading >= 0 or not path):
            group[index], above[index], counted[index] = files.number(path), heading, bare[1] == b":"
        elif (match := _MATCH.match(line)) and (match[1] == path or _is_match(match, line)):
            path, heading = match[1], -1
            group[index], counted[index] = files.number(path), True
            for before in range(waiting, index):  # context comes before the match that tells us its file
                if output.line(before).startswith(path + b"-"):
                    group[before] = files.number(path)
        elif index + 1 < len(output) and _BARE.match(output.line(index + 1)) and line[:1] != b"<":
            path, heading = line, index
            group[index] = files.number(path)
        else:
            continue
        waiting = index + 1
    return Groups(group, counted, above, _repeats(output, group, counted), ("match", "matches", "file", "files")), files


def _repeats(output: Output, group: Lines, counted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The matches that differ only in numbers from an earlier one. With context, lines are best left in order."""
    repeats = np.zeros(len(output), bool)
    if b"\n--\n" in output.text:
        return repeats
    seen: set[tuple[int, bytes]] = set()
    for first in range(0, len(output), _BLOCK):
        last = min(first + _BLOCK, len(output))
        shapes = output.text[output.starts[first] : output.starts[last]].translate(None, b"0123456789").split(b"\n")
        for index, key in enumerate(zip(group[first:last].tolist(), shapes, strict=False), first):
            repeats[index] = key in seen
            if len(seen) < _BLOCK:
                seen.add(key)
    return repeats & counted


def _is_match(match: re.Match[bytes], line: bytes) -> bool:
    context = _CONTEXT.match(line)
    if context and context.end() <= match.end(1) and re.search(rb"\.\w+-\d+-$", context[0]):
        return False
    return _is_file(match[1]) or bool(match[2] and match[1].isalpha())


def _turns(files: Paths) -> NDArray[np.int32]:
    """For each file, how many came before it in its folder. One more entry serves lines in no file."""
    turns = np.full(files.count + 1, files.count, np.int32)
    seen: Counter[bytes] = Counter()
    for path, number in files.known.items():
        folder = path.rpartition(b"/")[0]
        turns[number] = seen[folder]
        seen[folder] += 1
    return turns
