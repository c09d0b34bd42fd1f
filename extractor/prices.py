"""What a model's tokens cost, how a provider's prompt cache works, and so what a series of requests costs."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from extractor.errors import UsageError

MOST_BREAKPOINTS = 4  # limit: Anthropic refuses more


class Pricing(NamedTuple):
    read: float  # the price of a cached token, as a multiple of the input price
    write: float  # and of one that enters the cache
    lifetime: float  # seconds for which an entry lasts after its last use
    look_back: int = 0  # blocks before a breakpoint within which an entry is found; 0 if any common prefix is cached
    input: float = 3.0  # dollars for a million tokens


_HOUR = 3600
_SETTABLE = "input", "read", "write", "lifetime", "prompt", "reply"
# The cache's rules, and the prices of a model that is not listed. Only Anthropic promises a lifetime.
_ANTHROPIC = Pricing(0.1, 1.25, 300, look_back=20)
_OTHERS = Pricing(0.1, 1.0, _HOUR)
_SMALL_MODEL = {"input": 1.0, "output": 5.0}
_LONGEST_NAME = 200  # limit: characters of a model's name that is looked up


def pricing(provider: str = "anthropic", long_lived: bool = False, model: str = "") -> Pricing:
    """The prices of a request to this model, and the rules of the provider's cache. EXTRACTOR_PRICES overrides both.

    `long_lived` is for entries that last an hour. An unknown model, or none, gets the provider's usual prices.
    """
    prices = _ANTHROPIC if provider == "anthropic" else _OTHERS
    if long_lived:
        prices = prices._replace(write=2.0, lifetime=_HOUR)
    if listed := _listed_prices(model):
        full = listed["input"]
        write = listed.get("cache_write_1h" if long_lived else "cache_write", prices.write * full)
        read = listed.get("cache_read", full)  # a model with no such price has no cache
        prices = prices._replace(input=full, read=read / full, write=write / full)
    own: dict[str, Any] = {name: value for name, value in _own_prices().items() if name in Pricing._fields}
    return prices._replace(**own)


def model_prices(model: str = "") -> tuple[float, float]:
    """Dollars for a million tokens to and from the model that writes filters."""
    listed = _SMALL_MODEL | _listed_prices(model)
    own = _own_prices()
    return own.get("prompt", listed["input"]), own.get("reply", listed["output"])


def _own_prices() -> dict[str, float]:
    setting = os.environ.get("EXTRACTOR_PRICES", "")
    prices = {}
    for item in setting.replace(",", " ").split():
        name, _, value = item.partition("=")
        if name not in _SETTABLE or not value.replace(".", "", 1).isdecimal():
            example = "input=3,read=0.1,write=1.25,lifetime=300,prompt=1,reply=5"
            raise UsageError(f"EXTRACTOR_PRICES looks like {example}, not {setting!r}")
        prices[name] = float(value)
    return prices


@lru_cache(256)
def _listed_prices(model: str) -> dict[str, float]:
    """Dollars for a million tokens of each kind, from the list that genai-prices ships. Empty for an unknown model."""
    if not 0 < len(model) < _LONGEST_NAME:
        return {}
    from genai_prices import Usage, calc_price  # slow to import

    for name in model, _without_gateway(model):
        with suppress(LookupError):
            listed = vars(calc_price(Usage(), name).model_price)
            prices = {}
            for kind, price in listed.items():
                if price is not None:  # of prices in tiers, that of an ordinary request is the base
                    prices[kind.removesuffix("_mtok")] = float(getattr(price, "base", price))
            return prices if prices.get("input") else {}
    return {}


def _without_gateway(model: str) -> str:
    """The maker's own name for `anthropic/claude-opus-4.5`, `us.anthropic.claude-…-v1:0` or `claude-…[1m]`."""
    return re.sub(r"^.*(/|anthropic\.)|-v\d+(:\d+)?$|\[.*", "", model)


class Usage(NamedTuple):
    """The input tokens of one or more requests, by how they are billed."""

    plain: int = 0
    read: int = 0
    written: int = 0

    def weighted(self, prices: Pricing) -> float:
        """The cost of this usage, as a number of tokens at the plain input price."""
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
    """Simulates a provider's prompt cache: remembers what was written, and says how each request is billed."""

    def __init__(self) -> None:
        self._expiries: dict[int, float] = {}  # by prefix

    def charge(self, blocks: Sequence[Block], prices: Pricing, now: float = 0) -> Usage:
        """The usage of a request that is sent at `now`, in seconds. With no times, nothing expires."""
        sizes, prefixes = [0], [0]  # of the first 0, 1, 2, ... blocks
        points = []
        for end, block in enumerate(blocks, 1):
            sizes.append(sizes[-1] + block.tokens)
            prefixes.append(hash((prefixes[-1], block.digest)))
            if block.is_breakpoint or not prices.look_back:
                points.append(end)
        found = 0
        for point in points:
            first = max(1, point + 1 - (prices.look_back or 1))
            for end in range(first, point + 1):
                if self._expiries.get(prefixes[end], -math.inf) >= now:
                    found = end
        for end in found, *points:
            self._expiries[prefixes[end]] = now + prices.lifetime
        cached = sizes[points[-1]] if points else 0
        return Usage(sizes[-1] - cached, sizes[found], cached - sizes[found])
