"""Decides which old texts to prune, and when.

A change makes the provider cache all that follows it again, and the conversation may end before that is earned back.
So old texts are pruned in batches, and a batch is made only if both of these hold:

- Reading its texts from the cache since they went stale has already cost a good part of the rewrite.
- The rewrite would be earned back within a few turns. With cheap cache reads that is seldom so.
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
from extractor.gateway.staleness import Staleness, is_data
from extractor.prices import Pricing
from extractor_verify import Span, merged

# Fitted to the recorded conversations.
_NAMES, _DATA_NAMES = 0.05, 0.15  # the share of a text that its names may take
_STUB, _DATA_STUB = 35, 150  # the tokens that a stub adds to what it keeps
_LEAST_SAVING = 5  # tokens, on one text
_PAID = 0.5  # the share of a rewrite's price that reads of stale text must have cost
_SHORT_TASK = 8  # turns
_PAYBACK_SHARE = 0.5  # a batch must be earned back in this share of the turns so far, less those of a short task,
_LONGEST_PAYBACK = 20  # and in this many at most: even a long task has seldom many more turns to go
_REACH = 2.0  # a token that can still be pruned is worth caching this many others again
_CLEARING_WAIT, _DATA_CLEARING_WAIT = 4, 12  # further turns before the provider clears a result

_AFTER_LIMIT = 0.75  # guess: of the context limit; pruning only down to the limit would mean a batch on every turn
_LEAST_RELIEF = 0.05  # guess: of the context limit; a smaller batch that stays over it is not worth the rewrite
_LEAST_FREED = 10  # guess: lines for which a stub is pruned again
_PLACEHOLDER = 10  # guess: tokens that the provider leaves of a result that it clears

Batch = list[tuple[Entry, Draft]]
Starts = Sequence[int] | None  # in order, the messages up to which the cache can be read; None if that is any


class _Choice(NamedTuple):
    """A text that could be pruned."""

    entry: Entry
    room: int  # tokens for the names in its stub
    saving: float  # the tokens that this is expected to save
    stale_for: int  # turns


class _Held:
    """The lines that repeat markers point at, which must stay visible."""

    def __init__(self) -> None:
        self._by_key: defaultdict[str, list[Span]] = defaultdict(list)

    def add(self, decision: Decision) -> None:
        for pointer in decision.pointers:
            key, is_form, _ = pointer.form.partition(".")
            self._by_key[key if is_form else f"{key}/"].append((pointer.start, pointer.stop))

    def of(self, entry: Entry) -> list[Span]:
        key = entry.decision.key
        call, is_argument, _ = key.partition("/")
        if is_argument and f"{call}/" in self._by_key:  # the marker names only the call, so all of it is held
            return [(0, len(entry.text.text))]
        return merged(self._by_key[key]) if key in self._by_key else []


class Pruner:
    """Makes the batch for one request, in one of three ways."""

    def __init__(self, history: History, conversation: Conversation, policy: Policy, route: str | None) -> None:
        self._history = history
        self._conversation = conversation
        self._policy = policy
        self._route = route
        self._staleness = Staleness(history, conversation)
        sent = history.received.copy()
        for text, decision in history.cut.values():
            sent[text.message] -= decision.saved
        self._before = [0, *accumulate(sent)]  # by message, the tokens that are sent before it

    def paying(self, prices: Pricing, starts: Starts) -> Batch:
        """The batch that is worth its rewrite of the cache; empty if none is."""
        choices = self._choices(over_limit=False)
        count = self._best_count(choices, prices, starts)
        return self._batch(choices[:count], starts)

    def down_to(self, size: int, limit: int, starts: Starts) -> Batch:
        """The batch of all stale texts. If that frees too little room, all texts that the model has replied to."""
        choices = self._choices(over_limit=False)
        if size - _total_saving(choices) > limit * _AFTER_LIMIT:
            choices = self._choices(over_limit=True)
        if _total_saving(choices) < min(size - limit, limit * _LEAST_RELIEF):
            return []
        return self._batch(choices, starts)

    def clearing(self, prices: Pricing, starts: Starts) -> Batch:
        """The oldest results, if it pays to have the provider clear them. It can't skip any."""
        choices = self._clearable()
        if not choices or self._best_count(choices[::-1], prices, starts) < len(choices):
            return []
        oldest, newest = choices[0].entry.text, choices[-1].entry.text
        anchors = _start_for(oldest, starts), self._reply_before(newest)
        return [(choice.entry, _cleared(choice.entry.decision, anchors)) for choice in choices]

    def _clearable(self) -> list[_Choice]:
        """The oldest results that the provider may clear, oldest first."""
        choices = []
        for entry in self._history.entries:
            if entry.text.role != "result" or entry.decision.cleared:
                continue
            choice = _Choice(entry, 0, entry.decision.tokens - _PLACEHOLDER, self._staleness.of(entry.text))
            if not self._may_be_cleared(choice):
                break
            choices.append(choice)
        for text, decision in reversed(self._history.entries):  # no marker that stays may point at what goes
            furthest = max((pointer.back for pointer in decision.pointers), default=0)
            while choices and text.number - furthest <= choices[-1].entry.text.number < text.number:
                choices.pop()
        return choices

    def _choices(self, over_limit: bool) -> list[_Choice]:
        """What could be pruned now, newest first."""
        choices = []
        held = _Held()
        for entry in reversed(self._history.entries):
            # We can't tell which lines the markers of an output that came already reduced point at.
            came_reduced = entry.decision.text is None and repeats.has_markers(entry.text.text)
            if came_reduced or self._conversation.is_sealed(entry.text):
                break
            if choice := self._choice(entry, held, over_limit):
                choices.append(choice)
            else:
                held.add(entry.decision)
        return choices

    def _choice(self, entry: Entry, held: _Held, over_limit: bool) -> _Choice | None:
        """What pruning this text would save; None if it has to stay, or would save nothing."""
        text, decision = entry
        if decision.tokens <= _STUB or self._conversation.is_new(text):
            return None
        share = _DATA_NAMES if is_data(text) else _NAMES
        room = 0 if over_limit else int(decision.tokens * share)
        saving = _saving(entry, held.of(entry), room, over_limit)
        # A text that is mostly markers saves nothing itself, but pruning it frees their targets.
        frees_targets = decision.pointers and not decision.pruned
        if saving <= _LEAST_SAVING and not frees_targets:
            return None
        stale_for = self._staleness.of(text)
        if (over_limit or stale_for > 0) and self._may_go(text, over_limit):
            return _Choice(entry, room, saving, stale_for)
        return None

    def _may_go(self, text: Text, over_limit: bool) -> bool:
        """Whether the text may be pruned at all. A plan, skill or sub-agent's report may be only over the limit."""
        purpose = text.call.parsed.purpose
        if purpose == "expand" or drafts.why_spared(text, self._policy) or (purpose == "message" and not over_limit):
            return False
        return text.role != "argument" or bool(text.call.path)

    def _may_be_cleared(self, choice: _Choice) -> bool:
        """Whether it is stale enough to go without a stub. A plan's short receipt must not block later results."""
        text, decision = choice.entry
        wait = _DATA_CLEARING_WAIT if is_data(text) else _CLEARING_WAIT
        return choice.stale_for > wait and self._may_go(text, over_limit=decision.tokens < 2 * _STUB)

    def _best_count(self, choices: list[_Choice], prices: Pricing, starts: Starts) -> int:
        """How many of the choices, from the newest back, gain most if they are pruned; 0 if that never gains."""
        turns = self._conversation.turns
        payback = _PAYBACK_SHARE * (len(turns) - _SHORT_TASK)
        payback = max(1, min(payback, _LONGEST_PAYBACK))
        best_gain, best_count = 0.0, 0
        saving = stale_reads = 0.0  # tokens
        for count, choice in enumerate(choices, 1):
            saving += choice.saving
            stale_reads += choice.saving * choice.stale_for
            earned = prices.read * min(stale_reads / _PAID, saving * payback)
            start = _start_for(choice.entry.text, starts)
            rewritten = self._before[turns[-1]] - self._before[start] - saving
            gain = earned - (prices.write - prices.read) * rewritten
            if gain > best_gain:
                best_gain, best_count = gain, count
        return best_count

    def _batch(self, choices: list[_Choice], starts: Starts) -> Batch:
        """The choices with their stubs, marked as pruned."""
        if not choices:
            return []
        new = self._stubs({choice.entry.decision.key: choice.room for choice in choices})
        start = _start_for(choices[-1].entry.text, starts)
        anchors = start, self._next_start(new, start)
        batch = []
        for choice in choices:
            if draft := new.get(choice.entry.decision.key):
                decision = draft.decision._replace(pruned=True, anchors=anchors)
                batch.append((choice.entry, draft._replace(decision=decision)))
        return batch

    def _stubs(self, rooms: dict[str, int]) -> dict[str, Draft]:
        """A stub for each of these keys. A text that can't be reduced is its own stub, so it is not tried again."""
        earlier = [old.text or "" for key, (_, old) in self._history.cut.items() if old.pruned and key not in rooms]
        listed = stubs.names_in(" ".join(earlier).encode(errors="replace"))
        route = self._route
        held = _Held()
        new = {}
        for entry in reversed(self._history.entries):
            decision = entry.decision
            if decision.key in rooms:
                draft = stubs.of_old(entry, held.of(entry), rooms[decision.key], route, listed)
                if draft.result.writer and (draft.decision.tokens < decision.tokens or decision.pointers):
                    new[decision.key] = draft
                    decision = draft.decision
                    if route:  # it is enough that one stub of a batch says how to expand
                        route = ""
                elif not held.of(entry):
                    new[decision.key] = Draft(decision, unchanged(b"", ""))
            held.add(decision)
        return new

    def _next_start(self, new: dict[str, Draft], first: int) -> int:
        """The message at which the next batch is likely to start: much follows that can be pruned, and little else."""
        gains = {}
        prunable = pruned_now = 0  # tokens, from the text at hand to the end
        for text, old in reversed(self._history.entries):
            decision = new[old.key].decision if old.key in new else old
            pruned_now += old.tokens - decision.tokens
            is_stub = old.pruned or old.key in new
            if not is_stub or decision.shown:
                prunable += max(0, decision.tokens - 2 * _STUB)
            start = self._reply_before(text)
            if start >= first or start in self._history.anchors[1:]:  # the cache has no new entry before `first`
                staying = self._before[-1] - self._before[start] - pruned_now - prunable
                gains[start] = _REACH * prunable - staying
        return max(gains, key=gains.__getitem__, default=first)

    def _reply_before(self, text: Text) -> int:
        """The first message of the reply that made this text's tool call."""
        turn = self._staleness.turn(text)
        return self._conversation.turns[turn - 1] if turn else 0


