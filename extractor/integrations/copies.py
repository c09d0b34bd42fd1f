"""Finds the whole output that an agent on this machine saved when it truncated one."""

import os
import re
import time
from contextlib import suppress
from fnmatch import fnmatchcase

from extractor.agents import hosts
from extractor.core.limits import LARGEST_OUTPUT

_RECENT = 24 * 3600  # guess: seconds; a command that has just ended wrote its copy since then
_COMPARED = 200  # guess: characters from the end of the preview, which an unfinished copy lacks


def whole_copy(host: hosts.Host, text: str) -> str | None:
    """The text with the copy in place of the agent's notice and preview; None if there is no such copy.

    Any output could spell a notice. So the file must be a recent one in the agent's own folder, and hold the preview.
    """
    if not host.saved or not (notice := re.match(host.saved, text)):
        return None
    variable, default, within = host.copies
    folder = os.path.realpath(hosts.folder(variable, default))
    path, shown = os.path.realpath(notice["path"].replace("\0", "")), notice["shown"]
    if not path.startswith(folder + os.sep) or not fnmatchcase(path[len(folder) + 1 :].replace(os.sep, "/"), within):
        return None
    copy = read(path) if os.path.isfile(path) and time.time() - os.path.getmtime(path) < _RECENT else None
    sample = shown[-_COMPARED:].rstrip("\ufffd")  # it may be cut within a character
    return copy + text[notice.end() :] if copy and sample.strip() and sample in copy else None


def read(path: str) -> str | None:
    """None if it is no file, can't be read, or is over the limit."""
    if os.path.isfile(path) and os.path.getsize(path) <= LARGEST_OUTPUT:
        with suppress(OSError), open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    return None
