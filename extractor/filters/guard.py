"""The guard: a reused filter may drop only what it was seen to drop when it was written. What is new to it stays.

A line is known by its opening: its tokens up to the first plain word, with numbers and names blanked. Where the dropped
lines went on in many ways, as source does after `12 |`, any way will do. A value of JSON is known by its key. Either is
new if it has a word of failure that nothing dropped had. The record is a set of hashes, so it shows none of the text.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from extractor.core.data import data_document, data_of
from extractor.core.outcome import failure_words
from extractor.core.output import Output, per_output
from extractor.filters.shape import ZEROS
from extractor_verify import Span, merged

_TOKEN = rb"([A-Za-z]+(?![\w@~/\\-]|\.\w))|([\w./\\@~-]*\w)|([\xc0-\xff][\x80-\xbf]*|\S|\t)\3*"  # word, name, sign
_WIDTH = 120  # guess: bytes of a line that make its opening
_DEEPEST = 16  # guess: and tokens
_WAYS = 3  # fitted: so many ways to go on stand for any
_WORDS = 8  # fitted: so many first words of rows with one layout stand for any
_LAYOUT = 6  # guess: tokens that make a row's layout
_STEM = 4  # guess: letters that tell words of failure apart


def record(samples: Iterable[tuple[Output, list[Span]]]) -> str:
    """The record of a filter that kept these spans of these outputs: the hashes of the marks of what it dropped."""
    marks = {b"recorded"}  # so that the record of a filter which dropped nothing is not empty
    ways = defaultdict(set)
    words = defaultdict(set)
    for output, spans in samples:
        if has_members(output):
            for member in dropped_members(output, spans):
                marks |= _of_member(member)
            continue
        for index in dropped_lines(output, spans):
            line = output.line(index)
            opening = _opening(line)
            marks |= {opening.whole, *_of_line(line)}
            for stem, following in opening.stems.items():
                ways[stem].add(following)
            words[opening.layout].add(opening.whole)
            if line[:1].isspace():
                ways[_under(output, index)].add(opening.whole)
    marks.update(stem for stem in ways if len(ways[stem]) >= _WAYS)
    marks.update(layout for layout in words if len(words[layout]) >= _WORDS)
    return "".join(sorted({_hash(mark) for mark in marks if mark}))


def unseen(output: Output, spans: list[Span], seen: str) -> list[Span]:
    """The spans that the filter dropped although its record has nothing like them."""
    hashes = set(re.findall(".{8}", seen))

    def is_known(mark: bytes) -> bool:
        return _hash(mark) in hashes

    if has_members(output):
        members = dropped_members(output, spans)
        return spans_of(output, [member for member in members if not all(map(is_known, _of_member(member)))])
    new = []
    allowed = set()
    for index in dropped_lines(output, spans):
        line = output.line(index)
        opening = _opening(line)
        marks = opening.whole, opening.layout, *opening.stems
        is_alike = not line.strip() or any(map(is_known, marks))
        if not is_alike and line[:1].isspace():  # such as source under a frame, which looks like nothing in particular
            is_alike = _headings(output)[index] in allowed or is_known(_under(output, index))
        if is_alike and all(map(is_known, _of_line(line))):
            allowed.add(index)
        else:
            new.append(index)
    return output.spans(new)


def dropped_lines(output: Output, spans: list[Span]) -> list[int]:
    """The lines that are not kept whole."""
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(output.text)]
    gaps = zip(starts, ends, strict=True)
    return lines_of(output, ((start, end) for start, end in gaps if output.text[start:end].strip()))


def lines_of(output: Output, spans: Iterable[Span]) -> list[int]:
    """The lines that these spans touch."""
    runs = merged((output.line_at(start), output.line_at(end - 1) + 1) for start, end in spans)
    return [index for run in runs for index in range(*run)]


class Member(NamedTuple):
    key: bytes  # an item has its array's key, then `[]`
    value: bytes
    span: Span  # of the value, in the output's data


def has_members(output: Output) -> bool:
    """Whether the output is one value of JSON or Python, which is judged by its members and not by its lines."""
    data = data_of(output)
    return data is not None and data.form in ("document", "python")


def spans_of(output: Output, members: list[Member]) -> list[Span]:
    """Where the values of these members stand in the output."""
    data = data_of(output)
    return data.place([member.span for member in members]) if data and members else []


def dropped_members(output: Output, spans: list[Span]) -> Iterator[Member]:
    """Each outermost value that is dropped or trimmed, also in JSON that stands inside a string."""
    opened = data_of(output)
    whole = data_document(output)
    if not opened or not whole:
        return
    spans = opened.within(spans) or []
    data = whole.data
    waiting = [(whole.root[0], b"")] if data[whole.root[0]] in b"[{" else []
    while waiting:
        opening, parent = waiting.pop()
        for start, value, end in whole.members(opening):
            key = data[start:value].rstrip(b" \t\r\n:") or parent + b"[]"
            first = bisect_right(spans, value, key=lambda span: span[1])  # the first span that reaches into the value
            low, high = spans[first] if first < len(spans) else (end, end)
            if low < end and high < end and data[value] in b"[{":
                waiting.append((value, key))
            elif value < low or high < end:
                yield Member(key, data[value:end], (value, end))


class _Opening(NamedTuple):
    whole: bytes
    stems: dict[bytes, bytes]  # each start of it that has punctuation, with the token that follows
    layout: bytes  # for a row that starts with a word, its first punctuation with the rest blanked; or else empty


def _opening(line: bytes) -> _Opening:
    return _parsed(line[:_WIDTH].translate(ZEROS))


@lru_cache(maxsize=4096)
def _parsed(line: bytes) -> _Opening:
    found = re.findall(_TOKEN, line.lstrip())[:_DEEPEST]
    whole = b" " if line[:1].isspace() else b"^"
    stems = {}
    has_sign = False
    for word, name, sign in [*found, (b"$", b"", b"")]:
        blanked = b"0" if name.startswith(b"0") else b"a0"
        token = word or sign or blanked
        if has_sign:
            stems[whole + b"*"] = b"level" if word.isupper() else token  # however many log levels, another is new
        whole += token + b" "
        has_sign |= bool(sign)
        if word:
            break
    forms = [sign or b"a" for _, _, sign in found[:_LAYOUT]]
    starts_with_word = found and found[0][0]
    is_row = starts_with_word and len(forms) - forms.count(b"a") >= 2
    return _Opening(whole, stems, b"row" + b"".join(forms) if is_row else b"")


@per_output
def _headings(output: Output) -> list[int]:
    """For each line, the nearest one above that is indented less; -1 if there is none."""
    headings = []
    above = [(-1, -1)]  # the depth and index of each line that later ones may stand under
    for index, line in enumerate(output.lines()):
        text = line.lstrip()
        depth = len(line) - len(text)
        while text and above[-1][0] >= depth:
            above.pop()
        headings.append(above[-1][1])
        if text:
            above.append((depth, index))
    return headings


def _under(output: Output, index: int) -> bytes:
    heading = _headings(output)[index]
    return b"under" + _opening(output.line(heading)).whole if heading >= 0 else b""


def _of_member(member: Member) -> set[bytes]:
    return {b"." + member.key, *_contents(member.value, with_keys=member.key.endswith(b"[]"))}


def _of_line(line: bytes) -> set[bytes]:
    return _contents(line, with_keys=line.lstrip()[:1] in (b"{", b"[", b'"'))


def _contents(text: bytes, with_keys: bool) -> set[bytes]:
    """A text's words of failure and, for a record of JSON, its keys. It may go only if all of them were seen."""
    keys = re.findall(rb'"[A-Za-z_]+"(?=\s*:)', text) if with_keys else []
    failures = [b"!" + text[at : at + _STEM].lower() for at in failure_words(text)]
    return {*keys, *failures}


@lru_cache(maxsize=4096)
def _hash(mark: bytes) -> str:
    return f"{crc32(mark):08x}"
