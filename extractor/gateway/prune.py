"""history="prune": shrinks old outputs in a batch, when that repays rewriting the provider's cache or must be done."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from extractor.agents import calls, envelope
from extractor.agents.apis.conversation import Conversation, Text
from extractor.gateway import pointing, shorten
from extractor.gateway.decisions import Decision
from extractor.gateway.history import Entry, History
from extractor.gateway.policy import Policy
from extractor.gateway.remnant import remnant
from extractor.gateway.sizes import Sizes
from extractor.prices import CACHE_READ, CACHE_WRITE
from extractor_verify import Span, merged

_LEAST_TOKENS, _LEAST_SHARE = 500, 0.06  # that a batch takes off a request
_BETWEEN = 5  # outputs from one batch to the next
_AFTER_LIMIT = 0.75  # of the context limit; pruning only down to the limit would mean a batch on every turn
_NAMES = 0.05  # of an output's tokens
_MARKERS = 50  # tokens that a remnant takes at the least
# Ages, in tool results since.
_YOUNG, _EDITED, _OLD = 3, 6, 12
_TOKENS_AN_AGE = 600

Targets = defaultdict[str, list[Span]]  # by an output's key, its lines that markers point at


class _Choice(NamedTuple):
    entry: Entry
    targets: list[Span]
    budget: int
    saving: float  # expected


def turns_left(done: int) -> int:
    """How often a token will still be sent. Conversations that have run long tend to run on."""
    return max(27, done // 2)


def batch(
    history: History, conversation: Conversation, sizes: Sizes, policy: Policy, route: str | None
) -> list[tuple[Text, shorten.Draft]]:
    entries = history.entries
    total = sizes.besides_results() + sum(decision.tokens for _, decision in entries)
    if policy.context_limit and total > policy.context_limit:
        choices = _choices(entries, conversation, policy, pressed=False)
        if total - sum(choice.saving for choice in choices) > policy.context_limit * _AFTER_LIMIT:
            choices = _choices(entries, conversation, policy, pressed=True)
    elif history.pruned_at and history.since_pruning < _BETWEEN:
        return []
    else:
        choices = _choices(entries, conversation, policy, pressed=False)
        choices = _that_pay(choices, entries, conversation, sizes, max(_LEAST_TOKENS, _LEAST_SHARE * total))
    return _drafts(choices, policy, route)


def _choices(entries: Sequence[Entry], conversation: Conversation, policy: Policy, pressed: bool) -> list[_Choice]:
    """What could be pruned now, newest first. Under pressure that is all that the model has answered, names and all."""
    choices = []
    targets: Targets = defaultdict(list)
    for index in reversed(range(len(entries))):
        result, decision = entries[index]
        # We can't tell which lines the markers of an output that came already reduced point at.
        if conversation.is_sealed(result) or (decision.text is None and pointing.has_pointers(result.text)):
            break
        if (pressed or not decision.pruned) and not conversation.is_new(result):
            choice = _choice(entries[index], merged(targets[decision.key]), 0 if pressed else _NAMES)
            # An output that is mostly markers saves nothing itself, but pruning it frees their targets.
            ripe = (choice.saving > 20 or decision.pointers) and (pressed or _is_old(entries, index))
            if ripe and _may_go(result, policy, pressed):
                choices.append(choice)
                continue
        _hold(targets, decision)
    return choices


def _may_go(result: Text, policy: Policy, pressed: bool) -> bool:
    """A skill's instructions and a sub-agent's report don't go stale with age."""
    name, arguments = result.call.name, result.call.arguments
    if not policy.covers(name) or calls.parse(name, arguments).purpose == "expand" or envelope.is_reply(result.text):
        return False
    return pressed or calls.parse(name, arguments).purpose != "message"


def _choice(entry: Entry, targets: list[Span], share: float) -> _Choice:
    result, decision = entry
    budget, free = int(decision.tokens * share), 1.0
    if targets:
        lines = sum(stop - start for start, stop in decision.shown) or result.text.count("\n") + 1
        free = max(0, 1 - sum(stop - start for start, stop in targets) / lines)
    return _Choice(entry, targets, budget, (decision.tokens - budget) * free - _MARKERS)


def _hold(targets: Targets, decision: Decision) -> None:
    for pointer in decision.pointers:
        key, is_output, _ = pointer.form.partition(".")
        if is_output:
            targets[key].append((pointer.start, pointer.stop))


def _is_old(entries: Sequence[Entry], index: int) -> bool:
    """A run is stale after an edit or another run. A file is of use for longer, the more so if large and not edited."""
    result, decision = entries[index]
    name, arguments, age = result.call.name, result.call.arguments, entries[-1].result.number - result.number
    if age >= _OLD:
        return True
    later = [(entry.result.call.name, entry.result.call.arguments) for entry in entries[index + 1 :]]
    if not calls.parse(name, arguments).reads:
        return age >= _YOUNG or any(call == (name, arguments) or calls.parse(*call).writes for call in later)
    if age >= _YOUNG + (decision.tokens + decision.saved) / _TOKENS_AN_AGE:
        return True
    files = calls.parse(name, arguments).reads if age >= _EDITED else []
    return any(path in calls.parse(*call).writes for path in files for call in later)


def _that_pay(
    choices: list[_Choice], entries: Sequence[Entry], conversation: Conversation, sizes: Sizes, least: float
) -> list[_Choice]:
    """The newest choices, as far back as gains most. All that follows the oldest of them has to be cached anew."""
    results, end, after = 0, sizes.besides_results(conversation.last_reply - 1), {}
    for result, decision in reversed(entries):
        results += 0 if conversation.is_new(result) else decision.tokens
        after[decision.key] = results + end - sizes.besides_results(result.message)
    turns, best, count, saving = turns_left(entries[-1].result.number), 0.0, 0, 0.0
    for number, choice in enumerate(choices, 1):
        saving += choice.saving
        cached = after[choice.entry.decision.key]
        gain = CACHE_READ * (saving * turns + cached) - CACHE_WRITE * (cached - saving)
        if gain > best and saving >= least:
            best, count = gain, number
    return choices[:count]


def _drafts(choices: list[_Choice], policy: Policy, route: str | None) -> list[tuple[Text, shorten.Draft]]:
    drafts, saving = [], 0
    spared: Targets = defaultdict(list)
    for entry, targets, budget, _ in choices:
        result, decision = entry
        refused = shorten.off_limits(result, envelope.split(result.text).output, policy)
        draft = None if refused else remnant(entry, [*targets, *spared[decision.key]], budget, route)
        if draft and (draft.decision.tokens < decision.tokens or decision.pointers):
            drafts.append((result, draft))
            saving += decision.tokens - draft.decision.tokens
        else:
            _hold(spared, decision)
    # Outputs that looked prunable and are not must not turn each turn's small change into a batch.
    return drafts if saving > max(sum(choice.saving for choice in choices) / 4, _MARKERS) else []
