"""The module-level calls: the methods of a Reducer that follows the environment's settings."""

import os
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

from extractor.reducer import Reducer

P = ParamSpec("P")
R = TypeVar("R")


def default_reducer() -> Reducer:
    return _reducer_for(*map(os.environ.get, ("EXTRACTOR_STORE", "EXTRACTOR_MODEL", "EXTRACTOR_PROGRAMS")))


@lru_cache(maxsize=4)
def _reducer_for(*_settings: str | None) -> Reducer:
    return Reducer()


def _on_default(method: Callable[Concatenate[Reducer, P], R]) -> Callable[P, R]:
    @wraps(method)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        return method(default_reducer(), *arguments, **named)

    call.__wrapped__ = method.__get__(Reducer)  # so that help() shows no `self`
    return call


reduce = _on_default(Reducer.reduce)
expand = _on_default(Reducer.expand)
reduce_request = _on_default(Reducer.reduce_request)
areduce = _on_default(Reducer.areduce)
aexpand = _on_default(Reducer.aexpand)
areduce_request = _on_default(Reducer.areduce_request)
