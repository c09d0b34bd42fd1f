"""`extractor hook`: reads an agent's event on standard input."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

from extractor.errors import say
from extractor.integrations.hook import reply
from extractor.reducer import Reducer

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "`extractor setup` registers it. It reads the event on standard input, and prints only a change."
    parser.add_argument("--failed", metavar="SCRIPT", help="for Claude Code's shell prefix: reduce what this wrote")


def run(arguments: Namespace) -> int:
    try:
        if arguments.failed:
            from extractor.integrations.shells import after_failure

            after_failure(arguments.failed)
        elif answer := reply(sys.stdin.buffer.read(), Reducer()):
            print(json.dumps(answer))
    except Exception as error:  # noqa: BLE001 - status 2 would be fed to the model; with 1, the user sees this
        say(f"the output is unchanged: {str(error) or type(error).__name__}")
        return 1
    return 0
