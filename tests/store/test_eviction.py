"""A store at its cap."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractor import Reducer
from extractor.store import ledger, open_store, originals
from extractor.store.disk import DiskStore
from tests.store.servers import RedisServer
from tests.support import failed_run

CAP = 4 * 2**20


@pytest.fixture(params=["disk", "volatile-ttl", "allkeys-lru", "noeviction"])
def store(request, tmp_path):
    if request.param == "disk":
        yield DiskStore(tmp_path / "store", CAP)
    else:
        with RedisServer(tmp_path, "--maxmemory", str(CAP), "--maxmemory-policy", request.param) as server:
            yield open_store(server.url)


def fill_with_statistics(store, count):
    for _ in range(count):
        ledger.record(store, ledger.Event("unchanged", reason="r" * 300))


def test_new_handles_expand_in_a_store_full_of_decisions_and_statistics(store):
    for number in range(2500):
        store.add(f"decision:{number}", b"d" * 2000, lasting=True)
        fill_with_statistics(store, 1)
    reducer, handles = Reducer(store, namespace="alice"), {}
    for count in range(1000, 1005):
        handles[reducer.reduce(failed_run(count)).handle] = failed_run(count)
        fill_with_statistics(store, 100)
        store.add(f"decision:last{count}", b"d" * 2000, lasting=True)
    assert [reducer.expand(handle) for handle in handles] == list(handles.values())
    assert store.get("decision:last1000")


def test_decisions_outlast_any_number_of_originals_and_statistics(store):
    chance = random.Random(0)
    for number in range(200):
        store.add(f"decision:{number}", b"d" * 1000, lasting=True)
    for _ in range(60):
        handle = originals.keep(store, data := chance.randbytes(150_000), "alice")
        fill_with_statistics(store, 150)
        assert originals.read(store, handle, "alice")[0] == data
    assert len(store.keys("decision:")) == 200
    assert len(store.keys("original:")) >= 5


def test_writers_that_evict_at_once_take_no_decision(tmp_path):
    def write(number):
        originals.keep(store, b"%06d" % number * 10_000, "")
        store.add(f"decision:{number}", b"d", lasting=True)

    store = DiskStore(tmp_path / "store", CAP)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(600)))
    assert len(store.keys("decision:")) == 600
