"""Errors that reach callers, split by whose fault they are, and how the user is told."""

import os
import sys


class ExtractorError(Exception):
    """Base of every error raised on purpose."""


class UsageError(ExtractorError, ValueError):
    """The caller asked for something that can't be done: a bad option, or an output past the size limit."""


class UnknownHandle(ExtractorError, LookupError):
    """The store holds no original that this caller may read under that handle."""


class StoreError(ExtractorError):
    """The store can't be read or written."""


def say(message: str) -> None:
    """Tells the user, on stderr."""
    print(f"extractor: {message}", file=sys.stderr, flush=True)


def drop_stdout() -> None:
    """Discards what could not be written, or Python would try to flush it again on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
