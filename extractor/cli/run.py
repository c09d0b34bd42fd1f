"""`extractor run`: a command, with its output reduced."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

from extractor.cli import options
from extractor.errors import ExtractorError, UsageError, say
from extractor.integrations import child
from extractor.integrations.live import Live

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_ABOUT_THE_WHOLE = "goal", "budget", "program", "model", "json", "no_markers"  # options that no part can honour


def configure(parser: ArgumentParser) -> None:
    from argparse import REMAINDER

    parser.epilog = (
        "No shell is used. For a pipeline, name one: extractor run -- sh -c 'make | tee log'. "
        "Small outputs pass unchanged. The output of a command such as `cat FILE` or `tail` also passes, "
        "unless it is very large. To reduce it anyway, give --budget. --json says why an output passed unchanged. "
        "If stderr goes to a separate file, add 2>&1 to have it reduced too."
    )
    options.add_reduction(parser)
    parser.add_argument("child", metavar="-- COMMAND...", nargs=REMAINDER, help="the command and its arguments")


def run(arguments: Namespace) -> int:
    command = child.after_dashes(arguments.child)
    if not command or not command[0]:
        raise UsageError("name a command: extractor run -- COMMAND...")
    arguments.command = arguments.command or shlex.join(command)
    environment = child.environment()
    reduction = _reduction(arguments)

    def show_whole(data: bytes) -> None:
        if data or arguments.json:
            reduction.show(reduction.reduce(data))

    in_parts = not any(getattr(arguments, option) for option in _ABOUT_THE_WHOLE)
    live = Live(reduction.reducer, reduction.options, show_whole, in_parts)
    return child.run(command, live.show, environment)


def _reduction(arguments: Namespace) -> options.Reduction:
    """A bad option is an error. A bad environment variable is only reported, or it would stop every command."""
    try:
        return options.Reduction(arguments)
    except (ExtractorError, OSError) as error:
        problem = error
    for name in list(os.environ):
        if name.startswith("EXTRACTOR_") and not name.startswith(("EXTRACTOR_STORE", "EXTRACTOR_OFF")):
            del os.environ[name]
    try:
        reduction = options.Reduction(arguments)
        say(f"{problem}; going on without the EXTRACTOR_ settings for filters and models")
    except ExtractorError:
        arguments.no_store = True
        os.environ["EXTRACTOR_OFF"] = "1"  # nothing is cut that can't be stored
        reduction = options.Reduction(arguments)
        say(f"unchanged: {problem}")
    return reduction
