"""`extractor setup`: has an agent reduce its outputs from now on, with no proxy."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from extractor.agents.hosts import Host
from extractor.integrations import user_hooks
from extractor.integrations.agents import AGENTS, settings
from extractor.reducer import Reducer


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "It lists the files that it will change, and on a terminal asks first. Run it again to upgrade."
    parser.add_argument("agent", metavar="AGENT", choices=AGENTS, help=", ".join(AGENTS))
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="have this model write filters: claude, codex or PROVIDER:NAME. "
        "A provider's API key must be set both now and when the agent runs",
    )
    parser.add_argument("--undo", action="store_true", help="remove what setup added")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")


def run(arguments: Namespace) -> int:
    agent = AGENTS[arguments.agent]
    is_wanted = not arguments.undo
    model = arguments.model or ""
    if is_wanted and model:
        Reducer(store=False, model=model)  # a bad name or a missing key is an error now, not a silent fallback later
    wanted = agent.files(is_wanted, model)
    changes = {path: text for path, text in wanted.items() if text != _current(path)}
    for path in changes:
        settings.check_writable(path)
    for path, text in changes.items():
        _show(path, text)
    if not changes:
        print("There is nothing to change.")
        return 0
    if arguments.dry_run:
        print("Nothing was changed.")
        return 0
    if sys.stdin.isatty() and input("Make these changes? [y/N] ").strip().lower() not in ("y", "yes"):
        return 1
    for path, text in changes.items():
        settings.write(path, text)
    for path in changes:
        _remove_our_empty_folders(path)
    print(f"Done. Start {arguments.agent} again for it to take effect.")
    for note in agent.notes(is_wanted, model):
        print(note)
    if is_wanted:
        _mention_users_hooks(agent.HOST)
    return 0


def _current(path: Path) -> str | None:
    return settings.text_of(path) if path.is_file() else None


def _show(path: Path, text: str | None) -> None:
    """Names the file and, in a file of the user's, prints the lines that change. The other lines may hold keys."""
    before = _current(path)
    if text is None:
        print(f"remove {path}")
        return
    print(f"write {path}" if before is None else f"change {path}")
    if path.name == "settings.json":  # it may be all on one line
        before = settings.dumped(settings.read(path))
        text = settings.dumped(settings.parsed(text, path))
    elif path.name != ".env":
        return
    _, _, *lines = [*unified_diff((before or "").splitlines(), text.splitlines(), n=0), "@@", "@@"]
    for line in lines:
        if not line.startswith("@@"):
            print(f"  {line}")


def _remove_our_empty_folders(path: Path) -> None:
    for folder in path.parents[:2]:
        if "extractor" in folder.parts[-2:]:
            with suppress(OSError):
                folder.rmdir()


def _mention_users_hooks(host: Host) -> None:
    if user_hooks.any_later(host, "Bash"):
        print("A hook of yours can change commands' output and may run after extractor, so they will not be reduced.")
        print(f"`extractor proxy -- {host.name}` reduces them after your hook.")
    elif user_hooks.any_for(host, "Bash"):
        print("A hook of yours can change commands' output, so extractor will use only the text that it lets through.")
