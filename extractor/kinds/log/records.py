"""Where the report that a line belongs to starts and ends, so that no part of one is shown without its heading."""

import re
from collections.abc import Iterable, Set
from itertools import islice

from extractor.core.outcome import FAILED_TEST_OPENS, REPORT_OPENS
from extractor.core.output import Output
from extractor.kinds.log.news import is_read_whole
from extractor.kinds.routine import REPEATED, sorts_of
from extractor.kinds.routine_rules import WIDTH, compiled, rule_of
from extractor_verify import merged

_HEADING = rf"{REPORT_OPENS}| *\d+\) \S|---- \S+ stdout|=== RUN|{FAILED_TEST_OPENS}"
_CLOSING = r"={3,} .* ={3,}$|Ran \d+ test| *Tests?[ :]|\$ |failures:$|ok\s| *(?:PASS|--- PASS|✓)"
_BORDER = rf"(?m)\n(?:({_HEADING})|{_CLOSING})"
_LAST_BORDER = rf"(?m)(?s:.*)\n(?:({_HEADING})|{_CLOSING})"
_FRAME = r'\s+(?:at |from |File "|#? ?\d+:? )'
_MARGIN = r"(?:[=\[]\S*[=\]] )?+"  # a tag before the indentation, such as [INFO] or ==4711==
_QUOTED = r"""`[^`]+`|"[^"]+"|(?<!\w)'[^']+'"""
_NAME = _QUOTED + r"|\b\w[\w-]*(?:(?:[_./]|::)\w+)+|\b\w*\d\w*|\b(?:[A-Z]?[a-z]+(?=[A-Z])){2}\w+"
_LONGEST = 12_000  # guess: bytes of one test's report
_AROUND = 2000  # guess: bytes from a line to either end of its paragraph
_WHOLE, _SHORT = 2, 60  # guess: so many reports are completed, if they have at most so many lines
_FAR = 60  # guess: lines under one line, and columns of indentation
_PARAGRAPH = 12  # guess: lines that are read as one, where there is no heading


def heading_of(output: Output, index: int) -> int | None:
    """The line that names the test whose report holds this line."""
    start = output.starts.item(index)
    origin, end = max(start - _LONGEST, 0), min(output.starts.item(index + 1) - 1, start + WIDTH)
    found = compiled(_LAST_BORDER).match(b"\n" * (not origin) + output.text[origin : max(end, start)])
    return output.line_at(origin + found.start(1) - (not origin)) if found and found[1] else None


def report_under(output: Output, heading: int) -> list[int]:
    """The lines of a test's report that are not routine."""
    start = output.starts.item(heading)
    border = compiled(_BORDER).search(output.text, start, start + _LONGEST)
    text = output.text[start : border.start() + 1 if border else start + _LONGEST]
    report = Output(text)
    sorts = sorts_of(output)[heading : heading + len(report)] if is_read_whole(output) else sorts_of(report)
    return [heading + at for at, sort in enumerate(sorts) if sort in ("", REPEATED)]


def record_of(output: Output, index: int) -> list[int]:
    """The lines to read with this one: its report, or its short paragraph, or what it is indented under and over."""
    if rule_of(output.line(index)) != "passed" and (heading := heading_of(output, index)) is not None:
        return [index, *report_under(output, heading)]
    near = range(max(index - _PARAGRAPH, 0), min(index + _PARAGRAPH, len(output)))
    blanks = [near.start - 1, near.stop, *(at for at in near if not output.line(at).strip())]
    start, end = max(at for at in blanks if at < index) + 1, min(at for at in blanks if at > index)
    if end - start < _PARAGRAPH:
        return list(range(start, end))
    return [*entry_of(output, index), *_block(output, index, _FAR)]


def entry_of(output: Output, index: int, asked: bool = False) -> list[int]:
    """The largest short block that holds the line, under its paragraph's first line and all it is indented under."""
    path, most = [index], _FAR if asked else _PARAGRAPH
    while (parent := _parent(output, path[-1])) != path[-1]:
        path.append(parent)
    blocks = [_block(output, start, most + 1) for start in reversed(path)]
    at = output.starts.item(index)
    above, below = output.text.rfind(b"\n\n", max(at - _AROUND, 0), at), output.text.find(b"\n\n", at, at + _AROUND)
    if min(above, below) >= 0 and output.line(index):
        path.append(output.line_at(above + 2))
        blocks.insert(0, range(path[-1], output.line_at(below) + 1))
    return [*path, *next((block for block in blocks if len(block) <= most), ())]


