"""Stores that versions 0.1.0 and 0.2.0 really wrote open whole."""

import json
import re
import tarfile
import time

import pytest
import redis

from extractor import Reducer
from extractor.store import open_store, originals
from extractor.store.disk import DiskStore
from tests.gateway.talk import outputs
from tests.store.servers import RedisServer
from tests.support import FIXTURES, cli


@pytest.fixture(params=["0.1.0", "0.2.0"])
def seen(request, tmp_path):
    with tarfile.open(FIXTURES / f"store-{request.param}.tar.xz") as archive:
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
            if isinstance(value, dict):
                client.zadd(name, value)
            else:
                client.set(name, bytes.fromhex(value), ex=seconds if seconds > 0 else None)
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
def test_its_decisions_are_replayed_byte_for_byte(old, history, tmp_path, monkeypatch):
    written = (tmp_path / "seen.json").stat().st_mtime
    monkeypatch.setattr(time, "time", lambda: written)  # once the prompt cache has expired, more is rightly pruned
    sent = "".join(outputs(old["sent"]))
    assert re.search("shown|same as", sent) and "part0_total_0" in sent  # a repeat, and a pruned read
    assert Reducer(namespace="alice").reduce_request(old["request"], history) == old["sent"]


@pytest.mark.parametrize("seen", ["0.2.0"], indirect=True)
def test_its_conversations_in_every_format_are_replayed_byte_for_byte(old):
    assert len(old["conversations"]) == 12
    for talk in old["conversations"]:
        assert talk["sent"] != talk["request"]
        assert json.dumps(Reducer().reduce_request(talk["request"])) == json.dumps(talk["sent"])
        assert all(map(Reducer().expand, set(re.findall(r"x\d{18}", json.dumps(talk["sent"])))))


@pytest.mark.parametrize("seen", ["0.2.0"], indirect=True)
def test_its_pinned_filter_is_listed_and_used(old):
    pinned = old["pinned"]
    assert re.search(f"{pinned['name']}.*pinned", cli("programs", "list").stdout.decode())
    result = Reducer().reduce(pinned["output"].replace("item-", "item-1"), command="stock")
    assert result.program.strip() == pinned["filter"]


def test_its_learned_filter_runs_with_no_model(old):
    result = Reducer().reduce(old["results"][-1][0].replace("/items/", "/items/1"), old["goal"])
    assert (result.writer, result.program.strip()) == ("library", old["filter"])
    assert result.text.count("took=2500ms") == 3


def test_its_statistics_add_up_as_they_did(old):
    now = json.loads(cli("stats", "--json").stdout)
    for name in "outputs", "reduced", "received", "first_saved", "replayed_saved", "expanded", "net_saved":
        assert now[name] == old["stats"][name] > 0
    assert now["model"]["calls"] == old["stats"]["model"]["calls"] > 0
    assert now["unchanged"] == old["stats"]["unchanged"]


@pytest.mark.parametrize("seen", ["0.1.0"], indirect=True)
def test_its_cached_results_are_not_served(old):
    output, result = old["results"][0]
    again = Reducer().reduce(output)
    assert "CONFLICT" not in result["text"] and "CONFLICT" in again.text and not again.cached


def test_its_originals_are_evicted_and_cleared_before_its_decisions(seen, store_folder):
    store = DiskStore(store_folder, 2**21)
    ordinary = "original:", "grant:", "result:", "seen:", "gateway:life"
    kept = [key for key in store.keys("") if not key.startswith(ordinary)]
    for number in range(20):
        originals.keep(store, b"%d" % number * 100_000, "")
    assert store.get(f"original:{seen['disk']['results'][0][1]['handle']}") is None
    store.clear()
    assert open_store().keys("") == kept
