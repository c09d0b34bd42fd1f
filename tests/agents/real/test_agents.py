"""Each real agent, behind the proxy and after `extractor setup`, with a scripted model and no network.

They run only if AGENTS_PREFIX names a folder into which npm has installed them (see .ci/run), and never from PATH.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from extractor.core.tokens import estimate
from tests.agents.real.model import URL, results
from tests.support import ROOT

BIN = Path(os.environ.get("AGENTS_PREFIX", "/nowhere"), "node_modules/.bin")
EXTRACTOR = str(Path(sysconfig.get_path("scripts"), "extractor"))  # the agent's PATH does not have it
ERROR = "src/cart.c:17:5: error: 'totl' undeclared (first use in this function)"
BUILD = [f"[{number}/3600] Compiling src/module_{number}/unit_{number}.c" for number in range(1, 3601)]
BUILD = [*(f"{line} -o unit.o" for line in BUILD[:1800]), ERROR, *(f"{line} -o unit.o" for line in BUILD[1800:])]
SOURCE = "".join(f"def price_{n}(amount):\n    return amount * {n} + {n * n}\n\n\n" for n in range(150))
ALLOWED = "sh", "cat"

# The command, the environment, and the user's files: a base URL, and rules that refuse `touch`.
AGENTS = {
    "claude": (
        ["claude", "-p", "Go."],
        {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
        {
            ".claude/settings.json": {
                "env": {"ANTHROPIC_BASE_URL": f"{URL}/team"},
                "permissions": {"allow": [f"Bash({name}:*)" for name in ALLOWED], "deny": ["Bash(touch:*)"]},
            }
        },
    ),
    "codex": (
        ["codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "Go."],
        {"CODEX_API_KEY": "dummy"},
        {
            ".codex/config.toml": f'openai_base_url = "{URL}/team"\n',
            ".codex/rules/own.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")\n',
        },
    ),
    "opencode": (
        ["opencode", "run", "--model", "anthropic/claude-sonnet-4-5", "Go."],
        {"ANTHROPIC_API_KEY": "dummy", "npm_config_fetch_retries": "0"},  # it asks npm for the plugins' library
        {
            ".config/opencode/opencode.json": {
                "$schema": "https://opencode.ai/config.json",
                "provider": {"anthropic": {"options": {"baseURL": f"{URL}/team"}}},
                "permission": {"bash": {"*": "ask", "touch *": "deny"} | {f"{name} *": "allow" for name in ALLOWED}},
            }
        },
    ),
    "gemini": (
        ["gemini", "--skip-trust", "--model", "gemini-2.5-pro", "-p", "Go."],
        {"GEMINI_API_KEY": "dummy"},
        {
            ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={URL}/team\n",
            ".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}}},
            ".gemini/policies/own.toml": "".join(
                f'[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{name}"\ndecision = "{to}"\npriority = 9\n'
                for name, to in (dict.fromkeys(ALLOWED, "allow") | {"touch": "deny"}).items()
            ),
        },
    ),
}
STEPS = {
    "failing": "sh build 2",
    "route": "ROUTE --lines 1000-1099",
    "passing": "sh build 0",
    "read": "cat prices.py",
    "edit": "sh edit",
    "reread": "cat prices.py",
    "refused": "touch refused",
}


class User:
    """A scratch home and project. The home is not among the temporary files, which Codex's sandbox may write."""

    def __init__(self, agent, folder):
        if not (BIN / agent).exists():
            pytest.skip(f"AGENTS_PREFIX does not name an installation of {agent}")
        self.agent, self.home, self.project = agent, folder / "home", folder / "project"
        self.command, variables, settings = AGENTS[agent]
        self.command = [str(BIN / agent), *self.command[1:]]
        path = os.pathsep.join([os.path.dirname(shutil.which("node")), os.defpath])
        self.environment = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "SHELL": "/bin/bash"}
        self.environment |= variables
        (folder / "tmp").mkdir()
        self.settings = {self.home / name: text for name, text in settings.items()}
        self.write(self.settings)
        # Without the pause, opencode now and then loses the end of an output by itself.
        project = {"log": "\n".join(BUILD) + "\n", "build": "cat log; sleep 1; echo ended >&2; exit $1"}
        project |= {"prices.py": SOURCE, "edit": "sed -i 's/amount \\* 75 /amount * 7575 /' prices.py\n"}
        self.write({self.project / name: text for name, text in project.items()})

    def write(self, files):
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text if isinstance(text, str) else json.dumps(text))

    def setup(self, *options):
        command = [EXTRACTOR, "setup", self.agent, *options]
        subprocess.run(command, env=self.environment, input=b"", capture_output=True, check=True)

    def session(self, steps, *before):
        """The model's view: each step's result, and each request."""
        plan = {"steps": list(steps.values()), "command": [*before, *self.command]}
        plan |= {"folder": str(self.project), "environment": self.environment}
        isolated = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
        command = [*isolated, sys.executable, "-m", "tests.agents.real.model"]
        done = subprocess.run(command, cwd=ROOT, env={}, input=json.dumps(plan), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.status, self.said, self.requests = json.loads(done.stdout).values()
        self.turns = [found for request in self.requests if (found := results(request["body"]))]
        assert self.status == 0 and len(self.turns[-1]) == len(steps), self.said[-3000:]
        self.shown = dict(zip(steps, self.turns[-1], strict=True))
        return self.shown


def scratch():
    return TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True)


