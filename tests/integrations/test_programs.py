"""A real LiteLLM proxy and a real agent. They are large, so these run only when THIRD_PARTY_BIN names the bin folder
of an environment that has `litellm[proxy]`, `mini-swe-agent` and this package.
"""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from extractor import expand
from tests.integrations import provider as scripted
from tests.store.servers import eventually, free_port
from tests.support import cli, failed_run

BIN = Path(os.environ.get("THIRD_PARTY_BIN", ""))
TAGS = "<returncode>{{output.returncode}}</returncode>\n<output>\n{{output.output}}</output>"
pytestmark = pytest.mark.skipif(not BIN.name, reason="THIRD_PARTY_BIN is not set")


@pytest.fixture
def environment(tmp_path, store_folder):
    """Nothing of the user's own, and nothing fetched."""
    return {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "EXTRACTOR_STORE": str(store_folder),
        "OPENAI_API_KEY": "dummy-key",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }


def post(url, body):
    headers = {"Authorization": "Bearer sk-dummy-master", "Content-Type": "application/json"}
    with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=60) as response:
        return response.read()


def is_up(url):
    with suppress(OSError), urlopen(f"{url}/health/liveliness", timeout=5):
        return True


def test_a_litellm_proxy_reduces_every_kind_of_request(provider, environment, tmp_path):
    models = [
        {"model_name": name, "litellm_params": {"model": f"{name}/m", "api_base": provider.url, "api_key": "dummy"}}
        for name in ("openai", "anthropic")
    ]
    config = {
        "model_list": models,
        "litellm_settings": {"callbacks": "extractor.integrations.litellm.callback"},
        "general_settings": {
            "master_key": "sk-dummy-master",
            "pass_through_endpoints": [{"path": "/v1/through", "target": f"{provider.url}/v1/messages"}],
        },
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    port = free_port()
    command = [BIN / "litellm", "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    requests = {
        "chat/completions": scripted.chat_request(failed_run()) | {"model": "openai"},
        "responses": scripted.responses_request(failed_run()) | {"model": "openai"},
        "messages": scripted.anthropic_request(failed_run()) | {"model": "anthropic"},
        "through": scripted.anthropic_request(failed_run()),
    }
    with subprocess.Popen(command, env=environment, cwd=tmp_path) as litellm:
        try:
            eventually(lambda: litellm.poll() is not None or is_up(f"http://127.0.0.1:{port}"), 600)
            for path, request in requests.items():
                for stream in False, True:
                    assert b"hello" in post(f"http://127.0.0.1:{port}/v1/{path}", request | {"stream": stream})
                    assert scripted.is_reduced_run(sent := provider.seen[-1].body.decode())
                    assert expand(scripted.handle_in(sent)) == failed_run()
            provider.script = lambda exchange: exchange.answer({"id": "r", "created_at": 1, "output": []})
            post(f"http://127.0.0.1:{port}/v1/responses/compact", requests["responses"])
            assert scripted.is_reduced_run(provider.seen[-1].body.decode())
        finally:
            litellm.kill()
    assert [seen.method for seen in provider.seen].count("POST") == 9


@pytest.mark.parametrize("options", [[], ["-c", "mini.yaml", "-c", f"model.observation_template={TAGS}"]])
def test_mini_swe_agent_gets_a_reduced_output_and_expands_part_of_it(provider, environment, tmp_path, options):
    def script(exchange):
        outputs = [message["content"] for message in provider.last()["messages"] if message["role"] == "tool"]
        if not outputs:
            command = "sh run-tests"
        elif len(outputs) == 1:
            route = re.search(r"extractor expand \w+ --\w+ [\w-]+", outputs[0])[0]
            command = route.replace("A-B", "20-140").replace("RE", "'case_(2[0-9]) '")
        else:
            command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        call = {"id": f"t{len(outputs)}", "type": "function", "function": function}
        exchange.answer(scripted.completion({"content": "Next.", "tool_calls": [call]}))

    provider.script = script
    (tmp_path / "run-tests").write_text(f"cat <<'END'\n{failed_run(200)}END\nexit 1\n")
    agent = [BIN / "mini", "--model", "openai/m", "--task", "Fix the tests.", "--yolo", "--exit-immediately"]
    environment["MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT"] = "1"
    done = cli("proxy", "--openai-url", provider.url, "--", *agent, *options, env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    _, second, third = (json.loads(seen.body)["messages"] for seen in provider.seen)
    assert scripted.is_reduced_run(second[-1]["content"])
    assert third[: len(second)] == second
    assert all(line in third[-1]["content"] for line in failed_run(200).splitlines()[20:30])
    assert "test_case_170 " not in third[-1]["content"]
