"""A credential goes only to its own provider."""

import json
import socket

import pytest

from extractor.integrations.agents import claude, gemini
from extractor.integrations.agents.session import Session
from extractor.integrations.proxy.settings import PROVIDERS, is_misdirected
from extractor.integrations.proxy.upstream import kept_alive
from tests.integrations.provider import Provider, is_reduced_run, proxy_process
from tests.support import failed_run

GENERATE = "/v1beta/models/m:streamGenerateContent?alt=sse"
CALL = {"role": "model", "parts": [{"functionCall": {"name": "run_shell_command", "args": {"command": "pytest"}}}]}
RESULT = {"functionResponse": {"name": "run_shell_command", "response": {"output": failed_run()}}}
REQUEST = {"contents": [CALL, {"role": "user", "parts": [RESULT]}]}


def test_gemini_requests_are_reduced_and_go_to_gemini(provider):
    with Provider() as other, proxy_process("--gemini-url", provider.url, "--openai-url", other.url) as proxy:
        proxy.send(GENERATE, REQUEST, {"x-goog-api-key": "dummy"})
        proxy.send("/v1/models?key=dummy", headers={})
        proxy.send("/v1/files", headers={"X-Goog-Api-Key": "dummy"})
        assert proxy.send("/via/7/v1/models").status == 404
    assert (len(provider.seen), other.seen, provider.seen[0].path) == (3, [], GENERATE)
    assert is_reduced_run(provider.seen[0].body.decode())


def test_with_no_upstream_for_gemini_its_key_goes_nowhere(proxy):
    assert proxy.send(GENERATE, REQUEST, {"x-goog-api-key": "dummy"}).status == 404
    assert not proxy.provider.seen


def test_a_key_never_goes_to_another_providers_own_address():
    assert is_misdirected(["sk-ant-dummy"], PROVIDERS["openai"])
    assert not is_misdirected(["sk-ant-dummy"], PROVIDERS["anthropic"])
    assert not is_misdirected(["sk-ant-dummy"], "http://127.0.0.1:4000")


@pytest.mark.parametrize(
    ("agent", "name", "text", "trust"),
    [
        (claude, ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}), "-p"),
        (gemini, ".gemini/.env", "GOOGLE_GEMINI_BASE_URL='http://127.0.0.1:9'\r\n", "--skip-trust"),
    ],
)
def test_a_projects_url_is_an_upstream_only_if_the_agent_trusts_it(tmp_path, monkeypatch, agent, name, text, trust):
    for variable in "HOME", "USERPROFILE", agent.HOST.home[0]:
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    (path := tmp_path / "project" / name).parent.mkdir(parents=True)
    path.write_text(text)
    monkeypatch.chdir(tmp_path / "project")
    asked = []
    for command in ["agent"], ["agent", trust]:
        agent.point(Session(command, {}, tmp_path, lambda _provider, url, _version: asked.append(url), False))
    assert asked == ["http://127.0.0.1:9"]


def test_upstream_sockets_are_kept_alive():
    with kept_alive((socket.AF_INET, socket.SOCK_STREAM, 0, "", ())) as made:
        assert made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
