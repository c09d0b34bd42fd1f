"""One request from top to bottom: summary, tool results, pruning, messages, cache breakpoints."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Json
from extractor.core.call import Call
from extractor.errors import UsageError
from extractor.gateway import summary
from extractor.gateway.caching import Caching
from extractor.gateway.decider import Decider
from extractor.gateway.decisions import Record
from extractor.gateway.history import History
from extractor.gateway.lines import View
from extractor.gateway.memory import Memory
from extractor.gateway.policy import Policy, ReducedRequest
from extractor.gateway.prune import Batch, Pruner
from extractor.store import ledger

if TYPE_CHECKING:
    from extractor.filters.model import Model
    from extractor.reducer import Reducer

_DEFAULT = Policy()
_LEAST_MESSAGE = 500  # limit: characters of a message in which repeats are looked for. Changing it changes histories
_RECORD_BYTES = 128 << 20  # limit: memory for decisions
_CACHE_BYTES = 64 << 20  # limit: memory for views, and as much for histories
_MOST_NAMES = 100_000  # limit: handles and conversations about which one fact is remembered
_SEALED = "nothing before signed thinking will be pruned, as this model refuses a change there"
_said: set[str] = set()  # by this process


class Gateway:
    """Long-lived, and safe to share between threads. It remembers recent decisions, in bounded memory."""

    def __init__(self, reducer: Reducer, whole_copy: Callable[[str, Call], str | None] | None = None) -> None:
        """`whole_copy` gives a new result as it was before the agent truncated it, or None."""
        self.reducer = reducer
        self.whole_copy = whole_copy
        self.records: Memory[Record] = Memory(_RECORD_BYTES)
        self.kept: Memory[object] = Memory(_MOST_NAMES)  # by handle, when its original was last stored
        # These two only save time: the lines of earlier texts, and each conversation as it last stood.
        self.views: Memory[View] = Memory(_CACHE_BYTES)
        self.histories: Memory[History] = Memory(_CACHE_BYTES)
        self._unsummarised: Memory[object] = Memory(_MOST_NAMES)  # when the model failed, so that few requests wait

    def reduce(
        self,
        body: Json,
        policy: Policy = _DEFAULT,
        namespace: str | None = None,
        builtin_only: bool = False,
        model: Model | None = None,
    ) -> ReducedRequest:
        """The request to send.

        If the provider rejects that request and `can_retry` is true, call again with `builtin_only`. The decisions of
        the second call replace those of the first. `model` replaces the reducer's model for this request.
        """
        policy.check()
        if not isinstance(body, dict):
            raise UsageError(f"the request must be a dict, not {type(body).__name__}")
        if os.environ.get("EXTRACTOR_OFF") == "1":
            return ReducedRequest(body)
        namespace = self.reducer.namespace if namespace is None else namespace
        decider = Decider(self, body, policy, namespace, builtin_only, model)
        summaries = None
        if len(decider.conversation.turns) >= summary.LEAST_TURNS:
            summaries = summary.Summaries(decider)
            shorter = summaries.applied()
            if shorter is not body:
                decider.body = shorter
                decider.conversation = formats.read(shorter)
        results = decider.history(decider.conversation.results)
        if summaries and policy.history == "summarize" and self._summarise(decider, summaries, results):
            first, _ = decider.recorder.close(())
            reduced = self.reduce(body, policy._replace(history="prune"), namespace, builtin_only, model)
            return reduced._replace(first_saved=first + reduced.first_saved, pruned=True)
        anchors = _prune(decider, results) if policy.history != "keep" and results.texts else []
        long_texts = [text for text in decider.conversation.words if len(text.text) >= _LEAST_MESSAGE]
        messages = decider.history(long_texts if len(long_texts) > 1 else [])  # a lone message can't repeat another
        return _finished(decider, results, messages, anchors)

    def _summarise(self, decider: Decider, summaries: summary.Summaries, results: History) -> bool:
        """Whether the request was over the limit, and a new summary has been written for it."""
        limit = decider.policy.context_limit or 0
        model = decider.model
        if not model or decider.decisions.failure or decider.size(results) <= limit:
            return False
        if self._unsummarised.get(summaries.name) == decider.decisions.epoch:
            return False
        is_added = summaries.add(results, limit, model.text)
        if not is_added and summaries.has_asked:
            self._unsummarised.put(summaries.name, decider.decisions.epoch, 1)
        return is_added


def _prune(decider: Decider, history: History) -> list[int]:
    """Prune a batch of old texts if that is due. Returns the messages before which the cache should have an entry."""
    body = decider.body
    conversation = decider.conversation
    is_sealed = conversation.is_sealed(history.texts[0])
    by_provider = is_sealed and formats.takes_edits(body) and not conversation.clears
    if is_sealed and not by_provider:
        _say_once(decider, _SEALED)
    caching = Caching(body, conversation, decider.policy.cache, decider.decisions.store)
    if len(history.texts) > history.pruned_at and not decider.decisions.failure:
        try:
            decider.settle_batch(history, _batch(decider, history, caching, by_provider))
        except Exception as error:  # noqa: BLE001 - the request must go through, and the ledger gets the reason
            _say_once(decider, f"pruning failed with {type(error).__name__}")
    return caching.anchors(history)


def _say_once(decider: Decider, reason: str) -> None:
    if reason not in _said:
        _said.add(reason)
        logging.getLogger("extractor").warning("extractor: %s", reason)
        ledger.record(decider.decisions.store, ledger.Event("unchanged", reason=reason))


def _batch(decider: Decider, history: History, caching: Caching, by_provider: bool) -> Batch:
    """What to prune now; empty if nothing is due."""
    decider.measure(history)
    limit = decider.policy.context_limit
    prices = caching.prices
    starts = caching.starts(history)
    pruner = Pruner(history, decider.conversation, decider.policy, decider.route(history, history.texts[-1]))
    if by_provider:
        return pruner.clearing(prices, starts)
    if limit and (size := decider.size(history)) > limit:
        return pruner.down_to(size, limit, starts)
    return pruner.paying(prices, starts)


def _finished(decider: Decider, results: History, messages: History, anchors: list[int]) -> ReducedRequest:
    """The request with the decided texts and the breakpoints in place."""
    conversation = decider.conversation
    decider.remember(results)
    decider.remember(messages)
    body = formats.with_texts(decider.body, [*results.changes(), *messages.changes()])
    if decider.policy.cache or anchors:
        body = blocks.with_breakpoints(body, conversation, anchors, decider.policy.cache)
    if results.cleared and formats.takes_edits(body) and not conversation.clears:
        body = formats.with_clearing(body, conversation.result_count - results.cleared)
    first, replayed = decider.recorder.close([*results.cut.values(), *messages.cut.values()])
    has_guessed = len(conversation.results) in results.guesses | messages.guesses
    can_retry = has_guessed and not decider.decisions.failure
    is_newly_pruned = bool(results.texts) and results.pruned_at == len(results.texts)
    return ReducedRequest(body, first, replayed, can_retry, pruned=is_newly_pruned)
