"""Reads what a provider says that it billed, in any of the response formats."""

from typing import Any, NamedTuple

from extractor.agents.apis.conversation import Json, fields, listed
from extractor.prices import Usage


class Bill(NamedTuple):
    provider: str
    usage: Usage
    reply: int  # tokens, thinking included
    long_lived: bool = False  # most of what it wrote to the cache lasts an hour


def reported(event: Any) -> Json:
    """The usage fields of a response or of one event of a stream. A later event's replace an earlier one's."""
    event = fields(event)
    for holder in event, fields(event.get("message")), fields(event.get("response")):
        if found := holder.get("usage") or holder.get("usageMetadata"):
            return {name: value for name, value in fields(found).items() if value is not None}
    return {}


def bill_of(usage: Json) -> Bill | None:
    """None if the fields count no input. Cached tokens are inside the input count, except in Anthropic's."""
    if "promptTokenCount" in usage:
        total = _sum(usage, "promptTokenCount", "toolUsePromptTokenCount")
        read = _sum(usage, "cachedContentTokenCount")
        replied = _sum(usage, "candidatesTokenCount", "thoughtsTokenCount")
        return Bill("gemini", _split(total, read, 0), replied)
    if "prompt_tokens" in usage or "input_tokens_details" in usage:
        sent, reply = ("prompt", "completion") if "prompt_tokens" in usage else ("input", "output")
        details = usage.get(f"{sent}_tokens_details")
        cached = _sum(details, "cached_tokens"), _sum(details, "cache_write_tokens")
        return Bill("openai", _split(_sum(usage, f"{sent}_tokens"), *cached), _sum(usage, f"{reply}_tokens"))
    if "input_tokens" not in usage:
        return None
    # The totals leave out the provider's own compactions.
    steps = [usage, *(step for step in listed(usage.get("iterations")) if fields(step).get("type") == "compaction")]
    names = "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"
    plain, read, written, replied = (sum(_sum(step, name) for step in steps) for name in names)
    long_lived = 2 * _sum(usage.get("cache_creation"), "ephemeral_1h_input_tokens") > written
    return Bill("anthropic", Usage(plain, read, written), replied, long_lived)


def _split(total: int, read: int, written: int) -> Usage:
    return Usage(max(0, total - read - written), read, written)


def _sum(counts: Any, *names: str) -> int:
    return sum(count for count in map(fields(counts).get, names) if type(count) is int and 0 < count < 2**40)
