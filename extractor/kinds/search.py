"""Search results as grep and ripgrep print them. Every file gets a line before any gets a second."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import LONGEST_MATCH, RECORD_BYTES
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import is_json
from extractor.kinds.groups import Groups, Stretch
from extractor.kinds.keep import all_of, could_fit, sought
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import sample_of
from extractor.kinds.selection import WIDTH, clipped, words_of
from extractor.kinds.spans import whole_lines, without
from extractor_verify import merged

NAME = "search"

_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
_PER_FILE, _IN_ALL = 8, 100  # guess: matches shown of one file, or of a few files together
_COMPARED = 4000  # limit: matches among which those that differ only in numbers are found
_OPENING = 16_000  # guess: bytes in which a line of context shows, if there are any
_SPACES = 0.1  # guess: the least share of spaces in prose
_PATH = rb"(?:[A-Z]:)?[^\s:\[<\"'(][^\t:\"]{0,300}?"
_MATCH = re.compile(rb"(" + _PATH + rb"):(?:(\d+):|(?![:/]))")
_CONTEXT = re.compile(rb"[^\s:]+?-\d+-")
_BARE = re.compile(rb"\d+([:-])")  # under a heading, or from a search of one file
_FILE = re.compile(rb"(?=\S*[A-Za-z])(?:\S*[/\\]\S.*|\S+\.[a-z]\w{0,5}|\w+file)")
_FINDING = re.compile(rb"(?:\d+:)? (?:(?:fatal )?(?i:error|warning|note)\b|[A-Z]+\d+\b|in \S+$)|\d+: ")
# Context, then a match, then all that follows of the same file.
_OF_FILE = (
    rb"(?:(?:[^\s:]+?-\d+-.*+|--)\n){0,50}?"
    rb"((?:[A-Z]:)?(?![^\s:]+?\.\w+-\d+-)[^:\n]++):.*+\n?(?:(?:\1[:-].*+|--)(?:\n|\Z))*+"
)
_UNDER_HEADING = rb"(?:(?:\d++[:-].*+|--|)\n)*+(?:\d++[:-].*+)?"


def recognise(output: Output, call: Call) -> bool:
    sample = sample_of(output)
    lines = [line for line in sample if line not in (b"", b"--")]
    searched, context = not _SEARCHERS.isdisjoint(call.programs) or call.purpose == "search", b"--" in sample
    spare = len(lines) * 0.1 + 8
    numbered = plain = findings = 0
    strays = []
    for line in lines:
        if _is_match(line) and (match := _MATCH.match(line)):
            numbered, plain = numbered + bool(match[2]), plain + (not match[2])
            findings += bool(_FINDING.match(line, match.end()))
        elif not (context and _CONTEXT.match(line)):
            strays.append(line)
            if len(strays) > spare:
                return _is_headed(lines, searched)
    if numbered + plain < max(5, len(strays) / 2) or shows_run(strays):
        return False
    # Compilers and linters print places too, and many programs start a line with a name and a colon.
    return searched or max(findings, plain) * 5 < numbered or _unnumbered(lines)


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


def narrow(job: Job) -> Proposal | None:
    groups = _by_file(job.output)
    return groups.narrow(job, _reach(groups))


def tidy(job: Job) -> Proposal | None:
    return all_of(job, range(len(job.output))) if could_fit(job) else None


def select(job: Job) -> Proposal:
    groups = _by_file(job.output)
    lines, places = groups.items()
    # When not every file fits, a file in each folder comes before a second in any.
    order = np.lexsort((_turns(groups)[groups.group[lines]], places))[:_COMPARED]
    most = job.options.budget or max(_PER_FILE, _IN_ALL // max(groups.count, 1))
    return groups.select(job, _varied(job.output, groups, lines[order].tolist(), most), _reach(groups))


def without_minified(job: Job, proposal: Proposal) -> Proposal:
    """The proposal with a search's few enormous lines clipped around what was searched for."""
    output = job.output
    lines = (output.starts[1:] - output.starts[:-1] > LONGEST_MATCH).nonzero()[0].tolist()
    if not lines or 2 * len(lines) > len(output) or is_json(output):
        return proposal
    kept = set(whole_lines(output, proposal.spans))
    lines = [line for line in lines if line in kept and _is_minified(output.line(line))]
    words = words_of(sought(job))
    pieces = [span for line in lines for span in clipped(output, line, WIDTH, words)]
    spans = merged([*without(proposal.spans, output.spans(lines)), *pieces])
    return proposal._replace(spans=spans, is_whole=False, reason=None) if lines else proposal


