"""The filters that come with extractor. Each NAME.txt is a model's code, unedited; index.json has what chooses it.

Every large output is looked up here, so this loads nothing heavy and reads a filter only when it fits.
"""

import json
import os
from contextlib import suppress
from functools import cache

from extractor.core.options import Options
from extractor.errors import StoreError
from extractor.filters import entry
from extractor.store import Store

FOLDER = os.path.dirname(__file__)
_LARGEST = 1 << 18  # guess, in bytes: a larger output needs a selection whatever a filter drops
_DISABLED = "disabled-filter:"


@cache
def index() -> dict[str, dict[str, list[str]]]:
    """The `programs` and `signs` of each filter."""
    with open(os.path.join(FOLDER, "index.json"), "rb") as file:
        return dict(json.load(file))


@cache
def load(name: str) -> entry.Entry:
    return entry.read(os.path.join(FOLDER, f"{name}.txt"))._replace(name=name, state="shipped")


def may_serve(text: bytes, options: Options) -> bool:
    """Only the output of a run: never a file's text, and not when a goal asks for something else."""
    call = options.call
    return len(text) <= _LARGEST and call.purpose == "run" and not (call.reads or options.goal or options.rewrite)


def fitting(text: bytes, options: Options, store: Store) -> list[str]:
    """The names of the enabled filters that an output has signs of, the likeliest first. The command is a hint."""
    if not may_serve(text, options):
        return []
    ends, call = entry.ends_of(text), options.call
    scores = {
        name: (not set(about["programs"]).isdisjoint(call.programs), entry.signs_in(ends, about["signs"]))
        for name, about in index().items()
    }
    names = sorted((name for name in scores if scores[name][1]), key=scores.__getitem__, reverse=True)
    return [name for name in names if not is_disabled(store, name)]


def prepare(data: bytes, options: Options, store: Store) -> None:
    """Have the sandbox start while the caller goes on, if a filter is likely to run."""
    if options.program is not None or fitting(data, options, store):
        import extractor_sandbox

        extractor_sandbox.start()


def is_disabled(store: Store, name: str) -> bool:
    with suppress(StoreError):
        return bool(store.get(_DISABLED + name))
    return False


def set_disabled(store: Store, name: str, disabled: bool) -> None:
    store.put(_DISABLED + name, b"yes" * disabled, lasting=True)
