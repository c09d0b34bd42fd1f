"""Claude Code. A mod, or behind the proxy its saved copy, gives us an output after the user's hooks have seen it."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from extractor.agents.hosts import CLAUDE as HOST
from extractor.errors import UsageError
from extractor.integrations import installation
from extractor.integrations.agents import old_claude, settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files, Json, found
from extractor.version import __version__

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "managed settings or an untrusted project may name a base URL, or it uses Bedrock, Vertex AI or Foundry"
_URL = "ANTHROPIC_BASE_URL"


def point(session: Session) -> None:
    """Uses --settings, which outranks the environment and all settings but an administrator's."""
    given = session.take("--settings") or ["{}"]
    is_json = given[-1].lstrip().startswith("{")
    own = settings.parsed(given[-1] if is_json else Path(given[-1]).read_text("utf-8-sig"), "--settings")
    home = settings.home_of(HOST)
    state_folder = home if HOST.home.variable in os.environ else home.parent
    state = settings.read(state_folder / ".claude.json")

    users, projects = _variables_in_files(session)
    users = session.environment | _variables(state) | users
    users_url = (users | _variables(own)).get(_URL)
    theirs = (users | projects | _variables(own)).get(_URL)
    # Claude Code sends no key to a project's URL before the user trusts the project, and so we must not.
    is_allowed = theirs == users_url or _is_trusted(session, state)
    if is_allowed and (url := session.via("anthropic", theirs, "")):
        own["env"] = _variables(own) | {_URL: url}
    if not session.only_observes:
        rules = [f"Bash({command}:*)" for command in installation.expand_commands()]
        _append(own, "permissions", "allow", rules)
        _append(own, "hooks", "SessionStart", _failure_hooks())
    path = session.folder / "settings.json"
    settings.write(path, settings.dumped(own))
    session.add("--settings", str(path))


def files(is_wanted: bool, model: str) -> Files:
    """A mod in a folder of its own, which needs no change to the settings."""
    folder = settings.home_of(HOST) / "skills/extractor"
    manifest = {"name": "extractor", "version": __version__, "description": "Shrinks large tool output."}
    hooks = {"modules": ["./register.js"], "hooks": {"SessionStart": _failure_hooks()}}
    texts = {
        folder / "hooks/register.js": settings.plugin("claude-mod.js", model),
        folder / "hooks/hooks.json": settings.dumped(hooks),
        folder / ".claude-plugin/plugin.json": settings.dumped(manifest),
    }
    if folder.exists() and installation.SIGNATURE not in settings.text_of(folder / "hooks/register.js"):
        if is_wanted and any(path.is_file() for path in folder.rglob("*")):
            raise UsageError(f"{folder} holds a skill of yours; rename it, or use `extractor proxy -- claude`")
        if not is_wanted:
            texts = {}
    return old_claude.files() | settings.own_files(texts, is_wanted)


def notes(is_wanted: bool, model: str) -> list[str]:
    return old_claude.notes()


def _failure_hooks() -> list[Json]:
    """A hook that has each command's shell keep its output if it fails. Claude Code would truncate it, with no copy.

    Claude Code runs the lines in $CLAUDE_ENV_FILE before each command, in the same shell. Whatever goes wrong in the
    trap is hidden, and leaves the status as it was.
    """
    if os.name != "posix":
        return []
    keep = shlex.join([*installation.command(), "hook", "--failed"])
    action = f"{{ [ $? = 0 ] || {keep} </dev/null || :; }} 2>/dev/null"
    line = f"trap {shlex.quote(action)} EXIT"
    command = f'[ -z "$CLAUDE_ENV_FILE" ] || printf "%s\\n" {shlex.quote(line)} >>"$CLAUDE_ENV_FILE"'
    return [{"hooks": [{"type": "command", "command": command}]}]


def _variables_in_files(session: Session) -> tuple[dict[str, str], dict[str, str]]:
    """The variables that the user's settings set, and those that the project's do."""
    named = session.values("--setting-sources") or ["user,project,local"]
    sources = named[-1].split(",")
    users, projects = {}, {}
    if "user" in sources:
        users = _variables(settings.read(settings.home_of(HOST) / "settings.json"))
    if "project" in sources:
        projects = _variables(settings.read(Path(".claude/settings.json")))
    if "local" in sources:
        for folder in Path(), _repository():
            projects |= _variables(settings.read(folder / ".claude/settings.local.json"))
    return users, projects


def _variables(value: Json) -> dict[str, str]:
    variables = value.get("env")
    return variables if isinstance(variables, dict) else {}


def _repository() -> Path:
    """The top of the repository that we are in or, from a worktree, of the main one; or else the current folder."""
    if not shutil.which("git"):
        return Path()
    listed = subprocess.run(["git", "worktree", "list", "--porcelain"], input=b"", capture_output=True)
    first_line, _, _ = listed.stdout.partition(b"\n")
    return Path(os.fsdecode(first_line.removeprefix(b"worktree ")))


def _is_trusted(session: Session, state: Json) -> bool:
    if "-p" in session.command or "--print" in session.command:
        return True
    folders = [Path.cwd(), *Path.cwd().parents, _repository()]
    return any(found(state, "projects", str(folder), "hasTrustDialogAccepted") for folder in folders)


def _append(value: Json, section: str, key: str, ours: list[Any]) -> None:
    entries = found(value, section, key) or []
    if not isinstance(entries, list) or not isinstance(value.setdefault(section, {}), dict):
        raise UsageError(f"in --settings, {section}.{key} is not a list")
    value[section][key] = entries + ours
