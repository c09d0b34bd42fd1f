"""`extractor expand`: prints an original, or the part of it that is asked for."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from extractor.cli.options import read
from extractor.errors import StoreError, UnknownHandle, say
from extractor.excerpt import Question
from extractor.integrations.installation import sandbox_store
from extractor.reducer import Reducer

_FILTERS = """\
A filter is Python that runs in a sandbox. It may import re, json, csv, collections and datetime. It can't open files
or print. It reads the whole output as INPUT (text) or LINES (a list), and sets OUTPUT. Put it in single quotes.

To see lines, set OUTPUT to their indexes. grep(RE) returns the indexes of the lines that match.
  --filter 'OUTPUT = [i for i in grep(r"took \\d+ ms") if int(LINES[i].split()[-2]) > 900]'

To see JSON records, set OUTPUT to parts of the parsed document, in their order.
  --filter 'OUTPUT = [r for r in json.loads(INPUT)["items"] if r["size"] > 9]'

To compute a count, a total or a ranking, add --rewrite. OUTPUT may then be any value.
  --rewrite --filter 'OUTPUT = sum(json.loads(l)["level"] == "warn" for l in LINES)'
  --rewrite --filter 'import csv; OUTPUT = sum(float(r["cost"]) for r in csv.DictReader(LINES) if r["team"] == "a")'
"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = _FILTERS
    parser.formatter_class = RawDescriptionHelpFormatter
    add = parser.add_argument
    add("handle", metavar="HANDLE", help="the ID in the result's closing marker, such as x670889106558129766")
    add("--lines", metavar="A-B,C-D", help="print these lines, counted from 1: 7, or 10-20, or 300- (to the end)")
    add(
        "--grep",
        metavar="RE",
        help="print the lines that match this regex, with their numbers; in JSON, the matching records",
    )
    add("-C", "--context", metavar="N", type=int, help="with --grep: add N lines before and after each match")
    add("--goal", metavar="TEXT", help="print the parts that best match these words")
    add("--filter", metavar="CODE", help="print what this filter keeps; - reads the code from standard input")
    add(
        "--rewrite",
        action="store_true",
        help="let the filter compute any value, and skip the proof that it only deleted",
    )
    add("--budget", metavar="N", type=int, help="print at most N tokens")


def run(arguments: Namespace) -> int:
    if arguments.filter == "-":
        arguments.filter = read("-").decode("utf-8-sig", "replace")
    question = {name: getattr(arguments, name) for name in Question._fields}
    try:
        part = Reducer(model="", programs="").expand(arguments.handle, **question)
    except (UnknownHandle, StoreError) as error:  # it may have been reduced where this store could not be written
        if not (folder := sandbox_store()):
            raise
        try:
            part = Reducer(folder, "", programs="").expand(arguments.handle, **question)
        except (UnknownHandle, StoreError):
            raise error from None
    sys.stdout.buffer.write(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
    if not part:
        say("no line matches")
    return 0
