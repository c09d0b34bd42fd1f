"""`extractor mcp -- SERVER`, between the real SDK's client and server, and on the wire."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters

from extractor import expand
from tests.integrations.provider import handle_in, is_reduced_run
from tests.model_server import ModelServer, Reply, fenced
from tests.support import EXTRACTOR, ROOT, cli, failed_run

SHOP = [sys.executable, "-m", "tests.integrations.mcp_shop"]
# Sends back the `say` of each line that it gets, or else the line.
ECHO = "import json, sys\nfor one in sys.stdin: print(json.loads(one)['say'] if 'say' in one else one[:-1])"


def talk(session, *options, mode="auto"):
    command, *arguments = *EXTRACTOR, "mcp", *options, "--", *SHOP

    async def connected():
        program = StdioServerParameters(command=command, args=arguments, env=dict(os.environ), cwd=ROOT)
        async with Client(program, mode=mode) as client:
            await session(client)

    asyncio.run(connected())


@contextmanager
def wire(*options):
    """A function that sends a line through the relay, with the server's answers, and returns what comes back."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*EXTRACTOR, "mcp", *options, "--", sys.executable, "-uc", ECHO], **pipes) as relay:

        def send(message, *answers):
            said = "\n".join(one if isinstance(one, str) else json.dumps(one) for one in answers)
            print(json.dumps(message | {"say": said}) if answers else message, file=relay.stdin, flush=True)
            return relay.stdout.readline()[:-1]

        send.more = relay.stdout.readline
        yield send
    assert relay.returncode == 0


def listed(send, names, cursor=None, **more):
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    page = send(
        {"id": 1, "method": "tools/list", "params": {"cursor": cursor}}, {"id": 1, "result": {"tools": tools, **more}}
    )
    return [tool["name"] for tool in json.loads(page)["result"]["tools"]]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_results_are_reduced_and_expand_while_all_else_passes(mode):
    async def session(client):
        assert [tool.name for tool in (await client.list_tools()).tools][-2:] == ["screenshot", "expand"]
        steps = []

        async def progress(done, total, message):
            steps.append((done, total))

        run = await client.call_tool("run_tests", {}, progress_callback=progress)
        assert is_reduced_run(text := run.content[0].text) and run.structured_content == {"result": text}
        assert steps == [(1, 2)] and "rest: expand(handle=" in text
        assert (await client.call_tool("expand", {"handle": handle_in(text)})).content[0].text == failed_run()
        failure = await client.call_tool("build", {})
        assert failure.is_error and is_reduced_run(failure.content[0].text)
        image, log = (await client.call_tool("screenshot", {})).content
        assert len(image.data) > 20_000 and is_reduced_run(log.text)
        assert "[cut" not in (await client.call_tool("read_file", {"path": "cart.py"})).content[0].text
        assert (await client.read_resource("shop://log")).contents[0].text == failed_run()

    talk(session, mode=mode)


def test_structured_content_matches_its_schema_and_says_what_was_cut():
    async def session(client):  # which validates each result
        for tool, key in ("page", "orders"), ("orders", "result"):
            result = await client.call_tool(tool, {})
            [block], value = result.content, result.structured_content
            assert "failed" in block.text and len(block.text) < 12_000 and json.loads(block.text)
            assert {"id": 777, "state": "failed", "country": "nl"} in value[key] and len(value[key]) < 200
            assert value["extractor"].startswith(f"[kept {len(value[key])}/2000 items of {key}; rest: expand(")
            assert len(json.loads(expand(handle_in(value["extractor"])))[key]) == 2000
        closed = await client.call_tool("closed_page", {})
        assert len(closed.structured_content["orders"]) == 2000 and len(closed.content[0].text) < 12_000

    talk(session)


def test_schemas_come_on_demand_and_with_a_first_failure():
    async def session(client):
        tools = (await client.list_tools()).tools
        assert (tools[0].description, tools[0].input_schema["properties"]) == ("Run the tests. (count?)", {})
        full = json.loads((await client.call_tool("tool_schema", {"name": "mcp__shop__run_tests"})).content[0].text)
        assert full["inputSchema"]["properties"]["count"]["type"] == "integer" and "a line each" in full["description"]
        assert "400 passed" in (await client.call_tool("run_tests", {"count": 400})).content[0].text
        guessed = await client.call_tool("read_file", {"file": "cart.py"})
        assert guessed.is_error and json.loads(guessed.content[-1].text)["inputSchema"]["required"] == ["path"]
        assert "read_file" in (await client.call_tool("tool_schema", {"name": "absent"})).content[0].text
        assert (await client.list_tools()).tools == tools

    talk(session, "--lazy-schemas")


def test_a_short_list_never_changes():
    with wire("--lazy-schemas") as send:
        assert listed(send, ["a"]) == listed(send, ["a", "b"]) == ["a", "expand", "tool_schema"]
        assert send({}, {"method": "notifications/tools/list_changed"}, "next") == "next"


