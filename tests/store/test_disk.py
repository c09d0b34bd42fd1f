import os
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from extractor import Reducer, StoreError
from extractor.store import ledger
from extractor.store.disk import DiskStore
from tests.support import failed_run

MB = 2**20
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@posix
def test_everything_is_owner_only(store_folder):
    before = os.umask(0o022)
    try:
        store = DiskStore(store_folder)
        store.put("large", b"x" * 100_000)
    finally:
        os.umask(before)
    paths = [store_folder, *store_folder.rglob("*")]
    assert len(paths) == 6
    assert all(path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600) for path in paths)


@pytest.mark.parametrize(
    ("sizes", "count"), [([200_000], 20), ([30_000], 100), ([2000], 500), ([50, 3000, 30_000, 30_000, 700_000], 150)]
)
def test_the_folder_never_outgrows_the_cap_journal_included(store_folder, sizes, count):
    store, chance = DiskStore(store_folder, MB), random.Random(0)
    for number in range(count):
        value = chance.randbytes(chance.choice(sizes))
        store.add(f"key:{number}", value)
        assert size_of(store_folder) <= MB
        assert store.get(f"key:{number}") == value


def test_the_least_recently_used_go_first_and_lasting_entries_last(store_folder):
    store = DiskStore(store_folder, MB)
    store.add("decision", b"d", lasting=True)
    store.add("used", b"u" * 200_000)
    store.add("unused", b"n" * 200_000)
    for number in range(6):
        assert store.get("used")
        store.add(str(number), b"x" * 200_000)
    assert (store.get("unused"), store.get("decision")) == (None, b"d")


def test_an_original_larger_than_the_cap_passes_unchanged_and_evicts_nothing(store_folder):
    store = DiskStore(store_folder, MB)
    store.put("earlier", b"x")
    result = Reducer(store).reduce(failed_run(30_000))
    assert (result.text, result.handle, store.get("earlier")) == (failed_run(30_000), None, b"x")
    assert "cap of 1 MB" in result.reason


def test_a_folder_that_cannot_be_made_leaves_the_output_unchanged(tmp_path):
    (tmp_path / "file").touch()
    result = Reducer(tmp_path / "file" / "store").reduce(failed_run())
    assert (result.text, result.handle) == (failed_run(), None)
    assert "can't be used" in result.reason


def test_a_damaged_database_says_how_to_mend_it(store_folder):
    (store_folder / "v1").mkdir(parents=True)
    (store_folder / "v1" / "cache.db").write_bytes(b"not a database" * 1000)
    store = DiskStore(store_folder)
    with pytest.raises(StoreError, match="cache clear --all"):
        store.get("key")
    store.clear(everything=True)
    assert store.add("key", b"value") == b"value"


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 50)], ids=["removed", "truncated"])
def test_a_damaged_file_is_replaced(store_folder, harm):
    store = DiskStore(store_folder)
    store.put("key", b"x" * 100_000)
    harm(*store_folder.rglob("*.val"))
    assert store.get("key") is None
    assert store.add("key", b"new") == store.get("key") == b"new"


def test_a_row_is_never_unpickled(store_folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    store = DiskStore(store_folder)
    store.put("key", b"value")
    with closing(sqlite3.connect(store_folder / "v1" / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET mode = 4, value = ?", [pickle.dumps(Trap())])
    assert store.get("key") is None
    assert not (tmp_path / "ran").exists()


@posix
def test_a_store_that_was_removed_is_made_again(store_folder):
    store = DiskStore(store_folder)
    store.put("old", b"1")
    shutil.rmtree(store_folder)
    store.put("new", b"2")
    assert DiskStore(store_folder).keys("") == ["new"]


def test_a_kill_during_writes_loses_nothing_and_leaves_nothing_behind(store_folder):
    program = (
        "from extractor.store import open_store\nstore = open_store()\n"
        "for n in range(200): store.add(str(n), b'x' * 2_000_000); print(n, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as writer:
        stored = [writer.stdout.readline().decode().strip() for _ in range(3)]
        writer.kill()
    store = DiskStore(store_folder)
    assert all(store.get(key) == b"x" * 2_000_000 for key in stored)
    store.clear()
    assert size_of(store_folder) < 100_000


@posix
def test_a_write_that_does_not_fit_fails_cleanly(store_folder):
    program = (
        "import resource, extractor; store = extractor.Reducer().store; store.put('old', b'kept');"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
        "print(store.get('old')); store.put('new', b'x' * 10**6)"
    )
    done = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert done.stdout == "b'kept'\n"
    assert "StoreError" in done.stderr.splitlines()[-1]
    assert not list(store_folder.rglob("*.val"))


def test_processes_that_never_close_the_store_do_not_let_its_journal_grow(store_folder):
    program = (
        "import os; from extractor.store import open_store; open_store().put('key', os.urandom(30_000)); os._exit(0)"
    )
    for _ in range(8):
        subprocess.run([sys.executable, "-c", program], env=os.environ | {"EXTRACTOR_STORE_MB": "1"}, check=True)
    assert (store_folder / "v1" / "cache.db-wal").stat().st_size < MB // 8


def test_a_note_that_was_cut_short_spoils_no_other(tmp_path):
    store = DiskStore(tmp_path)
    ledger.record(store, ledger.Event("unchanged", 1))
    notes = tmp_path / "v1" / "notes"
    notes.write_bytes(notes.read_bytes()[:-5])
    ledger.record(store, ledger.Event("unchanged", 2))
    assert [event.before for event in ledger.events(store)] == [2]
