"""Coverage-guided fuzzing of the parsers, the proof, the engine and the request formats. Not part of the test run.

pip install atheris && python -m tests.fuzz TARGET -max_total_time=300 [CORPUS_FOLDER]
"""

import json
import random
import sys
import tempfile
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["extractor", "extractor_verify"]):
    from extractor import Reducer, pipeline  # noqa: F401 - loaded here to be instrumented
    from extractor.agents import calls
    from extractor.core.output import Output
    from extractor.core.structure import document
    from extractor.integrations.mcp import results
    from extractor.markers.accept import prove
    from extractor.markers.audit import audit
    from extractor_verify import Rejected, merged
    from extractor_verify.document import Document, NotJson
    from extractor_verify.folds import SIGN, check_json_folds, reads_back, unfolded
    from extractor_verify.structure import check_json

from tests.gateway.talk import FORMATS, bash, outputs, request
from tests.properties import generated
from tests.properties.strategies import KINDS
from tests.support import is_subsequence

REDUCER = Reducer(store=False, model="")
STORE = tempfile.TemporaryDirectory()


def parses(data):
    try:
        json.loads(data.decode("latin-1"), parse_int=len)
    except (ValueError, RecursionError):
        return False
    return True


def finder(data):
    """An original and a claimed reduction, split at a NUL: a subsequence or a rejection."""
    original, _, kept = data.partition(b"\0")
    output = Output(original)
    try:
        spans = prove(output, kept)
    except Rejected:
        return
    assert spans == merged(spans)
    assert not document(output) or parses(b"".join(output.text[start:end] for start, end in spans))


def structure(data):
    """Our parser agrees with Python's, and the checker passes a cut only in a valid document."""
    text = data[2:]
    try:
        Document(text)
    except NotJson:
        assert not parses(text) or text.count(b"[") + text.count(b"{") > 200
    else:
        assert parses(text)
    start, end = sorted(edge % (len(text) + 1) for edge in data[:2].ljust(2))
    try:
        check_json(text, merged([(0, start), (end, len(text))]))
    except Rejected:
        return
    assert parses(text)


def reduction(data):
    """The built-in writer's result is always proved, and passes `extractor verify`."""
    budget, goal, text = 1 + data[0] if data else 1, "error total" * (len(data) % 2), data[1:]
    result = REDUCER.reduce(text, goal, budget=budget)
    assert "the proof failed" not in (result.reason or ""), result.reason
    assert is_subsequence(b"".join(text[start:end] for start, end in result.spans), text)
    audit(text, result.text)


def grown(data):
    """An output of the kind that the first byte picks. The other bytes are the words of its records."""
    opening, record, closing = list(KINDS.values())[sum(data[:1]) % len(KINDS)]
    words = ["oak", *data[1:].decode(errors="replace").split("\0")]
    return opening + "".join(record.format(n=n, w=words[n % len(words)][:200]) for n in range(120)) + closing


def case(data, make):
    """An output and its options. The first two bytes are the seed, and the others the awkward words."""
    seeded = random.Random(data[:2])
    words = [word[:200] for word in data[2:].decode(errors="replace").split("\0")][:6]
    return generated.output(seeded, words, make), generated.options(seeded, words)


def kinds(data):
    """Each reader's folded, selected and narrowed results keep the promises."""
    generated.check_result(*case(data, generated.run if len(data) % 4 == 0 else generated.of_a_kind))


def records(data):
    """So do those of JSON: plain, in a string, as JSON Lines, under a banner or as a Python literal."""
    generated.check_result(*case(data, generated.data))


def data_filter(data):
    """What a filter keeps of `DATA` is accepted and proved."""
    generated.check_data_filter(random.Random(data[:2]), *case(data, generated.data))


def sketch(data):
    """Any output has a prompt, and it is short."""
    make = (generated.run, generated.of_a_kind, generated.data)[len(data) % 3]
    original, options = case(data, make)
    generated.check_sketch(original, options)
    generated.check_sketch(data, options)


def folds(data):
    """Two texts, split at a NUL. The checker of folds answers or rejects, and never finds two readings."""
    above, _, line = data.partition(b"\0")
    line = line.replace(b"^", SIGN)
    with suppress(Rejected):
        check_json_folds([above], [b'{"a":1,"b":[],"%b":"in all %b"}' % (SIGN, line), line])
    with suppress(Rejected):
        reading = unfolded(above, line)
        assert SIGN in reading or reads_back(above, line, reading)
        assert not reads_back(above, line, reading + b"x")


def command(data):
    """Any text is a call, as a command, a script or a tool's arguments."""
    text = data.decode(errors="replace")
    for tool, arguments in ("Bash", {"command": text}), ("exec", text), (text[:20], text[20:]):
        assert calls.parse(tool, arguments).tool == tool


def formats(data):
    """In every request format, a result is no longer than its output, and a later turn leaves it as it was."""
    turns = [bash("./survey", text := grown(data[1:])), bash("./survey", text[: len(data) * 40] + text[-2000:])]
    reducer, format = Reducer(store=STORE.name, model=""), FORMATS[sum(data[:1]) % len(FORMATS)]
    first, both = (outputs(reducer.reduce_request(request(turns[:count], format))) for count in (1, 2))
    assert both[:1] == first
    assert len(first[0].encode()) <= len(text.encode())


def mcp(data):
    """A tool's result keeps its shape, and can still be sent."""
    value = {"rows": [{"id": n, "text": line} for n, line in enumerate(grown(data).split("\n"))], "log": grown(data)}
    result = {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
    schema = {"properties": {"rows": {"items": {"type": "object"}}}} if len(data) % 2 else None
    reduced = results.reduced(result, {"name": "survey"}, schema, REDUCER, "")
    assert isinstance(json.loads(reduced["content"][0]["text"]), dict)
    assert isinstance(json.loads(json.dumps(reduced, ensure_ascii=False).encode())["structuredContent"], dict)


TARGETS = finder, structure, reduction, kinds, records, data_filter, sketch, folds, command, formats, mcp

if __name__ == "__main__":
    by_name = {target.__name__: target for target in TARGETS}
    atheris.Setup([sys.argv[0], *sys.argv[2:]], by_name[sys.argv[1]])
    atheris.Fuzz()