def _total_saving(choices: list[_Choice]) -> float:
    return sum(choice.saving for choice in choices)


def _start_for(text: Text, starts: Starts) -> int:
    """The message from which the request has to be cached again if this text changes."""
    return text.message if starts is None else [0, *starts][bisect_right(starts, text.message)]


def _saving(entry: Entry, held: list[Span], room: int, over_limit: bool) -> float:
    """The tokens that a stub is expected to save."""
    text, decision = entry
    count = text.text.count("\n") + 1 if decision.text is None else _line_count(decision.shown)
    free = max(0, count - _line_count(held))
    if decision.pruned:  # a stub is pruned again only when lines that it held have become free
        if decision.writer != "pruned":
            return 0
        if free < _LEAST_FREED and not over_limit:
            return 0
    share = free / count if count else 1
    left = _DATA_STUB if is_data(text) else _STUB
    return (decision.tokens - room) * share - left


def _line_count(ranges: Sequence[Sequence[int]]) -> int:
    return sum(stop - start for start, stop in ranges)


def _cleared(old: Decision, anchors: Sequence[int]) -> Draft:
    new = old._replace(form=f"{old.key}.cleared", pointers=(), cleared=True, pruned=True, anchors=anchors)
    return Draft(new, unchanged(b"", ""))
