"""Reading folds back. A fold is a sign that stands for text which the reader can see above it.

In a line of text the sign has four uses, and each refers to the line directly above:

    ↑:12: error     before a line number: all that stands before the line number above
    M ↑/cart.py     before a slash: the folder above
    7,↑,shipped     as a whole cell: the same cell above
    a.py:3: ↑       as the last word, after N words: the line above, from word N + 1 on

In JSON it is the key of a note that names the members which are the same in every object at that place.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from extractor_verify.checker import Rejected, Span

SIGN = "↑".encode()
DELIMITERS = b"\t", b"|", b",", b";"
_NUMBER = re.compile(rb"(?:[:(-]| +)\d+[:,)-]")
_FOLDER = re.compile(rb"(?<!\S)[^\s/]*+/")
_PLACE = re.compile(rb"[:(]\d+[:,)]")
_NOTE = re.compile(r"in all (\d+): (.+)")
Path = tuple[str, ...]


class FalseFold(Rejected):
    """A note in JSON is not true of the original."""


def unfolded(above: bytes, line: bytes) -> bytes:
    """The line with the text that each sign stands for. Raises Rejected unless there is exactly one reading."""
    readings = set(_cell_readings(above, line))
    reading = _with_rest(above, _with_start(above, line))
    if SIGN not in reading:
        readings.add(reading)
    if len(readings) != 1:
        shown = line[:100].decode(errors="replace")
        raise Rejected(f"the fold in {shown!r} can be read back in {len(readings)} ways")
    return readings.pop()


def reads_back(above: bytes, folded: bytes, line: bytes) -> bool:
    """Whether `folded`, under the line `above`, stands for `line` and for nothing else."""
    try:
        return SIGN not in line and unfolded(above, folded) == line
    except Rejected:
        return False


def folder_of(line: bytes) -> Span | None:
    """From the first word with a slash to the last slash, leaving out all from a line number on."""
    place = _PLACE.search(line)
    end = place.start() if place else len(line)
    first = _FOLDER.search(line, 0, end)
    return (first.start(), line.rindex(b"/", 0, end)) if first else None


def first_number(line: bytes, like: bytes) -> int:
    """Where the line's first number with the same signs around it as `like` starts, or -1."""
    for number in _NUMBER.finditer(line):
        if number[0][:1] == like[:1] and number[0][-1:] == like[-1:]:
            return number.start()
    return -1


def _with_start(above: bytes, line: bytes) -> bytes:
    """The line with its file or its folder filled in."""
    number = _NUMBER.match(line, len(SIGN)) if line.startswith(SIGN) else None
    if number and (end := first_number(above, number[0])) > 0:
        return above[:end] + line[len(SIGN) :]
    if line.count(SIGN + b"/") == 1 and (folder := folder_of(above)):
        return line.replace(SIGN + b"/", above[folder[0] : folder[1] + 1])
    return line


def _with_rest(above: bytes, line: bytes) -> bytes:
    """The line with its last words filled in."""
    if not line.endswith((b" " + SIGN, b"\t" + SIGN)):
        return line
    start = line.removesuffix(SIGN)
    count = len(start.split())
    words = above.split(None, count)
    return start + words[count] if len(words) > count else line


def _cell_readings(above: bytes, line: bytes) -> Iterator[bytes]:
    for delimiter in DELIMITERS:
        cells, others = line.split(delimiter), above.split(delimiter)
        if len(cells) == len(others) > 1 and cells.count(SIGN) == line.count(SIGN):
            pairs = zip(cells, others, strict=True)
            yield delimiter.join(other if cell == SIGN else cell for cell, other in pairs)


def check_json_folds(originals: list[bytes], results: list[bytes]) -> None:
    """Raise Rejected unless each note in the results is true of the originals. Both are lists of JSON texts."""
    objects: defaultdict[Path, list[dict[str, Any]]] = defaultdict(list)
    for original in originals:
        for path, value in _objects(_parsed(original), ()):
            objects[path].append(value)
    for result in results:
        for path, value in _objects(_parsed(result), ()):
            note = _NOTE.fullmatch(str(value.get(SIGN.decode())))
            if note and not _is_true(int(note[1]), note[2].split(", "), value, objects[path]):
                raise FalseFold(f"the fold {note[0][:100]!r} is not true of the original")


def _is_true(count: int, names: list[str], shown: dict[str, Any], objects: list[dict[str, Any]]) -> bool:
    """A plain name has the value that is shown in every object. `a=b` says that two members are always equal."""
    for name in names:
        name, _, twin = name.partition("=")
        for one in objects:
            source = one if twin else shown
            if name not in one or (twin or name) not in source or one[name] != source[twin or name]:
                return False
    return count == len(objects)


def _objects(value: Any, path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each object with the keys that lead to it, also within JSON that stands in a string."""
    if isinstance(value, str) and value[:1] in ("[", "{"):
        value = _parsed(value.encode(errors="surrogatepass"))
    if isinstance(value, list):
        for item in value:
            yield from _objects(item, (*path, "[]"))
    elif isinstance(value, dict):
        yield path, value
        for key, member in value.items():
            yield from _objects(member, (*path, key))


def _parsed(text: bytes) -> Any:
    """The value, with each number as its spelling, so that 1.0 is not 1 or true. None if it is no JSON."""
    try:
        spelled = str.encode
        return json.loads(text.decode(errors="surrogateescape"), parse_int=spelled, parse_float=spelled)
    except (ValueError, RecursionError):
        return None
