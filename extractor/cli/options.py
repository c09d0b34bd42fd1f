"""What `reduce`, `run` and `prompt` share: their options, reading files, and showing a result."""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING

from extractor.agents import calls
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.core.options import Options
from extractor.core.result import Result
from extractor.errors import UsageError, say
from extractor.reducer import Reducer

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

MODELS = "anthropic:NAME, openai:NAME, claude or codex. The last two use your installed Claude Code or Codex"
_ORDINARY = ("under the trigger", "the agent asked", "within the budget", "already reduced", "EXTRACTOR_OFF")


def add_question(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--goal", metavar="TEXT", help='what the reader wants to know, such as "why did it fail?"')
    add("--command", metavar="TEXT", help="treat the output as if this command had printed it")
    add("--budget", metavar="N", type=int, help="return at most N tokens, markers included")
    add(
        "--rewrite",
        action="store_true",
        help="let a filter add or change text, and skip the proof that it only deleted",
    )


def add_reduction(parser: ArgumentParser) -> None:
    add_question(parser)
    add = parser.add_argument
    add("--keep", metavar="RE", action="append", default=[], help="always keep the lines that match this regex")
    add("--model", help=f"have a model write the filter: {MODELS}")
    add("--program", metavar="FILE", help="run the filter in this file, which holds Python or a model's whole reply")
    add("--no-markers", action="store_true", help="print only the kept text, without the markers that show the cuts")
    add("--no-store", action="store_true", help="don't store the original, so what is cut can't be expanded")
    add("--json", action="store_true", help="print the result and its details as JSON")
    add("--exact", action="store_true", help="count tokens exactly with tiktoken, which downloads a vocabulary once")


def options_of(arguments: Namespace) -> Options:
    call = calls.parse_command(arguments.command or "")
    return Options(arguments.goal or "", call, arguments.budget, rewrite=bool(arguments.rewrite))


def read(path: str | None, may_go_on: bool = False) -> bytes:
    """The bytes of a file or of standard input.

    Input over the size limit is an error. With `may_go_on`, the start of standard input is returned instead.
    """
    if path is None or path == "-":
        if sys.stdin.isatty():
            say("reading from the terminal; end with Ctrl-D")
        data = sys.stdin.buffer.read(LARGEST_OUTPUT + 1)
        if len(data) > LARGEST_OUTPUT and not may_go_on:
            raise UsageError(TOO_LARGE)
        return data
    try:
        if os.path.getsize(path) <= LARGEST_OUTPUT:
            with open(path, "rb") as file:
                data = file.read(LARGEST_OUTPUT + 1)
            if len(data) <= LARGEST_OUTPUT:  # a pipe has no size until it is read
                return data
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    raise UsageError(f"{path}: {TOO_LARGE}")


class Reduction:
    """The options, checked before any input is read or any command is run."""

    def __init__(self, arguments: Namespace) -> None:
        program = read(arguments.program).decode("utf-8-sig", "replace") if arguments.program else None
        question = options_of(arguments)
        self.options = question._replace(keep=tuple(arguments.keep), program=program, markers=not arguments.no_markers)
        self.arguments = arguments
        self.reducer = Reducer(False if arguments.no_store else None, "" if program else arguments.model)
        self.options.validate(self.reducer.model)

    def reduce(self, data: bytes) -> Result[bytes]:
        is_waiting = self.reducer.model and sys.stderr.isatty()
        if is_waiting:
            print(f"extractor: waiting for a filter from {self.reducer.model} ...", end="\r", file=sys.stderr)
        result = self.reducer.reduce_with(data, self.options)
        if is_waiting:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
        if not self.arguments.exact:
            return result
        from extractor.core.tokens import exact

        try:
            return result._replace(tokens_before=exact(data), tokens_after=exact(result.text))
        except OSError as error:
            say(f"the counts are estimates, as tiktoken's vocabulary can't be had: {type(error).__name__}")
            self.arguments.exact = False
            return result

    def show(self, result: Result[bytes]) -> None:
        text = result.text
        if self.arguments.json:
            fields = result._asdict() | {"text": text.decode(errors="surrogateescape"), "exact": self.arguments.exact}
            text = json.dumps(fields).encode() + b"\n"
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()
        if result.writer and (sys.stderr.isatty() or self.arguments.exact):
            about = "" if self.arguments.exact else "about "
            sizes = f"{result.tokens_before:,} -> {result.tokens_after:,} tokens"
            saved = 1 - result.tokens_after / result.tokens_before
            origin = f"{result.writer}, cached" if result.cached else result.writer
            say(f"{about}{sizes}, {saved:.1%} saved ({origin})")
        if result.reason and (sys.stderr.isatty() or not result.reason.startswith(_ORDINARY)):
            say(result.reason if result.writer else f"unchanged: {result.reason}")
