"""Only the text of tool results changes, in every format."""

import asyncio
import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor import Reducer, UsageError, areduce_request, expand, reduce_request
from tests.gateway.talk import FORMATS, Turn, bash, handle_in, outputs, request, source
from tests.support import failed_run, fixture

LOG = failed_run()


def differences(old, new, path=()):
    if isinstance(old, dict):
        assert list(old) == list(new)
        return [found for key in old for found in differences(old[key], new[key], (*path, key))]
    if isinstance(old, list):
        pairs = enumerate(zip(old, new, strict=True))
        return [found for index, pair in pairs for found in differences(*pair, (*path, index))]
    return [] if old == new else [path]


@pytest.mark.parametrize("format", FORMATS)
def test_a_log_is_reduced_and_the_argument_is_left_alone(format):
    body = request([bash("pytest -v", LOG)], format)
    before = copy.deepcopy(body)
    reduced = reduce_request(body)
    [text] = outputs(reduced)
    assert body == before and len(differences(body, reduced)) == 1
    assert len(text) < len(LOG) / 10 and "assert 42 == 43" in text and "1 failed, 300 passed" in text
    assert expand(handle_in(text)) == LOG
    assert asyncio.run(areduce_request(body)) == reduced


@pytest.mark.parametrize("format", FORMATS)
def test_with_nothing_to_change_the_same_object_comes_back(format):
    body = request([bash("ls", "cart.py\n")], format, task=LOG, system=LOG)
    assert reduce_request(body) is body


def test_everything_around_a_text_block_stays():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBO" * 2000}}
    body = request([bash("pytest", "", signed=True)], system=[{"type": "text", "text": LOG}], novel={"a": [1]})
    text = {"type": "text", "text": LOG, "cache_control": {"type": "ephemeral"}}
    body["messages"][2]["content"][0] |= {"content": [image, text, {"type": "novel", "text": LOG}], "is_error": True}
    body["messages"][2]["content"].append({"type": "text", "text": LOG})
    assert differences(body, reduce_request(body)) == [("messages", 2, "content", 0, "content", 1, "text")]


def test_every_kind_of_output_in_responses():
    streams = {"stdout": failed_run(301), "stderr": failed_run(302), "outcome": {"type": "exit", "exit_code": 1}}
    body = {
        "previous_response_id": "resp_1",
        "input": [
            {"type": "custom_tool_call_output", "call_id": "a", "output": [{"type": "input_text", "text": LOG}]},
            {"type": "shell_call_output", "call_id": "b", "output": [streams]},
            {"type": "local_shell_call_output", "id": "c", "output": failed_run(303)},
        ],
    }
    changed = [path[-1] for path in differences(body, reduce_request(body))]
    assert changed == ["text", "stdout", "stderr", "output"]


def test_search_results_and_text_documents_in_a_result():
    found = {"type": "search_result", "source": "ci", "title": "Run", "content": [{"type": "text", "text": LOG}]}
    plain = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": failed_run(301)}}
    parts = {"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": failed_run(302)}]}}
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": LOG}}
    body = request([bash("pytest", [found, plain, parts, pdf])])
    changed = [path[5:] for path in differences(body, reduce_request(body))]
    assert changed == [(0, "content", 0, "text"), (1, "source", "data"), (2, "source", "content", 0, "text")]


def test_gemini_matches_results_without_ids_by_name_and_order():
    body = request([bash("cat ci.py", source(200)), bash("pytest", LOG)], "gemini")
    task, first_call, first, second_call, second = body["contents"]
    first_call["parts"][0]["thoughtSignature"] = "c2ln"
    first_call["parts"] += second_call["parts"]
    first["parts"] += second["parts"]
    body["contents"] = [task, first_call, first]
    changed = differences(body, reduce_request(body))
    assert changed == [("contents", 2, "parts", 1, "functionResponse", "response", "output")]


