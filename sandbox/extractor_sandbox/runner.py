"""The caller's side: runs each job in a worker process, and kills one that passes its time limit.

Monty is never loaded here. A process that has used Monty hangs after a fork, and gateways fork. Also, only a kill can
stop the parsing of a hostile filter or pattern.
"""

import atexit
import contextlib
import marshal
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import IO, cast

from extractor_sandbox.job import LONGEST_PROGRAM, Failed, Job, Kept

_START_SECONDS = 20.0  # limit
_GRACE_SECONDS = 1.0  # guess: past its time limit, for a worker to stop by itself
_LARGE = 16 << 20  # guess: Monty does not give memory back, so a worker is not kept after a text of this size


def run(program: str, text: bytes, goal: str = "", seconds: float | None = None) -> Kept:
    """The filter's OUTPUT, given INPUT and GOAL. Raises Failed. Safe from threads and after a fork.

    It may take 2 s plus 1 s per 10 MB, unless `seconds` says otherwise.
    """
    if len(program) > LONGEST_PROGRAM:
        raise Failed("syntax", f"it is longer than {LONGEST_PROGRAM:,} characters")
    if seconds is None:
        seconds = 2 + len(text) / 1e7
    return _pool.run(Job(program, text, goal, seconds))


def start() -> None:
    """Have a worker start, without waiting for it, so that a later `run` finds it ready."""
    if not _pool.idle:
        with contextlib.suppress(OSError):  # `run` will say so
            _pool.idle.append(_Worker())


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "extractor_sandbox.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # so that one signal ends it and Monty's own process
        )
        self.jobs = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.killed = False

    def run(self, job: Job) -> Kept | Failed:
        try:
            with self._killed_after(_START_SECONDS):  # a slow start is not the filter's fault
                marshal.dump(tuple(job), self.jobs)
                self.jobs.flush()
                marshal.load(self.replies)
            with self._killed_after(job.seconds + _GRACE_SECONDS):
                fault, value = marshal.load(self.replies)
        except (OSError, EOFError, ValueError):
            raise Failed.out_of_time(job) if self.killed else Failed("crash", "the sandbox crashed") from None
        return Failed(fault, value) if fault else cast(Kept, value)

    @contextlib.contextmanager
    def _killed_after(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self._kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _kill(self) -> None:
        self.killed = True
        if sys.platform == "win32":
            self.process.kill()
        elif self.process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self._kill()
        self.process.wait()
        self.drop_pipes()

    def drop_pipes(self) -> None:
        for pipe in self.jobs, self.replies:
            with contextlib.suppress(OSError):
                pipe.close()


class _Pool:
    def __init__(self) -> None:
        self.idle: list[_Worker] = []
        self.places = threading.Semaphore(max(2, os.cpu_count() or 1))

    def run(self, job: Job) -> Kept:
        with self.places:
            worker = self._take()
            try:
                result = worker.run(job)
            except BaseException:
                worker.close()
                raise
            if len(job.text) >= _LARGE or (isinstance(result, Failed) and result.fault == "memory"):
                worker.close()
            else:
                self.idle.append(worker)
        if isinstance(result, Failed):
            raise result
        return result

    def _take(self) -> _Worker:
        with contextlib.suppress(IndexError):
            while True:
                worker = self.idle.pop()
                if not worker.killed and worker.process.poll() is None:
                    return worker
                worker.close()
        try:
            return _Worker()
        except OSError as error:
            raise Failed("crash", f"the sandbox could not start: {error}") from error

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()

    def leave_to_parent(self) -> None:
        for worker in self.idle:
            worker.drop_pipes()
            worker.process.poll()  # finds that it is no child of ours, and so won't warn that it still runs
        _Pool.__init__(self)


_pool = _Pool()
atexit.register(_pool.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.leave_to_parent)
