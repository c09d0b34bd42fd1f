"""The findings of a linter or a compiler. Each is a place to edit, so code frames are cut before any place is."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import FRAMES_UP_TO
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal
from extractor.kinds import goal, log
from extractor.kinds.findings.parsing import Finding, Report, parse
from extractor.kinds.keep import Note, all_of, best_of, cost, counted
from extractor.kinds.routine import FRAMES, routine_lines, sorts_of
from extractor.kinds.sample import sample_of

NAME = "findings"

_LEAST_SHARE = 0.6  # guess: of the bytes, which findings must make up
_LEAST_FINDINGS = 3  # guess: in the sample
_LEAST_TOKENS = 5  # guess: of a folded finding
_MOST_LINES = 100_000  # limit: each takes some 700 bytes once parsed, so a longer output is taken for a log
_MOST_RECORDS = 2000  # guess: more than any limit has room for
_FEW_OTHERS = 40  # guess: lines between the findings that are all kept, such as summaries
_RARE = 8  # guess: a rule with no more findings than this has all its places shown first
_FEW_WARNINGS = 20  # guess: places to start from, besides one of each rule, when not all fit
_CLOSING_LINES = 5  # guess: of more such lines, the last ones stay
_ASIDES = ("note", "help", "hint", "remark")
_PLACE = rb"\.\w++[:(]\[?\d|\n(?: +\d+(?::\d+  | \| )|(?:(?:\w+ \d+ )?[Ii]n \S+ )?line \d)"
_LIBRARY = rb"(?:In file included| +)?(?: from )?\S*(?:/usr/(?:local/)?(?:include|lib)|site-packages|node_modules)/"
_LINK = rb"(?i).{0,20}\b(?:for (?:more|further)|see|visit)\b.{0,80}https?://"
_ADVICE = rb"(?:= )?(?:help|note|hint): |i "


def recognise(output: Output, call: Call) -> bool:
    """Whether most of it is findings. A search's matches have places too, but no message."""
    if call.purpose == "search" or call.reads or len(output) > _MOST_LINES:
        return False
    sample = sample_of(output)
    if len(list(islice(re.finditer(_PLACE, b"\n".join([b"", *sample])), _LEAST_FINDINGS))) < _LEAST_FINDINGS:
        return False
    found = parse(sample).findings
    inside = sum(len(sample[index]) for finding in found for index in finding.lines)
    graded = sum(bool(finding.severity) or " " not in finding.rule for finding in found)
    plain = 2 * graded < len(found) and sum(b"  " in sample[d.lines.start].strip() for d in found) > len(found) / 10
    return len(found) >= _LEAST_FINDINGS and inside >= _LEAST_SHARE * sum(map(len, sample)) and not plain


def narrow(job: Job) -> Proposal | None:
    """The findings in which the goal singles out a line, whole."""
    records = [[*finding.heads, *finding.lines] for finding in _named(job, job.options.goal)]
    return best_of(job, records, _note(job.output)) if records else None


def tidy(job: Job) -> Proposal | None:
    """Every place and message, with as much of the rest as is worth its size."""
    output, note = job.output, _note(job.output)
    distinct = _distinct(output)
    if len(distinct) * _LEAST_TOKENS > job.limit.tidied:
        return None
    others = _others(output)
    framed = all_of(job, [*others, *(index for finding in distinct for index in finding.lines)], note)
    if framed and (job.options.budget or cost(output, framed) <= FRAMES_UP_TO):
        return framed
    own = [finding for finding in distinct if not _is_library_note(output, finding)]
    others = [index for index in others if not _is_library_context(output, index)]
    advice = set[bytes]()
    worded = [index for finding in own for index in _words(output, finding, advice)]
    brief = [index for finding in own for index in _brief(output, finding)]
    return all_of(job, [*others, *worded], note) or all_of(job, [*others, *brief], note)


def select(job: Job) -> Proposal:
    """The summary, each rule once, then errors or else warnings, the rare ones first. Markers count the rest."""
    output = job.output
    found = [finding for finding in _distinct(output) if finding.severity not in _ASIDES]
    found.sort(key=lambda finding: finding.severity != "error")
    firsts = {(finding.severity, finding.rule): finding for finding in reversed(found)}
    # Beside errors, one example of each warning and the counts are picture enough.
    errors = [finding for finding in found if finding.severity == "error"]
    counts = Counter(finding.rule for finding in found)
    rare = [finding for finding in errors or found if counts[finding.rule] <= _RARE]
    rest = [*rare, *(errors or found[: job.options.budget or _FEW_WARNINGS])]
    in_library = re.compile(_LIBRARY).match
    rest.sort(key=lambda finding: bool(in_library(output.line(finding.heads[-1]))))
    first_errors = [first for first in reversed(firsts.values()) if first.severity == "error"]
    asked = _named(job, job.options.goal or job.options.context.text)
    order = chain(first_errors, asked[:_FEW_OTHERS], reversed(firsts.values()), rest)
    records = (_brief(output, finding) for finding in islice(order, _MOST_RECORDS))
    return best_of(job, chain(_around(output), records), _note(output))


