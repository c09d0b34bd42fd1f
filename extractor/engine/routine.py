"""Which lines of a run are known to be routine. A line that no rule knows is not."""

import re
from collections import Counter

import numpy as np

from extractor.core.outcome import Outcome, says_failure
from extractor.core.output import Output
from extractor.engine.arrays import Indexes, distinct, first_of_each, mixed, sizes_of, texts_at
from extractor.engine.readers.lines import Lines
from extractor.engine.wording import LIBRARY, WIDTH, compiled, rule_of

# The sorts of routine, by the names that markers give them. Quoted source is dropped only when room is short.
NEWS, FILLER, PASSED, FAILED, PROGRESS, FRAMES, REPEATED, ENCODED, MIDDLE, WARNINGS, SOURCE = range(11)
NAMES = {
    PASSED: "passed",
    FAILED: "failed",
    PROGRESS: "progress lines",
    FRAMES: "library frames",
    REPEATED: "repeated",
    ENCODED: "encoded lines",
    MIDDLE: "frames",
    WARNINGS: "similar warnings",
    SOURCE: "source lines",
}
_SORTS = {"passed": PASSED, "suite": PASSED, "announced": FILLER, "progress": PROGRESS, "encoded": ENCODED}
_FRAME = rb"\s*(?:at |from |#\d|# \S+:\d|\d+: |\xe2\x9d\xaf |\S+[():]\S*\d\)?(?:$|:in ))"

_MANY, _MANY_SUITES = 5, 15  # guess: fewer lines of a sort are no routine
_NEAR = 4  # guess: lines of source that stay above the one that failed
_OUTER = 4  # guess: frames that stay at each end of a trace
_REPEAT_BYTES = 160  # guess: a shorter repeat is read more easily than looked up
_USUAL_LINE = 200  # guess: bytes
_MOST_LINES = 3000  # limit: lines that are judged one by one
_SAMPLE = 24  # guess: lines that tell whether an output is mostly routine


def news_bytes(output: Output) -> float:
    """About how much of the output is not routine, judged by a sample of its lines."""
    steps = np.arange(_SAMPLE) * 0.618034 % 1  # these spread evenly, and don't fall in with records of a fixed size
    lines = [output.line(index) for index in (steps * len(output)).astype(int).tolist()]
    news = sum(len(line) for line in lines if not rule_of(line))
    return len(output.text) * news / max(sum(map(len, lines)), 1)


def sorts_of(records: Lines, outcome: Outcome) -> Indexes:
    """The sort of each node. A piece of a long line has that of the line's start."""
    sorts = np.zeros(len(records), np.intp)
    nodes = np.flatnonzero(~records.is_piece)
    if len(nodes) > _MOST_LINES:
        sorts = _by_likeness(records)
        nodes = nodes[sorts[nodes] == NEWS]
    if len(nodes) <= _MOST_LINES:
        texts = texts_at(records.text, records.starts[nodes], records.ends[nodes])
        lines = [text.rstrip() for text in texts]
        sorts[nodes] = _Run(lines).sorts_of_lines(outcome)
    for node in np.flatnonzero(records.is_piece).tolist():
        sorts[node] = sorts[node - 1]
        if sorts[node] == NEWS and rule_of(records.own_text(node).strip()) == "encoded":
            sorts[node] = ENCODED
    return sorts


def _by_likeness(records: Lines) -> Indexes:
    """In a long output, one line is judged for all that open, end and are punctuated as it is."""
    groups = first_of_each(mixed(records.opening, records.closing, records.punctuation))
    sorts = np.zeros(len(records), np.intp)
    for node in distinct(groups[sizes_of(groups) >= _MANY]).tolist():
        sorts[node] = _SORTS.get(rule_of(records.own_text(node).rstrip()), NEWS)
    return np.where(records.says_failure, NEWS, sorts[groups])


