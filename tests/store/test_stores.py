"""What every store promises."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from extractor import Reducer, UnknownHandle
from extractor.store import Entry, Store, open_store
from tests.store.servers import RedisServer
from tests.support import failed_run


@pytest.fixture(params=["disk", "redis"])
def place(request, tmp_path):
    if request.param == "disk":
        yield str(tmp_path / "store")
    else:
        with RedisServer(tmp_path) as server:
            yield server.url


@pytest.fixture
def store(place):
    return open_store(place)


def damage_everything(place):
    if place.startswith("redis:"):
        client = redis.from_url(place)
        for name in client.scan_iter("extractor:v1:*"):
            client.setrange(name, 6, b"\xff\xfe")
    else:
        with closing(sqlite3.connect(f"{place}/v1/cache.db")) as database, database:
            database.execute("UPDATE Cache SET value = x'0102030405', filename = NULL, mode = 1")


@pytest.mark.parametrize("value", [b"", b"a\r\nb\0\xff", bytes(range(256)) * 1000], ids=["empty", "small", "large"])
def test_bytes_come_back_as_they_went_in(store, place, value):
    assert isinstance(store, Store)
    assert store.get("clé") is None
    assert store.add("clé", value) == value
    assert open_store(place).get("clé") == value


def test_add_keeps_the_first_value_and_put_replaces_it(store):
    assert [store.add("key", b""), store.add("key", b"second")] == [b"", b""]
    store.put("key", b"third")
    assert store.get("key") == b"third"
    store.delete("key")
    store.delete("key")
    assert store.get("key") is None


def test_keys_are_sorted_and_a_prefix_is_not_a_pattern(store):
    for key in "a:2", "a:1", "ab", "a*[?]\\:1", "a%_:1":
        store.put(key, b"x")
    assert store.keys("a:") == ["a:1", "a:2"]
    assert store.keys("a*[?]\\") == ["a*[?]\\:1"]
    assert store.keys("a%") == ["a%_:1"]


def test_a_counter_loses_no_update(store):
    with ThreadPoolExecutor(8) as threads:
        totals = list(threads.map(lambda _: store.count("spent", 2), range(80)))
    assert sorted(totals) == list(range(2, 161, 2))
    assert store.count("spent", -200) == -40


def test_clear_spares_lasting_entries_unless_told_otherwise(store):
    store.put("original", b"x" * 100_000)
    store.add("decision", b"y", lasting=True)
    store.count("spent", 1)
    assert store.info()["entries"] == 3
    assert store.info()["bytes"] > 100_000
    store.clear()
    assert store.keys("") == ["decision", "spent"]
    store.clear(everything=True)
    assert store.keys("") == []


def test_eight_processes_racing_for_new_keys_agree(place):
    program = (
        "import os, sys; from extractor.store import open_store; store = open_store(sys.argv[1]); print(); input();"
        "print([store.add(str(n), b'%d' % os.getpid() * 1000 * n)[:20] for n in range(1, 12)])"
    )
    command = [sys.executable, "-u", "-c", program, place]
    racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(8)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
    assert len({racer.communicate()[0] for racer in racers}) == 1
    assert [racer.returncode for racer in racers] == [0] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_shares_the_store(store):
    store.put("parent", b"1")
    if not (child := os.fork()):
        try:
            store.put("child", store.get("parent"))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert store.get("child") == b"1"


def test_a_damaged_entry_is_rebuilt(place):
    reducer = Reducer(place)
    first = reducer.reduce(failed_run())
    damage_everything(place)
    with pytest.raises(UnknownHandle):
        reducer.expand(first.handle)
    again = reducer.reduce(failed_run())
    assert (again.text, again.cached) == (first.text, False)
    assert Reducer(place).expand(first.handle) == failed_run()
    assert reducer.reduce(failed_run()).cached


def test_a_namespace_reads_only_its_own_and_the_owner_reads_all(place):
    handle = Reducer(place, namespace="alice").reduce(failed_run()).handle
    assert Reducer(place, namespace="alice").expand(handle) == Reducer(place).expand(handle) == failed_run()
    with pytest.raises(UnknownHandle):
        Reducer(place, namespace="bob").expand(handle)


def test_values_come_in_the_order_of_their_keys_and_without_the_damaged(store, place):
    for key, value in ("a:2", b"x" * 100_000), ("a:1", b""), ("b:1", b"other"):
        store.put(key, value, lasting=True)
    assert list(store.values("a:")) == [b"", b"x" * 100_000]
    damage_everything(place)
    assert not list(store.values("a:"))


def test_entries_beside_a_key_are_written_with_it_or_not_at_all(store):
    assert store.add("result:1", b"first", beside=[Entry("original:1", b"o"), Entry("event:1", b"e", True)]) == b"first"
    assert store.add("result:1", b"second", beside=[Entry("event:2", b"e", True)]) == b"first"
    assert store.keys("") == ["event:1", "original:1", "result:1"]


def test_notes_are_read_in_order_and_outlast_a_clearing(store):
    for number in range(400):
        store.note(Entry(f"event:{number:03}", b"%099d" % number, lasting=True))
    store.clear()
    assert list(map(int, store.values("event:"))) == list(range(400))
    store.note(Entry("event:400", b"400", lasting=True))
    store.clear(everything=True)
    assert store.keys("") == []


def test_what_was_given_as_text_expands_as_text(place):
    reducer = Reducer(place)
    text = failed_run() + "é\ud800" * 3000 + "\n"
    handle = reducer.reduce(text).handle
    assert reducer.reduce(text.encode(errors="surrogatepass")).handle == handle
    assert reducer.expand(handle) == text
    assert isinstance(reducer.expand(handle, grep="é$|^é"), str)
    assert isinstance(reducer.expand(reducer.reduce(failed_run().encode()).handle), bytes)
