"""The lines of a run that are not routine, where it is worth reading every line to find them."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from extractor.core.outcome import failed_tests, is_failed_test
from extractor.core.output import Output, per_output
from extractor.core.tokens import estimate
from extractor.kinds.keep import Note, counted
from extractor.kinds.routine import FAILED, FILLER, PROGRESS, REPEATED, sorts_of
from extractor.kinds.routine_rules import WIDTH, rule_of

SHORT = 32_000  # fitted: bytes; an output up to this size is always read whole
_LITTLE = 16_000  # fitted: bytes of news in a longer one; with more, what is tidied hardly ever fits
_LARGEST, _MOST_LINES = 1 << 22, 100_000  # limit: reading every line of more takes too long
_PROBES = 64  # guess: lines by which a long output is judged
_LEAST_CUT = 25  # guess: tokens; a shorter cut saves too little to be worth the break in reading
_WORD = rb"(?<!\S)[A-Za-z][\w.+-]+(?![^\s:=@])"


def has_little_news(output: Output, most: int = _LITTLE) -> bool:
    """Whether the output is short or, judged by a few lines, all but `most` bytes of it are routine."""
    size = len(output.text)
    if size > _LARGEST or len(output) > _MOST_LINES:
        return False
    if size <= max(most, SHORT):
        return True
    left = most * _PROBES // size
    for probe in range(_PROBES):
        line = output.line(output.line_at((probe * 37 % _PROBES * 2 + 1) * size // _PROBES // 2))
        left -= not rule_of(line[: WIDTH + 1].rstrip())
        if left < 0:
            return False
    return True


is_read_whole = per_output(has_little_news)


def news_lines(output: Output, command: str) -> list[int]:
    """All lines but the stretches of routine. The last with text stays, and so does the last step on each argument."""
    sorts = sorts_of(output)
    lines = [output.line_at(max(len(output.text.rstrip()) - 1, 0)), *_last_steps(output, command)]
    start = 0
    for is_routine, run in groupby(sorts, bool):
        end = start + len(list(run))
        text = output.text[output.starts.item(start) : output.starts.item(end)]
        lines += range(start, end) if not is_routine or estimate(text[:WIDTH]) < _LEAST_CUT else ()
        start = end
    return lines


def _last_steps(output: Output, command: str) -> list[int]:
    """For each word of the command, the last report of progress on it: it gives the version that was installed."""
    words = set(re.findall(_WORD, command[:WIDTH].encode(errors="replace")))
    steps = (index for index, sort in enumerate(sorts_of(output) if words else ()) if sort == PROGRESS)
    last = {word: index for index in steps for word in words.intersection(re.findall(_WORD, output.line(index)))}
    return [index for index in last.values() if re.search(rb"\d", output.line(index))]


def note_for(output: Output, shown: Iterable[int]) -> Note:
    """What a marker says of the lines that it hides: "171 passed", "12 failed" or "same as 10-25" of those `shown`."""
    sorts, is_shown = sorts_of(output), set(shown).issuperset

    @cache
    def note(cut: range) -> str:
        hidden = sorts[cut.start : cut.stop]
        if REPEATED in hidden and (first := _first_copy(output, cut)) and is_shown(first):
            return f"same as {first.start + 1}-{first.stop}"
        labels = [sort or _label(output.line(index)) for index, sort in zip(cut, hidden, strict=True)]
        labels = [label for label in labels if label != FILLER]
        return re.sub(r"\b(1 [a-z ]+)s\b", r"\1", counted(labels)) if set(labels) - {"other"} else ""

    return note


def note_of_failures(output: Output) -> Note:
    """What a marker says in an output that is not read whole: how many of its lines name a failed test."""
    failed = [index for index in failed_tests(output) if is_failed_test(output.line(index))]

    def note(cut: range) -> str:
        count = bisect_left(failed, cut.stop) - bisect_left(failed, cut.start)
        return f"{count} {FAILED}" if count > 1 else ""

    return note


def _first_copy(output: Output, lines: range) -> range:
    """The first lines above these that equal them; empty if there are none."""
    start, end = output.starts.item(lines.start), output.starts.item(lines.stop)
    at = (b"\n" + output.text[:start]).find(b"\n" + output.text[start:end].removesuffix(b"\n") + b"\n")
    return range(output.line_at(at), output.line_at(at) + len(lines)) if at >= 0 else range(0)


def _label(line: bytes) -> str:
    return FAILED if is_failed_test(line) else "other" if line.strip() else FILLER
