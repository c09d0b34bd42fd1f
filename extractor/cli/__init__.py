"""The command line. Each command is a module with `configure` and `run`, loaded only when it is called."""

from __future__ import annotations

import gc
import os
import sys

from extractor import __version__
from extractor.errors import ExtractorError, UsageError, drop_stdout, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable
    from typing import Any

COMMANDS = {
    "reduce": "reduce a file or standard input, and print the result",
    "run": "run a command, reduce its output and exit with its status",
    "expand": "print the original of a result: all of it, some lines or the matches of a regex",
    "verify": "prove that a result was made from its original by deleting only",
    "prompt": "print the prompt that would ask a model for a filter",
    "learn": "have a model write a reusable filter for a tool, from samples of its output",
    "mcp": "reduce the results of an MCP server, or offer `expand` and `reduce` as MCP tools",
    "setup": "make a coding agent reduce its tool outputs from now on",
    "proxy": "reduce the tool results in requests to Anthropic, OpenAI and Gemini",
    "hook": "reduce one tool output for an agent; setup installs this",
    "programs": "list, show, test, pin, disable or remove filters",
    "stats": "show how many tokens were saved, or would be",
    "report": "write an HTML page that shows what was kept and cut",
    "cache": "describe or clear the store, which holds the originals",
}


def main() -> int:
    _prepare_streams()
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    if sys.argv[1:2] not in (["run"], ["proxy"], ["mcp"]):  # whose children must get the user's own environment
        # Our matrices are small, and numpy loads much sooner when it need not start a thread for each core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        arguments = _plain(sys.argv[1:]) or parser(sys.argv[1:2]).parse_args()
        _, run = _loaded(arguments.subcommand)
        status = run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head`: the reader has what it wanted
        drop_stdout()
        return 0
    except KeyboardInterrupt:
        return 130
    except (ExtractorError, OSError, MemoryError) as error:
        drop_stdout()
        say(str(error) or "out of memory")
        return 2 if isinstance(error, UsageError) else 1
    gc.freeze()  # collecting everything on exit would be a tenth of a short run
    return status


def _prepare_streams() -> None:
    # The null device takes the number of each closed stream, or the next file that we open would. Children don't
    # inherit it, so for them the stream stays closed.
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), mode, closefd=False))  # noqa: SIM115
    # UTF-8 whatever the locale, and buffered even under `python -u`, where a write may stop half way.
    sys.stdout = open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115


class _Given:
    """Arguments that were read without argparse. An argument that was not given is None."""

    def __init__(self, **given: object) -> None:
        self.__dict__.update(given)

    def __getattr__(self, name: str) -> None: ...


def _plain(words: list[str]) -> Any:
    """The arguments of the few forms that are run most often, or None. argparse would slow them."""
    match words:
        case ["run", "--", *_]:
            return _Given(subcommand="run", child=words[1:], keep=[], rewrite=False, exact=False)
        case ["reduce"] | ["reduce", _] if not "".join(words[1:]).startswith("-"):
            file = words[1] if words[1:] else None
            return _Given(subcommand="reduce", file=file, keep=[], rewrite=False, exact=False)
        case ["hook"] | ["hook", "--model", _]:
            return _Given(subcommand="hook", model="".join(words[2:]))
        case ["hook", "--failed"]:
            return _Given(subcommand="hook", failed=True)
    return None


def parser(first: list[str]) -> ArgumentParser:
    """The parser, with the options of only the command in `first`. Building all of them would slow every start."""
    from argparse import ArgumentParser, HelpFormatter
    from functools import partial

    layout = partial(HelpFormatter, width=80)  # to ask the terminal's width would import shutil on every start
    about = "Shrink tool output, keep the evidence, lose nothing."
    root = ArgumentParser(prog="extractor", description=about, formatter_class=layout)
    root.add_argument("--version", action="version", version=f"extractor {__version__}")
    commands = root.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name in [name for name in first if name in COMMANDS] or COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name], formatter_class=layout)
        if name in first:
            configure, _ = _loaded(name)
            configure(command)
    return root


def _loaded(name: str) -> tuple[Callable[[ArgumentParser], None], Callable[[Namespace], int]]:
    """Import a command, and return its `configure` and `run`."""
    match name:
        case "reduce":
            from extractor.cli.reduce import configure, run
        case "run":
            from extractor.cli.run import configure, run
        case "expand":
            from extractor.cli.expand import configure, run
        case "verify":
            from extractor.cli.verify import configure, run
        case "prompt":
            from extractor.cli.prompt import configure, run
        case "learn":
            from extractor.cli.learn import configure, run
        case "mcp":
            from extractor.cli.mcp import configure, run
        case "setup":
            from extractor.cli.setup import configure, run
        case "proxy":
            from extractor.cli.proxy import configure, run
        case "hook":
            from extractor.cli.hook import configure, run
        case "programs":
            from extractor.cli.programs import configure, run
        case "stats":
            from extractor.cli.stats import configure, run
        case "report":
            from extractor.cli.report import configure, run
        case _:
            from extractor.cli.cache import configure, run
    return configure, run
