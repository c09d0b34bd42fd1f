"""The findings of a linter or a compiler. Each is a place to edit, so places go last and code frames first."""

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
from extractor.kinds.diagnostics import Diagnostic, Report, parse
from extractor.kinds.keep import Note, all_of, best_of, cost, counted
from extractor.kinds.routine import FRAMES, routine_lines, sorts_of
from extractor.kinds.sample import sample_of

NAME = "findings"

_LEAST_SHARE = 0.6  # guess: of the bytes, which diagnostics must make up
_LEAST_DIAGNOSTICS = 3  # guess
_LEAST_TOKENS = 5  # guess: of a folded diagnostic
_MOST_LINES = 100_000  # limit: each takes some 700 bytes once parsed, so a longer output is taken for a log
_MOST_RECORDS = 2000  # guess: more than any limit has room for
_FEW_OTHERS = 40  # guess: lines between the diagnostics that are all kept, such as summaries
_RARE = 8  # guess: a rule with no more findings than this has all its places shown first
_FEW_WARNINGS = 20  # guess: places to start from, besides one of each rule, when not all fit
_CLOSING_LINES = 5  # guess: of more than that, the last ones stay
_ASIDES = ("note", "help", "hint", "remark")
_PLACE = rb"\.\w++[:(]\[?\d|\n(?: +\d+(?::\d+  | \| )|(?:(?:\w+ \d+ )?[Ii]n \S+ )?line \d)"
_LIBRARY = rb"(?:In file included| +)?(?: from )?\S*(?:/usr/(?:local/)?(?:include|lib)|site-packages|node_modules)/"
_LINK = rb"(?i).{0,20}\b(?:for (?:more|further)|see|visit)\b.{0,80}https?://"
_ADVICE = rb"(?:= )?(?:help|note|hint): |i "


def recognise(output: Output, call: Call) -> bool:
    """Whether most of it is diagnostics. A search's matches have places too, but no message."""
    if call.purpose == "search" or call.reads or len(output) > _MOST_LINES:
        return False
    sample = sample_of(output)
    if len(list(islice(re.finditer(_PLACE, b"\n".join([b"", *sample])), _LEAST_DIAGNOSTICS))) < _LEAST_DIAGNOSTICS:
        return False
    found = parse(sample).diagnostics
    inside = sum(len(sample[index]) for diagnostic in found for index in diagnostic.lines)
    graded = sum(bool(diagnostic.severity) or " " not in diagnostic.rule for diagnostic in found)
    plain = 2 * graded < len(found) and sum(b"  " in sample[d.lines.start].strip() for d in found) > len(found) / 10
    return len(found) >= _LEAST_DIAGNOSTICS and inside >= _LEAST_SHARE * sum(map(len, sample)) and not plain


def narrow(job: Job) -> Proposal | None:
    """The diagnostics in which the goal singles out a line, whole."""
    records = [[*diagnostic.heads, *diagnostic.lines] for diagnostic in _holding(job, job.options.goal)]
    return best_of(job, records, _note(job.output)) if records else None


def tidy(job: Job) -> Proposal | None:
    """Every place and message, with as much of the rest as is worth its size."""
    output, note = job.output, _note(job.output)
    distinct = _distinct(output)
    if len(distinct) * _LEAST_TOKENS > job.limit.tidied:
        return None
    others = _others(output)
    framed = all_of(job, [*others, *(index for diagnostic in distinct for index in diagnostic.lines)], note)
    if framed and (job.options.budget or cost(output, framed) <= FRAMES_UP_TO):
        return framed
    own = [diagnostic for diagnostic in distinct if not _is_library_note(output, diagnostic)]
    others = [index for index in others if not _is_library_context(output, index)]
    advice = set[bytes]()
    worded = [index for diagnostic in own for index in _words(output, diagnostic, advice)]
    brief = [index for diagnostic in own for index in _brief(output, diagnostic)]
    return all_of(job, [*others, *worded], note) or all_of(job, [*others, *brief], note)


def select(job: Job) -> Proposal:
    """The summary, each rule once, then errors or else warnings, the rare ones first. Markers count the rest."""
    output = job.output
    found = [diagnostic for diagnostic in _distinct(output) if diagnostic.severity not in _ASIDES]
    found.sort(key=lambda diagnostic: diagnostic.severity != "error")
    firsts = {(diagnostic.severity, diagnostic.rule): diagnostic for diagnostic in reversed(found)}
    # Beside errors, one example of each warning and the counts are picture enough.
    errors = [diagnostic for diagnostic in found if diagnostic.severity == "error"]
    counts = Counter(diagnostic.rule for diagnostic in found)
    rare = [diagnostic for diagnostic in errors or found if counts[diagnostic.rule] <= _RARE]
    rest = [*rare, *(errors or found[: job.options.budget or _FEW_WARNINGS])]
    in_library = re.compile(_LIBRARY).match
    rest.sort(key=lambda diagnostic: bool(in_library(output.line(diagnostic.heads[-1]))))
    first_errors = [first for first in reversed(firsts.values()) if first.severity == "error"]
    asked = _holding(job, job.options.goal or job.options.context)
    order = chain(first_errors, asked[:_FEW_OTHERS], reversed(firsts.values()), rest)
    records = (_brief(output, diagnostic) for diagnostic in islice(order, _MOST_RECORDS))
    return best_of(job, chain(_around(output), records), _note(output))


