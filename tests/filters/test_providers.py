"""Each way to reach a model over an API, through the real SDKs."""

import asyncio
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest

from extractor import Reducer, UsageError
from extractor.filters.dialects import LONGEST_REPLY
from extractor.filters.model import OVER_CAP, RESTING, model_of
from extractor.store import ledger, open_store
from tests.integrations.provider import Provider, anthropic_request, completion
from tests.model_server import ModelServer, Reply, fenced

FILTER = fenced("OUTPUT = grep('assert|failed')")
CLIENTS = [anthropic.Anthropic, anthropic.AsyncAnthropic, openai.OpenAI, openai.AsyncOpenAI]
UNUSED = openai.OpenAI(base_url="http://127.0.0.1:9", api_key="dummy")


def client_of(kind, server, **options):
    return kind(base_url=server.url + ("/v1" if "OpenAI" in kind.__name__ else ""), api_key="the-apps", **options)


def calls_in(store):
    return [event for event in ledger.events(store) if event.action == "model" and event.before]


@pytest.mark.parametrize("kind", CLIENTS)
def test_an_applications_client_needs_no_key_in_the_environment(kind):
    with ModelServer("Fine.") as server:
        model = model_of("small", open_store(), 1, client_of(kind, server))
        assert [model.text("Say fine."), model.text("Again.")] == ["Fine.", "Fine."]
    assert model.name == ("openai:small" if "OpenAI" in kind.__name__ else "anthropic:small")
    assert [request["model"] for request in server.requests] == ["small", "small"]


@pytest.mark.parametrize(("sdk", "kind"), [(anthropic, anthropic.AsyncAnthropic), (openai, openai.AsyncOpenAI)])
def test_an_async_client_is_used_on_the_applications_loop_with_its_own_transport(sdk, kind):
    loops = []

    async def note(_request):
        loops.append(asyncio.get_running_loop())

    async def application(server):
        transport = sdk.DefaultAsyncHttpxClient(event_hooks={"request": [note]})
        async with client_of(kind, server, http_client=transport) as client:
            reducer = Reducer(model="small", client=client)
            await reducer.areduce(orders(), goal="which parcels are late?")
            assert loops and set(loops) == {asyncio.get_running_loop()}
            loops.clear()
            await reducer.areduce_request(anthropic_request(orders()))
            assert loops and set(loops) == {asyncio.get_running_loop()}

    with ModelServer(FILTER) as server:
        asyncio.run(application(server))


def orders():
    return json.dumps([{"id": n, "note": f"parcel {n * 7919} for door {n * n}"} for n in range(3000)])


@pytest.mark.parametrize(("name", "client"), [("small", object()), ("", UNUSED)])
def test_a_bad_client_or_no_name_is_an_error(name, client):
    with pytest.raises(UsageError, match="client"):
        Reducer(model=name, client=client)


@pytest.mark.parametrize(
    ("name", "words"), [("incoming", "extractor proxy"), ("litellm:a", "LiteLLM"), ("codex", "PATH")]
)
def test_a_model_that_can_not_work_here_is_an_error(monkeypatch, tmp_path, name, words):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=words):
        Reducer(model=name)


def gemini(body):
    if "store" in body:
        return 400, [{"error": {"code": 400, "message": 'Invalid JSON payload received. Unknown name "store"'}}]
    if body.get("reasoning_effort") == "none":
        return 400, [{"error": {"code": 400, "message": "This model only works in thinking mode."}}]
    return 200, completion({"content": "Fine."})


