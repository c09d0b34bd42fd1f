"""What a change to this request's history would cost, and where its cache entries should stand."""

import time
from contextlib import suppress

from extractor.agents.apis import blocks
from extractor.agents.apis.conversation import Conversation, Json
from extractor.errors import StoreError
from extractor.gateway.decisions import key_of
from extractor.gateway.history import History
from extractor.prices import MOST_BREAKPOINTS, Pricing
from extractor.store import Store

_CLOCK_STEP = 20  # guess: seconds to which the time of a conversation's last request is kept
_USUAL = 2  # the breakpoints that `cache=True` sets: after the system prompt, and at the end


class Caching:
    def __init__(self, body: Json, conversation: Conversation, adds_breakpoints: bool) -> None:
        self._conversation, self._pricing = conversation, blocks.pricing(body, conversation)
        taken = len(blocks.breakpoints(body, conversation)) or _USUAL * adds_breakpoints
        if not taken and "claude" not in conversation.model:  # other models behind that format cache by themselves
            self._pricing = self._pricing._replace(look_back=0)
        self._is_off = bool(self._pricing.look_back) and not taken
        self._spare = max(0, MOST_BREAKPOINTS - taken) if self._pricing.look_back and taken else 0

    def prices(self, store: Store) -> Pricing:
        """The provider's. With no cache to lose, old text costs as much as new, and a change costs nothing."""
        is_cold = self._is_off or self._has_expired(store)
        return self._pricing._replace(read=self._pricing.write) if is_cold else self._pricing

    def starts(self, history: History) -> list[int] | None:
        """The messages up to which the cache can be read after a change. None if that is any."""
        if not self._pricing.look_back:
            return None
        return [*self._conversation.turns[:1], *history.anchors[1:]][: self._spare]

    def anchors(self, history: History) -> list[int]:
        """The messages to put a breakpoint before. A batch reads from its own start, and writes the next one's."""
        if history.pruned_at == len(history.texts) and self._spare >= len(history.anchors):
            return list(history.anchors)
        return self.starts(history) or []

    def _has_expired(self, store: Store) -> bool:
        """Whether the provider has forgotten the conversation since its last request. Notes the time of this one."""
        key, now = f"seen:{key_of(self._conversation.results[0])}", time.time()
        with suppress(StoreError):
            last = float(store.get(key) or 0)
            if now - last > _CLOCK_STEP:
                store.put(key, b"%f" % now)
            return bool(last) and now - last > self._pricing.lifetime + _CLOCK_STEP
        return False
