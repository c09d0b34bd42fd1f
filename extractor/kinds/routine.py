"""Which lines of a run are known to be routine. A line that no rule knows is news."""

import re
from collections import Counter
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from extractor.core.outcome import outcome_of, says_failure
from extractor.core.output import Output, per_output
from extractor.kinds.routine_rules import LIBRARY, WIDTH, compiled, rule_of, verb_of

# The sorts of routine, as markers name them. Filler is not worth counting.
PASSED, FAILED, REPEATED, FILLER = "passed", "failed", "repeated", "filler"
FRAMES, SOURCE, PROGRESS = "library frames", "source lines", "progress lines"
_SORTS = {"passed": PASSED, "suite": PASSED, "announced": FILLER, "progress": PROGRESS, "verb": PROGRESS}
_SORTS["encoded"] = "encoded lines"
_FRAME = rb"\s*(?:at |from |#|\d+: |\xe2\x9d\xaf |\S+[():]\S*\d\)?(?:$|:in ))"
_CALL = r' +File "[^"]*", line |\S++(?<=\d:) in \S+$|\s+at \S'
_WARNING = r"(?:WARNING|Warning):(?: \S+){3}"
_SETTING = rb"platform |[a-z][\w -]{2,20}: \S|collect(?:ing \.\.\. collect)?ed \d+ items?$"

_BLOCK_BYTES, _BLOCK_LINES = 1 << 22, 1 << 16  # limit: lines are compared within blocks of this size
_MANY, _MANY_SUITES = 5, 15  # guess: fewer lines of a sort are no routine
_NEAR = 4  # guess: lines of source that stay above the one that failed
_OUTER = 4  # guess: frames that stay at each end of a trace
_ALIKE = 2  # guess: warnings that stay of one wording
_MANY_EXCERPTS = 24  # guess: with more numbered lines of source, only those that are pointed at stay
_USUAL = 0.9  # guess: when this share of a verb's lines end alike, the others are news
_REPEAT_LINES, _REPEAT_BYTES = 3, 160  # guess: a shorter repeat is read more easily than looked up


def routine_lines(output: Output) -> NDArray[np.bool_]:
    """For each line, whether it is routine. This takes a few microseconds a line."""
    return np.fromiter(map(bool, sorts_of(output)), np.bool_, len(output))


@per_output
def sorts_of(output: Output) -> list[str]:
    """For each line, its sort of routine, or "" for news."""
    sorts: list[str] = []
    for first, beyond in output.blocks(_BLOCK_BYTES, _BLOCK_LINES):
        text = output.text[output.starts.item(first) : output.starts.item(beyond)]
        lines = [line.rstrip() for line in text.split(b"\n")[: beyond - first]]
        sorts += _Block(lines, "failures" in outcome_of(output).verdicts).judged()
    return sorts


