"""How an agent's shell, whose PATH may not have us, starts this installation."""

import os
import shlex
import sys

from extractor.core.options import SHELL_ROUTE


def scripts() -> str:
    """The folder of the `extractor` command."""
    started = sys.argv[0] if os.path.basename(sys.argv[0]) == "extractor" else sys.executable
    return os.path.dirname(os.path.abspath(started))


def command() -> list[str]:
    script = os.path.join(scripts(), "extractor")
    return [script] if os.path.isfile(script) else [sys.executable.replace(os.sep, "/"), "-Pm", "extractor"]


def expand_commands() -> list[str]:
    """The start of each command that a marker may name."""
    return ["extractor expand", shlex.join([*command(), "expand"])]


def route() -> str:
    """For a marker. The agent's shell has our PATH: if `extractor` is not on it, this installation is named."""
    is_found = any(os.path.isfile(os.path.join(folder, "extractor")) for folder in os.get_exec_path())
    return SHELL_ROUTE if is_found else SHELL_ROUTE.replace("extractor", shlex.join(command()), 1)
