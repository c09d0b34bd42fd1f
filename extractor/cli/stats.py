"""`extractor stats`: prints what was saved. With --replay, it prints what would have been in past conversations."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from extractor.errors import UsageError, say
from extractor.reports import terminal
from extractor.reports.savings import summarise
from extractor.store import ledger, open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument(
        "--replay",
        metavar="FILE",
        nargs="*",
        help="estimate what would have been saved in past conversations. Give files or folders of saved requests or "
        "transcripts. With none, your Claude Code and Codex transcripts are read. Nothing is sent anywhere",
    )
    parser.add_argument(
        "--history",
        choices=["keep", "prune"],
        help="with --replay: whether old tool results are kept or pruned, as with the proxy's --history "
        "(default: keep)",
    )


def run(arguments: Namespace) -> int:
    if arguments.replay is not None:
        summary = _replay(arguments)
        as_text = terminal.forecast
    elif arguments.history:
        raise UsageError("--history needs --replay")
    else:
        summary = summarise(ledger.events(open_store()))
        as_text = terminal.savings
    text = json.dumps(summary, indent=2) if arguments.json else as_text(summary)
    sys.stdout.buffer.write(text.encode() + b"\n")
    return 0


def _replay(arguments: Namespace) -> dict[str, Any]:
    from extractor.gateway import Policy
    from extractor.reports.replay import replay

    for name in "EXTRACTOR_OFF", "EXTRACTOR_PROGRAMS":  # the question is what the built-in writer would do
        os.environ.pop(name, None)
    return replay(arguments.replay, Policy(history=arguments.history or "keep"), say)
