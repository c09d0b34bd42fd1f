"""The texts of one request so far, in the forms that will be sent: what the reader can see."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from extractor.agents import envelope
from extractor.agents.apis import blocks
from extractor.agents.apis.conversation import Text, arguments_of
from extractor.core.output import Output
from extractor.gateway import lines, reruns
from extractor.gateway.decisions import Decision, key_of
from extractor.gateway.lines import LARGEST, View
from extractor.gateway.memory import Memory
from extractor.store.originals import handle_of

_LOOK_BACK = 250  # limit: results; keeps a long history that is seen for the first time linear
_HUGE = 16 * LARGEST  # guess: finding the lines of such an original again costs more than pointing at them saves
_NO_COMMAND = r"extractor'?(?:: (?:command )?not found| is not recognized)|command not found: extractor"
_COMPLAINT = 1000  # guess: characters in which a shell says that


class Entry(NamedTuple):
    text: Text
    decision: Decision


class Target(NamedTuple):
    """A text that a marker may point at."""

    text: Text
    form: str
    view: View
    is_first_run: bool = False  # the new text is the result of the same call, made again because this one was cut


class History:
    """The tool results of a request, or its long messages, each with its decision."""

    def __init__(self, views: Memory[View]) -> None:
        self.entries: list[Entry] = []  # each result, after the arguments of its call
        self.texts: list[Text] = []  # without the arguments
        self.cut: dict[str, Entry] = {}  # by key, those that are not sent as received
        self.guesses: frozenset[int] = frozenset()  # each Decision.guessed_at
        self.called: dict[str, None] = {}  # the tools used, in order
        self.shell_failed = False  # the agent has tried `extractor expand`, and its shell has no such command
        self.stretch = ""  # shared by calls with no change between them, so that `stats` can tell a rerun
        self._last_run = ""
        self.pruned_at = 0  # how many texts there were at the last batch of pruning
        self.anchors: Sequence[int] = ()  # and that batch's
        self.cleared = 0  # how many results the provider is asked to drop
        self.received: list[int] = []  # the tokens of each message, as far as anybody has asked
        self.size = 0  # roughly, in bytes of memory
        self._views = views  # by form
        self._targets: list[Target] = []  # of the entries up to `_viewed`
        self._viewed = 0
        self._forms: set[tuple[int, str]] = set()  # of what is visible, each with its number
        self._copies: dict[str, int] = {}
        self._chain = hashlib.sha256()

    def copy(self) -> "History":
        other = copy(self)
        for name, value in vars(self).items():
            if type(value) in (list, dict, set):
                setattr(other, name, copy(value))
        other._chain = self._chain.copy()
        return other

    def leads_to(self, texts: list[Text]) -> bool:
        """Whether the texts begin with this history's. Comparing them is much quicker than hashing them."""
        return self.texts == texts[: len(self.texts)]

    def prepare(self, text: Text) -> str:
        """Take in what stands between the last text and this one, and return this one's key."""
        last = self.texts[-1] if self.texts else None
        key = key_of(text)
        if last and last.compactions < text.compactions:
            self._forms.clear()
        # A call that is still running may give the same text again, and some clients give all calls one id.
        self._copies[key] = self._copies.get(key, 0) + 1
        key += str(self._copies[key])
        call = text.call.parsed
        run = self._last_run if call.purpose in ("read", "search", "expand") else call.command
        if not last or call.writes or run != self._last_run or last.call.asked != text.call.asked:
            self.stretch = key[:8]
            self._last_run = run
        is_same_call = last and last.call_id == text.call_id and last.call == text.call
        if text.role == "result" and not is_same_call:
            for number, argument in enumerate(arguments_of(text)):
                self._add(argument, Decision.whole(f"{key}/{number}", blocks.tokens(argument.text)))
        return key

    def append(self, text: Text, decision: Decision) -> None:
        self.texts.append(text)
        self._add(text, decision)
        self._chain.update(f"{text.number}{decision.form}".encode())
        self._forms.add((text.number, decision.key))
        self.called[text.call.name] = None
        if decision.guessed_at:
            self.guesses |= {decision.guessed_at}
        if len(text.text) < _COMPLAINT and "extractor" in text.text and re.search(_NO_COMMAND, text.text):
            self.shell_failed |= text.call.parsed.purpose == "expand"

    def prune(self, batch: Sequence[Decision]) -> None:
        """Replace the decisions that have the same keys as the batch's."""
        pruned = {decision.key: decision for decision in batch}
        if not pruned:
            return
        for index, (text, old) in enumerate(self.entries):
            if new := pruned.get(old.key):
                self.entries[index] = Entry(text, new)
                self._forms.discard((text.number, old.form))
                if text.role == "argument":
                    self._forms.discard((text.number, old.key.partition("/")[0]))
                self._show(text, new)
                self._chain.update(f"{text.number}{new.form}".encode())
                if new.cleared:
                    self.cleared = max(self.cleared, text.number)
                self.pruned_at = len(self.texts)
                self.anchors = batch[0].anchors
                self._viewed = 0
                self._forget_targets(len(self._targets))

    def changes(self) -> list[tuple[Text, str]]:
        """Each text that is not sent as received, with what is sent."""
        return [(text, decision.text or "") for text, decision in self.cut.values()]

    def fingerprint(self) -> str:
        """A digest that two requests share only if they have sent the same texts in the same forms."""
        return self._chain.hexdigest()[:32]

    def supports(self, text: Text, decision: Decision) -> bool:
        """Whether everything that the decision's markers point at is visible where they say."""
        return all(
            (text.number - pointer.back, pointer.form) in self._forms or pointer.form == decision.key
            for pointer in decision.pointers
        )

    def targets(self, text: Text) -> list[Target]:
        """What is visible above `text`, oldest first. If `text` repeats a call that was cut, that result comes last."""
        oldest = text.compactions, text.number - _LOOK_BACK

        def place(item: Entry | Target) -> tuple[int, int]:
            return item.text.compactions, item.text.number

        self._forget_targets(bisect_left(self._targets, oldest, key=place))
        first_unviewed = bisect_left(self.entries, oldest, self._viewed, key=place)
        for earlier, decision in self.entries[first_unviewed:]:
            view = self._views.get(decision.form) or _view(earlier, decision)
            self._views.put(decision.form, view, view.size)
            if view.long_lines and earlier.number >= oldest[1]:
                self._targets.append(Target(earlier, decision.form, view))
                self.size += view.size
        self._viewed = len(self.entries)
        if first := reruns.first_run(text, self.entries):
            earlier, decision = first
            others = [target for target in self._targets if target.form != decision.form]
            return [*others, Target(earlier, decision.form, _view(earlier, decision), is_first_run=True)]
        return self._targets

    def _forget_targets(self, count: int) -> None:
        self.size -= sum(target.view.size for target in self._targets[:count])
        del self._targets[:count]

    def _add(self, text: Text, decision: Decision) -> None:
        self.entries.append(Entry(text, decision))
        self.size += 2 * len(text.text) + len(text.call.said) + 1000
        self._show(text, decision)

    def _show(self, text: Text, decision: Decision) -> None:
        if decision.text is not None:
            self.cut[decision.key] = Entry(text, decision)
        self._forms.add((text.number, decision.form))


def is_file(text: Text) -> bool:
    """Whether it is a file's text that the agent asked for, or an editor's view of one."""
    return text.role == "result" and text.call.parsed.purpose in ("read", "edit")


def _view(text: Text, decision: Decision) -> View:
    """The lines that the decision shows whole; none if a marker may not point at them."""
    if not decision.cleared and len(decision.text or text.text) <= LARGEST and len(text.text) <= _HUGE:
        data = envelope.split(text.text).output
        if decision.text is None and b"[cut " not in data:  # what came already reduced counts its lines another way
            return lines.whole_view(data, is_file(text))
        if decision.shown and decision.handle in (None, handle_of(data)):  # else they are another text's lines
            return lines.view_of(Output(data), decision.shown, is_file(text))
    return View([], [], False)
