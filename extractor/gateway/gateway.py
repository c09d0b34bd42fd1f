"""One request from top to bottom: summary, tool results, pruning, messages, cache breakpoints."""

from __future__ import annotations

import logging
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from extractor import prices
from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Json
from extractor.errors import StoreError, UsageError
from extractor.gateway import summary
from extractor.gateway.decider import Decider
from extractor.gateway.decisions import Record, key_of
from extractor.gateway.history import History
from extractor.gateway.lines import View
from extractor.gateway.memory import Memory
from extractor.gateway.policy import Policy, ReducedRequest
from extractor.gateway.prune import Pruner
from extractor.store import ledger

if TYPE_CHECKING:
    from extractor.reducer import Reducer

_DEFAULT = Policy()
_LEAST_MESSAGE = 500  # limit: characters of a message in which repeats are looked for. Changing it changes histories
_CLOCK_STEP = 20  # guess: seconds to which the time of a conversation's last request is kept
_SEALED = "nothing will be pruned: this model refuses any change before its signed thinking"


class Gateway:
    """Long-lived, and safe to share between threads. It remembers recent decisions, in bounded memory."""

    def __init__(self, reducer: Reducer) -> None:
        self.reducer = reducer
        self.records: Memory[Record] = Memory(128 << 20)
        self.kept: Memory[object] = Memory(100_000)
        # These two only save time: the lines of earlier texts, and each conversation as it last stood.
        self.views: Memory[View] = Memory(64 << 20)
        self.histories: Memory[History] = Memory(64 << 20)
        self._said: set[str] = set()

    def reduce(
        self, body: Json, policy: Policy = _DEFAULT, namespace: str | None = None, builtin_only: bool = False
    ) -> ReducedRequest:
        """`builtin_only` is the second try that `can_retry` offers. What it sends becomes the decision."""
        policy.check(self.reducer.model)
        if not isinstance(body, dict):
            raise UsageError(f"the request must be a dict, not {type(body).__name__}")
        if os.environ.get("EXTRACTOR_OFF") == "1":
            return ReducedRequest(body)
        namespace = self.reducer.namespace if namespace is None else namespace
        decider = Decider(self, body, formats.read(body), policy, namespace, builtin_only)
        summaries = summary.Summaries(decider) if summary.may_have_any(decider.conversation) else None
        if summaries and (shorter := summaries.applied()) is not body:
            decider.body, decider.conversation = shorter, formats.read(shorter)
        results = decider.history(decider.conversation.results)
        if summaries and policy.history == "summarize" and self._summarised(decider, summaries, results, policy):
            first, _ = decider.recorder.close(())
            reduced = self.reduce(body, policy._replace(history="prune"), namespace, builtin_only)
            return reduced._replace(first_saved=first + reduced.first_saved)
        anchors = self._prune(decider, results, policy) if policy.history != "keep" and results.texts else []
        long_texts = [text for text in decider.conversation.words if len(text.text) >= _LEAST_MESSAGE]
        messages = decider.history(long_texts if len(long_texts) > 1 else [])
        return _finished(decider, results, messages, policy, anchors)

    def _summarised(self, decider: Decider, summaries: summary.Summaries, results: History, policy: Policy) -> bool:
        """Whether the request was over the limit, and a new summary has been written for it."""
        limit = policy.context_limit or 0
        if decider.decisions.failure or _size(decider, results) <= limit:
            return False
        sent = formats.with_texts(decider.body, _changes(results))[decider.conversation.api.FIELD]
        route = decider.route(results, results.texts[-1]) if results.texts else ""
        return summaries.add(sent, limit, route, self._ask)

    def _ask(self, prompt: str) -> str:
        return ""

    def _prune(self, decider: Decider, history: History, policy: Policy) -> list[int]:
        """Make a batch if one is due. Returns the messages before which the cache should have an entry."""
        body, conversation = decider.body, decider.conversation
        pricing, points = blocks.pricing(body, conversation), blocks.breakpoints(body, conversation)
        if not (points or policy.cache or "claude" in conversation.model):
            pricing = pricing._replace(look_back=0)  # other models behind Anthropic's format cache by themselves
        is_cached = bool(points or policy.cache or not pricing.look_back)
        is_sealed = conversation.is_sealed(history.texts[0])
        may_clear = is_sealed and formats.takes_edits(body) and not conversation.clears
        if is_sealed and not may_clear:
            self._say_once(decider, _SEALED)
        room = prices.MOST_BREAKPOINTS - (len(points) or 2) if is_cached and pricing.look_back else 0
        starts = [*conversation.turns[:1], *history.anchors[1:]][:room]
        if len(history.texts) > history.pruned_at and not decider.decisions.failure:
            if not is_cached or _has_expired(decider, pricing):
                pricing = pricing._replace(read=pricing.write)  # all of it is paid for anew, changed or not
            decider.measure(history)
            pruner = Pruner(history, conversation, policy, decider.route(history, history.texts[-1]))
            try:
                if may_clear:
                    batch = pruner.clearing(pricing, starts)
                elif policy.context_limit and (size := _size(decider, history)) > policy.context_limit:
                    batch = pruner.down_to(policy.context_limit - (size - pruner.tokens))
                else:
                    batch = pruner.paying(pricing, starts if pricing.look_back else None)
                decider.settle_batch(history, batch)
            except Exception as error:  # noqa: BLE001 - the request must go through, and the ledger gets the reason
                self._say_once(decider, f"pruning failed with {type(error).__name__}")
        starts = [*conversation.turns[:1], *history.anchors[1:]]
        return (
            []
            if is_sealed and not may_clear
            else [*(history.anchors if len(history.texts) == history.pruned_at else starts)][:room]
        )

    def _say_once(self, decider: Decider, reason: str) -> None:
        if reason not in self._said:
            self._said.add(reason)
            logging.getLogger("extractor").warning("extractor: %s", reason)
            ledger.record(decider.decisions.store, ledger.Event("unchanged", reason=reason))


