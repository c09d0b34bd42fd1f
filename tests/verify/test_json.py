import pytest

from extractor_verify import Rejected
from extractor_verify.document import Document, NotJson
from extractor_verify.embedding import find_json_spans
from extractor_verify.structure import check_json

ORIGINAL = rb"""{ "a": {"ok": false}, "b": {"ok": true}, "n": [1.10, -0, 1e3, 12345678901234567890123],
  "k": 1, "k": 2, "log": "caf\u00e9 up\n10 failed\nnot ok 3\n" }"""


def prove(kept):
    spans = find_json_spans(Document(ORIGINAL), kept)
    check_json(ORIGINAL, spans)
    return b"".join(ORIGINAL[start:end] for start, end in spans)


@pytest.mark.parametrize(
    ("kept", "spelled"),
    [
        (b'{"n": [1.1, 0, 1000.0]}', b'{"n":[1.10,-0,1e3]}'),
        (b'{"k": 2, "a": {}}', b'{"a":{},"k":2}'),
        (b"[12345678901234567890123]", b'{"n":[12345678901234567890123]}'),
        ('{"log": "café up\\nnot ok 3"}'.encode(), rb'{"log":"caf\u00e9 up\nnot ok 3\n"}'),
    ],
)
def test_values_keep_their_spelling_and_place(kept, spelled):
    assert prove(kept) == spelled


@pytest.mark.parametrize(
    "kept",
    [b'{"a": {"ok": true}}', b'{"ok": 1}', b'{"n": [1000.0, 1.1]}', b'{"log": "0 failed"}', b'{"new": 1}', b'"k": 1'],
)
def test_a_moved_changed_or_broken_value_is_rejected(kept):
    with pytest.raises(Rejected):
        prove(kept)


@pytest.mark.parametrize(
    ("original", "cut"),
    [
        (b'{"a":false,"b":true}', b'false,"b":'),
        (b"[[1],[2]]", b"],["),
        (b"[10,2]", b"1"),
        (b"[1,2]", b","),
        (b'["all ", " passed"]', b'", "'),
        (b'{"not ok":1}', b"not "),
        (b'{"a":{"b":1}}', b'"b":1'[:4]),
        (rb'["a \\n b"]', b"\\"),
    ],
)
def test_a_subsequence_that_parses_is_not_enough(original, cut):
    start = original.index(cut)
    with pytest.raises(Rejected):
        check_json(original, [(0, start), (start + len(cut), len(original))])


def test_a_repeated_key_is_found_in_the_order_of_the_result():
    original, kept = b'{"a":1,"b":2,"a":1}', b'{"b":2,"a":1}'
    spans = find_json_spans(Document(original), kept)
    assert b"".join(original[start:end] for start, end in spans) == kept


def test_nesting_has_a_limit():
    assert Document(b"[" * 200 + b"]" * 200).root == (0, 400)
    for depth in 201, 100_000:
        with pytest.raises(NotJson):
            Document(b"[" * depth + b"]" * depth)
