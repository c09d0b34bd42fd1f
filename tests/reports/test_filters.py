"""Whether filters pay, from real filters and a scripted model to the figures of `stats`."""

import json

import pytest

from extractor import Reducer
from tests.filters import ferry
from tests.model_server import ModelServer
from tests.support import cli

MODEL = "openai:small"


def stats():
    return json.loads(cli("stats", "--json").stdout)


def test_a_per_output_filter_has_its_gain_its_cost_and_its_expansion(monkeypatch):
    output, settings = ferry.manifest(), {"goal": "Who sails?", "command": "ferry manifest"}
    builtin = Reducer(store=False).reduce(output, **settings)
    with ModelServer(ferry.TO_FARO) as server:
        server.point(monkeypatch)
        reducer = Reducer(model=MODEL)
        result = reducer.reduce(output, **settings)
    reducer.expand(result.handle, "1-10")
    summary = stats()
    account = summary["by_filter"]["per-output: ferry"]
    assert account["filter_gain"] == pytest.approx(builtin.tokens_after - result.tokens_after, rel=0.2, abs=100)
    assert account["model_dollars"] == summary["model"]["dollars"] > 0
    assert (account["cuts"], account["cuts_expanded"]) == (1, 1)
    assert summary["filters_by_tool"] == {"ferry": account}


@pytest.mark.parametrize("kind", ["learned", "team"])
def test_what_learn_spent_is_charged_to_the_filter_that_it_saved(monkeypatch, tmp_path, kind):
    sample = tmp_path / "plan.txt"
    sample.write_text(ferry.plan())
    place = []
    with ModelServer(ferry.REPLY) as server:
        server.point(monkeypatch)
        if kind == "team":
            place = ["--to", tmp_path / "ferry.py"]
        assert cli("learn", sample, "--command", "ferry", "--model", MODEL, *place).returncode == 0
    Reducer(programs=tmp_path).reduce(ferry.plan(1), command="ferry")
    [(name, account)] = stats()["by_filter"].items()
    assert name.startswith(f"{kind}: ")
    assert account["cuts"] == 1 and account["filter_gain"] > 0 and account["model_dollars"] > 0
