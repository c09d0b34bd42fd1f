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
        for index, (above, line), cuts in zip(range(first + 1, len(output)), pairwise(lines), holes, strict=False):
            if cuts and _is_allowed(above, line, cuts):
                origin = output.starts.item(index)
                edges += [origin + edge for cut in cuts for edge in cut]
    return between(edges)


def _is_allowed(above: bytes, line: bytes, cuts: list[Span]) -> bool:
    edges = [0, *(edge for cut in cuts for edge in cut), len(line)]
    if edges != sorted(edges) or b"\x1b" in line or any(cut_fault(line, start, end) for start, end in cuts):
        return False
    shown = SIGN.join(line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return reads_back(above, shown, line)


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
    number = _BLAME_NUMBER.search(line) if line[:7] == above[:7] and b" (" in line else None
    number = number or _LINE_NUMBER.search(line)
    span: Span | None = None
    if number and first_number(above, number[0]) == number.start() and above.startswith(line[: number.start()]):
        span = 0, number.start()
    elif b"/" in line:
        span = _folder(above, line)
    return span if span and estimate(line[span[0] : span[1]]) >= _LEAST_PATH else None


def _folder(above: bytes, line: bytes) -> Span | None:
    theirs, own = folder_of(above), folder_of(line)
    if theirs and own and line.startswith(above[theirs[0] : theirs[1] + 1], own[0]):
        return own[0], own[0] + theirs[1] - theirs[0]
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
        if is_bulky and sum(above[column] == row[column] for above, row in pairs) >= _STEADY * len(rows) - 2:
            steady.append(column)
    holes = []
    for above, row in pairwise(rows):
        is_regular = len(above) == len(row) == len(usual)
        same = [column for column in steady if is_regular and above[column] == row[column] == usual[column]]
        starts = [sum(map(len, row[:column])) + column * len(delimiter) for column in same]
        holes.append([(start, start + len(row[column])) for start, column in zip(starts, same, strict=True)])
    return holes
