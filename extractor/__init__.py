"""Shrink tool output for AI agents: keep the evidence, prove that it only deleted, lose nothing."""

from extractor.errors import ExtractorError, StoreError, UnknownHandle, UsageError
from extractor.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from extractor.core.result import Result
    from extractor.reducer import Reducer
    from extractor.shortcuts import aexpand, areduce, areduce_request, expand, reduce, reduce_request

__all__ = [
    "ExtractorError",
    "Reducer",
    "Result",
    "StoreError",
    "UnknownHandle",
    "UsageError",
    "aexpand",
    "areduce",
    "areduce_request",
    "expand",
    "reduce",
    "reduce_request",
]


def __getattr__(name: str) -> object:
    """Loads the reducer on first use, so that a command which needs none starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'extractor' has no attribute {name!r}")
    from extractor import shortcuts
    from extractor.core.result import Result

    globals()[name] = Result if name == "Result" else getattr(shortcuts, name)
    return globals()[name]
