"""The outputs of one request so far, in the forms that will be sent: what the reader can see."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

from extractor.agents import calls, envelope
from extractor.agents.apis.conversation import Text
from extractor.core.noise import visible
from extractor.core.output import Output
from extractor.gateway.decisions import Decision, key_of
from extractor.gateway.memory import Memory
from extractor.gateway.repeats import LARGEST, View
from extractor_verify import Span, merged

_LOOK_BACK = 250  # outputs; keeps a long history that is seen for the first time linear
_NO_COMMAND = re.compile(r"extractor'?(?:: (?:command )?not found| is not recognized)|command not found: extractor")
_HUGE = 16 * LARGEST  # finding the lines of such an original again costs more than pointing at them saves
_SHORT = 1000  # characters of a shell's complaint

Views = Memory[tuple[View, View]]  # by form: of the call's input, and of the output


class Entry(NamedTuple):
    result: Text
    decision: Decision


class Target(NamedTuple):
    """Text that a marker may point at."""

    view: View
    form: str
    result: Text
    is_input: bool


class History:
    def __init__(self, views: Views) -> None:
        self.entries: list[Entry] = []
        self.cut: dict[str, Entry] = {}  # by key, those that are not sent as received
        self.guesses: frozenset[int] = frozenset()  # each Decision.guessed_at
        self.called: dict[str, None] = {}  # the tools used, in order
        self.shell_failed = False  # the agent has tried `extractor expand`, and its shell has no such command
        self.pruned_at = 0  # how many outputs there were at the last batch of pruning
        self.size = 0  # roughly, in bytes of memory
        self._views = views
        self._results: list[Text] = []
        self._targets: list[Target] = []  # of the entries up to `_viewed`
        self._viewed = 0
        self._forms: set[tuple[int, str]] = set()
        self._copies: dict[str, int] = {}
        self._chain = hashlib.sha256()

    @property
    def since_pruning(self) -> int:
        return len(self.entries) - self.pruned_at

    def copy(self) -> "History":
        other = copy(self)
        other.entries, other.called, other._forms = self.entries.copy(), self.called.copy(), self._forms.copy()
        other._copies, other._chain, other._targets = self._copies.copy(), self._chain.copy(), self._targets.copy()
        other.cut, other._results = self.cut.copy(), self._results.copy()
        return other

    def leads_to(self, results: list[Text]) -> bool:
        """Whether the results begin with this history's. Comparing them is much quicker than hashing them."""
        return self._results == results[: len(self.entries)]

    def key_for(self, result: Text) -> str:
        """A call that is still running may give the same text again, and some clients give all calls one id."""
        key = key_of(result)
        self._copies[key] = self._copies.get(key, 0) + 1
        return f"{key}{self._copies[key]}"

    def append(self, result: Text, decision: Decision) -> None:
        self.entries.append(Entry(result, decision))
        self._results.append(result)
        if decision.guessed_at:
            self.guesses |= {decision.guessed_at}
        self.called[result.call.name] = None
        if len(result.text) < _SHORT and _NO_COMMAND.search(result.text):
            self.shell_failed |= result.call.parsed.purpose == "expand"
        self.size += 2 * len(result.text) + len(calls.spelled(result.call.arguments)) + len(result.call.said) + 1000
        self._show(result, decision)

    def prune(self, batch: Iterable[Decision]) -> None:
        pruned = {decision.key: decision for decision in batch}
        for index, (result, old) in enumerate(self.entries if pruned else ()):
            if new := pruned.get(old.key):
                self.entries[index] = Entry(result, new)
                self._forms.discard((result.number, old.form))
                self._show(result, new)
                self.pruned_at, self._viewed = len(self.entries), 0
                self._forget_targets(len(self._targets))

    def fingerprint(self) -> str:
        """Equal for two requests only if both have sent the same outputs in the same forms."""
        return self._chain.hexdigest()[:32]

    def supports(self, result: Text, decision: Decision) -> bool:
        """Whether everything that the decision's markers point at is where they say."""
        return all(
            (result.number - pointer.back, pointer.form) in self._forms or pointer.form == decision.key
            for pointer in decision.pointers
        )

    def targets(self, result: Text, key: str) -> list[Target]:
        """What is visible above `result`, oldest first, down to the input of its own call."""
        oldest = result.number - _LOOK_BACK
        self._forget_targets(bisect_left(self._targets, oldest, key=lambda target: target.result.number))
        first = bisect_left(self.entries, oldest, self._viewed, key=lambda entry: entry.result.number)
        for earlier, decision in self.entries[first:]:
            given, shown = self._views.get(decision.form) or self._view(earlier, decision)
            for target in Target(given, decision.key, earlier, True), Target(shown, decision.form, earlier, False):
                if target.view.telling:
                    self._targets.append(target)
                    self.size += target.view.size
        self._viewed = len(self.entries)
        return [*self._targets, Target(_input_view(result), key, result, True)]

    def _forget_targets(self, count: int) -> None:
        self.size -= sum(target.view.size for target in self._targets[:count])
        del self._targets[:count]

    def _show(self, result: Text, decision: Decision) -> None:
        if decision.text is not None:
            self.cut[decision.key] = Entry(result, decision)
        self._forms.update(((result.number, decision.form), (result.number, decision.key)))
        self._chain.update(f"{result.number}{decision.form}".encode())

    def _view(self, result: Text, decision: Decision) -> tuple[View, View]:
        views = _input_view(result), _output_view(result, decision)
        self._views.put(decision.form, views, sum(view.size for view in views))
        return views


def view_of(output: Output, shown: Iterable[Sequence[int]]) -> View:
    return View((start, output.text[output.starts.item(start) : output.starts.item(stop)]) for start, stop in shown)


def whole_lines(output: Output, spans: Iterable[Span]) -> list[Span]:
    """The start and stop of each stretch of lines that the spans keep whole."""
    stretches = []
    for start, end in spans:
        first = output.line_at(start - 1) + 1
        stop = len(output) if end == len(output.text) else output.line_at(end)
        stretches.append((first, stop))
    return merged(stretches)


def _output_view(result: Text, decision: Decision) -> View:
    if len(result.text if decision.text is None else decision.text) > LARGEST or len(result.text) > _HUGE:
        return View([])
    data = envelope.split(result.text).output
    return View([(0, visible(data))]) if decision.text is None else view_of(Output(data), decision.shown)


def _input_view(result: Text) -> View:
    """The files and edits that the agent wrote out in a call."""
    values = calls.fields_of(result.call.arguments).values()
    texts = [value for value in values if isinstance(value, str) and "\n" in value and len(value) <= LARGEST]
    return View((0, visible(text.encode(errors="surrogatepass"))) for text in texts)
