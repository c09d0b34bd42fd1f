import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from extractor_sandbox import Failed, run, runner


def failure(program, text=b"a\n", seconds=None):
    with pytest.raises(Failed) as caught:
        run(program, text, seconds=seconds)
    assert run("OUTPUT = INPUT", b"next") == b"next"
    return caught.value


def test_reads_input_and_goal():
    assert run("print('noise')\nOUTPUT = GOAL + INPUT", "é\n".encode(), "g\ud800") == "g?é\n".encode()


@pytest.mark.parametrize("text", [b"caf\xe9 \xff\n", "\U0010ff80".encode(), "\U0010ff80".encode() + b"\x80", b"\0"])
def test_any_bytes_come_back(text):
    assert run("OUTPUT = INPUT", text) == text


def test_output_may_be_line_indexes_or_lines():
    assert run("OUTPUT = [2, 0, 2, -1, 3]", b"a\nb\nc\n") == [0, 2]
    assert run("OUTPUT = LINES[1:]", b"a\nb\nc\n") == b"b\nc"


@pytest.mark.parametrize(
    ("program", "fault", "words"),
    [
        ("OUTPUT = (", "syntax", "line 1"),
        ("OUTPUT = " + "-" * 50_000 + "1", "syntax", "parsed"),
        ("#" * 200_000, "syntax", "longer"),
        ("x = 1\nOUTPUT = x / 0", "error", "ZeroDivisionError: division by zero, in `OUTPUT = x / 0`"),
        ("raise ValueError('a\\x1b[2J\\nb')", "error", "ValueError: a [2J b"),
        ("import socket", "error", "No module named 'socket'"),
        ("def f():\n  f()\nf()", "error", "RecursionError"),
        ("re_match('(', INPUT)", "error", "bad pattern"),
        ("re_match('((a{999}){999}){999}', 'a' * 6000)", "error", "repeats too much"),
        ("import os\nOUTPUT = os.environ['PATH']", "forbidden", "outside the sandbox"),
        ("x = 1", "output", "did not set OUTPUT"),
        ("OUTPUT = 1.5", "output", "must be a string"),
        ("OUTPUT = 'a' * 10**10", "memory", "memory limit"),
        ("x = []\nwhile True:\n  x.append('a' * 10**6)", "memory", "memory limit"),
        ("re_sub('', 'b' * 10**6, 'a' * 10**6)", "memory", "memory limit"),
    ],
    ids=lambda value: value[:30],
)
def test_each_failure_has_its_own_reason(program, fault, words):
    failed = failure(program, seconds=20)
    assert failed.fault == fault
    assert words in str(failed)


@pytest.mark.parametrize(
    "program",
    [
        "while True:\n  pass",
        "while True:\n  try:\n    while True:\n      pass\n  except BaseException:\n    pass",
        "while True:\n  re_match('b', 'a' * 6000)",
        "while True:\n  print('a' * 1000)",
        "try:\n  re_match(r'(a|aa)+\\1$', 'a' * 6000 + 'b')\nexcept Exception:\n  OUTPUT = 'caught'",
        "OUTPUT = str(7 ** 30_000_000 % 10)",
    ],
)
def test_time_limit_stops_it(program):
    assert failure(program, seconds=0.15).fault == "time"


def test_no_files(tmp_path):
    (tmp_path / "secret").write_text("secret")
    assert failure(f"OUTPUT = open({str(tmp_path / 'secret')!r}).read()").fault == "forbidden"
    assert failure(f"open({str(tmp_path / 'new')!r}, 'w').write('a')").fault == "forbidden"
    assert not (tmp_path / "new").exists()


def test_no_real_clock_or_randomness():
    program = "import random, time\ntime.sleep(100)\nOUTPUT = repr((time.time(), random.random()))"
    assert run(program, b"") == run(program, b"")
    assert run(program, b"").startswith(b"(946684800.0,")


def test_nothing_carries_over_between_programs():
    run("left = 1\nre.search = None\nOUTPUT = ''", b"")
    assert "NameError" in str(failure("OUTPUT = str(left)"))
    assert run("OUTPUT = re.search('a', INPUT)[0]", b"a") == b"a"


def test_a_worker_that_held_a_large_text_is_not_kept():
    run("OUTPUT = INPUT", b"warm")
    worker = runner._pool.idle[-1]
    assert run("OUTPUT = INPUT[:1]", b"a" * 2**24) == b"a"
    assert worker.process.returncode is not None


def test_threads():
    texts = [str(number).encode() for number in range(24)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda text: run("OUTPUT = INPUT", text), texts)) == texts


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_parent_and_child_both_work_after_a_fork():
    script = """
import os, sys
from extractor_sandbox import run
run("OUTPUT = INPUT", b"warm")
child = os.fork()
name = b"parent" if child else b"child"
assert all(run("OUTPUT = INPUT", name) == name for _ in range(5))
if child:
    assert os.waitpid(child, 0)[1] == 0 and run("OUTPUT = INPUT", name) == name
    assert "pydantic_monty" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def running_in_session(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session, *_ = path.read_text().rpartition(")")[2].split()
            found += [path] * (state != "Z" and int(its_session) == session)
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("signal_name", "seconds"), [("SIGINT", 600), ("SIGKILL", 1)])
def test_no_process_is_left_when_the_caller_is_stopped(signal_name, seconds):
    script = f"""
import signal, threading
from extractor_sandbox import run, runner
signal.signal(signal.SIGINT, signal.default_int_handler)
run("OUTPUT = INPUT", b"warm")
threading.Timer(0.2, print, [runner._pool.idle[0].process.pid], {{"flush": True}}).start()
run("while True: pass", b"", seconds={seconds})
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
        session = int(caller.stdout.readline())
        caller.send_signal(getattr(signal, signal_name))
    deadline = time.monotonic() + 30
    while running_in_session(session) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not running_in_session(session)
