"""The promises hold for every kind of output, and through every request format."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import expand, reduce, reduce_request
from extractor.agents.calls import parse_command
from extractor.core.output import Output
from extractor.engine import syntax_of
from extractor.markers.audit import audit
from tests.gateway.talk import FORMATS, bash, outputs, request
from tests.properties.strategies import KINDS, outputs_of_a_kind, plain_lines

goals = st.none() | st.sampled_from(["What is in row 41?", "oak17"]) | plain_lines
commands = st.sampled_from([None, "./survey", "cat rows.txt", "grep -rn plant src"])


@settings(max_examples=300)
@given(outputs_of_a_kind(), goals, commands, st.sampled_from([None, None, 30, 400, 1500]))
def test_a_result_is_proved_verified_within_its_budget_and_final(data, goal, command, budget):
    result = reduce(data, goal, command, budget)
    assert "the proof failed" not in (result.reason or "")
    audit(data, result.text)
    assert reduce(result.text, goal, command, budget).text == result.text
    if result.handle:
        assert expand(result.handle) == data
        assert not budget or budget < 400 or result.tokens_after <= budget * 1.1


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15)
@given(outputs_of_a_kind())
def test_every_format_sends_the_same_result(format, data):
    turns = [bash("./survey", data.decode(errors="replace"))]
    assert outputs(reduce_request(request(turns, format))) == outputs(reduce_request(request(turns)))


def test_the_strategy_reaches_every_kind_that_has_records():
    texts = (a + "".join(b.format(n=n, w="oak") for n in range(150)) + c for a, b, c in KINDS.values())
    reached = {syntax_of(Output(text.encode()), parse_command("./survey")) for text in texts}
    assert reached == {"json", "diff", "table", "xml", "html", "source", "lines"}
