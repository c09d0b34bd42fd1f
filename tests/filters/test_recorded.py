"""The model-written replies in fixtures/filters, replayed through the SDK, the sandbox and the proof."""

from pathlib import Path

import pytest

from benchmarks.corpus import read_fixtures, recall
from benchmarks.filters.outputs import VARIED
from benchmarks.goals import GOALS
from extractor import Reducer
from tests.support import FIXTURES

CASES = read_fixtures()
WRONG = "leaked-files"  # its pattern does not allow for the time that ends each line


def replayed(serve, name, output, goal, command):
    server = serve((FIXTURES / "filters" / f"{name}.md").read_text("utf-8"))
    result = Reducer(model="openai:recorded").reduce(output, goal, command)
    assert (result.writer, len(server.requests)) == ("model", 1), result.reason
    return result


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.name)
def test_a_goal_gets_the_right_lines_or_a_warning(serve, goal):
    result = replayed(serve, f"goal-{goal.name}", goal.output, goal.text, goal.command)
    if goal.name == WRONG:
        assert "found nothing" in result.reason and "may be wrong" in result.reason
    else:
        assert goal.score(result.spans) == (1, 1) and result.reason is None


@pytest.mark.parametrize("name", VARIED)
def test_a_fixture_keeps_its_evidence(serve, name):
    case = CASES[name]
    assert recall(case, replayed(serve, f"fixture-{Path(name).name}", case["text"], None, case["command"]).text) == 1
