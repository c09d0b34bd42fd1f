"""Runs a command once and hands on what it prints. Neither its output nor its status is ever lost."""

import errno
import os
import re
import select
import signal
import stat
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
_FORWARDED = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"
_COERCED_LOCALES = "C.UTF-8", "C.utf8", "UTF-8"
_SYSTEM_PATH = {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath}


def located(command: list[str]) -> list[str] | str:
    """The command as the system can start it. Windows finds a `.cmd` shim, such as npm, only by its full name."""
    if sys.platform != "win32":
        return command
    import shutil

    words = [shutil.which(command[0]) or command[0], *command[1:]]
    is_batch_file = words[0].lower().endswith((".cmd", ".bat"))
    return batch_line(words) if is_batch_file else words


def batch_line(words: list[str]) -> str:
    """The words quoted for cmd.exe, which reads a batch file's arguments and would obey a `&` or a `%NAME%`."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w./:\\@+-]+", word):
            return word
        word = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word)
        word = word.replace("%", "%%cd:~,%")  # `%cd:~,%` is always empty, and ends the variable's name
        return f'"{word}"'

    return " ".join(map(quoted, words))


def after_dashes(words: list[str]) -> list[str]:
    """A command as argparse leaves it, without the `--` before it."""
    return words[1:] if words[:1] == ["--"] else words


def environment() -> dict[str, str]:
    """Our variables, as a command should get them. Where there is no locale, Python has set LC_CTYPE for itself."""
    variables = {name: value for name, value in os.environ.items() if name}
    if variables.get("LC_CTYPE") not in _COERCED_LOCALES:
        return variables
    try:
        with open("/proc/self/environ", "rb") as file:  # as it was when we started
            given = re.search(rb"(?:^|\0)LC_CTYPE=([^\0]*)", file.read())
    except OSError:
        if sys.flags.utf8_mode and "PYTHONUTF8" not in variables:  # Python turns that mode on for the same reason
            del variables["LC_CTYPE"]
        return variables
    if given:
        variables["LC_CTYPE"] = os.fsdecode(given[1])
    else:
        del variables["LC_CTYPE"]
    return variables


def not_started(command: list[str], error: OSError) -> int:
    """Say why the command did not start, and return the status that a shell would."""
    message = f"can't run {command[0]}: {error.strerror}"
    if not isinstance(error, FileNotFoundError):
        say(message)
        return 126
    if re.search(r"[ |;&<>=]", command[0]):
        message += "; there is no shell, so for a pipeline or a whole line use: -- sh -c 'LINE'"
    say(message)
    return 127


class _Spawned:
    """What we need of subprocess.Popen, on POSIX. To import that would cost a third of a Python start."""

    def __init__(self, command: list[str], variables: dict[str, str], streams: dict[int, int], **options: Any) -> None:
        """`streams` has the descriptor to give it for each of 0, 1 and 2 that is not to be ours."""
        options["file_actions"] = [(os.POSIX_SPAWN_DUP2, given, number) for number, given in streams.items()]
        options["setsigdef"] = signal.SIGPIPE, signal.SIGXFSZ  # Python ignores both
        self.pid = os.posix_spawnp(command[0], command, variables, **options)
        self.returncode: int | None = None

    def poll(self, waits: bool = False) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, 0 if waits else os.WNOHANG)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def wait(self) -> int:
        return self.poll(waits=True) or 0

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)


def run(
    command: list[str],
    show: Callable[[Iterator[bytes]], None],
    variables: dict[str, str] | None = None,
    dies_too: bool = False,
) -> int:
    """Run the command and return its status. `show` gets its output as it comes, and b"" for each tick of silence.

    With `dies_too`, a signal that ends the command then ends this process. Ctrl-C at a terminal always does, since a
    shell leaves a loop only then.
    """
    given = environment() if variables is None else variables
    pipe, inlet = os.pipe()
    try:
        child = with_signals(lambda: _started(command, given, inlet))
    except OSError as error:
        return not_started(command, error)
    os.close(inlet)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy loads sooner, and the child has its environment
    status = 0
    try:
        show(_chunks(child.poll, pipe))
    except OSError as error:
        drop_stdout()
        if not isinstance(error, BrokenPipeError):
            say(str(error))
            status = 1
    os.close(pipe)  # if our reader has gone, the command's next write fails, as it would without us
    code = child.wait()
    is_ctrl_c = code == -signal.SIGINT and any(map(os.isatty, (0, 1, 2)))
    if code < 0 and (dies_too or is_ctrl_c):
        _die_of(-code)
    return status_of(code) or status


def _die_of(number: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # our core file would replace the command's
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _started(command: list[str], variables: dict[str, str], output: int) -> "_Spawned | Popen[bytes]":
    if sys.platform == "win32":
        import subprocess

        return subprocess.Popen(located(command), stdout=output, stderr=output, env=variables)
    streams = dict.fromkeys(_captured_streams(), output)
    try:
        return _Spawned(command, variables, streams)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    return _Spawned(["/bin/sh", "-c", 'exec "$@"', "sh", *command], variables, streams)  # a script with no #! line


def _captured_streams() -> list[int]:
    """The command's streams that we read: 1 and 2, unless the user has closed one or sent errors to another file."""
    if not _is_open(1):
        return []
    if not _is_open(2):
        return [1]
    errors = os.fstat(2)
    is_file = stat.S_ISREG(errors.st_mode) or os.path.samestat(errors, os.stat(os.devnull))
    if is_file and not os.path.samestat(errors, os.fstat(1)):
        return [1]
    return [1, 2]


