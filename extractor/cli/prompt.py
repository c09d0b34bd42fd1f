import sys
from argparse import ArgumentParser, Namespace

from extractor import pipeline
from extractor.cli.options import add_question, options_of, read
from extractor.filters import prompt


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    add_question(parser)


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
    options.validate(model="any")
    sys.stdout.buffer.write(prompt.build([pipeline.judge(read(arguments.file), options)]).encode(errors="replace"))
    return 0
