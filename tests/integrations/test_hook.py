import json
import os
import re
import subprocess
import sys

import pytest

from extractor import Reducer
from extractor.agents.hosts import CLAUDE
from extractor.core.tokens import estimate
from extractor.integrations import turns
from extractor.integrations.hook import reply
from extractor.store import ledger
from tests.integrations.provider import is_reduced_run
from tests.support import cli, failed_run


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    for name in "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)


def event(response, tool="Bash", arguments=None, name="PostToolUse"):
    fields = {"tool_name": tool, "tool_input": arguments or {"command": "pytest -v"}, "tool_response": response}
    return json.dumps({"hook_event_name": name, **fields}).encode()


def bash(stdout, stderr=""):
    return {"stdout": stdout, "stderr": stderr, "interrupted": False, "isImage": False}


def updated(raw):
    return reply(raw)["hookSpecificOutput"]["updatedToolOutput"]


def test_a_bash_event_gets_the_same_object_and_a_route_that_works():
    environment = os.environ | {"PATH": os.defpath}
    done = cli("hook", stdin=event(bash(failed_run(), "a warning") | {"novel": [1]}), env=environment)
    text = json.loads(done.stdout)["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    expected = {"hookEventName": "PostToolUse", "updatedToolOutput": bash(text, "a warning") | {"novel": [1]}}
    assert (json.loads(done.stdout), done.returncode, done.stderr) == ({"hookSpecificOutput": expected}, 0, b"")
    assert is_reduced_run(text)
    command = re.search(r"rest: (.*)A-B", text)[1] + "1-300"
    cut = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True).stdout
    assert cut.splitlines() == failed_run().splitlines()[:300]
    assert reply(event(bash(cut), arguments={"command": command})) is None


def test_other_tools_keep_their_own_shapes():
    assert is_reduced_run(updated(event(bash("", failed_run())))["stderr"])
    grep = updated(event({"mode": "content", "content": failed_run(3000), "numLines": 9}, "Grep", {"pattern": "x"}))
    assert (len(grep.pop("content")) < len(failed_run(3000)), grep) == (True, {"mode": "content", "numLines": 9})
    blocks = [{"type": "image", "data": "AAAA"}, {"type": "text", "text": failed_run()}]
    image, text = updated(event(blocks, "mcp__ci__job", {"id": "1"}))
    assert (image, is_reduced_run(text["text"])) == (blocks[0], True)
    assert is_reduced_run(updated(event(failed_run(), "mcp__ci__job", {"id": "1"})))


def test_a_persisted_output_is_read_whole_and_replaces_the_preview(tmp_path):
    (path := tmp_path / "output.txt").write_text(failed_run(5000))
    response = bash(failed_run(5000)[:30_000]) | {"persistedOutputPath": str(path), "persistedOutputSize": 9}
    result = updated(event(response))
    assert result == bash(result["stdout"])
    assert "1 failed, 5000 passed" in result["stdout"]
    assert len(result["stdout"]) < 30_000


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (b"", "malformed"),
        (b"\xff{", "malformed"),
        (b"[" * 100_000, "malformed"),
        (b'{"tool_name": 3}', "malformed"),
        (event(bash(failed_run()), name="PreToolUse"), "only a PostToolUse"),
        (event(bash("ok")), "under the trigger"),
        (event(bash("")), "no text"),
        (event(bash(failed_run()) | {"isImage": True}), "no text"),
        (event(bash(failed_run()) | {"persistedOutputPath": "no such file"}), "no text"),
        (event(bash(failed_run()), arguments={"command": "cd x && sed -n 1,400p f.py"}), "asked for it"),
        (event({"file": {"content": failed_run()}}, "Read", {"file_path": "f.py"}), "no text"),
        (b'{"tool_name": "Bash", "session_id": []}', "malformed"),
        (b'{"toolResult": 1}', "malformed"),
        (event(failed_run(), "mcp__extractor__expand", {"handle": "x1"}), "expand call"),
        (event(bash(failed_run()), arguments={"command": "EXTRACTOR_OFF=1 pytest"}), "EXTRACTOR_OFF"),
        (event({"content": failed_run()}, "Write", {"file_path": "f.py"}), "an edit"),
        (event({"stdout": 3}), "no text"),
        (event([{"type": "image"}], "mcp__browser__screenshot"), "no text"),
        (event(None, "Novel"), "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_output_that_passes_unchanged_is_recorded_with_its_reason(raw, reason):
    assert reply(raw) is None
    [recorded] = ledger.events(Reducer().store)
    assert recorded.action == "unchanged"
    assert reason in recorded.reason


def test_a_bad_setting_is_shown_to_the_user_and_blocks_nothing(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_STORE", "ftp://127.0.0.1")
    done = cli("hook", stdin=event(bash(failed_run())))
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)


@pytest.mark.parametrize(
    ("output", "options"),
    [("ok", []), ("ok", ["--model", "claude"]), (failed_run(), [])],
    ids=["small", "model", "repeated"],
)
def test_a_small_or_repeated_output_loads_nothing_heavy(output, options):
    reply(event(bash(output)))
    command = [sys.executable, "-X", "importtime", "-m", "extractor", "hook", *options]
    done = subprocess.run(command, input=event(bash(output)), capture_output=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr.decode(), re.M))
    assert ("sqlite3" in loaded) == (output != "ok")
    assert not loaded & {"numpy", "regex", "asyncio", "aiohttp", "anthropic", "openai", "pydantic_monty"}


