"""`extractor report`: writes the page to a file that its owner alone can read."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from extractor.errors import UsageError
from extractor.reports import page
from extractor.store import ledger, open_store


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The page holds your tools' original output, with any secrets in it. Only you can read the file."
    parser.add_argument(
        "handle",
        metavar="HANDLE",
        nargs="?",
        help="show only the output with this handle (default: the latest outputs, and the totals)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        default="extractor-report.html",
        help="the file to write, or - for standard output (default: %(default)s)",
    )


def run(arguments: Namespace) -> int:
    store = open_store()
    html = page.render(store, list(ledger.events(store)), arguments.handle)
    if arguments.output == "-":
        sys.stdout.buffer.write(html)
        return 0
    path = os.path.abspath(arguments.output)
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError(f"can't write {path}: it is not a plain file")
    try:  # a new file replaces the old one, which others may be able to read or may have open
        with TemporaryDirectory(prefix=".extractor-report-", dir=os.path.dirname(path)) as folder:
            draft = Path(folder, "page")
            draft.touch(0o600)
            draft.write_bytes(html)
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    sys.stdout.buffer.write(os.fsencode(path) + b"\n")
    return 0
