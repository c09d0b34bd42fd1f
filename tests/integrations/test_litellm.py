"""A real LiteLLM proxy whose router writes the filters. It runs only with THIRD_PARTY_BIN, as in test_programs.py."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integrations.provider import anthropic_request, chat_request, say_hello
from tests.integrations.proxy.test_models import FILTER, asks_for_a_filter, is_filtered, ours, parcels
from tests.integrations.test_programs import BIN, is_up, post
from tests.store.servers import eventually, free_port

pytestmark = pytest.mark.skipif(not BIN.name, reason="THIRD_PARTY_BIN is not set")
WAITING = 12  # more than the threads in asyncio's own pool on a small machine


@pytest.mark.parametrize(("setting", "writer"), [("litellm:small", "small-model"), ("incoming", "main-model")])
def test_the_router_writes_filters_and_waiting_holds_up_no_request(provider, store_folder, tmp_path, setting, writer):
    release = threading.Event()

    def script(exchange):
        if exchange.body and asks_for_a_filter(exchange.body):
            release.wait(600)
            answer = exchange.answer
            exchange.answer = lambda reply: answer(json.dumps(reply).replace('"hello"', json.dumps(FILTER)).encode())
        say_hello(exchange)
        vars(exchange).pop("answer", None)  # the connection may serve another request

    provider.script = script
    upstream = {"api_base": provider.url, "api_key": "dummy"}
    config = {
        "model_list": [
            {"model_name": "main", "litellm_params": {"model": "anthropic/main-model", **upstream}},
            {"model_name": "small", "litellm_params": {"model": "openai/small-model", **upstream}},
        ],
        "litellm_settings": {"callbacks": "extractor.integrations.litellm.callback"},
        "general_settings": {"master_key": "sk-dummy-master"},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    environment |= {"EXTRACTOR_STORE": str(store_folder), "EXTRACTOR_MODEL": setting}
    environment |= {"EXTRACTOR_MODEL_WAIT": "600", "EXTRACTOR_MODEL_SECONDS": "600"}
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [BIN / "litellm", "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]

    def send(number):
        request = anthropic_request(parcels() + f"page {number}\n") | {"model": "main"}
        request["messages"][0]["content"] = f"Find the parcels for driver {number}."
        return post(f"{url}/v1/messages", request)

    with subprocess.Popen(command, env=environment, cwd=tmp_path) as litellm, ThreadPoolExecutor(WAITING) as threads:
        try:
            eventually(lambda: litellm.poll() is not None or is_up(url), 600)
            slow = [threads.submit(send, number) for number in range(WAITING)]
            eventually(lambda: len(ours(provider)) == WAITING, 50)
            assert b"hello" in post(f"{url}/v1/chat/completions", chat_request("short") | {"model": "small"})
            assert not any(request.done() for request in slow)
            release.set()
            assert all(b"hello" in request.result() for request in slow)
        finally:
            release.set()
            litellm.kill()
    assert [json.loads(seen.body)["model"] for seen in ours(provider)] == [writer] * WAITING
    assert all(is_filtered(seen.body.decode()) for seen in provider.seen[-WAITING:])
