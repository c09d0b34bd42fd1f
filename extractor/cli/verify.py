"""`extractor verify`: checks a result against its original."""

from argparse import ArgumentParser, Namespace

from extractor.cli.options import read
from extractor.errors import say
from extractor.markers.audit import audit
from extractor_verify import Rejected


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("original", metavar="ORIGINAL", help="the file with the original output")
    parser.add_argument("reduced", metavar="REDUCED", help="the file with the result, or - for standard input")


def run(arguments: Namespace) -> int:
    try:
        audit(read(arguments.original), read(arguments.reduced))
    except Rejected as error:
        say(f"not a faithful deletion: {error}")
        return 1
    say("a faithful deletion")
    return 0
