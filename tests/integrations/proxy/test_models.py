"""The proxy with a model that writes filters."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractor.integrations.proxy.workers import LARGE
from tests.integrations.provider import (
    Provider,
    anthropic_request,
    chat_request,
    completion,
    proxy_process,
    responses_request,
    results,
    upstreams,
)
from tests.store.servers import eventually
from tests.support import cli

KEY = "dummy-key-of-the-caller"
FILTER = "```python\nOUTPUT = grep(r'^parcel 1\\d\\d ')\n```"
WORDS = ["oak", "elm", "ash", "fir", "yew", "bay", "box", "fig", "gum", "ivy", "may"]


def parcels(seed=0, count=1500):
    """Too much to send whole, and with nothing in it that is routine."""
    return "".join(
        f"parcel {n} {' '.join(WORDS[(n * n + seed) // 11**place % 11] for place in range(5))} door {n * 7919 + seed}\n"
        for n in range(count)
    )


def is_filtered(text):
    return all(f"door {n * 7919}" in text for n in range(100, 200)) and len(text) < len(parcels()) / 4


def gemini_request(output):
    call = {"role": "model", "parts": [{"functionCall": {"name": "parcels", "args": {}}}]}
    result = {"role": "user", "parts": [{"functionResponse": {"name": "parcels", "response": {"output": output}}}]}
    return {"contents": [{"role": "user", "parts": [{"text": "Find the parcels."}]}, call, result]}


def asks_for_a_filter(body):
    """Our own requests have no tool call in them."""
    return not re.search(rb'"(tool_use|tool_calls|function_call|functionCall)"', body)


def write_filters(exchange):
    """Answers as whichever API was called. A filter costs 1,000 tokens in and 100 out, the agent's turn 500 and 10."""
    sent, written = (1000, 100) if asks_for_a_filter(exchange.body) else (500, 10)
    usage = {"input_tokens": sent, "output_tokens": written}
    if "/messages" in exchange.path:
        reply = {"content": [{"type": "text", "text": FILTER}], "stop_reason": "end_turn", "usage": usage}
    elif "/responses" in exchange.path:
        message = {"type": "message", "content": [{"type": "output_text", "text": FILTER}]}
        reply = {"output": [{"type": "reasoning"}, message], "usage": usage}
    else:
        reply = completion({"content": FILTER}) | {"usage": {"prompt_tokens": sent, "completion_tokens": written}}
    exchange.answer(reply)


def ours(provider):
    return [seen for seen in provider.seen if seen.method == "POST" and asks_for_a_filter(seen.body)]


def incoming(provider, *options, model="incoming"):
    provider.script = write_filters
    return proxy_process(*upstreams(provider.url), "--gemini-url", provider.url, "--model", model, *options)


BEARER = {"Authorization": f"Bearer {KEY}"}
APIS = [  # the path, the request and its headers; and the path, model and headers of the request for a filter
    ("/v1/messages?beta=true", anthropic_request, {"x-api-key": KEY, "anthropic-version": "1"}, "/v1/messages", None),
    ("/v1/chat/completions", chat_request, BEARER | {"OpenAI-Project": "p"}, "/v1/chat/completions", None),
    ("/v1/responses?api-version=2", responses_request, {"api-key": KEY}, "/v1/responses?api-version=2", None),
    (f"/v1beta/models/m:generateContent?key={KEY}", gemini_request, {}, "/v1beta/openai/chat/completions", BEARER),
]


@pytest.mark.parametrize(("setting", "model"), [("incoming", "m"), ("incoming:cheap", "cheap")])
def test_incoming_asks_the_requests_own_upstream_with_its_own_key(provider, monkeypatch, store_folder, setting, model):
    for name in "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID":
        monkeypatch.setenv(name, "the-proxys-own")
    with incoming(provider, model=setting) as proxy:
        for number, (path, request, headers, asked_at, asked_with) in enumerate(APIS):
            provider.seen.clear()
            body = json.dumps(request(parcels() + f"page {number}\n")).replace("pytest -v", f"parcels{number}")
            assert proxy.send(path, body.encode(), headers | {"Idempotency-Key": "once"}).status == 200
            asked, forwarded = provider.seen
            assert (asked.path, json.loads(asked.body)["model"]) == (asked_at, model)
            assert all(asked.headers[name] == value for name, value in (asked_with or headers).items())
            assert "the-proxys-own" not in str(asked.headers) and "once" not in str(asked.headers)
            assert is_filtered(forwarded.body.decode())
        proxy.process.terminate()
        assert KEY not in proxy.process.stderr.read()
    assert not any(KEY.encode() in path.read_bytes() for path in store_folder.rglob("*") if path.is_file())