@pytest.fixture(params=AGENTS)
def user(request):
    with scratch() as folder:
        yield User(request.param, Path(folder))


def check_what_the_model_saw(user):
    shown = {name: text.replace("\\n", "\n") for name, text in user.shown.items()}  # Codex sends JSON strings
    for name in "failing", "passing":
        assert ERROR in shown[name] and estimate(user.shown[name].encode()) < 1000, shown[name][:3000]
    if user.agent != "opencode":  # which never tells the model a status
        assert re.search(r'(?i)exit.code"?:? ?2', shown["failing"])
    assert "\n".join(BUILD[999:1098]) in shown["route"]  # a host's header may be line 1
    assert SOURCE.strip() in shown["read"]
    assert "return amount * 7575 + 5625" in shown["reread"]
    assert not (user.project / "refused").exists()
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(user.turns))
    assert all(request["path"].startswith("/team/") for request in user.requests)


def test_behind_the_proxy(user):
    before = {path: path.read_bytes() for path in user.settings}
    user.session(STEPS, EXTRACTOR, "proxy", "--")
    check_what_the_model_saw(user)
    assert len(user.shown["reread"]) < len(SOURCE) / 4  # which only the proxy can do
    assert before == {path: path.read_bytes() for path in user.settings}
    assert not [path for path in user.home.rglob("*extractor*") if ".cache" not in path.parts]


def test_after_setup(user):
    user.setup()
    user.session(STEPS)
    check_what_the_model_saw(user)


@pytest.mark.parametrize("user", ["claude"], indirect=True)
def test_claude_codes_prefix_leaves_cd_hooks_and_background_commands_alone(user):
    settings = json.loads((path := user.home / ".claude/settings.json").read_text())
    settings["hooks"] = {"PreToolUse": [{"hooks": [{"type": "command", "command": "cat > ~/event && echo {}"}]}]}
    wait = 'until grep -rqs listening "$TMPDIR" --include "*.output"; do sleep 0.1; done; touch stop; echo heard'
    user.write({path: settings, user.project / "sub/wait": wait})
    user.write({user.project / "serve": "echo listening; until [ -e sub/stop ]; do sleep 0.1; done"})
    user.setup()
    steps = {"serve": ["Bash", {"command": "sh serve", "run_in_background": True}], "cd": "cd sub", "wait": "sh wait"}
    assert user.session(steps)["wait"].startswith("heard")
    assert json.loads((user.home / "event").read_text())["tool_name"] == "Bash"


@pytest.mark.parametrize("user", ["claude"], indirect=True)
def test_claude_codes_key_goes_to_the_url_at_the_top_of_the_repository(user):
    subprocess.run(["git", "init", "-q"], cwd=user.project, env=user.environment, check=True)
    local = {"env": {"ANTHROPIC_BASE_URL": f"{URL}/top"}}
    user.write({user.project / ".claude/settings.local.json": local, user.project / "sub/note": "hello"})
    user.project /= "sub"
    user.session({"read": "cat note"}, EXTRACTOR, "proxy", "--")
    assert {request["path"].split("/")[1] for request in user.requests if request["body"]} == {"top"}


