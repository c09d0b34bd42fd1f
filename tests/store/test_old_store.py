"""A store that version 0.1.0 really wrote opens whole."""

import json
import re
import tarfile

import pytest
import redis

from extractor import Reducer
from extractor.store import open_store, originals
from extractor.store.disk import DiskStore
from tests.gateway.talk import outputs
from tests.store.servers import RedisServer
from tests.support import FIXTURES, cli


@pytest.fixture
def seen(tmp_path):
    with tarfile.open(FIXTURES / "store-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "seen.json").read_bytes())


@pytest.fixture(params=["disk", "redis"])
def old(request, seen, tmp_path, monkeypatch):
    """What that version was given and gave back. EXTRACTOR_STORE names its store."""
    if request.param == "disk":
        yield seen["disk"]
        return
    with RedisServer(tmp_path) as server, redis.from_url(server.url) as client:
        for name, value, seconds in seen["keys"]:
            client.set(name, bytes.fromhex(value), ex=seconds)
        monkeypatch.setenv("EXTRACTOR_STORE", server.url)
        yield seen["redis"]


def test_its_originals_expand(old):
    for output, result in old["results"]:
        assert Reducer().expand(result["handle"]) == output.encode()
    pairs = zip(outputs(old["request"]), outputs(old["sent"]), strict=True)
    stored = {handle[0]: output for output, sent in pairs if (handle := re.search(r"x\d{18}", sent))}
    assert len(stored) > 5
    assert {handle: Reducer(namespace="alice").expand(handle) for handle in stored} == stored


@pytest.mark.parametrize("history", ["keep", "prune"])
def test_its_decisions_are_replayed_byte_for_byte(old, history):
    sent = "".join(outputs(old["sent"]))
    assert "shown" in sent and "has part0_total_0" in sent  # a repeat, and a pruned read
    assert Reducer(namespace="alice").reduce_request(old["request"], history) == old["sent"]


def test_its_learned_filter_runs_with_no_model(old):
    result = Reducer().reduce(old["results"][-1][0].replace("/items/", "/items/1"), old["goal"])
    assert (result.writer, result.program.strip()) == ("library", old["filter"])
    assert result.text.count("took=2500ms") == 3


def test_its_statistics_add_up_as_they_did(old):
    now = json.loads(cli("stats", "--json").stdout)
    for name in "outputs", "reduced", "received", "first_saved", "replayed_saved", "expanded", "net_saved":
        assert now[name] == old["stats"][name] > 0
    assert now["model"]["calls"] == 1 and now["unchanged"] == old["stats"]["unchanged"]


def test_its_cached_results_are_not_served(old):
    output, result = old["results"][0]
    again = Reducer().reduce(output)
    assert "CONFLICT" not in result["text"] and "CONFLICT" in again.text and not again.cached


def test_its_originals_are_evicted_and_cleared_before_its_decisions(seen, store_folder):
    store = DiskStore(store_folder, 2**21)
    kept = [key for key in store.keys("") if not key.startswith(("original:", "grant:", "result:", "gateway:life"))]
    for number in range(20):
        originals.keep(store, b"%d" % number * 100_000, "")
    assert store.get(f"original:{seen['disk']['results'][0][1]['handle']}") is None
    store.clear()
    assert open_store().keys("") == kept
