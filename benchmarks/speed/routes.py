"""The ways in: library, CLI, hook and proxy. Each gets a warm-up output and then those to time, in fresh processes."""

import http.client
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import methods
from benchmarks.corpus import scratch_store
from benchmarks.loopback import serving
from benchmarks.replay import Body, Message
from benchmarks.speed.inputs import KINDS, grow

TIMEOUT = 60
EXTRACTOR = str(Path(sys.executable).with_name("extractor"))
WORKER = [sys.executable, "-m", "benchmarks.speed.worker"]


class Failed(Exception):
    """A run gave no figure; the message goes in the table instead."""


class Timing(NamedTuple):
    seconds: float
    peak: int  # bytes resident
    returned: int  # the size of the result


Route = Callable[[str, list[bytes]], list[Timing]]


def launch(command: list[str], stdin: bytes = b"") -> tuple[Timing, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "in")
        target = Path(folder, "out")
        source.write_bytes(stdin)
        launcher = [sys.executable, "-S", Path(__file__).with_name("launcher.py"), str(TIMEOUT), source, target]
        done = subprocess.run([*map(str, launcher), *command], capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Failed("did not start")
        seconds, peak, status = done.stdout.split()
        if int(status):
            print(done.stderr[-500:], end="", file=sys.stderr)
            raise Failed(f"over {TIMEOUT} s" if float(seconds) >= TIMEOUT else f"status {status}")
        stdout = target.read_bytes()
    return Timing(float(seconds), int(peak), len(stdout)), stdout


def library(method: str, kind: str, outputs: list[bytes]) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(outputs))]
        for file, output in zip(files, outputs, strict=True):
            file.write_bytes(output)
        whole, printed = launch([*WORKER, method, kind, *map(str, files)])
    return [Timing(float(seconds), whole.peak, int(size)) for seconds, size in map(bytes.split, printed.splitlines())]


def cli(kind: str, outputs: list[bytes]) -> list[Timing]:
    command = [EXTRACTOR, "reduce", "--command", KINDS[kind].command, "--goal", KINDS[kind].goal]
    return [launch(command, output)[0] for output in outputs]


def run(kind: str, outputs: list[bytes]) -> list[Timing]:
    return [launch([EXTRACTOR, "run", "--", "cat"], output)[0] for output in outputs]


def numpy(kind: str, outputs: list[bytes]) -> list[Timing]:
    """The least that a process which ranks lines can take."""
    program = "import gc, os; gc.disable(); os.environ['OPENBLAS_NUM_THREADS'] = '1'; import numpy; gc.freeze()"
    return [launch([sys.executable, "-c", program])[0] for _ in outputs]


def rtk(kind: str, outputs: list[bytes]) -> list[Timing]:
    return [launch(["rtk", "log"], output)[0] for output in outputs]


def hook(kind: str, outputs: list[bytes]) -> list[Timing]:
    timings = []
    for output in outputs:
        event = {
            "hook_event_name": "PostToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": KINDS[kind].command},
            "tool_response": {"stdout": output.decode(), "stderr": "", "interrupted": False},
        }
        timing, _ = launch([EXTRACTOR, "hook"], json.dumps(event).encode())
        timings.append(timing._replace(returned=timing.returned or len(output)))  # silence means unchanged
    return timings


def turn(number: int, command: str, output: bytes) -> list[Message]:
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    call = {"id": f"call_{number}", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": output.decode()},
    ]


def proxy(kind: str, outputs: list[bytes]) -> list[Timing]:
    """Times the whole round trip, to an upstream that answers with the size of the tool result that reached it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with serving(lambda body: str(len(body["messages"][-1]["content"]))) as url:
        command = [EXTRACTOR, "proxy", "--port", str(port), "--openai-url", url, "--anthropic-url", url]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                _await_port(server, port)
                return [_post(server.pid, port, turn(n, KINDS[kind].command, o)) for n, o in enumerate(outputs)]
            finally:
                server.terminate()


def _await_port(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise Failed("did not start")


def _post(pid: int, port: int, messages: list[Message]) -> Timing:
    body: Body = {"model": "agent", "messages": [{"role": "user", "content": "Fix the build."}, *messages]}
    data = json.dumps(body).encode()
    headers = {"content-type": "application/json", "authorization": "Bearer dummy"}
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
    started = time.perf_counter()
    try:
        connection.request("POST", "/v1/chat/completions", data, headers)
        response = connection.getresponse()
        reply = response.read()
    except OSError as error:
        raise Failed(type(error).__name__) from error
    finally:
        connection.close()
    seconds = time.perf_counter() - started
    if response.status != 200:
        raise Failed(f"HTTP {response.status}")
    message = json.loads(reply)["choices"][0]["message"]
    return Timing(seconds, _peak(pid), int(message["content"]))


def _peak(pid: int) -> int:
    """The peak memory in bytes of a running process and its children together."""
    status = Path(f"/proc/{pid}/status").read_text()
    own = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return own + sum(_peak(int(child)) for child in children.split())


OURS: dict[str, Route] = {"library": partial(library, "extractor"), "cli": cli, "hook": hook, "proxy": proxy}
ROUTES = OURS | {name: rtk if name == "rtk" else partial(library, name) for name in methods.PEERS}


def new_outputs(kind: str, size: int, count: int) -> list[bytes]:
    """A warm-up that loads the code and opens the store, then `count` outputs that the store has not seen."""
    return [grow(kind, 30_000, seed=0), *(grow(kind, size, seed) for seed in range(1, count + 1))]


def measure(route: Route, kind: str, outputs: list[bytes]) -> Timing:
    """The median time and highest peak after the warm-up, on an empty store."""
    with scratch_store():
        timings = route(kind, outputs)[1:]
    seconds, peaks, sizes = zip(*timings, strict=True)
    return Timing(median(seconds), max(peaks), sizes[-1])
