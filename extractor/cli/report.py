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
    add = parser.add_argument
    add("handle", metavar="HANDLE", nargs="?", help="show this output alone (default: the latest ones)")
    add("-o", "--output", metavar="FILE", default="extractor-report.html", help="- for stdout (default: %(default)s)")


def run(arguments: Namespace) -> int:
    store = open_store()
    html = page.render(store, list(ledger.events(store)), arguments.handle)
    if arguments.output == "-":
        sys.stdout.buffer.write(html)
        return 0
    path = os.path.abspath(arguments.output)
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError(f"can't write {path}: it is not a plain file")
    try:  # by a new file, as an old one may be readable by others, or open in their hands
        with TemporaryDirectory(prefix=".extractor-report-", dir=os.path.dirname(path)) as folder:
            (draft := Path(folder, "page")).touch(0o600)
            draft.write_bytes(html)
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    sys.stdout.buffer.write(os.fsencode(path) + b"\n")
    return 0
