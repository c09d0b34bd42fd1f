"""The shipped filters, on the outputs in fixtures/formats."""

import json
import subprocess
import sys

import pytest

from benchmarks.filters import ship
from extractor import Reducer
from extractor.agents.calls import parse_command
from extractor.core.options import Options
from extractor.core.proposal import Proposal
from extractor.filters import reuse, shipped
from tests.support import cli, fixture

NAMES = list(shipped.index())
CASES = {name: ship.read_records(ship.FIXTURES / f"{name}.jsonl.xz") for name in NAMES}
each = pytest.mark.parametrize("name", NAMES)


def checks(name):
    return ship.checks_of(CASES[name])


def forced(name, case):
    """The result when this filter runs, whether or not it would be chosen."""
    return ship.result_of(case, lambda job: reuse.write(job, shipped.load(name)))


def lost(case, result):
    builtin_lacks = ship.missing(case, ship.result_of(case, None))
    return [need for need in ship.missing(case, result) if need not in builtin_lacks]


@pytest.fixture(scope="module")
def served():
    """A filter's name, and an output that it serves."""
    reducer = Reducer(False, "")
    pairs = ((name, case) for name in NAMES for case in checks(name))
    return next(pair for pair in pairs if reducer.reduce(pair[1]["text"]).program == shipped.load(pair[0]).source)


@each
def test_it_still_meets_the_shipping_rule(name):
    entry = shipped.load(name)
    assert entry.model and entry.tool and len(CASES[name]) - len(checks(name)) >= 3
    assert shipped.index()[name] == ship.about(entry)
    trial = ship.trial(entry, CASES[name])
    assert trial.passes, trial


@each
def test_whichever_filter_is_chosen_loses_no_need(name):
    for case in CASES[name]:
        assert not lost(case, Reducer().reduce(case["text"], command=case["command"]).text), case["id"]


@each
def test_it_loses_no_need_of_other_tools(name):
    others = (NAMES[(NAMES.index(name) + step) % len(NAMES)] for step in (1, 5, 11))
    assert not list(ship.lost_when_forced(shipped.load(name), (case for other in others for case in checks(other))))


@each
def test_it_keeps_a_new_section_wherever_that_stands(name):
    longer = (longer for case in checks(name) for longer in ship.with_section(case))
    assert not list(ship.lost_when_forced(shipped.load(name), longer))


def test_the_library_the_cli_and_the_gateway_agree(served):
    _, case = served
    result = Reducer().reduce(case["text"], command=case["command"])
    printed = cli("reduce", "--json", "--no-store", "--command", case["command"], stdin=case["text"].encode())
    assert json.loads(printed.stdout)["program"] == result.program and result.writer == "library"
    call = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": case["command"]}}
    answer = {"type": "tool_result", "tool_use_id": "call", "content": case["text"]}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]
    body = Reducer().reduce_request({"model": "agent", "messages": messages})
    assert body["messages"][-1]["content"][0]["content"] == result.text


def test_none_serves_a_file_read(served):
    _, case = served
    for options in {"command": "cat run.txt", "budget": 600}, {"command": "cat run.txt; make"}:
        assert Reducer().reduce(case["text"], **options).writer != "library"


def test_none_serves_a_ci_jobs_log(served):
    _, case = served
    log = f"##[group]Run make\n{case['text']}\n##[error]Process completed with exit code 1.\n"
    assert Reducer().reduce(log, command=case["command"]).writer != "library"


def test_a_goal_does_not_turn_it_off(served):
    name, case = served
    assert Reducer().reduce(case["text"], goal="why").program == shipped.load(name).source


def test_it_is_listed_shown_and_disabled(served):
    name, case = served
    assert [name, "shipped"] in [row.split()[:2] for row in cli("programs").stdout.decode().split("\n")]
    assert cli("programs", "show", name).stdout.decode().endswith(shipped.load(name).source)
    assert cli("programs", "remove", name).returncode == 2
    for action, which, is_used in ("enable", name, True), ("disable", name, False), ("enable", "shipped", True):
        assert cli("programs", action, which).returncode == 0
        assert (Reducer().reduce(case["text"]).program == shipped.load(name).source) == is_used


def test_a_team_filter_wins(served, tmp_path):
    name, case = served
    (tmp_path / "ours.py").write_text(shipped.load(name).as_file() + "# our copy\n", "utf-8")
    assert Reducer(programs=tmp_path).reduce(case["text"], command=case["command"]).program.endswith("# our copy\n")


def test_a_result_is_within_the_budget_and_no_larger_than_the_builtin_one(served):
    name, case = served
    job = ship.job_of(case)
    assert isinstance(reuse.write(job, shipped.load(name)), Proposal)
    assert len(forced(name, case)) < len(ship.result_of(case, None))
    assert Reducer().reduce(case["text"], budget=300).tokens_after <= 306


def test_no_sandbox_starts_when_none_fits():
    script = "import sys, extractor\nextractor.reduce(sys.stdin.read())\nassert 'extractor_sandbox' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], input=fixture("logs/nginx-access"), check=True)


def test_a_disabled_filter_does_not_serve_the_parts_of_a_long_run_either(served):
    _, case = served
    data, options = case["text"].encode(), ship.job_of(case).options
    assert Reducer().preview(data, options).writer == "library"
    assert cli("programs", "disable", "shipped").returncode == 0
    assert Reducer().preview(data, options).writer != "library"


MAVEN = b"[INFO] Scanning for projects...\n"
SUCCESS = b"[INFO] BUILD SUCCESS\n"
LINE = b"[INFO] the build goes on and on\n"


@pytest.mark.parametrize(
    ("text", "command", "is_run"),
    [
        (MAVEN + LINE * 200, "mvn verify", True),
        (MAVEN + LINE * 200 + SUCCESS, "./build.sh", True),
        (MAVEN + LINE * 200, "./build.sh", False),  # one sign may be a quotation
        (LINE * 200, "mvn verify", False),
        (MAVEN + LINE * 20 + SUCCESS, "mvn verify", False),  # too small to gain
        (MAVEN + LINE * 2000 + SUCCESS, "mvn verify", True),
        (MAVEN + LINE * 2000 + SUCCESS, "", False),  # most likely a CI job's log
        (MAVEN + LINE * 20_000 + SUCCESS, "mvn verify", False),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else value,
)
def test_it_runs_only_where_it_can_pay(text, command, is_run):
    assert shipped.chosen(shipped.index(), text, Options(call=parse_command(command))) == (["maven"] if is_run else [])
