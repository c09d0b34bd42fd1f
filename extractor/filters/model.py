"""The model that the user named, with its time limit, retries, daily spending cap and record of costs."""

import json
import math
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any

from extractor.core.proposal import Declined
from extractor.core.tokens import estimate
from extractor.errors import StoreError, UsageError
from extractor.filters import providers
from extractor.filters.dialects import LONGEST_REPLY, Reply
from extractor.filters.providers import Provider
from extractor.prices import model_prices
from extractor.store import Store, ledger

TOO_LONG = Declined("the model's context is too small for the prompt; give it 8,192 tokens or more", True)
OVER_CAP = Declined("the daily spending cap is reached", may_pass=True)
RESTING = Declined("the model has timed out several times, and is left alone for a minute", may_pass=True)
_NO_FILTER = ledger.Event("model")
_SECONDS = "30"  # limit, unless EXTRACTOR_MODEL_SECONDS says otherwise
_PAUSES = 0.5, 1, 2  # guess: seconds before each retry, unless the server names a time
_MOST_TIMEOUTS, _REST = 3, 60  # guess: after so many in a row, the model is not asked for so many seconds
_LEAST_CONTEXT = 2000  # guess: tokens; a server that counts fewer has left out what it had cached
_CONTEXT_SLACK = 8  # guess: tokens by which a full context may differ from a power of two
_LEAST_READ = 0.6  # guess: a server that counts a smaller share of our estimate has cut the prompt


def model_of(name: str, store: Store, spend_cap: float, client: Any = None) -> "Model":
    """The model with this name. Raises UsageError if it can't be used. Nothing is sent yet.

    `client` is the application's own Anthropic or OpenAI client, sync or async, or a LiteLLM router.
    """
    if client is not None:
        return Model(providers.by_client(client, name), store, spend_cap)
    if name.partition(":")[0] in ("claude", "codex"):
        from extractor.filters.agents import Agent

        return Model(Agent(name), store, spend_cap)
    return Model(providers.by_name(name), store, spend_cap)


