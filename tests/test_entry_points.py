"""Every entry point takes the one path, so for one output and one call they all give the same text."""

import asyncio
import json
import os
import re
import sys

import pytest
from mcp import Client

from extractor import Reducer, reduce, reduce_request
from extractor.integrations.mcp.server import server
from tests.support import FIXTURES, cli, fixture

MANIFEST = json.loads((FIXTURES / "manifest.json").read_bytes())


def by_cli(text, command):
    return cli("reduce", "--command", command, stdin=text.encode()).stdout.decode()


def by_hook(text, command):
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    reply = cli("hook", stdin=json.dumps(event | {"tool_response": {"stdout": text, "stderr": ""}}).encode()).stdout
    return json.loads(reply)["hookSpecificOutput"]["updatedToolOutput"]["stdout"] if reply else text


def by_gateway(text, command):
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}
    messages = [
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": text}]},
    ]
    return reduce_request({"messages": messages})["messages"][-1]["content"][0]["content"]


def by_mcp(text, command):
    async def session():
        async with Client(server(Reducer(), "")) as client:
            return (await client.call_tool("reduce", {"text": text, "command": command})).content[0].text

    return asyncio.run(session())


def without_route(text):
    """Each entry point names its own way to expand."""
    return re.sub(r"; (?:rest: |stored as )[^\]]*", "", text)


def comparable(text):
    return re.sub(r"\x1b\[[\d;]*m|\s", "", text)


@pytest.fixture
def fresh_store(tmp_path, monkeypatch):
    """Called before each entry point, so that none is given another's result."""
    folders = (str(tmp_path / f"store-{number}") for number in range(10))
    return lambda: monkeypatch.setenv("EXTRACTOR_STORE", next(folders))


@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["name"])
def test_they_agree_and_keep_the_evidence(entry, fresh_store):
    text, command = fixture(entry["name"]).decode(), entry["command"]
    expected = reduce(text, command=command).text
    assert [need for need in entry.get("evidence", []) if comparable(need) not in comparable(expected)] == []
    as_shell_call = [] if command.startswith("mcp__") else [by_hook, by_gateway]  # a tool's result gets more room
    for entry_point in by_cli, by_mcp, *as_shell_call:
        fresh_store()
        assert without_route(entry_point(text, command)) == without_route(expected), entry_point.__name__


@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["name"])
def test_run_agrees(entry, fresh_store, tmp_path):
    """A stand-in prints the fixture under the name of the real program."""
    program = tmp_path / entry["command"].split()[0]
    source = FIXTURES / f"{entry['name']}.txt"
    program.write_text(f"#!{sys.executable}\nimport sys\nsys.stdout.buffer.write(open({str(source)!r}, 'rb').read())\n")
    program.chmod(0o755)
    expected = reduce(source.read_bytes(), command=f"{program.name} data").text
    fresh_store()
    shown = cli("run", "--", program.name, "data", env=os.environ | {"PATH": str(tmp_path)}).stdout
    assert without_route(shown.decode()) == without_route(expected.decode())
