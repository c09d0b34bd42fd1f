"""Prose, divided into sections by its headings: marked, underlined, or standing out over an indented text."""

import re
from collections.abc import Iterator

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds.document import ladder
from extractor.kinds.document.outline import Outline, Part
from extractor.kinds.document.recognition import file_kind

NAME = "prose"

_LONGEST_TITLE = 200  # guess: bytes
_INDENTED = 10  # the level of a heading that only stands out, below those that are marked


def recognise(output: Output, call: Call) -> bool:
    return file_kind(output, call) == "prose"


def narrow(job: Job) -> Proposal | None:
    return ladder.narrow(job, _divide)


def tidy(job: Job) -> Proposal | None:
    return ladder.tidy(job, "prose")


def select(job: Job) -> Proposal:
    return ladder.select(job, _divide)


def _divide(lines: list[bytes]) -> Outline:
    parts: list[Part] = []
    around: list[tuple[int, int]] = []  # the level and index of each open section
    for start, level, title in _headings(lines):
        while around and around[-1][0] >= level:
            around.pop()
        parent = around[-1][1] if around else None
        if parts:
            parts[-1] = parts[-1]._replace(lines=range(parts[-1].lines.start, start))
        parts.append(Part(range(start, len(lines)), range(start, start + 1), title.decode(errors="replace"), parent))
        around.append((level, len(parts) - 1))
    return Outline(lines, parts)


def _headings(lines: list[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """The line, level and title of each heading outside a code fence."""
    fenced = False
    underlines: list[int] = []  # reStructuredText ranks them in order of appearance
    for index, (line, below) in enumerate(zip(lines, [*lines[1:], b""], strict=True)):
        if line.lstrip().startswith(b"```"):
            fenced = not fenced
        elif fenced or not line.strip() or len(line) > _LONGEST_TITLE:
            continue
        elif line[0] in b"#=" and (match := re.match(rb"(#{1,6}|={1,6}) +(.*)", line)):
            yield index, len(match[1]), match[2].strip(b" #=`*")
        elif len(below) > 2 and below[0] in b'=-~^"*+#' and not below.rstrip().strip(below[:1]):
            if below[0] not in underlines:
                underlines.append(below[0])
            yield index, underlines.index(below[0]) + 1, line.strip(b" `*")
        elif _stands_out(lines[index - 1] if index else b"", line, below):
            yield index, _INDENTED + _indent(line), line.strip(b" |").partition(b"(")[0]


def _stands_out(above: bytes, line: bytes, below: bytes) -> bool:
    is_item = line.lstrip().startswith((b"- ", b"* ", b".. "))
    return not above.strip(b" |") and bool(below.strip(b" |")) and _indent(below) > _indent(line) and not is_item


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t|"))
