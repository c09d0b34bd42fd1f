"""`extractor stats`: what the store's ledger says was saved or, with --replay, what saved requests say would be."""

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
    add = parser.add_argument
    add("--json", action="store_true", help="print every figure as JSON")
    add("--replay", metavar="FILE", nargs="*", help="requests, transcripts or folders (default: your agents' own)")
    add("--history", choices=["keep", "prune"], help="with --replay: the proxy's setting to try (default: keep)")


def run(arguments: Namespace) -> int:
    if arguments.replay is not None:
        summary, as_text = _replay(arguments), terminal.forecast
    elif arguments.history:
        raise UsageError("--history needs --replay")
    else:
        summary, as_text = summarise(ledger.events(open_store())), terminal.savings
    text = json.dumps(summary, indent=2) if arguments.json else as_text(summary)
    sys.stdout.buffer.write(text.encode() + b"\n")
    return 0


def _replay(arguments: Namespace) -> dict[str, Any]:
    from extractor.gateway import Policy
    from extractor.reports.replay import replay

    for name in "EXTRACTOR_OFF", "EXTRACTOR_PROGRAMS":  # the question is what the built-in writer would do
        os.environ.pop(name, None)
    return replay(arguments.replay, Policy(history=arguments.history or "keep"), say)
