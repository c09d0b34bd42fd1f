"""Reduces a command's output from within an agent's shell, where no hook sees it whole.

Behind the proxy, which does better with a conversation, only what the agent would truncate is reduced here.
"""

import json
import os
import shlex
import stat
import sys
from collections.abc import Callable

from extractor.agents import calls, hosts
from extractor.core.options import Options
from extractor.integrations import installation
from extractor.reducer import Reducer

POLICY = "EXTRACTOR_POLICY"  # the proxy gives its agent `include`, `exclude` and `budget` in it, as JSON
_LATEST_CALLS = 2**18  # guess: bytes at the end of Codex's transcript that hold the call which is running
_FAILED_ROOM = 10_000  # limit: the characters of a failing command's output that Claude Code passes on


def after_failure(script: str) -> None:
    """Reduces in place the file that is our stdout, to which Claude Code's script has written a command's output."""
    from extractor.integrations import copies, hook

    status, words = os.fstat(1), shlex.shlex(script.partition(" && eval ")[2], posix=True)
    words.whitespace_split, words.commenters = True, ""
    if not stat.S_ISREG(status.st_mode) or (POLICY in os.environ and status.st_size <= _FAILED_ROOM):
        return
    if not (text := copies.read(path := _path_of_stdout())):
        return
    reduced = hook.shortened(text, _options(words.get_token() or "", "Bash"), _FAILED_ROOM, _writable(Reducer()))
    if reduced != text and os.path.getsize(path) == status.st_size:  # or a daemon is still writing
        os.ftruncate(1, 0)
        os.lseek(1, 0, os.SEEK_SET)
        sys.stdout.buffer.write(reduced.encode())


def around(command: list[str]) -> Callable[[], int] | None:
    """What runs a shell of Codex's with its output reduced; None if a program may read that output.

    All that may fail is done here, before the command starts.
    """
    from extractor.integrations import child
    from extractor.integrations.live import Live

    # Codex's own child leads a process group, or is the first in a sandbox. A deeper shell may stand in a pipe.
    if not (os.getpgrp() == os.getpid() or os.getppid() == 1) or not _goes_to_the_model():
        return None
    options, reducer = _options(command[-1], "exec"), _writable(Reducer(model=""))  # its sandbox has no network

    def show_whole(data: bytes) -> None:
        if data and (POLICY not in os.environ or len(data) > hosts.CODEX.room):
            data = reducer.reduce_with(data, options).text
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    return lambda: child.run(command, Live(reducer, options, show_whole, in_parts=True).show)


def _goes_to_the_model() -> bool:
    """Whether Codex's transcript shows that its latest call hands the output on unread. A script may parse it."""
    from glob import escape, glob

    home, name = hosts.folder(*hosts.CODEX.home), escape(os.environ["CODEX_THREAD_ID"])
    days = sorted(glob(f"{escape(home)}/sessions/*/*/*"), reverse=True)
    if not (path := next((path for day in days for path in glob(f"{escape(day)}/*{name}.jsonl")), None)):
        return False
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _LATEST_CALLS))
        lines = file.read().split(b"\n")[1:-1]
    for line in reversed(lines):
        call = json.loads(line)["payload"] if b'_call"' in line else {}
        if call.get("type") in ("custom_tool_call", "function_call") and calls.is_shell(call["name"]):
            return not calls.reads_outputs(call.get("input", ""))
    return False


def _options(command: str, tool: str) -> Options:
    call, policy = calls.parse_command(command, tool), json.loads(os.environ.get(POLICY, "{}"))
    if policy.get("include") or policy.get("exclude"):
        from extractor.gateway.policy import Policy

        call = call._replace(exempt=call.exempt or not Policy(**policy).covers(call))
    return Options(call=call, budget=None if call.reads else policy.get("budget"), route=installation.route())


def _writable(reducer: Reducer) -> Reducer:
    """The reducer or, if a sandbox protects its folder, one with the store that `extractor expand` tries next."""
    folder = getattr(reducer.store, "root", None)
    while folder and not os.path.exists(folder):
        folder = os.path.dirname(folder)
    other = folder and not os.access(folder, os.W_OK) and installation.sandbox_store(create=True)
    return Reducer(other, "") if other else reducer


def _path_of_stdout() -> str:
    if sys.platform == "darwin":  # where /dev/fd/1 can only be written, as the descriptor can
        import fcntl

        return os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return "/dev/fd/1"
