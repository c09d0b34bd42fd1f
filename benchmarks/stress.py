"""Huge inputs and a failing machine, through the CLI and the library: python -m benchmarks.stress [NAME...]

Each case runs under caps on memory and time. It must end in a right result or a clear message, with no traceback,
no stray process and nothing lost. Linux only: the disk cases mount a tmpfs with `unshare`.
"""

import argparse
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.speed import launcher
from benchmarks.speed.inputs import KINDS, grow
from extractor.core.limits import LARGEST_OUTPUT

MB = 10**6
SECONDS, MEMORY = 120, 4000 * MB
CLI = [sys.executable, "-m", "extractor"]
_CALL = "import extractor, sys; sys.stdout.buffer.write(extractor.reduce(sys.stdin.buffer.read()).text)"
LIBRARY = [sys.executable, "-c", _CALL]

INPUTS: dict[str, Callable[[], bytes]] = {
    **{name: partial(grow, name, 30 * MB, 0) for name in KINDS},
    "one-line": lambda: grow("one-line", 100 * MB, 0),
    "empty-lines": lambda: b"start\n" + b"\n" * 10 * MB + b"end\n",
    "identical-lines": lambda: b"INFO worker is waiting for a job\n" * MB,
    "deep-json": lambda: b"[" * 5 * MB + b"]" * 5 * MB,
    "json-numbers": lambda: b"[" + b"1,22,3.5," * 5 * MB + b"0]",
    "json-string": lambda: b'{"stdout":"' + b"test_total passed\\n" * 3 * MB + b'"}',
}


class Failed(Exception):
    pass


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


