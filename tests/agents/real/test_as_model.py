"""`--model claude` and `--model codex`, with the real agent, a scripted model and no network.

Run as a program, this is the scripted model of `model.py`, which also answers a request for a filter.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.agents.real import model
from tests.integrations.proxy.test_models import FILTER, is_filtered, parcels
from tests.support import ROOT

BIN = Path(os.environ.get("AGENTS_PREFIX", "/nowhere"), "node_modules/.bin")
ASKING = "Do what the message asks"  # the nested agent's instructions
PROXY = "http://127.0.0.1:8901"
OUTER = {
    "claude": "claude --allowedTools Bash -p 'Which doors do parcels 100 to 199 go to?'",
    "codex": "codex exec --skip-git-repo-check --sandbox workspace-write 'Which doors do parcels 100 to 199 go to?'",
}


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    if not (BIN / request.param).exists():
        pytest.skip(f"AGENTS_PREFIX does not name an installation of {request.param}")
    return request.param


@pytest.fixture
def home():
    with TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        for name in ".claude", ".codex":
            Path(folder, name).mkdir()
        Path(folder, "parcels").write_text(parcels(count=550))
        yield Path(folder)


def configure(home, url, with_extras):
    """The user's settings. Each hook and MCP server leaves a file in the home folder if it is started."""
    claude = {"env": {"ANTHROPIC_BASE_URL": url}}
    codex = f'openai_base_url = "{url}/v1"\n'
    if with_extras:
        hook = [{"hooks": [{"type": "command", "command": f"touch {home}/started-hook"}]}]
        hooks = {"hooks": dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop"], hook)}
        server = {"command": "touch", "args": [f"{home}/started-server"]}
        claude |= hooks
        (home / ".claude.json").write_text(json.dumps({"mcpServers": {"own": server}}))
        (home / ".codex/hooks.json").write_text(json.dumps(hooks))
        codex += f'notify = ["touch", "{home}/started-notify"]\n'
        codex += f'[mcp_servers."own-server"]\ncommand = "touch"\nargs = {json.dumps(server["args"])}\n'
    (home / ".claude/settings.json").write_text(json.dumps(claude))
    (home / ".codex/config.toml").write_text(codex)


def run(home, script, steps=(), **variables):
    """What the script printed, the requests for a filter, and the other requests to the model."""
    path = [str(BIN), sysconfig.get_path("scripts"), os.path.dirname(shutil.which("node")), os.defpath]
    environment = {"PATH": os.pathsep.join(path), "HOME": str(home), "EXTRACTOR_MODEL_SECONDS": "200", **variables}
    environment |= {"ANTHROPIC_API_KEY": "dummy", "CODEX_API_KEY": "dummy"}
    plan = {"steps": steps, "command": ["sh", "-c", script], "folder": str(home), "environment": environment}
    isolated = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
    command = [*isolated, sys.executable, "-m", "tests.agents.real.test_as_model"]
    done = subprocess.run(command, cwd=ROOT, env={}, input=json.dumps(plan), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)
    assert outcome["status"] == 0, outcome["said"]
    bodies = [request["body"] for request in outcome["requests"] if "model" in request["body"]]
    nested = [body for body in bodies if ASKING in json.dumps(body)]
    return outcome["said"], nested, [body for body in bodies if body not in nested]


def test_the_agent_writes_the_filter_with_no_tools_hooks_servers_or_files(agent, home):
    configure(home, model.URL, with_extras=True)
    (home / "secret").write_text("the combination")
    script = f"extractor reduce parcels --model {agent} --goal 'the second hundred, as in @{home}/secret'"
    said, [request], others = run(home, script, CLAUDECODE="1")  # as in a command that Claude Code runs
    assert is_filtered(said) and not others
    sent = json.dumps(request)
    assert f"@{home}/secret" in sent and "the combination" not in sent
    assert not request.get("tools") and "additional_tools" not in sent and len(sent) < 15_000
    assert not list(home.glob("started-*"))
    assert not list(home.glob(".claude/projects/**/*.jsonl")) + list(home.glob(".codex/sessions/**/*.jsonl"))


def test_an_agent_that_points_at_the_proxy_can_be_the_proxys_model(agent, home):
    configure(home, PROXY, with_extras=False)
    script = f"""
        extractor proxy --port 8901 --anthropic-url {model.URL} --openai-url {model.URL} \
            --model {agent} --model-wait 200 2>log &
        until grep -q extractor: log; do sleep 0.1; done
        {OUTER[agent]}
        status=$?; kill $!; wait; exit $status"""
    (home / "list").write_text("cat parcels\n")
    _, nested, outer = run(home, script, ["sh list"])
    assert len(nested) == 1
    [shown] = model.results(outer[-1])
    assert is_filtered(shown) and "door 2375700" not in shown


def answer(exchange, usual=model.answer):
    if ASKING.encode() in exchange.body:
        send = exchange.chunk
        exchange.chunk = lambda data: send(data.replace(b'"Done."', json.dumps(FILTER).encode()))
    usual(exchange)
    vars(exchange).pop("chunk", None)  # the connection may serve another request


if __name__ == "__main__":
    model.answer = answer
    model.main()
