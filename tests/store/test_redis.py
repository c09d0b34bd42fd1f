import signal
import subprocess
import sys
from contextlib import suppress

import pytest
import redis

from extractor import Reducer, StoreError, UsageError
from extractor.store import open_store
from tests.store.servers import RedisServer, eventually
from tests.support import failed_run


def answers(store):
    with suppress(StoreError):
        return store.add("key", b"value")


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="no SIGSTOP")
def test_only_one_call_waits_for_a_frozen_server_and_the_store_recovers(tmp_path):
    with RedisServer(tmp_path) as server:
        store = open_store(server.url + "?socket_timeout=0.3")
        eventually(lambda: answers(store))
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(StoreError, match="is down: Timeout"):
            store.get("key")
        with pytest.raises(StoreError, match=r"is down$") as caught:
            store.get("key")
        assert caught.value.__cause__ is None
        server.process.send_signal(signal.SIGCONT)
        assert eventually(lambda: answers(store)) == b"value"


def test_outputs_pass_unchanged_while_the_server_is_gone(tmp_path):
    with RedisServer(tmp_path) as server:
        reducer = Reducer(server.url)
        assert reducer.reduce(failed_run()).handle
    result = reducer.reduce(failed_run(400))
    assert (result.text, result.handle) == (failed_run(400), None)
    assert "is down" in result.reason
    with server:
        assert eventually(lambda: reducer.reduce(failed_run(400)).handle)


def test_the_password_is_never_shown(tmp_path):
    with RedisServer(tmp_path, "--requirepass", "hunter2") as server:
        assert open_store(server.url.replace("//", "//:hunter2@")).info()["location"] == server.url
        with pytest.raises(StoreError, match="refused the user name or password") as caught:
            open_store(server.url.replace("//", "//:hunter3@")).get("key")
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize("url", ["redis://:hunter2/x@127.0.0.1", "redis://127.0.0.1?hunter2=1"])
def test_a_bad_url_is_an_error(url):
    with pytest.raises(UsageError, match="is named redis://") as caught:
        open_store(url)
    assert "hunter" not in str(caught.value)


def test_use_renews_an_entry(tmp_path):
    with RedisServer(tmp_path) as server:
        store, client = open_store(server.url), redis.from_url(server.url)
        store.add("original", b"x")
        store.add("decision", b"y", lasting=True)
        for key in "original", "decision":
            client.expire(f"extractor:v1:{key}", 100)
            store.get(key)
            assert client.ttl(f"extractor:v1:{key}") > 86400


def test_other_applications_keys_are_left_alone(tmp_path):
    with RedisServer(tmp_path) as server:
        redis.from_url(server.url).set("theirs", "1")
        open_store(server.url).clear(everything=True)
        assert redis.from_url(server.url).get("theirs") == b"1"


def test_a_full_server_still_serves_what_it_has(tmp_path):
    with RedisServer(tmp_path) as server:
        store = open_store(server.url)
        store.add("decision", b"kept")
        redis.from_url(server.url).config_set("maxmemory", 1)
        assert store.get("decision") == store.add("decision", b"other") == b"kept"
        with pytest.raises(StoreError, match="maxmemory"):
            store.add("new", b"value")


def test_a_missing_extra_is_named():
    program = "import sys, extractor; sys.modules['redis'] = None; extractor.Reducer('redis://127.0.0.1')"
    assert b"needs the [redis] extra" in subprocess.run([sys.executable, "-c", program], capture_output=True).stderr
