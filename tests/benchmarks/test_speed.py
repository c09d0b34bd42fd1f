import json

import pytest

from benchmarks.speed.inputs import KINDS, grow
from extractor.agents.calls import parse_command
from extractor.core.output import Output
from extractor.engine import syntax_of


@pytest.mark.parametrize("kind", KINDS)
def test_grown_outputs_have_their_size_and_differ_by_seed(kind):
    for size in 5000, 300_000:
        slack = 300 if KINDS[kind].growth == 1 else size / 10
        assert len(grow(kind, size, seed=1)) == pytest.approx(size, abs=slack)
        assert grow(kind, size, seed=1) == grow(kind, size, seed=1) != grow(kind, size, seed=2)


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("findings", "lines"),
        ("diff", "diff"),
        ("table", "table"),
        ("xml", "xml"),
        ("html", "html"),
        ("repr", "json"),
        ("notebook", "json"),
    ],
)
def test_grown_outputs_have_their_syntax(name, syntax):
    assert syntax == syntax_of(Output(grow(name, 300_000, seed=1)), parse_command(KINDS[name].command))


def test_grown_json_parses():
    items = [json.loads(line) for line in grow("json-lines", 300_000, seed=1).splitlines()]
    assert json.loads(grow("json", 300_000, seed=1)) == items
