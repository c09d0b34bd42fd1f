"""Writes what one request leaves in the store: each decision with its original, and the record of what was saved."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from extractor import store
from extractor.agents import calls
from extractor.core.result import pack
from extractor.errors import StoreError
from extractor.gateway.decisions import Decision, Decisions
from extractor.gateway.drafts import Draft
from extractor.gateway.history import Entry
from extractor.gateway.memory import Memory
from extractor.store import ledger, originals


class Recorder:
    """Serves one request."""

    def __init__(self, decisions: Decisions, kept: Memory[object], namespace: str) -> None:
        """`kept` has the epoch in which each namespace's originals were last stored."""
        self._decisions, self._store, self._kept, self._namespace = decisions, decisions.store, kept, namespace
        self._first: dict[str, int] = {}  # by key, what this request has newly saved

    def keep(self, handle: str | None, original: Callable[[], bytes]) -> bool:
        """Whether the original is stored. It is stored again after a clearing, an eviction or a new credential."""
        name = f"{self._namespace}:{handle}"
        if handle and self._kept.get(name) != self._decisions.epoch and not self._decisions.failure:
            with suppress(StoreError):
                if originals.handle_of(data := original()) == handle:  # else the agent's whole copy was reduced
                    originals.keep(self._store, data, self._namespace, handle)
                self._kept.put(name, self._decisions.epoch, 1)
        return bool(self._kept.get(name))

    def settle(
        self, key: str, drafts: Sequence[tuple[Entry, Draft]], stretch: str, overrule: bool = False
    ) -> list[Decision]:
        """The drafts' decisions, or those of whoever was first. Each draft stands beside the entry that it replaces.

        It is one transaction. Raises StoreError if that fails and a handle would lead nowhere.
        """
        ours = [draft.decision for _, draft in drafts]
        beside = [entry for old, draft in drafts for entry in self._entries(old, draft, stretch)]
        winner = self._decisions.settle(key, ours, beside, overrule)
        for (_, old), (decision, result, _) in drafts if winner is ours else ():
            self._first[old.key] = self._first.get(old.key, 0) + decision.saved - old.saved
            if result.handle:
                self._kept.put(f"{self._namespace}:{result.handle}", self._decisions.epoch, 1)
        return winner

    def close(self, cut: Iterable[Entry]) -> tuple[int, int]:
        """The tokens saved for the first time, and by replay. One event holds the replays of all tools and writers."""
        shares: dict[tuple[str, str], int] = {}
        sent = 0
        for text, decision in cut:
            if saved := decision.saved - self._first.get(decision.key, 0):
                source = text.call.parsed.name, decision.writer
                shares[source] = shares.get(source, 0) + saved
                sent += decision.tokens
        replayed = sum(shares.values())
        if shares and not self._decisions.failure:
            parts = [(*source, saved) for source, saved in shares.items()]
            ledger.record(self._store, ledger.Event("replayed", sent + replayed, sent, shares=parts))
        return sum(self._first.values()), replayed

    def _entries(self, old: Entry, draft: Draft, stretch: str) -> list[store.Entry]:
        """The draft's event, its original and its result. Pruning counts only what it adds to the earlier saving."""
        text, result, call = old.text, draft.result, old.text.call.parsed
        if draft.decision.pruned and not result.writer:
            return []
        if not call.programs:  # another page or range is another call
            call = call._replace(command=calls.spelled(text.call.arguments or ""))
        key = f"result:{result.handle}:{draft.decision.form}" if result.handle else ""
        event = ledger.event_of(result, call, key)
        event = event._replace(before=event.before - old.decision.saved, stretch=stretch, turn=text.message)
        entries = [ledger.entry(event)]
        if result.handle:  # only `extractor report` reads the result
            entries += store.Entry(key, pack(result)), *originals.entries(self._store, draft.original, self._namespace)
        return entries