def test_opencode_gets_its_output_back():
    answer = reply(event(failed_run(), "bash", name="tool.execute.after"))
    assert is_reduced_run(answer["output"])


def test_gemini_is_asked_to_read_the_result_in_lines_that_it_will_not_truncate(tmp_path):
    def answer(text):
        fields = json.loads(event({"llmContent": text}, "run_shell_command", name="AfterTool"))
        raw = json.dumps(fields | {"transcript_path": str(tmp_path / "chats/a.jsonl")}).encode()
        arguments = reply(raw)["hookSpecificOutput"]["tailToolCallRequest"]["args"]
        lines = (tmp_path / arguments["file_path"]).read_text().split("\n")
        assert len(lines) <= arguments["end_line"] and max(len(line.encode("utf-16-le")) for line in lines) <= 4000
        return "\n".join(lines)

    assert is_reduced_run(answer(failed_run()))
    rows = [{"id": n, "error": f"no {n * n}" if n % 20 == 0 else None} for n in range(3000)]
    assert len(text := answer(json.dumps(rows))) > 2000 and rows[20] in json.loads(text)
    long = "E   AssertionError: " + "".join(chr(0x1F600 + n * n % 71) for n in range(1100))
    assert long[:150] in answer(failed_run().replace("E       Assert", f"{long}\nE       Assert")).replace("\\\n", "")


def test_a_tool_cannot_have_a_file_read_by_naming_it(tmp_path):
    (path := tmp_path / "private").write_text(failed_run())
    assert reply(event({"persistedOutputPath": str(path)}, "mcp__shop__get", {"id": "1"})) is None


def test_a_result_that_has_to_fit_a_host_is_counted_once():
    lines = [f"E   AssertionError: {'-'.join(f'{n * m:x}' for m in range(999, 1029))}" for n in range(900)]
    text = updated(event(bash("\n".join(lines))))["stdout"]
    [recorded] = ledger.events(Reducer().store)
    assert len(text) <= 30_000 and recorded.after == estimate(text.encode())


def from_a_plugin(*commands, request="Mend the cart.", **fields):
    """The reply to the last of these commands, which prints a failed run."""
    calls = [["bash", {"command": command}] for command in commands]
    messages = [{"role": "user", "text": request, "calls": []}, {"role": "assistant", "text": "", "calls": calls}]
    raw = json.loads(event(failed_run(), "bash", calls[-1][1], "tool.execute.after"))
    return reply(json.dumps(raw | {"messages": messages, "session_id": "one"} | fields).encode())


def test_a_rerun_gets_what_was_cut_unless_something_has_changed():
    assert from_a_plugin("pytest")
    assert from_a_plugin("pytest", "ls", "pytest") is None
    assert from_a_plugin("pytest", "sed -i s/3/2/ cart.py", "pytest")
    assert from_a_plugin("pytest", "pytest -v")
    assert from_a_plugin("pytest", session_id="two")
    assert from_a_plugin("pytest", agent_id="helper")
    assert from_a_plugin("pytest", request="I have changed it. Try again.")


def test_an_agent_that_cannot_expand_is_told_no_command():
    assert " expand " not in from_a_plugin("pytest", can_expand=False)["output"]
    assert " expand " not in updated(event(failed_run(), "mcp__ci__job", {"id": "1"}))


def test_a_model_with_no_key_does_not_stop_the_built_in_writer():
    done = cli("hook", "--model", "anthropic:any", stdin=event(bash(failed_run())))
    assert is_reduced_run(json.loads(done.stdout)["hookSpecificOutput"]["updatedToolOutput"]["stdout"])
    assert b"ANTHROPIC_API_KEY" in done.stderr


def test_a_hook_in_claude_codes_settings_leaves_the_output_to_a_hook_of_the_users(tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps({"hooks": {"PostToolUse": [{"hooks": [{"command": "own"}]}]}}))
    assert reply(event(bash(failed_run()))) is None
    [recorded] = ledger.events(Reducer().store)
    assert "a hook of yours" in recorded.reason


def test_the_task_is_read_from_the_end_of_claude_codes_transcript(tmp_path):
    use = {"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}
    contents = [
        ("user", "An old task."),
        ("user", "Mend the cart."),
        ("assistant", [{"type": "text", "text": "Looking."}, use]),
        ("user", [{"type": "tool_result", "content": "cart.py"}]),
    ]
    lines = [json.dumps({"type": role, "message": {"content": content}}) for role, content in contents]
    (tmp_path / "chat").write_text("\n".join([*lines, lines[0][:-9]]))
    expected = "Mend the cart.", "Looking.", [("Bash", {"command": "ls"})]
    assert turns.of_transcript(CLAUDE, str(tmp_path / "chat")) == expected
    assert turns.of_transcript(CLAUDE, str(tmp_path / "missing")) == ("", "", [])
