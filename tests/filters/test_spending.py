"""The gateway's use of a model: in the background, and only when it pays."""

import threading

import pytest

from extractor import Reducer
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import WriterFailed
from extractor.errors import UsageError
from tests.model_server import Reply, fenced
from tests.support import failed_run, fixture

BRIEF = fenced("OUTPUT = grep('^(E |FAILED|tests.*Error)') + tail(1)")


def writer(**settings):
    return Reducer(model="openai:small", **settings).models("")


def served(models, data, task="a task", rereads=20):
    try:
        return models.write_or_learn(Output(data), Options(goal=task), rereads).writer == "library"
    except WriterFailed:
        return False


def run_all(models, count, rereads=20):
    results = []
    for number in range(count):
        results.append(served(models, failed_run(300 + number).encode(), f"task {number}", rereads))
        models.wait()
    return results


@pytest.fixture
def free(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "0,0,3")


def test_no_request_waits_and_the_next_output_gets_the_filter(serve, free):
    gate = threading.Event()
    server, models = serve(Reply(BRIEF, gate=gate)), writer()
    assert not served(models, failed_run().encode(), "fix the cart")
    server.asked.wait(30)
    assert not served(models, failed_run(301).encode())
    gate.set()
    models.wait()
    assert served(models, failed_run(302).encode(), "another conversation's task")
    [request] = server.requests
    assert "fix the cart" not in request["messages"][0]["content"]


def test_a_shape_is_learned_only_once_it_has_earned_the_call(serve):
    server = serve(BRIEF)
    results = run_all(writer(), 30, rereads=200)
    assert 3 < results.index(True) < 29 and results[-1]
    assert len(server.requests) == 1


def test_few_rereads_do_not_repay_it(serve):
    server = serve(BRIEF)
    assert not any(run_all(writer(), 30, rereads=0)) and not server.requests


def test_a_model_that_fails_is_asked_ever_more_rarely(serve, caplog):
    server = serve(Reply(status=500))
    run_all(writer(), 40, rereads=900)
    assert 2 <= len(server.requests) <= 4
    assert "no filter was learned: the model's server answered 500" in caplog.text


def test_the_cap_stops_the_gateway_but_not_an_explicit_call(serve):
    server = serve(BRIEF)
    assert not any(run_all(writer(spend_cap=0.01), 3, rereads=10_000)) and not server.requests
    assert Reducer(model="openai:small", spend_cap=0).reduce(failed_run()).writer == "model"


def test_other_kinds_are_left_to_the_builtin_writer(serve, free):
    server, models = serve(BRIEF), writer()
    for name in "json/npm-ls", "diffs/git-log-p", "source/python", "search/grep-rn":
        assert not served(models, fixture(name))
    models.wait()
    assert not server.requests


def test_a_filter_that_keeps_more_than_the_builtin_writer_is_not_used(serve, free):
    server = serve(fenced("OUTPUT = tail(100)"))
    assert not any(run_all(writer(), 3)) and len(server.requests) == 1


@pytest.mark.parametrize("prices", ["1,5", "a,b,c", "1,-5,3", "nan,1,1"])
def test_bad_prices_are_an_error(serve, monkeypatch, prices):
    serve(BRIEF)
    monkeypatch.setenv("EXTRACTOR_PRICES", prices)
    with pytest.raises(UsageError, match="EXTRACTOR_PRICES"):
        writer()
