"""Finds the whole output that was saved on this machine when an agent truncated one."""

import os
import re
import sys
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import escape, glob

from extractor.agents import hosts
from extractor.core.limits import LARGEST_OUTPUT
from extractor.integrations import installation, user_hooks

_RECENT = 24 * 3600  # guess: seconds; a command that has just ended wrote its copy since then
_FAILED_ROOM = 10_000  # limit: the characters of a failed command's output that Claude Code passes on
_FAILED_KEPT = 900  # guess: seconds within which a failed command's output is sent to the model


def whole_copy(host: hosts.Host, text: str, tool: str) -> str | None:
    """The text with the saved copy in place of the agent's notice and preview; None if there is no copy to use.

    Any output could spell a notice. So the file must be a recent one in the agent's own folder, and hold the preview.
    """
    matches = (re.match(pattern, text) for pattern in host.saved)
    notice = next(filter(None, matches), None)
    if not notice or user_hooks.any_for(host, tool):  # no hook has seen the copy
        return None
    parts = notice.groupdict()
    # A preview may be cut within a character.
    previews = [parts[name].strip("\ufffd\n") for name in ("head", "tail") if name in parts]
    if not all(previews):
        return None
    copy = _saved_by_agent(host, parts["path"]) if "path" in parts else _take_failed(previews[0])
    if not copy or not all(preview in copy for preview in previews):
        return None
    return parts.get("header", "") + copy + text[notice.end() :]


def keep_failed() -> None:
    """Copies the file that is our stdout, which holds a failed command's output and which Claude Code will delete."""
    if not _FAILED_ROOM < os.fstat(1).st_size <= LARGEST_OUTPUT:
        return
    folder = installation.sandbox_store(create=True)
    if folder:
        import shutil

        _recent_failures()
        shutil.copyfile(_path_of_stdout(), os.path.join(folder, f"failed-{os.urandom(8).hex()}"))


def _saved_by_agent(host: hosts.Host, path: str) -> str | None:
    folder, pattern = host.copies
    prefix = os.path.realpath(folder.path) + os.sep
    path = os.path.realpath(path.replace("\0", ""))
    name = path.removeprefix(prefix).replace(os.sep, "/")
    if path.startswith(prefix) and fnmatchcase(name, pattern) and _age(path) < _RECENT:
        return read(path)
    return None


def _take_failed(head: str) -> str | None:
    """Removes the copies that hold this preview and returns their text; None if they differ, as either may be wrong."""
    found = set()
    for path in _recent_failures():
        text = read(path)
        if text and head in text:
            found.add(text)
            with suppress(OSError):
                os.remove(path)
    return found.pop() if len(found) == 1 else None


def _recent_failures() -> list[str]:
    """The paths of the copies that `keep_failed` made. Old ones are removed."""
    # Claude Code's sandbox gives commands a temporary folder within ours.
    inner = glob(os.path.join(escape(hosts.TEMPORARY.path), "claude*"))
    recent = []
    for folder in filter(None, map(installation.private_folder, [hosts.TEMPORARY.path, *inner])):
        for path in glob(os.path.join(escape(folder), "failed-*")):
            if _age(path) < _FAILED_KEPT:
                recent.append(path)
            else:
                with suppress(OSError):
                    os.remove(path)
    return recent


def _age(path: str) -> float:
    """Seconds since the file was written; infinite if it is gone."""
    try:
        return time.time() - os.path.getmtime(path)
    except OSError:
        return float("inf")


def read(path: str) -> str | None:
    """None if it is no file, can't be read, or is over the limit."""
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= LARGEST_OUTPUT:
            with open(path, encoding="utf-8", errors="replace", newline="") as file:
                return file.read()
    return None


def _path_of_stdout() -> str:
    if sys.platform == "darwin":  # where /dev/fd/1 can only be written, as the descriptor can
        import fcntl

        path = fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024))
        return os.fsdecode(path.rstrip(b"\0"))
    return "/dev/fd/1"