class Model:
    """Safe to share between threads. `name` is the same in every process, so it can be part of a cache key."""

    def __init__(self, provider: Provider, store: Store, spend_cap: float) -> None:
        if not isinstance(spend_cap, int | float) or not spend_cap >= 0:
            raise UsageError(f"the spending cap must be dollars a day, 0 or more, not {spend_cap!r}")
        seconds = os.environ.get("EXTRACTOR_MODEL_SECONDS") or _SECONDS
        if not seconds.replace(".", "", 1).isdecimal() or not 0 < float(seconds) < 1e6:
            raise UsageError(f"EXTRACTOR_MODEL_SECONDS is a number of seconds, more than 0, not {seconds!r}")
        self.name = provider.name
        self.seconds = float(seconds)
        self._provider = provider
        self._store = store
        self._cap = spend_cap
        self._timeouts_key = f"timeouts:{self.name!a}"

    def text(self, prompt: str) -> str | Declined:
        """The model's answer to one message, within the time limit and the daily cap."""
        return self.reply([prompt], time.monotonic() + self.seconds)

    def reply(
        self, turns: list[str], deadline: float, about: ledger.Event = _NO_FILTER, is_capped: bool = True
    ) -> str | Declined:
        """The answer to these turns, or why there is none. `deadline` is a value of time.monotonic().

        The call's tokens and cost go into the ledger as the event `about`, which says what the call is for.
        `is_capped` is False for a call that the user makes by hand, which is always tried.
        """
        if is_capped and self._is_resting():
            return RESTING
        sent = estimate("".join(turns).encode(errors="replace"))
        with self._reserved(self.cost(sent, LONGEST_REPLY)) as is_within_cap:
            if is_capped and not is_within_cap:
                return OVER_CAP
            reply = self._with_retries(turns, deadline)
            self._note_timeout(reply is providers.TIMED_OUT)
            if reply.status:
                return TOO_LONG if providers.is_too_long(reply) else Declined(reply.fault, may_pass=True)
            text = reply.text.encode(errors="replace")
            read, written = reply.tokens or (sent, estimate(text))
            dollars = self.cost(read, written, reply.model)
            ledger.record(self._store, about._replace(before=read, after=written, writer=self.name, dollars=dollars))
            self._add_to_spending(_today(), _millionths(dollars))
        if _was_cut(read, sent):
            return TOO_LONG
        if reply.fault or not text.strip():
            return Declined(reply.fault or "the model's reply was empty", reply.may_pass)
        return text.decode()

    def cost(self, read: int, written: int, model: str = "") -> float:
        """The dollars for a call with this many tokens in its prompt and in its reply."""
        prompt_price, reply_price = model_prices(model or self._provider.model)
        return (read * prompt_price + written * reply_price) / 1e6

    def _timeouts(self) -> list[float]:
        """When the latest calls ended, if they all timed out. The store has this, as each hook is a new process."""
        with suppress(StoreError):
            return list(json.loads(self._store.get(self._timeouts_key) or b"[]"))
        return []

    def _is_resting(self) -> bool:
        timeouts = self._timeouts()
        return len(timeouts) >= _MOST_TIMEOUTS and time.time() - timeouts[-1] < _REST

    def _note_timeout(self, has_timed_out: bool) -> None:
        earlier = self._timeouts()
        with suppress(StoreError):
            if has_timed_out:
                self._store.put(self._timeouts_key, json.dumps([*earlier[-_MOST_TIMEOUTS:], time.time()]).encode())
            elif earlier:
                self._store.delete(self._timeouts_key)

    def _with_retries(self, turns: list[str], deadline: float) -> Reply:
        reply = self._ask_by(turns, deadline)
        for usual_pause in _PAUSES:
            pause = max(usual_pause, reply.retry_after)
            if not (reply.status and reply.may_pass) or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
            reply = self._ask_by(turns, deadline)
        return reply

    def _ask_by(self, turns: list[str], deadline: float) -> Reply:
        """One call, in a thread. A client's timeout is for each read, so it would never end a reply that trickles."""
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            return providers.TIMED_OUT._replace(status=providers.NO_ANSWER)
        reply: Future[Reply] = Future()

        def ask() -> None:
            reply.set_result(self._provider.ask(turns, seconds))

        threading.Thread(target=copy_context().run, args=[ask], name="extractor-model", daemon=True).start()
        return reply.result() if wait([reply], seconds).done else providers.TIMED_OUT

    @contextmanager
    def _reserved(self, dollars: float) -> Iterator[bool]:
        """Yields whether today's cap leaves this sum. The sum counts as spent meanwhile, so parallel calls see it."""
        day, amount = _today(), _millionths(dollars)
        total = self._add_to_spending(day, amount)
        if total is None:  # nothing is spent that can't be counted
            yield False
            return
        try:
            yield total <= self._cap * 1e6
        finally:
            self._add_to_spending(day, -amount)

    def _add_to_spending(self, day: str, millionths: int) -> int | None:
        """The day's new total, or None if the store has failed."""
        with suppress(StoreError):
            return self._store.count(day, millionths)
        return None


def _was_cut(read: int, sent: int) -> bool:
    """Whether the server cut the prompt, as Ollama does silently with the start of a long one.

    The token count that it reports is then far too low, or equals the size of a context window.
    """
    if read < _LEAST_CONTEXT:
        return False
    nearest_context = 2 ** round(math.log2(read))
    is_full = abs(read - nearest_context) <= _CONTEXT_SLACK
    return read < sent * (1 if is_full else _LEAST_READ)


def _millionths(dollars: float) -> int:
    """The amount in millionths of a dollar, since the store counts in whole numbers."""
    return math.ceil(dollars * 1e6)


def _today() -> str:
    return time.strftime("spent:%Y-%m-%d", time.gmtime())