class Trial:
    """A scratch home and store, and the processes that one case starts in them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store, self.peak = folder, folder / "store", 0
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "EXTRACTOR_STORE": str(self.store)}

    def file(self, data: bytes) -> str:
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(data)
        return file.name

    def start(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.environment, start_new_session=True
        )

    def finish(self, process: subprocess.Popen[bytes]) -> tuple[bytes, str]:
        out, errors = process.communicate(timeout=SECONDS + 10)
        expect(b"Traceback" not in errors, errors.decode(errors="replace"))
        with suppress(ProcessLookupError):  # which is how an empty process group answers
            for _ in range(30):
                os.killpg(process.pid, 0)
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGKILL)
            raise Failed("a process was left behind")
        return out, errors.decode(errors="replace")

    def run(self, command: Sequence[str], data: bytes = b"", status: int = 0) -> tuple[bytes, str]:
        """What the command prints on stdout and on stderr."""
        out = self.file(b"")
        launch = [sys.executable, launcher.__file__, str(SECONDS), self.file(data), out, *command]
        figures, errors = self.finish(self.start(launch))
        _, peak, ended = figures.split()
        self.peak = max(self.peak, int(peak))
        expect(int(ended) == status, f"status {int(ended)}: {errors}")
        return Path(out).read_bytes(), errors

    def reduces(self, data: bytes, command: Sequence[str] = (*CLI, "reduce")) -> str:
        """Check that the result is small and that its handle gives all of `data` back. Returns stderr."""
        out, errors = self.run(command, data)
        handles = re.findall(rb"expand (\w+)", out)
        expect(handles and len(out) < len(data) / 4, f"not reduced: {errors}")
        expect(self.run([*CLI, "expand", handles[-1].decode()])[0] == data, "expand gave other bytes")
        return errors

    def passes(self, data: bytes, command: Sequence[str], message: str, status: int = 0) -> None:
        out, errors = self.run(command, data, status)
        expect(out == data, "the output was changed")
        expect(message in errors, f"no {message!r} in {errors!r}")


def huge(make: Callable[[], bytes], trial: Trial) -> None:
    data = make()
    trial.reduces(data)
    trial.run([*CLI, "cache", "clear"])
    trial.reduces(data, LIBRARY)
    expect(trial.peak <= 6 * len(data) + 100 * MB, "over 6 times the input plus 100 MB")


def past_the_size_limit(trial: Trial) -> None:
    data = b"0123456789abcde\n" * (LARGEST_OUTPUT // 16 + MB)
    trial.passes(data, [*CLI, "reduce"], "256 MB")
    trial.passes(data, [*CLI, "run", "--", "sh", "-c", "cat; exit 42"], "256 MB", status=42)
    expect("256 MB" in trial.run([*CLI, "reduce", trial.file(data)], status=2)[1], "the limit is not named")


def past_a_filters_limits(trial: Trial) -> None:
    for program in b"while True: pass", b"OUTPUT = 'x' * 10**10", b"OUTPUT = re_sub('(a|aa)+$', '', 'a' * 99 + 'b')":
        errors = trial.reduces(grow("test-log", MB, 0), [*CLI, "reduce", "--program", trial.file(program)])
        expect("filter" in errors, f"no reason for the fallback: {errors!r}")


def silent_model(trial: Trial) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        trial.environment |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"}
        errors = trial.reduces(grow("test-log", MB, 0), [*CLI, "reduce", "--model", "openai:silent"])
    expect("timed out" in errors, f"no reason for the fallback: {errors!r}")


def bad_disk(mount: str, trial: Trial) -> None:
    trial.store.mkdir(0o700)
    script = f'mount -t tmpfs -o {mount} none "$EXTRACTOR_STORE" && exec "$@"'
    within, data = ["unshare", "-Urm", "sh", "-c", script, "sh", *CLI], grow("server-log", 20 * MB, 0)
    trial.passes(data, [*within, "reduce"], "store")
    trial.passes(data, [*within, "run", "--", "sh", "-c", "cat; exit 42"], "store", status=42)


def damaged_store(trial: Trial) -> None:
    data = grow("test-log", MB, 0)
    trial.reduces(data)
    for file in trial.store.rglob("*"):
        if file.is_file():
            file.write_bytes(b"damage" * 1000)
    trial.passes(data, [*CLI, "reduce"], "cache clear --all")
    trial.run([*CLI, "cache", "clear", "--all"])
    trial.reduces(data)


def stopped(number: signal.Signals, trial: Trial) -> None:
    """The signal comes while an original is being written, and then at other moments."""
    earlier = grow("build-log", MB, 0)
    handle = re.findall(rb"expand (\w+)", trial.run([*CLI, "reduce"], earlier)[0])[-1].decode()
    for seed, delay in enumerate((None, 0.2, 0.5)):
        data, before = grow("server-log", 50 * MB, seed), set(trial.store.rglob("*.val"))
        process = trial.start([*CLI, "reduce", trial.file(data)])
        while delay is None and process.poll() is None and set(trial.store.rglob("*.val")) == before:
            time.sleep(0.001)
        time.sleep(delay or 0)
        process.send_signal(number)
        trial.finish(process)
        expect(delay or process.returncode in (130, -signal.SIGKILL), f"status {process.returncode}")
        trial.reduces(data)
    expect(trial.run([*CLI, "expand", handle])[0] == earlier, "an earlier original was lost")


def ctrl_c_reaches_children(trial: Trial) -> None:
    log, looping = trial.file(grow("test-log", MB, 0)), trial.file(b"while True: pass")
    for arguments in ["reduce", log, "--program", looping], ["run", "--", "sh", "-c", f"cat {log}; sleep 60"]:
        process = trial.start([*CLI, *arguments])
        time.sleep(1.5)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        out, _ = trial.finish(process)
        expect(process.returncode == 130, f"status {process.returncode}")
        expect(arguments[0] == "reduce" or b"[kept " in out, "what the child had printed was lost")


def sixteen_processes(trial: Trial) -> None:
    shared = grow("test-log", MB, 0)

    def work(seed: int) -> bytes:
        out = trial.run([*CLI, "reduce"], shared)[0]
        trial.reduces(grow("build-log", MB, seed))
        return out

    with ThreadPoolExecutor(16) as pool:
        results = set(pool.map(work, range(16)))
    expect(len(results) == 1 and shared not in results, "the processes got different results")


CASES: dict[str, Callable[[Trial], None]] = {
    **{name: partial(huge, make) for name, make in INPUTS.items()},
    "size-limit": past_the_size_limit,
    "filter-limits": past_a_filters_limits,
    "model-limit": silent_model,
    "full-disk": partial(bad_disk, "size=300k,mode=700"),
    "read-only-store": partial(bad_disk, "ro,mode=700"),
    "damaged-store": damaged_store,
    "kill": partial(stopped, signal.SIGKILL),
    "ctrl-c": partial(stopped, signal.SIGINT),
    "ctrl-c-children": ctrl_c_reaches_children,
    "sixteen-processes": sixteen_processes,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"default: all of {', '.join(CASES)}")
    names = parser.parse_args().names or list(CASES)
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"no such case: {', '.join(unknown)}")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))  # inherited by every child
    signal.signal(signal.SIGINT, signal.default_int_handler)  # in a background job they would inherit SIG_IGN
    failures = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            trial, started, verdict = Trial(Path(folder)), time.monotonic(), "ok"
            try:
                CASES[name](trial)
            except Failed as failure:
                verdict, failures = f"FAILED: {failure}", failures + 1
            print(f"{name:18} {time.monotonic() - started:6.1f} s {trial.peak / MB:6.0f} MB  {verdict}", flush=True)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
