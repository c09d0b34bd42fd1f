import sys
from argparse import ArgumentParser, Namespace

from extractor.cli.options import say
from extractor.errors import ExtractorError, UsageError
from extractor.filters import library
from extractor.filters.entry import Entry
from extractor.store import Store, open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "show", "pin", "remove"], nargs="?", default="list")
    parser.add_argument("id", metavar="ID", nargs="?", help="from the list; its first few characters will do")


def run(arguments: Namespace) -> int:
    store = open_store()
    if arguments.action == "list":
        _list(store, arguments.id or "")
        return 0
    if not arguments.id:
        raise UsageError(f"programs {arguments.action} needs an ID from `extractor programs list`")
    entry = _one(store, arguments.id)
    if arguments.action == "show":
        sys.stdout.buffer.write(entry.as_file().encode(errors="replace"))
    elif arguments.action == "pin":
        library.save(store, entry._replace(state="pinned"))
        say(f"pinned {entry.name}: it will not be retired or replaced")
    else:
        library.remove(store, entry.name)
        say(f"removed {entry.name}; results already stored stay as they are")
    return 0


def _list(store: Store, prefix: str) -> None:
    rows = [
        (one.name, one.state, str(library.tally(store, one.name, "runs")), one.model, one.namespace[:12], one.goal[:60])
        for one in library.entries(store, prefix)
    ]
    if not rows:
        say("no filters are stored; `extractor reduce --model PROVIDER:NAME` learns one")
        return
    rows.insert(0, ("ID", "STATE", "RUNS", "MODEL", "NAMESPACE", "GOAL"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join((cell or "-").ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        sys.stdout.buffer.write("".join(filter(str.isprintable, line)).encode() + b"\n")


def _one(store: Store, prefix: str) -> Entry:
    found = list(library.entries(store, prefix))
    if len(found) != 1:
        raise ExtractorError(f"{len(found) or 'no'} stored filters have an ID that starts with {prefix!r}")
    return found[0]
