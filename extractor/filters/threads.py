"""Runs blocking work for async code, in such a way that a call which waits for a model holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

R = TypeVar("R")

# The loop that awaits the work in this thread. An application's async client must be used on that loop.
AWAITING_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("awaiting_loop", default=None)
# asyncio's own pool has only a few threads. This one starts another whenever all are busy.
_THREADS = ThreadPoolExecutor(max_workers=100_000, thread_name_prefix="extractor")


async def in_thread(function: Callable[..., R], /, *arguments: Any, **named: Any) -> R:
    """Like `asyncio.to_thread`, but the call never queues behind others."""
    loop = asyncio.get_running_loop()
    context = copy_context()
    context.run(AWAITING_LOOP.set, loop)
    return await loop.run_in_executor(_THREADS, context.run, partial(function, *arguments, **named))
