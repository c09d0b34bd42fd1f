"""The model of the cache follows each provider's rules."""

import subprocess
import sys

import pytest

from extractor import UsageError
from extractor.agents.apis import blocks, formats
from extractor.prices import Block, Cache, Usage, pricing
from tests.gateway.talk import FORMATS, bash, request, source
from tests.support import ROOT

ANTHROPIC, OPENAI = pricing("anthropic"), pricing("openai")


def sent(digests, *breakpoints):
    return [Block(digest, 10, at in breakpoints) for at, digest in enumerate(digests, 1)]


def test_anthropic_caches_only_at_a_breakpoint_and_looks_back_twenty_blocks():
    cache, changed = Cache(), [*range(25), *range(100, 125)]
    assert cache.charge(sent(range(30)), ANTHROPIC) == Usage(plain=300)
    assert cache.charge(sent(range(30), 10, 30), ANTHROPIC) == Usage(written=300)
    assert cache.charge(sent(range(50), 49), ANTHROPIC) == Usage(10, 300, 190)
    assert cache.charge(sent(changed, 30), ANTHROPIC).read == 0
    assert cache.charge(sent(changed, 29), ANTHROPIC).read == 100


def test_openai_caches_the_longest_common_prefix():
    cache = Cache()
    cache.charge(sent(range(50)), OPENAI)
    assert cache.charge(sent([0, 1, 2, 99]), OPENAI) == Usage(0, 30, 10)


def test_an_entry_expires_unless_it_is_used():
    cache = Cache()
    assert [cache.charge(sent([1], 1), ANTHROPIC, now).read for now in (0, 200, 400, 800)] == [0, 10, 10, 0]


@pytest.mark.parametrize(
    ("model", "read"),
    [
        ("claude-sonnet-4-6", 0.1),
        ("claude-sonnet-5-6", 0.05),
        ("claude-fable-5-2", 0.025),
        ("claude-opus-5-6[1m]", 0.05),
        ("anthropic/claude-opus-5-6", 0.05),
        ("us.anthropic.claude-opus-5-6-v1:0", 0.05),
        ("gpt-4o", 0.5),
        ("gpt-4", 1),
        ("a model of one's own", 0.1),
    ],
)
def test_prices_are_those_of_the_requests_model(model, read):
    body = request([bash("ls", "ok")], model=model)
    assert blocks.pricing(body, formats.read(body)).read == pytest.approx(read)


def test_the_list_of_prices_is_not_loaded_by_default():
    script = """
import sys, extractor
from tests.integrations.provider import anthropic_request
from tests.support import failed_run
extractor.reduce(failed_run())
extractor.reduce_request(anthropic_request(failed_run()) | {"model": "claude-opus-5-6"})
assert "genai_prices" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_the_user_sets_prices(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=10, read=0.05")
    assert Usage(read=1_000_000, written=1_000_000).dollars(pricing(long_lived=True)) == 20.5
    assert pricing(model="claude-fable-5-2")[:2] == (0.05, 1.25)
    for wrong in "reed=1", "1,5,3":
        monkeypatch.setenv("EXTRACTOR_PRICES", wrong)
        with pytest.raises(UsageError, match="prompt=1,reply=5"):
            pricing()


@pytest.mark.parametrize("format", FORMATS)
def test_a_growing_request_reads_its_past_from_the_cache(format):
    cache, turns = Cache(), [bash("cat a", source(50)), bash("ls", "ok")]
    bodies = [request(turns[:count], format, cache_control={"type": "ephemeral"}) for count in (1, 2)]
    first, second = (cache.charge(blocks.of(body), blocks.pricing(body, formats.read(body))) for body in bodies)
    assert second.read == first.written > 1000 > second.written > 0
