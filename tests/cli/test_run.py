import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from extractor import expand, reduce
from tests.store.servers import eventually
from tests.support import EXTRACTOR, cli, failed_run, passing_lines


def python(script):
    return ["--", sys.executable, "-c", script]


def test_the_child_runs_once_and_its_status_is_returned(tmp_path):
    script = f"open({str(tmp_path / 'runs')!r}, 'a').write('x'); import sys; print(sys.stdin.read()); sys.exit(42)"
    run = cli("run", *python(script), stdin=failed_run().encode())
    assert (run.returncode, (tmp_path / "runs").read_text()) == (42, "x")
    assert b"assert 42 == 43" in run.stdout and len(run.stdout) < 1500


def test_stderr_is_part_of_the_output():
    assert cli("run", *python("import sys; sys.exit('broken')")).stdout.strip() == b"broken"


def test_a_signal_and_a_missing_program_have_the_shells_statuses():
    assert cli("run", *python("import os; os.kill(os.getpid(), 15)")).returncode == 143
    assert cli("run", "--", "no-such-program-anywhere").returncode == 127


def test_a_failing_store_loses_neither_output_nor_status(store_folder):
    store_folder.touch()
    run = cli(
        "run", *python("import sys; sys.stdout.write(sys.stdin.read()); sys.exit(3)"), stdin=failed_run().encode()
    )
    assert (run.returncode, run.stdout) == (3, failed_run().encode())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_an_idle_child_is_heard_and_a_signal_reaches_it(number):
    command = [*EXTRACTOR, "run", *python("import time; print('ready', flush=True); time.sleep(100)")]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(number)
        assert process.wait(60) == 128 + number


def started(script, **options):
    """The script can wait for the test with `input()`, so that no test depends on the clock."""
    return subprocess.Popen(
        [*EXTRACTOR, "run", *python(script)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, **options
    )


def read_until(process, text):
    seen = b""
    while text not in seen:
        seen += (more := process.stdout.read(9999))
        assert more, seen
    return seen


@pytest.mark.parametrize("number", [2, 3, 10])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_signal_reaches_the_child_once(kill, number):
    script = (
        f"import signal, time; seen = []; signal.signal({number}, lambda *_: seen.append(print('hit', flush=True)))\n"
        "print('ready', flush=True); input(); print(len(seen), 'times')"
    )
    with started(script, process_group=0, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        read_until(process, b"ready")
        kill(process.pid, number)
        read_until(process, b"hit")
        assert process.communicate(b"\n")[0] == b"1 times\n"


def test_a_daemon_neither_keeps_it_waiting_nor_dies(tmp_path):
    daemon = "(until [ -e stop ]; do echo tick; sleep 0.05; done; sleep 0.2; echo tick; touch alive) &"
    run = cli("run", "--", "sh", "-c", f"{daemon} echo started; exit 3", cwd=tmp_path)
    (tmp_path / "stop").touch()
    assert run.returncode == 3 and b"started\n" in run.stdout
    eventually((tmp_path / "alive").exists)


def test_a_child_that_never_pauses_is_heard():
    with started("import time\nwhile True: print('serving', flush=True); time.sleep(0.02)") as process:
        read_until(process, b"serving")
        process.terminate()


def test_a_long_run_has_one_numbering_and_one_handle_that_works_at_once():
    first, second = passing_lines(500) + "Go on? ", "yes\n" + failed_run(400).replace("cart", "shop")
    with started(f"print({first!r}, end='', flush=True); input(); print({second!r}, end='')") as process:
        shown = read_until(process, b"Go on? ").decode()
        assert expand(re.search(r"x\d{18}", shown)[0]) == first
        shown += process.communicate(b"\n")[0].decode()
    [handle] = set(re.findall(r"x\d{18}", shown))
    assert expand(handle) == first + second
    *body, closing = shown.splitlines()
    lines, kept = iter(enumerate((first + second).splitlines(), 1)), 0
    for line in body:
        number, original = next(lines)
        if cut := re.match(r"\[cut (\d+)-?(\d*)", line):
            assert int(cut[1]) == number
            for _ in range(number, int(cut[2] or number)):
                next(lines)
        else:
            assert line[-6:] == original[-6:]  # its start may be folded
            kept += 1
    assert closing.startswith(f"[kept {kept}/{len((first + second).splitlines())} lines; rest:")
    assert "Go on? yes" in body and "assert 42 == 43" in shown and len(body) < 40
    assert reduce(shown, budget=10).reason == "already reduced"


def test_a_pipeline_gets_a_hint():
    run = cli("run", "--", "pytest -v | tail")
    assert run.returncode == 127 and b"sh -c" in run.stderr


def test_a_stalled_download_still_parses():
    script = (
        "import sys, time; print(sys.stdin.read(9000), end='', flush=True); time.sleep(2.6); print(sys.stdin.read())"
    )
    run = cli("run", *python(script), stdin=json.dumps([{"id": n} for n in range(2000)]).encode())
    assert json.loads(run.stdout)


@pytest.mark.parametrize(
    "line",
    [
        "RUN env | grep -v '^_=' | sort",
        "LC_CTYPE=C RUN printenv LC_CTYPE",
        "LC_CTYPE=C.UTF-8 RUN printenv LC_CTYPE",
        "env app.profile=x MY-KEY=y RUN printenv app.profile MY-KEY",
        "f() { echo exported; }; export -f f; RUN bash -c f",
        "RUN printf '[%s]' '' ' ' -- -x $'\\xff'",
        "RUN sh -c 'echo out; echo error >&2; exit 4' 2>&-",
        "RUN sh -c 'echo out || exit 5' >&- 2>/dev/null",
        "RUN sh -c 'cat || exit 6' <&- 2>/dev/null",
        "RUN sh -c 'echo out; echo error >&2' 2>errors; echo and; cat errors",
        "RUN sh -c 'echo out; echo error >&2' >both 2>&1; cat both",
        "RUN sh -c 'echo three >&3' 3>&1",
        "RUN echo full >/dev/full 2>/dev/null",
        "printf 'echo \"$1\"' >script; chmod +x script; RUN ./script 'no #! line'",
        "set -o pipefail; RUN sh -c 'trap \"\" TERM; while :; do echo same; sleep 0.01; done' | head -1",
        "trap '' HUP; RUN sh -c 'kill -HUP $$; echo alive'",
    ],
)
def test_a_command_behaves_as_it_does_bare(line, tmp_path, store_folder):
    def outcome(prefix):
        variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "EXTRACTOR_STORE": str(store_folder)}
        command = ["bash", "--norc", "-c", line.replace("RUN", prefix)]
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, timeout=60)
        return done.returncode, done.stdout, done.stderr

    assert outcome(shlex.join([*EXTRACTOR, "run", "--"])) == outcome("env")


