"""The terms of a goal, be it three words or a whole bug report, and where they occur in a text."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
from ahocorasick_rs import BytesAhoCorasick
from numpy.typing import NDArray

from extractor.engine.arrays import Indexes, Mask

LONGEST_GOAL = 20_000  # limit: characters of a goal that are read
_MOST_TERMS = 400  # limit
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
_CLASS = np.zeros(256, np.uint8)  # of each byte; 0 is none of those
for _sort, _members in enumerate([ascii_lowercase, ascii_uppercase, digits], _LOWER):
    _CLASS[list(_members.encode())] = _sort


def terms(goal: str) -> dict[str, float]:
    """What to look for, in lower case, with weights. Names, quotations and the first line count most."""
    goal = goal[:LONGEST_GOAL].encode(errors="ignore").decode().strip()
    weights = _terms(goal)
    title = goal.partition("\n")[0][:300]
    for term in _terms(title):
        weights[term] = weights.get(term, 1) * 2
    for pair in pairwise(re.findall(r"[a-z]+", title.lower())):  # a phrase, or a name written apart
        if _COMMON.isdisjoint(pair):
            for joint in ("", "_", " "):
                weights.setdefault(pair[0] + joint + stem(pair[1]), 2)
    return dict(Counter(weights).most_common(_MOST_TERMS))


def names_in(goal: str) -> set[str]:
    """The terms that the goal quotes, or writes as identifiers, numbers or proper names."""
    capitals = re.findall(r"[A-Z]{3,}", goal)  # the SSL in OpenSSL
    names = [name.lower().rstrip("./:-") for name in re.findall(_IDENTIFIER, goal) + capitals]
    return {*names, *map(stem, names), *_quotations(goal)}


def _quotations(text: str) -> list[str]:
    return ["".join(groups).lower().strip() for groups in re.findall(_QUOTED, text)]


def stem(word: str) -> str:
    """The start that a word shares with its other forms."""
    if word.isascii():
        return re.sub(_ENDING, "", word)
    return word[: max(4, len(word) - 2)] if word.isalpha() else word


def occurrences(text: bytes, sought: list[str]) -> dict[str, Indexes]:
    """The offsets of each term in the text. A short term must start a word or a part of a name."""
    term_of = {form: term for term in sought for form in _forms(term)}
    if not term_of:
        return {}
    owners = list(term_of.values())
    searcher = BytesAhoCorasick(term_of)
    found: dict[str, list[Indexes]] = {}
    for start in range(0, len(text), _BLOCK):
        numbers, offsets = _hits(searcher, text, start)
        for number in set(numbers.tolist()):
            found.setdefault(owners[number], []).append(offsets[numbers == number])
    return {term: np.concatenate(offsets) for term, offsets in found.items()}


def _terms(text: str) -> dict[str, float]:
    """Each term's weight: the highest that it has anywhere, and a little more if it is repeated."""
    found: dict[str, list[float]] = {}
    for term, weight in _weighted_words(text):
        if 1 < len(term.encode()) <= 200 and term not in _COMMON:
            found.setdefault(term, []).append(weight)
    return {term: max(weights) * (1 + math.log(len(weights)) / 2) for term, weights in found.items()}


def _weighted_words(text: str) -> Iterator[tuple[str, float]]:
    """Quotations and whole names count 2, plain words 1, and the parts of a name a half."""
    for quotation in _quotations(text):
        yield quotation, 2
    for run in re.findall(_RUNS, text):  # in a script without spaces, any two characters may be a word
        for at in range(max(1, len(run) - 1)):
            yield run[at : at + 2], 1
    for name in re.findall(_WORDS, re.sub(_RUNS, " ", text)):
        words = re.findall(r"\w+", name)
        if len(words) > 1:
            yield name.lower(), 2
        for word in words:
            parts = re.findall(_PARTS, word)
            is_plain = parts == [word]
            if not is_plain:
                yield word.lower(), 2 if parts else 1
            for part in map(str.lower, parts):
                if part not in _COMMON:
                    yield stem(part), 1 if is_plain else 0.5


def _forms(term: str) -> list[bytes]:
    """Only ASCII is folded in the output, so other scripts are looked for in each case, and as JSON escapes them."""
    forms = [term, term.upper(), term.capitalize()]
    if not term.isascii():
        forms += [json.dumps(form)[1:-1] for form in forms]
    return [form.encode().lower() for form in forms]


def _hits(searcher: BytesAhoCorasick, text: bytes, start: int) -> tuple[Indexes, Indexes]:
    """The patterns that occur as words in one block of the text, and the offset of each."""
    before = text[start - 1 : start] or b" "
    block = before + text[start : start + _BLOCK + 256] + b" "
    matches = searcher.find_matches_as_indexes(block.lower(), overlapping=True)
    flat = np.fromiter(chain.from_iterable(matches), np.intp)
    numbers, starts, ends = flat.reshape(-1, 3).T
    view = np.frombuffer(block, np.uint8)
    is_good = (starts > 0) & (starts <= _BLOCK)
    is_good &= _opens_word(view, starts, ends)
    is_good &= _closes_word(view, starts, ends)
    return numbers[is_good], starts[is_good] + start - 1


def _opens_word(view: NDArray[np.uint8], starts: Indexes, ends: Indexes) -> Mask:
    """Which matches start a word or a part of a name. A long word may start anywhere, and any may follow "lib"."""
    first = _CLASS[view[starts]]
    opens = _is_edge(view, starts)
    opens |= (first == _UPPER) & (_CLASS[view[starts + 1]] == _LOWER)
    opens |= (first != _DIGIT) & (ends - starts > 5)
    preceding = view.take(np.add.outer(starts, [-3, -2, -1]), mode="clip")
    opens |= (preceding == list(b"lib")).all(1)
    follows_point = (preceding[:, 2] == ord(".")) & (_CLASS[preceding[:, 1]] == _DIGIT)
    opens[follows_point & (first == _DIGIT)] = False  # these are decimals
    return opens


def _closes_word(view: NDArray[np.uint8], starts: Indexes, ends: Indexes) -> Mask:
    """Which matches end a word. A long word may go on into another of its forms, and a short one into a plural."""
    may_go_on = (ends - starts > 3) | (view[ends] == ord("s"))
    may_go_on &= _CLASS[view[ends - 1]] != _DIGIT
    closes: Mask = _is_edge(view, ends) | may_go_on
    return closes


def _is_edge(view: NDArray[np.uint8], offsets: Indexes) -> Mask:
    """At which offsets one word, number or part of a name gives way to another."""
    before = _CLASS[view[offsets - 1]]
    after = _CLASS[view[offsets]]
    is_edge: Mask = (before != after) | (after == 0)
    is_edge[(before == _UPPER) & (after == _LOWER)] = False
    return is_edge
