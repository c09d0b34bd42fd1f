"""Wrote fixtures/store-0.1.0.tar.xz. It runs in a checkout of that version, with that version's test helpers:

PYTHONPATH=.:sandbox:verify python -P write_old_store.py ARCHIVE
"""

import json
import os
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import redis

import extractor
from tests.gateway.talk import bash, read, request, source
from tests.model_server import ModelServer, fenced
from tests.store.servers import RedisServer
from tests.support import cli, failed_run, passing_lines

FILTER = "OUTPUT = [i for i in grep('took=') if int(LINES[i].split('=')[1][:-2]) > 1000]"
GOAL = "requests slower than a second"


def use(place):
    """Fills a store, and returns what was given and what came back."""
    os.environ["EXTRACTOR_STORE"] = place
    served = "".join(f"INFO GET /items/{n} took={2500 if n % 100 == 7 else 20}ms\n" for n in range(300))
    merged = "CONFLICT (content): Merge conflict in cart.py\n" + passing_lines(120) + "===== 120 passed in 1s =====\n"
    results = [
        [text, json.loads(cli("reduce", "--json", stdin=text.encode()).stdout)] for text in (merged, failed_run(900))
    ]
    cli("reduce", stdin=b"small\n")
    cli("expand", results[0][1]["handle"], "--lines", "1-2")
    with ModelServer(fenced(FILTER)) as model:
        options = "--json", "--goal", GOAL, "--model", "openai:small"
        done = cli("reduce", *options, stdin=served.encode(), env=os.environ | model.environment)
    results.append([served, json.loads(done.stdout)])
    reads = [read(f"m{n}.py", source(40, f"part{n}")) for n in range(24)]
    turns = [bash("pytest", failed_run()), *reads, reads[-1], bash("pytest", failed_run(310))]
    reducer = extractor.Reducer(namespace="alice")
    for count in range(len(turns)):
        sent = reducer.reduce_request(body := request(turns[: count + 1]), "prune")
    statistics = json.loads(cli("stats", "--json").stdout)
    return {"results": results, "goal": GOAL, "filter": FILTER, "request": body, "sent": sent, "stats": statistics}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    assert extractor.__version__ == "0.1.0"
    with TemporaryDirectory() as scratch, RedisServer(scratch) as server, tarfile.open(sys.argv[1], "w:xz") as archive:
        folder, client = Path(scratch), redis.from_url(server.url)
        seen = {"disk": use(str(folder / "store")), "redis": use(server.url)}
        seen["keys"] = [(name.decode(), client.get(name).hex(), client.ttl(name)) for name in client.scan_iter()]
        (folder / "seen.json").write_text(json.dumps(seen))
        for name in "store", "seen.json":
            archive.add(folder / name, name, filter=anonymous)
