"""How well each line of an output matches a goal, be it three words or a whole bug report."""

import json
import math
import re
from collections import Counter
from collections.abc import Set
from functools import cache
from itertools import chain, pairwise

import numpy as np
from ahocorasick_rs import BytesAhoCorasick
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.output import Output

_LONGEST_GOAL, _MOST_TERMS = 20_000, 400  # limit: characters and terms of a goal that are read
_MOST_HITS = 200_000  # limit: a term with more hits says little, and is no longer looked for
_BLOCK = 1 << 18  # limit: bytes that are searched at once
_SPACELESS = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7a3"  # and Hangul, whose words take on particles
_RUNS = f"[{_SPACELESS}]+"
_WORDS = r"\w+(?:[-./:]\w+)*"
_PARTS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z0-9]+"
_QUOTED = r"`([^`\n]{2,80})`|\"([^\"\n]{3,80})\"|(?<!\w)'([^'\n]{3,80})'"
_ENDING = r"(?<=\w{4})(?:ations?|ions?|ings?|ures?|ies|ied|e[ds]?|ly|y)$|(?<=\w\w[^\Ws])s$"
_COMMON = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does doing
    don each for from had has have here how i if in into is it its just like me more my no not of on one only or other
    our out please see seems she should show so some such tell than that the their them then there these they this those
    to too up us use used using very want was we were what when where which while who why will with would you your
    """.split()  # noqa: SIM905
)
# Words of a task that fit any output, and words that ask for all of it to be weighed.
_GENERIC = """
    add analyse analyze answer anything apply bad behavior behaviour broken bug build cause change check code
    command compile content correct cover current data debug depend dependency describe detail diff document done
    end error everything explain fail failure file find finding fine fix get give go going good happen help
    important information install interesting investigate issue know let line lint log look make matter mean model
    need next now ok okay option output package page pass plan problem project query read relevant report result
    return review right run safe say script setting slow something state status still succeed success sure system
    take task tell test thing think time train try type understand version warning way went work wrong"""
_BROAD = """
    all average best biggest compare count each every everything fastest fewest highest largest latest layout least
    list longest lowest many most newest oldest outline overall overview slowest smallest structure summarise
    summarize summary top total trend whole worst"""
_IDENTIFIER = r"\b\w*(?:\d|_|[a-z][A-Z]|[A-Z]{2}|\w[-./:]\w)[\w./:-]*|(?<=[\w,] )[A-Z]\w+"
_SUBJECT = r"[A-Z]{3,}|(?<= of )\w+(?=\?$)|(?<= for )\w+(?=\?$)"  # the SSL in OpenSSL; what a question ends with
_RARE = 0.25  # guess: a term in a larger share of the lines singles out none of them
_FEW = 20  # guess: in no more lines than this, a plain word counts as a name does, and a name brings all
_FOUND = 0.5  # guess: the share of a goal's plain words that an output must hold to be about them
_NEAR_BEST = 0.6  # guess: the share of the best line's score that another needs
_LOWER, _UPPER, _DIGIT = 1, 2, 3
_CLASS = np.array([c.islower() + 2 * c.isupper() + 3 * c.isdigit() for c in map(bytes, zip(range(256)))], np.uint8)


def relevance(output: Output, goal: str) -> NDArray[np.float32]:
    """One score a line in 0..1: the weight of the goal's terms in it, rare terms counting most. 0 is no match."""
    weights = terms(goal)
    scores = _scores(len(output), lines_with(output, list(weights)), weights)
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores


def singled_out(output: Output, goal: str, strict: bool = True, every: bool = False) -> list[int]:
    """The lines that a goal is about, the best first. Empty for a generic goal, such as "Fix the errors".

    Each name or rare word brings its own best lines, so a question about two things gets both. Unless `strict`,
    any rare word will do, however much of the goal the output lacks. With `every`, no line that has one is left out.
    """
    goal = goal[:_LONGEST_GOAL].strip()
    weights = {term: weight for term, weight in terms(goal).items() if term not in _task_words()}
    found = lines_with(output, list(weights))
    rare = {term: lines for term, lines in found.items() if len(lines) <= max(3, _RARE * len(output))}
    names = rare.keys() & _names(goal)
    if not rare or (strict and not _is_about(goal, found.keys(), names)):
        return []
    scores = _scores(len(output), found, {term: weights[term] * (1 + (term in names)) for term in found})
    leads = [lines for term, lines in rare.items() if term in names or (len(lines) <= _FEW and "\n" not in goal)]
    groups = [np.concatenate(list(rare.values())), *leads]
    best = [lines[scores[lines] >= _NEAR_BEST * (not every) * scores[lines].max()] for lines in groups]
    chosen = np.unique(np.concatenate([*best, *(rare[name] for name in names if len(rare[name]) <= _FEW)]))
    return list(chosen[np.argsort(-scores[chosen], kind="stable")].tolist())


