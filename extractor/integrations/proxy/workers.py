"""Keeps work off the event loop: an ordinary request in a thread, a large one in another process.

A thread is not enough for a large one, as parsing and reducing it would hold the interpreter's lock.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from extractor.excerpt import Question
from extractor.filters.threads import in_thread
from extractor.integrations.proxy.rewriter import Rewrite, Rewriter, Task
from extractor.integrations.proxy.settings import Settings

LARGE = 2 * 2**20  # guess: bytes of a request that would hold the interpreter's lock too long
_MOST_WAITING = 32  # limit: worker processes, when each may be waiting for the model
R = TypeVar("R")
_rewriter: Rewriter  # in the worker process


class Workers:
    def __init__(self, settings: Settings) -> None:
        self.local = Rewriter(settings)
        self._settings = settings
        # A worker serves one request at a time. Another is started only when all are busy.
        self._most_workers = _MOST_WAITING if settings.model else 1
        self._pool: ProcessPoolExecutor | None = None

    async def rewrite(self, task: Task) -> Rewrite:
        if len(task.body) > LARGE:
            try:
                rewrite = await self._in_worker(Rewriter.rewrite, task)
            except BrokenExecutor:
                return Rewrite(failure="the worker process died")
            # A conversation that outgrows LARGE while the store is down is remembered only by this process.
            if rewrite.body is not None or await in_thread(self.local.reaches_store):
                return rewrite
        return await in_thread(self.local.rewrite, task)

    async def expand(self, namespace: str, handle: str, question: Question) -> bytes:
        if question == Question(question.lines):
            return await in_thread(self.local.expand, namespace, handle, question)
        return await self._in_worker(Rewriter.expand, namespace, handle, question)

    def close(self) -> None:
        for worker in multiprocessing.active_children():
            worker.terminate()  # its caller is gone, and the store survives a kill
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def _in_worker(self, method: Callable[..., R], *arguments: Any) -> R:
        """The result of a Rewriter's method in a worker. It is tried twice, as the worker may have been killed."""
        spawn = multiprocessing.get_context("spawn")  # a forked child would inherit sockets and a sandbox that hangs
        for _ in range(2):
            if not self._pool:
                self._pool = ProcessPoolExecutor(self._most_workers, spawn, _start, (self._settings,))
            pool = self._pool
            try:
                return await asyncio.wrap_future(pool.submit(_call, method, arguments))
            except BrokenExecutor:
                if self._pool is pool:
                    self._pool = None
        raise BrokenExecutor


def _start(settings: Settings) -> None:
    """The worker ignores a Ctrl-C that is meant for the agent, and ends with the proxy, however that ends."""
    global _rewriter
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(10)  # one large output gives way to everybody else's streams
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _rewriter = Rewriter(settings)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _call(method: Callable[..., R], arguments: tuple[Any, ...]) -> R:
    return method(_rewriter, *arguments)
