import json
import os
import shutil

import pytest

from extractor.core.tokens import estimate
from extractor.gateway import Policy
from extractor.reports.replay import replay
from tests.reports.conversations import SYSTEM, anthropic, assistant, chat, responses, result, use, user, words
from tests.support import FIXTURES, cli, failed_run

LOG = estimate(failed_run().encode())


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.fixture
def replayed(tmp_path, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=1000000")  # a token costs a dollar

    def run(*texts):
        paths = [tmp_path / f"{number}.json" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return replay(paths, Policy(), pytest.fail)

    return run


def cached(turns):
    return anthropic(turns) | {"cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize(("request_of", "price"), [(anthropic, 3), (cached, 1.45), (chat, 1.2), (responses, 1.2)])
def test_where_the_tokens_go_and_what_would_be_saved(replayed, request_of, price):
    summary = replayed(lines(request_of(turns) for turns in range(4)))
    tokens, saved = summary["tokens"], summary["first_saved"]
    assert (summary["requests"], summary["inferred_requests"]) == (4, 0)
    assert sum(tokens.values()) == summary["input"]["before"]
    assert tokens["new_tool_output"] == pytest.approx(LOG, abs=20)
    assert tokens["resent_tool_output"] == pytest.approx(2 * LOG, abs=20)
    assert tokens["rest"] == pytest.approx(4 * estimate(SYSTEM.encode()), abs=40)
    assert tokens["tool_definitions"] > 4 * 150 and 0 < tokens["history"] < 200
    assert saved > LOG / 2 and summary["replayed_saved"] == 2 * saved
    assert summary["input"]["before"] - summary["input"]["after"] == 3 * saved
    assert summary["dollars"]["before"] - summary["dollars"]["after"] == pytest.approx(saved * price)


@pytest.mark.parametrize("request_of", [cached, chat, responses])
def test_however_a_conversation_was_saved_each_turn_counts_once(replayed, request_of):
    bodies = [request_of(turns) for turns in range(4)]
    expected = replayed(lines(bodies))
    assert replayed(json.dumps(bodies, indent=1)) == expected
    assert replayed(*map(json.dumps, reversed(bodies))) == expected
    assert (
        replayed("\ufeff" + lines({"custom_id": "a", "body": body} for body in bodies).replace("\n", "\r\n\r\n"))
        == expected
    )
    assert replayed(lines({"request": {"body": json.dumps(body)}} for body in bodies)) == expected
    assert replayed(json.dumps(bodies[-1], indent=1)) == expected | {"inferred_requests": 3}


def test_a_client_that_trims_its_history_has_no_requests_invented_for_it(replayed):
    bodies = [anthropic(turns) for turns in range(7)]
    for body in bodies:
        del body["messages"][1:-4]
    assert replayed(lines(bodies))["requests"] == 7


def test_a_moving_cache_breakpoint_does_not_miss_the_cache_but_a_changed_system_prompt_does(replayed):
    first, second = cached(0), cached(1)
    plain = replayed(lines([first, second]))
    del first["cache_control"]
    first["messages"] = [
        {"role": "user", "content": [words("Fix the cart.") | {"cache_control": {"type": "ephemeral"}}]}
    ]
    assert replayed(lines([first, second])) == plain
    changed = replayed(lines([first, second | {"system": "Be brief."}]))
    assert changed["cached_input"]["before"] == 0 < plain["cached_input"]["before"]


def test_an_image_does_not_count_by_its_base64(replayed):
    image = {"type": "image", "source": {"type": "base64", "data": "iVBORw0K" * 100_000}}
    assert replayed(json.dumps({"messages": [{"role": "user", "content": [image]}]}))["input"]["before"] < 2000


def test_a_transcript_with_signed_thinking_and_the_one_that_resumes_it(replayed):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    first = [
        user("u", None, "Fix the cart."),
        assistant("a", "u", "first", use(1), billed=10_000),
        user("r", "a", [result(1, failed_run())]) | {"toolUseResult": {"stdout": failed_run()}},
        assistant("b", "r", "second", thinking),
    ]
    resumed = [*first, user("v", "b", "Go on."), assistant("c", "v", "third", words("Done."))]
    summary = replayed(lines(first), lines(resumed))
    assert summary["requests"] == 3
    assert summary["tokens"]["new_tool_output"] == summary["tokens"]["resent_tool_output"] == LOG
    assert summary["tokens"]["unrecorded"] == pytest.approx(30_000, abs=50)
    assert summary["replayed_saved"] == summary["by_tool"]["pytest"]["first_saved"] > LOG / 2


def test_no_model_and_no_trace(tmp_path, store_folder, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    (saved := tmp_path / "saved.jsonl").write_text(lines([anthropic(2)]) + '{"messages": [{"ro')
    for name, value in ("TMPDIR", str(scratch)), ("EXTRACTOR_MODEL", "no:such"), ("EXTRACTOR_OFF", "1"):
        monkeypatch.setenv(name, value)
    done = cli("stats", "--replay", saved, "--history", "prune")
    assert done.returncode == 0 and b"skipped 1 of" in done.stderr
    assert b"tool definitions" in done.stdout and b"with caching" in done.stdout
    assert json.loads(cli("stats", "--json", "--replay", saved).stdout)["first_saved"] > 0
    assert not store_folder.exists() and not os.listdir(scratch)


@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\0\xff", b'{"name": "x"}', b"[" * 100_000], ids=range(5))
def test_a_file_with_nothing_to_replay_is_a_clear_error(tmp_path, content):
    path = tmp_path / "file"
    if content is not None:
        path.write_bytes(content)
    done = cli("stats", "--replay", path)
    assert (done.returncode, done.stdout) == (2, b"")
    assert os.fsencode(path) in done.stderr and b"Traceback" not in done.stderr


def test_odd_messages_are_weighed_and_passed_over(replayed):
    odd = {"messages": [None, 3, "\ud800", {"role": ["x"], "content": {"a": 1}}], "tools": 5}
    assert replayed(lines([odd, {"model": "m", "input": "Hello."}, {"messages": []}]))["requests"] == 2


TRANSCRIPTS = FIXTURES / "transcripts"


@pytest.mark.parametrize(
    ("name", "requests", "runs", "has_tools"),
    [("claude-code/session", 6, 2, True), ("codex/code-mode-compacted", 3, 1, True), ("codex/functions", 3, 1, False)],
)
def test_what_the_real_agents_recorded(name, requests, runs, has_tools):
    summary = replay([TRANSCRIPTS / f"{name}.jsonl"], Policy(), pytest.fail)
    tokens = summary["tokens"]
    assert (summary["requests"], summary["by_tool"]["sh"]["reduced"]) == (requests, runs)
    assert (tokens["tool_definitions"] > 0, tokens["unrecorded"] == 0) == (has_tools, has_tools)
    assert (tokens["resent_tool_output"] == 0) == ("compacted" in name)
    assert summary["cached_input"]["before"] > 0 and summary["dollars"]["after"] < summary["dollars"]["before"]


def test_the_cache_expires_in_a_transcripts_pauses(replayed):
    def session(pause):
        first = assistant("a", "u", "first", words("Which?"), model="claude") | {"timestamp": "2026-01-01T10:00:00Z"}
        second = assistant("b", "v", "second", words("Done."), model="claude") | {
            "timestamp": f"2026-01-01T10:{pause:02}:00Z"
        }
        return lines([user("u", None, SYSTEM), first, user("v", "a", "This."), second])

    assert [replayed(session(pause))["cached_input"]["before"] > 0 for pause in (4, 6)] == [True, False]


def test_with_no_file_the_agents_own_folders_are_read_and_each_turn_counts_once(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    done = cli("stats", "--replay")
    assert done.returncode == 2 and b".claude" in done.stderr and b"elsewhere" in done.stderr
    shutil.copytree(TRANSCRIPTS / "claude-code", tmp_path / ".claude/projects/shop")
    for day in "01", "02":
        shutil.copytree(TRANSCRIPTS / "codex", tmp_path / "elsewhere/sessions/2027/01" / day)
    assert json.loads(cli("stats", "--json", "--replay").stdout)["requests"] == 12
