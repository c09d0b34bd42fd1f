"""Where the report that a line belongs to starts and ends."""

from extractor.core.outcome import is_failed_test
from extractor.core.output import Output
from extractor.kinds.routine_rules import WIDTH, compiled, rule_of

_HEADING = r"_+ \S*[^\s_].* _+$| *\d+\) \S|---- \S+ stdout|(?:error|warning)(?:\[\w+\])?: |=== RUN"
_CLOSING = r"={3,} .* ={3,}$|Ran \d+ test| *Tests?[ :]|\$ |failures:$"
_LONGEST = 120  # guess: lines of one test's report
_PARAGRAPH = 12  # guess: lines that are read as one, where there is no heading


def heading_of(output: Output, index: int, floor: int = 0) -> int | None:
    """The line that names the test or the error whose report holds this line, if it is at `floor` or after."""
    for at in range(index, max(index - _LONGEST, floor - 1), -1):
        line = output.line(at)[:WIDTH]
        if _is_heading(line):
            return at
        if compiled(_CLOSING).match(line):
            break
    return None


def record_of(output: Output, index: int) -> list[int]:
    """The lines to read with this one: its report, or its short paragraph, or what it is indented under and over."""
    heading = None if rule_of(output.line(index)) == "passed" else heading_of(output, index)
    if heading is not None:
        below = range(index + 1, min(heading + _LONGEST, len(output)))
        return list(range(heading, next((at for at in below if _ends_report(output.line(at)[:WIDTH])), below.stop)))
    near = range(max(index - _PARAGRAPH, 0), min(index + _PARAGRAPH, len(output)))
    blanks = [at for at in (-1, *near, len(output)) if at not in near or not output.line(at).strip()]
    start, end = max(at for at in blanks if at < index) + 1, min(at for at in blanks if at > index)
    if end - start <= _PARAGRAPH:
        return list(range(start, end))
    below = range(index + 1, min(index + _LONGEST, len(output)))
    end = next((at for at in below if _indent(output, at) <= _indent(output, index)), below.stop)
    return [*{parent_of(output, index)} - {index}, *range(index, end)]


def parent_of(output: Output, index: int) -> int:
    """The line that this one is indented under, or itself."""
    indent = _indent(output, index)
    above = range(index - 1, max(index - _LONGEST, -1), -1) if indent else ()
    return next((at for at in above if _indent(output, at) < indent and output.line(at).strip()), index)


def _is_heading(line: bytes) -> bool:
    return bool(compiled(_HEADING).match(line)) or is_failed_test(line)


def _ends_report(line: bytes) -> bool:
    return _is_heading(line) or bool(compiled(_CLOSING).match(line)) or rule_of(line) == "passed"


def _indent(output: Output, index: int) -> int:
    line = output.line(index)[:WIDTH]
    return len(line) - len(line.lstrip())
