"""Takes out of Claude Code's settings what `extractor setup claude` of version 0.2 put there, and nothing else."""

import re
from pathlib import Path
from typing import Any

from extractor.agents.hosts import CLAUDE
from extractor.errors import UsageError
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.settings import Files, Json, found

_PREFIX = "CLAUDE_CODE_SHELL_PREFIX"
_SCRIPT = "extractor-prefix.sh"
_MATCHER = "Bash|PowerShell|Grep|mcp__.*"
_SHORT_RULE = "Bash(extractor expand:*)"


def files() -> Files:
    """The settings without our entries; nothing if they have none."""
    path = settings.home_of(CLAUDE) / "settings.json"
    text = settings.text_of(path)
    if "extractor" not in text:
        return {}
    value = settings.parsed(text, path)
    _remove_ours(value)
    if value == settings.parsed(text, path):
        return {}
    if settings.has_comments(text):
        raise UsageError(f"{path} has comments, which would be lost; take them out and try again")
    is_needed = value or path.is_symlink()
    return {path: settings.dumped(value, like=text) if is_needed else None}


def notes() -> list[str]:
    """The prefix's script is left, since a session that is open now runs every command through it."""
    script = settings.home_of(CLAUDE) / _SCRIPT
    if script.exists():
        return [f"{script} is no longer used. Delete it once you have closed the sessions that are open now."]
    return []


def _remove_ours(value: Json) -> None:
    if Path(str(found(value, "env", _PREFIX))).name == _SCRIPT:
        _remove_key(value, "env", _PREFIX)
    entries = found(value, "hooks", "PostToolUse")
    for entry in list(entries) if isinstance(entries, list) else []:
        if command := _our_command(entry):
            entries.remove(entry)
            _remove_rules(value, re.sub(" hook$", " expand", command))
            if not entries:
                _remove_key(value, "hooks", "PostToolUse")


def _our_command(entry: Any) -> str:
    """The command of a hook that is exactly as we wrote it; otherwise empty."""
    match entry:
        case {"hooks": [{"command": str(command)}]} if installation.is_hook_command(command):
            if entry == {"matcher": _MATCHER, "hooks": [{"type": "command", "command": command}]}:
                return command
    return ""


def _remove_rules(value: Json, expand: str) -> None:
    """We added the short rule just before the long one, unless the user had it already."""
    rules = found(value, "permissions", "allow")
    long_rule = f"Bash({expand}:*)"
    if not isinstance(rules, list) or long_rule not in rules:
        return
    index = rules.index(long_rule)
    del rules[index]
    if index and rules[index - 1] == _SHORT_RULE:
        del rules[index - 1]
    if not rules:
        _remove_key(value, "permissions", "allow")


def _remove_key(value: Json, section: str, key: str) -> None:
    del value[section][key]
    if not value[section]:
        del value[section]
