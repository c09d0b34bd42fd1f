import json
import os

import pytest

from extractor.core.tokens import estimate
from extractor.gateway import Policy
from extractor.reports.replay import replay
from tests.reports.conversations import SYSTEM, anthropic, assistant, chat, responses, result, use, user, words
from tests.support import cli, failed_run

LOG = estimate(failed_run().encode())


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.fixture
def replayed(tmp_path):
    def run(*texts):
        paths = [tmp_path / f"{number}.json" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return replay(paths, Policy(), 1e6, pytest.fail)  # at this price a token costs a dollar

    return run


@pytest.mark.parametrize("request_of", [anthropic, chat, responses])
def test_where_the_tokens_go_and_what_would_be_saved(replayed, request_of):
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
    assert summary["dollars"]["before"] - summary["dollars"]["after"] == pytest.approx(saved * (1.25 + 0.1 + 0.1))


@pytest.mark.parametrize("request_of", [anthropic, chat, responses])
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
    first, second = anthropic(0), anthropic(1)
    plain = replayed(lines([first, second]))
    first["messages"] = [
        {"role": "user", "content": [words("Fix the cart.") | {"cache_control": {"type": "ephemeral"}}]}
    ]
    assert replayed(lines([first, second])) == plain
    changed = replayed(lines([first, second | {"system": "Be brief."}]))
    assert changed["cached_input"]["before"] == changed["tokens"]["tool_definitions"] / 2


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
    assert summary["replayed_saved"] == summary["by_tool"]["Bash"]["first_saved"] > LOG / 2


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