def _is_open(descriptor: int) -> bool:
    """Whether a child would inherit the descriptor."""
    try:
        return os.get_inheritable(descriptor)
    except OSError:
        return False


def status_of(code: int) -> int:
    """The status that a shell gives for a return code, which is negative after a signal."""
    return code if code >= 0 else 128 - code


def with_signals(start: Callable[[], Child]) -> Child:
    """Start a child that each of our signals reaches once: not again if it went to the whole group, as Ctrl-C does.

    A signal does not say whom else it reached, so an idle `cat` in the group is the witness: it dies of it.
    """
    early: list[int] = []  # those that come while the child starts
    send: Callable[[int], None] = early.append
    was_hit = _witness()

    def forward(number: int, _frame: object) -> None:
        nonlocal was_hit
        reached_all, was_hit = was_hit, _witness()
        is_console_interrupt = sys.platform == "win32" and number == signal.SIGINT  # which always reaches all
        if not reached_all() and not is_console_interrupt:
            with suppress(ProcessLookupError):
                send(number)

    for name in _FORWARDED:
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, forward)
    child = start()
    send = child.send_signal
    for missed in early:
        send(missed)
    return child


def _witness() -> Callable[[], bool]:
    """Start a witness. The function returned ends it, and says whether a signal had ended it before."""
    if sys.platform == "win32":
        return lambda: False
    pipe, inlet = os.pipe()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    command = ["/bin/sh", "-c", "ulimit -c 0; exec cat"]  # SIGQUIT must leave no core file of ours
    try:
        cat = _Spawned(command, _SYSTEM_PATH, {0: pipe, 1: nowhere, 2: nowhere})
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
        asked = time.monotonic()
        chunk = b""
        if _has_news(pipe):
            chunk = os.read(pipe, _CHUNK)
            if not chunk:
                return
        if status() is not None:
            waited += time.monotonic() - asked
        yield chunk
        if _reader_has_gone():
            raise BrokenPipeError
    _leave_to_daemon(pipe)


def _leave_to_daemon(pipe: int) -> None:
    """Have `cat` read on, so that a daemon's next write does not kill it."""
    if sys.platform != "win32":
        nowhere = os.open(os.devnull, os.O_WRONLY)
        # A reader that waits for our pipe to close must not wait for the daemon.
        output = 1 if sys.stdout.seekable() or os.isatty(1) else nowhere
        with suppress(OSError):
            _Spawned(["cat"], _SYSTEM_PATH, {0: pipe, 1: output, 2: nowhere}, setpgroup=0)


def _reader_has_gone() -> bool:
    """Whether our stdout is a pipe that nobody reads any more. While lines wait, no write would tell us."""
    if not hasattr(select, "poll"):
        return False
    watch = select.poll()
    watch.register(1, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in watch.poll(0))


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