def test_a_result_that_is_a_json_value_stays_one():
    rows = {"total": 3000, "rows": [{"id": n, "state": "failed" if n == 1234 else "ok"} for n in range(3000)]}
    gemini, bedrock = (request([Turn("query", {}, "")], format) for format in ("gemini", "bedrock"))
    gemini["contents"][2]["parts"] = [{"function_response": {"name": "query", "response": rows}}]
    bedrock["messages"][2]["content"][0]["toolResult"]["content"] = [{"json": rows}]
    for value in (
        reduce_request(gemini)["contents"][2]["parts"][0]["function_response"]["response"],
        reduce_request(bedrock)["messages"][2]["content"][0]["toolResult"]["content"][0]["json"],
    ):
        assert value["total"] == 3000 and rows["rows"][1234] in value["rows"] and len(value["rows"]) < 1000
        assert json.loads(expand(handle_in(str(value)))) == rows


def test_a_json_value_that_is_reduced_as_text_is_still_an_object():
    value = {"log": LOG * 30}
    for _ in range(300):
        value = {"in": value}
    body = request([Turn("query", {}, "")], "gemini")
    body["contents"][2]["parts"][0]["functionResponse"]["response"] = value
    response = reduce_request(body)["contents"][2]["parts"][0]["functionResponse"]["response"]
    assert isinstance(response, dict) and "[kept " in str(response)


def test_what_a_program_or_a_hosted_shell_received_stays():
    body = request([bash("pytest", LOG)])
    body["messages"][1]["content"][0]["caller"] = {"type": "code_execution_20250825", "tool_id": "srv_1"}
    assert reduce_request(body) is body
    call = {"type": "shell_call", "call_id": "a", "environment": {"type": "container_reference"}, "action": {}}
    body = {"input": [call, {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": LOG, "stderr": ""}]}]}
    assert reduce_request(body) is body


def test_the_sdks_own_objects_are_read():
    from anthropic.types import ThinkingBlock, ToolUseBlock

    body = request([bash("pytest", LOG), bash("cat cart.txt", fixture("json/npm-ls").decode(), signed=True)])
    thinking, call = body["messages"][3]["content"]
    body["messages"][3]["content"] = [ThinkingBlock(**thinking), ToolUseBlock(**call)]
    assert reduce_request(body) is body  # one is sealed, the other a read


@pytest.mark.parametrize("output", ["\ud800" + LOG, LOG.replace("\n", "\r\n"), "\ufeff" + LOG, LOG.replace("_", "한")])
def test_any_text_is_reduced_and_can_be_had_back(output):
    [text] = outputs(reduce_request(request([bash("pytest", output)])))
    assert len(text) < len(output) / 5 and expand(handle_in(text)) == output


_WORDS = "messages input role content type text tool tool_calls function name arguments id tool_use tool_result"
_WORDS += " output call_id function_call function_call_output shell_call_output assistant user tools caller edits"
_words = st.sampled_from([*_WORDS.split(), "context_management"])
_junk = st.recursive(
    st.none() | st.integers() | _words | st.just("line after line\n" * 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_words, inner, max_size=5),
)


@given(st.sampled_from(FORMATS), st.data())
def test_a_damaged_request_is_never_an_error(format, data):
    body = place = request([bash("ls", "line after line\n" * 20)] * 2, format, tools=[{"name": "bash"}])
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not isinstance(place[key], dict | list) or not data.draw(st.integers(0, 4)):
            break
        place = place[key]
    place[key] = data.draw(_junk)
    differences(body, Reducer(store=False).reduce_request(body, "prune", min_request=1))


@pytest.mark.parametrize(
    "options",
    [
        {"history": "summarize", "context_limit": 9},
        {"repeats": True},
        {"history": "drop"},
        {"budget": 0},
        {"include": "bash"},
        {"context_limit": 9},
        {"min_output": -1},
    ],
)
def test_bad_options_are_errors(options):
    with pytest.raises(UsageError):
        reduce_request({}, **options)
