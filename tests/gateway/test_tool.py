"""Cut text can be had, by a route that the agent has."""

import json
import re
import shlex

import pytest

from extractor import Reducer, UsageError, reduce_request
from extractor.gateway import Policy
from extractor.gateway.tool import expand_tool, handle_expand, reduce_result
from tests.gateway.talk import FORMATS, Turn, bash, handle_in, outputs, request
from tests.support import cli, failed_run, passing_lines

LOG = failed_run()
RUN = Turn("run_tests", {}, LOG)


def closing(body, **settings):
    return outputs(Reducer().gateway.reduce(body, Policy(**settings)).body)[0].splitlines()[-1]


def test_a_shell_gets_a_command_that_works():
    command = re.search(r"rest: (.*)\]", closing(request([bash("pytest", LOG)])))[1]
    program, *arguments = shlex.split(command.replace("A-B", "11-210"))
    assert program == "extractor" and cli(*arguments).stdout.decode() == passing_lines(200, 10)


@pytest.mark.parametrize("format", FORMATS[:3])
def test_a_registered_tool_is_named_and_its_result_is_never_cut(format):
    tools = [{"name": "bash"}, expand_tool(format)]
    marker = closing(request([RUN], format, tools=tools))
    assert f"rest: extractor_expand(handle={handle_in(marker)})" in marker
    arguments = {"handle": handle_in(marker)}
    assert handle_expand(json.dumps(arguments)) == LOG
    calls = [Turn("extractor_expand", arguments, LOG), bash(f"extractor expand {handle_in(marker)}", LOG)]
    reduced = reduce_request(request([RUN, *calls], format, tools=tools))
    assert outputs(reduced)[1:] == [LOG, LOG] and reduced["tools"] == tools


def test_an_mcp_tool_is_named():
    assert "rest: mcp__extractor__expand(" in closing(request([RUN], tools=[{"name": "mcp__extractor__expand"}]))


def test_no_route_is_offered_that_the_agent_lacks():
    assert "rest:" not in closing(request([RUN], tools=[{"name": "run_tests"}]))
    assert "rest:" not in closing(request([bash("pytest", LOG)]), shell_route=False)


def test_an_expansion_is_known_without_its_call():
    def continued(call_id, output):
        item = {"type": "function_call_output", "call_id": call_id, "output": output}
        return {"previous_response_id": "resp_1", "input": [item], "tools": [expand_tool("responses")]}

    body = continued("b", handle_expand({"handle": handle_in(closing(continued("a", LOG))), "lines": "1-250"}))
    assert reduce_request(body) is body


def test_the_handler_answers_mistakes_in_words():
    handle = handle_in(closing(request([RUN])))
    assert handle_expand({"handle": handle, "grep": "case_7 ", "lines": ""}) == "8:" + passing_lines(1, 7)
    assert handle_expand({"handle": handle, "grep": "absent"}) == "No line matches."
    for arguments in "{", {}, {"handle": "x1"}, {"handle": handle, "lines": "9-2"}, {"handle": handle, "grep": "("}:
        assert handle_expand(arguments).startswith("Error: ")
    assert handle_expand({"handle": handle}, Reducer(namespace="stranger")).startswith("Error: ")
    with pytest.raises(UsageError):
        expand_tool("gemini")


def test_one_result_is_reduced_if_it_is_text_or_json():
    rows = [{"id": number, "state": "paid"} for number in range(3000)]
    assert "extractor_expand(handle=" in reduce_result("list_orders", {}, rows)
    for result in rows[:2], b"\x89PNG" * 9000, None:
        assert reduce_result("list_orders", {}, result) is result
