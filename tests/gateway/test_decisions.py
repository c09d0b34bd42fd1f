"""The first form sent for a tool result is final."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractor import Reducer, UnknownHandle, expand
from extractor.gateway import Policy
from extractor.gateway.gateway import Gateway
from extractor.gateway.memory import Memory
from extractor.store import ledger
from tests.gateway.talk import FORMATS, bash, handle_in, outputs, read, request, source
from tests.support import cli, failed_run, fixture

RUNS = [bash(f"pytest -k case{n}", failed_run(300 + n)) for n in range(4)]


def send(gateway, turns, namespace=None, **settings):
    return outputs(gateway.reduce(request(turns), Policy(**settings), namespace).body)


def fresh():
    return Gateway(Reducer())


@pytest.mark.parametrize("format", FORMATS)
def test_ten_turns_with_restarts_new_goals_and_new_settings(format):
    kinds = [RUNS[0], read("a.py", source()), bash("grep -rn x", fixture("search/grep-rn").decode())]
    turns = [*kinds, bash("pytest -x", failed_run(20)), *kinds, *RUNS[1:]]
    policies = [Policy(), Policy(budget=60), Policy(exclude=["bash"]), Policy(min_request=10**6), Policy(min_output=9)]
    workers, earlier = [fresh(), fresh()], []
    for count in range(1, 11):
        worker = fresh() if count % 3 == 0 else workers[count % 2]
        body = request(turns[:count], format, task=f"Goal number {count}")
        sent = outputs(worker.reduce(body, policies[count % 5]).body)
        assert sent[:-1] == earlier
        earlier = sent
    assert 3 < sum(text != turn.output for text, turn in zip(earlier, turns, strict=True)) < 10


def test_processes_that_race_with_different_budgets_agree():
    code = "import json, sys, extractor; print(extractor.reduce_request(json.load(sys.stdin), budget=int(sys.argv[1])))"
    body = json.dumps(request([bash("grep -rn x", fixture("search/grep-rn").decode())])).encode()

    def run(budget):
        return subprocess.run([sys.executable, "-c", code, str(budget)], input=body, capture_output=True, check=True)

    with ThreadPoolExecutor(4) as pool:
        [result] = {done.stdout for done in pool.map(run, [200, 300, 400, 500])}
    assert b"[kept " in result


def test_threads_agree_and_the_first_saving_is_counted_once():
    gateway, body = fresh(), request([bash("grep -rn x", fixture("search/grep-rn").decode())])
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda budget: gateway.reduce(body, Policy(budget=budget)), range(200, 1000, 100)))
    assert all(outcome.body == outcomes[0].body != body for outcome in outcomes)
    assert sum(outcome.first_saved > 0 for outcome in outcomes) == 1


def test_decisions_outlive_a_cleared_cache_and_bring_the_original_back():
    gateway = fresh()
    [text] = send(gateway, RUNS[:1])
    for worker in gateway, fresh():
        assert cli("cache", "clear").returncode == 0
        assert send(worker, RUNS[:1], exclude=["bash"]) == [text]
        assert expand(handle_in(text)) == RUNS[0].output
    assert cli("cache", "clear", "--all").returncode == 0
    assert send(fresh(), RUNS[:1], exclude=["bash"]) == [RUNS[0].output]


def test_a_rotated_credential_replays_and_a_stranger_reads_nothing():
    gateway = fresh()
    [text] = send(gateway, RUNS[:1], "old key")
    with pytest.raises(UnknownHandle):
        Reducer(namespace="new key").expand(handle_in(text))
    assert send(gateway, RUNS[:2], "new key", exclude=["bash"])[0] == text
    assert Reducer(namespace="new key").expand(handle_in(text)) == RUNS[0].output


def test_a_damaged_decision_is_made_again():
    before, store = send(fresh(), RUNS), Reducer().store
    for key in store.keys("decision:"):
        store.delete(key)  # which is how the store reads an entry with a bad checksum
    assert send(fresh(), RUNS) == before


def test_a_decision_from_a_later_version_is_replayed():
    before, store = send(fresh(), RUNS), Reducer().store
    for key in store.keys("decision:"):
        store.put(key, store.get(key).replace(b'[{"', b'[{"novel":1,"'), lasting=True)
    assert send(fresh(), RUNS, exclude=["bash"]) == before


def test_while_the_store_is_down_memory_replays_and_new_outputs_pass(store_folder):
    gateway = fresh()
    [first] = send(gateway, RUNS[:1])
    aside = store_folder.rename(store_folder.with_name("aside"))
    store_folder.write_text("not a folder")
    assert send(gateway, RUNS[:2]) == [first, RUNS[1].output]
    assert send(fresh(), RUNS[:1]) == [RUNS[0].output]
    store_folder.unlink()
    aside.rename(store_folder)
    after = send(gateway, RUNS[:3])
    assert after[:2] == [first, RUNS[1].output] and after[2] != RUNS[2].output
    assert send(fresh(), RUNS[:3]) == after


@pytest.mark.parametrize("format", ["anthropic", "chat"])
def test_an_unknown_output_before_signed_thinking_stays(format):
    turns = [RUNS[0], RUNS[1]._replace(signed=True), RUNS[2]]
    outcome = fresh().reduce(request(turns, format))
    assert [text == turn.output for text, turn in zip(outputs(outcome.body), turns, strict=True)] == [
        True,
        False,
        False,
    ]
    assert outcome.can_retry
    later = fresh().reduce(request(RUNS, format), builtin_only=True)  # accepted since, and the thinking now left out
    assert outputs(later.body)[:3] == outputs(outcome.body) and not later.can_retry


def test_after_a_lost_store_the_retry_sends_what_the_provider_saw(tmp_path):
    turns = [turn._replace(signed=True) for turn in (RUNS[0], read("a", source()), read("a", source()), *RUNS[1:])]
    lost = Gateway(Reducer(store=tmp_path / "lost"))
    seen = [send(lost, turns[:count]) for count in range(1, len(turns) + 1)]
    gateway, body = fresh(), request(turns[:-1])
    assert outputs(gateway.reduce(body).body) != seen[-2] and gateway.reduce(body).can_retry
    retry = gateway.reduce(body, builtin_only=True)
    assert outputs(retry.body) == seen[-2] and not retry.can_retry
    assert send(gateway, turns) == send(fresh(), turns) == seen[-1]


def test_first_savings_and_replays_are_counted_apart():
    gateway = fresh()
    first, second, third = (gateway.reduce(request(RUNS[:count])) for count in (1, 1, 2))
    assert first.first_saved > 2000 and first.replayed_saved == second.first_saved == 0
    assert second.replayed_saved == third.replayed_saved == first.first_saved
    send(gateway, [read("a.py", source())])
    events = list(ledger.events(gateway.reducer.store))
    assert [event.action for event in events] == ["reduced", "replayed", "reduced", "replayed", "unchanged"]
    assert events[1].before - events[1].after == first.first_saved and "asked for it" in events[-1].reason


def test_the_agents_whole_copy_is_reduced_once_in_place_of_its_truncation():
    log, cut = RUNS[0].output, bash("pytest", RUNS[0].output[:300] + "\n... [truncated]")
    [text] = send(Gateway(Reducer(), lambda text, call: log), [cut])
    assert "assert 42 == 43" in text and send(fresh(), [cut, RUNS[1]])[0] == text and expand(handle_in(text)) == log
    short = bash("ls", "a name\n" * 20)
    assert send(Gateway(Reducer(), lambda text, call: text * 2), [short]) == [short.output]


def test_memory_forgets_the_least_recently_used():
    memory = Memory(10)
    for key in "abc":
        memory.put(key, key, 4)
        memory.get("a")
    assert [memory.get(key) for key in "abc"] == ["a", None, "c"]
