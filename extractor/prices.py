"""The one model of a provider's prompt cache: its rules, its prices, and what a series of requests costs."""

import math
import os
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from extractor.errors import UsageError

MOST_BREAKPOINTS = 4  # limit: Anthropic refuses more


class Pricing(NamedTuple):
    read: float  # the price of a cached token, as a multiple of the input price
    write: float  # and of one that enters the cache
    lifetime: float  # seconds for which an entry lasts after its last use
    look_back: int = 0  # blocks before a breakpoint within which an entry is found; 0 if any common prefix is cached
    input: float = 3.0  # dollars for a million tokens


_HOUR = 3600
_SETTABLE = "read", "write", "lifetime", "input"
_PRICING = {
    "anthropic": Pricing(0.1, 1.25, 300, look_back=20),
    "openai": Pricing(0.1, 1.0, _HOUR),  # guess: the lifetime, of which only a minimum is promised
    "gemini": Pricing(0.1, 1.0, _HOUR),  # guess: the same
}


def pricing(provider: str = "anthropic", long_lived: bool = False) -> Pricing:
    """The provider's pricing, for its usual or its one-hour entries, with whatever EXTRACTOR_PRICES sets."""
    usual = _PRICING[provider]._replace(write=2.0, lifetime=_HOUR) if long_lived else _PRICING[provider]
    own = _own_prices(os.environ.get("EXTRACTOR_PRICES", ""))
    read, write, lifetime, price = (own.get(name, getattr(usual, name)) for name in _SETTABLE)
    return Pricing(read, write, lifetime, usual.look_back, price)


def model_prices() -> tuple[float, float]:
    """Dollars for a million tokens to and from the model that writes filters. The defaults are a small model's."""
    own = _own_prices(os.environ.get("EXTRACTOR_PRICES", ""))
    return own.get("prompt", 1.0), own.get("reply", 5.0)


def _own_prices(setting: str) -> dict[str, float]:
    items, short_form = setting.replace(",", " ").split(), ("prompt", "reply", "input")
    if "=" not in setting and len(items) == len(short_form):
        items = [f"{name}={value}" for name, value in zip(short_form, items, strict=True)]
    pairs = [item.partition("=") for item in items]
    if all(name in _SETTABLE + short_form and value.replace(".", "", 1).isdecimal() for name, _, value in pairs):
        return {name: float(value) for name, _, value in pairs}
    raise UsageError(f"EXTRACTOR_PRICES looks like input=3,read=0.1,write=1.25,lifetime=300, not {setting!r}")


class Usage(NamedTuple):
    """The input tokens of one or more requests, by how they are billed."""

    plain: int = 0
    read: int = 0
    written: int = 0

    def weighted(self, prices: Pricing) -> float:
        """As many tokens at the plain input price would cost the same."""
        return self.plain + self.read * prices.read + self.written * prices.write

    def dollars(self, prices: Pricing) -> float:
        return self.weighted(prices) * prices.input / 1e6


class Block(NamedTuple):
    """The smallest part of a request that is cached. `agents.apis.blocks.of` lists those of a request."""

    digest: int  # equal for equal content, within one process
    tokens: int
    is_breakpoint: bool = False
    message: int = -1  # its index; -1 for the tools and the system prompt


class Cache:
    """Plays the provider: remembers what requests have written, and says how each is billed."""

    def __init__(self) -> None:
        self._expiries: dict[int, float] = {}  # by prefix

    def charge(self, blocks: Sequence[Block], prices: Pricing, now: float = 0) -> Usage:
        """The usage of a request that is sent at `now`, in seconds. With no times, nothing expires."""
        sizes = list(accumulate((block.tokens for block in blocks), initial=0))
        prefixes = list(accumulate((block.digest for block in blocks), lambda *pair: hash(pair), initial=0))
        points = [end for end, block in enumerate(blocks, 1) if block.is_breakpoint or not prices.look_back]
        near = (end for point in points for end in range(point, max(0, point - (prices.look_back or 1)), -1))
        found = max((end for end in near if self._expiries.get(prefixes[end], -math.inf) >= now), default=0)
        self._expiries.update((prefixes[end], now + prices.lifetime) for end in (found, *points))
        cached = sizes[points[-1]] if points else 0
        return Usage(sizes[-1] - cached, sizes[found], cached - sizes[found])
