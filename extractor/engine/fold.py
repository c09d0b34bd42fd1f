"""Folding: cuts within lines that lose nothing, because the reader finds the same text in the line above.

`extractor_verify.folds` says how each is read back, and a line is folded only if it does read back.
"""

import re
from itertools import pairwise

from extractor.core.job import Job
from extractor.core.outcome import failure_words
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.spans import between, size_of
from extractor.core.tokens import estimate
from extractor.engine.readers.lines import is_list
from extractor.engine.readers.table import ALIGNED, delimiter_of
from extractor_verify import Span, cut_fault
from extractor_verify.folds import SIGN, first_number, folder_of, reads_back

_LEAST_SAVING = 0.2  # guess: to save a smaller share of the bytes is not worth the harder reading
_LONGEST = 1000  # guess: bytes of a line that is still part of a list
_LEAST_PATH, _LEAST_TEXT = 3, 6  # guess: tokens that a fold must save to be worth a look at the line above
_LEAST_ALIKE = 3  # guess: fewer alike lines are a pair to compare, such as expected and actual
_STEADY = 0.9  # guess: a column is folded if this share of its cells equal the one above
_LINE_NUMBER = re.compile(rb":\d+:|\(\d+[,)]|-\d+-")
_BLAME_NUMBER = re.compile(rb" +\d+\)(?= )")
_SEVERITY = re.compile(rb"(?i)\b(?:error|warning|warn|fatal|note|info|hint|passed|ok)\b\S*")


def folded(job: Job, proposal: Proposal) -> Proposal:
    """The proposal with its lists and tables folded, if that saves enough.

    A file may be edited next, and a failure's lines are searched for and compared, so these stay exact.
    """
    call = job.options.call
    is_blame = job.syntax == "source" and "blame" in call.command
    is_listed = job.syntax == "table" or (job.syntax == "lines" and is_list(job.output))
    if not job.options.markers or not (is_blame or (is_listed and not call.reads)):
        return proposal
    delimiter = delimiter_of(job.output) if job.syntax == "table" else None
    spans = _less_shared(job.output, proposal.spans, None if delimiter == ALIGNED else delimiter)
    if size_of(spans) >= (1 - _LEAST_SAVING) * size_of(proposal.spans):
        return proposal
    return proposal._replace(spans=spans, is_folded=True)


def _less_shared(output: Output, spans: list[Span], delimiter: bytes | None) -> list[Span]:
    """The spans, less what each whole line shares with the whole line above it. `delimiter` is that of a table."""
    if any(output.text.find(SIGN, start, end) >= 0 for start, end in spans):
        return spans
    edges = [edge for span in spans for edge in span]
    for start, end in spans:
        first = output.line_at(start - 1) + 1
        lines = [output.line(index) for index in range(first, output.line_at(end))]
        holes = _of_rows(lines, delimiter) if delimiter else _of_lines(lines)
        for above, cuts in enumerate(holes):
            if cuts and _is_allowed(lines[above], lines[above + 1], cuts):
                origin = output.starts.item(first + above + 1)
                edges += [origin + edge for cut in cuts for edge in cut]
    return between(edges)


def _is_allowed(above: bytes, line: bytes, cuts: list[Span]) -> bool:
    """Whether the proof accepts these cuts, and the line with a sign at each can be read back."""
    if b"\x1b" in line:
        return False
    parts = []
    done = 0
    for start, end in cuts:
        if start < done or cut_fault(line, start, end):
            return False
        parts.append(line[done:start])
        done = end
    return reads_back(above, SIGN.join([*parts, line[done:]]), line)


def _of_lines(lines: list[bytes]) -> list[list[Span]]:
    """For each line but the first, what it shares with the one above."""
    holes = []
    for above, line in pairwise(lines):
        is_listed = line != above and len(line) < _LONGEST
        shared = (_path(above, line), _message(above, line)) if is_listed else ()
        holes.append([span for span in shared if span])
    return holes if sum(map(bool, holes)) >= _LEAST_ALIKE - 1 else []


def _path(above: bytes, line: bytes) -> Span | None:
    """The whole file or the whole folder of the line above."""
    span = _file(above, line) or _folder(above, line)
    if span and estimate(line[slice(*span)]) >= _LEAST_PATH:
        return span
    return None


def _file(above: bytes, line: bytes) -> Span | None:
    """All that stands before the line number, if it is as above."""
    is_same_commit = line[:7] == above[:7] and b" (" in line
    number = _BLAME_NUMBER.search(line) if is_same_commit else None
    number = number or _LINE_NUMBER.search(line)
    if not number:
        return None
    end = number.start()
    if above.startswith(line[:end]) and first_number(above, number[0]) == end:
        return 0, end
    return None


def _folder(above: bytes, line: bytes) -> Span | None:
    """The folder of the line above, if this line's path starts with it."""
    own = folder_of(line) if b"/" in line else None
    theirs = folder_of(above) if own else None
    if not own or not theirs:
        return None
    folder = above[slice(*theirs)]
    start = own[0]
    if line.startswith(folder + b"/", start):
        return start, start + len(folder)
    return None


def _message(above: bytes, line: bytes) -> Span | None:
    """The words with which both lines end, after the last that states a severity or a failure."""
    if line[-12:] != above[-12:]:
        return None
    words, others = line.split(), above.split()
    if len(words) != len(others):
        return None
    count = max((index + 1 for index, word in enumerate(words) if word != others[index]), default=1)
    if not re.search(rb"\d", words[count - 1]):  # the lines differ in what they say, and not just in their places
        return None
    message = line.split(None, count)[-1] if count < len(words) else b""
    start = len(line) - len(message)
    stated = [found.start() for found in _SEVERITY.finditer(message, 0, 30)]
    stated += [offset for offset in failure_words(message) if offset < 30 or len(message) < 40]
    if stated:
        message = b"".join(message[max(stated) :].split(None, 1)[1:])
        start = len(line) - len(message)
    is_words = len(re.findall(rb"[A-Za-z]{2,} ", message)) >= 2
    return (start, len(line)) if is_words and estimate(message) >= _LEAST_TEXT else None


def _of_rows(lines: list[bytes], delimiter: bytes) -> list[list[Span]]:
    """For each row but the first, its cells in the columns that seldom change."""
    rows = [line.split(delimiter) for line in lines]
    if len(rows) < 2 * _LEAST_ALIKE:
        return []
    usual = rows[len(rows) // 2]
    pairs = [(above, row) for above, row in pairwise(rows) if len(above) == len(row) == len(usual)]
    steady = []
    for column, cell in enumerate(usual):
        is_bulky = estimate(cell) >= _LEAST_PATH and not failure_words(cell)
        if not is_bulky:
            continue
        repeats = sum(above[column] == row[column] for above, row in pairs)
        if repeats >= _STEADY * len(rows) - 2:
            steady.append(column)
    holes = []
    for above, row in pairwise(rows):
        is_regular = len(above) == len(row) == len(usual)
        cuts = []
        for column in steady:
            if is_regular and above[column] == row[column] == usual[column]:
                end = len(delimiter.join(row[: column + 1]))
                cuts.append((end - len(row[column]), end))
        holes.append(cuts)
    return holes
