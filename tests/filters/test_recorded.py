"""The model-written replies in fixtures/filters, replayed through the SDK, the sandbox and the proof."""

import pytest

from benchmarks.goals import GOALS
from extractor import Reducer
from tests.support import FIXTURES

WRONG = "leaked-files"  # its pattern does not allow for the time that ends each line


def replayed(serve, name, output, goal, command):
    server = serve((FIXTURES / "filters" / f"{name}.md").read_text("utf-8"))
    result = Reducer(model="openai:recorded").reduce(output, goal, command)
    assert len(server.requests) == (2 if WRONG in name else 1), result.reason
    return result


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.name)
def test_a_goal_gets_the_right_lines_or_a_warning(serve, goal):
    result = replayed(serve, f"goal-{goal.name}", goal.output, goal.text, goal.command)
    if goal.name == WRONG:
        assert result.writer == "builtin" and "kept almost nothing" in result.reason
    else:
        assert goal.score(result.spans) == (1, 1) and (result.writer, result.reason) == ("model", None)
