"""`extractor setup`: has an agent reduce its outputs from now on, with no proxy."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from extractor.integrations.agents import AGENTS, settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", choices=AGENTS, help=", ".join(AGENTS))
    parser.add_argument("--undo", action="store_true", help="take out what setup put in")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")


def run(arguments: Namespace) -> int:
    wanted = AGENTS[arguments.agent].files(not arguments.undo)
    changes = {path: text for path, text in wanted.items() if text != settings.text_of(path)}
    for path, text in changes.items():
        _show(path, text)
    if not changes or arguments.dry_run:
        print("Nothing was changed." if changes else "There is nothing to change.")
        return 0
    if sys.stdin.isatty() and input("Make these changes? [y/N] ").strip().lower() not in ("y", "yes"):
        return 1
    for path, text in changes.items():
        settings.write(path, text)
    for folder in (folder for path in changes for folder in path.parents[:2] if "extractor" in folder.parts[-2:]):
        with suppress(OSError):  # a folder of our own goes once it is empty
            folder.rmdir()
    print(f"Done. Start {arguments.agent} again for it to take effect.")
    return 0


def _show(path: Path, text: str) -> None:
    """The lines that change in a file of the user's, and no others: those may hold keys."""
    before = settings.text_of(path)
    print(f"{'change' if before and text else 'write' if text else 'remove'} {path}")
    if path.suffix == ".json":
        before, text = (settings.dumped(settings.parsed(each, path)) for each in (before, text))
    if text and (path.suffix in (".json", ".toml") or path.name == ".env"):
        lines = list(unified_diff(before.splitlines(), text.splitlines(), n=0))[2:]
        print(*(f"  {line}" for line in lines if not line.startswith("@@")), sep="\n")
