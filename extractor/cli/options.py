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

_ORDINARY = ("under the trigger", "the agent asked", "within the budget", "already reduced", "EXTRACTOR_OFF")


def add_question(parser: ArgumentParser) -> None:
    parser.add_argument("--goal", metavar="TEXT", help="what the reader wants to know")
    parser.add_argument("--command", metavar="TEXT", help="what produced the output")
    parser.add_argument("--budget", metavar="N", type=int, help="most tokens to return, markers included")
    parser.add_argument("--rewrite", action="store_true", help="let a filter return unproved text that is no deletion")


def add_reduction(parser: ArgumentParser) -> None:
    add_question(parser)
    parser.add_argument("--keep", metavar="PATTERN", action="append", default=[], help="always keep matching lines")
    parser.add_argument("--model", metavar="PROVIDER:NAME", help="have this model write a filter")
    parser.add_argument("--program", metavar="FILE", help="run this filter, or a model's reply that holds one")
    parser.add_argument("--no-markers", action="store_true", help="print only the kept bytes")
    parser.add_argument("--no-store", action="store_true", help="store nothing; what is cut can't be expanded")
    parser.add_argument("--json", action="store_true", help="print the result's fields")
    parser.add_argument("--exact", action="store_true", help="report exact token counts (downloads a vocabulary once)")


def options_of(arguments: Namespace) -> Options:
    return Options(
        arguments.goal or "", calls.parse_command(arguments.command or ""), arguments.budget, rewrite=arguments.rewrite
    )


def read(path: str | None, may_go_on: bool = False) -> bytes:
    """A file or standard input, refused if it is over the limit. `may_go_on` allows the start of a longer input."""
    if path is None or path == "-":
        if sys.stdin.isatty():
            say("reading from the terminal; end with Ctrl-D")
        if len(data := sys.stdin.buffer.read(LARGEST_OUTPUT + 1)) > LARGEST_OUTPUT and not may_go_on:
            raise UsageError(TOO_LARGE)
        return data
    try:
        with open(path, "rb") as file:  # a pipe has no size until it is read
            if os.path.getsize(path) <= LARGEST_OUTPUT and len(data := file.read(LARGEST_OUTPUT + 1)) <= LARGEST_OUTPUT:
                return data
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    raise UsageError(f"{path}: {TOO_LARGE}")


class Reduction:
    """The options, checked before any input is read or any command is run."""

    def __init__(self, arguments: Namespace) -> None:
        program = read(arguments.program).decode("utf-8-sig", "replace") if arguments.program else None
        keep, markers = tuple(arguments.keep), not arguments.no_markers
        self.options = options_of(arguments)._replace(keep=keep, program=program, markers=markers)
        self.arguments = arguments
        self.reducer = Reducer(False if arguments.no_store else None, "" if program else arguments.model)
        self.options.validate(self.reducer.model)

    def reduce(self, data: bytes) -> Result[bytes]:
        if is_waiting := self.reducer.model and sys.stderr.isatty():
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
            before, after, about = result.tokens_before, result.tokens_after, "" if self.arguments.exact else "about "
            origin = f"{result.writer}{', cached' * result.cached}"
            say(f"{about}{before:,} -> {after:,} tokens, {1 - after / before:.1%} saved ({origin})")
        if result.reason and (sys.stderr.isatty() or not result.reason.startswith(_ORDINARY)):
            say(result.reason if result.writer else f"unchanged: {result.reason}")
