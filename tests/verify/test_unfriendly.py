"""One long kept value against many short ones. Reading it anew for each would take many minutes."""

import json

import pytest

from extractor.core.output import Output
from extractor.markers.accept import prove
from extractor_verify import Rejected

MANY = 50_000


@pytest.mark.parametrize(
    ("original", "kept"),
    [
        ("a a\n" * MANY, "b" + "…" * 10 * MANY),
        (json.dumps(["a b"] * MANY), json.dumps(["a " * MANY])),
        ('{"a":1}\n' * MANY, json.dumps({"a": [1] * MANY})),
    ],
    ids=["text", "document", "lines"],
)
def test_it_is_rejected(original, kept):
    with pytest.raises(Rejected):
        prove(Output(original.encode()), kept.encode())
