"""The model that the user named: its time limit, retries and cost. Money is counted in millionths of a dollar."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from extractor.core.proposal import Declined
from extractor.core.tokens import estimate
from extractor.errors import StoreError, UsageError
from extractor.filters import providers
from extractor.prices import model_prices
from extractor.store import Store, ledger

TOO_LONG = Declined("the model's context is too small for the prompt; give it 8,192 tokens or more", True)
_SECONDS = "30"  # limit, unless EXTRACTOR_MODEL_SECONDS says otherwise
_PAUSES = 0.5, 1, 2  # guess: seconds before each retry, unless the server names a time
_USUAL_CALL = 7000, 700  # fitted: tokens of a prompt with three outputs, and of its reply
_LEAST_CONTEXT = 2000  # guess: tokens; a server that counts fewer has left out what it had cached
_CONTEXT_SLACK = 8  # guess: tokens by which a full context may differ from a power of two
_LEAST_READ = 0.6  # guess: a server that counts a smaller share of our estimate has cut the prompt


class Model:
    def __init__(self, name: str, store: Store, spend_cap: float) -> None:
        providers.check(name)
        if not isinstance(spend_cap, int | float) or math.isnan(spend_cap) or spend_cap < 0:
            raise UsageError(f"the spending cap must be dollars a day, 0 or more, not {spend_cap!r}")
        setting = os.environ.get("EXTRACTOR_MODEL_SECONDS") or _SECONDS
        if not setting.replace(".", "", 1).isdecimal() or not 0 < float(setting) < 1e6:
            raise UsageError(f"EXTRACTOR_MODEL_SECONDS is a number of seconds, more than 0, not {setting!r}")
        self.name, self.seconds = name, float(setting)
        self._store, self._cap, self._prices = store, spend_cap, model_prices()
        self._variant = 0  # the first of the provider's ways to ask that this model has not refused

    def text(self, prompt: str) -> str | Declined:
        """The model's answer to one message, within the time limit and the daily cap."""
        with self.allowance(estimate(prompt.encode(errors="replace")), calls=1) as allowed:
            if not allowed:
                return Declined("the daily spending cap is reached", may_pass=True)
            return self.reply([prompt], time.monotonic() + self.seconds)

    def reply(self, turns: list[str], deadline: float) -> str | Declined:
        """The answer to these turns, by a time.monotonic(), or why there is none. Its cost is recorded."""
        sent, pauses, variant = estimate("".join(turns).encode(errors="replace")), list(_PAUSES), self._variant
        while (reply := providers.complete(self.name, turns, variant, deadline)).status:
            if reply.is_too_long:
                return TOO_LONG
            if reply.status in providers.BAD_REQUEST and variant + 1 < providers.VARIANTS:
                variant += 1
                continue
            pause = max(pauses.pop(0), reply.retry_after) if pauses and reply.may_pass else math.inf
            if time.monotonic() + pause >= deadline:
                return Declined(reply.fault, may_pass=True)
            time.sleep(pause)
        self._variant, text = variant, reply.text.encode(errors="replace")
        read, written = reply.tokens or (sent, estimate(text))
        self._pay(read, written)
        if _was_cut(read, sent):
            return TOO_LONG
        if reply.fault or not text.strip():
            return Declined(reply.fault or "the model's reply was empty", reply.may_pass)
        return text.decode()

    @contextmanager
    def allowance(self, prompt_tokens: int, calls: int) -> Iterator[bool]:
        """Yields whether today's cap leaves the most that these calls could cost, and holds that sum meanwhile."""
        key, most, total = _today(), calls * self._cost(prompt_tokens, providers.LONGEST_REPLY), math.inf
        with suppress(StoreError):  # nothing is spent that can't be counted
            total = self._store.count(key, most)
        try:
            yield total <= self._cap * 1e6 and total < math.inf
        finally:
            with suppress(StoreError):
                self._store.count(key, -most if total < math.inf else 0)

    def usual_cost(self) -> int:
        """What it costs to have one filter written."""
        return self._cost(*_USUAL_CALL)

    def _cost(self, read: int, written: int) -> int:
        return math.ceil(read * self._prices[0] + written * self._prices[1])

    def _pay(self, read: int, written: int) -> None:
        cost = self._cost(read, written)
        ledger.record(self._store, ledger.Event("model", read, written, writer=self.name, dollars=cost / 1e6))
        with suppress(StoreError):  # the reply is paid for either way
            self._store.count(_today(), cost)


def _was_cut(read: int, sent: int) -> bool:
    """Ollama drops the start of a long prompt silently. Its count is then far too low, or the size of a context."""
    is_full = abs(read - 2 ** round(math.log2(max(read, 1)))) <= _CONTEXT_SLACK
    return _LEAST_CONTEXT <= read < sent * (1 if is_full else _LEAST_READ)


def _today() -> str:
    return time.strftime("spent:%Y-%m-%d", time.gmtime())
