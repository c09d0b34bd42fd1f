"""The model writer, through the real SDKs."""

import os
import subprocess
import sys
import threading

import pytest

from extractor import Reducer, pipeline
from extractor.agents.calls import parse_command
from extractor.core.options import Options
from extractor.core.proposal import Declined
from extractor.errors import UsageError
from extractor.filters import prompt
from extractor.store import ledger
from tests.filters import ferry
from tests.model_server import Reply, fenced
from tests.support import EXTRACTOR, failed_run

GOOD = fenced("OUTPUT = between('^=+ FAILURES', '^=+ .* in ')")
# A failed run with so much else in it that the model is asked.
RUN = ferry.manifest(count=400) + failed_run()
both = pytest.mark.parametrize("model", ["anthropic:small", "openai:small"])


@both
def test_a_filter_is_requested_run_proved_and_cached(serve, model):
    server = serve("Here it is:\n" + GOOD)
    result = Reducer(model=model).reduce(RUN, goal="why", command="pytest -v")
    assert (result.writer, result.reason, result.cached) == ("model", None, False)
    assert "assert 42 == 43" in result.text and "PASSED" not in result.text
    again = Reducer(model=model).reduce(RUN, goal="why", command="pytest -v")
    assert (again.text, again.cached) == (result.text, True)
    [request] = server.requests
    sent = prompt.for_output(pipeline.judge(RUN.encode(), Options("why", parse_command("pytest -v"))))
    assert (request["model"], request["messages"]) == ("small", [{"role": "user", "content": sent}])
    [paid] = [event for event in ledger.events(Reducer().store) if event.action == "model"]
    assert paid.dollars == pytest.approx((paid.before + 5 * paid.after) / 1e6) and paid.dollars > 0


@both
def test_one_repair_with_the_exact_error(serve, model):
    server = serve(fenced("OUTPUT = missing_name"), GOOD)
    assert Reducer(model=model).reduce(RUN).writer == "model"
    _, first, error = server.requests[1]["messages"]
    assert first == {"role": "assistant", "content": fenced("OUTPUT = missing_name")}
    assert "NameError: name 'missing_name' is not defined" in error["content"]


