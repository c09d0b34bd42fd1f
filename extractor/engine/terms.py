"""The terms of a goal, be it three words or a whole bug report, and where they occur in a text."""

import json
import math
import re
from collections import Counter
from itertools import chain, pairwise

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from extractor.engine.arrays import Indexes

LONGEST_GOAL, _MOST_TERMS = 20_000, 400  # limit: characters and terms of a goal that are read
_BLOCK = 1 << 18  # limit: bytes that are searched at once
_SPACELESS = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7a3"  # and Hangul, whose words take on particles
_RUNS = f"[{_SPACELESS}]+"
_WORDS = r"\w+(?:[-./:]\w+)*"
_PARTS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z0-9]+"
_IDENTIFIER = r"\b\w*(?:\d|_|[a-z][A-Z]|[A-Z]{2}|\w[-./:]\w)[\w./:-]*|(?<=[\w,] )[A-Z]\w+|(?<=--)\w+"
_QUOTED = r"`([^`\n]{2,80})`|\"([^\"\n]{3,80})\"|(?<!\w)'([^'\n]{3,80})'"
_ENDING = r"(?<=\w{4})(?:ations?|ions?|ings?|ures?|ies|ied|e[ds]?|ly|y)$|(?<=\w\w[^\Ws])s$"
_COMMON = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does doing
    don each for from had has have here how i if in into is it its just like me more my no not of on one only or other
    our out please see seems she should show so some such tell than that the their them then there these they this those
    to too up us use used using very want was we were what when where which while who why will with would you your
    """.split()  # noqa: SIM905
)
_LOWER, _UPPER, _DIGIT = 1, 2, 3
_CLASS = np.array([c.islower() + 2 * c.isupper() + 3 * c.isdigit() for c in map(bytes, zip(range(256)))], np.uint8)


def terms(goal: str) -> dict[str, float]:
    """What to look for, in lower case, with weights. Names, quotations and the first line count most."""
    goal = goal[:LONGEST_GOAL].encode(errors="ignore").decode().strip()
    weights = _terms(goal)
    title = goal.partition("\n")[0][:300]
    for term in _terms(title):
        weights[term] = weights.get(term, 1) * 2
    for first, second in pairwise(re.findall(r"[a-z]+", title.lower())):  # a phrase, or a name written apart
        if first not in _COMMON and second not in _COMMON:
            for joint in ("", "_", " "):
                weights.setdefault(first + joint + stem(second), 2)
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:_MOST_TERMS])


def names_in(goal: str) -> set[str]:
    """The terms that the goal quotes, or writes as identifiers, numbers or proper names."""
    names = [name.lower().rstrip("./:-") for name in re.findall(_IDENTIFIER, goal)]
    names += [letters.lower() for letters in re.findall(r"[A-Z]{3,}", goal)]  # the SSL in OpenSSL
    return {*names, *map(stem, names), *_quotations(goal)}


def _quotations(text: str) -> list[str]:
    return ["".join(groups).lower().strip() for groups in re.findall(_QUOTED, text)]


def name_parts(name: str) -> list[str]:
    """`parseHTTPHeader` and `parse_http_header` both give parse, http, header."""
    return [part for part in map(str.lower, re.findall(_PARTS, name)) if part not in _COMMON]


def stem(word: str) -> str:
    """The start that a word shares with its other forms."""
    if word.isascii():
        return re.sub(_ENDING, "", word)
    return word[: max(4, len(word) - 2)] if word.isalpha() else word


def occurrences(text: bytes, sought: list[str]) -> dict[str, Indexes]:
    """The offsets of each term in the text. A short term must start a word or a part of a name."""
    forms = [(term, form) for term in sought for form in _forms(term)]
    if not forms:
        return {}
    found: dict[str, list[Indexes]] = {}
    searcher = BytesAhoCorasick([form for _, form in forms])
    for start in range(0, len(text), _BLOCK):
        for number, offsets in _hits(searcher, text, start):
            found.setdefault(forms[number][0], []).append(offsets)
    return {term: np.concatenate(offsets) for term, offsets in found.items()}


def _terms(text: str) -> dict[str, float]:
    found: list[tuple[str, float]] = []
    for run in re.findall(_RUNS, text):
        found += [(run[at : at + 2], 1) for at in range(max(1, len(run) - 1))]
    for name in re.findall(_WORDS, re.sub(_RUNS, " ", text)):
        words = re.findall(r"\w+", name)
        if len(words) > 1:
            found.append((name.lower(), 2))
        for word in words:
            parts = re.findall(_PARTS, word)
            if parts != [word]:
                found.append((word.lower(), 2 if parts else 1))
            weight = 1 if parts == [word] else 0.5
            found += [(stem(part), weight) for part in name_parts(word)]
    found += [(quotation, 2) for quotation in _quotations(text)]
    counts = Counter(term for term, _ in found)
    strongest = dict(sorted(found, key=lambda item: item[1]))
    return {
        term: strongest[term] * (1 + math.log(count) / 2)
        for term, count in counts.items()
        if 1 < len(term.encode()) <= 200 and term not in _COMMON
    }


def _forms(term: str) -> list[bytes]:
    """Only ASCII is folded in the output, so other scripts are looked for in each case, and as JSON escapes them."""
    cases = term, term.upper(), term.capitalize()
    escaped = () if term.isascii() else (json.dumps(case)[1:-1] for case in cases)
    return sorted({form.encode().lower() for form in (*cases, *escaped)})


def _hits(searcher: BytesAhoCorasick, text: bytes, start: int) -> list[tuple[int, Indexes]]:
    """For each pattern that starts in one block of the text, the offsets at which it starts a word."""
    block = (text[start - 1 : start] or b" ") + text[start : start + _BLOCK + 256] + b" "
    matches = searcher.find_matches_as_indexes(block.lower(), overlapping=True)
    if not matches:
        return []
    numbers, starts, ends = np.fromiter(chain.from_iterable(matches), np.intp).reshape(-1, 3).T
    view = np.frombuffer(block, np.uint8)
    before, first, second, last, after = (_CLASS[view[at]] for at in (starts - 1, starts, starts + 1, ends - 1, ends))
    opens = (before != first) & ((before != _UPPER) | (first != _LOWER)) | (first == 0)
    opens |= (first == _UPPER) & (second == _LOWER) | (first != _DIGIT) & (ends - starts > 5)
    # A long word may go on, into another of its forms. A short one or a number may not, but for a plural.
    closes = (after != last) & ((last != _UPPER) | (after != _LOWER)) | (last == 0)
    closes |= (last != _DIGIT) & ((ends - starts > 3) | (view[ends] == ord("s")))
    # A library's name follows "lib", and a number does not start after a decimal point.
    opens |= (view.take(np.add.outer(starts, np.arange(-3, 0)), mode="clip") == list(b"lib")).all(1)
    opens &= (first != _DIGIT) | (view[starts - 1] != ord(".")) | (_CLASS[view[starts - 2]] != _DIGIT)
    good = opens & closes & (starts > 0) & (starts <= _BLOCK)
    numbers, offsets = numbers[good], starts[good] + np.intp(start - 1)
    order = numbers.argsort(kind="stable")
    distinct, firsts = np.unique(numbers[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(offsets[order], firsts[1:]), strict=False))
