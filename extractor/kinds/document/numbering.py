"""The line numbers that `cat -n`, `nl`, `grep -n`, `git blame` and agents' file readers put before each line."""

import re
from itertools import pairwise

_BLAME = r"\^?[\da-f]{7,40} [^()]{0,200}\([^()]{1,200} (?=\d+\))"
_NUMBER = re.compile(rf"(?:{_BLAME}| *L?)(\d{{1,7}})(?:\t|→| ?(?:\||│) ?|[:)-] ?|(?= )|$)".encode())


def unnumbered(lines: list[bytes]) -> list[bytes]:
    """The lines without their numbers, if most are numbered one after another. Else the very same list."""
    probe = [int(match[1]) if (match := _NUMBER.match(line)) else -9 for line in lines[:80] if line.strip()]
    if sum(after - before == 1 for before, after in pairwise(probe)) * 2 < max(len(probe), 4):
        return lines
    return [line[match.end() :] if (match := _NUMBER.match(line)) else line for line in lines]