@pytest.mark.parametrize(
    ("name", "value", "is_reduced"),
    [("PROGRAMS", "no-such-folder", True), ("MODEL", "nobody:x", True), ("STORE_MB", "lots", False)],
)
def test_a_bad_variable_does_not_stop_the_command(name, value, is_reduced, monkeypatch):
    monkeypatch.setenv(f"EXTRACTOR_{name}", value)
    run = cli("run", "--", "sh", "-c", f"echo $EXTRACTOR_{name}; tr a a; exit 3", stdin=failed_run().encode())
    assert (run.returncode, b"[cut " in run.stdout, run.stderr.count(b"\n")) == (3, is_reduced, 1)
    monkeypatch.delenv(f"EXTRACTOR_{name}")
    original = expand(re.search(r"x\d{18}", run.stdout.decode())[0]) if is_reduced else run.stdout
    assert value in str(original)


def test_a_bad_option_does(tmp_path):
    assert cli("run", "--budget", "0", "--", "touch", tmp_path / "ran").returncode == 2
    assert not (tmp_path / "ran").exists()


def test_it_uses_the_filters_that_reduce_uses(tmp_path):
    output = "".join(f"shelf {n} holds {n % 7} crates of item-{n * 37}\n" for n in range(600)) + "stock taken\n"
    (tmp_path / "stock.txt").write_text(output)
    reply = "OUTPUT = [i for i, line in enumerate(LINES) if ' holds ' not in line or line.startswith('shelf 41')]"
    learned = cli("learn", tmp_path / "stock.txt", "--command", "tr a a", "--reply", "-", stdin=reply.encode())
    assert learned.returncode == 0
    shown = cli("run", "--", "tr", "a", "a", stdin=output.encode()).stdout
    result = reduce(output, command="tr a a")
    assert result.program.strip() == reply and shown.decode() == result.text


def test_at_a_terminal_ctrl_c_ends_it_as_it_ends_the_command():
    ours, theirs = os.openpty()
    command = [*EXTRACTOR, "run", "--", "sh", "-c", "echo last words; kill -INT $$"]
    done = subprocess.run(
        command, stdin=theirs, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, done.stdout) == (-signal.SIGINT, b"last words\n")


@pytest.mark.parametrize("number", [9, 15])
def test_a_wrapper_can_die_of_its_commands_signal(number):
    script = f"from extractor.integrations import child; child.run(['sh', '-c', 'kill -{number} $$'], list, None, True)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -number