def wanted(job: Job) -> list[int]:
    """The lines that a selection takes first, the best first: those of the goal, or else of the conversation."""
    words = job.options.goal or job.options.context.text
    return singled_out(job.output, words, strict=False) if words else []


def terms(goal: str) -> dict[str, float]:
    """What to look for, in lower case, with weights. Names, quotations and the first line count most."""
    goal = goal[:_LONGEST_GOAL].encode(errors="ignore").decode().strip()
    weights = _terms(goal)
    title = goal.partition("\n")[0][:300]
    for term in _terms(title):
        weights[term] = weights.get(term, 1) * 2
    for first, second in pairwise(re.findall(r"[a-z]+", title.lower())):  # a phrase, or a name written apart
        if first not in _COMMON and second not in _COMMON:
            for joint in ("", "_", " "):
                weights.setdefault(first + joint + stem(second), 2)
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:_MOST_TERMS])


def name_parts(name: str) -> list[str]:
    """`parseHTTPHeader` and `parse_http_header` both give parse, http, header."""
    return [part for part in map(str.lower, re.findall(_PARTS, name)) if part not in _COMMON]


def stem(word: str) -> str:
    """The start that a word shares with its other forms."""
    if word.isascii():
        return re.sub(_ENDING, "", word)
    return word[: max(4, len(word) - 2)] if word.isalpha() else word


def lines_with(output: Output, sought: list[str]) -> dict[str, NDArray[np.int32]]:
    """The lines that hold each term; a short one must start a word or a part of a name. Absent terms are left out."""
    found: dict[str, list[NDArray[np.int32]]] = {term: [] for term in sought}
    counts: Counter[str] = Counter()
    forms: list[tuple[str, bytes]] = []
    for start in range(0, len(output.text), _BLOCK):
        if not start or any(counts[term] > _MOST_HITS for term, _ in forms):
            forms = [(term, form) for term in sought if counts[term] <= _MOST_HITS for form in _forms(term)]
            if not forms:
                break
            searcher = BytesAhoCorasick([form for _, form in forms])
        for number, offsets in _hits(searcher, output.text, start):
            term = forms[number][0]
            counts[term] += len(offsets)
            found[term].append((output.starts.searchsorted(offsets, "right") - 1).astype(np.int32))
    return {term: np.unique(np.concatenate(lines)) for term, lines in found.items() if 0 < counts[term] <= _MOST_HITS}


def _scores(count: int, found: dict[str, NDArray[np.int32]], weights: dict[str, float]) -> NDArray[np.float32]:
    """For each of `count` lines, the weight of the terms in it. A term counts less the more lines have it."""
    scores = np.zeros(count, np.float32)
    for term, lines in found.items():
        scores[lines] += weights[term] * math.log((count + 1) / (len(lines) + 0.5))
    return scores


@cache
def _task_words() -> frozenset[str]:
    return frozenset(
        stem(word + ending) for word in f"{_GENERIC} {_BROAD}".split() for ending in ("", "s", "es", "ed", "ing")
    )


def _names(goal: str) -> set[str]:
    """The terms that the goal quotes, or writes as identifiers, numbers or proper names."""
    names = [name.lower().rstrip("./:-") for pattern in (_IDENTIFIER, _SUBJECT) for name in re.findall(pattern, goal)]
    return {*names, *map(stem, names), *("".join(groups).lower().strip() for groups in re.findall(_QUOTED, goal))}


def _is_about(goal: str, found: Set[str], names: Set[str]) -> bool:
    """Whether the goal asks for something in particular, and the output speaks of it."""
    if "\n" not in goal and not set(_BROAD.split()).isdisjoint(re.findall(r"\w+", goal.lower())):
        return not all(map(str.isdigit, names))  # "the 50 best" names nothing
    plain = _terms(goal).keys() - _task_words()
    return bool(names) or len(plain & found) >= min(_FOUND * len(plain), 3) > 0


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
    found += [("".join(groups).lower().strip(), 2) for groups in re.findall(_QUOTED, text)]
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


def _hits(searcher: BytesAhoCorasick, text: bytes, start: int) -> list[tuple[int, NDArray[np.int32]]]:
    """For each pattern that starts in one block of the text, the offsets at which it starts a word."""
    block = (text[start - 1 : start] or b" ") + text[start : start + _BLOCK + 256] + b" "
    matches = searcher.find_matches_as_indexes(block.lower(), overlapping=True)
    if not matches:
        return []
    numbers, starts, ends = np.fromiter(chain.from_iterable(matches), np.int32).reshape(-1, 3).T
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
    numbers, offsets = numbers[good], starts[good] + np.int32(start - 1)
    order = numbers.argsort(kind="stable")
    distinct, firsts = np.unique(numbers[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(offsets[order], firsts[1:]), strict=False))
