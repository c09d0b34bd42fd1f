"""A user of one real agent, with a scripted model and no network.

The agents run only if AGENTS_PREFIX names a folder into which npm has installed them (see .ci/real-programs).
"""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.agents.real.model import URL, results
from tests.support import ROOT

BIN = Path(os.environ.get("AGENTS_PREFIX", "/nowhere"), "node_modules/.bin")
EXTRACTOR = str(Path(sysconfig.get_path("scripts"), "extractor"))  # the agent's PATH does not have it
ERROR = "src/cart.c:17:5: error: 'totl' undeclared (first use in this function)"
BUILD = [f"[{number}/3600] Compiling src/module_{number}/unit_{number}.c" for number in range(1, 3601)]
BUILD = [*(f"{line} -o unit.o" for line in BUILD[:1800]), ERROR, *(f"{line} -o unit.o" for line in BUILD[1800:])]
SOURCE = "".join(f"def price_{n}(amount):\n    return amount * {n} + {n * n}\n\n\n" for n in range(150))
TASK = "Find out why the cart is empty."
ALLOWED = "sh", "cat"

# The command, the environment, and the user's files: a base URL, and rules that refuse `touch`.
AGENTS = {
    "claude": (
        ["claude", "-p", TASK],
        {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
        {
            ".claude/settings.json": {
                "env": {"ANTHROPIC_BASE_URL": f"{URL}/team"},
                "permissions": {"allow": [f"Bash({name}:*)" for name in ALLOWED], "deny": ["Bash(touch:*)"]},
            }
        },
    ),
    "codex": (
        ["codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", TASK],
        {"CODEX_API_KEY": "dummy"},
        {
            ".codex/config.toml": f'openai_base_url = "{URL}/team"\n',
            ".codex/rules/own.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")\n',
        },
    ),
    "opencode": (
        ["opencode", "run", "--model", "anthropic/claude-sonnet-4-5", TASK],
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
        ["gemini", "--skip-trust", "--model", "gemini-2.5-pro", "-p", TASK],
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
    # Its rules can't allow `extractor expand` alone, so we add none, and here the user has allowed it.
    "copilot": (
        [
            "copilot",
            *(f"--allow-tool=shell({name}:*)" for name in ("sh", "extractor")),
            "--deny-tool=shell(touch:*)",
            "-p",
            TASK,
        ],
        {"COPILOT_PROVIDER_BASE_URL": f"{URL}/team/v1", "COPILOT_PROVIDER_API_KEY": "dummy"}
        | {"COPILOT_MODEL": "gpt-4.1", "COPILOT_OFFLINE": "true"},
        {},
    ),
    "pi": (
        ["pi", "--model", "anthropic/claude-sonnet-4-5", "-p", TASK],
        {"ANTHROPIC_API_KEY": "dummy", "PI_OFFLINE": "1"},
        {
            ".pi/agent/models.json": {"providers": {"anthropic": {"baseUrl": f"{URL}/team"}}},
            ".pi/agent/extensions/own.js": 'export default (pi) => pi.on("tool_call", '
            '({ input }) => ({ block: input.command?.startsWith("touch") }))',
        },
    ),
    "qwen": (
        ["qwen", "--approval-mode=auto-edit", "--allowed-tools=run_shell_command(sh *)", "-p", TASK],
        {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{URL}/team/v1", "OPENAI_MODEL": "qwen3-coder-plus"},
        {
            ".qwen/settings.json": {
                "$version": 4,
                "memory": {"enableManagedAutoMemory": False},
                "permissions": {"allow": ["Bash(sleep *)"], "deny": ["Bash(touch *)"]},
            }
        },
    ),
}
WITH_SETUP = [name for name in AGENTS if name != "qwen"]
PROXY = EXTRACTOR, "proxy", "--"
# The options with which each runs any command.
UNASKED = {
    "claude": ["--allowedTools=Bash"],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all"],
    "qwen": ["--allowed-tools=run_shell_command"],
}


class User:
    """A scratch home and project. The home is not among the temporary files, which Codex's sandbox may write."""

    def __init__(self, agent, folder):
        if not (BIN / agent).exists():
            pytest.skip(f"AGENTS_PREFIX does not name an installation of {agent}")
        self.agent, self.home, self.project = agent, folder / "home", folder / "project"
        self.command, variables, settings = AGENTS[agent]
        self.command = [str(BIN / agent), *self.command[1:]]
        path = os.pathsep.join([str(BIN), os.defpath])
        self.environment = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "SHELL": "/bin/bash"}
        self.environment |= variables
        if agent == "copilot":  # which would ask about a full path too
            self.environment["PATH"] += os.pathsep + os.path.dirname(EXTRACTOR)
        (folder / "tmp").mkdir()
        self.home.mkdir()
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

    def change_settings(self, name, **members):
        path = self.home / name
        self.write({path: json.loads(path.read_text() if path.exists() else "{}") | members})

    def allow_everything(self):
        self.command[1:1] = UNASKED.get(self.agent, [])
        if self.agent == "gemini":
            rule = (
                '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 9\nallowRedirection = true\n'
            )
            self.write({self.home / ".gemini/policies/own.toml": rule})
        if self.agent == "opencode":
            self.change_settings(".config/opencode/opencode.json", permission="allow")

    def setup(self, *options):
        command = [EXTRACTOR, "setup", self.agent, *options]
        done = subprocess.run(command, env=self.environment, input="", capture_output=True, text=True, check=True)
        return done.stdout

    def session(self, steps, *before):
        """The model's view: each step's result, and each request."""
        if self.agent == "qwen":  # which now and then loses the output of a command that ends at once
            steps = {name: f"sleep 0.3; {command}" for name, command in steps.items()}
        plan = {"steps": list(steps.values()), "command": [*before, *self.command]}
        plan |= {"folder": str(self.project), "environment": self.environment}
        isolated = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
        command = [*isolated, sys.executable, "-m", "tests.agents.real.model"]
        done = subprocess.run(command, cwd=ROOT, env={}, input=json.dumps(plan), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.status, self.said, self.requests = json.loads(done.stdout).values()
        self.turns = [found for request in self.requests if (found := results(request["body"]))]
        assert self.status == 0 and self.turns and len(self.turns[-1]) == len(steps), self.said[-3000:]
        self.shown = dict(zip(steps, self.turns[-1], strict=True))
        return self.shown
