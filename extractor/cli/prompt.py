import sys
from argparse import ArgumentParser, Namespace

from extractor import pipeline
from extractor.cli.options import add_question, options_of, read
from extractor.filters import prompt


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="the output to ask about; by default, standard input")
    add_question(parser)


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
    options.validate(model="any")
    job = pipeline.judge(read(arguments.file), options)
    sys.stdout.buffer.write(prompt.for_output(job).encode(errors="replace"))
    return 0
