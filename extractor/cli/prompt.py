import sys
from argparse import ArgumentParser, Namespace

from extractor import pipeline
from extractor.cli.options import add_question, options_of, read
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.errors import UsageError
from extractor.filters import prompt


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    add_question(parser)


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
    options.validate(model="any")
    data = read(arguments.file)
    if len(data) > LARGEST_OUTPUT:
        raise UsageError(TOO_LARGE)
    sys.stdout.buffer.write(prompt.build([pipeline.judge(data, options)]).encode(errors="replace"))
    return 0
