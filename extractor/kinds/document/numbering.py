"""The line numbers that `cat -n`, `nl`, `grep -n`, `git blame` and agents' file readers put before each line."""

import re
from itertools import pairwise

from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span
from extractor.kinds.spans import without

_BLAME = r"\^?[\da-f]{7,40} [^()]{0,200}\([^()]{1,200} (?=\d+\))"
_NUMBER = rf"(?:{_BLAME}| *L?)(\d{{1,7}})(?:\t|→| ?(?:\||│) ?|[:)-] ?|(?= )|$)".encode()
_MOST_BLAMED = 1 << 20  # limit: bytes; more would not fit, however well they fold


def unnumbered(lines: list[bytes]) -> list[bytes]:
    """The lines without their numbers, if most are numbered one after another. Or else the same list."""
    number = re.compile(_NUMBER)
    probe = [int(match[1]) if (match := number.match(line)) else -9 for line in lines[:80] if line.strip()]
    if sum(after - before == 1 for before, after in pairwise(probe)) * 2 < max(len(probe), 4):
        return lines
    return [line[match.end() :] if (match := number.match(line)) else line for line in lines]


def without_repeated_blame(output: Output, spans: list[Span]) -> Proposal | None:
    """These spans less the commit, author and date that a line shares with the one above; None if it is no blame."""
    blame = re.compile(rf"(?m)^{_BLAME}".encode())
    if not blame.match(output.line(len(output) // 2)) or sum(end - start for start, end in spans) > _MOST_BLAMED:
        return None
    pairs = (pair for span in spans for pair in pairwise(blame.finditer(output.text, *span)))
    holes = [(below.start(), below.end() - 1) for above, below in pairs if above[0].rstrip() == below[0].rstrip()]
    return Proposal(without(spans, holes), is_folded=True)
