import os
import sys
from argparse import ArgumentParser, Namespace

from extractor.errors import ExtractorError, UsageError, say
from extractor.filters import library, shipped
from extractor.filters.entry import Entry, read_folder
from extractor.store import Store, open_store

_STATES = {"pin": "pinned", "disable": "disabled", "enable": "learned"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "show", *_STATES, "remove"], nargs="?", default="list")
    parser.add_argument("id", metavar="ID", nargs="?", default="", help="from the list, or its start; or `shipped`")


def run(arguments: Namespace) -> int:
    store, action, wanted = open_store(), arguments.action, arguments.id
    found = _named(store, wanted)
    if action == "list":
        _list(store, found)
        return 0
    if not wanted:
        raise UsageError(f"programs {action} needs an ID from `extractor programs list`")
    if len(found) != 1 and not (wanted == "shipped" and action in ("disable", "enable")):
        raise ExtractorError(f"{len(found) or 'no'} filters have an ID that starts with {wanted!r}")
    if action == "show":
        sys.stdout.buffer.write(found[0].as_file().encode(errors="replace"))
        return 0
    for entry in found:
        _change(store, entry, action)
    library.note_change(store)
    say(f"{wanted if len(found) > 1 else found[0].name}: {action} done; what a conversation has sent stays as it is")
    return 0


def _named(store: Store, wanted: str) -> list[Entry]:
    """The filter with this ID, or else all whose ID starts so, in the order in which they are tried."""
    folder = os.environ.get("EXTRACTOR_PROGRAMS")
    ours = [shipped.load(name) for name in shipped.index()]
    if wanted == "shipped":
        return ours
    known = [*(read_folder(folder) if folder else ()), *library.entries(store, wanted), *ours]
    return [one for one in known if one.name == wanted] or [one for one in known if one.name.startswith(wanted)]


def _change(store: Store, entry: Entry, action: str) -> None:
    if entry.state == "team":
        raise UsageError(f"{entry.name} is a file in the team's folder; change or delete it there")
    if entry.state == "shipped":
        if action not in ("disable", "enable"):
            raise UsageError(f"{entry.name} is shipped with extractor; it can be disabled or enabled")
        shipped.set_disabled(store, entry.name, action == "disable")
    elif action == "remove":
        library.remove(store, entry.name)
    else:
        library.save(store, entry._replace(state=_STATES[action]))


def _list(store: Store, entries: list[Entry]) -> None:
    if not entries:
        say("there is no such filter; `extractor learn` makes one")
        return
    rows = [("ID", "STATE", "RUNS", "MODEL", "NAMESPACE", "FOR"), *(_row(store, entry) for entry in entries)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join((cell or "-").ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        sys.stdout.buffer.write("".join(filter(str.isprintable, line)).encode() + b"\n")


def _row(store: Store, entry: Entry) -> tuple[str, ...]:
    runs = "" if entry.state in ("team", "shipped") else str(library.tally(store, entry.name, "runs"))
    state = "disabled" if entry.state == "shipped" and shipped.is_disabled(store, entry.name) else entry.state
    purpose = entry.goal or entry.command or " ".join(entry.declared("FORMAT"))
    return entry.name, state, runs, entry.model, entry.namespace[:12], purpose[:60]
