"""`extractor run`: a command, with its output reduced."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from extractor.cli import options
from extractor.errors import UsageError
from extractor.integrations import child
from extractor.integrations.live import Live

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    from argparse import REMAINDER

    options.add_reduction(parser)
    parser.add_argument("child", metavar="-- COMMAND...", nargs=REMAINDER, help="run as given, with no shell")


def run(arguments: Namespace) -> int:
    command = arguments.child[arguments.child[:1] == ["--"] :]
    if not command or not command[0]:
        raise UsageError("name a command: extractor run -- COMMAND...")
    arguments.command = arguments.command or shlex.join(command)
    reduction = options.Reduction(arguments)

    def show_whole(data: bytes) -> None:
        if data or arguments.json:
            reduction.show(reduction.reduce(data))

    about_the_whole = "goal", "budget", "program", "model", "json", "no_markers"
    in_parts = not any(getattr(arguments, option) for option in about_the_whole)
    return child.run(command, Live(reduction.reducer, reduction.options, show_whole, in_parts).show)
