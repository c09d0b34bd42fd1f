"""Asks a model through an installed agent, Claude Code or Codex, which has the user's login.

The prompt quotes tool output that anybody may have written. So the agent gets no tools, hooks or MCP servers, reads
none of the files that the prompt mentions, and runs in an empty folder.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from extractor.errors import UsageError
from extractor.filters.dialects import Json, Reply
from extractor.filters.providers import NO_ANSWER, TIMED_OUT

_STOPPING = 0.1  # guess: seconds in which to kill a late agent, before our caller gives up and perhaps exits
_INSTRUCTIONS = "Do what the message asks, and reply with nothing else."
_CLAUDE_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or "@path" in the prompt would send that file to the model
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "MAX_THINKING_TOKENS": "0",
}
_CLAUDE_OPTIONS = [
    "--print",
    "--output-format=json",
    "--safe-mode",  # no memory files, plugins or skills
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--effort=low",
    f"--system-prompt={_INSTRUCTIONS}",
]
_CODEX_OPTIONS = ["--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
_CODEX_SETTINGS = [
    "approval_policy=never",
    "model_reasoning_effort=low",
    "notify=[]",
    "web_search=disabled",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "tools.experimental_request_user_input.enabled=false",
]
# Most of Codex's tools come from the model's entry in its catalogue, and no setting removes them.
_CODEX_ENTRY: Json = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "default_service_tier": None,
    "model_messages": None,
    "base_instructions": _INSTRUCTIONS,
}
_CODEX_LOGIN_WORDS = "auth", "identity", "proxy"  # a feature with one of these in its name may be needed to log in


class Agent:
    """The provider for the names `claude`, `claude:NAME`, `codex` and `codex:NAME`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._agent, _, self.model = name.partition(":")
        path = shutil.which(self._agent)
        if not path:
            raise UsageError(f"the model {name} needs the command `{self._agent}` on PATH")
        self._path = os.path.abspath(path)

    def ask(self, turns: list[str], seconds: float) -> Reply:
        ask = _ask_claude if self._agent == "claude" else _ask_codex
        try:
            with TemporaryDirectory(prefix="extractor-", ignore_cleanup_errors=True) as folder:
                command = _Command(self._path, Path(folder), time.monotonic() + seconds - _STOPPING)
                return ask(command, self.model, _as_one_message(turns))
        except subprocess.TimeoutExpired:
            return TIMED_OUT
        except (OSError, ValueError, LookupError, TypeError):  # what it printed may quote a key, so it is left out
            return Reply(fault=f"{self._agent} gave no answer; is it up to date and logged in?", status=NO_ANSWER)


class _Command:
    """Runs the agent in a folder, and stops it at a deadline."""

    def __init__(self, path: str, folder: Path, deadline: float) -> None:
        self.folder = folder
        self._path = path
        self._deadline = deadline

    def output(self, *arguments: str, prompt: str = "") -> str:
        """What the agent prints. EXTRACTOR_OFF keeps anything that it starts from asking a model in turn."""
        process = subprocess.Popen(
            [self._path, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.folder,
            env=os.environ | _CLAUDE_VARIABLES | {"EXTRACTOR_OFF": "1"},
            start_new_session=True,
        )
        with process:
            try:
                printed, _ = process.communicate(prompt.encode(errors="replace"), self._deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                _stop(process.pid)
                raise
        return printed.decode(errors="replace")


def _stop(pid: int) -> None:
    """Kills the agent with its children, as the command may be only a launcher."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/f", "/t", "/pid", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


def _as_one_message(turns: list[str]) -> str:
    """An agent takes one message, so a repair quotes the model's earlier reply."""
    parts = [f"Your reply was:\n{turn}" if index % 2 else turn for index, turn in enumerate(turns)]
    return "\n\n".join(parts)


def _ask_claude(claude: _Command, model: str, prompt: str) -> Reply:
    # The variables in the user's settings would override those of the process.
    settings = claude.folder / "settings.json"
    settings.write_text(json.dumps({"disableAllHooks": True, "env": _CLAUDE_VARIABLES}))
    printed = claude.output(*_CLAUDE_OPTIONS, f"--settings={settings}", f"--model={model or 'haiku'}", prompt=prompt)
    result = json.loads(printed)
    if isinstance(result, list):  # the user's settings ask for every event
        result = result[-1]
    if result["is_error"]:
        raise ValueError
    usage = result["usage"]
    read = usage["input_tokens"] + usage["cache_creation_input_tokens"] + usage["cache_read_input_tokens"]
    return Reply(result["result"], tokens=(read, usage["output_tokens"]), model=next(iter(result["modelUsage"]), ""))


def _ask_codex(codex: _Command, model: str, prompt: str) -> Reply:
    listed = json.loads(codex.output("debug", "models", "--bundled"))["models"]
    small = [entry for entry in listed if entry["slug"].endswith(("-luna", "-mini"))]
    named = [entry for entry in listed if entry["slug"] == model]
    entry = (named or small or listed)[0]
    model = model or entry["slug"]
    catalogue = codex.folder / "models.json"
    catalogue.write_text(json.dumps({"models": [entry | _CODEX_ENTRY | {"slug": model}]}))

    settings = [f"--config={setting}" for setting in [*_CODEX_SETTINGS, f"model_catalog_json={catalogue}"]]
    options = [*_CODEX_OPTIONS, *settings, *_codex_extras_off(codex), f"--model={model}"]
    printed = codex.output("exec", *options, "-", prompt=prompt)
    events = {event["type"]: event for event in map(json.loads, printed.splitlines())}  # the last of each type
    usage = events["turn.completed"]["usage"]
    tokens = usage["input_tokens"], usage["output_tokens"]
    return Reply(events["item.completed"]["item"]["text"], tokens=tokens, model=model)


def _codex_extras_off(codex: _Command) -> list[str]:
    """The options that turn off Codex's features and the user's MCP servers. It has no one switch for them all."""
    options = []
    for line in codex.output("features", "list").splitlines():
        feature, stage, *_, state = line.split()
        if state == "true" and stage != "removed" and not any(word in feature for word in _CODEX_LOGIN_WORDS):
            options.append(f"--disable={feature}")
    servers = json.loads(codex.output(*options, "mcp", "list", "--json"))
    disabled = ",".join(json.dumps(server["name"]) + "={enabled=false}" for server in servers)
    return [*options, f"--config=mcp_servers={{{disabled}}}"]