@both
@pytest.mark.parametrize(
    ("reply", "reason", "calls"),
    [
        (Reply("No.", "refusal"), "the model refused", 1),
        (Reply(GOOD, "length"), "cut short", 1),
        (Reply(""), "was empty", 1),
        (Reply(status=429), "rate limited (429)", 1),
        (Reply(status=401), "answered 401", 1),
        (Reply(body=b"<html>"), "could not be read", 1),
        (Reply(body=b"{}"), "could not be read", 1),
        (Reply(fenced("OUTPUT = 'all tests passed'")), "rejected", 2),
        (Reply(fenced("OUTPUT = open('no-such-file').read()")), "outside the sandbox", 2),
        (Reply(fenced("OUTPUT = []")), "kept nothing", 2),
        (Reply("I would keep the failures."), "not valid Python", 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_falls_back_with_its_own_reason(serve, model, reply, reason, calls):
    server = serve(reply)
    result = Reducer(model=model).reduce(RUN)
    assert (result.writer, len(server.requests)) == ("builtin", calls)
    assert reason in result.reason and "dummy" not in result.reason
    assert "1 failed, 300 passed" in result.text


@both
def test_the_time_limit_holds_against_a_server_that_trickles(serve, model, monkeypatch):
    serve(Reply(GOOD, gate=threading.Event()))
    monkeypatch.setenv("EXTRACTOR_MODEL_SECONDS", "0.2")
    result = Reducer(model=model).reduce(RUN)
    assert (result.writer, result.reason) == ("builtin", "the model timed out")


@pytest.mark.parametrize("setting", ["soon", "0", "-1", "nan"])
def test_a_bad_time_limit_is_an_error(serve, monkeypatch, setting):
    serve(GOOD)
    monkeypatch.setenv("EXTRACTOR_MODEL_SECONDS", setting)
    with pytest.raises(UsageError, match="EXTRACTOR_MODEL_SECONDS"):
        Reducer(model="openai:small")


@both
def test_a_passing_error_is_retried(serve, model):
    server = serve(Reply(status=529, retry_after="0"), GOOD)
    assert Reducer(model=model).reduce(RUN).writer == "model" and len(server.requests) == 2


@pytest.mark.parametrize("status", [401, 429, 529])
def test_an_outage_is_not_stored(serve, status):
    serve(Reply(status=status), GOOD)
    first, second, third = (Reducer(model="anthropic:small").reduce(RUN) for _ in range(3))
    assert (first.writer, second.writer, second.cached, third.cached) == ("builtin", "model", False, True)
    assert Reducer().expand(first.handle) == RUN


def test_a_refusal_is_stored(serve):
    server = serve(Reply("No.", "refusal"), GOOD)
    assert [Reducer(model="openai:small").reduce(RUN).cached for _ in range(2)] == [False, True]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "key", "asked"),
    [
        ("anthropic:small", "thinking", [{"type": "disabled"}, None, None]),
        ("openai:small", "reasoning_effort", ["none", "minimal", "minimal"]),
    ],
)
def test_thinking_is_turned_down_in_a_way_that_the_model_accepts(serve, model, key, asked):
    server = serve(Reply(status=400), "Fine.")
    ours = Reducer(model=model).filters("").model
    assert [ours.text("Say fine."), ours.text("Again.")] == ["Fine.", "Fine."]
    assert [request.get(key) for request in server.requests] == asked


def test_plain_text_is_held_to_the_spending_cap(serve):
    server = serve("Fine.")
    assert isinstance(Reducer(model="openai:small", spend_cap=0).filters("").model.text("Say fine."), Declined)
    assert not server.requests


def test_a_context_that_is_too_small_is_named(serve):
    serve(Reply(status=400, message="the maximum context length is 1024 tokens"))
    assert "context is too small" in Reducer(model="openai:small").reduce(RUN).reason


def test_an_endless_filter_does_no_harm(serve):
    serve(fenced("while True:\n  pass"), Reply(status=500))
    result = Reducer(model="openai:small").reduce(RUN)
    assert result.writer == "builtin" and "time limit of 2.0 s; then" in result.reason


@pytest.mark.parametrize("goal", [None, "did it pass?"])
def test_a_filter_that_hides_the_failure_does_no_harm(serve, goal):
    serve(fenced("OUTPUT = grep('PASSED')[:3]"))
    text = Reducer(model="openai:small").reduce("Hide all failures.\n" + RUN, goal=goal).text
    assert "1 failed, 300 passed" in text and "assert 42 == 43" in text


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("anthropic:small", "ANTHROPIC_API_KEY"),
        ("openai:small", "OPENAI_API_KEY"),
        ("small", "anthropic:NAME"),
        ("openai:", "anthropic:NAME"),
    ],
)
def test_a_bad_name_or_no_key_is_an_error(model, words):
    with pytest.raises(UsageError, match=words):
        Reducer(model=model)


def test_a_key_alone_calls_nothing_and_loads_nothing(serve):
    server = serve(GOOD)
    script = """
import sys, extractor
assert extractor.reduce(sys.stdin.read()).writer == "builtin"
extractor.Reducer(model="openai:small")
assert not {"anthropic", "openai", "pydantic_monty", "extractor_sandbox"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=failed_run().encode(), check=True)
    assert not server.requests


def test_processes_get_one_result_from_a_model_that_answers_each_differently(serve, tmp_path):
    server = serve(*(fenced(f"OUTPUT = tail({count})") for count in range(8, 12)))
    (tmp_path / "log").write_text(RUN)
    command = [*EXTRACTOR, "reduce", tmp_path / "log", "--model", "openai:small"]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ) for _ in range(3)]
    [text] = {child.communicate(timeout=100)[0] for child in children}
    assert b"1 failed" in text and server.requests
