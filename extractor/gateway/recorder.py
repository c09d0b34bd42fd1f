"""Writes what one request leaves in the store: each decision with its original, and the record of what was saved."""

from collections import Counter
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
        self._decisions = decisions
        self._store = decisions.store
        self._kept = kept
        self._namespace = namespace
        self._first: Counter[str] = Counter()  # by key, what this request has newly saved

    def keep(self, handle: str | None, original: Callable[[], bytes]) -> bool:
        """Whether the original is stored. It is stored again after a clearing, an eviction or a new credential."""
        name = f"{self._namespace}:{handle}"
        if handle and self._kept.get(name) != self._decisions.epoch and not self._decisions.failure:
            with suppress(StoreError):
                data = original()
                if originals.handle_of(data) == handle:  # else the agent's whole copy was reduced
                    originals.keep(self._store, data, self._namespace, handle)
                self._kept.put(name, self._decisions.epoch, 1)
        return bool(self._kept.get(name))

    def settle(
        self, key: str, drafts: Sequence[tuple[Entry, Draft]], stretch: str, overrule: bool = False
    ) -> list[Decision]:
        """Store the drafts and return their decisions, or those that another process has stored first.

        Each draft comes with the entry that it replaces.

        It is one transaction. Raises StoreError if that fails and a handle would lead nowhere.
        """
        ours = [draft.decision for _, draft in drafts]
        beside = [entry for old, draft in drafts for entry in self._entries(old, draft, stretch)]
        winner = self._decisions.settle(key, ours, beside, overrule)
        if winner is not ours:
            return winner
        for old, draft in drafts:
            self._first[old.decision.key] += draft.decision.saved - old.decision.saved
            if draft.result.handle:
                self._kept.put(f"{self._namespace}:{draft.result.handle}", self._decisions.epoch, 1)
        return winner

    def close(self, cut: Iterable[Entry]) -> tuple[int, int]:
        """The tokens saved for the first time, and by replay. One event holds the replays of all tools and writers."""
        shares: Counter[tuple[str, str]] = Counter()
        sent = 0
        for text, decision in cut:
            if saved := decision.saved - self._first[decision.key]:
                shares[text.call.parsed.name, decision.writer] += saved
                sent += decision.tokens
        replayed = sum(shares.values())
        if shares and not self._decisions.failure:
            parts = [(*source, saved) for source, saved in shares.items()]
            ledger.record(self._store, ledger.Event("replayed", sent + replayed, sent, shares=parts))
        return sum(self._first.values()), replayed

    def _entries(self, old: Entry, draft: Draft, stretch: str) -> list[store.Entry]:
        """The draft's event, its original and its result. Pruning counts only what it adds to the earlier saving."""
        text = old.text
        result = draft.result
        call = text.call.parsed
        if draft.decision.pruned and not result.writer:
            return []
        if not call.programs:  # another page or range is another call
            call = call._replace(command=calls.spelled(text.call.arguments or ""))
        key = f"result:{result.handle}:{draft.decision.form}" if result.handle else ""
        event = ledger.event_of(result, call, key)
        event = event._replace(before=event.before - old.decision.saved, stretch=stretch, turn=text.message)
        entries = [ledger.entry(event)]
        if result.handle:  # only `extractor report` reads the result
            entries.append(store.Entry(key, pack(result)))
            entries += originals.entries(self._store, draft.original, self._namespace)
        return entries
