"""Wrote fixtures/store-VERSION.tar.xz. It runs in a checkout of that version, with that version's test helpers:

PYTHONPATH=.:sandbox:verify python -P write_old_store.py ARCHIVE
"""

import json
import os
import sys
import tarfile
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from unittest import mock

import redis

import extractor
from tests.gateway.talk import FORMATS, Turn, bash, read, request, source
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
    seen = {"results": results, "goal": GOAL, "filter": FILTER, "request": body, "sent": sent}
    if extractor.__version__ != "0.1.0":
        seen |= {"conversations": list(conversations()), "pinned": pinned_filter()}
    return seen | {"stats": json.loads(cli("stats", "--json").stdout)}


def conversations():
    """The last request of each conversation, with what was sent."""
    for format in FORMATS:
        yield talk(mixed_turns(format), format)
        yield talk(mixed_turns(f"pruned_{format}"), format, history="prune", context_limit=12_000)
    turns = [turn._replace(signed=True) for turn in mixed_turns("signed")]
    yield talk(turns, "anthropic", history="prune")
    reads = [read(f"s{n}.py", source(30, f"step{n}")) for n in range(15)]
    with ModelServer("The summary.") as model, mock.patch.dict(os.environ, model.environment):
        yield talk(reads, "anthropic", "anthropic:small", history="summarize", context_limit=8000)


def mixed_turns(name):
    orders = [{"id": n, "customer": f"{name}{n}", "state": "paid", "note": None} for n in range(400)]
    matches = "".join(f"src/{name}/part_{n % 30}.py:{n}:    total = price_{n} * rate\n" for n in range(400))
    return [
        Turn("Write", {"file_path": "cart.py", "content": source(40, name)}, "Written."),
        bash("cat cart.py", source(40, name)),
        bash("pytest -v", failed_run().replace("cart", name)),
        Turn("list_orders", {"page": 1}, json.dumps(orders)),
        bash("grep -rn total src", matches),
        bash("grep -rn total src", matches),
        *(read(f"m{n}.py", source(40, f"{name}{n}")) for n in range(8)),
        bash("pytest -v", failed_run().replace("cart", name)),
    ]


def talk(turns, format, model="", **settings):
    reducer = extractor.Reducer(model=model)
    for count in range(len(turns)):
        body = request(turns[: count + 1], format)
        sent = reducer.reduce_request(body, **settings)
    return {"request": body, "sent": sent}


def pinned_filter():
    """Teaches and pins a filter for a format, with no goal."""
    output = "".join(f"shelf {n} holds {n % 7} crates of item-{n * 37}\n" for n in range(300)) + "stock taken\n"
    program = "OUTPUT = [i for i, line in enumerate(LINES) if ' holds ' not in line or ' 0 crates' in line]"
    with NamedTemporaryFile("w") as file:
        print(output, end="", file=file, flush=True)
        learned = cli("learn", file.name, "--command", "stock", "--reply", "-", stdin=fenced(program).encode())
    name = learned.stderr.split()[-1].decode()
    assert cli("programs", "pin", name).returncode == 0, learned
    return {"name": name, "output": output, "filter": program}


def value_of(client, name):
    """A Redis value in a form that JSON can hold, and that any version of the server can load."""
    if client.type(name) == b"string":
        return client.get(name).hex()
    return {member.decode(): score for member, score in client.zscan_iter(name)}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, RedisServer(scratch) as server, tarfile.open(sys.argv[1], "w:xz") as archive:
        folder, client = Path(scratch), redis.from_url(server.url)
        seen = {"disk": use(str(folder / "store")), "redis": use(server.url)}
        seen["keys"] = [(name.decode(), value_of(client, name), client.ttl(name)) for name in client.scan_iter()]
        (folder / "seen.json").write_text(json.dumps(seen))
        for name in "store", "seen.json":
            archive.add(folder / name, name, filter=anonymous)
