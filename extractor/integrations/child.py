"""Runs a command once and hands on what it prints. Neither its output nor its status is ever lost."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

_TICK = 0.1  # guess: seconds of silence after which the reader is told of it
_GRACE = 1.0  # limit: seconds of waiting after the child's exit, as a daemon may hold the pipe open for ever
_CHUNK, _QUEUED = 2**16, 64  # limits: bytes of one read, and reads that wait to be shown


def located(command: list[str]) -> list[str]:
    """The command as the system can start it. Windows finds a `.cmd` shim, such as npm, only by its full name."""
    if sys.platform != "win32":
        return command
    import shutil

    return [shutil.which(command[0]) or command[0], *command[1:]]


def not_started(command: list[str], error: OSError) -> int:
    """Says why, and returns the status that a shell would."""
    is_line = isinstance(error, FileNotFoundError) and any(character in command[0] for character in " |;&<>=")
    hint = "; there is no shell, so for a pipeline or a whole line use: -- sh -c 'LINE'" * is_line
    print(f"extractor: can't run {command[0]}: {error.strerror}{hint}", file=sys.stderr)
    return 127 if isinstance(error, FileNotFoundError) else 126


def run(command: list[str], show: Callable[[Iterator[bytes]], None]) -> int:
    """The command's status. `show` gets its stdout and stderr as they come, and b"" for each tick of silence."""
    try:
        child = subprocess.Popen(
            located(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0, close_fds=False
        )
    except OSError as error:
        return not_started(command, error)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy loads sooner, and the child has its environment
    forward_signals(child.send_signal)
    try:
        show(_chunks(child))
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"extractor: {error}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush it again on exit
        child.terminate()
    return status_of(child.wait())


def status_of(code: int) -> int:
    """A shell's number for an end by a signal."""
    return code if code >= 0 else 128 - code


def forward_signals(send: Callable[[int], None]) -> None:
    """Each signal reaches the child once: not again if it was sent to the whole process group, as Ctrl-C is.

    A signal does not say whom else it reached, so an idle `cat` in the group is the witness: it dies of it.
    """
    witness = _witness()

    def forward(number: int, _frame: object) -> None:
        nonlocal witness
        with suppress(subprocess.TimeoutExpired):
            if witness and witness.wait(2 * _TICK):
                witness = _witness()
                return
        if sys.platform != "win32" or number != signal.SIGINT:  # a console's Ctrl-C always reaches all
            with suppress(ProcessLookupError):
                send(number)

    for number in {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, forward)


def _witness() -> subprocess.Popen[bytes] | None:
    with suppress(OSError):  # it ends with us, when its pipe closes
        return subprocess.Popen(
            ["/bin/cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    return None


def _chunks(child: subprocess.Popen[bytes]) -> Iterator[bytes]:
    """Read in a thread, as Windows can't select on pipes."""
    arrived: queue.Queue[bytes] = queue.Queue(_QUEUED)

    def read(pipe: IO[bytes]) -> None:
        while chunk := pipe.read(_CHUNK):
            arrived.put(chunk)
        arrived.put(b"")

    threading.Thread(target=read, args=[child.stdout], daemon=True).start()
    waited = 0.0
    while waited < _GRACE:
        chunk, asked = b"", time.monotonic()
        with suppress(queue.Empty):
            if not (chunk := arrived.get(timeout=_TICK)):
                return
        if child.poll() is not None:
            waited += time.monotonic() - asked
        yield chunk
    yield from (arrived.get() for _ in range(arrived.qsize()))
    # The daemon's next write must not kill it. A reader that waits for our pipe to close must not wait for it.
    with suppress(OSError):
        sink = None if sys.stdout.seekable() or sys.stdout.isatty() else subprocess.DEVNULL
        subprocess.Popen(["cat"], stdin=child.stdout, stdout=sink, stderr=subprocess.DEVNULL, start_new_session=True)
