"""cache=True puts breakpoints in a request that has none."""

import pytest

from extractor import reduce_request
from extractor.agents.apis import blocks
from extractor.prices import Cache, pricing
from tests.gateway.talk import read, request, source

TURNS = [read(f"m{n}.py", source(20, f"part{n}")) for n in range(3)]


@pytest.mark.parametrize("format", ["anthropic", "chat", "bedrock"])
def test_each_request_reads_the_one_before_from_the_cache(format):
    system = {"anthropic": {"system": "Be brief."}, "bedrock": {"system": [{"text": "Be brief."}]}}.get(format, {})
    model = {"modelId" if format == "bedrock" else "model": "anthropic.claude-opus-5-6"}
    cache, bodies = Cache(), [request(TURNS[:count], format, **system, **model) for count in range(4)]
    usages = [cache.charge(blocks.of(reduce_request(body, cache=True)), pricing()) for body in bodies]
    assert [usage.read for usage in usages[1:]] == [sum(usage) for usage in usages[:-1]]
    assert not any(usage.plain for usage in usages) and reduce_request(bodies[-1]) is bodies[-1]


@pytest.mark.parametrize(
    "body",
    [
        request(TURNS, cache_control={"type": "ephemeral"}),
        request(TURNS, system=[{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral"}}]),
        request([], model="gpt-6"),
        request(TURNS, "responses"),
        request(TURNS, "gemini"),
        request(TURNS, "bedrock", modelId="meta.llama4"),
    ],
)
def test_a_request_that_has_some_or_needs_none_stays(body):
    assert reduce_request(body, cache=True) is body


def test_our_breakpoints_last_as_long_as_the_later_ones():
    body = request(TURNS, cache_control={"type": "ephemeral", "ttl": "1h"})
    assert reduce_request(body, "prune")["messages"][0]["content"][0]["cache_control"] == body["cache_control"]


def test_a_system_prompt_in_two_places_gets_one_breakpoint():
    body = request(TURNS, model="claude-sonnet-4-6", system="Be brief.")
    body["messages"].insert(0, {"role": "system", "content": "Be kind."})
    assert str(reduce_request(body, cache=True)).count("cache_control") == 2
