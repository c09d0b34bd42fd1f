"""What one request leaves in the store besides its decisions: the originals, and the record of what was saved."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from extractor.agents import calls
from extractor.agents.apis.conversation import Text
from extractor.core.result import pack
from extractor.errors import StoreError
from extractor.gateway.decisions import Decisions
from extractor.gateway.drafts import Draft
from extractor.gateway.history import Entry
from extractor.gateway.memory import Memory
from extractor.store import ledger, originals


class Recorder:
    def __init__(self, decisions: Decisions, kept: Memory[object], namespace: str) -> None:
        """`kept` has the epoch in which each namespace's originals were last stored."""
        self._decisions, self._store, self._kept, self._namespace = decisions, decisions.store, kept, namespace
        self._first: dict[str, int] = {}  # by key, what this request has newly saved

    def keep(self, handle: str | None, original: Callable[[], bytes]) -> str:
        """Store an original, again after a clearing, an eviction or a new credential. Returns why not, or ""."""
        name, epoch = f"{self._namespace}:{handle}", self._decisions.epoch
        if not handle or self._kept.get(name) == epoch:
            return ""
        if self._decisions.failure:
            return self._decisions.failure
        try:
            if originals.handle_of(data := original()) == handle:  # else the agent's whole copy was reduced
                originals.keep(self._store, data, self._namespace, handle)
        except StoreError as error:
            return str(error)
        self._kept.put(name, epoch, 1)
        return ""

    def record(self, text: Text, draft: Draft, stretch: str, saved_before: int = 0) -> None:
        """Note a decision that this request made. Pruning counts only what it adds to the earlier saving."""
        self._first[draft.decision.key] = self._first.get(draft.decision.key, 0) + draft.decision.saved - saved_before
        if self._decisions.failure:
            return
        key = f"result:{draft.decision.handle}:{draft.decision.form}"
        if draft.result.handle:
            with suppress(StoreError):  # only `extractor report` reads it
                self._store.put(key, pack(draft.result))
        call = text.call.parsed
        if not call.programs:  # another page or range is another call
            call = call._replace(command=calls.spelled(text.call.arguments or ""))
        event = ledger.event_of(draft.result, call, key if draft.result.handle else "")
        event = event._replace(before=event.before - saved_before, stretch=stretch, turn=text.message)
        ledger.record(self._store, event)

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
