"""Finds hooks of the user's own that can change a tool's output, as one that redacts secrets does.

We can't tell what such a hook does. So we never show text that it has not seen, and never cut text before it sees it.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from typing import Any

from extractor.agents.hosts import Hooks, Host
from extractor.integrations import installation

_OPTIONS = "--settings", "--plugin-dir", "--plugin-url", "--extension", "-e"  # of any agent; they may add hooks


def any_for(host: Host, tool: str) -> bool:
    """Whether the user has a hook that sees this tool's output."""
    return any(_found(host, tool))


def any_later(host: Host, tool: str) -> bool:
    """Whether such a hook may run after ours, or at the same time."""
    earlier = host.hooks.earlier
    return any(not earlier or not re.search(earlier, sign) for sign in _found(host, tool))


def any_in_command(command: list[str]) -> bool:
    """Whether an agent's command line may add hooks that are in none of its usual files."""
    return any(word.partition("=")[0] in _OPTIONS for word in command)


def _found(host: Host, tool: str) -> Iterator[str]:
    """For each hook, the name of its event or the code that shows it."""
    for path in _files(host):
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
            if host.hooks.code and installation.SIGNATURE not in text:
                yield from re.findall(host.hooks.code, text)
            if host.hooks.event and path.endswith(".json"):
                yield from _in_json(text, host.hooks, tool)


def _in_json(text: str, hooks: Hooks, tool: str) -> list[str]:
    named: list[str] = re.findall(f'"({hooks.event})"', text)
    try:
        events = json.loads(text)["hooks"]
        return [event for event in named if any(_applies(entry, tool) for entry in events[event])]
    except (ValueError, LookupError, TypeError, AttributeError, re.error):  # such as JSON with comments
        return named


def _applies(entry: Any, tool: str) -> bool:
    commands = [hook.get("command") or hook.get("bash") or "" for hook in entry.get("hooks", [entry])]
    if all(map(installation.is_hook_command, commands)):
        return False
    matcher = entry.get("matcher") or "*"
    if matcher == "*" or not tool:
        return True
    names = f"{tool}\nBash" if "shell" in tool else tool  # some agents accept Claude Code's name too
    return bool(re.search(matcher.replace(",", "|"), names, re.IGNORECASE | re.MULTILINE))


def _files(host: Host) -> Iterator[str]:
    folders = {"HOME": [host.home.path], "PROJECT": list(_folders_above(os.getcwd()))}
    for pattern in _without_braces(host.hooks.files):
        start, _, rest = pattern.partition("/")
        for folder in folders.get(start, [start]):
            yield from glob(f"{escape(folder)}/{rest}")


def _folders_above(folder: str) -> Iterator[str]:
    yield folder
    parent = os.path.dirname(folder)
    if parent != folder:
        yield from _folders_above(parent)


def _without_braces(patterns: Iterable[str]) -> Iterator[str]:
    """Expands each {a,b} as a shell does."""
    for pattern in patterns:
        if braces := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", pattern):
            before, choices, after = braces.groups()
            yield from _without_braces(before + choice + after for choice in choices.split(","))
        else:
            yield pattern
