"""Decides which old texts to shrink, and when.

A change makes the provider cache all that follows it again. So a batch is made only once the reads already paid for
stale text come near the price of that rewrite, and only if it would be earned back in fewer turns than have passed.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from extractor.agents.apis.conversation import Conversation, Text
from extractor.core.result import unchanged
from extractor.gateway import drafts, repeats, stubs
from extractor.gateway.decisions import Decision
from extractor.gateway.drafts import Draft
from extractor.gateway.history import Entry, History
from extractor.gateway.policy import Policy
from extractor.gateway.staleness import Staleness, is_data
from extractor.prices import Pricing
from extractor_verify import Span, merged

# Fitted to the recorded conversations.
_NAMES, _DATA_NAMES = 0.05, 0.15  # the share of a text that its names may take
_STUB, _DATA_STUB = 35, 150  # the tokens that are left besides
_LEAST_SAVING = 5  # tokens, on one text
_PAID = 0.5  # the share of a rewrite's price that reads of stale text must have cost
_PAYBACK, _SHORT = 0.8, 8  # a batch must be earned back in this share of the turns so far, less a short task's
_REACH = 2.0  # a token that can still be pruned is worth caching this many others again
_CLEARING_WAIT, _DATA_CLEARING_WAIT = 4, 12  # further turns before the provider clears a result

_AFTER_LIMIT = 0.75  # guess: of the context limit; pruning only down to the limit would mean a batch on every turn
_LEAST_RELIEF = 0.05  # guess: of the context limit; a smaller batch that stays over it is not worth the rewrite
_LEAST_FREED = 10  # guess: lines for which a stub is pruned again
_PLACEHOLDER = 10  # guess: tokens that the provider leaves of a result that it clears

Batch = list[tuple[Entry, Draft]]
Starts = Sequence[int] | None  # in order, the messages up to which the cache can be read; None if that is any


class _Choice(NamedTuple):
    entry: Entry
    room: int  # for names
    saving: float  # expected
    stale_for: int  # turns


class _Held:
    """The lines that markers point at."""

    def __init__(self) -> None:
        self._by_key: defaultdict[str, list[Span]] = defaultdict(list)

    def add(self, decision: Decision) -> None:
        for pointer in decision.pointers:
            key, is_form, _ = pointer.form.partition(".")
            self._by_key[key if is_form else f"{key}/"].append((pointer.start, pointer.stop))

    def of(self, entry: Entry) -> list[Span]:
        key = entry.decision.key
        if key[: key.find("/") + 1] in self._by_key:  # an argument, and a marker that names only its call
            return [(0, len(entry.text.text))]
        return merged(self._by_key[key]) if key in self._by_key else []


class Pruner:
    """Makes the batch for one request, in one of three ways."""

    def __init__(self, history: History, conversation: Conversation, policy: Policy, route: str | None) -> None:
        self._history, self._conversation, self._policy, self._route = history, conversation, policy, route
        self._staleness = Staleness(history, conversation)
        sent = history.received.copy()
        for text, decision in history.cut.values():
            sent[text.message] -= decision.saved
        self._before = [0, *accumulate(sent)]  # by message, the tokens that are sent before it

    def paying(self, prices: Pricing, starts: Starts) -> Batch:
        """The batch that has paid for itself, if any."""
        choices = self._choices(over_limit=False)
        return self._batch(choices[: self._worth(choices, prices, starts)], starts)

    def down_to(self, size: int, limit: int, starts: Starts) -> Batch:
        """All that is stale or, if that leaves too little room, all that the model has answered."""
        choices = self._choices(over_limit=False)
        if size - sum(choice.saving for choice in choices) > limit * _AFTER_LIMIT:
            choices = self._choices(over_limit=True)
        is_relief = sum(choice.saving for choice in choices) >= min(size - limit, limit * _LEAST_RELIEF)
        return self._batch(choices * is_relief, starts)

    def clearing(self, prices: Pricing, starts: Starts) -> Batch:
        """The oldest results, if having the provider clear them has paid for itself. It can skip none."""
        results = (
            entry for entry in self._history.entries if entry.text.role == "result" and not entry.decision.cleared
        )
        every = (_Choice(it, 0, it.decision.tokens - _PLACEHOLDER, self._staleness.of(it.text)) for it in results)
        choices = list(takewhile(self._may_be_cleared, every))
        for text, decision in reversed(self._history.entries):  # no marker that stays may point at what goes
            target = text.number - max((pointer.back for pointer in decision.pointers), default=0)
            while choices and target <= choices[-1].entry.text.number < text.number:
                choices.pop()
        if not choices or self._worth(choices[::-1], prices, starts) < len(choices):
            return []
        anchors = _start_for(choices[0].entry.text, starts), self._reply_before(choices[-1].entry.text)
        return [(entry, _cleared(entry.decision, anchors)) for entry, *_ in choices]

    def _choices(self, over_limit: bool) -> list[_Choice]:
        """What could be pruned now, newest first."""
        choices, held = [], _Held()
        for entry in reversed(self._history.entries):
            text, decision = entry
            # We can't tell which lines the markers of an output that came already reduced point at.
            if self._conversation.is_sealed(text) or (decision.text is None and repeats.has_markers(text.text)):
                break
            if decision.tokens > _STUB and not self._conversation.is_new(text):
                room = 0 if over_limit else int(decision.tokens * (_DATA_NAMES if is_data(text) else _NAMES))
                saving = _saving(entry, held.of(entry), room, over_limit)
                # A text that is mostly markers saves nothing itself, but pruning it frees their targets.
                if saving > _LEAST_SAVING or (decision.pointers and not decision.pruned):
                    stale_for = self._staleness.of(text)
                    if (over_limit or stale_for > 0) and self._may_go(text, over_limit):
                        choices.append(_Choice(entry, room, saving, stale_for))
                        continue
            held.add(decision)
        return choices

    def _may_go(self, text: Text, over_limit: bool) -> bool:
        """Whether the text may be pruned at all. A plan, a skill or a sub-agent's report only over the limit."""
        purpose = text.call.parsed.purpose
        if purpose == "expand" or drafts.why_spared(text, self._policy) or (purpose == "message" and not over_limit):
            return False
        return text.role != "argument" or bool(text.call.path)

    def _may_be_cleared(self, choice: _Choice) -> bool:
        """Whether it is stale enough to go without a stub. A plan's short receipt must not block later results."""
        text, decision = choice.entry
        wait = _DATA_CLEARING_WAIT if is_data(text) else _CLEARING_WAIT
        return choice.stale_for > wait and self._may_go(text, over_limit=decision.tokens < 2 * _STUB)

    def _worth(self, choices: list[_Choice], prices: Pricing, starts: Starts) -> int:
        """How many of the choices, from the newest back, gain most."""
        turns = self._conversation.turns
        best, found, saving, paid = 0.0, 0, 0.0, 0.0
        for count, choice in enumerate(choices, 1):
            saving, paid = saving + choice.saving, paid + choice.saving * choice.stale_for
            again = self._before[turns[-1]] - self._before[_start_for(choice.entry.text, starts)] - saving
            earned = prices.read * min(paid / _PAID, saving * max(1, _PAYBACK * (len(turns) - _SHORT)))
            if (gain := earned - (prices.write - prices.read) * again) > best:
                best, found = gain, count
        return found

    def _batch(self, choices: list[_Choice], starts: Starts) -> Batch:
        """The choices with their stubs. One that can never shrink is in it unchanged, so as not to be tried again."""
        if not choices:
            return []
        rooms, held, new = {it.entry.decision.key: it.room for it in choices}, _Held(), dict[str, Draft]()
        others = (old for key, (_, old) in self._history.cut.items() if old.pruned and key not in rooms)
        listed, route = stubs.names_in(" ".join(old.text or "" for old in others).encode(errors="replace")), self._route
        for entry in reversed(self._history.entries):
            if (decision := entry.decision).key in rooms:
                draft = stubs.of_old(entry, held.of(entry), rooms[decision.key], route, listed)
                if draft.result.writer and (draft.decision.tokens < decision.tokens or decision.pointers):
                    route = route and ""  # it is enough that one stub of a batch names it
                    new[decision.key], decision = draft, draft.decision
                elif not held.of(entry):
                    new[decision.key] = Draft(decision, unchanged(b"", ""))
            held.add(decision)
        start = _start_for(choices[-1].entry.text, starts)
        anchors = start, self._next_start(new, start)
        pairs = (
            (choice.entry, new[choice.entry.decision.key]) for choice in choices if choice.entry.decision.key in new
        )
        return [(old, it._replace(decision=it.decision._replace(pruned=True, anchors=anchors))) for old, it in pairs]

    def _next_start(self, new: dict[str, Draft], first: int) -> int:
        """The message at which the next batch is likely to start: much follows that can be pruned, and little else."""
        gains, still_open, gone = {}, 0, 0
        for text, old in reversed(self._history.entries):
            decision = new[old.key].decision if old.key in new else old
            gone += old.tokens - decision.tokens
            if not (old.pruned or old.key in new) or decision.shown:
                still_open += max(0, decision.tokens - 2 * _STUB)
            # The cache gets no new entry before the first change.
            if (start := self._reply_before(text)) >= first or start in self._history.anchors[1:]:
                gains[start] = _REACH * still_open - (self._before[-1] - self._before[start] - gone - still_open)
        return max(gains, key=gains.__getitem__, default=first)

    def _reply_before(self, text: Text) -> int:
        """The first message of the reply that made its call."""
        return self._conversation.turns[turn - 1] if (turn := self._staleness.turn(text)) else 0


def _start_for(text: Text, starts: Starts) -> int:
    """The message from which the request has to be cached again if this text changes."""
    return text.message if starts is None else [0, *starts][bisect_right(starts, text.message)]


def _saving(entry: Entry, held: list[Span], room: int, over_limit: bool) -> float:
    """The tokens that a stub is expected to save."""
    text, decision = entry
    count = text.text.count("\n") + 1 if decision.text is None else sum(stop - start for start, stop in decision.shown)
    free = max(0, count - sum(stop - start for start, stop in held))
    if decision.pruned and (decision.writer != "pruned" or (free < _LEAST_FREED and not over_limit)):
        return 0
    return (decision.tokens - room) * (free / count if count else 1) - (_DATA_STUB if is_data(text) else _STUB)


def _cleared(old: Decision, anchors: Sequence[int]) -> Draft:
    new = old._replace(form=f"{old.key}.cleared", pointers=(), cleared=True, pruned=True, anchors=anchors)
    return Draft(new, unchanged(b"", ""))