class _Run:
    """Some lines and their sorts. Each private method marks what is known only beside its neighbours."""

    def __init__(self, lines: list[bytes]) -> None:
        self.lines = lines
        known = {line: rule_of(line) for line in set(lines)}
        self.rules = [known[line] for line in lines]
        self.lines_by_rule: dict[str, list[int]] = {}
        for index, rule in enumerate(self.rules):
            self.lines_by_rule.setdefault(rule, []).append(index)
        counts: Counter[int | None] = Counter()
        for rule, indexes in self.lines_by_rule.items():  # a long line counts as several
            counts[_SORTS.get(rule)] += sum(1 + len(lines[index]) // _USUAL_LINE for index in indexes)
        sorts = {rule: sort for rule, sort in _SORTS.items() if counts[sort] >= _MANY}
        if len(self._with("suite")) < _MANY_SUITES:  # each is then the verdict of a package
            sorts.pop("suite", None)
        sorts |= {"advice": FILLER, "excerpt": SOURCE}
        self.sorts = [sorts.get(rule, NEWS) for rule in self.rules]

    def sorts_of_lines(self, outcome: Outcome) -> list[int]:
        """The sort of each line, after every rule has had its turn."""
        self._library_frames()
        self._quoted_source()
        self._deprecations()
        self._announcements()
        self._failures_listed_again()
        self._long_traces()
        self._repeats(outcome.failed)
        if "broken" in outcome.verdicts or ("failures" in outcome.verdicts and self._has_tests()):
            self._further_warnings()
        for index in self._with("filler"):
            above = self.sorts[index - 1] if index else NEWS
            self.sorts[index] = above if above in (NEWS, SOURCE) else FILLER
        return self.sorts

    def _library_frames(self) -> None:
        """All but the frame that raised: the top one, or in Python the last."""
        for index in self._with("frame"):
            if index and re.match(_FRAME, self.lines[index - 1][:WIDTH]):
                self.sorts[index] = FRAMES
        for index in self._with("python_frame"):
            end = self._end_of_block(index)
            if end < len(self.lines) and re.match(rb'\s*(?:File "|\S+:\d+: in )', self.lines[end]):
                self._mark(index, end, FILLER)
                self.sorts[index] = FRAMES

    def _long_traces(self) -> None:
        """The middle of a long trace of the user's own frames."""
        trace: list[range] = []
        frames = [index for index in self._with("") if self.lines[index].lstrip().startswith((b'File "', b"at "))]
        for index in [*frames, len(self.lines) + 1]:
            if trace and index > trace[-1].stop:
                for frame in trace[_OUTER:-_OUTER]:
                    self._mark(frame.start, frame.stop, FILLER)
                    self.sorts[frame.start] = MIDDLE
                trace = []
            if index < len(self.lines):
                trace.append(range(index, self._end_of_block(index)))

    def _has_tests(self) -> bool:
        """Whether the run is of tests. A linter's warnings are what it was run for."""
        return any(re.search(rb"\d passed|\d failed|\d passing", line) for line in self.lines[-_MANY_SUITES:])

    def _further_warnings(self) -> None:
        """Beside a failure, the warnings that start with the same words as two before them."""
        seen: Counter[bytes] = Counter()
        for index in self._with(""):
            warning = re.search(rb"(?i:warning): (\S+ \S+)", self.lines[index][:WIDTH])
            if warning and not self.sorts[index]:
                seen[warning[1]] += 1
                if seen[warning[1]] > 2:
                    self._mark(index, self._end_of_block(index), FILLER)
                    self.sorts[index] = WARNINGS

    def _quoted_source(self) -> None:
        """A line with carets under it, and the start of a function far above the line that `>` points at."""
        for index in self._with("carets"):
            self._mark(max(index - 1, 0), index + 1, SOURCE)
        for index in self._with("excerpt"):
            if re.match(rb"[ |]*[-^~]+ \S", b"".join(self.lines[index + 1 : index + 2])):  # a label explains it
                self.sorts[index] = NEWS
        for index in self._with("pointed"):
            start = index
            while start and self.lines[start - 1][:4] in (b"    ", b""):
                start -= 1
            if any(line.lstrip().startswith((b"def ", b"async def ")) for line in self.lines[start:index]):
                self._mark(start + 1, index - _NEAR, FILLER)

    def _deprecations(self) -> None:
        """Notices whose message was given before. In a runner's list of them, those about a library's code too."""
        seen: set[bytes] = set()
        for index in self._with("deprecation"):
            place, _, message = self.lines[index].partition(b": ")
            start, end = self._paragraph(index)
            is_listed = start < index and _indent(self.lines[index]) > 0
            if is_listed and (message in seen or compiled(LIBRARY).search(place)):
                self._mark(start, end, FILLER)
            elif message in seen:
                self._mark(index, self._end_of_block(index), FILLER)
            seen.add(message)

    def _paragraph(self, index: int) -> tuple[int, int]:
        """The places that stand above an indented line, and the indented lines below it."""
        start, end = index, index + 1
        while start and re.fullmatch(rb"\S+:\S*(?: \d+ warnings?)?", self.lines[start - 1][:WIDTH]):
            start -= 1
        limit = min(len(self.lines), index + _NEAR)
        while end < limit and _indent(self.lines[end]) and self.rules[end] != "deprecation":
            end += 1
        return start, end

    def _announcements(self) -> None:
        """The announcement of a test that then prints something is its heading."""
        for index in self._with("announced"):
            following = index + 1
            if following < len(self.lines) and not self.sorts[following] and self.rules[following] != "filler":
                self.sorts[index] = NEWS

    def _failures_listed_again(self) -> None:
        """`name FAILED` among the passing tests, if a closing list says `FAILED name`."""
        listed = {line[7:].partition(b" - ")[0] for line in self.lines if line.startswith(b"FAILED ")}
        if not listed:
            return
        for index in self._with(""):
            if self.lines[index].rpartition(b" FAILED")[0] in listed:
                self.sorts[index] = FAILED

    def _repeats(self, has_failed: bool) -> None:
        """Copies of the line above and, in a failed run, blocks that were shown before. Their failures stay."""
        lines = self.lines
        seen: set[tuple[bytes, ...]] = set()
        repeated: list[int] = []
        for index, three in enumerate(zip(lines, lines[1:], lines[2:], strict=False)):
            if three in seen and (has_failed or three[0] == three[2]):
                following = repeated[-1] + 1 if repeated else 0
                repeated += range(max(index, following), index + 3)
            elif repeated and index > repeated[-1]:
                self._mark_repeat(repeated)
                repeated = []
            seen.add(three)
        self._mark_repeat(repeated)

    def _mark_repeat(self, block: list[int]) -> None:
        """Marks the lines as repeated if they are worth a marker, but for their last failure."""
        news = [index for index in block if self.sorts[index] in (NEWS, SOURCE)]
        if sum(len(self.lines[index]) for index in news) < _REPEAT_BYTES:
            return
        failure = next((index for index in reversed(news) if says_failure(self.lines[index][:WIDTH])), None)
        for index in news:
            if index != failure:
                self.sorts[index] = REPEATED

    def _with(self, rule: str) -> list[int]:
        """The lines that meet a rule, or that meet none if it is empty."""
        return self.lines_by_rule.get(rule, [])

    def _mark(self, start: int, end: int, sort: int) -> None:
        for index in range(start, end):
            self.sorts[index] = sort

    def _end_of_block(self, index: int) -> int:
        """Where the lines that are indented under this one end."""
        indent = _indent(self.lines[index])
        end = index + 1
        while end < len(self.lines) and _indent(self.lines[end]) > indent:
            end += 1
        return end


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
