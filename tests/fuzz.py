"""Coverage-guided fuzzing of the parsers and the span finder. Not part of the test run.

pip install atheris && python -m tests.fuzz TARGET -max_total_time=300 [CORPUS_FOLDER]
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["extractor", "extractor_verify"]):
    from extractor import Reducer, pipeline  # noqa: F401 - loaded here to be instrumented
    from extractor.core.output import Output
    from extractor.core.structure import document
    from extractor.markers.accept import prove
    from extractor.markers.audit import audit
    from extractor_verify import Rejected, merged
    from extractor_verify.document import Document, NotJson
    from extractor_verify.structure import check_json

from tests.support import is_subsequence

REDUCER = Reducer(store=False, model="")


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


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], *sys.argv[2:]], {f.__name__: f for f in (finder, structure, reduction)}[sys.argv[1]])
    atheris.Fuzz()
