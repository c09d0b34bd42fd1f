"""What a request says of the user's task, and of the results that it holds."""

import pytest

from extractor import reduce_request
from extractor.agents.apis import formats
from tests.gateway.talk import bash, request
from tests.support import failed_run

REMINDER = "<system-reminder>\nThe date is today.\n</system-reminder>"
TASK = "Write to every customer whose order is late."


def call_after(*messages):
    body = request([bash("ls", "ok")])
    body["messages"][:1] = [{"role": role, "content": text} for role, text in messages]
    return formats.read(body).results[0].call


@pytest.mark.parametrize(
    "texts",
    [
        [f"{REMINDER}\n{TASK}"],
        [f"{TASK}\n{REMINDER}{REMINDER}"],
        [REMINDER, TASK, REMINDER],
        ["# AGENTS.md instructions for /app\n\nBe brief.", "<environment_context>x</environment_context>", TASK],
    ],
)
def test_the_task_has_none_of_the_hosts_words(texts):
    assert call_after(*(("user", text) for text in texts)).asked == TASK


def test_a_short_answer_is_added_to_the_task_and_a_long_one_replaces_it():
    start = ("user", TASK), ("assistant", "Shall I?")
    call = call_after(*start, ("user", "Yes."), ("assistant", "Listing them."), ("user", REMINDER))
    assert (call.asked, call.said) == (f"{TASK}\nYes.", "Listing them.")
    assert call_after(*start, ("user", "No. " * 30 + "Stop.")).asked.startswith("No. ")


def test_a_large_output_of_apply_patch_is_reduced():
    operation = {"type": "update_file", "path": "cart.py", "diff": "@@\n-a\n+b\n"}
    call = {"type": "apply_patch_call", "call_id": "1", "status": "completed", "operation": operation}
    result = {"type": "apply_patch_call_output", "call_id": "1", "status": "failed", "output": failed_run(5000)}
    sent = reduce_request({"input": [call, result]})["input"]
    assert sent[0] == call and "assert 42 == 43" in sent[1]["output"] and len(sent[1]["output"]) < 50_000


@pytest.mark.parametrize(("tools", "has_route"), [(["Read", "Grep", "Glob"], False), (["Grep", "Bash"], True)])
def test_a_marker_names_a_command_only_to_an_agent_with_a_shell(tools, has_route):
    body = request([bash("pytest", failed_run())], tools=[{"name": name, "input_schema": {}} for name in tools])
    text = reduce_request(body)["messages"][-1]["content"][0]["content"]
    assert "[cut" in text and ("expand" in text) == has_route
