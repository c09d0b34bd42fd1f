"""The model-written replies in fixtures/filters, replayed through the SDK, the sandbox and the proof."""

import json

import pytest

from benchmarks.goals import GOALS
from extractor import Reducer, reduce
from tests.support import FIXTURES, ROOT


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.name)
def test_a_goal_gets_all_of_its_lines_and_few_others(serve, goal):
    server = serve((FIXTURES / "filters" / f"goal-{goal.name}.md").read_text("utf-8"))
    result = Reducer(model="openai:recorded").reduce(goal.output, goal.text, goal.command)
    assert (result.writer, result.reason, len(server.requests)) == ("model", None, 1)
    recall, precision = goal.score(result.spans)
    assert recall == 1
    assert precision > 0.5  # the prompt asks for near misses too


def test_the_readme_shows_the_recorded_filter_and_it_finds_the_failed_payments():
    program = (FIXTURES / "filters/mcp-example.py").read_text("utf-8")
    assert program in (ROOT / "README.md").read_text("utf-8")
    result = reduce((FIXTURES / "json/mcp-example.txt").read_text("utf-8"), program=program)
    rows = json.loads(result.text)["data"]["rows"]
    assert [row["id"] for row in rows if isinstance(row, dict)] == [10412, 10439, 10460]