def test_what_is_not_ours_to_change_passes_byte_for_byte():
    call = {"id": 1, "method": "tools/call", "params": {"name": "a"}}
    with wire() as send:
        for line in (
            "not JSON",
            '[{"id": 1}]',
            '{ "method":"notifications/tools/list_changed", "n":1.10}',
            '{"id":7,"result":{}}',
        ):
            assert send(line) == line
        for answer in (
            '{"id":1, "error":{"code":-1}}',
            '{"id":1,"result":{"content":5}}',
            '{"id":1,"result":{"n":1e400}}',
        ):
            assert send(call, answer) == answer
        request = json.dumps({"id": 1, "method": "sampling/createMessage", "params": {"text": failed_run()}})
        assert (
            send(call, request, {"id": 1, "result": {"content": [{"type": "text", "text": failed_run()}]}}) == request
        )
        assert is_reduced_run(send.more())


def test_a_tasks_result_is_reduced():
    with wire() as send:
        send({"id": 1, "method": "tools/call", "params": {"name": "a"}}, {"id": 1, "result": {"task": {"taskId": "t"}}})
        result = {"id": 2, "result": {"content": [{"type": "text", "text": failed_run()}]}}
        assert is_reduced_run(send({"id": 2, "method": "tasks/result", "params": {"taskId": "t"}}, result))


def test_our_tool_ends_the_last_page_under_a_name_that_is_free():
    with wire() as send:
        assert listed(send, ["expand"], nextCursor="2") == ["expand"]
        assert listed(send, ["b"], "2") == ["b", "extractor_expand"]
        assert send({"id": 3, "method": "tools/call", "params": {"name": "expand"}}, "theirs") == "theirs"


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_it_ends_as_its_server_does():
    command = [*EXTRACTOR, "mcp", "--", sys.executable, "-uc"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "import sys; print('bye', file=sys.stderr); sys.exit(42)"], **pipes) as relay:
        assert (relay.wait(), relay.stderr.read()) == (42, b"bye\n")
    with subprocess.Popen([*command, "import time; print(); time.sleep(99)"], **pipes) as relay:
        relay.stdout.readline()
        relay.send_signal(signal.SIGTERM)
        assert relay.wait() == 143
    assert b"can't run no-such-server" in cli("mcp", "--", "no-such-server").stderr


def test_a_result_within_a_tasks_state_is_reduced():
    with wire() as send:
        task = {"resultType": "task", "taskId": "t", "status": "working"}
        send({"id": 1, "method": "tools/call", "params": {"name": "a"}}, {"id": 1, "result": task})
        poll = {"id": 2, "method": "tasks/get", "params": {"taskId": "t"}}
        state = {"id": 2, "result": task | {"resultType": "complete"}}
        assert json.loads(send(poll, state)) == state
        state["result"] |= {"status": "completed", "result": {"content": [{"type": "text", "text": failed_run()}]}}
        assert is_reduced_run(json.loads(send(poll, state))["result"]["result"]["content"][0]["text"])


def test_an_empty_cursor_does_not_list_our_tool_twice():
    with wire() as send:
        for _ in range(2):
            assert listed(send, ["a"], nextCursor="") + listed(send, ["b"], "") == ["a", "expand", "b"]


@pytest.mark.parametrize(("options", "page"), [(["--no-expand"], {}), ([], {"nextCursor": "2"})])
def test_no_marker_names_expand_if_the_host_does_not_have_it(options, page):
    with wire(*options) as send:
        assert listed(send, ["a"], **page) == ["a"]
        result = {"id": 1, "result": {"content": [{"type": "text", "text": failed_run()}]}}
        answer = send({"id": 1, "method": "tools/call", "params": {"name": "a"}}, result)
        assert "[cut" in answer and "expand" not in answer


def test_a_model_reads_the_call_and_holds_up_no_other_result(monkeypatch, tmp_path):
    rows = [{"id": n, "name": f"customer {n * 7919}", "total": n * 37 % 1000} for n in range(3000)]
    program = "OUTPUT = [row for row in json.loads(INPUT) if row['total'] > 990]"
    gate = threading.Event()
    monkeypatch.setenv("HOME", str(tmp_path))
    with ModelServer(Reply(fenced(program), gate=gate)) as model:
        model.point(monkeypatch)
        with wire("--model", "openai:small") as send:
            call = {"id": 1, "method": "tools/call", "params": {"name": "orders", "arguments": {"over": "990 euros"}}}
            large = {"id": 1, "result": {"content": [{"type": "text", "text": json.dumps(rows)}]}}
            assert send(call, large, "next") == "next" and model.asked.wait(60)
            small = {"id": 2, "result": {"content": [{"type": "text", "text": "fine " * 300}]}}
            assert json.loads(send(call | {"id": 2}, small)) == small
            gate.set()
            kept = json.loads(json.loads(send.more())["result"]["content"][0]["text"])
    assert "990 euros" in str(model.requests[0])
    assert [row["id"] for row in kept if isinstance(row, dict)] == [row["id"] for row in rows if row["total"] > 990]
