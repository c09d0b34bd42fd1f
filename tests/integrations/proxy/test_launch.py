import json
import os
import signal
import subprocess
import sys

import pytest

from tests.integrations.provider import anthropic_request, upstreams
from tests.support import EXTRACTOR, cli, failed_run

AGENT = """
import os, re, subprocess, sys, urllib.request
sent = urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", sys.stdin.buffer.read()).read()
command = re.search(r"extractor expand \\w+ --lines ", sent.decode())[0]
subprocess.run(command + "7-7", shell=True, cwd="/")
sys.exit(42)
"""
SHOW = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


def test_the_agent_can_run_the_command_in_its_marker_and_its_status_is_kept(provider, tmp_path):
    provider.script = lambda exchange: exchange.answer(exchange.body)
    environment = os.environ | {"PATH": os.defpath, "EXTRACTOR_STORE": "relative"}
    request = json.dumps(anthropic_request(failed_run())).encode()
    agent = [sys.executable, "-c", AGENT]
    done = cli("proxy", *upstreams(provider.url), "--", *agent, stdin=request, env=environment, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (42, b"tests/test_cart.py::test_case_6 PASSED\n")


def test_an_agent_keeps_the_upstream_that_it_had(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url + "/team")
    program = "import os, urllib.request; urllib.request.urlopen(os.environ['OPENAI_BASE_URL'] + '/models')"
    done = cli("proxy", "--anthropic-url", provider.url, "--", sys.executable, "-c", program)
    assert [seen.path for seen in provider.seen] == ["/team/models"]
    assert b"1 requests" in done.stderr


def test_only_a_provider_with_an_upstream_is_redirected(provider):
    environment = json.loads(cli("proxy", "--openai-url", provider.url, "--", *SHOW).stdout)
    assert environment["OPENAI_BASE_URL"].endswith("/v1")
    assert not {"ANTHROPIC_BASE_URL", "PYTHONSAFEPATH"} & (environment.keys() - os.environ.keys())


def test_it_says_when_no_request_came(provider):
    assert b"no request came from" in cli("proxy", *upstreams(provider.url), "--", *SHOW).stderr


def test_a_missing_agent_is_127(provider, tmp_path):
    assert cli("proxy", *upstreams(provider.url), "--", tmp_path / "nothing").returncode == 127


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_reaches_the_agent(provider):
    agent = [sys.executable, "-uc", "print(); input()"]
    command = [*EXTRACTOR, "proxy", *upstreams(provider.url), "--", *agent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--openai-url", "127.0.0.1:1"], b"an upstream is http"),
        (["--openai-url", "http://me:secret@127.0.0.1:1"], b"no password"),
        (["--port", "70000"], b"the port must be"),
        (["--context-limit", "9"], b"needs history='prune'"),
        (["--spend-cap", "nan"], b"spending cap"),
        (["--model", "anthropic:m"], b"ANTHROPIC_API_KEY"),
        (["--port", "TAKEN"], b"can't listen"),
    ],
)
def test_a_bad_option_is_an_error(provider, options, message):
    options = [provider.server_port if option == "TAKEN" else option for option in options]
    done = cli("proxy", *upstreams(provider.url), *options)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert message in done.stderr
    assert b"secret" not in done.stderr


@pytest.mark.parametrize(("command", "module"), [("proxy", "aiohttp"), ("mcp", "mcp")])
def test_a_missing_extra_is_named(command, module):
    program = f"import sys; sys.modules['{module}'] = None; import extractor.__main__"
    done = subprocess.run([sys.executable, "-c", program, command], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"needs the [{command}] extra" in done.stderr
