"""How an agent's shell, whose PATH may not have us, starts this installation and finds a store."""

import os
import re
import shlex
import stat
import sys
from contextlib import suppress

from extractor.agents import hosts
from extractor.core.options import SHELL_ROUTE

SIGNATURE = "Written by `extractor setup"  # stands in each script that `setup` writes
HOOK_SECONDS = 300  # guess: room for a model's filter and its repair, for each text of a response
_HOOK_COMMAND = r"(?:\S*/|'.*/|\S+ -Pm |'.*' -Pm )?extractor(?:\.exe)?'? hook(?: --model \S+)?(?:; exit 0)?"


def scripts() -> str:
    """The folder of the `extractor` command."""
    started = sys.argv[0] if os.path.basename(sys.argv[0]) == "extractor" else sys.executable
    return os.path.dirname(os.path.abspath(started))


def command() -> list[str]:
    """The words that start this installation from any folder."""
    script = os.path.join(scripts(), "extractor")
    if os.path.isfile(script):
        return [script]
    return [sys.executable.replace(os.sep, "/"), "-Pm", "extractor"]


def hook_command(model: str) -> list[str]:
    """The words that start this installation's hook, with a model if one is named."""
    options = ["--model", model] if model else []
    return [*command(), "hook", *options]


def is_hook_command(line: str) -> bool:
    """Whether a shell command starts the hook of any installation of extractor, and does nothing else."""
    return bool(re.fullmatch(_HOOK_COMMAND, line))


def expand_commands() -> list[str]:
    """The start of each command that a marker may name."""
    return ["extractor expand", shlex.join([*command(), "expand"])]


def route() -> str:
    """The command that a marker names. It has our full path if `extractor` is not on PATH."""
    if any(os.path.isfile(os.path.join(folder, "extractor")) for folder in os.get_exec_path()):
        return SHELL_ROUTE
    return SHELL_ROUTE.replace("extractor", shlex.join(command()), 1)


def sandbox_store(create: bool = False) -> str | None:
    """The user's private store among the temporary files, which agents' sandboxes leave writable; None if none."""
    return private_folder(hosts.TEMPORARY.path, create)


def private_folder(parent: str, create: bool = False) -> str | None:
    """The path of `extractor-UID` in that folder; None if it is missing, or another user could have made it."""
    if sys.platform == "win32":
        return None
    folder = os.path.join(parent, f"extractor-{os.getuid()}")
    with suppress(OSError):
        if create:
            os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
        if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
            return folder
    return None
