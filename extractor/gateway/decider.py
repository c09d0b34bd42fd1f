"""Decides what is sent for each text of a request. A text that was sent before gets the same bytes again."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import TYPE_CHECKING

from extractor.agents import envelope
from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Json, Path, Text
from extractor.errors import StoreError
from extractor.filters.writer import FilterWriter
from extractor.gateway import drafts, routes
from extractor.gateway.decisions import Decision, Decisions, digest, key_of
from extractor.gateway.drafts import Draft
from extractor.gateway.history import Entry, History
from extractor.gateway.policy import Policy
from extractor.gateway.recorder import Recorder
from extractor.store import NoStore
from extractor.store.disk import DiskStore
from extractor.trigger import EXPANSION

if TYPE_CHECKING:
    from extractor.filters.model import Model
    from extractor.gateway.gateway import Gateway

_TINY = 100  # limit: characters; no setting cuts less, so it needs no record. Lowering it would change histories
_MOST_AT_ONCE = 16  # limit: outputs of one request about which the model is asked at the same time


class Decider:
    """Serves one request."""

    def __init__(
        self, gateway: Gateway, body: Json, policy: Policy, namespace: str, retry: bool, model: Model | None
    ) -> None:
        self.body = body
        self.conversation = formats.read(body)
        self.policy = policy
        self.namespace = namespace
        self._gateway = gateway
        self._retry = retry
        self._filters = gateway.reducer.filters(namespace)
        self.model = model or self._filters.model
        self._writers: dict[Path, FilterWriter] | None = None  # of the new results, once the model has been asked
        self.decisions = Decisions(gateway.reducer.store, gateway.records)
        self.recorder = Recorder(self.decisions, gateway.kept, namespace)

    def history(self, texts: list[Text]) -> History:
        """A History of the texts, with what is sent for each. Texts that an earlier request pruned are pruned again.

        The caller passes the History to `remember` when it has made all its changes.
        """
        last = None if self._retry or not texts else self._gateway.histories.get(self._name(texts))
        history = last.copy() if last and last.leads_to(texts) else History(self._gateway.views)
        known = len(history.entries)
        pruned_at = history.pruned_at
        for text in texts[len(history.texts) :]:
            self._replay_pruning(history, final=True)
            history.append(text, self._decision(history, text, history.prepare(text)))
        self._replay_pruning(history, final=False)
        changed = history.entries[known:] if history.pruned_at == pruned_at else history.entries
        for entry in changed:
            self._keep(entry)
        return history

    def remember(self, history: History) -> None:
        if history.texts and not self.decisions.failure:
            self._gateway.histories.put(self._name(history.texts), history, history.size)

    def settle_batch(self, history: History, batch: list[tuple[Entry, Draft]]) -> None:
        """Store and apply a batch, which is the texts that are pruned together.

        If another process has stored a batch first, its batch is applied instead.
        """
        if batch:
            history.prune(self.recorder.settle(f"pruned:{history.fingerprint()}", batch, history.stretch))
            for entry in history.cut.values():
                self._keep(entry)

    def measure(self, history: History) -> None:
        """Bring `history.received` up to date."""
        messages = self.body[self.conversation.api.FIELD]
        del history.received[len(messages) :]
        history.received += map(blocks.tokens, messages[len(history.received) :])

    def route(self, history: History, text: Text) -> str | None:
        """How this agent gets cut text back: "" if it can't, None if nothing is stored."""
        store = self.decisions.store
        shell_route = self.policy.shell_route
        if isinstance(store, NoStore):
            return None
        is_local = isinstance(store, DiskStore) if shell_route is None else shell_route
        tools = self.conversation.tools or [*history.called, text.call.name]
        # Without the calls, what the shell fetched could not be told from any other output, and would be cut again.
        return routes.route(tools, is_local and bool(text.call.name) and not history.shell_failed)

    def _name(self, texts: list[Text]) -> str:
        """The key under which this process remembers the history of these texts."""
        settings = self.namespace, self.decisions.epoch, self.conversation.clears, self.policy.repeats
        return f"{settings}:{key_of(texts[0])}"

    def _decision(self, history: History, text: Text, key: str) -> Decision:
        """The stored decision that holds in this history, or else a new one."""
        if len(text.text) < _TINY:
            return Decision.whole(key, blocks.tokens(text.text))
        record = f"decision:{key}"
        clears = self.conversation.clears
        while True:
            found = self.decisions.get(record)
            if not found and text.role == "message" and self.policy.repeats != "all":
                return Decision.whole(key, 0)
            overrule = bool(found) and self._is_refused(found[0])
            decision = found[0] if found and not overrule else self._settle(history, record, text, key, overrule)
            supported = history.supports(text, decision)
            if supported and not (clears and decision.pointers):
                return decision
            # Its markers point at text that is gone, or may go. This history gets its own decision.
            record = f"decision:{digest(f'{record}{history.fingerprint()}{clears}')}"
            if supported and self.conversation.is_sealed(text) and not self.decisions.get(record):
                return decision

    def _is_refused(self, decision: Decision) -> bool:
        """Whether this is the retry of the very request in which the text was left whole on a guess."""
        # Once the conversation has gone on, the provider has accepted the guess.
        return self._retry and 0 < decision.guessed_at == len(self.conversation.results)

    def _settle(self, history: History, record: str, text: Text, key: str, overrule: bool) -> Decision:
        """A new decision, recorded. The text is left whole if its original can't be stored."""

        def settled(draft: Draft) -> Decision:
            received = Entry(text, Decision.whole(key, 0))
            return self.recorder.settle(record, [(received, draft)], history.stretch, overrule)[0]

        try:
            return settled(self._draft(history, text, key))
        except StoreError as error:
            return settled(drafts.left_whole(text, key, str(error)))

    def _draft(self, history: History, text: Text, key: str) -> Draft:
        """The form proposed for a text that has no decision yet."""
        policy = self.policy
        conversation = self.conversation
        if self.decisions.failure:
            return drafts.left_whole(text, key, self.decisions.failure)
        if policy.min_request and self._received(history, text.message + 1) < policy.min_request:
            return drafts.left_whole(text, key, f"the request is under {policy.min_request} tokens")
        if conversation.is_sealed(text) and not self._retry:
            draft = drafts.left_whole(text, key, "signed thinking follows it")
            return draft._replace(decision=draft.decision._replace(guessed_at=len(conversation.results)))
        try:
            if self._is_expansion(text):
                return drafts.left_whole(text, key, EXPANSION)
            targets = [] if conversation.clears else history.targets(text)
            whole = self._whole_copy(text)
            writer = self._writer(history, text)
            draft = drafts.of_new(whole, key, policy, self.route(history, text), targets, writer)
            return draft if whole is text else drafts.in_place_of(text, draft)
        except Exception as error:  # noqa: BLE001 - the request must go through, and the ledger gets the reason
            return drafts.left_whole(text, key, f"reducing failed with {type(error).__name__}")

    def _whole_copy(self, text: Text) -> Text:
        """A new tool result as it was before the agent truncated it, if a copy exists."""
        find = self._gateway.whole_copy
        is_new = text.role == "result" and self.conversation.is_new(text)
        whole = find(text.text, text.call.parsed) if find and is_new else None
        return text._replace(text=whole) if whole else text

    def size(self, history: History) -> int:
        """The tokens of the whole request, as it would be sent."""
        saved = sum(decision.saved for _, decision in history.cut.values())
        return self._received(history, None) - saved

    def _received(self, history: History, stop: int | None) -> int:
        """The tokens of the request up to that message, before any cut."""
        self.measure(history)
        head = sum(block.tokens for block in blocks.head(self.body))
        return head + sum(history.received[:stop])

    def _writer(self, history: History, text: Text) -> FilterWriter:
        """The text's writer. The model is asked only about a new result: the agent has already read the older ones."""
        is_new = text.role == "result" and self.conversation.is_new(text) and not self._retry
        if not (is_new and self.model and self.policy.seconds_to_wait()):
            return FilterWriter(self._filters)
        if self._writers is None:
            self._writers = self._asked_together(history, self.conversation.results[len(history.texts) :])
        return self._writers.get(text.path) or FilterWriter(self._filters)

    def _asked_together(self, history: History, texts: list[Text]) -> dict[Path, FilterWriter]:
        """A writer for each text, with one deadline for all. If there are several, they get their answers now."""
        deadline = time.monotonic() + self.policy.seconds_to_wait()
        writers = {text.path: FilterWriter(self._filters, self.model, deadline, str(text.number)) for text in texts}

        def draft(text: Text) -> None:
            with suppress(Exception):  # the real draft will meet the same error, and record it
                if not self._is_expansion(text):
                    route = self.route(history, text)
                    drafts.of_new(self._whole_copy(text), "", self.policy, route, [], writers[text.path])

        if len(texts) > 1:
            with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
                for text in texts:
                    threads.submit(copy_context().run, draft, text)  # an async client finds its loop in the context
        return writers

    def _is_expansion(self, text: Text) -> bool:
        """Whether a result that comes without its call is text that the agent has fetched from us."""
        return not text.call.name and bool(self.decisions.store.get(routes.expansion_key(text.text)))

    def _replay_pruning(self, history: History, final: bool) -> None:
        """Apply the batch that was made after exactly this history, if there is one."""
        if len(history.texts) > history.pruned_at and history.texts[-1].role == "result":
            history.prune(self.decisions.get(f"pruned:{history.fingerprint()}", final))

    def _keep(self, entry: Entry) -> None:
        self.recorder.keep(entry.decision.handle, lambda: envelope.split(entry.text.text).output)