class _Block:
    """Some lines and their sorts. Each private method marks one thing that is known only by its neighbours."""

    def __init__(self, lines: list[bytes], tests_failed: bool) -> None:
        self.copies = Counter(lines)
        known = {line: rule_of(line) for line in self.copies}
        self.lines, self.rules, self.tests_failed = lines, [known[line] for line in lines], tests_failed
        self.meeting: dict[str, list[int]] = {}
        for index, rule in enumerate(self.rules):
            self.meeting.setdefault(rule, []).append(index)
        counts = Counter(map(_SORTS.get, self.rules))
        common = {rule: sort for rule, sort in _SORTS.items() if counts[sort] >= _MANY} | {"advice": FILLER}
        if len(self.meeting.get("suite", ())) < _MANY_SUITES:  # each is the verdict of a package
            common.pop("suite", None)
        if tests_failed:
            common["timing"] = FILLER
        self.sorts = [common.get(rule, "") for rule in self.rules]

    def judged(self) -> list[str]:
        self._odd_ones()
        self._settings()
        self._frames()
        self._deep_frames()
        self._source()
        self._deprecations()
        self._warnings()
        self._headings()
        self._repeats()
        self._failures_listed_again()
        for index in self.meeting.get("filler", ()):
            self.sorts[index] = FILLER if index and self.sorts[index - 1] else ""
        return self.sorts

    def _odd_ones(self) -> None:
        """News: progress that ends unlike nearly all with its verb, and the first of some encoded lines."""
        verbs: dict[bytes, list[int]] = {}
        for index in self.meeting.get("verb", ()):
            verbs.setdefault(verb_of(self.lines[index]), []).append(index)
        for group in verbs.values():
            endings = [self.lines[index].rpartition(b" ")[2] for index in group]
            usual, count = Counter(endings).most_common(1)[0]
            for index, ending in zip(group, endings, strict=True):
                if ending != usual and usual.isalpha() and count >= _USUAL * len(group):
                    self.sorts[index] = ""
        for index in self.meeting.get("encoded", ()):
            if not index or len(self.lines[index - 1]) != len(self.lines[index]):
                self.sorts[index] = ""

    def _settings(self) -> None:
        """The settings with which a test runner opens."""
        for start in self.meeting.get("banner", ()):
            end = start + 1
            while end < len(self.lines) and re.match(_SETTING, line := self.lines[end]) and not says_failure(line):
                end += 1
            self._mark(start, end, FILLER)

    def _frames(self) -> None:
        """Frames in libraries, but for the one that raised: the top one, or in Python the last."""
        for index in self.meeting.get("frame", ()):
            if index and re.match(_FRAME, self.lines[index - 1][:WIDTH]):
                self.sorts[index] = FRAMES
        for index in self.meeting.get("opener", ()):
            end = self._below(index)
            if end < len(self.lines) and re.match(rb'\s*(?:File "|\S+:\d+: in )', self.lines[end]):
                self._mark(index, end, FILLER)
                self.sorts[index] = FRAMES

    def _deep_frames(self) -> None:
        """The middle of a long trace."""
        trace: list[range] = []
        calls = compress(range(len(self.lines)), map(compiled(_CALL).match, self.lines))
        for index in [*calls, len(self.lines) + 1]:
            if trace and index > trace[-1].stop:
                for frame in [frame for frame in trace if not self.sorts[frame.start]][_OUTER:-_OUTER]:
                    self._mark(frame.start, frame.stop, FILLER)
                    self.sorts[frame.start] = "frames"
                trace = []
            if index < len(self.lines):
                trace.append(range(index, min(self._below(index), index + _NEAR)))

    def _warnings(self) -> None:
        """Beside failed tests, further warnings that start with the same words."""
        seen: Counter[bytes] = Counter()
        for index in self.meeting.get("", ()) if self.tests_failed else ():
            if warning := compiled(_WARNING).search(self.lines[index], 0, WIDTH):
                seen[warning[0]] += 1
                if seen[warning[0]] > _ALIKE and b": " in self.lines[index][: warning.start()]:
                    self.sorts[index] = self.sorts[index] or "similar warnings"

    def _source(self) -> None:
        """Source that is quoted around a failed line, which has `>` before it or carets under it."""
        signs = [line.lstrip(b" |")[:1] for line in self.lines]
        pointed = {index - (sign == b"^") for index, sign in enumerate(signs) if sign in (b">", b"^")}
        excerpts = self.meeting.get("excerpt", [])
        for index in excerpts if len(excerpts) > _MANY_EXCERPTS else ():
            if index not in pointed and not pointed.isdisjoint(range(index - _NEAR, index + _NEAR + 1)):
                self.sorts[index] = SOURCE
        for index in (index for index in pointed if self.lines[index].startswith(b">   ")):
            start = index
            while start and self.lines[start - 1][:4] in (b"    ", b""):
                start -= 1
            if any(line.lstrip().startswith((b"def ", b"async def ")) for line in self.lines[start:index]):
                self._mark(start + 1, index - _NEAR, SOURCE)

    def _deprecations(self) -> None:
        """Notices about a library's own code, and those whose message was given before, with the lines around each."""
        seen: set[bytes] = set()
        for index in self.meeting.get("deprecation", ()):
            place, _, message = self.lines[index].partition(b": ")
            if message not in seen and not compiled(LIBRARY).search(place):
                seen.add(message)
                continue
            start, end = index, self._below(index)
            if self._indent(index):  # it is listed under the places that caused it
                while start and re.fullmatch(rb"\S+:\S*(?: \d+ warnings?)?", self.lines[start - 1][:WIDTH]):
                    start -= 1
                while end < len(self.lines) and self._indent(end) and self.rules[end] != "deprecation":
                    end += 1
            self._mark(start, end, FILLER)
            self.sorts[index] = "deprecations"

    def _headings(self) -> None:
        """A suite's name, if all under it passed. A test's announcement above news is news too."""
        following = ""  # the sort of the next line with text
        for index in reversed(range(len(self.lines))):
            rule, sort = self.rules[index], self.sorts[index]
            if rule == "announced" and not following:
                self.sorts[index] = ""
            elif not rule and following == PASSED and re.fullmatch(rb" +[\w#. ]+", self.lines[index]):
                under = self.sorts[index + 1 : self._below(index)]
                if under and all(under):
                    self.sorts[index], sort = FILLER, PASSED
            following = following if rule == "filler" else sort

    def _repeats(self) -> None:
        """Blocks that equal an earlier one. Their last word of failure stays, so that no heading is left bare."""
        lines, sorts, resume = self.lines, self.sorts, 0
        firsts: dict[tuple[bytes, ...], int] = {}
        for index in range(len(lines) - _REPEAT_LINES + 1):
            if self.copies[lines[index]] == 1 or index < resume:
                continue
            earlier, size = firsts.setdefault(tuple(lines[index : index + _REPEAT_LINES]), index), 0
            while earlier + size < index < len(lines) - size and lines[earlier + size] == lines[index + size]:
                size += 1
            news = [at for at in range(index, index + size) if not sorts[at]] if size >= _REPEAT_LINES else []
            if news and sum(len(lines[at]) for at in news) >= _REPEAT_BYTES:
                error = next((at for at in reversed(news) if says_failure(lines[at][:WIDTH])), None)
                for at in news:
                    has_carets = at + 1 == index + size < len(lines) and lines[at + 1].lstrip(b" |").startswith(b"^")
                    sorts[at] = REPEATED * (at != error and not has_carets)
            resume = index + size

    def _failures_listed_again(self) -> None:
        """`name FAILED` among the passing tests, if a closing list says `FAILED name`."""
        listed = {line[7:].partition(b" - ")[0] for line in self.lines if line.startswith(b"FAILED ")}
        for index in self.meeting.get("", ()) if listed else ():
            if self.lines[index].rpartition(b" FAILED")[0] in listed:
                self.sorts[index] = FAILED

    def _mark(self, start: int, end: int, sort: str) -> None:
        self.sorts[start : max(start, end)] = [sort] * (end - start)

    def _below(self, index: int) -> int:
        """Where the lines that are indented under this one end."""
        end, indent = index + 1, self._indent(index)
        while end < len(self.lines) and self._indent(end) > indent:
            end += 1
        return end

    def _indent(self, index: int) -> int:
        return len(self.lines[index]) - len(self.lines[index].lstrip())
