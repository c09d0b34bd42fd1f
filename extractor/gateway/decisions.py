"""Remembers what was sent for each output, in this process and in the store, where the first to write wins.

A decision holds the very text that was sent, so that replaying it needs no writer, renderer or original.
"""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from extractor.agents import calls
from extractor.agents.apis.conversation import Text
from extractor.errors import StoreError
from extractor.gateway.memory import Memory
from extractor.store import Entry, Store

_REFRESH = 600  # guess: seconds for which what a conversation uses counts as fresh in the store


class Pointer(NamedTuple):
    """What a marker relies on when it says that lines repeat earlier ones."""

    back: int  # how many tool results above, or messages
    form: str  # Decision.form of that text. In version 0.2, a result's key stood for all the arguments of its call
    start: int  # lines of that text's original
    stop: int


class Decision(NamedTuple):
    """Stored by these names, which therefore never change."""

    key: str
    form: str  # names the output together with the text sent for it
    tokens: int  # of the text sent
    text: str | None = None  # None: as received
    saved: int = 0
    handle: str | None = None
    shown: Sequence[Sequence[int]] = ()  # start and stop of the lines of the original that `text` has whole
    pointers: Sequence[Pointer] = ()
    pruned: bool = False
    guessed_at: int = 0  # the request's number of tool results, if the output was left whole for signed thinking
    writer: str = ""
    cleared: bool = False  # it is sent, but the provider is asked to drop it
    anchors: Sequence[int] = ()  # of a batch of pruning: the messages at which it starts, and the next one will

    @classmethod
    def whole(cls, key: str, tokens: int) -> "Decision":
        return cls(key, f"{key}.whole", tokens)


def key_of(text: Text) -> str:
    """A digest of the text and its call. A decision outlives goals, settings and versions, so none is part of it."""
    arguments = calls.spelled(text.call.arguments)
    return digest(f"{text.call_id}\0{text.call.name}\0{arguments}\0{text.text}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Record:
    """One store entry: an output's decision, or the decisions of one batch of pruning."""

    __slots__ = "decisions", "entry", "stored"

    def __init__(self, entry: bytes, stored: tuple[bytes, int] | None) -> None:
        self.entry = entry
        self.stored = stored  # the epoch in which the store last had it
        self.decisions = [_decision_from(fields) for fields in json.loads(entry)]


def _decision_from(fields: dict[str, Any]) -> Decision:
    """The stored decision, less any field that a later version added: replicas are upgraded one by one."""
    decision = Decision(**{name: fields[name] for name in Decision._fields if name in fields})
    return decision._replace(pointers=[Pointer(*pointer) for pointer in decision.pointers])


class Decisions:
    """One request's access to the records. After the store's first failure it is left alone, and memory answers."""

    def __init__(self, store: Store, memory: Memory[Record]) -> None:
        self.store = store
        self._memory = memory
        self.failure = ""

    @cached_property
    def epoch(self) -> tuple[bytes, int] | None:
        """A value that changes when the store is cleared, and now and then. All in use is then written again."""
        try:
            life = self.store.get("gateway:life") or self.store.add("gateway:life", os.urandom(8))
        except StoreError as error:
            self.failure = str(error)
            return None
        return life, int(time.time() // _REFRESH)

    def get(self, key: str, final: bool = False) -> list[Decision]:
        """The record's decisions, if any. `final` says that none can come any more, so a miss is remembered."""
        record = self._memory.get(key)
        remembered = record.decisions if record else []
        epoch = self.epoch  # which may find that the store has failed
        is_current = record and (record.stored == epoch or not remembered)
        if self.failure or is_current:
            return remembered
        try:
            entry = self.store.get(key)
            if not entry and record:  # it was evicted or cleared
                entry = self.store.add(key, record.entry, lasting=True)
        except StoreError as error:
            self.failure = str(error)
            return remembered
        return self._remember(key, entry or b"[]") if entry or final else []

    def settle(
        self, key: str, decisions: list[Decision], beside: Sequence[Entry] = (), overrule: bool = False
    ) -> list[Decision]:
        """Store these decisions and return them. If another process has stored some first, return those.

        Raises StoreError if the store fails and one of them has a handle. Others can live in memory for now.
        """
        entry = json.dumps([decision._asdict() for decision in decisions], separators=(",", ":")).encode()
        try:
            if overrule and not self.failure:
                self.store.put(key, entry, True, beside)
            elif not self.failure and (winner := self.store.add(key, entry, True, beside)) != entry:
                return self._remember(key, winner)
        except StoreError as error:
            if any(decision.handle for decision in decisions):
                raise
            self.failure = str(error)
        if self.failure and not overrule and (known := self.get(key)):
            return known
        self._remember(key, entry)
        return decisions

    def _remember(self, key: str, entry: bytes) -> list[Decision]:
        record = Record(entry, None if self.failure else self.epoch)
        self._memory.put(key, record, 2 * len(entry) + 600)  # roughly, in bytes of memory
        return record.decisions