def named_by(output: Output, goal: str) -> list[int]:
    """The lines that have one of the goal's identifiers, numbers or quotations as a whole, if those lines are few."""
    lines: list[int] = []
    for name in dict.fromkeys(compiled(_NAME).findall(goal[:WIDTH].encode(errors="replace"))):
        name = re.escape(name.strip(b"`'\""))
        whole = re.finditer(rb"%b(?<!\w%b)(?<!\d\.%b)(?!\w|\.\d)" % (name, name, name), output.text)
        found = [output.line_at(match.start()) for match in islice(whole, _FAR + 1)]
        lines += found if len(found) <= _FAR else ()
    return lines


def needed_and_scraps(output: Output, lines: list[int], alarms: Set[int], in_full: bool) -> tuple[set[int], set[int]]:
    """What these lines lack, and the scraps among them: carets, and parts of reports whose failure is not shown.

    They lack their headings and, `in_full`, the rest of the first reports of distinct failures.
    """
    parts, scraps = _by_heading(output, lines)
    needed: set[int] = set()
    completed: set[bytes] = set()
    for heading, part in parts.items():
        may_stay = heading in lines or not alarms.isdisjoint(part)  # or reading its report would be wasted
        report = set(report_under(output, heading) if in_full and may_stay else part)
        errors = alarms & report & part
        if not errors and heading not in lines:
            scraps |= part
            continue
        needed.add(heading)
        scraps.update(at for stretch in _stretches(part) if report.isdisjoint(stretch) for at in stretch)
        error = output.line(max(errors, default=heading))
        if in_full and len(report) <= _SHORT and len(completed) < _WHOLE and error not in completed:
            completed.add(error)
            needed |= report
    return needed, scraps


def _by_heading(output: Output, lines: list[int]) -> tuple[dict[int, set[int]], set[int]]:
    """The lines that belong under each heading, and those with nothing but carets."""
    parts: dict[int, set[int]] = {}
    carets: set[int] = set()
    for stretch in _stretches(lines):
        first = next((at for at in stretch if output.line(at).strip(b" \t^~|")), None)
        if first is None:
            carets.update(stretch)
        elif (heading := heading_of(output, first)) is not None:
            parts.setdefault(heading, set()).update(_before_border(output, stretch, first))
        elif compiled(_FRAME).match(output.line(first)):
            parts.setdefault(_parent(output, first), set()).update(stretch)
    return parts, carets


def _before_border(output: Output, stretch: range, first: int) -> range:
    """The part of the stretch that stands before the next report."""
    border = compiled(_BORDER).search(output.text, output.starts.item(first), output.starts.item(stretch[-1] + 1))
    return range(stretch[0], output.line_at(border.start()) + 1 if border else stretch[-1] + 1)


def _stretches(lines: Iterable[int]) -> list[range]:
    """The lines, grouped where they follow each other."""
    return [range(*stretch) for stretch in merged((index, index + 1) for index in lines)]


def _parent(output: Output, index: int) -> int:
    """The line that this one is indented under, or itself."""
    indent, start = min(_indent(output, index), _FAR), output.starts.item(index)
    outer = rf"(?m)(?s:.*)^(){_MARGIN}[ \t]{{0,{indent - 1}}}\S"
    found = indent and compiled(outer).match(output.text, max(start - _LONGEST, 0), start)
    return output.line_at(found.start(1)) if found else index


def _block(output: Output, index: int, most: int) -> range:
    """The line and those that are indented under it, up to so many."""
    below, indent = range(index + 1, min(index + most, len(output))), _indent(output, index)
    return range(index, next((at for at in below if _indent(output, at) <= indent), below.stop))


def _indent(output: Output, index: int) -> int:
    line = compiled(f"^{_MARGIN}").sub(b"", output.line(index)[:WIDTH])
    return len(line) - len(line.lstrip())