@per_output
def _report(output: Output) -> Report:
    return parse(output.lines())


@per_output
def _distinct(output: Output) -> list[Finding]:
    """The first of each finding that is reported more than once, as by a summary or for each user of a header."""
    firsts: dict[tuple[int, bytes], Finding] = {}
    starts, text = output.starts, output.text
    for finding in _report(output).findings:
        heading = finding.heads[0] if finding.heads[0] < finding.lines.start else -1
        body = text[starts.item(finding.lines.start) : starts.item(finding.lines.stop)]
        firsts.setdefault((heading, body.strip()), finding)
    return list(firsts.values())


@per_output
def _others(output: Output) -> list[int]:
    """The lines outside every finding that are not routine."""
    ranges = [finding.lines for finding in _report(output).findings]
    starts, stops = [0, *(lines.stop for lines in ranges)], [*(lines.start for lines in ranges), len(output)]
    outside = [index for start, stop in zip(starts, stops, strict=True) for index in range(start, stop)]
    routine = routine_lines(Output(b"".join(output.line(index) + b"\n" for index in outside)))
    last = len(output) - 1
    return [index for index, is_routine in zip(outside, routine, strict=False) if not is_routine or index == last]


def _around(output: Output) -> Iterator[Sequence[int]]:
    """Of the lines outside the findings: the summary, other failures, and where a library's error was caused."""
    report = _report(output)
    headings = {finding.heads[0] for finding in report.findings}
    others = [index for index in _others(output) if index not in headings and report.roles[index] != "blank"]
    plain = [index for index in others if report.roles[index] != "context"]
    if len(plain) > _FEW_OTHERS:
        alarms = set(log.strongest(output))
        alarming = [index for index in plain if not alarms.isdisjoint(range(index - 2, index + 2))]
        plain = alarming + plain[-_CLOSING_LINES:]
    yield from ([index] for index in reversed(plain))
    causes = (index for index in others if re.match(rb"\S+:\d+:\d+:  ", output.line(index)))
    yield from islice(([index] for index in causes if not _is_library_context(output, index)), _FEW_OTHERS)


def _brief(output: Output, finding: Finding) -> list[int]:
    """The message, the place and what they leave out: the main label with its source, or else the first remark."""
    roles, below = _report(output).roles, finding.heads[-1] + 1
    labels = (index for index in finding.lines if roles[index] == "label" and b"^" in output.line(index))
    if (label := next(labels, None)) is not None:
        return [*finding.heads, *range(max(below, label - 1), label + 1)]
    remarks = (index for index in finding.lines if roles[index] == "remark")
    return [*finding.heads, *(index for index in islice(remarks, 1) if index <= below + 1)]


def _words(output: Output, finding: Finding, advice: set[bytes]) -> list[int]:
    """All but frames, links, and the `advice` given above. A label stays with the source that it points at."""
    lines, source = list(finding.heads), finding.lines.start
    for index in finding.lines:
        role, text = _report(output).roles[index], output.line(index).strip()
        source = index if role == "source" else source
        if role == "label":
            lines += range(source, index + 1)
        elif role in ("remark", "arrow") and sorts_of(output)[index] != FRAMES and text not in advice:
            lines += [] if re.match(_LINK, text) else [index]
            advice.update([text] if re.match(_ADVICE, text) else [])
    return lines


def _is_library_note(output: Output, finding: Finding) -> bool:
    return finding.severity in _ASIDES and bool(re.match(_LIBRARY, output.line(finding.heads[-1])))


def _is_library_context(output: Output, index: int) -> bool:
    return _report(output).roles[index] == "context" and bool(re.match(_LIBRARY, output.line(index)))


def _named(job: Job, words: str) -> list[Finding]:
    """The findings in which, or in whose heading, the words single out a line; the best first."""
    lines = goal.singled_out(job.output, words) if words else []
    ranks = {index: rank for rank, index in enumerate(lines)}
    ranked = (
        (min(ranks.get(index, len(lines)) for index in (finding.heads[0], *finding.lines)), at, finding)
        for at, finding in enumerate(_distinct(job.output) if lines else ())
    )
    return [finding for rank, _, finding in sorted(ranked) if rank < len(lines)]


@per_output
def _note(output: Output) -> Note:
    """A note that counts the findings in a cut, by rule."""
    found = [finding for finding in _report(output).findings if finding.severity not in _ASIDES]
    starts = [finding.lines.start for finding in found]
    distinct = {finding.lines.start for finding in _distinct(output)}

    def label(finding: Finding) -> str:
        if finding.lines.start not in distinct:
            return "repeated"
        return finding.rule if " " not in finding.rule else finding.severity or "findings"

    @cache
    def note(lines: range) -> str:
        return counted(map(label, found[bisect_left(starts, lines.start) : bisect_left(starts, lines.stop)]))

    return note
