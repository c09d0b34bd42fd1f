"""Turns a request body into the reduced one. It blocks, so it runs in a thread or in a worker process."""

import json
from typing import NamedTuple

from extractor.agents.apis.conversation import Json
from extractor.errors import StoreError
from extractor.excerpt import Question
from extractor.filters.model import Model
from extractor.gateway.gateway import Gateway
from extractor.integrations.copies import whole_copy
from extractor.integrations.proxy.incoming import Origin, is_incoming
from extractor.integrations.proxy.settings import Settings
from extractor.integrations.proxy.splice import spliced
from extractor.prices import pricing
from extractor.reducer import Reducer
from extractor.store import NoStore, Store, open_store

_LONGEST_MODEL = 200  # limit: characters of a model's name that go into the ledger


class Task(NamedTuple):
    """A request that holds a conversation."""

    body: bytes  # decoded
    namespace: str
    counting: bool = False  # the request only counts tokens
    builtin_only: bool = False
    origin: Origin | None = None  # only with `--model incoming`


class Rewrite(NamedTuple):
    body: bytes | None = None  # None: forward the bytes received
    first_saved: int = 0
    replayed_saved: int = 0
    can_retry: bool = False
    pruned: bool = False
    failure: str = ""  # the class of an error, never its message, which may quote the request
    model: str = ""  # the one that the request names


class _Preview:
    """Reads a store and writes nothing, so that a token count sees the decisions so far but makes none."""

    def __init__(self, store: Store) -> None:
        self.get, self.keys, self.values, self.info = store.get, store.keys, store.values, store.info
        nowhere = NoStore()
        self.add, self.put, self.delete = nowhere.add, nowhere.put, nowhere.delete
        self.count, self.clear, self.note = nowhere.count, nowhere.clear, nowhere.note


class Rewriter:
    def __init__(self, settings: Settings) -> None:
        self.store = open_store(settings.store)
        self._settings = settings
        model = "" if is_incoming(settings.model) else settings.model
        self._reducer = Reducer(self.store, model, spend_cap=settings.spend_cap)
        host = settings.agent
        self._gateway = Gateway(self._reducer, (lambda text, call: whole_copy(host, text, call.tool)) if host else None)

    def rewrite(self, task: Task) -> Rewrite:
        try:
            text = task.body.decode()
            body = json.loads(text)
        except (ValueError, RecursionError):
            return Rewrite()
        if not isinstance(body, dict):
            return Rewrite()
        named = str(body.get("model") or "")[:_LONGEST_MODEL]
        try:
            gateway = Gateway(Reducer(_Preview(self.store), "")) if task.counting else self._gateway
            model = self._incoming_model(task, body)
            outcome = gateway.reduce(body, self._settings.policy, task.namespace, task.builtin_only, model)
            changed = None if outcome.body is body else spliced(text, body, outcome.body).encode()
        except Exception as error:  # noqa: BLE001 - a fault of ours must not cost the caller its request
            return Rewrite(failure=type(error).__name__, model=named)
        saved = outcome.first_saved, outcome.replayed_saved
        return Rewrite(changed, *saved, outcome.can_retry, outcome.pruned, model=named)

    def _incoming_model(self, task: Task, body: Json) -> Model | None:
        provider = task.origin.provider(self._settings.model or "", body) if task.origin else None
        return Model(provider, self.store, self._reducer.spend_cap) if provider else None

    def expand(self, namespace: str, handle: str, question: Question) -> bytes:
        part: str | bytes = Reducer(self.store, "", namespace, "").expand(handle, **question._asdict())
        return part.encode(errors="surrogatepass") if isinstance(part, str) else part

    def reaches_store(self) -> bool:
        try:
            self.store.get("health")
        except StoreError:
            return False
        return True

    def warm_up(self) -> None:
        """Loads the writers and the prices, so that the first request does not wait for that."""
        if self._settings.policy.history != "keep":
            pricing(model="any")
        Reducer(False, "").reduce("".join(f"step {number} passed\n" for number in range(500)))
