"""What was sent once is sent again, whatever happens to the proxy or its store."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from extractor.integrations.proxy.workers import LARGE
from extractor.store import ledger, open_store
from tests.integrations.provider import (
    anthropic_request,
    handle_in,
    is_reduced_run,
    proxy_process,
    results,
    say_hello,
    upstreams,
)
from tests.store.servers import RedisServer, eventually
from tests.support import failed_run

RUNS = [failed_run(300 + number).replace("cart", f"cart{number}") for number in range(6)]
REFUSAL = {"error": {"message": "Invalid `signature` in `thinking` block. It is bound to a different conversation."}}


def turn(proxy, provider, outputs):
    assert proxy.send("/v1/messages", anthropic_request(*outputs)).status == 200
    return results(provider.last())


def test_two_replicas_on_one_redis_send_identical_prefixes_though_one_is_killed(provider, tmp_path, monkeypatch):
    with RedisServer(tmp_path) as redis:
        monkeypatch.setenv("EXTRACTOR_STORE", redis.url)
        options = upstreams(provider.url)
        # With other settings, only a shared decision can make the second send what the first sent.
        with proxy_process(*options) as first, proxy_process(*options, "--budget", "1000", "--shell-route") as second:
            sent = [turn(replica, provider, RUNS[: n + 1]) for n, replica in enumerate([first, second, first, first])]
            first.process.kill()
            sent += [turn(second, provider, RUNS[:count]) for count in (5, 6)]
            assert second.send(f"/expand/{handle_in(sent[0][0])}").body.decode() == RUNS[0]
    assert all(earlier == sent[-1][: len(earlier)] for earlier in sent)
    assert ["extractor expand" in text for text in sent[-1]] == [False, True, False, False, True, True]


def test_when_the_store_goes_down_history_is_replayed_and_new_outputs_pass(provider, tmp_path, monkeypatch):
    redis = RedisServer(tmp_path)
    monkeypatch.setenv("EXTRACTOR_STORE", redis.url)
    outputs = [RUNS[0], RUNS[1], "x" * LARGE, RUNS[2]]
    with proxy_process(*upstreams(provider.url)) as proxy:
        with redis:
            [reduced] = turn(proxy, provider, outputs[:1])
        assert turn(proxy, provider, outputs[:2]) == [reduced, RUNS[1]] != outputs[:2]
        assert turn(proxy, provider, outputs[:3]) == [reduced, *outputs[1:3]]
        assert json.loads(proxy.send("/healthz").body)["store"] == "down"
        with redis:
            eventually(lambda: b"down" not in proxy.send("/healthz").body)
            *earlier, last = turn(proxy, provider, [*outputs[:2], RUNS[2]])
    assert earlier == [reduced, RUNS[1]]
    assert is_reduced_run(last)


def test_observing_changes_nothing_and_leaves_nothing(provider, store_folder, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with proxy_process(*upstreams(provider.url), "--observe") as proxy:
        assert [turn(proxy, provider, RUNS[:count]) for count in (1, 2)] == [RUNS[:1], RUNS[:2]]
        assert proxy.stats()["first_saved_tokens"] > proxy.stats()["replayed_saved_tokens"] > 0
        proxy.process.terminate()
        assert "would have saved" in proxy.process.stderr.read()
    assert not store_folder.exists()
    assert not list(scratch.iterdir())


def test_the_ledger_gets_one_saving_and_its_replays(provider):
    with proxy_process(*upstreams(provider.url)) as proxy:
        for _ in range(3):
            turn(proxy, provider, RUNS[:1])
        eventually(lambda: len(list(ledger.events(open_store()))) == 6)
    actions = [event.action for event in ledger.events(open_store())]
    assert sorted(actions) == [*["billed"] * 3, "reduced", "replayed", "replayed"]


def sealed_request(output):
    request = anthropic_request(output, "short")
    request["messages"][3]["content"].insert(0, {"type": "thinking", "thinking": "hm", "signature": "c2ln"})
    return request


def test_a_history_refused_as_changed_is_sent_once_more_in_the_built_in_form(proxy):
    def script(exchange):
        return say_hello(exchange) if b"[cut " in exchange.body else exchange.answer(REFUSAL, 400)

    proxy.provider.script = script
    assert [proxy.send("/v1/messages", sealed_request(failed_run(321))).status for _ in range(2)] == [200, 200]
    whole, retried, replayed = (results(json.loads(seen.body))[0] for seen in proxy.provider.seen)
    assert whole == failed_run(321)
    assert is_reduced_run(retried)
    assert replayed == retried


@pytest.mark.parametrize(("error", "tries"), [(REFUSAL, 2), ({"error": {"message": "max_tokens: required"}}, 1)])
def test_any_other_refusal_and_a_second_one_reach_the_caller(proxy, error, tries):
    proxy.provider.script = lambda exchange: exchange.answer(error, 400)
    response = proxy.send("/v1/messages", sealed_request(failed_run(321 + tries)))
    assert (response.status, json.loads(response.body), len(proxy.provider.seen)) == (400, error, tries)


def workers_of(process):
    children = [
        pid for path in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in path.read_text().split()
    ]
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker in /proc")
def test_a_large_request_delays_no_other_and_its_worker_may_die(provider):
    large = failed_run(LARGE // 40)
    with proxy_process(*upstreams(provider.url)) as proxy:
        slow = threading.Thread(target=turn, args=[proxy, provider, [large]])
        slow.start()
        [worker] = eventually(lambda: workers_of(proxy.process))
        os.kill(worker, signal.SIGSTOP)
        assert is_reduced_run(*turn(proxy, provider, RUNS[:1]))
        os.kill(worker, signal.SIGKILL)
        slow.join()
        assert is_reduced_run(*results(provider.last()))
        assert len(provider.seen) == 2
        assert workers_of(proxy.process)
        proxy.process.kill()
        assert "Traceback" not in proxy.process.stderr.read()  # which ends only when the worker has gone too
