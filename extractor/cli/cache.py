"""`extractor cache`: describes or clears every place where outputs are stored."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from extractor.errors import say
from extractor.integrations.installation import sandbox_store
from extractor.store import open_store


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["info", "clear"], help="info shows the store's place and size; clear removes the originals")
    add(
        "--all",
        action="store_true",
        help="with clear: also remove learned filters, statistics, and the record of what each conversation sent",
    )
    add("--json", action="store_true", help="with info: print JSON")


def run(arguments: Namespace) -> int:
    if arguments.action == "clear":
        _clear(arguments.all)
    else:
        _describe(arguments.json)
    return 0


def _clear(everything: bool) -> None:
    if folder := sandbox_store():  # first, as the main store may be out of reach
        for copy in Path(folder).glob("failed-*"):
            copy.unlink(missing_ok=True)
        open_store(folder).clear(everything)
    open_store().clear(everything)
    say("cleared everything" if everything else "cleared originals and results; --all clears the rest")


def _describe(as_json: bool) -> None:
    main = open_store().info()
    folder = sandbox_store()
    sandbox = open_store(folder).info() if folder else None
    if as_json:
        print(json.dumps({**main, "sandbox": sandbox}))
        return
    _print(main)
    if sandbox:
        print("\nused where an agent's sandbox protects the store above:")
        _print(sandbox)


def _print(info: dict[str, str | int]) -> None:
    for name, value in info.items():
        print(f"{name:9}{value:,}" if isinstance(value, int) else f"{name:9}{value}")
