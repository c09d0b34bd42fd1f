"""The part of an original that `expand` was asked for."""

import re
from io import BytesIO
from itertools import islice

from extractor.core import patterns
from extractor.errors import UsageError

Lines = str | int | tuple[int, int] | list[int] | None
_LONG_LINE, _AROUND = 2000, 200


def excerpt(data: bytes, lines: Lines, grep: str | None) -> bytes:
    first = 1
    if lines is not None:
        first, last = _bounds(lines)
        count = data.count(b"\n") + (not data.endswith(b"\n"))
        if first > count:
            raise UsageError(f"there is no line {first}: the output has {count}")
        stream = BytesIO(data)
        start = sum(map(len, islice(stream, first - 1)))
        data = data[start : start + sum(map(len, islice(stream, min(last or count, count) - first + 1)))]
    if grep is None:
        return data
    from extractor.core.noise import visible

    found = patterns.matching_lines(grep, visible(data))
    shown = "".join(f"{first + index}:{_around(line, matches)}\n" for index, line, matches in found)
    return shown.encode(errors="surrogateescape")


def _bounds(lines: Lines) -> tuple[int, int | None]:
    spelled = "-".join(map(str, lines)) if isinstance(lines, tuple | list) else str(lines)
    if match := re.fullmatch(r"\s*([0-9]{1,12})(?:-([0-9]{0,12}))?\s*", spelled):
        first = int(match[1])
        last = first if match[2] is None else int(match[2]) if match[2] else None
        if first >= 1 and (last is None or last >= first):
            return first, last
    raise UsageError(f"lines must be N, A-B or A-, counted from 1 with A no greater than B, not {spelled!r}")


def _around(line: str, matches: list[tuple[int, int]]) -> str:
    """Of an enormous line, such as minified JSON, only the text near each match."""
    from extractor_verify import merged

    if len(line) <= _LONG_LINE:
        return line
    near = merged((max(0, start - _AROUND), end + _AROUND) for start, end in matches)
    return "…" * (near[0][0] > 0) + "…".join(line[start:end] for start, end in near) + "…" * (near[-1][1] < len(line))
