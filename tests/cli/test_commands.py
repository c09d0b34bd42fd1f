import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from extractor import Reducer, __version__, reduce
from extractor.cli import COMMANDS
from extractor.integrations.installation import sandbox_store
from tests.support import EXTRACTOR, cli, failed_run

LOG = failed_run().encode()


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.txt").write_bytes(LOG)
    return tmp_path / "log.txt"


def test_reduce_then_expand_in_a_new_process(log):
    piped, named = cli("reduce", stdin=LOG), cli("reduce", log)
    assert piped.stdout == named.stdout == reduce(LOG).text and piped.stderr == b""
    handle = re.search(rb"extractor expand (\w+)", piped.stdout)[1].decode()
    assert cli("expand", handle).stdout == LOG
    assert cli("expand", handle, "--lines", "2-3").stdout == b"".join(LOG.splitlines(keepends=True)[1:3])
    assert cli("expand", handle, "--grep", "case_7 ").stdout == b"8:tests/test_cart.py::test_case_7 PASSED\n"


def test_json_has_the_fields_of_a_result(log):
    fields = json.loads(cli("reduce", log, "--json", "--no-markers").stdout)
    assert {"text", "handle", "spans", "writer", "program", "reason", "cached"} <= fields.keys()
    assert fields["text"].encode() == b"".join(LOG[start:end] for start, end in fields["spans"])


def test_verify_accepts_a_result_and_explains_a_lie(log):
    reduced = cli("reduce", log).stdout
    assert cli("verify", log, "-", stdin=reduced).returncode == 0
    lie = cli("verify", log, "-", stdin=b"00 passed in 0.31s\n")
    assert lie.returncode == 1 and b"inside a number" in lie.stderr


def test_empty_input_gives_empty_output():
    run = cli("reduce")
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")


def test_binary_input_passes_with_the_reason_on_stderr():
    data = failed_run().encode("utf-16")
    run = cli("reduce", stdin=data)
    assert run.stdout == data and b"UTF-16" in run.stderr


def test_the_locale_does_not_matter():
    data = LOG.replace(b"42", "四十二".encode() + b"\xff")
    assert cli("reduce", stdin=data, env={**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"}).stdout == reduce(data).text


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "big").write_bytes(b"\0" * 2**20)
    with subprocess.Popen(
        [*EXTRACTOR, "reduce", tmp_path / "big"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["expand", "x000"], 1, b"no output is stored"),
        (["reduce", "missing.txt"], 2, b"can't read missing.txt"),
        (["reduce", "--budget", "0"], 2, b"budget"),
        (["reduce", "--keep", "("], 2, b"bad pattern"),
        (["reduce", "--model", "anthropic:any"], 2, b"ANTHROPIC_API_KEY"),
        (["run"], 2, b"name a command"),
    ],
)
def test_errors_are_one_clear_line(arguments, status, message):
    run = cli(*arguments)
    assert (run.returncode, run.stdout, run.stderr.count(b"\n")) == (status, b"", 1) and message in run.stderr


def test_a_named_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(256 * 2**20 + 1)
    run = cli("reduce", tmp_path / "huge")
    assert run.returncode == 2 and b"256 MB" in run.stderr


def test_cache_info_and_clear(log):
    handle = reduce(LOG).handle
    assert json.loads(cli("cache", "info", "--json").stdout)["entries"] > 0
    assert cli("cache", "clear").returncode == 0
    assert cli("expand", handle).returncode == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert cli(command, "--help").stdout.startswith(f"usage: extractor {command}".encode())


def test_version():
    assert cli("--version").stdout.split() == [b"extractor", __version__.encode()]


def test_a_terminal_is_told_what_was_saved(log):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    subprocess.run([*EXTRACTOR, "reduce", log], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert re.fullmatch(rb"extractor: about [\d,]+ -> \d+ tokens, 9\d\.\d% saved \(builtin\)\r\n", os.read(ours, 999))


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_cache_covers_the_store_that_sandboxes_use(options, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    folder = sandbox_store(create=True)
    handle = Reducer(folder).reduce(failed_run()).handle
    copy = Path(folder, "failed-1")
    copy.write_text("secret")
    assert cli("expand", handle).returncode == 0 and folder in cli("cache", "info").stdout.decode()
    assert cli("cache", "clear", *options).returncode == 0
    assert cli("expand", handle).returncode == 1 and not copy.exists()
