"""`extractor learn`, and learning in the gateway."""

import json
import threading

import pytest

from extractor import Reducer
from tests.filters import ferry
from tests.model_server import Reply, fenced
from tests.support import cli, fixture


@pytest.fixture
def files(tmp_path):
    (tmp_path / "reply.md").write_text(ferry.REPLY)
    for seed in 1, 2:
        (tmp_path / f"{seed}.txt").write_text(ferry.plan(seed))
    return tmp_path / "1.txt", tmp_path / "2.txt"


def test_with_no_model_it_prints_the_prompt_and_takes_the_reply(files, tmp_path):
    handle = Reducer().reduce(ferry.plan(3), budget=100).handle
    asked = cli("learn", *files, handle, "--command", "ferry plan")
    assert all(ferry.plan(seed).encode() in asked.stdout for seed in (1, 2, 3)) and b"--reply" in asked.stderr
    assert Reducer().reduce(ferry.plan(4)).writer != "library"
    shown = cli("learn", *files, handle, "--reply", "-", stdin=ferry.REPLY.encode()).stdout.decode()
    assert "  Ferry planner 2.1\n- Weighed route 10 " in shown and "- (77 more)\n  Chosen: route 17" in shown
    result = Reducer().reduce(ferry.plan(4))
    assert result.writer == "library" and "Weighed" not in result.text and "route 47" in result.text


def test_with_a_model_it_asks_once_for_all_outputs(serve, files):
    server = serve(ferry.REPLY)
    assert cli("learn", *files, "--model", "anthropic:small").returncode == 0
    [request] = server.requests
    assert request["messages"][0]["content"].encode() == cli("learn", *files).stdout
    assert b"anthropic:small" in cli("programs").stdout


def test_a_sign_chooses_it_for_an_output_of_another_shape(files, tmp_path):
    cli("learn", *files, "--reply", tmp_path / "reply.md")
    table = "".join(f"| {n} | {n * n} |\n" for n in range(300))
    result = Reducer().reduce(ferry.plan(5, count=12) + table)
    assert result.writer == "library" and "Weighed" not in result.text


def test_it_saves_to_a_folder_or_nowhere(files, tmp_path):
    cli("learn", *files, "--reply", tmp_path / "reply.md", "--dry-run")
    cli("learn", *files, "--reply", tmp_path / "reply.md", "--to", tmp_path / "team" / "ferry.py")
    assert Reducer().reduce(ferry.plan(4)).writer != "library"
    assert Reducer(programs=tmp_path / "team").reduce(ferry.plan(4)).writer == "library"


def test_a_learned_filter_can_be_disabled_and_enabled(files, tmp_path):
    name = cli("learn", *files, "--reply", tmp_path / "reply.md").stderr.split()[-1].decode()
    for action, is_used in ("disable", False), ("enable", True):
        assert cli("programs", action, name).returncode == 0
        assert (Reducer().reduce(ferry.plan(4)).writer == "library") == is_used


@pytest.mark.parametrize(
    ("arguments", "reply", "words"),
    [
        (["--reply", "-"], "OUTPUT = misspelt", "NameError"),
        (["--reply", "-"], "OUTPUT = INPUT", "kept nearly everything"),
        (["--command", "a", "--command", "b", "--command", "c"], "", "once for each"),
        (["x123"], "", "no output is stored"),
        (["--to", "ferry.txt"], "", "ends in .py"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(files, arguments, reply, words):
    done = cli("learn", *files, *arguments, stdin=reply.encode())
    assert done.returncode and words in done.stderr.decode() and not Reducer().store.keys("program:")


def sent(reducer, output, tool="mcp__ferry__routes", arguments=None):
    call = {"type": "tool_use", "id": "call", "name": tool, "input": arguments or {}}
    messages = [
        {"role": "user", "content": "Plan the secret crossing."},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call", "content": output}]},
    ]
    return reducer.reduce_request({"model": "agent", "messages": messages})["messages"][-1]["content"][0]["content"]


def replayed(reducer, outputs, **call):
    results = []
    for output in outputs:
        results.append(sent(reducer, output, **call))
        reducer.filters("").wait()
    return results


@pytest.fixture
def free(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "prompt=0,reply=0")


def test_no_request_waits_and_the_filter_comes_from_three_outputs(serve, free):
    gate = threading.Event()
    server, reducer = serve(Reply(ferry.JSON_REPLY, gate=gate)), Reducer(model="openai:small")
    assert all("photo_url" in sent(reducer, ferry.bookings(seed)) for seed in range(4))
    gate.set()
    reducer.filters("").wait()
    assert "photo_url" not in sent(reducer, ferry.bookings(5))
    [request] = server.requests
    asked = request["messages"][0]["content"]
    assert all(ferry.bookings(seed) in asked for seed in range(3)) and "secret" not in asked


def test_stats_count_a_filter_that_was_not_learned_and_quote_no_output(serve, free):
    serve(*["OUTPUT = int(LINES[0])"] * 2)
    replayed(Reducer(model="openai:small"), map(ferry.plan, range(3)))
    model = json.loads(cli("stats", "--json").stdout)["model"]
    assert (model["calls"], model["failures"]) == (2, {"the filter failed (error)": 1})


def test_a_format_is_learned_once_it_has_cost_three_times_as_much_as_a_filter(serve):
    server = serve(ferry.REPLY)
    results = replayed(Reducer(model="openai:small"), map(ferry.plan, range(12)))
    assert 5 < ["Weighed" in result for result in results].index(False) < 11 and len(server.requests) == 1


def test_a_failure_is_logged_and_the_count_starts_again(serve, free, caplog):
    server = serve(Reply(status=500))
    replayed(Reducer(model="openai:small"), map(ferry.plan, range(7)))
    assert len(server.requests) == 2 and "learning a filter: the model's server answered 500" in caplog.text


def test_the_cap_stops_the_gateway_but_not_an_explicit_call(serve):
    server = serve(ferry.REPLY)
    replayed(Reducer(model="openai:small", spend_cap=0.01), map(ferry.plan, range(12)))
    assert not server.requests
    assert Reducer(model="openai:small", spend_cap=0).reduce(ferry.plan()).writer == "model"


def test_files_are_never_learned(serve, free):
    server, reducer = serve(fenced("OUTPUT = without('^ ')")), Reducer(model="openai:small")
    replayed(reducer, map(ferry.plan, range(4)), tool="Bash", arguments={"command": "cat plan.txt"})
    replayed(reducer, (fixture("source/python").decode() + f"x = {n}\n" for n in range(4)))
    assert not server.requests
