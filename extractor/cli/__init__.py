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
    "reduce": "reduce a file or standard input",
    "run": "run a command once, reduce its output and exit with its status",
    "expand": "print an original: all of it, some lines or the matches of a pattern",
    "verify": "check that one file is a faithful deletion of another",
    "prompt": "print exactly what a model would be sent",
    "learn": "have one filter written for a format, from several outputs",
    "mcp": "serve expand and reduce as MCP tools, or reduce the results of another MCP server",
    "setup": "have an agent reduce its outputs from now on, with no proxy",
    "proxy": "reduce the tool results in requests to Anthropic, OpenAI and Gemini",
    "hook": "reduce tool output as an agent's hook",
    "programs": "list, show, pin, disable or remove filters",
    "stats": "show what was saved, or what would be",
    "report": "write an HTML page of what was kept and cut",
    "cache": "describe or clear the store",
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
    """Arguments with no parser: those that are not given are None."""

    def __init__(self, **given: object) -> None:
        self.__dict__.update(given)

    def __getattr__(self, name: str) -> None: ...


def _plain(words: list[str]) -> Any:
    """The arguments of the forms that stand before every command of an agent. argparse would be a sixth of those."""
    match words:
        case ["run", "--", *_]:
            return _Given(subcommand="run", child=words[1:], keep=[], rewrite=False, exact=False)
        case ["hook"] | ["hook", "--model", _]:
            return _Given(subcommand="hook", model="".join(words[2:]))
        case ["hook", "--failed"]:
            return _Given(subcommand="hook", failed=True)
    return None


def parser(first: list[str]) -> ArgumentParser:
    """Knows only the command in `first`, if that is one, since building all of them slows every start."""
    from argparse import ArgumentParser

    root = ArgumentParser(prog="extractor", description="Shrink tool output, keep the evidence, lose nothing.")
    root.add_argument("--version", action="version", version=f"extractor {__version__}")
    commands = root.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name in [name for name in first if name in COMMANDS] or COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if name in first:
            configure, _ = _loaded(name)
            configure(command)
    return root


def _loaded(name: str) -> tuple[Callable[[ArgumentParser], None], Callable[[Namespace], int]]:
    """A command's two functions."""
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