def mistral(body):
    if unknown := body.keys() - {"model", "messages", "max_tokens"}:
        return 422, {"detail": [{"type": "extra_forbidden", "loc": ["body", name]} for name in unknown]}
    return 200, completion({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Fine."}]})


def reasoning(body):
    if "max_tokens" in body:
        return 400, {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."}}
    return 200, completion({"content": "Fine."})


def terse(body):
    return (400, {"error": "Bad request"}) if "store" in body else (200, completion({"content": "Fine."}))


@pytest.mark.parametrize(
    ("server", "accepted"),
    [
        (gemini, {"reasoning_effort": "minimal", "max_tokens": LONGEST_REPLY}),
        (mistral, {"max_tokens": LONGEST_REPLY}),
        (terse, {"max_tokens": LONGEST_REPLY}),
        (reasoning, {"reasoning_effort": "none", "store": False, "max_completion_tokens": LONGEST_REPLY}),
    ],
)
def test_a_parameter_that_the_server_rejects_is_given_up_once_and_for_all(server, accepted):
    with Provider() as provider:
        provider.script = lambda exchange: exchange.answer(*reversed(server(json.loads(exchange.body))))
        model = model_of("m", open_store(), 1, client_of(openai.OpenAI, provider))
        assert model.text("Say fine.") == "Fine."
        provider.seen.clear()
        assert model.text("Again.") == "Fine."
    assert len(provider.seen) == 1
    assert provider.last() == {"model": "m", "messages": [{"role": "user", "content": "Again."}], **accepted}


def test_a_call_is_charged_to_its_filter_at_the_models_own_prices():
    store, about = open_store(), ledger.Event("model", tool="orders", filter_kind="per-output")
    with ModelServer("Fine, thank you.") as server:
        model = model_of("claude-haiku-4-5", store, 1, client_of(anthropic.Anthropic, server))
        dear = model_of("claude-sonnet-4-6", store, 1, client_of(anthropic.Anthropic, server))
        for each in model, dear:
            each.reply(["How are you?"], time.monotonic() + 60, about)
    first, second = calls_in(store)
    assert (first.tool, first.filter_kind, first.writer) == ("orders", "per-output", "anthropic:claude-haiku-4-5")
    assert first.dollars == pytest.approx((first.before + 5 * first.after) / 1e6)
    assert second.dollars == pytest.approx(3 * first.dollars)


def test_calls_in_parallel_keep_to_the_spending_cap_together():
    gate = threading.Event()
    with ModelServer(Reply("Fine.", gate=gate)) as server, ThreadPoolExecutor(8) as threads:
        client = client_of(openai.OpenAI, server)
        most = model_of("m", open_store(), 1, client).cost(10, LONGEST_REPLY)
        models = [model_of("m", open_store(), 2.5 * most, client) for _ in range(8)]
        calls = [threads.submit(model.text, "Say fine.") for model in models]
        while sum(call.done() for call in calls) + len(server.requests) < 8:
            time.sleep(0.01)
        gate.set()
        answers = [call.result() for call in calls]
        assert (answers.count("Fine."), answers.count(OVER_CAP)) == (2, 6)
        assert models[0].text("And now?") == "Fine."  # what was reserved and not spent is free again


def installed(monkeypatch, folder, script):
    (folder / "claude").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")
    return model_of("claude", open_store(), 1)


@pytest.mark.parametrize("printed", ["", "Please log in with dummy", "[]", "7", '{"is_error": true}'])
def test_an_agent_that_fails_gives_a_reason_that_quotes_nothing(monkeypatch, tmp_path, printed):
    answer = installed(monkeypatch, tmp_path, f"echo '{printed}'; exit 1").text("Say fine.")
    assert answer == ("claude gave no answer; is it up to date and logged in?", True)


def test_a_late_agent_is_stopped_with_its_children(monkeypatch, tmp_path):
    os.mkfifo(tmp_path / "alive")
    model = installed(monkeypatch, tmp_path, f"sleep 600 >{tmp_path}/alive & wait")
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit((tmp_path / "alive").read_text)
        assert model.reply(["Say fine."], time.monotonic() + 2).reason == "the model timed out"
        assert ended.result(60) == ""


def test_a_model_that_keeps_timing_out_is_left_alone_for_a_while(monkeypatch):
    gate = threading.Event()
    with ModelServer(Reply("Fine.", gate=gate)) as server:

        def ask(seconds):
            model = model_of("m", open_store(), 1, client_of(openai.OpenAI, server))
            return model.reply(["Say fine."], time.monotonic() + seconds)

        assert [ask(0.3).reason for _ in range(3)] == ["the model timed out"] * 3
        gate.set()
        assert ask(60) == RESTING
        later = time.time() + 61
        monkeypatch.setattr(time, "time", lambda: later)
        assert ask(60) == "Fine."
        gate.clear()
        assert [ask(0.3).reason for _ in range(2)] == ["the model timed out"] * 2  # the count has started again
