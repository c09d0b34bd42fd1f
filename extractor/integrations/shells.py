"""Reduces a command's output from within Codex's shell, since Codex truncates it before any hook or proxy sees it.

The start-up files in agents/files/ call this. Behind the proxy, only what Codex would truncate is reduced here.
"""

import json
import os
import sys
from collections.abc import Callable
from glob import escape, glob

from extractor.agents import calls, hosts
from extractor.core.options import Options
from extractor.integrations import child, installation, turns, user_hooks
from extractor.integrations.live import Live
from extractor.integrations.shortener import Shortener
from extractor.store import Place, open_store

POLICY = "EXTRACTOR_POLICY"  # the proxy gives its agent `include`, `exclude` and `budget` in it, as JSON


def runner(command: list[str], model: str) -> Callable[[], int] | None:
    """A function that runs the shell, reduces its output and returns its status; None if it must be left alone.

    All that may fail is done here, before the command starts.
    """
    # Codex's own child leads a process group, or is the first in a sandbox. A deeper shell may stand in a pipe.
    if os.getpgrp() != os.getpid() and os.getppid() != 1:
        return None
    session = os.environ["CODEX_THREAD_ID"]
    task = turns.of_transcript(hosts.CODEX, _transcript(session))
    if not _goes_to_the_model(task) or user_hooks.any_later(hosts.CODEX, "Bash"):
        return None
    is_offline = "CODEX_SANDBOX_NETWORK_DISABLED" in os.environ
    usable_model = "" if is_offline else model or None
    shortener = Shortener(_options(command[-1]), {}, hosts.CODEX.room, session, lambda: task, usable_model, _store())

    def show_whole(data: bytes) -> None:
        if data and (POLICY not in os.environ or len(data) > hosts.CODEX.room):
            text = data.decode(errors="replace")  # as Codex would
            short = shortener.shorten(text)
            if short != text:
                data = short.encode()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    live = Live(shortener.reducer, shortener.options, show_whole, in_parts=True)
    if os.isatty(1):
        command = [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "terminal.py"), *command]
    return lambda: child.run(command, live.show, dies_too=True)


def _transcript(session: str) -> str:
    """The path of the session's transcript; empty if Codex writes none."""
    days = glob(f"{escape(hosts.CODEX.home.path)}/sessions/*/*/*")
    for day in sorted(days, reverse=True):
        for path in glob(f"{escape(day)}/*{escape(session)}.jsonl"):
            return path
    return ""


def _goes_to_the_model(task: turns.Task) -> bool:
    """Whether the latest call hands the output on unread. A script of the model's may parse it instead."""
    for tool, arguments in task.calls:
        if calls.is_shell(tool):
            return not calls.reads_outputs(calls.fields_of(arguments).get("input", ""))
    return False


def _options(command: str) -> Options:
    call = calls.parse_command(command, "exec")
    policy = json.loads(os.environ.get(POLICY, "{}"))
    if policy.get("include") or policy.get("exclude"):
        from extractor.gateway.policy import Policy

        if not Policy(**policy).covers(call):
            call = call._replace(exempt=True)
    budget = None if call.reads else policy.get("budget")
    return Options(call=call, budget=budget, route=installation.route())


def _store() -> Place:
    """The user's store or, if a sandbox protects its folder, the one that `extractor expand` tries next."""
    store = open_store()
    folder = getattr(store, "root", None)
    while folder and not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if folder and not os.access(folder, os.W_OK):
        return installation.sandbox_store(create=True) or store
    return store
