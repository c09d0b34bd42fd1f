import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from extractor import Reducer
from extractor.gateway.routes import expansion_key
from extractor.integrations.mcp.server import server
from tests.integrations.provider import handle_in, is_reduced_run
from tests.support import failed_run


def test_a_real_client_reduces_a_file_and_expands_it_over_stdio(tmp_path):
    (tmp_path / "run.log").write_text(failed_run())
    from_elsewhere = Reducer().reduce(failed_run(400)).handle
    program = StdioServerParameters(
        command=sys.executable, args=["-m", "extractor", "mcp", "--root", "."], env=dict(os.environ), cwd=tmp_path
    )

    async def session():
        async with Client(program) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {"expand", "reduce"}
            reduced = await client.call_tool("reduce", {"path": "run.log"})
            assert (is_reduced_run(reduced.content[0].text), reduced.structured_content) == (True, None)
            part = await client.call_tool("expand", {"handle": handle_in(reduced.content[0].text), "lines": "2-3"})
            assert part.content[0].text.splitlines() == failed_run().splitlines()[1:3]
            whole = await client.call_tool("expand", {"handle": from_elsewhere})
            assert whole.content[0].text == failed_run(400)
            assert Reducer().store.get(expansion_key(failed_run(400)))  # so that the gateway leaves it whole

    asyncio.run(session())


def test_odd_arguments_work_and_mistakes_are_answered_in_words(tmp_path):
    (root := tmp_path / "project").mkdir()
    (tmp_path / "project.key").write_text("private")
    (root / "link").symlink_to(tmp_path / "project.key")
    (root / "latin.log").write_bytes(b"caf\xe9\n")
    handle = Reducer().reduce(failed_run()).handle
    calls = [
        ("expand", {"handle": handle, "lines": "7"}, False, "test_case_6 "),
        ("expand", {"handle": handle, "grep": "277"}, False, "278:"),
        ("expand", {"handle": handle, "grep": "absent"}, False, "No line matches"),
        ("reduce", {"text": '{"a": 1.10}'}, False, '{"a": 1.10}'),
        ("reduce", {"path": "latin.log"}, False, "caf\ufffd"),
        ("expand", {"handle": "x1"}, False, "asking again will not help"),
        ("expand", {"handle": handle, "lines": "9-1"}, False, "Error: lines must be"),
        ("reduce", {}, True, "either path or text"),
        ("reduce", {"text": "x", "budget": 0}, True, "budget"),
        *(("reduce", {"path": path}, True, "not a file under") for path in ("../project.key", "link", "absent", ".")),
    ]

    async def session():
        async with Client(server(Reducer(), str(root))) as client:
            return [await client.call_tool(tool, arguments) for tool, arguments, _, _ in calls]

    for result, (_, arguments, is_error, words) in zip(asyncio.run(session()), calls, strict=True):
        assert (result.is_error, words in result.content[0].text) == (is_error, True), arguments


def test_a_filter_that_finds_nothing_for_the_goal_says_so(tmp_path):
    (folder := tmp_path / "filters").mkdir()
    (folder / "slow.py").write_text('# command: pytest*\n# goal: slow tests\nOUTPUT = grep("SLOW") or tail(1)\n')

    async def reduced(text):
        async with Client(server(Reducer(programs=folder), str(tmp_path))) as client:
            result = await client.call_tool("reduce", {"text": text, "goal": "slow tests", "command": "pytest -v"})
            return [block.text for block in result.content]

    text, note = asyncio.run(reduced(failed_run()))
    assert "1 failed" in text and note.startswith("Note: the filter found nothing for the goal")
    [text] = asyncio.run(reduced(failed_run().replace("case_7 PASSED", "case_7 SLOW")))
    assert "case_7 SLOW" in text


def test_no_file_is_read_without_a_root(tmp_path):
    (tmp_path / ".env").write_text("KEY=hunter2")
    handle = Reducer().reduce(failed_run()).handle
    program = StdioServerParameters(
        command=sys.executable, args=["-m", "extractor", "mcp"], env=dict(os.environ), cwd=tmp_path
    )

    async def session():
        async with Client(program) as client:
            refused = await client.call_tool("reduce", {"path": ".env"})
            assert refused.is_error and "--root" in refused.content[0].text
            counted = await client.call_tool(
                "expand", {"handle": handle, "filter": "OUTPUT = len(LINES)", "rewrite": True}
            )
            assert counted.content[0].text.endswith("\n308\n")

    asyncio.run(session())
