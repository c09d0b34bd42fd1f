"""The simulated input bill of a conversation, under the rules of Anthropic's prompt cache.

The package has its own model of that cache. This one is separate, so that a mistake there can't flatter a score.
Amounts are in input tokens at the plain price.
"""

import json
from functools import cache
from typing import Any

from benchmarks.corpus import tokens

Body = dict[str, Any]

DEFAULT_MODEL = "claude-sonnet-4-6"
READ_PRICES = {DEFAULT_MODEL: 0.1, "claude-sonnet-5-6": 0.05, "claude-fable-5-2": 0.025}
WRITE_PRICE = 1.25
OUTPUT_PRICE = 5
LOOK_BACK = 20  # a cache entry is found only within this many blocks of a breakpoint
MOST_BREAKPOINTS = 4
BREAKPOINT = {"cache_control": {"type": "ephemeral"}}

count = cache(tokens)


class Bill:
    """Adds up the requests of one conversation. `fixed` is the tokens that precede the blocks of each request."""

    def __init__(self, model: str = DEFAULT_MODEL, fixed: int = 0) -> None:
        self.read_price = READ_PRICES[model]
        self.total = 0.0
        self._fixed = fixed
        self._cached: set[int] = set()

    def charge(self, blocks: list[Body]) -> int:
        """Adds a request's cost to the total, and returns its size in tokens."""
        sizes = [self._fixed]
        prefixes = [0]
        for text in map(text_of, blocks):
            sizes.append(sizes[-1] + count(text))
            prefixes.append(hash((prefixes[-1], text)))

        breakpoints = [end for end, block in enumerate(blocks, 1) if "cache_control" in block]
        if len(breakpoints) > MOST_BREAKPOINTS:
            raise ValueError(f"the provider would refuse a request with {len(breakpoints)} cache breakpoints")
        searched = [end for point in breakpoints for end in range(max(1, point - LOOK_BACK + 1), point + 1)]
        read = max((sizes[end] for end in searched if prefixes[end] in self._cached), default=0)
        self._cached.update(prefixes[point] for point in breakpoints)

        cached = sizes[breakpoints[-1]] if breakpoints else 0
        self.total += read * self.read_price + (cached - read) * WRITE_PRICE + (sizes[-1] - cached)
        return sizes[-1]


def blocks_in(body: Body) -> list[Body]:
    """The blocks of a request's system prompt and messages, in order."""
    blocks = []
    for content in body.get("system", []), *(message["content"] for message in body["messages"]):
        blocks += [{"text": content}] if isinstance(content, str) else content
    return blocks


def text_of(block: Body) -> str:
    """The text of a block, the arguments of a call, or the content of a result."""
    if "input" in block:
        return json.dumps(block["input"], ensure_ascii=False)
    content = block.get("content", block.get("text", ""))
    return content if isinstance(content, str) else "".join(map(text_of, content))
