"""Prose, divided into sections by its Markdown, reStructuredText or plain underlined headings."""

import re
from collections.abc import Iterator, Sequence

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.kinds.document import packing
from extractor.kinds.document.outline import Outline, Part
from extractor.kinds.document.recognition import reading


def recognise(sample: list[bytes], command: str) -> bool:
    return reading(sample, command) == "prose"


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    if not ask.goal and ask.budget is None:
        raise WriterFailed("prose is kept whole unless a goal or a budget is given")
    return packing.write(output, ask, pinned, _divide)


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
        elif fenced or not line.strip() or len(line) > 200:
            continue
        elif line[0] in b"#=" and (match := re.match(rb"(#{1,6}|={1,6}) +(.*)", line)):
            yield index, len(match[1]), match[2].strip(b" #=`*")
        elif len(below) > 2 and below[0] in b'=-~^"*+#' and not below.rstrip().strip(below[:1]):
            if below[0] not in underlines:
                underlines.append(below[0])
            yield index, underlines.index(below[0]) + 1, line.strip(b" `*")