def _finished(
    decider: Decider, results: History, messages: History, policy: Policy, anchors: list[int]
) -> ReducedRequest:
    conversation = decider.conversation
    decider.remember(results)
    decider.remember(messages)
    body = formats.with_texts(decider.body, [*_changes(results), *_changes(messages)])
    if policy.cache or anchors:
        body = blocks.with_breakpoints(body, conversation, anchors, policy.cache)
    if results.cleared and formats.takes_edits(body) and not conversation.clears:
        body = formats.with_clearing(body, conversation.result_count - results.cleared)
    cut = [*results.cut.values(), *messages.cut.values()]
    first, replayed = decider.recorder.close(cut) if results.texts or messages.texts else (0, 0)
    guessed = len(conversation.results) in results.guesses | messages.guesses
    pruned = results.pruned_at == len(results.texts) > 0
    return ReducedRequest(body, first, replayed, guessed and not decider.decisions.failure, pruned)


def _changes(history: History) -> list[tuple[Any, str]]:
    return [(text, decision.text or "") for text, decision in history.cut.values()]


def _size(decider: Decider, history: History) -> int:
    """The tokens of the whole request, as it would be sent."""
    decider.measure(history)
    saved = sum(decision.saved for _, decision in history.cut.values())
    return sum(block.tokens for block in blocks.head(decider.body)) + sum(history.received) - saved


def _has_expired(decider: Decider, pricing: prices.Pricing) -> bool:
    """Whether the provider has forgotten the conversation since its last request. Notes the time of this one."""
    conversation, now = decider.conversation, time.time()
    key, store = f"seen:{key_of(conversation.results[0])}", decider.decisions.store
    with suppress(StoreError):
        last = float(store.get(key) or 0)
        if now - last > _CLOCK_STEP:
            store.put(key, b"%d" % now)
        return bool(last) and now - last > pricing.lifetime + _CLOCK_STEP + 1
    return False
