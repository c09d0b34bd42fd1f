import gzip
import json
import threading
import time
import tracemalloc
import zlib

import anthropic
import brotli
import pytest
from openai.types import CompletionUsage
from openai.types.responses import ResponseUsage

from extractor.integrations.proxy.encodings import zstd
from extractor.integrations.proxy.meter import LARGEST, Meter
from extractor.integrations.proxy.rewriter import Rewrite
from extractor.store import ledger, open_store
from tests.integrations.provider import anthropic_request, proxy_process, upstreams
from tests.support import cli, failed_run

# Each says: 1,000 tokens in, of which 700 read from the cache and 200 written to it, and 50 out.
ANTHROPIC = anthropic.types.Usage(
    input_tokens=100, cache_read_input_tokens=700, cache_creation_input_tokens=200, output_tokens=50
).model_dump()
DELTA = anthropic.types.MessageDeltaUsage(output_tokens=50).model_dump()
CACHED = {"cached_tokens": 700, "cache_write_tokens": 200}
CHAT = CompletionUsage(prompt_tokens=1000, completion_tokens=50, total_tokens=1050, prompt_tokens_details=CACHED)
RESPONSES = ResponseUsage(
    input_tokens=1000,
    input_tokens_details=CACHED,
    output_tokens=50,
    output_tokens_details={"reasoning_tokens": 20},
    total_tokens=1050,
).model_dump()
GEMINI = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 700,
    "candidatesTokenCount": 30,
    "thoughtsTokenCount": 20,
}
CALL = {"type": "tool_use", "input": {"usage": {"prompt_tokens": 9}}}  # the model's own words are no bill
START = {"type": "message_start", "message": {"usage": ANTHROPIC | {"output_tokens": 1}}}


def stream(*events):
    return "".join(f"event: e\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events).encode()


def metered(body, encoding="", size=7):
    meter = Meter({"Content-Encoding": encoding})
    for start in range(0, len(body), size):
        meter.feed(body[start : start + size])
    event = meter.event(Rewrite())
    return event.provider, tuple(event.usage), event.after


PACKERS = {"": bytes, "gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}
BODIES = [
    ("anthropic", json.dumps({"usage": ANTHROPIC, "content": [CALL]}, indent=1).encode()),
    ("anthropic", stream(START, {"content_block": CALL}, {"type": "message_delta", "usage": DELTA})),
    ("openai", json.dumps({"usage": CHAT.model_dump()}).encode()),
    ("openai", stream({"usage": None}, {"usage": CHAT.model_dump()}) + b"data: [DONE]\n\n"),
    ("openai", json.dumps({"usage": RESPONSES}).encode()),
    ("openai", stream({"response": {"usage": None}}, {"response": {"usage": RESPONSES}}).rstrip()),
    ("gemini", json.dumps({"usageMetadata": GEMINI}).encode()),
    ("gemini", json.dumps([{"usageMetadata": {"promptTokenCount": 1}}, {"usageMetadata": GEMINI}], indent=1).encode()),
    ("gemini", stream({"usageMetadata": {"promptTokenCount": 1000}}, {"usageMetadata": GEMINI})),
]


@pytest.mark.parametrize("encoding", PACKERS)
@pytest.mark.parametrize(("provider", "body"), BODIES, ids=range(len(BODIES)))
def test_cached_tokens_count_once_in_every_format_and_encoding(provider, body, encoding):
    usage = (300, 700, 0) if provider == "gemini" else (100, 700, 200)
    packed = PACKERS[encoding](body)
    assert metered(packed, encoding) == metered(packed, encoding, len(packed)) == (provider, usage, 50)


def test_a_brotli_stream_is_read_as_far_as_it_was_flushed():
    packer = brotli.Compressor()
    body = packer.process(stream(*({"text": number} for number in range(9000)), START)) + packer.flush()
    assert metered(body, "br", len(body)) == ("anthropic", (100, 700, 200), 1)


def test_the_providers_compaction_is_billed_besides():
    steps = [{"type": "compaction", "input_tokens": 5000, "output_tokens": 5}, {"type": "message"} | ANTHROPIC]
    body = json.dumps({"usage": ANTHROPIC | {"iterations": steps}}).encode()
    assert metered(body) == ("anthropic", (5100, 700, 200), 55)


@pytest.mark.parametrize("encoding", [*PACKERS, "unknown"])
@pytest.mark.parametrize(
    "body", [b"", b'\xff"usage"', b'{"usage": 3}', b'{"usage": {"inp', b"[" * 9000 + b'"usage"'], ids=range(5)
)
def test_what_cannot_be_read_has_no_usage(body, encoding):
    assert metered(body, encoding) == ("", (), 0)


def test_memory_is_bounded_for_a_long_stream_and_for_a_huge_body():
    long, huge = stream(START) + stream({"text": "x" * 4000}) * 10_000, gzip.compress(b"[" + b"0," * 4 * LARGEST, 1)
    tracemalloc.start()
    assert metered(long, size=2**16)[0] == "anthropic" and tracemalloc.get_traced_memory()[1] < 2**20
    assert metered(huge, "gzip", 2**16)[0] == "" and tracemalloc.get_traced_memory()[1] < 4 * LARGEST
    tracemalloc.stop()


def test_the_proxy_records_a_bill_without_holding_the_stream_back(provider):
    received = threading.Event()

    def script(exchange):
        if exchange.path.endswith("count_tokens"):
            return exchange.answer({"input_tokens": 5})
        exchange.begin_stream()
        exchange.chunk(stream(START))
        assert received.wait(30)
        exchange.chunk(stream({"type": "message_delta", "usage": DELTA}))
        return exchange.chunk(b"")

    provider.script, body = script, anthropic_request(failed_run())
    with proxy_process(*upstreams(provider.url)) as proxy:
        proxy.send("/v1/messages/count_tokens", body)
        with proxy.open("/v1/messages", body) as response:
            assert response.read(len(stream(START))) == stream(START)
            received.set()
            response.read()
        for _ in range(300):  # it is written after the caller has its answer
            if any(event.action == "billed" for event in ledger.events(open_store())):
                break
            time.sleep(0.1)
    summary = json.loads(cli("stats", "--json").stdout)
    billed, saved = summary["billed"], summary["first_saved"]
    assert [billed[name] for name in ("requests", "without_usage", "input", "read", "reply")] == [1, 0, 1000, 700, 50]
    assert billed["saved"] == saved > 0
    assert billed["saved_dollars"] == pytest.approx(saved * 1.25 * 3 / 1e6, abs=1e-6)
    assert b"70.0%" in cli("stats").stdout
