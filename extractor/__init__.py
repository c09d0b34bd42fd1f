"""Shrink tool output for AI agents: keep the evidence, prove that it only deleted, lose nothing."""

from extractor.core.result import Result
from extractor.errors import ExtractorError, StoreError, UnknownHandle, UsageError
from extractor.reducer import Reducer
from extractor.shortcuts import aexpand, areduce, areduce_request, expand, reduce, reduce_request
from extractor.version import __version__ as __version__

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
