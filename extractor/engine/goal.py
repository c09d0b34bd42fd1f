"""How well each record matches a goal, and whether the goal plainly names what it wants."""

import math
import re
from functools import cache, cached_property

import numpy as np

from extractor.core.options import Options
from extractor.engine import passages
from extractor.engine.arrays import Floats, Indexes, Mask, marking
from extractor.engine.readers.document import Source
from extractor.engine.records import Records
from extractor.engine.terms import LONGEST_GOAL, names_in, occurrences, stem, terms

# Words of a task that fit any output.
_GENERIC = """
    add analyse analyze answer anything apply bad behavior behaviour broken bug build cause change check code
    command compile content correct cover current data debug depend dependency describe detail diff document done
    end error everything explain fail failure file find finding fine fix get give go going good happen help
    important information install interesting investigate issue know let line lint log look make matter mean model
    need next now ok okay option output package page pass plan problem project query read relevant report result
    return review right run safe say script setting slow something state status still succeed success sure system
    take task tell test thing think time train try type understand version warning way went work wrong"""
# Words that ask for many records to be weighed. Beside one, only an identifier names a record.
_BROAD = """
    all average best biggest compare count everything fastest fewest highest largest latest layout least
    list longest lowest many most newest oldest outline overall overview slowest smallest structure summarise
    summarize summary top total trend whole worst"""
# After these words the goal wants other records than the ones that it names, as in "orders before 2026-03-05".
_RELATIVE = r"""(?ix)
    \b(?:than|not|without|except|besides|others?|every|each|between|similar)\b | n't\b
  | \b(?:over|under|above|below|before|after|since|until|least|most)\ \W?\d
  | \d\ (?:to|through|or\ more|or\ less)\b | [<>]=?\ ?\d"""
_QUESTION = r"""(?ix)
    (?:what|which|when|where|who|how|why|is|are|do|does|did|has|have|can|was|were|find|show|look\ up|compare)\b"""
_NO_IDENTIFIER = r"[^\W\d_]+|\d{1,3}"  # a word, or a number that may be a count
_NEXT_SENTENCE = r"\n|[.?!] \w"
_KEYWORDS = 3  # guess: words of a goal that is a search
_LONGEST_QUESTION = 30  # guess: words of a goal that is not yet a task
_RARE = 0.5  # guess: a term in a larger share of the records singles out none of them
_NEARLY_ALL = 0.9  # guess: nor does one heading over this share
_BESIDE = 0.35  # guess: the score of the rest of a record that the goal names
_FEW = 20  # guess: in no more nodes than this, a word brings them all
_RECORD = 250  # guess: tokens of a record whose words count together


class Matches:
    """Where the terms of the reader's goal, or else of the conversation, occur in a tree."""

    def __init__(self, records: Records, options: Options) -> None:
        self.records = records
        self.options = options
        self.words = (options.goal or options.context.text)[:LONGEST_GOAL].strip()
        self.weights = terms(self.words)
        if not isinstance(records, Source):  # in code, "error" or "query" may well be the subject
            self.weights = {term: weight for term, weight in self.weights.items() if term not in task_words()}
        found = occurrences(records.text, list(self.weights))
        self.nodes = {term: np.flatnonzero(records.holding(offsets)) for term, offsets in found.items()}

    def narrows(self) -> bool:
        """Whether the goal is a search for something that the output has in a few places, and not a whole task."""
        goal = self.options.goal.strip()
        words = goal.lower().split()
        if len(words) > _LONGEST_QUESTION or re.search(_NEXT_SENTENCE, goal) or re.search(_RELATIVE, goal):
            return False
        if len(words) <= _KEYWORDS:
            return bool(words and self._rare.keys() - task_words())
        if not self.options.call.is_shell and not re.match(_QUESTION, goal):
            return False
        command = self.options.call.command.lower()  # what the command names is true of all its output
        names = [name for name in self._names if name not in command]
        if set(_BROAD.split()).isdisjoint(words):
            return bool(names)
        return not all(re.fullmatch(_NO_IDENTIFIER, name) for name in names)

    def scores(self) -> Floats:
        """From 0 to 1 for each node. Each rare term gives its own best nodes a high score."""
        scores = self.records.no_scores()
        if not self.nodes:
            return scores
        if isinstance(self.records, Source):
            return passages.scores(self.records, self.words, self.weights, self.nodes)
        totals = self._totals()
        for term, nodes in self._rare.items():
            best = totals[nodes].max()
            nearness = totals[nodes] / best
            strength = best / totals.max()
            if term in self._names:
                strength = 1
            if len(nodes) <= _FEW and self._stands_alone(term):
                strength = max(strength, 0.8)
                nearness = np.maximum(nearness, 0.9)
            scores[nodes] = np.maximum(scores[nodes], (nearness * strength) ** 3)
        scores[self._in_named_record() & (scores < _BESIDE)] = _BESIDE
        return scores

    def _in_named_record(self) -> Mask:
        """Which nodes are in one of the few records that have a name from the goal. Those records stay whole."""
        is_named = self.records.no_nodes()
        for name in self._names:
            nodes = self.nodes[name]
            if self.options.goal and len(nodes) <= _FEW:
                is_named[self._record[nodes]] = True
        return is_named[self._record]

    def _totals(self) -> Floats:
        """The weight of the terms in each node that has any, plus that of the terms in its record."""
        own, together = np.zeros((2, len(self.records)), np.float32)
        for term, nodes in self.nodes.items():
            weight = self.weights[term] * math.log((len(self.records) + 1) / (len(nodes) + 0.5))
            own[nodes] += weight
            together[self._record[nodes]] += weight
        return np.where(own > 0, own + together[self._record], 0)

    def _stands_alone(self, term: str) -> bool:
        """Whether the term is wanted for itself. A piece of a name is not, nor is a word of a long report."""
        if term in self._names:
            return True
        return "\n" not in self.words and not any(term in name for name in self._names)

    @cached_property
    def _rare(self) -> dict[str, Indexes]:
        """The nodes of each term that singles out some records. A column's name or a common key does not."""
        rare = {}
        for term, nodes in self.nodes.items():
            holders = marking(len(self.records), self._record[nodes])
            share = self.records.size[holders].sum() / self.records.tokens.sum()
            most = _RARE if len(nodes) > 1 else _NEARLY_ALL
            if share <= most:
                rare[term] = nodes
        return rare

    @cached_property
    def _names(self) -> set[str]:
        """The rare terms that the goal writes as names."""
        return self._rare.keys() & names_in(self.words)

    @cached_property
    def _record(self) -> Indexes:
        """For each node, the outermost small record around it, or else itself."""
        records = self.records
        is_small = np.append(records.size <= _RECORD, False)  # the extra entry is the parent -1
        outermost = np.where(is_small[records.parent], 0, np.arange(len(records)))
        return records.inherited(outermost, np.maximum)


@cache
def task_words() -> frozenset[str]:
    """The stems of the words that say what to do with an output, and not what to look for in it."""
    words = f"{_GENERIC} {_BROAD}".split()
    return frozenset(stem(word + ending) for word in words for ending in ("", "s", "es", "ed", "ing"))
