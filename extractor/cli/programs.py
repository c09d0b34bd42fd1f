import os
import sys
from argparse import ArgumentParser, Namespace

from extractor.errors import ExtractorError, UsageError, say
from extractor.filters import library, shipped
from extractor.filters.entry import Entry, read_folder
from extractor.store import Store, open_store

_STATES = {"pin": "pinned", "disable": "disabled", "enable": "learned"}


def configure(parser: ArgumentParser) -> None:
    parser.epilog = 'In the names of this command, of --program and of EXTRACTOR_PROGRAMS, "program" means a filter.'
    parser.add_argument(
        "action",
        choices=["list", "show", *_STATES, "remove", "test"],
        nargs="?",
        default="list",
        help="`pin` keeps a learned filter from being retired or replaced; "
        "`test` runs each of a team's filters, NAME.py, on its samples, NAME/*.txt",
    )
    parser.add_argument(
        "id",
        metavar="ID",
        nargs="?",
        default="",
        help="a filter's ID from the list, or the start of an ID. `shipped` means all shipped filters. "
        "`test` takes a folder of filters instead (default: EXTRACTOR_PROGRAMS)",
    )
    parser.add_argument(
        "--update", action="store_true", help="with `test`: save each result as a .kept file, which later tests expect"
    )


def run(arguments: Namespace) -> int:
    action = arguments.action
    wanted = arguments.id
    if action == "test":
        return _test(wanted or os.environ.get("EXTRACTOR_PROGRAMS", ""), arguments.update)
    if arguments.update:
        raise UsageError("--update goes with `extractor programs test`")
    store = open_store()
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


def printable(text: str) -> str:
    """The text without the control characters by which it could take over a terminal."""
    return "".join(filter(str.isprintable, text))


def _test(folder: str, update: bool) -> int:
    from extractor.filters import samples

    if not folder:
        raise UsageError("name the team's folder: extractor programs test FOLDER")
    checks = list(samples.check_folder(folder, update))
    if not checks:
        raise UsageError(f"{folder} holds no filters")
    for check in checks:
        print(f"{'FAIL' if check.has_failed else 'ok  '} {printable(check.name)}: {printable(check.remark)}")
        for line in check.differences:
            print(f"     {printable(line)}")
    return 1 if any(check.has_failed for check in checks) else 0


def _named(store: Store, wanted: str) -> list[Entry]:
    """The filter with this ID. If there is none, all filters whose ID has this prefix, in the order of trial."""
    folder = os.environ.get("EXTRACTOR_PROGRAMS")
    ours = [shipped.load(name) for name in shipped.index()]
    if wanted == "shipped":
        return ours
    known = [*(read_folder(folder) if folder else ()), *library.entries(store, wanted), *ours]
    exact = [entry for entry in known if entry.name == wanted]
    return exact or [entry for entry in known if entry.name.startswith(wanted)]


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
        cells = [(cell or "-").ljust(width) for cell, width in zip(row, widths, strict=True)]
        sys.stdout.buffer.write(printable("  ".join(cells)).rstrip().encode() + b"\n")
    sys.stdout.flush()
    for entry in entries:
        if entry.syntax_error:
            say(printable(f"{entry.name} is not valid Python: {entry.syntax_error}"))


def _row(store: Store, entry: Entry) -> tuple[str, ...]:
    runs = str(library.tally(store, entry.name, "runs")) if entry.kind == "learned" else ""
    state = entry.state
    if entry.syntax_error:
        state = "broken"
    elif entry.kind == "shipped" and shipped.is_disabled(store, entry.name):
        state = "disabled"
    purpose = entry.goal or entry.command or " ".join(entry.declared("FORMAT")) or entry.programs
    return entry.name, state, runs, entry.model, entry.namespace[:12], purpose[:60]
