"""What model calls cost, what a filter would save, and the daily cap. Money is counted in millionths of a dollar."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from extractor.errors import UsageError
from extractor.prices import CACHE_READ, CACHE_WRITE
from extractor.store import Store

LONGEST_REPLY = 4096  # tokens, a reasoning model's thinking included
_INSTRUCTIONS, _USUAL_REPLY, _USUAL_DIGEST, _MOST_SHOWN = 1000, 500, 9000, 32_000  # tokens
_EXPECTED_CUT = 0.05  # the share of the built-in writer's result that a filter removes, on the fixtures


class Prices(NamedTuple):
    """Dollars a million tokens. No provider reports them, so the defaults are a small model and a mid-sized agent."""

    prompt: float = 1.0
    reply: float = 5.0
    agent: float = 3.0

    @classmethod
    def configured(cls) -> "Prices":
        setting = os.environ.get("EXTRACTOR_PRICES")
        if not setting:
            return cls()
        try:
            prompt, reply, agent = map(float, setting.split(","))
        except ValueError:
            prompt = reply = agent = math.nan
        if not all(0 <= price < math.inf for price in (prompt, reply, agent)):
            raise UsageError(f"EXTRACTOR_PRICES is three prices, such as 1,5,3, not {setting!r}")
        return cls(prompt, reply, agent)

    def cost(self, prompt_tokens: int, reply_tokens: int) -> int:
        return math.ceil(prompt_tokens * self.prompt + reply_tokens * self.reply)

    def of_learning(self, output_tokens: int) -> tuple[int, int]:
        """What a filter for an output usually costs, and the most that it can, with a repair."""
        usual = self.cost(_INSTRUCTIONS + min(output_tokens, _USUAL_DIGEST), _USUAL_REPLY)
        longest_prompt = 2 * _INSTRUCTIONS + min(output_tokens * 3 // 2, _MOST_SHOWN)
        return usual, self.cost(2 * longest_prompt + LONGEST_REPLY, 2 * LONGEST_REPLY)

    def saving(self, builtin_tokens: int, rereads: int) -> int:
        """Of a filter on one output, which is written to the prompt cache once and then read from it."""
        return int(builtin_tokens * _EXPECTED_CUT * self.agent * (CACHE_WRITE + CACHE_READ * rereads))


class Allowance:
    """Today's spending, by everything that shares the store."""

    def __init__(self, store: Store) -> None:
        self._store, self._key = store, time.strftime("spent:%Y-%m-%d", time.gmtime())

    @contextmanager
    def reserved(self, amount: int, cap_dollars: float) -> Iterator[bool]:
        """Hold the most that a call could cost while it is made. Yields whether that stays under the cap."""
        total = self._store.count(self._key, amount)
        try:
            yield total <= cap_dollars * 1e6
        finally:
            self.charge(-amount)

    def charge(self, amount: int) -> None:
        self._store.count(self._key, amount)
