"""Outputs of any size, grown from the fixtures. Each copy gets other names and numbers, so little repeats exactly."""

import json
import random
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.corpus import FIXTURES

DIGITS = b"123456789"  # zero stays, so that JSON numbers stay valid


def _array(lines: bytes) -> bytes:
    return b"[" + lines.rstrip().replace(b"\n", b",") + b"]\n"


def _repr(lines: bytes) -> bytes:
    return _array(lines).replace(b'"', b"'")


def _yaml(lines: bytes) -> bytes:
    """Each flat record becomes an item of a list."""
    items = lines.replace(b'{"', b"- ").replace(b',"', b"\n  ").replace(b'":', b": ").replace(b"}\n", b"\n")
    items = items.replace(b"\n  method:", b"\n  request:\n    method:").replace(b"\n  uri:", b"\n    uri:")
    return b"apiVersion: v1\nkind: List\nitems:\n" + items


def _notebook(lines: bytes) -> bytes:
    """Each paragraph becomes a cell that prints its own text."""
    texts = (paragraph.splitlines(keepends=True) for paragraph in lines.decode().split("\n\n"))
    cell, stream = {"cell_type": "code", "metadata": {}}, {"output_type": "stream", "name": "stdout"}
    cells = ",\n".join(json.dumps(cell | {"outputs": [stream | {"text": text}], "source": text}) for text in texts)
    return b'{"cells": [%s], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}\n' % cells.encode()


class Kind(NamedTuple):
    fixture: str
    command: str
    word: bytes  # gets a new suffix in each copy
    head: int = 0  # lines that appear once, at the start
    tail: int = 0  # and at the end
    goal: str = ""  # for the kinds that pass unchanged without one
    form: Callable[[bytes], bytes] = bytes  # makes the output of the grown lines
    growth: float = 1  # about how much longer that makes them


KINDS = {
    "test-log": Kind("logs/pytest-one-failure", "pytest -v", b"tests/test_", head=8, tail=15),
    "build-log": Kind("logs/make-link-error", "make", b"src/", tail=5),
    "server-log": Kind("logs/nginx-access", "cat access.log", b"/products"),
    "json": Kind("json/nginx-lines", "curl localhost/requests", b"/products", form=_array),
    "repr": Kind("json/nginx-lines", "python requests.py", b"/products", form=_repr),
    "notebook": Kind("source/python", "cat warehouse.ipynb", b"units", form=_notebook, growth=2.95),
    "json-lines": Kind("json/nginx-lines", "cat access.jsonl", b"/products"),
    "findings": Kind("logs/tsc", "npx tsc --noEmit", b"ts/"),
    "search": Kind("search/grep-rn", "grep -rn total .", b"/"),
    "listing": Kind("search/find", "find . -type f", b"@babel"),
    "diff": Kind("diffs/git-log-p", "git log -p", b"ts/"),
    "tree": Kind("trees/npm-ls", "npm ls --all", b"@", head=1),
    "yaml": Kind("json/nginx-lines", "kubectl get requests -o yaml", b"/products", form=_yaml, growth=1.13),
    "plan": Kind("trees/terraform-plan", "terraform plan", b"terraform_data.", head=8, tail=8),
    "xml": Kind("markup/junit", "curl localhost/junit.xml", b"test_", head=3, tail=2),
    "html": Kind("markup/page", "curl localhost", b"the ", head=12, tail=2),
    "table": Kind("tables/orders-csv", "psql --csv -f orders.sql", b"Mug", head=1),
    "source": Kind("source/python", "cat warehouse.py", b"units", goal="parcels that are too heavy"),
    "prose": Kind("prose/runbook", "cat RUNBOOK.md", b"## ", goal="how to restore a backup"),
    "one-line": Kind("long/minified-js", "cat bundle.min.js", b"View"),
}


def grow(name: str, size: int, seed: int) -> bytes:
    """An output of this kind and of about this size."""
    kind = KINDS[name]
    chance = random.Random(seed)
    size = int(size / kind.growth)
    lines = (FIXTURES / f"{kind.fixture}.txt").read_bytes().splitlines(keepends=True)
    end = len(lines) - kind.tail
    head = b"".join(lines[: kind.head])
    body = b"".join(lines[kind.head : end])
    tail = b"".join(lines[end:])
    copies = []
    for _ in range(size // len(body) + 1):
        copy = body
        if name != "diff":  # whose numbers are the lengths of its hunks
            shuffled = bytes(chance.sample(DIGITS, 9))
            copy = body.translate(bytes.maketrans(DIGITS, shuffled))
        suffix = bytes(chance.choices(b"abcdefghijklmnopqrstuvwxyz", k=4))
        copies.append(copy.replace(kind.word, kind.word + suffix))
    if name == "one-line":
        return b"".join(copies).replace(b"\n", b";")[:size]
    body = b"".join(copies)
    body = body[: body.rfind(b"\n", 0, size - len(head) - len(tail)) + 1]
    return kind.form(head + body + tail)
