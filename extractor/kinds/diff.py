"""Diffs and history. Every changed line stays while it can; past that, each commit and file is named or counted."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import FOR_REVIEW, Limit
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal
from extractor.kinds.goal import singled_out, wanted
from extractor.kinds.keep import Records, all_of, best_of, with_room
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import sample_of

NAME = "diff"

_OPENING = 1 << 14  # limit: bytes within which the first hunk or commit stands
_STRAYS, _STRAY_SHARE = 4, 0.1  # guess: lines of a wrapper, or of another command
_SMALL = 12  # guess: changed lines that are shown even of a generated file, or around a match
_CONTEXT = 3  # guess: lines above a change. Those below go first, since cutting both sides takes two markers
_MESSAGES = 3  # guess: commits whose whole message is shown
_MOST = 400  # limit: commits, files or hunks that are weighed; the rest are counted
_LEAST_TITLE, _TITLE_TOKENS = 20, 60  # guess: tokens that name a file or a commit, markers included
_HEADER = 12  # limit: lines in which a file's facts or a commit's subject stand
_FACTS = (b"new ", b"old ", b"deleted ", b"rename ", b"copy ", b"Binary ")
_KNOWN = (*_FACTS, *b" |+|-|!|<|>|*** |****|@@|\\|similarity |diff |index |Index: |====|Only in ".split(b"|"))
_KNOWN += (b"commit ", b"Author", b"Date:", b"Merge:", b"Commit", b"Notes:")
_START = (
    rb"(?m)^(?:@@+ -\d|\*{15}.*\n\*\*\* \d|[\d,]+[acd][\d,]+\n[<>]"
    rb"|(?:\* +)?commit [0-9a-f]{7}.*\n(?:.*Merge: .*\n)?[| ]*Author: )"
)
_NUMBERED = rb"\d[\dacd,]+$|[\da-f]{7} "  # the head of a plain hunk, or a commit on one line
_SUBJECT = rb"Subject: |[| ]*    (?!Author|Date:|Merge:)[^|\s]"
_GENERATED = (
    rb"(?:[-.]lock(?:\.json|\.yaml|b|file)?|go\.sum|shrinkwrap\.json|\.min\.\w+|\.map|\.snap|\.svg|_pb2\w*\.pyi?|\.pb\.\w+"
    rb"|[._]gen(?:erated)?\.\w+)(?:\s|\"|$)|/(?:dist|vendor|node_modules|_*generated_*)/"
)
_NEWS, _SUPPORTING = rb"(?i)/(?:change(?:s|log)|news|history)(?:\.\w+)?\s", rb"(?i)\b(?:tests?|specs?|docs?|examples)\b"
# Signs, beside the + - ! and space that start a hunk's lines. A foreign line is from another command.
_COMMIT, _FILE, _HUNK, _DIVIDER, _NAME_AGAIN, _MESSAGE, _FOREIGN = b"CF@=HM?"
_OPENINGS = (_FILE, b"diff "), (_FILE, b"Only in "), (_FILE, b"Index: "), (_COMMIT, b"commit "), (_COMMIT, b"From ")
_PLAIN_SIGNS = bytes.maketrans(b"<>-0123456789", b"-+=@@@@@@@@@@")  # of `diff` with no option


def recognise(output: Output, call: Call) -> bool:
    opening = output.text[:_OPENING]
    cued = any(cue in opening for cue in (b"\n@@", b"Author: ", b"\n*** ", b"\n< ", b"\n> "))
    if not cued or not (first := re.search(_START, opening)) or b"\n```" in opening[: first.start()]:
        return False
    lines, before = [line for line in sample_of(output) if line], opening[: first.start()].split(b"\n")
    strays = [line for line in lines if not line.startswith(_KNOWN) and not re.match(_NUMBERED, line)]
    if re.match(rb"From [\da-f]{40} ", opening):  # a mailed patch, whose messages come unindented
        return True
    if b"commit " in first[0] and len(before) <= _STRAYS:  # a history may list its files in any way
        return not shows_run(strays) and not (first[0].startswith(b"*") and b" @@ " in opening)
    # A test run may print a diff, but goes on in its own way.
    return len(strays) <= _STRAYS + len(before) + len(lines) * _STRAY_SHARE and not shows_run(strays)


def narrow(job: Job) -> Proposal | None:
    diff, lines = _Diff(job.output), singled_out(job.output, job.options.goal)
    return best_of(_for_review(job), diff.around(lines), diff.note, fold=False) if lines else None


def tidy(job: Job) -> Proposal | None:
    diff = _Diff(job.output)
    return diff.all_of(job, np.ones(len(job.output), bool)) or diff.all_of(job, diff.changes(None))


def select(job: Job) -> Proposal:
    diff, job = _Diff(job.output), _for_review(job)
    for context in (_CONTEXT, 0) if len(diff.hunks) else ():
        if proposal := diff.all_of(job, diff.changes(context)):
            return proposal
    subjects = len(diff.commits) * _TITLE_TOKENS
    if job.limit.selected < subjects <= job.limit.tidied:  # every subject is worth as much room as every change
        job = with_room(job, subjects)
    return best_of(job, diff.overview(job), diff.note, fold=False)


def _for_review(job: Job) -> Job:
    return job if job.options.budget else job._replace(limit=Limit(*map(max, job.limit, FOR_REVIEW)))


class _Diff:
    def __init__(self, output: Output) -> None:
        self.output, self.signs = output, _signs(output)
        self._title = cache(self._find_title)
        self.commits, self.files, self.hunks, *self._changes = (np.flatnonzero(self.signs == s) for s in b"CF@+-!")
        self.changed = np.isin(self.signs, list(b"+-!"))

    def all_of(self, job: Job, kept: NDArray[np.bool_]) -> Proposal | None:
        few = kept.sum() <= job.limit.tidied  # a line costs a token at least
        return all_of(job, np.flatnonzero(kept).tolist(), self.note, fold=not len(self.hunks)) if few else None

    def changes(self, context: int | None) -> NDArray[np.bool_]:
        """Which lines stay if generated files, repeated names and all but so many lines above each change go."""
        kept: NDArray[np.bool_] = self.signs != _NAME_AGAIN
        if context is not None:
            near = np.convolve(self.changed, np.ones(context + 1, bool))[context:]
            kept &= (self.signs != ord(" ")) | near
        for file in filter(self._is_generated, self.files[:_MOST].tolist()):
            kept[file + 1 : self._extent(file, _FILE).stop] = False
            kept[self._title(file)] = True
        return kept

    def around(self, lines: Sequence[int]) -> Records:
        """The hunk, file or commit of each line. Of a large hunk, first the lines nearby."""
        owners = {line: self._owner(line, _HUNK) for line in lines[:_MOST]}
        for line, owner in owners.items():
            extent = self._extent(owner)
            yield [*self._title(owner), *range(max(owner, line - _SMALL // 2), min(extent.stop, line + _SMALL // 2))]
        for owner in dict.fromkeys(owners.values()):
            extent = self._extent(owner)
            if self.signs[owner] != _HUNK or len(extent) <= _SMALL**2:
                yield from (self._hunk(hunk, True) for hunk in _within(self.hunks, extent)[:_MOST].tolist())
                yield [*self._title(owner), *extent[:_MOST]]

    def overview(self, job: Job) -> Records:
        """What is asked about, the titles of commits and files, then hunks."""
        yield from self.around(wanted(job)[: _SMALL // 2])
        yield from ([line] for line in np.flatnonzero(self.signs == _FOREIGN)[:_MOST].tolist())
        yield from map(self._title, self.commits[: job.limit.selected // _LEAST_TITLE].tolist())
        if len(self.commits) * _LEAST_TITLE > job.limit.selected:
            return
        files = sorted(self.files[:_MOST].tolist() or [0], key=self._rank)
        yield from map(self._title, files if len(self.hunks) else ())
        if len(files) * _LEAST_TITLE > job.limit.selected and len(self.hunks):
            return
        written = [file for file in files if not self._is_generated(file)]
        of_files = (_within(self.hunks, self._extent(file, _FILE))[:_MOST].tolist() for file in written)
        hunks = list(islice(chain.from_iterable(of_files), _MOST))
        yield from (self._hunk(hunk, False) for hunk in hunks)
        yield from (self._hunk(hunk, False)[: _SMALL * 2] for hunk in hunks)
        newest = self.commits[: _MOST if job.options.budget else _MESSAGES].tolist()
        yield from (self._extent(commit, _FILE)[:_MOST] for commit in newest)

    def note(self, cut: range) -> str:
        commits, files, added, removed, altered = (
            len(_within(lines, cut)) for lines in (self.commits, self.files, *self._changes)
        )
        words = [f"{n} {unit}{'s' * (n > 1)}" for n, unit in ((commits, "commit"), (files, "file")) if n]
        changes = f"+{added} -{removed}" + f" !{altered}" * bool(altered)
        return ", ".join([*words, changes] if added or removed or altered else words)

    @cached_property
    def _edges(self) -> dict[int, NDArray[np.intp]]:
        """For each sign, the lines at which what it opens may end."""
        files = np.sort(np.concatenate([self.commits, self.files]))
        return {_COMMIT: self.commits, _FILE: files, _HUNK: np.sort(np.concatenate([files, self.hunks]))}

    def _extent(self, first: int, until: int | None = None) -> range:
        edges = self._edges.get(until or self.signs.item(first), self._edges[_FILE])
        at = edges.searchsorted(first, "right")
        return range(first, edges.item(at) if at < len(edges) else len(self.signs))

    def _owner(self, line: int, sign: int) -> int:
        """The nearest line at or above this one that opens this or something larger; or else the first line."""
        edges = self._edges[sign]
        at = edges.searchsorted(line, "right")
        return int(edges.item(at - 1)) if at else 0

    def _find_title(self, first: int) -> list[int]:
        """The lines that name a hunk, file or commit, with those that name what it lies in."""
        sign = self.signs.item(first)
        around = (_FILE, _COMMIT) if sign == _HUNK else (_COMMIT,)
        outer = self._owner(first, around[0])
        title = [*(self._title(outer) if outer < first and self.signs.item(outer) in around else ()), first]
        if sign == _HUNK:
            return title
        header = {line: self.output.line(line) for line in self._extent(first, _HUNK)[1:_HEADER]}
        if sign == _COMMIT:
            return title + [line for line, text in header.items() if re.match(_SUBJECT, text)][:1]
        facts = (line for line, text in header.items() if text.startswith(_FACTS) or self.signs[line] == _DIVIDER)
        return [*title, *facts]

    def _hunk(self, first: int, context: bool) -> list[int]:
        """A hunk under its titles, with all its context or only up to its last change."""
        extent = self._extent(first)[: _MOST * _SMALL]
        changes = np.flatnonzero(self.changed[first : extent.stop]).tolist() or [0]
        return [*self._title(first), *(extent if context else extent[: changes[-1] + 1])]

    def _size(self, file: int) -> int:
        return int(self.changed[file : self._extent(file, _FILE).stop].sum())

    def _is_generated(self, file: int) -> bool:
        return bool(re.search(_GENERATED, self.output.line(file)[:_MOST])) and self._size(file) > _SMALL

    def _rank(self, file: int) -> tuple[int, bool, bool, bool, int]:
        """In the newest commit first: release notes, then code, then its tests and docs; the small before the large."""
        name = b"\n".join(map(self.output.line, self._title(file)))[-_MOST:] + b"\n"
        traits = b"\ndeleted " in name, not re.search(_NEWS, name), bool(re.search(_SUPPORTING, name))
        return self._owner(file, _COMMIT), *traits, self._size(file)


def _within(lines: NDArray[np.intp], extent: range) -> NDArray[np.intp]:
    return lines[lines.searchsorted(extent.start) : lines.searchsorted(extent.stop)]


@per_output
def _signs(output: Output) -> NDArray[np.uint8]:
    """The sign of each line."""
    view = np.frombuffer(output.text, np.uint8)
    starts = np.stack([view.take(output.starts[:-1] + step, mode="clip") for step in range(4)], 1)
    signs, words = starts[:, 0].copy(), starts.view("S4").ravel()
    first = re.search(_START, output.text[:_OPENING])
    style = first[0][:1] if first else b"@"
    if first and first[0].startswith(b"* "):  # a history beside its graph
        commits = [output.line_at(match.end()) for match in re.finditer(rb"\*[| ]+commit [0-9a-f]{7}", output.text)]
        signs[:], signs[commits] = _MESSAGE, _COMMIT
        return signs
    if style.isdigit():
        signs = np.frombuffer(bytearray(signs).translate(_PLAIN_SIGNS), np.uint8)
    elif style == b"*":
        signs[(words == b"*** ") | (words == b"--- ")], signs[words == b"****"] = _DIVIDER, _HUNK
    signs[~np.isin(signs, list(b"+-!@= \\\n"))] = _FOREIGN
    for sign, opening in _OPENINGS:  # in full, as a history may list a file such as commands/diff.py
        lines = np.flatnonzero(words == opening[:4])
        for step, byte in enumerate(opening[4:], 4):
            lines = lines[view.take(output.starts[lines] + step, mode="clip") == byte]
        signs[lines] = sign
    old, new = (b"*** ", b"--- ") if style == b"*" else (b"--- ", b"+++ ")
    pairs = np.flatnonzero((words[:-2] == old) & (words[1:-1] == new) & (signs[2:] == _HUNK))
    titled = _openers(signs)[pairs] == _FILE
    signs[pairs], signs[pairs + 1] = np.where(titled, _NAME_AGAIN, _FILE), np.where(titled, _NAME_AGAIN, _DIVIDER)
    openers = _openers(signs)
    signs[(openers == _FILE) & (words == b"inde")] = _NAME_AGAIN
    signs[(openers != _HUNK) & ~np.isin(signs, list(b"CFH=")) & ((openers != 0) | (signs != _FOREIGN))] = _MESSAGE
    return signs


def _openers(signs: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """For each line, the sign of the commit, file or hunk that it lies in, or 0."""
    firsts = np.flatnonzero(np.isin(signs, list(b"CF@")))
    return np.repeat(np.append(np.uint8(0), signs[firsts]), np.diff(firsts, prepend=0, append=len(signs)))
