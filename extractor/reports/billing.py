"""Weighs the parts of a request in estimated tokens, and prices a series of requests with a prompt cache."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from extractor.agents.apis import formats
from extractor.core.tokens import estimate
from extractor.prices import CACHE_READ, CACHE_WRITE

Json = dict[str, Any]

_UNSEEN = frozenset(("type", "cache_control", "signature"))  # clients move breakpoints, and respell text as blocks
_MEDIA = frozenset(("data", "image_url", "file_data", "encrypted_content"))
_MEDIUM = 1400  # tokens that an image or a document counts as at most, whatever its size in base64


class Part(NamedTuple):
    """A message, the tool definitions or the system prompt."""

    digest: bytes
    tokens: int
    output: int = 0  # of the tokens, those in tool results
    is_reply: bool = False


class Bill:
    """A prefix that was sent before is read from the cache, which never expires; the rest is written to it."""

    def __init__(self) -> None:
        self.tokens = self.cached = 0
        self._prefixes: set[bytes] = set()

    def charge(self, parts: Sequence[Part]) -> None:
        for part, prefix in zip(parts, prefixes(parts), strict=True):
            self.tokens += part.tokens
            self.cached += part.tokens * (prefix in self._prefixes)
            self._prefixes.add(prefix)

    def dollars(self, price: float) -> float:
        return (self.cached * CACHE_READ + (self.tokens - self.cached) * CACHE_WRITE) * price / 1e6


def prefixes(parts: Sequence[Part]) -> list[bytes]:
    """A name for the parts up to and including each."""
    return list(accumulate((part.digest for part in parts), lambda before, digest: _digest(before + digest)))


def definitions(body: Json) -> Part:
    """Each model has a cache of its own."""
    tools = body.get("tools") or body.get("functions")
    text = json.dumps(tools, ensure_ascii=False, separators=(",", ":")) if tools else ""
    return Part(weigh([body.get("model"), tools]).digest, _measure(text)[1])


def message(field: str, value: Any) -> Part:
    alone = formats.read({field: [value]})
    output = sum(_measure(result.text)[1] for result in alone.results)
    thinks = isinstance(value, dict) and value.get("type") == "reasoning"
    return weigh(value)._replace(output=output, is_reply=alone.last_reply == 0 or thinks)


def weigh(value: Any) -> Part:
    measures = list(_measures(value))
    return Part(_digest(b"".join(digest for digest, _ in measures)), sum(tokens for _, tokens in measures))


def _measures(value: Any) -> Iterator[tuple[bytes, int]]:
    waiting = [(value, False)]
    while waiting:
        value, medium = waiting.pop()
        if isinstance(value, dict):
            waiting += [(inner, medium or key in _MEDIA) for key, inner in value.items() if key not in _UNSEEN]
        elif isinstance(value, list):
            waiting += [(inner, medium) for inner in value]
        elif value is not None:
            digest, tokens = _measure(str(value))
            yield digest, min(tokens, _MEDIUM) if medium else tokens


@lru_cache(4096)  # a conversation sends the same texts on every turn
def _measure(text: str) -> tuple[bytes, int]:
    data = text.encode(errors="surrogatepass")
    return _digest(data), estimate(data)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
