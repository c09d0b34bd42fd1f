"""The filters that come with extractor. Each NAME.txt is a model's code, unedited; index.json has what chooses it.

Every large output is looked up here, so this loads nothing heavy and reads a filter only when it fits.
"""

import json
import os
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain

from ahocorasick_rs import AhoCorasick, Implementation

from extractor.core.options import Options
from extractor.errors import StoreError
from extractor.filters import entry
from extractor.store import Store

Index = dict[str, dict[str, list[str]]]  # the `programs` and `signs` of each filter

FOLDER = os.path.dirname(__file__)
_LARGEST = 1 << 18  # guess, in bytes: a larger output needs a selection whatever a filter drops
_DISABLED = "disabled-filter:"


@cache
def index() -> Index:
    with open(os.path.join(FOLDER, "index.json"), "rb") as file:
        return dict(json.load(file))


@cache
def load(name: str) -> entry.Entry:
    return entry.read(os.path.join(FOLDER, f"{name}.txt"))._replace(name=name, state="shipped")


def chosen(known: Index, text: bytes, options: Options, looks_like_file: bool) -> list[str]:
    """The filters that an output has signs of, the likeliest first. None serves a file's text, or a goal.

    The command is a hint. It has to name the tool only where the output could be a file, as that may quote a sign.
    """
    call = options.call
    if len(text) > _LARGEST or call.purpose != "run" or call.reads or options.goal or options.rewrite:
        return []
    searcher = _searcher(tuple(chain.from_iterable(about["signs"] for about in known.values())))
    found, scores = set(searcher.find_matches_as_strings(entry.ends_of(text), overlapping=True)), {}
    for name, about in known.items():
        if not found.isdisjoint(about["signs"]) and (signs := entry.signs_in(found, about["signs"])):
            is_named = not set(about["programs"]).isdisjoint(call.programs)
            if is_named or not looks_like_file:
                scores[name] = is_named, signs
    return sorted(scores, key=scores.__getitem__, reverse=True)


@lru_cache(1)
def _searcher(signs: tuple[str, ...]) -> AhoCorasick:
    """One scan finds the signs of all filters. This sort of automaton is quick to build."""
    return AhoCorasick(set(signs) - {""}, implementation=Implementation.ContiguousNFA)


def fitting(text: bytes, options: Options, store: Store, looks_like_file: bool = False) -> list[entry.Entry]:
    return [load(name) for name in chosen(index(), text, options, looks_like_file) if not is_disabled(store, name)]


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
