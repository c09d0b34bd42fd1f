"""A request body in, a reduced one out. Blocking, and with no HTTP in it, so that it runs in a thread or a worker."""

import json
from typing import NamedTuple

from extractor.errors import StoreError
from extractor.excerpt import Question
from extractor.gateway.gateway import Gateway
from extractor.integrations.copies import whole_copy
from extractor.integrations.proxy.settings import Settings
from extractor.integrations.proxy.splice import spliced
from extractor.reducer import Reducer
from extractor.store import NoStore, Store, open_store


class Task(NamedTuple):
    """A request that holds a conversation."""

    body: bytes  # decoded
    namespace: str
    counting: bool = False  # the request only counts tokens
    builtin_only: bool = False


class Rewrite(NamedTuple):
    body: bytes | None = None  # None: forward the bytes received
    first_saved: int = 0
    replayed_saved: int = 0
    can_retry: bool = False
    pruned: bool = False
    failure: str = ""  # the class of an error, never its message, which may quote the request


class _Preview:
    """Reads a store and writes nothing, so that a token count sees the decisions so far but makes none."""

    def __init__(self, store: Store) -> None:
        self.get, self.keys, self.values, self.info = store.get, store.keys, store.values, store.info
        nowhere = NoStore()
        self.add, self.put, self.delete = nowhere.add, nowhere.put, nowhere.delete
        self.count, self.clear, self.note = nowhere.count, nowhere.clear, nowhere.note


class Rewriter:
    def __init__(self, settings: Settings) -> None:
        self.store, self._policy = open_store(settings.store), settings.policy
        host, reducer = settings.agent, Reducer(self.store, settings.model, spend_cap=settings.spend_cap)
        self._gateway = Gateway(reducer, (lambda text, _call: whole_copy(host, text)) if host else None)

    def rewrite(self, task: Task) -> Rewrite:
        try:
            text = task.body.decode()
            body = json.loads(text)
        except (ValueError, RecursionError):
            return Rewrite()
        if not isinstance(body, dict):
            return Rewrite()
        try:
            gateway = Gateway(Reducer(_Preview(self.store), "")) if task.counting else self._gateway
            outcome = gateway.reduce(body, self._policy, task.namespace, task.builtin_only)
            changed = None if outcome.body is body else spliced(text, body, outcome.body).encode()
        except Exception as error:  # noqa: BLE001 - a fault of ours must not cost the caller its request
            return Rewrite(failure=type(error).__name__)
        return Rewrite(changed, outcome.first_saved, outcome.replayed_saved, outcome.can_retry, outcome.pruned)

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
        """Loads the writers, so that the first large output does not wait for that."""
        Reducer(False, "").reduce("".join(f"step {number} passed\n" for number in range(500)))
