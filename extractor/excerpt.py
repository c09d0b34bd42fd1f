"""The part of an original that `expand` was asked for. Nothing here reads a file or calls a model."""

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

from extractor.core import patterns
from extractor.core.limits import RECORD_BYTES
from extractor.core.noise import visible
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.errors import UsageError
from extractor.markers.grammar import cut_lines
from extractor_verify import merged

Lines = str | int | tuple[int, int] | list[int] | None
_LONG_LINE, _AROUND = 2000, 200  # guesses, in characters: of a longer line, so much is shown around each match


class Question(NamedTuple):
    """The arguments of `expand`, under the same names at every entry point."""

    lines: Lines = None
    grep: str | None = None
    context: int | None = None
    goal: str | None = None
    filter: str | None = None
    rewrite: bool = False
    budget: int | None = None

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Question":
        """From a tool call or a URL, where a number may come as text and an unused argument as "" or null."""
        given = {name: str(fields[name]) for name in cls._fields if fields.get(name) not in (None, "")}
        typed: dict[str, Any] = given | {"lines": fields.get("lines") or None}
        for name in "context", "budget":
            if re.fullmatch(r"[0-9]{1,12}", given.get(name, "")):
                typed[name] = int(given[name])
        typed["rewrite"] = given.get("rewrite", "").lower() in ("true", "1")
        return cls(**typed)

    def validate(self) -> None:
        Options(self.goal or "", budget=self.budget, program=self.filter).validate()
        if not isinstance(self.grep, str | None):
            raise UsageError(f"grep must be text, not {self.grep!r}")
        if (self.goal or self.filter is not None) and (self.lines is not None or self.grep is not None):
            raise UsageError("a goal or a filter sees the whole output: leave out lines and grep")
        if self.context is not None and (type(self.context) is not int or self.context < 0):
            raise UsageError(f"context must be a number of lines, not {self.context!r}")
        if (self.context and self.grep is None) or (self.rewrite and self.filter is None):
            raise UsageError("context goes with grep, and rewrite with a filter")


def excerpt(data: bytes, question: Question) -> bytes:
    """The answer; empty if nothing matches. Raises UsageError with what to change."""
    question.validate()
    lines, grep, context, goal, code, rewrite, budget = question
    wants_records = grep is not None and lines is None and context is None and _may_be_json(data)
    wants_summary = budget and lines is None and grep is None
    if goal or code is not None or wants_records or wants_summary:
        from extractor import answers  # slow to import

        options = Options(goal or "", budget=budget, program=code, rewrite=rewrite)
        if grep is None:
            return _within(answers.answer(data, options), budget if rewrite else None)
        if (records := answers.records(data, grep, options)) is not None:
            return records
    parts = _stretches(data, "1-" if lines is None else lines) if data else []
    if grep is not None:
        matches = [line for part in parts for line in _matches(*part, grep, context or 0)]
        return _within(b"".join(matches), budget)
    return _within(b"".join(_marked(parts)), budget)


def _may_be_json(data: bytes) -> bool:
    """Whether the output has brackets at both ends. Colours and a BOM may stand around them."""
    opening = re.search(rb"[\[{]", data[:_AROUND])
    closing = re.search(rb"[\]}](?:\s|\x1b\[[\d;]*m)*\Z", data[-_AROUND:])
    return bool(opening and closing)


def _stretches(data: bytes, lines: Lines) -> list[tuple[range, bytes]]:
    """The indexes and the text of each range of lines, in the output's order."""
    count = data.count(b"\n", 0, -1) + 1
    stream = BytesIO(data)
    following = 0
    parts = []
    spelled = "-".join(map(str, lines)) if isinstance(lines, tuple | list) else str(lines)
    for first, beyond in merged(_bounds(one, count) for one in spelled.split(",")):
        start = stream.tell() + _skip(stream, first - following)
        end = start + _skip(stream, beyond - first)
        parts.append((range(first, beyond), data[start:end]))
        following = beyond
    return parts


def _skip(stream: BytesIO, lines: int) -> int:
    """Reads so many lines, and returns how many bytes they had."""
    return sum(map(len, islice(stream, lines)))


def _bounds(spelled: str, count: int) -> tuple[int, int]:
    """The index of a range's first line, and of the line after its last. The output has `count` lines."""
    match = re.fullmatch(r"\s*([0-9]{1,12})(?:-([0-9]{0,12}))?\s*", spelled)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise UsageError(f"lines must be N, A-B, A- or A-B,C-D, from 1 and with A no greater than B, not {spelled!r}")
    first = int(match[1])
    if first > count:
        raise UsageError(f"there is no line {first}: the output has {count}")
    last = first if match[2] is None else int(match[2] or count)
    return first - 1, min(last, count)


def _marked(parts: list[tuple[range, bytes]]) -> Iterator[bytes]:
    """The parts, with a marker between each two."""
    following = 0
    for lines, text in parts:
        if following:
            yield cut_lines(range(following, lines.start), "").encode() + b"\n"
        yield text
        following = lines.stop


def _matches(lines: range, data: bytes, pattern: str, context: int) -> Iterator[bytes]:
    """As grep -n prints them: `NUMBER:` before a match, `NUMBER-` before its context."""
    text = visible(data)
    found = {index: _around(line, matches) for index, line, matches in patterns.matching_lines(pattern, text)}
    stream = enumerate(BytesIO(text))
    following = 0
    for first, beyond in merged((max(0, index - context), index + context + 1) for index in found):
        if context and following:
            yield b"--\n"
        for index, line in islice(stream, first - following, beyond - following):
            shown = found.get(index) or _around(line.removesuffix(b"\n").decode(errors="surrogateescape"), [(0, 0)])
            sign = ":" if index in found else "-"
            yield f"{lines.start + index + 1}{sign}{shown}\n".encode(errors="surrogateescape")
        following = beyond


def _around(line: str, matches: list[tuple[int, int]]) -> str:
    """The line or, of an enormous one, the text near each match."""
    if len(line) <= (RECORD_BYTES if line.startswith("{") else _LONG_LINE):
        return line
    near = merged((max(0, start - _AROUND), end + _AROUND) for start, end in matches)
    before = "…" if near[0][0] > 0 else ""
    after = "…" if near[-1][1] < len(line) else ""
    return before + "…".join(line[start:end] for start, end in near) + after


def _within(text: bytes, budget: int | None) -> bytes:
    """The first lines that fit the budget, and a marker that counts the rest."""
    if not budget or estimate(text) <= budget:
        return text
    marker = b"[cut the last %d of %d lines: over the budget]\n"
    total = text.count(b"\n", 0, -1) + 1
    room = budget - estimate(marker % (total, total))
    kept = []
    for line in BytesIO(text):
        room -= estimate(line)
        if room < 0:
            break
        kept.append(line)
    return b"".join([*kept, marker % (total - len(kept), total)])
