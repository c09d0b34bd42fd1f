"""history="summarize", with the real SDK against a scripted model."""

import json

import pytest

from extractor import Reducer, expand
from extractor.agents.apis import blocks
from tests.gateway.talk import FORMATS, bash, handle_in, outputs, read, request, source
from tests.model_server import ModelServer, Reply

TURNS = [read(f"m{n}.py", source(30, f"part{n}"))._replace(id=str(n)) for n in range(30)]
LIMIT = 8000


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with ModelServer("The first summary.", "The second summary.") as server:
        server.point(monkeypatch)
        yield server


def send(turns, format="anthropic", **fields):
    body = request(turns, format, **fields)
    return Reducer(model="anthropic:small").reduce_request(body, "summarize", context_limit=LIMIT)


@pytest.mark.parametrize("format", FORMATS)
def test_the_oldest_turns_become_one_labelled_summary_that_is_reused(server, format):
    first, later = send(TURNS[:14], format), send(TURNS[:15], format)
    opening = json.dumps((first.get("messages") or first.get("input") or first["contents"])[0])
    assert "Fix the cart." in opening and "[unproved: " in opening and "The first summary." in opening
    assert outputs(first) == [turn.output for turn in TURNS[10:14]] and outputs(later)[:-1] == outputs(first)
    assert all(turn.output in expand(handle_in(opening)) for turn in TURNS[:10]) and len(server.requests) == 1
    assert Reducer(model="").reduce_request(request(TURNS[:15], format)) == later


def test_a_later_summary_takes_in_the_first(server):
    send(TURNS[:14])
    text = json.dumps(send(TURNS))
    assert "The second summary." in text and "The first" not in text and "The first summary." in str(server.requests[1])
    assert TURNS[0].output in expand(handle_in(text))


def test_a_fork_does_not_get_the_summary_of_other_turns(server):
    send(TURNS[:14])
    fork = [TURNS[0], *(bash(f"echo {n}", "ok") for n in range(13))]
    assert "summary" not in json.dumps(send(fork))


def test_a_marker_never_points_at_what_was_summarised(server):
    assert outputs(send([*TURNS[:14], TURNS[0]._replace(id="again")]))[-1] == TURNS[0].output


def test_a_short_conversation_or_one_with_signed_thinking_is_never_summarised(server):
    send([read(f"{n}.py", source(200, f"big{n}")) for n in range(6)])
    send([turn._replace(signed=True) for turn in TURNS])
    assert not server.requests


@pytest.mark.parametrize("reply", [Reply(status=401), Reply("No.", "refusal"), Reply("The fir", "length"), Reply("")])
def test_a_failure_falls_back_to_pruning(server, reply):
    server.replies = [reply]
    reducer = Reducer(model="anthropic:small")
    body = reducer.reduce_request(request(TURNS[:14]), "summarize", context_limit=LIMIT)
    assert server.requests and len(outputs(body)) == 14 and blocks.tokens(body["messages"]) < LIMIT
    server.requests.clear()
    reducer.reduce_request(request(TURNS), "summarize", context_limit=LIMIT)
    assert not server.requests


def test_a_summary_never_parts_a_call_from_its_late_result(server):
    body = request(TURNS[:14], "responses")
    body["input"].insert(22, body["input"].pop(18))  # the ninth call's result comes after the eleventh's
    items = Reducer(model="anthropic:small").reduce_request(body, "summarize", context_limit=LIMIT)["input"]
    calls, results = ({it["call_id"] for it in items[1:] if (key in it)} for key in ("arguments", "output"))
    assert "The first summary." in str(items[0]) and calls == results


def test_a_summary_never_starts_within_a_program_of_the_models(server):
    body = request(TURNS[:14])
    body["messages"][19]["content"][0]["caller"] = {"type": "code_execution_20250825", "tool_id": "program"}
    messages = Reducer(model="anthropic:small").reduce_request(body, "summarize", context_limit=LIMIT)["messages"]
    assert "The first summary." in str(messages[0]) and messages[1] == body["messages"][19]
