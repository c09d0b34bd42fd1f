"""`extractor run`: the child runs once, and neither its output nor its status is ever lost."""

import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from extractor.cli import drop_stdout, options
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.core.result import unchanged
from extractor.errors import UsageError

# After this long a silence, what has come is shown. It doubles each time, so that a slow build is not shown piecemeal.
_IDLE = 2.0
_TICK = 0.2
_GRACE = 1.0  # seconds of waiting after the child's exit: a daemon that it started may hold the pipe open for ever
# A download that stalls is not shown in halves, which would no longer parse.
_HALF_OF_JSON = rb'[\[{]\s*+["{\[].*+(?:(?:\n[ \t].*+)++\n?|(?<![}\]]))'


def configure(parser: ArgumentParser) -> None:
    options.add_reduction(parser)
    parser.add_argument("child", metavar="-- COMMAND...", nargs=REMAINDER, help="run as given, with no shell")


def run(arguments: Namespace) -> int:
    command = arguments.child[arguments.child[:1] == ["--"] :]
    if not command:
        raise UsageError("name a command: extractor run -- COMMAND...")
    arguments.command = arguments.command or shlex.join(command)
    reduction = options.Reduction(arguments)
    try:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
    except OSError as error:
        options.say(f"can't run {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    _forward_signals(child)
    try:
        _relay(child, reduction)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            options.say(str(error))
        drop_stdout()
        child.terminate()
    status = child.wait()
    return status if status >= 0 else 128 - status


def _forward_signals(child: subprocess.Popen[bytes]) -> None:
    def interrupt(number: int, _frame: object) -> None:
        # A terminal sends Ctrl-C to the child too, and a second one would cut its clean-up short.
        timer = threading.Timer(1, child.send_signal, [number])
        timer.daemon = True
        timer.start()

    signal.signal(signal.SIGINT, interrupt)
    for ending in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        signal.signal(ending, lambda number, _frame: child.send_signal(number))


def _relay(child: subprocess.Popen[bytes], reduction: options.Reduction) -> None:
    pending, idle, heard = bytearray(), _IDLE, time.monotonic()
    chunks = _chunks(child)
    for chunk in chunks:
        pending += chunk
        if len(pending) > LARGEST_OUTPUT:
            options.say(f"unchanged: {TOO_LARGE}")
            sys.stdout.buffer.write(pending)
            sys.stdout.buffer.writelines(chunks)
            return
        if chunk:
            heard = time.monotonic()
        elif pending and time.monotonic() - heard > idle and not reduction.arguments.json:
            if not re.fullmatch(_HALF_OF_JSON, pending):
                end = pending.rfind(b"\n") + 1 or len(pending)
                _show(bytes(pending[:end]), reduction)
                del pending[:end]
            idle *= 2
    data = bytes(pending)
    pending.clear()
    if data or reduction.arguments.json:
        _show(data, reduction)


def _chunks(child: subprocess.Popen[bytes]) -> Iterator[bytes]:
    """What the child writes, and b"" for each tick of silence. Read in a thread, as Windows can't select on pipes."""
    arrived: queue.Queue[bytes] = queue.Queue(64)

    def read(pipe: IO[bytes]) -> None:
        while chunk := pipe.read(2**16):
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


def _show(data: bytes, reduction: options.Reduction) -> None:
    try:
        result = reduction.reduce(data)
    except Exception as error:  # noqa: BLE001 - the command can't be run again, so its output must get out
        result = unchanged(data, f"reducing failed: {error!r}")
    reduction.show(result)
