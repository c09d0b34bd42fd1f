"""Decides which old texts to shrink, and when.

A change makes the provider cache all that follows it again. So a batch is made only once the reads already paid for
stale text would have bought that rewrite, which needs no guess at the turns to come.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from extractor.agents.apis.conversation import Conversation, Text
from extractor.core.result import unchanged
from extractor.gateway import drafts, repeats, stubs
from extractor.gateway.decisions import Decision
from extractor.gateway.drafts import Draft
from extractor.gateway.history import Entry, History
from extractor.gateway.policy import Policy
from extractor.prices import Pricing
from extractor_verify import Span, merged

# All fitted to half of the recorded conversations. Waits are in turns, sizes in tokens.
_RUN_WAIT = 2  # after which a command's output is stale
_TOOL_WAIT = 6  # and that of any other tool, which often holds ids or instructions for later calls
_READ_WAIT = 6  # and a file's text, since a call last named the file
_EDITED_WAIT = 10  # if it is a file that the agent has changed
_WRITTEN_AGE = 8  # what the agent wrote into a file is stale at this age, or once it has written the file again
_NAMES = 0.05  # the share of a text that its names may take
_TOOL_NAMES = 0.15
_STUB = 35  # what the markers take
_LEAST_SAVING = 15  # on one text
_RENT = 1.5
_HORIZON = 0.6
_LARGEST = 1
_MISS = 0
_SETTLED = 2.0  # how much more it is worth to reach a stale token than to spare one from being cached again
_AFTER_LIMIT = 0.75  # guess: of the context limit; pruning only down to the limit would mean a batch on every turn
_PLACEHOLDER = 10  # guess: what the provider leaves of a result that it clears
_ALL = [(0, 1 << 30)]

Held = defaultdict[str, list[Span]]  # by a text's key, its lines that markers point at


class _Choice(NamedTuple):
    entry: Entry
    room: int  # for names
    saving: float  # expected
    stale_for: int  # turns


class Pruner:
    def __init__(self, history: History, conversation: Conversation, policy: Policy, route: str | None) -> None:
        self._history, self._conversation, self._policy, self._route = history, conversation, policy, route
        sent = history.received.copy()
        for text, decision in history.cut.values():
            sent[text.message] -= decision.saved
        self._before = [0, *accumulate(sent)]  # by message, the tokens that are sent before it
        self._named = {name: self._turn(text) for text in history.texts for name in text.call.files}
        self._latest: dict[tuple[str, str], Text] = {}  # by file and role, the last text read from it or written to it
        self._largest: dict[tuple[str, str], Text] = {}
        for text, _ in history.entries:
            for name in text.call.files if text.role == "argument" or text.call.parsed.reads else ():
                self._latest[key := (name, text.role)] = text
                self._largest[key] = max(text, self._largest.get(key, text), key=lambda text: len(text.text))
        self._edited = {name for text in history.texts if text.call.parsed.writes for name in text.call.files}

    @property
    def tokens(self) -> int:
        """Of all the messages, as they would be sent."""
        return self._before[-1]

    def paying(self, prices: Pricing, starts: Sequence[int] | None) -> list[tuple[Entry, Draft]]:
        """The batch that has paid for itself, if any. The cache is read up to one of `starts`, or to any message."""
        choices = self._choices(pressed=False)
        start, count = self._best(choices, prices, starts)
        return self._batch(choices[:count], start)

    def down_to(self, limit: int) -> list[tuple[Entry, Draft]]:
        """All that is stale or, if that leaves too little room, all that the model has answered."""
        choices = self._choices(pressed=False)
        if self.tokens - sum(choice.saving for choice in choices) > limit * _AFTER_LIMIT:
            choices = self._choices(pressed=True)
        return self._batch(choices, 0)

    def clearing(self, prices: Pricing, starts: Sequence[int]) -> list[tuple[Entry, Draft]]:
        """The oldest results, if having the provider clear them has paid for itself. It can skip none."""
        history, choices = self._history, list[_Choice]()
        for entry in history.entries:
            text, decision = entry
            if text.role == "result" and not decision.cleared:
                if (stale_for := self._stale_for(text)) <= 0 or not self._may_go(text, pressed=False):
                    choices = [choice for choice in choices if choice.entry.text.number < text.number]
                    break
                choices.append(_Choice(entry, 0, decision.tokens - _PLACEHOLDER, stale_for))
        for text, decision in reversed(history.entries):  # no marker that stays may point at what goes
            while choices and any(
                text.number - pointer.back <= choices[-1].entry.text.number < text.number
                for pointer in decision.pointers
            ):
                choices.pop()
        start, count = self._best(choices[::-1], prices, starts)
        if not choices or count < len(choices):
            return []
        anchors = start, self._start_of(choices[-1].entry.text)
        return [(entry, _cleared(entry.decision, anchors)) for entry, *_ in choices]

    def _choices(self, pressed: bool) -> list[_Choice]:
        """What could be pruned now, newest first."""
        choices = []
        held: Held = defaultdict(list)
        for entry in reversed(self._history.entries):
            text, decision = entry
            # We can't tell which lines the markers of an output that came already reduced point at.
            if self._conversation.is_sealed(text) or (decision.text is None and repeats.has_markers(text.text)):
                break
            if decision.tokens > _STUB and not self._conversation.is_new(text):
                stale_for = self._stale_for(text)
                if pressed or stale_for > 0:
                    room = 0 if pressed else int(decision.tokens * (_TOOL_NAMES if _is_data(text) else _NAMES))
                    saving = _saving(entry, _held_of(held, entry), room)
                    # A text that is mostly markers saves nothing itself, but pruning it frees their targets.
                    if (saving > _LEAST_SAVING or decision.pointers) and self._may_go(text, pressed):
                        choices.append(_Choice(entry, room, saving, stale_for))
                        continue
            _hold(held, decision)
        return choices

    def _stale_for(self, text: Text) -> int:
        """For how many turns it has been of no likely use. A file is in use for as long as calls name it."""
        turn, now = self._turn(text), len(self._conversation.turns)
        files = text.call.files
        if text.role == "argument" and files:
            is_latest = any(self._latest[name, text.role].call is text.call for name in files)
            stale_at = turn + (_WRITTEN_AGE if is_latest else _RUN_WAIT)
        elif text.role == "result" and text.call.parsed.reads:
            in_use = [name for name in files if text is self._latest[name, text.role] or (_LARGEST and text is self._largest[name, text.role])]
            ends = (self._named[name] + (_EDITED_WAIT if name in self._edited else _READ_WAIT) for name in in_use)
            stale_at = max(ends, default=turn + _READ_WAIT)
        else:
            stale_at = turn + (_TOOL_WAIT if _is_data(text) else _RUN_WAIT)
        return now - stale_at + 1

    def _may_go(self, text: Text, pressed: bool) -> bool:
        """A plan, a skill's instructions and a sub-agent's report don't go stale with age."""
        purpose = text.call.parsed.purpose
        if purpose == "expand" or drafts.why_spared(text, self._policy) or (purpose == "message" and not pressed):
            return False
        return text.role != "argument" or bool(text.call.path)

    def _best(self, choices: list[_Choice], prices: Pricing, starts: Sequence[int] | None) -> tuple[int, int]:
        """The message from which to rewrite, and how many of the newest choices that takes in."""
        cached_to = self._before[self._conversation.turns[-1]] if self._conversation.turns else 0
        horizon = len(self._conversation.turns) * _HORIZON
        best, found, saving, paid = 0.0, (0, 0), 0.0, 0.0
        for count, choice in enumerate(choices, 1):
            saving, paid = saving + choice.saving, paid + choice.saving * choice.stale_for * prices.read
            start = choice.entry.text.message
            start = start if starts is None else max(at for at in (0, *starts) if at <= start)
            rewrite = (prices.write - prices.read) * (cached_to - self._before[start] - saving)
            if (gain := min(paid * _RENT, saving * prices.read * horizon) - rewrite - _MISS) > best:
                best, found = gain, (start, count)
        return found

    def _batch(self, choices: list[_Choice], start: int) -> list[tuple[Entry, Draft]]:
        """The stubs. What turns out not to shrink is in it as it was, so that it is not tried again."""
        if not choices:
            return []
        chosen, batch = {choice.entry.decision.key: choice for choice in choices}, []
        held: Held = defaultdict(list)
        old_stubs = (
            decision.text or ""
            for _, decision in self._history.cut.values()
            if decision.pruned and decision.key not in chosen
        )
        listed = stubs.names_in("\n".join(old_stubs).encode(errors="replace"))
        for entry in reversed(self._history.entries):
            decision = entry.decision
            if choice := chosen.get(decision.key):
                draft = stubs.of_old(
                    entry, _held_of(held, entry), choice.room, self._route and self._route * (not batch), listed
                )
                if not draft.result.writer or (draft.decision.tokens >= decision.tokens and not decision.pointers):
                    draft = Draft(decision, unchanged(b"", ""))
                batch.append((entry, draft))
                decision = draft.decision
            _hold(held, decision)
        anchors = start, self._next_start({entry.decision.key: draft.decision for entry, draft in batch})
        return [
            (entry, new._replace(decision=new.decision._replace(pruned=True, anchors=anchors))) for entry, new in batch
        ]

    def _next_start(self, batch: dict[str, Decision]) -> int:
        """The message after which most is still to be pruned, beside the least that would be cached again."""
        best, start, open_tokens, gone = 0.0, len(self._before) - 1, 0, 0
        for text, old in reversed(self._history.entries):
            decision = batch.get(old.key, old)
            gone += old.tokens - decision.tokens
            if not (decision.pruned or old.key in batch) or decision.shown:
                open_tokens += max(0, decision.tokens - 2 * _STUB)
            here = self._start_of(text)
            gain = (_SETTLED + 1) * open_tokens - (self.tokens - self._before[here] - gone)
            if gain > best or not best:
                best, start = gain, here
        return start

    def _turn(self, text: Text) -> int:
        return bisect_right(self._conversation.turns, text.message)

    def _start_of(self, text: Text) -> int:
        """The first message of the reply that led to it."""
        return self._conversation.turns[turn - 1] if (turn := self._turn(text)) else 0


def _is_data(text: Text) -> bool:
    call = text.call.parsed
    return text.role == "result" and call.purpose == "run" and not call.programs


def _saving(entry: Entry, held: list[Span], room: int) -> float:
    text, decision = entry
    count = text.text.count("\n") + 1 if decision.text is None else sum(stop - start for start, stop in decision.shown)
    free = max(0, count - sum(stop - start for start, stop in held))
    if decision.pruned and free < 10:
        return 0
    return (decision.tokens - room) * (free / count if count else 1) - _STUB


def _hold(held: Held, decision: Decision) -> None:
    for pointer in decision.pointers:
        key, is_form, _ = pointer.form.partition(".")
        held[key if is_form else f"{key}/"].append((pointer.start, pointer.stop))


def _held_of(held: Held, entry: Entry) -> list[Span]:
    key = entry.decision.key
    if entry.text.role == "argument" and key[: key.index("/") + 1] in held:  # a marker names only the call
        return _ALL
    return merged(held[key]) if key in held else []


def _cleared(old: Decision, anchors: Sequence[int]) -> Draft:
    new = old._replace(form=f"{old.key}.cleared", pointers=(), cleared=True, pruned=True, anchors=anchors)
    return Draft(new, unchanged(b"", ""))
