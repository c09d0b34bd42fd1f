"""How well each record matches a goal, and whether the goal plainly names what it wants."""

import math
import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from extractor.core.options import Options
from extractor.engine.arrays import Floats, Indexes
from extractor.engine.readers.document import Source
from extractor.engine.records import Records
from extractor.engine.terms import LONGEST_GOAL, QUOTED, occurrences, stem, terms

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
_QUESTION = r"(?i)(?:what|which|when|where|who|how|why|is|are|do|does|did|has|have|can|was|were|find|show)\b"
_KEYWORDS, _LONGEST_QUESTION = 3, 30  # guess: words of a goal that is a search, and of one that is not yet a task
_RARE = 0.25  # guess: a term in a larger share of the nodes singles out none of them
_FEW = 20  # guess: in no more nodes than this, a word brings them all
_RECORD = 250  # guess: tokens of a record whose words count together
_PART = 1200  # guess: tokens of a definition or a section whose words count together
_QUOTATION = 15  # guess: bytes of a line that would not be in the goal by chance
_REACH = 12  # guess: lines over which a match speaks for its neighbours


class Matches:
    """Where the terms of the reader's goal, or else of the conversation, occur in a tree."""

    def __init__(self, records: Records, options: Options) -> None:
        self.records, self.options = records, options
        self.words = (options.goal or options.context.text)[:LONGEST_GOAL].strip()
        self.weights = terms(self.words) if self.words else {}
        if not isinstance(records, Source):  # in code, "error" or "query" may well be the subject
            self.weights = {term: weight for term, weight in self.weights.items() if term not in task_words()}
        found = occurrences(records.text, list(self.weights))
        self.nodes = {term: np.unique(records.nodes_at(offsets)) for term, offsets in found.items()}
        few = max(3, _RARE * len(records))
        self.rare = {term: nodes for term, nodes in self.nodes.items() if len(nodes) <= few}

    def narrows(self) -> bool:
        """Whether the goal is a search for something that the output has in a few places, and not a whole task."""
        goal = self.options.goal.strip()
        words = goal.split()
        if not goal or not self.rare or "\n" in goal or len(words) > _LONGEST_QUESTION or re.search(r"[.?!] \w", goal):
            return False
        if len(words) <= _KEYWORDS:
            return bool(self.rare.keys() - task_words())
        names = self.rare.keys() & _names(goal) - _names(self.options.call.command)
        if not set(_BROAD.split()).isdisjoint(re.findall(r"\w+", goal.lower())):
            names = {name for name in names if not name.isdigit() and not name.isalpha()}
        return bool(names) and (self.options.call.is_shell or bool(re.match(_QUESTION, goal)))

    def scores(self) -> Floats:
        """From 0 to 1 for each node. Each rare term gives its own best nodes a high score."""
        if isinstance(self.records, Source):
            return _in_document(self.records, self)
        own = np.zeros(len(self.records), np.float32)
        together = np.zeros(len(self.records), np.float32)
        if not self.rare:
            return own
        record = _outermost(self.records, _RECORD)
        names = _names(self.words)
        for term, nodes in self.nodes.items():
            weight = self._weight(term) * (2 if term in names else 1)
            own[nodes] += weight
            together[np.unique(record[nodes])] += weight
        total = own + together[record] * (own > 0)
        scores = np.zeros(len(self.records), np.float32)
        for term, nodes in self.rare.items():
            nearness = total[nodes] / total[nodes].max()
            strength = total[nodes].max() / total.max()
            is_part = any(term in name and term != name for name in names & self.rare.keys())
            if term in names or (len(nodes) <= _FEW and not is_part and "\n" not in self.words):
                strength = 1 if term in names else max(strength, 0.8)
                nearness = np.maximum(nearness, 0.9 if len(nodes) <= _FEW else 0)
            scores[nodes] = np.maximum(scores[nodes], (nearness * strength) ** 3)
        return scores

    def _weight(self, term: str) -> float:
        return self.weights[term] * math.log((len(self.records) + 1) / (len(self.nodes[term]) + 0.5))


def _in_document(records: Source, matches: Matches) -> Floats:
    """A passage is judged by the words of its definition or section, by that one's name, and by its neighbours."""
    count = len(records)
    part = _parts(records)
    worth = np.where(records.is_comment, 0.5, 1)
    sizes = np.bincount(part, worth, count)
    damping = 0.9 * (0.15 + 0.85 * sizes / sizes[sizes > 0].mean())
    by_part, by_line, by_name = np.zeros((3, count))
    for term, nodes in matches.nodes.items():
        hits = np.bincount(part[nodes], worth[nodes], count)
        weight = matches.weights[term] ** 1.5 * math.log(1 + np.count_nonzero(sizes) / (np.count_nonzero(hits) + 0.5))
        by_part += weight * hits / (hits + damping)
        by_line[nodes] += weight * worth[nodes] / math.sqrt(len(nodes))
        titles = nodes[records.is_definition[nodes]]
        by_name[titles] += weight / math.sqrt(max(len(titles), 1))
    quotations = {line.strip() for line in matches.words.encode(errors="ignore").split(b"\n")}
    quoted = np.zeros(count)
    for quotation in quotations:
        if len(quotation) > _QUOTATION and (offset := records.text.find(quotation)) >= 0:
            quoted[records.nodes_at(np.array([offset]))] = 1
    named = records.inherited(_scaled(by_name), np.add)
    score = _scaled(by_part)[part] + named + 1.5 * _spread(by_line) + 1.3 * _spread(quoted)
    score += np.bincount(part, quoted, count).clip(0, 1)[part]
    score *= np.where(records.is_comment, 0.75, 1)
    return np.asarray(_scaled(score) ** 3, np.float32)


def _parts(records: Source) -> Indexes:
    """For each line, the nearest definition or title above it, or itself if that heads too much."""
    heads = np.where(records.is_definition & (records.size <= _PART), np.arange(len(records)), 0)
    part = records.inherited(heads, np.maximum)
    return np.where(part > 0, part, _outermost(records, _RECORD))


def _outermost(records: Records, tokens: int) -> Indexes:
    """For each node, the outermost record around it that is no larger than this, or itself."""
    nodes = np.arange(len(records))
    from_end = np.where(records.size <= tokens, len(records) - nodes, 0)
    outermost = records.inherited(from_end, np.maximum)
    return np.where(outermost > 0, len(records) - outermost, nodes)


def _spread(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    fading = 1 / (1 + np.abs(np.arange(-_REACH, _REACH + 1)) / 3)
    return _scaled(np.convolve(scores, fading)[_REACH:-_REACH])


def _scaled(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return scores / (float(scores.max()) or 1)


@cache
def task_words() -> frozenset[str]:
    words = f"{_GENERIC} {_BROAD}".split()
    return frozenset(stem(word + ending) for word in words for ending in ("", "s", "es", "ed", "ing"))


def _names(goal: str) -> set[str]:
    """The terms that the goal quotes, or writes as identifiers, numbers or proper names."""
    names = [name.lower().rstrip("./:-") for name in re.findall(_IDENTIFIER, goal)]
    names += [letters.lower() for letters in re.findall(r"[A-Z]{3,}", goal)]  # the SSL in OpenSSL
    quotations = ["".join(groups).lower().strip() for groups in re.findall(QUOTED, goal)]
    return {*names, *map(stem, names), *quotations}