def _is_minified(line: bytes) -> bool:
    """Whether a long line is neither a paragraph nor a JSON record, which a search may be for."""
    return len(line) > RECORD_BYTES or (b'":' not in line[:WIDTH] and line.count(b" ") < len(line) * _SPACES)


def _varied(output: Output, groups: Groups, lines: list[int], most: int) -> Iterator[int]:
    """At most `most` lines of a file. Those that differ only in numbers from an earlier one come last."""
    seen, repeats, shown = set[tuple[int, bytes]](), list[int](), Counter[int]()

    def new() -> Iterator[int]:
        for line in lines:
            shape = groups.group.item(line), output.line(line)[:WIDTH].translate(None, b"0123456789")
            if shape in seen:
                repeats.append(line)
            else:
                seen.add(shape)
                yield line

    for line in chain(new(), repeats):
        shown[file := groups.group.item(line)] += 1
        if shown[file] <= most:
            yield line


def _reach(groups: Groups) -> int:
    """About how many lines of context stand on either side of a match, or none if there are many files to show."""
    context = int((groups.group >= 0).sum()) / max(int(groups.is_item.sum()), 1) - 1
    return min(round(context / 2), _IN_ALL // max(groups.count, 1)) if context > 1 else 0


def _by_file(output: Output) -> Groups:
    groups = Groups(output, _stretches(output.text), ("match", "matches", "file", "files"))
    groups.is_item &= np.diff(output.starts) > len(b"--\n")
    if re.search(rb"(?m)^(?:--$|\d+-)", output.text[:_OPENING]):
        starts = np.fromiter((line.start() for line in re.finditer(rb"(?m)^(?:[^\s:]+?-)?\d+-", output.text)), np.int32)
        for line in output.starts.searchsorted(starts):
            groups.is_item[line] = _is_match(output.line(line)[:WIDTH])
    return groups


def _stretches(text: bytes) -> Iterator[Stretch]:
    of_file, under_heading, start = re.compile(_OF_FILE), re.compile(_UNDER_HEADING), 0
    while start < len(text):
        end = text.find(b"\n", start) + 1 or len(text)
        line = text[start : min(end, start + WIDTH)].rstrip(b"\n")
        if _BARE.match(line) and (run := under_heading.match(text, start)):
            yield start, b"", -1
        elif _is_file(line) and b":" not in line[2:] and not _CONTEXT.match(line) and _BARE.match(text, end):
            yield start, line, start
            run = under_heading.match(text, end)
        elif (_is_match(line) or _CONTEXT.match(line)) and (run := of_file.match(text, start)):
            yield start, run[1], -1
        else:
            yield start, None, -1
            run = None
        start = max(end, text.find(b"\n", run.end() - 1) + 1 or len(text)) if run else end


def _is_match(line: bytes) -> bool:
    """Whether a line is `path:text`, and no line of context whose text has a colon."""
    match, context = _MATCH.match(line), _CONTEXT.match(line)
    if not match or (context and context.end() <= match.end(1) and re.search(rb"\.\w+-\d+-$", context[0])):
        return False
    return _is_file(match[1]) or bool(match[2] and match[1].isalpha())


def _turns(groups: Groups) -> NDArray[np.int32]:
    """For each file, how many came before it in its folder."""
    turns, seen = np.full(groups.count, groups.count, np.int32), Counter[bytes]()
    for path, number in groups.numbers.items():
        turns[number] = seen[folder := path.rpartition(b"/")[0]]
        seen[folder] += 1
    return turns
