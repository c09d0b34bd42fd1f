"""Folding: cuts within lines that lose nothing, because the reader finds the same text just above.

`…/` is the folder of the line above and `…:` its file. Any other `…` is the same fields as above or, beside a
rule's code, the message that the code last had. Spaces stay: a run of them costs one token, as a marker does.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice, starmap

from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.kinds.spans import whole_lines, without
from extractor_verify import Span, cut_fault, merged

_LONGEST = 1000  # guess: bytes of a line that is still part of a list
_LEAST_ALIKE = 3  # guess: fewer alike lines are a pair to compare, such as expected and actual
_LEAST_PATH, _LEAST_TEXT = 3, 6  # guess: tokens that a cut must remove to be worth a look at the line above
_REMEMBERED = 2048  # guess: pairs of lines, as each try at a selection folds much the same ones
_LEAST_WORDS = 3  # guess: fewer words are a value, not a message

_NAME = rb"[\w.@+~\x80-\xff-]"
_CONTEXT = rb"%s{0,99}?\.\w++(?=-\d+-)" % _NAME  # a file's name in a line of context, as grep prints it
_PATH = rb"(?<![^\s(\['\"=,])(?:\w+:(?=[/\\]))?((?:%s*+[/\\])*+)(%s|%s*+)" % (_NAME, _CONTEXT, _NAME)
_PLACE = rb"(?:\S*?[:(]| +)\d+(?:[:,]\d+)*\)?:?\s+"
_CODE = rb"\b[A-Z]{1,5}\d{3,5}\b|\[[\w./@=-]{4,}\]$|\([a-z][\w/-]*-[\w-]+\)$|(?<=  )[a-z@][\w/-]+$"
_BORDER = rb"[:\]|] +|\t+|  +| - "
_WORD = rb"(?<!\S)[^\W\d]{2,}(?!\S)"
_PADDING = rb"([^\w\s\x80-\xff]|\xe2[\x94-\x96][\x80-\xbf])\1{15,}"
_compiled: Callable[[bytes], re.Pattern[bytes]] = cache(re.compile)


def folded(output: Output, wanted: list[Span]) -> list[Span]:
    """The wanted spans, less what each whole line shares with the text shown above it."""
    lines = [index for index in whole_lines(output, wanted) if len(output.line(index)) < _LONGEST]
    unfolded = without(wanted, output.spans(lines))
    spans, known = list(unfolded), defaultdict[int, dict[bytes, bytes]](dict)
    for stretch in starmap(range, merged((index, index + 1) for index in lines)):
        # A long or clipped line may give a code another message, so those above it no longer count.
        messages = known[bisect_left(unfolded, (output.starts.item(stretch.start), 0))]
        texts = [output.line(index) for index in stretch]
        shared = [[], *map(_shared, texts, texts[1:])]
        for at, (index, text) in enumerate(zip(stretch, texts, strict=True)):
            in_list = sum(map(bool, shared[max(at - 1, 0) : at + 2])) >= _LEAST_ALIKE - 1
            coded = _coded_message(text, messages)
            cuts = [cut for cut in shared[at] if in_list and (coded is None or cut[1] < len(text))]
            spans += _around(output, index, text, [*cuts, *(coded or ()), *_padding(text)])
    return merged(spans)


@lru_cache(_REMEMBERED)
def _shared(above: bytes, line: bytes) -> list[Span]:
    """Where the line has the leading fields, the path and the closing message of the line above."""
    if not above or not line or above == line:
        return []
    cuts = [_lead(above, line), _path(above, line), _message(above, line)]
    return [cut for cut in cuts if cut]


def _common_start(first: bytes, second: bytes) -> bytes:
    size = min(len(first), len(second))
    differing = int.from_bytes(first[:size]) ^ int.from_bytes(second[:size])
    return first[: size - (differing.bit_length() + 7) // 8]


def _lead(above: bytes, line: bytes) -> Span | None:
    """Whole fields with which both lines start, such as a job's name. A path and a place are left to `_path`."""
    same, start = _common_start(above, line), len(line) - len(line.lstrip())
    ends = [border.end() for border in _compiled(_BORDER).finditer(same, start)]
    if not ends or _compiled(_PLACE).match(line) or estimate(line[start : ends[-1]]) < _LEAST_TEXT:
        return None
    return start, len(line[: ends[-1]].rstrip())


def _path(above: bytes, line: bytes) -> Span | None:
    """The whole file or the whole folder of the line above. With a part of one, the reader could not tell which."""
    before, path = _first_path(above), _first_path(line)
    if not before or not path:
        return None
    start = path.start()
    if path[0] == before[0] and line[path.end() : path.end() + 1] in (b":", b"(", b"-"):
        end = path.end()
    elif before[1] and line.startswith(above[before.start() : before.end(1)], start):
        end = start + before.end(1) - before.start() - 1
    else:
        return None
    return (start, end) if estimate(line[start:end]) >= _LEAST_PATH else None


@lru_cache(2)  # each line is compared with the one above and the one below
def _first_path(line: bytes) -> re.Match[bytes] | None:
    """The first name with a folder, or a file's name that starts the line."""
    for path in islice(_compiled(_PATH).finditer(line), None if b"/" in line or b"\\" in line else 1):
        if len(path[1]) > 1 or (not path.start() and b"." in path[2] and line[path.end() : path.end() + 1] in b":("):
            return path
    return None


def _message(above: bytes, line: bytes) -> Span | None:
    """Whole fields with which both lines end, if they are words and not values."""
    same = len(line) - len(_common_start(above[::-1], line[::-1]))
    border = _compiled(_BORDER).search(line, max(same, len(line) - len(line.lstrip()) + 1))
    message = line[border.end() :] if border else b""
    if len(_compiled(_WORD).findall(message)) < _LEAST_WORDS or estimate(message) < _LEAST_TEXT:
        return None
    return len(line) - len(message), len(line)


def _coded_message(line: bytes, messages: dict[bytes, bytes]) -> list[Span] | None:
    """A finding's message, less its code, if that code last had the same one. None for a line with no code."""
    place = _compiled(_PLACE).match(line)
    code = place and _compiled(_CODE).search(line, place.end())
    if not place or not code:
        return None
    message = b" ".join(line[place.end() :].split())
    known, messages[code[0]] = messages.get(code[0]), message
    sides = (
        (place.end(), len(line[: code.start()].rstrip())),
        (len(line) - len(line[code.end() :].lstrip(b": ")), len(line)),
    )
    return [(start, end) for start, end in sides if known == message and estimate(line[start:end]) >= _LEAST_TEXT]


def _padding(line: bytes) -> Iterator[Span]:
    """All but the start of a rule or a bar that is drawn with one character."""
    for run in _compiled(_PADDING).finditer(line):
        start = run.start() + 3 * len(run[1])
        if estimate(line[start : run.end()]) >= _LEAST_TEXT:
            yield start, run.end()


def _around(output: Output, index: int, line: bytes, cuts: list[Span]) -> list[Span]:
    """The spans of one line without those of the cuts that the proof allows. Something of it always stays."""
    cuts = [(start, end) for start, end in merged(cuts) if b"\x1b" not in line and not cut_fault(line, start, end)]
    origin = output.starts.item(index)
    kept = without([(0, output.starts.item(index + 1) - origin)], cuts)
    if not any(line[start:end].strip() for start, end in kept):
        return output.spans([index])
    return [(origin + start, origin + end) for start, end in kept]