@pytest.mark.parametrize("user", ["codex"], indirect=True)
def test_codex_keeps_its_provider_its_sandbox_and_the_users_shell_files(user):
    provider = f'[model_providers.own]\nname = "Own"\nbase_url = "{URL}/own/v1"\nenv_key = "CODEX_API_KEY"\n'
    user.write({user.home / ".codex/config.toml": provider, user.home / ".bashrc": "export FROM_RC=rc"})
    user.write({user.home / ".zshenv": "export FROM_RC=zshenv"})
    user.command[2:2] = "-c", "model_provider=own"
    steps = {"escape": "mkdir ~/outside", "rc": "echo from $FROM_RC"}
    if zsh := shutil.which("zsh"):
        steps["zsh"] = ["exec", f'text(await tools.exec_command({{cmd: "echo $FROM_RC; sh build 2", shell: "{zsh}"}}))']
    shown = user.session(steps, EXTRACTOR, "proxy", "--")
    assert all(request["path"].startswith("/own/v1/") for request in user.requests)
    assert "Read-only" in shown["escape"] and "from rc" in shown["rc"]
    assert not zsh or (ERROR in shown["zsh"] and "zshenv" in shown["zsh"])


@pytest.mark.parametrize("user", ["codex"], indirect=True)
def test_codex_reduces_nothing_that_a_program_reads(user):
    user.setup()
    steps = {
        "script": ["exec", 'text((await tools.exec_command({cmd: "sh build 0 2>&1"})).output.split("\\n").length - 2)'],
        "pipe": "bash -c 'sh build 0' 2>/dev/null | wc -l",
        "sh": ["exec", """text(await tools.exec_command({cmd: "bash -c 'sh build 0' | wc -l", shell: "/bin/sh"}))"""],
    }
    assert all(re.search(rf"(?<![\d/]){len(BUILD)}\b", text) for text in user.session(steps).values()), user.shown


@pytest.mark.parametrize("user", ["opencode"], indirect=True)
@pytest.mark.parametrize("way", ["proxy", "setup"])
def test_a_rule_against_extractor_holds(user, way):
    [(path, settings)] = user.settings.items()
    user.write({path: settings | {"permission": {"bash": {"*": "allow", "*extractor *": "deny"}}}})
    if way == "setup":
        user.setup()
    shown = user.session(
        {"build": "sh build 2", "route": "ROUTE --lines 9"}, *[EXTRACTOR, "proxy", "--"] * (way == "proxy")
    )
    assert ERROR in shown["build"] and BUILD[8] not in shown["route"] and "rule" in shown["route"]


@pytest.mark.parametrize("user", ["gemini"], indirect=True)
def test_gemini_is_shown_a_long_line_of_json(user):
    rows = [{"id": n, "error": f"no {n * n}" if n % 20 == 0 else None} for n in range(3000)]
    user.write({user.project / "rows": json.dumps(rows), user.project / "fetch": "cat rows"})
    user.setup()
    shown = user.session({"json": "sh fetch"})["json"]
    assert len(shown) > 2000 and "[kept " in shown and "truncated" not in shown


@pytest.mark.parametrize("user", ["gemini"], indirect=True)
def test_gemini_needs_no_more_than_a_key(user):
    for name in "settings.json", ".env":
        (user.home / ".gemini" / name).unlink()
    assert ERROR in user.session({"build": "sh build 2"}, EXTRACTOR, "proxy", "--gemini-url", URL, "--")["build"]
    assert {request["headers"]["x-goog-api-key"] for request in user.requests} == {"dummy"}


def test_commands_still_run_when_extractor_is_broken(user, tmp_path):
    user.setup()
    user.write({tmp_path / "extractor/__init__.py": "raise ImportError('broken')"})
    user.environment["PYTHONPATH"] = str(tmp_path)
    shown = user.session({"edit": "sh edit", "read": "cat prices.py", "failing": "sh build 2"})
    assert (
        "7575" in shown["read"] and re.search("Compiling|ended", shown["failing"]) and "[kept " not in shown["failing"]
    )
