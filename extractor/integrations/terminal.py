"""A program that runs a command in a new terminal like the one on its stdin, and copies what it shows to stdout.

So a command for which Codex asked for a terminal still has one while we read its output. It imports nothing of ours.
"""

import os
import select
import signal
import sys
import termios
import tty
from contextlib import suppress
from typing import NoReturn

_TICK = 0.1  # guess: seconds of silence after which we check whether the command has ended
_CHUNK = 2**16  # limit: bytes of one read


def main(command: list[str]) -> int:
    """The command's status, as a shell would give it."""
    modes = termios.tcgetattr(0)
    size = termios.tcgetwinsize(0)
    try:
        pid, terminal = os.forkpty()
    except OSError:  # it gets the terminal that we have, and its output is not reduced
        os.dup2(0, 1)
        os.dup2(0, 2)
        _become(command)
    if not pid:
        termios.tcsetattr(0, termios.TCSANOW, modes)
        termios.tcsetwinsize(0, size)
        _become(command)
    tty.setraw(0, termios.TCSANOW)  # the new terminal does the echo, the line ends and Ctrl-C
    code = os.waitstatus_to_exitcode(_relay(terminal, pid))
    return code if code >= 0 else 128 - code


def _become(command: list[str]) -> NoReturn:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores both
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


def _relay(terminal: int, pid: int) -> int:
    """Copies both ways until the command has ended, and returns its wait status. A daemon may outlive it."""
    os.set_blocking(terminal, False)  # or a command that reads no input would stop us from reading its output
    typed = b""
    ended = status = 0
    with suppress(OSError):  # a terminal was closed
        while True:
            readable, writable, _ = select.select([0, terminal], [terminal] if typed else [], [], _TICK)
            if 0 in readable:
                typed += _read(0)
            if writable:
                written = os.write(terminal, typed)
                typed = typed[written:]
            if terminal in readable:
                sys.stdout.buffer.write(_read(terminal))
                sys.stdout.buffer.flush()
            elif ended:
                break
            else:
                ended, status = os.waitpid(pid, os.WNOHANG)
    return status if ended else os.waitpid(pid, 0)[1]


def _read(descriptor: int) -> bytes:
    data = os.read(descriptor, _CHUNK)
    if not data:
        raise BrokenPipeError
    return data


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