@per_output
def _report(output: Output) -> Report:
    return parse(output.lines())


@per_output
def _distinct(output: Output) -> list[Diagnostic]:
    """The first of each diagnostic that is reported more than once, as by a summary or for each user of a header."""
    firsts: dict[tuple[int, bytes], Diagnostic] = {}
    starts, text = output.starts, output.text
    for diagnostic in _report(output).diagnostics:
        heading = diagnostic.heads[0] if diagnostic.heads[0] < diagnostic.lines.start else -1
        body = text[starts.item(diagnostic.lines.start) : starts.item(diagnostic.lines.stop)]
        firsts.setdefault((heading, body.strip()), diagnostic)
    return list(firsts.values())


@per_output
def _others(output: Output) -> list[int]:
    """The lines outside every diagnostic that are not routine."""
    ranges = [diagnostic.lines for diagnostic in _report(output).diagnostics]
    starts, stops = [0, *(lines.stop for lines in ranges)], [*(lines.start for lines in ranges), len(output)]
    outside = [index for start, stop in zip(starts, stops, strict=True) for index in range(start, stop)]
    routine = routine_lines(Output(b"".join(output.line(index) + b"\n" for index in outside)))
    return [
        index for index, is_routine in zip(outside, routine, strict=False) if not is_routine or index == len(output) - 1
    ]


def _around(output: Output) -> Iterator[Sequence[int]]:
    """Of the lines outside the diagnostics: the summary, other failures, and where a library's error was caused."""
    report = _report(output)
    headings = {diagnostic.heads[0] for diagnostic in report.diagnostics}
    others = [index for index in _others(output) if index not in headings and report.roles[index] != "blank"]
    plain = [index for index in others if report.roles[index] != "context"]
    if len(plain) > _FEW_OTHERS:
        alarms = set(log.strongest(output))
        plain = [index for index in plain if not alarms.isdisjoint(range(index - 2, index + 2))] + plain[
            -_CLOSING_LINES:
        ]
    yield from ([index] for index in reversed(plain))
    causes = (index for index in others if re.match(rb"\S+:\d+:\d+:  ", output.line(index)))
    yield from islice(([index] for index in causes if not _is_library_context(output, index)), _FEW_OTHERS)


def _brief(output: Output, diagnostic: Diagnostic) -> list[int]:
    """The message, the place and what they leave out: the main label with its source, or else the first remark."""
    roles, below = _report(output).roles, diagnostic.heads[-1] + 1
    labels = (index for index in diagnostic.lines if roles[index] == "label" and b"^" in output.line(index))
    if (label := next(labels, None)) is not None:
        return [*diagnostic.heads, *range(max(below, label - 1), label + 1)]
    remarks = (index for index in diagnostic.lines if roles[index] == "remark")
    return [*diagnostic.heads, *(index for index in islice(remarks, 1) if index <= below + 1)]


def _words(output: Output, diagnostic: Diagnostic, advice: set[bytes]) -> list[int]:
    """All but frames, links, and the `advice` given above. A label stays with the source that it points at."""
    lines, source = list(diagnostic.heads), diagnostic.lines.start
    for index in diagnostic.lines:
        role = _report(output).roles[index]
        source = index if role == "source" else source
        if role == "label":
            lines += range(source, index + 1)
        elif (
            role in ("remark", "arrow")
            and sorts_of(output)[index] != FRAMES
            and (text := output.line(index).strip()) not in advice
        ):
            lines += [] if re.match(_LINK, text) else [index]
            advice.update([text] if re.match(_ADVICE, text) else [])
    return lines


def _is_library_note(output: Output, diagnostic: Diagnostic) -> bool:
    return diagnostic.severity in _ASIDES and bool(re.match(_LIBRARY, output.line(diagnostic.heads[-1])))


def _is_library_context(output: Output, index: int) -> bool:
    return _report(output).roles[index] == "context" and bool(re.match(_LIBRARY, output.line(index)))


def _holding(job: Job, words: str) -> list[Diagnostic]:
    """The diagnostics in which, or in whose heading, the words single out a line; the best first."""
    lines = goal.singled_out(job.output, words) if words else []
    ranks = {index: rank for rank, index in enumerate(lines)}
    ranked = (
        (min(ranks.get(index, len(lines)) for index in (diagnostic.heads[0], *diagnostic.lines)), at, diagnostic)
        for at, diagnostic in enumerate(_distinct(job.output) if lines else ())
    )
    return [diagnostic for rank, _, diagnostic in sorted(ranked) if rank < len(lines)]


@per_output
def _note(output: Output) -> Note:
    """Counts the diagnostics that a cut hides, by rule."""
    found = [diagnostic for diagnostic in _report(output).diagnostics if diagnostic.severity not in _ASIDES]
    starts = [diagnostic.lines.start for diagnostic in found]
    distinct = {diagnostic.lines.start for diagnostic in _distinct(output)}

    def label(diagnostic: Diagnostic) -> str:
        if diagnostic.lines.start not in distinct:
            return "repeated"
        return diagnostic.rule if " " not in diagnostic.rule else diagnostic.severity or "findings"

    @cache
    def note(lines: range) -> str:
        return counted(map(label, found[bisect_left(starts, lines.start) : bisect_left(starts, lines.stop)]))

    return note
