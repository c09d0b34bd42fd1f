"""How an agent's shell, whose PATH may not have us, starts this installation and finds a store."""

import os
import shlex
import stat
import sys
from contextlib import suppress

from extractor.core.options import SHELL_ROUTE


def scripts() -> str:
    """The folder of the `extractor` command."""
    started = sys.argv[0] if os.path.basename(sys.argv[0]) == "extractor" else sys.executable
    return os.path.dirname(os.path.abspath(started))


def command() -> list[str]:
    """The words that start this installation from any folder."""
    script = os.path.join(scripts(), "extractor")
    return [script] if os.path.isfile(script) else [sys.executable.replace(os.sep, "/"), "-Pm", "extractor"]


def expand_commands() -> list[str]:
    """The start of each command that a marker may name."""
    return ["extractor expand", shlex.join([*command(), "expand"])]


def route() -> str:
    """The command that a marker names. It has our full path if `extractor` is not on PATH."""
    is_found = any(os.path.isfile(os.path.join(folder, "extractor")) for folder in os.get_exec_path())
    return SHELL_ROUTE if is_found else SHELL_ROUTE.replace("extractor", shlex.join(command()), 1)


def sandbox_store(create: bool = False) -> str | None:
    """The user's private store among the temporary files, which agents' sandboxes leave writable; None if none."""
    if sys.platform != "win32":
        folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"extractor-{os.getuid()}")
        with suppress(OSError):
            if create:
                os.makedirs(folder, 0o700, exist_ok=True)
            if (status := os.lstat(folder)).st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
                return folder
    return None
