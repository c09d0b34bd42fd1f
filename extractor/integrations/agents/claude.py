"""Claude Code. A hook or its saved copy gives us an output that passed, and a shell prefix one that failed."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from extractor.agents.hosts import CLAUDE as HOST
from extractor.errors import UsageError
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Json, found

__all__ = ["BYPASS", "HOST", "files", "point"]
BYPASS = "managed settings or an untrusted project may name a base URL, or it uses Bedrock, Vertex AI or Foundry"
_URL, _PREFIX = "ANTHROPIC_BASE_URL", "CLAUDE_CODE_SHELL_PREFIX"
_SCRIPT = "extractor-prefix.sh"


def point(session: Session) -> None:
    """Through --settings, which outranks the environment and all settings but an administrator's."""
    given = (session.take("--settings") or ["{}"])[-1]
    own = settings.parsed(given if given.lstrip()[:1] == "{" else Path(given).read_text("utf-8-sig"), "--settings")
    home = settings.home_of(HOST)
    state = settings.read((home if HOST.home[0] in os.environ else home.parent) / ".claude.json")
    paths = {  # by source; a later file outranks an earlier one
        "user": [home / "settings.json"],
        "project": [Path(".claude/settings.json")],
        "local": [folder / ".claude/settings.local.json" for folder in (Path(), _repository())],
    }
    sources = (session.values("--setting-sources") or [",".join(paths)])[-1].split(",")
    users = variables = session.environment | _variables(state)
    for source in (source for source in paths if source in sources):
        for path in paths[source]:
            variables = variables | _variables(settings.read(path))
        users = variables if source == "user" else users
    variables = variables | _variables(own)
    added = {}
    # Claude Code sends no key to a project's URL before the user trusts the project, and so we must not.
    if variables.get(_URL) == (users | _variables(own)).get(_URL) or _is_trusted(session, state):
        added[_URL] = session.via("anthropic", variables.get(_URL), "")
    if not session.only_observes:
        _extend(own, "permissions", "allow", _rules())
        if not variables.get(_PREFIX) and os.name == "posix":
            settings.write(session.folder / _SCRIPT, _script())
            added[_PREFIX] = str(session.folder / _SCRIPT)
    own["env"] = _variables(own) | {name: value for name, value in added.items() if value}
    settings.write(path := session.folder / "settings.json", settings.dumped(own))
    session.add("--settings", str(path))


def files(is_wanted: bool) -> dict[Path, str]:
    path, script = settings.home_of(HOST) / "settings.json", settings.home_of(HOST) / _SCRIPT
    value = settings.read(path)
    hook = {"type": "command", "command": shlex.join([*installation.command(), "hook"])}
    entry = {"matcher": "Bash|PowerShell|Grep|mcp__.*", "hooks": [hook]}
    _extend(value, "hooks", "PostToolUse", [entry] * is_wanted, r"""extractor(?:\.exe)?'? hook$""")
    _extend(value, "permissions", "allow", _rules() * is_wanted, r"^Bash\(.*extractor(?:\.exe)?'? expand:\*\)$")
    variables = {name: text for name, text in _variables(value).items() if (name, text) != (_PREFIX, str(script))}
    theirs = variables.get(_PREFIX) or os.environ.get(_PREFIX, _SCRIPT)  # a prefix of the user's own may be a guard
    has_prefix = is_wanted and os.name == "posix" and theirs.endswith(_SCRIPT)
    if not isinstance(value.get("env") or {}, dict):
        raise UsageError(f"in {path}, env is not an object")
    value["env"] = ({_PREFIX: str(script)} if has_prefix else {}) | variables
    text = settings.text_of(path)
    if _without_empty(value) != _without_empty(settings.read(path)):
        if settings.has_comments(text):
            raise UsageError(f"{path} has comments, which would be lost; take them out, or use `extractor proxy`")
        text = settings.dumped(_without_empty(value), like=text)
    changes = {script: _script() * has_prefix, path: text}
    return changes if is_wanted else dict(reversed(changes.items()))  # no command may find the prefix missing


def _without_empty(value: Json) -> Json:
    return {key: part for key, part in value.items() if part or key not in ("hooks", "permissions", "env")}


def _variables(value: Json) -> dict[str, str]:
    return value["env"] if isinstance(value.get("env"), dict) else {}


def _repository() -> Path:
    """The top of the repository that we are in or, from a worktree, of the main one; or else the current folder."""
    if not shutil.which("git"):
        return Path()
    listed = subprocess.run(["git", "worktree", "list", "--porcelain"], input=b"", capture_output=True).stdout
    return Path(os.fsdecode(listed.partition(b"\n")[0].removeprefix(b"worktree ")))


def _is_trusted(session: Session, state: Json) -> bool:
    folders = map(str, [Path.cwd(), *Path.cwd().parents, _repository()])
    was_accepted = any(found(state, "projects", folder, "hasTrustDialogAccepted") for folder in folders)
    return was_accepted or not {"-p", "--print"}.isdisjoint(session.command)


def _extend(value: Json, section: str, key: str, ours: list[Any], stale: str = "$^") -> None:
    """Puts our entries in a list, in place of those that an earlier set-up made."""

    def is_ours(entry: Any) -> bool:
        hooks = found(entry, "hooks")
        text = found(hooks[0], "command") if isinstance(hooks, list) and len(hooks) == 1 else entry
        return isinstance(text, str) and bool(re.search(stale, text))

    entries = found(value, section, key) or []
    if not isinstance(entries, list) or not isinstance(value.setdefault(section, {}), dict):
        raise UsageError(f"in Claude Code's settings, {section}.{key} is not a list")
    value[section][key] = [entry for entry in entries if entry in ours or not is_ours(entry)]
    value[section][key] += [entry for entry in ours if entry not in entries]
    if not value[section][key]:
        del value[section][key]


def _rules() -> list[str]:
    return [f"Bash({command}:*)" for command in installation.expand_commands()]


def _script() -> str:
    return settings.filled("claude-prefix.sh", EXTRACTOR=shlex.join(installation.command()))
