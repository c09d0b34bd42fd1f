"""What a change to this request's history would cost, and where its cache entries should stand."""

import json
import time
from contextlib import suppress

from extractor.agents.apis import blocks
from extractor.agents.apis.conversation import Conversation, Json
from extractor.errors import StoreError
from extractor.gateway.decisions import key_of
from extractor.gateway.history import History
from extractor.prices import MOST_BREAKPOINTS
from extractor.store import Store

_CLOCK_STEP = 20  # guess: seconds to which the times of a conversation's requests are kept
_USUAL = 2  # limit: the breakpoints that `cache=True` sets: after the system prompt, and at the end


class Caching:
    """The state of the provider's cache for one request."""

    def __init__(self, body: Json, conversation: Conversation, adds_breakpoints: bool, store: Store) -> None:
        """Notes the time of this request in the store, for whichever worker gets the next."""
        self._turns = conversation.turns
        prices = blocks.pricing(body, conversation)
        taken = len(blocks.breakpoints(body, conversation))
        if adds_breakpoints and not taken:
            taken = _USUAL
        if not taken and "claude" not in conversation.model:  # other models behind that format cache by themselves
            prices = prices._replace(look_back=0)
        self._spare = max(0, MOST_BREAKPOINTS - taken) if prices.look_back and taken else 0  # breakpoints
        ages = _ages(store, conversation, prices.lifetime)
        alive = [turn for turn, age in ages if age < prices.lifetime]
        self._alive_from = min(alive, default=len(self._turns))
        has_expired = ages and ages[-1][1] > prices.lifetime + _CLOCK_STEP
        is_uncached = prices.look_back and not taken
        if has_expired or is_uncached:  # old text then costs as much as new, and a change costs nothing
            prices = prices._replace(read=prices.write)
        self.prices = prices

    def starts(self, history: History) -> list[int] | None:
        """The messages up to which the cache can be read after a change. None if that is any.

        Each request has left an entry at its end, which lasts until it expires or a batch changes what is before it.
        """
        if not self.prices.look_back:
            return None
        last_batch = history.texts[history.pruned_at - 1].message if history.pruned_at else 0
        recent = [start for start in self._turns[self._alive_from :] if start > last_batch and self._spare]
        return sorted([*self._lasting(history), *recent])

    def anchors(self, history: History) -> list[int]:
        """The messages to put a breakpoint before. A batch reads from its own start, and writes the next one's."""
        if history.pruned_at == len(history.texts):
            return list(history.anchors[: self._spare])
        return self._lasting(history)

    def _lasting(self, history: History) -> list[int]:
        """The entries that are kept alive: after the opening, and where the next batch is likely to start."""
        return [*self._turns[:1], *history.anchors[1:]][: self._spare]


def _ages(store: Store, conversation: Conversation, lifetime: float) -> list[tuple[int, float]]:
    """For some of the latest requests, oldest first: how many replies it had, and the seconds since it was sent."""
    key = f"seen:{key_of(conversation.results[0])}"
    now = time.time()
    with suppress(StoreError):
        seen = json.loads(store.get(key) or b"[]")
        if not seen or now - seen[-1][1] > _CLOCK_STEP:
            alive = [(turns, at) for turns, at in seen if now - at < lifetime]
            store.put(key, json.dumps([*alive, (len(conversation.turns), now)]).encode())
        return [(turns, now - at) for turns, at in seen]
    return []