def test_a_subscriptions_token_is_not_reused_and_that_is_said_once(provider):
    logins = [
        {"Authorization": "Bearer sk-ant-oat01-dummy"},
        {"Authorization": "Bearer dummy", "anthropic-beta": "claude-code-20250219,oauth-2025-04-20"},
        {"Authorization": "Bearer dummy", "ChatGPT-Account-ID": "a"},
        {"Authorization": "Bearer dummy", "Copilot-Integration-Id": "a"},
    ]
    with incoming(provider) as proxy:
        for seed, headers in enumerate(logins):
            assert proxy.send("/v1/messages", anthropic_request(parcels(seed)), headers).status == 200
        proxy.process.terminate()
        assert proxy.process.stderr.read().count("does not use a subscription") == 1
    assert len(provider.seen) == len(logins) and not ours(provider)


def test_a_redirect_does_not_take_the_key_elsewhere_and_a_token_count_asks_nothing(provider):
    with Provider() as elsewhere, incoming(provider) as proxy:
        provider.script = lambda exchange: exchange.answer({}, 307, [("Location", f"{elsewhere.url}/v1/messages")])
        proxy.send("/v1/messages/count_tokens", anthropic_request(parcels()))
        assert not ours(provider)
        assert proxy.send("/v1/messages", anthropic_request(parcels())).status == 307
    assert ours(provider) and not elsewhere.seen


def test_a_named_model_gets_the_proxys_key_and_its_late_answer_changes_no_history(provider, monkeypatch):
    release = threading.Event()
    with Provider() as model:
        model.script = lambda exchange: release.wait(60) and write_filters(exchange)
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "the-proxys-own")
        with proxy_process(*upstreams(provider.url), "--model", "openai:m", "--model-wait", "0.5") as proxy:
            proxy.send("/v1/messages", anthropic_request(parcels()))
            [first] = results(provider.last())
            eventually(lambda: model.seen)
            release.set()
            proxy.send("/v1/messages", anthropic_request(parcels(), "short"))
            assert results(provider.last())[0] == first
    assert model.seen[0].headers["Authorization"] == "Bearer the-proxys-own"


@pytest.mark.parametrize(("waiting", "padding"), [(40, 0), (2, LARGE)], ids=["threads", "workers"])
def test_requests_that_wait_for_the_model_hold_up_no_other(provider, monkeypatch, waiting, padding):
    monkeypatch.setenv("EXTRACTOR_MODEL_SECONDS", "600")
    release = threading.Event()
    padded = {"metadata": {"padding": "x" * padding}}

    def slow_filters(exchange):
        if asks_for_a_filter(exchange.body):
            release.wait(600)
        write_filters(exchange)

    def send(output, key):
        return proxy.send("/v1/messages", anthropic_request(output) | padded, {"x-api-key": f"dummy-{key}"}).status

    with ThreadPoolExecutor(waiting) as threads, incoming(provider, "--model-wait", "600", "--spend-cap", "9") as proxy:
        provider.script = slow_filters
        try:
            slow = [threads.submit(send, parcels(seed), seed) for seed in range(waiting)]
            eventually(lambda: len(ours(provider)) == waiting, 60)
            assert send("short", "other") == proxy.send("/healthz").status == 200
            assert not any(request.done() for request in slow)
        finally:
            release.set()
        assert [request.result() for request in slow] == [200] * waiting


def test_billed_input_and_model_spend_reach_stats_and_the_report(provider):
    with incoming(provider, model="incoming:claude-haiku-4-5") as proxy:
        for outputs in [parcels()], [parcels(), "short"]:
            proxy.send("/v1/messages", anthropic_request(*outputs) | {"model": "claude-opus-4-5"})
        eventually(lambda: json.loads(cli("stats", "--json").stdout)["billed"]["requests"] == 2)
    stats = json.loads(cli("stats", "--json").stdout)
    page = cli("report", "-o", "-").stdout.decode()
    embedded = [json.loads(data) for data in re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', page)]
    [reported] = [data["summary"] for data in embedded if "summary" in data]
    for totals in stats, reported:
        billed, model = totals["billed"], totals["model"]
        assert (billed["input"], billed["reply"], billed["dollars"]) == (1000, 20, pytest.approx(1000 * 5 / 1e6))
        assert (model["calls"], model["prompt_tokens"], model["reply_tokens"]) == (1, 1000, 100)
        assert model["dollars"] == totals["dollars"]["model"] == pytest.approx((1000 + 100 * 5) / 1e6)
        assert billed["saved"] == totals["first_saved"] + totals["replayed_saved"] > 0
