"""Sends requests through the gateway, and adds up their size and cost before and after."""

from collections import Counter
from itertools import chain
from typing import Any

from extractor.agents.apis import blocks, formats
from extractor.agents.apis.conversation import Conversation, Json, fields
from extractor.gateway import Policy
from extractor.prices import Block, Cache, pricing
from extractor.reducer import Reducer
from extractor.reports import rounded
from extractor.reports.savings import summarise
from extractor.store import ledger

_PLACES = "new_tool_output", "resent_tool_output", "history", "tool_definitions", "rest", "unrecorded"
_OF_OUTPUTS = "estimated", "received", "first_saved", "replayed_saved", "by_tool", "unchanged"


class Forecast:
    def __init__(self, reducer: Reducer, policy: Policy) -> None:
        self.requests = 0
        self._reducer = reducer
        self._policy = policy
        self._places = dict.fromkeys(_PLACES, 0)  # tokens of the requests as they came
        # Each of these has "before" and "after".
        self._input: Counter[str] = Counter()
        self._cached: Counter[str] = Counter()
        self._dollars = {"before": 0.0, "after": 0.0}
        # The last request's messages with their blocks, by id. Holding a message keeps its id from being reused.
        self._weighed: dict[int, tuple[Any, list[Block]]] = {}

    def send(self, body: Json, caches: tuple[Cache, Cache], now: float = 0, unrecorded: int = 0) -> None:
        """Bill the request to the first cache, and its reduced form to the second. It lacks `unrecorded` tokens."""
        conversation = formats.read(body)
        prices = blocks.pricing(body, conversation)
        field = conversation.api.FIELD
        reduced = self._reducer.gateway.reduce(body, self._policy).body
        weighed = self.weigh(body[field] + reduced[field])
        count = len(body[field])
        sides = [
            ("before", caches[0], body, weighed[:count]),
            ("after", caches[1], reduced, weighed[count:]),
        ]
        for side, cache, request, messages in sides:
            parts = [Block(0, unrecorded), *blocks.head(request), *chain(*messages)]
            if "cache_control" in request:  # automatic caching
                parts[-1] = parts[-1]._replace(is_breakpoint=True)
            usage = cache.charge(parts, prices, now)
            self._input[side] += sum(usage)
            self._cached[side] += usage.read
            self._dollars[side] += usage.dollars(prices)
        self.requests += 1
        self._places["unrecorded"] += unrecorded
        self._place(body, conversation, list(map(_size, weighed)))

    def weigh(self, messages: list[Any]) -> list[list[Block]]:
        """The blocks of each message. Nearly all were in the last request, and are not weighed again."""
        known = self._weighed
        for message in messages:
            if id(message) not in known:
                known[id(message)] = message, blocks.of({"messages": [message]})[1:]
        self._weighed = {key: known[key] for key in map(id, messages)}
        return [known[id(message)][1] for message in messages]

    def _place(self, body: Json, conversation: Conversation, sizes: list[int]) -> None:
        """Count each token of the request under one of the places. `sizes` starts with those of its messages."""
        places = self._places
        tools, *system = blocks.head(body)
        places["tool_definitions"] += tools.tokens
        places["rest"] += _size(system)
        for text in conversation.results:
            size = min(blocks.tokens(text.text), sizes[text.message])
            sizes[text.message] -= size
            places["new_tool_output" if conversation.is_new(text) else "resent_tool_output"] += size
        for index, message in enumerate(map(fields, body[conversation.api.FIELD])):
            if "tools" in message:
                place = "tool_definitions"
            elif index > conversation.last_reply or message.get("role") in ("system", "developer"):
                place = "rest"
            else:
                place = "history"
            places[place] += sizes[index]

    def summary(self) -> Json:
        outputs = summarise(ledger.events(self._reducer.store))
        return {
            **{name: outputs[name] for name in _OF_OUTPUTS},
            "requests": self.requests,
            "tokens": self._places,
            "input": self._input,
            "cached_input": self._cached,
            "dollars": rounded({"price": pricing().input, **self._dollars}),
        }


def _size(parts: list[Block]) -> int:
    return sum(block.tokens for block in parts)
