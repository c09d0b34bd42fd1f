"""Inputs that are awkward in the ways that real outputs are."""

import json

from hypothesis import strategies as st

from extractor_verify import merged

WORDS = [
    "ok",
    "not ok",
    "10",
    "0",
    "failed",
    "1.10",
    "-5",
    "1,000",
    "error:",
    "can't",
    "é",
    "e\u0301",
    "漢字",
    "😀",
    "…",
]
MARKS = [" ", " ", " ", "  ", "\t", ":", "(", ")", ".", "-", "_", "a" * 70, "[cut 2-3]"]
NOISE = ["\x1b[31m", "\x1b[0m", "\r", "\x0c", "\u2028"]

plain_lines = st.lists(st.sampled_from(WORDS + MARKS), max_size=8).map("".join)
noisy_lines = st.lists(st.sampled_from(WORDS + MARKS + NOISE), max_size=8).map("".join)
plain_texts = st.lists(plain_lines, min_size=1, max_size=12).map(lambda lines: "\n".join(lines).encode())
budgets = st.none() | st.integers(1, 400)


@st.composite
def outputs(draw):
    """Bytes of any kind, often repeated until they pass the trigger."""
    line = noisy_lines.map(str.encode) | st.text(max_size=30).map(str.encode) | st.binary(max_size=30)
    ending = draw(st.sampled_from([b"\n", b"\n", b"\r\n", b" "]))
    block = ending.join(draw(st.lists(line, min_size=1, max_size=15)))
    copies = [block + b" %d" % number for number in range(draw(st.sampled_from([1, 5, 80])))]
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + ending.join(copies) + draw(st.sampled_from([b"", ending]))


@st.composite
def spans_of(draw, data):
    edges = sorted(draw(st.lists(st.integers(0, len(data)), max_size=8)))
    return merged(zip(edges[::2], edges[1::2], strict=False))


logs = st.lists(noisy_lines, max_size=6).map(lambda lines: "\n".join(lines * 40))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | plain_lines | logs,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=2).map(lambda items: items * 9)
        | st.dictionaries(st.sampled_from(["status", "stdout", "error", "a", "é", '"']), inner, max_size=4)
    ),
    max_leaves=8,
).filter(lambda value: len(json.dumps(value)) < 20_000)  # the tests copy it many times


@st.composite
def json_documents(draw):
    value = [draw(json_values)] * draw(st.sampled_from([1, 30]))
    value = draw(st.sampled_from([value, {"items": value, "stdout": draw(logs)}]))
    return json.dumps(value, indent=draw(st.sampled_from([None, 1])), ensure_ascii=draw(st.booleans())).encode()


# For each kind: what opens it, a record with a number and a word, and what closes it.
KINDS = {
    "findings": (
        "",
        "src/orchard/{w}.py:{n}:5: error: Name '{w}' is not defined here  [name-defined]\n",
        "Found 9 errors\n",
    ),
    "frames": ("", "error[E0308]: {w}\n --> src/a.rs:{n}:5\n  |\n{n} |     {w}\n  |     ^^^ expected `u8`\n\n", ""),
    "search": ("", "src/orchard/rows/{w}.py:{n}:    plant({w})\n", ""),
    "listing": ("total 9\n", "-rw-r--r-- 1 root root {n} Jan  2 10:00 {w}{n}.txt\n", ""),
    "csv": ("id,name,state,total\n", '{n},"{w}",planted,{n}.50\n', ""),
    "aligned": ("NAME        READY   STATUS    NOTE\n", "oak-{n:<7} 1/1     Running   {w}\n", ""),
    "yaml": ("items:\n", "- name: oak{n}\n  status:\n    phase: {w}\n", ""),
    "drawn": ("orchard@1.0.0\n", "├─┬ oak@{n}.0.0\n│ └── {w}@1.0.0\n", ""),
    "plan": (
        "",
        '  # a.b{n} will be created\n  + resource "a" "b" {{\n      + id = "{w}"\n    }}\n',
        "Plan: 9 to add\n",
    ),
    "xml": ("<?xml version='1.0'?>\n<rows>", '<row id="{n}"><name>{w}</name></row>', "</rows>\n"),
    "html": (
        "<html><body>\n",
        "<h2>Row {n}</h2><p>It has <b>{w}</b> in it.</p><script>a({n})</script>\n",
        "</body></html>",
    ),
    "repr": ("[", "{{'id': {n}, 'name': '{w}', 'total': Decimal('1.5'), 'note': None}}, ", "]\n"),
    "notebook": (
        '{"nbformat": 4, "metadata": {}, "cells": [',
        '{{"cell_type": "code", "source": ["a = {n}"], "outputs": [{{"output_type": "stream", "text": ["{w}"]}}]}},',
        '{"cell_type": "markdown", "source": []}]}',
    ),
    "diff": ("", "diff --git a/{n}.py b/{n}.py\n--- a/{n}.py\n+++ b/{n}.py\n@@ -1 +1 @@\n-a = 1\n+a = {w}\n", ""),
    "source": ("import os\n", "def plant_{n}(row):\n    return row + {w}\n\n", ""),
    "entries": ("", "==7== Invalid read in {w}\n==7==    at plant (a.c:{n})\n==7== \n", ""),
}


@st.composite
def outputs_of_a_kind(draw):
    """Records of one kind with awkward words in some, saved in one of several ways and at times cut off."""
    opening, record, closing = KINDS[draw(st.sampled_from(list(KINDS)))]
    words = ["oak"] * draw(st.sampled_from([1, 40])) + draw(st.lists(plain_lines | noisy_lines, max_size=4))
    records = (record.format(n=n, w=words[n % len(words)]) for n in range(draw(st.sampled_from([60, 150, 700]))))
    data = (opening + "".join(records) + closing).encode().replace(b"\n", draw(st.sampled_from([b"\n", b"\r\n"])))
    return draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + data[: draw(st.sampled_from([None, None, -37]))]
