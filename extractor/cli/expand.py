import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from extractor.cli.options import read
from extractor.errors import StoreError, UnknownHandle, say
from extractor.excerpt import Question
from extractor.integrations.installation import sandbox_store
from extractor.reducer import Reducer

_FILTERS = """\
A filter is sandboxed Python (re, json, csv, collections, datetime; no files, no print). It reads the whole output as
INPUT or LINES, and sets OUTPUT. Put it in single quotes, with double quotes inside; it may have several lines.
To see lines or records, set OUTPUT to indexes into LINES, or to parts of the parsed JSON in their order. The answer
is proved to be a quotation, and its last marker counts the lines kept. grep(RE) gives the indexes of matching lines.
  --filter 'OUTPUT = [i for i in grep(r"took \\d+ ms") if int(LINES[i].split()[-2]) > 900]'
  --filter 'OUTPUT = [r for r in json.loads(INPUT)["items"] if r["size"] > 9]'
For how many, a total, the top few or anything else computed, add --rewrite. OUTPUT may then be any value.
  --rewrite --filter 'OUTPUT = sum(json.loads(l)["level"] == "warn" for l in LINES)'
  --rewrite --filter 'import csv; OUTPUT = sum(float(r["cost"]) for r in csv.DictReader(LINES) if r["team"] == "a")'
"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _FILTERS, RawDescriptionHelpFormatter
    parser.add_argument("handle", metavar="HANDLE", help="from a result's closing marker")
    parser.add_argument("--lines", metavar="A-B,C-D", help="these lines, counted from 1; also N or A-")
    parser.add_argument("--grep", metavar="RE", help="matching lines with their numbers; in JSON, records")
    parser.add_argument("-C", "--context", metavar="N", type=int, help="lines around each match")
    parser.add_argument("--goal", metavar="TEXT", help="what bears on these words")
    parser.add_argument("--filter", metavar="CODE", help="what this code keeps; - reads it from standard input")
    parser.add_argument("--rewrite", action="store_true", help="let the filter compute its answer, unproved")
    parser.add_argument("--budget", metavar="N", type=int, help="most tokens to return")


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
