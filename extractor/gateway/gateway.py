"""Walks through a request: each tool result is replayed if it was decided before, and decided now if not."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from extractor.agents.apis import formats
from extractor.agents.apis.conversation import Conversation, Text
from extractor.core.job import Writer
from extractor.core.trigger import EXPANSION
from extractor.errors import UsageError
from extractor.filters import as_writer
from extractor.gateway import prune, shorten, tool
from extractor.gateway.books import Books
from extractor.gateway.decisions import Decision, Decisions, Record, digest, key_of
from extractor.gateway.history import History, Views
from extractor.gateway.memory import Memory
from extractor.gateway.policy import Outcome, Policy
from extractor.gateway.sizes import Sizes
from extractor.store import NoStore, ledger
from extractor.store.disk import DiskStore

if TYPE_CHECKING:
    from extractor.reducer import Reducer

_DEFAULT = Policy()
_TINY = 100  # characters; no setting cuts less than this, so it needs no record. Lowering it would change histories.


class Gateway:
    """Long-lived, and safe to share between threads. It remembers recent decisions, in bounded memory."""

    def __init__(self, reducer: Reducer) -> None:
        self.reducer = reducer
        self.records: Memory[Record] = Memory(128 << 20)
        self.kept: Memory[object] = Memory(100_000)
        # These two only save time: the lines of earlier outputs, and each conversation as it last stood.
        self.views: Views = Memory(64 << 20)
        self.histories: Memory[History] = Memory(64 << 20)

    def reduce(
        self, body: dict[str, Any], policy: Policy = _DEFAULT, namespace: str | None = None, builtin_only: bool = False
    ) -> Outcome:
        """`builtin_only` is the second try that Outcome.can_retry offers. What it sends becomes the decision."""
        policy.check()
        if not isinstance(body, dict):
            raise UsageError(f"the request must be a dict, not {type(body).__name__}")
        conversation = formats.read(body)
        if not conversation.results or os.environ.get("EXTRACTOR_OFF") == "1":
            return Outcome(body)
        namespace = self.reducer.namespace if namespace is None else namespace
        return _Request(self, body, conversation, policy, namespace, builtin_only).reduce()


class _Request:
    def __init__(
        self,
        gateway: Gateway,
        body: dict[str, Any],
        conversation: Conversation,
        policy: Policy,
        namespace: str,
        retry: bool,
    ) -> None:
        self.gateway, self.body, self.conversation = gateway, body, conversation
        self.policy, self.namespace, self.retry = policy, namespace, retry
        self.decisions = Decisions(gateway.reducer.store, gateway.records)
        self.books = Books(self.decisions, gateway.kept, namespace)
        self.history = History(gateway.views)

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self.body, self.conversation)

    def reduce(self) -> Outcome:
        results = self.conversation.results
        name = f"{self.namespace}:{self.decisions.epoch}:{self.conversation.clears}:{key_of(results[0])}"
        if not self.retry and (last := self.gateway.histories.get(name)) and last.leads_to(results):
            self.history = last.copy()
        known, pruned_at = len(self.history.entries), self.history.pruned_at
        for result in results[known:]:
            self._replay_pruning(final=True)
            self.history.append(result, self._decision(result, self.history.key_for(result)))
        self._replay_pruning(final=False)
        if self.policy.history == "prune" and self.history.since_pruning and not self.decisions.failure:
            self._prune()
        for result, decision in self.history.entries[known if self.history.pruned_at == pruned_at else 0 :]:
            self.books.keep(result, decision)
        if not self.decisions.failure:
            self.gateway.histories.put(name, self.history, self.history.size)
        return self._outcome()

    def _decision(self, result: Text, key: str) -> Decision:
        if len(result.text) < _TINY:
            return Decision.whole(key, len(result.text) // 3)
        record, clears = f"decision:{key}", self.conversation.clears
        while True:
            found = self.decisions.get(record)
            overrule = bool(found) and self.retry and self._is_guess(found[0])
            decision = found[0] if found and not overrule else self._settle(record, result, key, overrule)
            supported = self.history.supports(result, decision)
            if supported and not (clears and decision.pointers):
                return decision
            # Its markers point at text that is gone, or may go. This history gets its own decision.
            record = f"decision:{digest(f'{record}{self.history.fingerprint()}{clears}')}"
            if supported and self.conversation.is_sealed(result) and not self.decisions.get(record):
                return decision

    def _settle(self, record: str, result: Text, key: str, overrule: bool) -> Decision:
        draft = self._draft(result, key)
        if failure := self.books.keep(result, draft.decision):
            draft = shorten.left_whole(result, key, failure)
        winner = self.decisions.settle(record, [draft.decision], overrule)[0]
        if winner is draft.decision:
            self.books.enter(result, draft)
        return winner

    def _draft(self, result: Text, key: str) -> shorten.Draft:
        if self.decisions.failure:
            return shorten.left_whole(result, key, self.decisions.failure)
        if self.policy.min_request and self.sizes.received(result) < self.policy.min_request:
            return shorten.left_whole(result, key, f"the request is under {self.policy.min_request} tokens")
        if self.conversation.is_sealed(result) and not self.retry:
            draft = shorten.left_whole(result, key, "signed thinking follows it")
            return draft._replace(decision=draft.decision._replace(guessed_at=len(self.conversation.results)))
        try:
            if not result.call.name and self.decisions.store.get(tool.expansion_key(result.text)):
                return shorten.left_whole(result, key, EXPANSION)
            targets = [] if self.conversation.clears else self.history.targets(result, key)
            means = shorten.Means(self.policy, self._route(result), targets, self._writer(result))
            return shorten.shorten(result, key, means)
        except Exception as error:  # noqa: BLE001 - the request must go through, and the ledger gets the reason
            return shorten.left_whole(result, key, f"reducing failed with {type(error).__name__}")

    def _writer(self, result: Text) -> Writer | None:
        """Only a new output may go to a filter: the form of an older one has to be the same wherever it is made."""
        reducer = self.gateway.reducer
        if self.retry or not (reducer.model or reducer.programs) or not self.conversation.is_new(result):
            return None
        rereads = prune.turns_left(result.number)
        return as_writer(lambda output, ask: reducer.models(self.namespace).write_or_learn(output, ask, rereads))

    def _route(self, result: Text) -> str | None:
        store = self.decisions.store
        if isinstance(store, NoStore):
            return None
        local = isinstance(store, DiskStore) if self.policy.shell_route is None else self.policy.shell_route
        tools = self.conversation.tools or [*self.history.called, result.call.name]
        # Without the calls, what the shell fetched could not be told from any other output, and would be cut again.
        return tool.route(tools, local and bool(result.call.name) and not self.history.shell_failed)

    def _is_guess(self, decision: Decision) -> bool:
        """Once the conversation has gone on, the provider has accepted the guess."""
        return decision.guessed_at == len(self.conversation.results)

    def _replay_pruning(self, final: bool) -> None:
        """A batch is filed under the history that it followed, and so is replayed at that place."""
        if self.history.since_pruning:
            self.history.prune(self.decisions.get(f"pruned:{self.history.fingerprint()}", final))

    def _prune(self) -> None:
        route = self._route(self.conversation.results[-1])
        try:
            drafts = prune.batch(self.history, self.conversation, self.sizes, self.policy, route)
        except Exception as error:  # noqa: BLE001 - the request must go through, and the ledger gets the reason
            ledger.record(
                self.decisions.store, ledger.Event("unchanged", reason=f"pruning failed with {type(error).__name__}")
            )
            return
        if not drafts or any(self.books.keep(result, draft.decision) for result, draft in drafts):
            return
        batch = [draft.decision for _, draft in drafts]
        winner = self.decisions.settle(f"pruned:{self.history.fingerprint()}", batch)
        before = {decision.key: decision.saved for _, decision in self.history.entries}
        for result, draft in drafts if winner is batch else ():
            self.books.enter(result, draft, before[draft.decision.key])
        self.history.prune(winner)

    def _outcome(self) -> Outcome:
        cut = self.history.cut.values()
        texts = {r.path: formats.value_of(d.text or "") if r.is_object else d.text for r, d in cut}
        first, replayed = self.books.close(cut)
        guessed = len(self.conversation.results) in self.history.guesses
        return Outcome(formats.replaced(self.body, texts), first, replayed, guessed and not self.decisions.failure)
