"""The filters that come with extractor. Each NAME.txt is a model's code, unedited.

index.json lists each filter's PROGRAMS (its tool's executables) and SIGNS (strings that only this tool prints).

Every large output is looked up here, and a filter's run may cost the start of a sandbox. So the choice reads only the
call and the two ends of the output, and a filter is loaded only when it is chosen.
"""

import json
import os
from contextlib import suppress
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from extractor.core.options import Options
from extractor.errors import StoreError
from extractor.filters import entry
from extractor.store import Store

Index = dict[str, dict[str, list[str]]]  # the `programs` and `signs` of each filter

FOLDER = os.path.dirname(__file__)
_SMALLEST = 2000  # guess, in bytes: of a smaller output no filter saves enough to pay for its run
_LARGEST = 1 << 18  # guess, in bytes: a larger output needs a selection whatever a filter drops
_LARGEST_UNNAMED = 1 << 15  # guess, in bytes: a larger output with no known tool is most likely a log of many tools
_CLEAR_SIGNS = 2  # guess: so many signs identify a tool that the call does not name
_DISABLED = "disabled-filter:"


@cache
def index() -> Index:
    with open(os.path.join(FOLDER, "index.json"), "rb") as file:
        return dict(json.load(file))


@cache
def load(name: str) -> entry.Entry:
    return entry.read(os.path.join(FOLDER, f"{name}.txt"))._replace(name=name, state="shipped")


def chosen(known: Index, text: bytes, options: Options) -> list[str]:
    """The names of the filters to run, the likeliest first.

    If the command is one of a filter's PROGRAMS, the output needs one of the filter's SIGNS. Otherwise it needs two.
    """
    call = options.call
    if not _SMALLEST <= len(text) <= _LARGEST or call.purpose != "run" or call.reads or options.rewrite:
        return []
    programs = set(call.programs)
    named = {name for name, about in known.items() if not programs.isdisjoint(about["programs"])}
    candidates = known if len(text) <= _LARGEST_UNNAMED else named
    if not candidates:
        return []
    searcher = _searcher(tuple(sign for about in known.values() for sign in about["signs"]))
    found = set(searcher.find_matches_as_strings(entry.ends_of(text), overlapping=True))
    scores = {}
    for name in candidates if found else ():
        signs = entry.signs_in(found, known[name]["signs"])
        if signs >= _CLEAR_SIGNS or (signs and name in named):
            scores[name] = name in named, signs, name
    return sorted(scores, key=scores.__getitem__, reverse=True)


@lru_cache(1)
def _searcher(signs: tuple[str, ...]) -> AhoCorasick:
    """Finds the signs of all filters in one scan. This sort of automaton is quick to build."""
    return AhoCorasick(set(signs) - {""}, implementation=Implementation.ContiguousNFA)


def fitting(text: bytes, options: Options, store: Store) -> list[entry.Entry]:
    """The chosen filters that the user has not disabled."""
    return [load(name) for name in chosen(index(), text, options) if not is_disabled(store, name)]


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
    store.put(_DISABLED + name, b"yes" if disabled else b"", lasting=True)
