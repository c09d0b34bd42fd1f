"""Runs a command once and hands on what it prints. Neither its output nor its status is ever lost."""

import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from extractor.errors import drop_stdout, say

if TYPE_CHECKING:
    from subprocess import Popen

Child = TypeVar("Child", bound="_Spawned | Popen[bytes]")
_TICK = 0.1  # guess: seconds of silence after which the reader is told of it
_GRACE = 1.0  # limit: seconds of waiting after the child's exit, as a daemon may hold the pipe open for ever
_CHUNK = 2**16  # limit: bytes of one read


def located(command: list[str]) -> list[str] | str:
    """The command as the system can start it. Windows finds a `.cmd` shim, such as npm, only by its full name."""
    if sys.platform != "win32":
        return command
    import shutil

    words = [shutil.which(command[0]) or command[0], *command[1:]]
    return batch_line(words) if words[0].lower().endswith((".cmd", ".bat")) else words


def batch_line(words: list[str]) -> str:
    """The words quoted for cmd.exe, which reads a batch file's arguments and would obey a `&` or a `%NAME%`."""

    def quoted(word: str) -> str:
        word = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word).replace("%", "%%cd:~,%")  # the second part is always empty
        return f'"{word}"'

    return " ".join(word if re.fullmatch(r"[\w./:\\@+-]+", word) else quoted(word) for word in words)


def not_started(command: list[str], error: OSError) -> int:
    """Says why, and returns the status that a shell would."""
    is_line = isinstance(error, FileNotFoundError) and any(character in command[0] for character in " |;&<>=")
    hint = "; there is no shell, so for a pipeline or a whole line use: -- sh -c 'LINE'" * is_line
    say(f"can't run {command[0]}: {error.strerror}{hint}")
    return 127 if isinstance(error, FileNotFoundError) else 126


class _Spawned:
    """What we need of subprocess.Popen, on POSIX. To import that would cost a third of a Python start."""

    def __init__(self, command: list[str], *streams: int | None, **options: Any) -> None:
        """`streams` are the descriptors for its stdin, stdout and stderr; None leaves it ours."""
        actions = [(os.POSIX_SPAWN_DUP2, given, number) for number, given in enumerate(streams) if given is not None]
        options |= {"file_actions": actions, "setsigdef": (signal.SIGPIPE, signal.SIGXFSZ)}  # Python ignores both
        self.pid = os.posix_spawnp(command[0], command, os.environ, **options)
        self.returncode: int | None = None

    def poll(self, waits: bool = False) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, 0 if waits else os.WNOHANG))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode

    def wait(self) -> int:
        return self.poll(waits=True) or 0

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)


def run(command: list[str], show: Callable[[Iterator[bytes]], None]) -> int:
    """The command's status. `show` gets its stdout and stderr as they come, and b"" for each tick of silence."""
    pipe, inlet = os.pipe()
    try:
        child = with_signals(lambda: _started(command, inlet))
    except OSError as error:
        return not_started(command, error)
    os.close(inlet)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy loads sooner, and the child has its environment
    try:
        show(_chunks(child.poll, pipe))
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(str(error))
        drop_stdout()
        child.send_signal(signal.SIGTERM)
    return status_of(child.wait())


def _started(command: list[str], output: int) -> "_Spawned | Popen[bytes]":
    if sys.platform == "win32":
        import subprocess

        return subprocess.Popen(located(command), stdout=output, stderr=output)
    return _Spawned(command, None, output, output)


def status_of(code: int) -> int:
    """A shell's number for an end by a signal."""
    return code if code >= 0 else 128 - code


def with_signals(start: Callable[[], Child]) -> Child:
    """Starts a child that each of our signals reaches once: not again if it went to the whole group, as Ctrl-C does.

    A signal does not say whom else it reached, so an idle `cat` in the group is the witness: it dies of it.
    """
    early: list[int] = []  # those that come while the child starts
    send: Callable[[int], None] = early.append
    was_hit = _witness()

    def forward(number: int, _frame: object) -> None:
        nonlocal was_hit
        reached_all, was_hit = was_hit, _witness()
        if not reached_all() and (sys.platform != "win32" or number != signal.SIGINT):  # a console's Ctrl-C reaches all
            with suppress(ProcessLookupError):
                send(number)

    for number in {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, forward)
    send = (child := start()).send_signal
    for missed in early:
        send(missed)
    return child


def _witness() -> Callable[[], bool]:
    """Starts one, and returns what ends it and says whether a signal had come first. Unasked, it ends with us."""
    if sys.platform == "win32":
        return lambda: False
    (pipe, inlet), nowhere = os.pipe(), os.open(os.devnull, os.O_WRONLY)
    try:
        cat = _Spawned(["cat"], pipe, nowhere, nowhere)
    except OSError:
        return lambda: False

    def was_hit() -> bool:
        for descriptor in pipe, inlet, nowhere:
            os.close(descriptor)
        return cat.wait() < 0

    return was_hit


def _chunks(status: Callable[[], int | None], pipe: int) -> Iterator[bytes]:
    waited = 0.0
    while waited < _GRACE:
        chunk, asked = b"", time.monotonic()
        if _has_news(pipe) and not (chunk := os.read(pipe, _CHUNK)):
            return
        if status() is not None:
            waited += time.monotonic() - asked
        yield chunk
    # The daemon's next write must not kill it. A reader that waits for our pipe to close must not wait for it.
    if sys.platform != "win32":
        nowhere = os.open(os.devnull, os.O_WRONLY)
        with suppress(OSError):
            _Spawned(["cat"], pipe, 1 if sys.stdout.seekable() or os.isatty(1) else nowhere, nowhere, setpgroup=0)


def _has_news(pipe: int) -> bool:
    """Whether a read would not block, within a tick."""
    if sys.platform != "win32":
        return bool(select.select([pipe], [], [], _TICK)[0])
    import _winapi  # Windows can't select on a pipe
    import msvcrt

    with suppress(BrokenPipeError):
        for _ in range(10):
            if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]:
                return True
            time.sleep(_TICK / 10)
        return False
    return True
