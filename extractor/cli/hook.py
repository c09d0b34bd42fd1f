"""`extractor hook`: reads an agent's event on standard input."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

from extractor.errors import say

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "`extractor setup` has an agent run this after each tool. It reads the agent's event on standard input, "
        "and prints a reply only if the output changes."
    )
    parser.add_argument("--model", metavar="NAME", help="have this model write filters: claude, codex or PROVIDER:NAME")
    parser.add_argument(
        "--failed",
        action="store_true",
        help="internal: save a failed command's whole output before Claude Code truncates it",
    )


def run(arguments: Namespace) -> int:
    try:
        if arguments.failed:
            from extractor.integrations.copies import keep_failed

            keep_failed()
        else:
            from extractor.integrations.hook import reply

            if answer := reply(sys.stdin.buffer.read(), arguments.model or None):
                print(json.dumps(answer))
    except Exception as error:  # noqa: BLE001 - status 2 would be fed to the model; with 1, the user sees this
        say(f"the output is unchanged: {str(error) or type(error).__name__}")
        return 1
    return 0
