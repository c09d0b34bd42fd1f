"""`extractor reduce`: a file or standard input, reduced."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from extractor.cli import options
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.errors import say

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="the output to reduce (default: standard input)")
    options.add_reduction(parser)


def run(arguments: Namespace) -> int:
    reduction = options.Reduction(arguments)
    data = options.read(arguments.file, may_go_on=True)
    if len(data) <= LARGEST_OUTPUT:
        reduction.show(reduction.reduce(data))
        return 0
    say(f"unchanged: {TOO_LARGE}")
    while data:
        sys.stdout.buffer.write(data)
        data = sys.stdin.buffer.read(2**20)
    return 0
