"""The guard alone, against a filter that drops everything."""

import json

import pytest

from extractor.core.output import Output
from extractor.filters import guard, program
from extractor.markers.accept import accept
from tests.filters import ferry

FRAME = "  1 | const a = 1;\n  2 | if (a) {\n  3 | }\n  4 | return a;\n"
LEVELS = "".join(f"2026-01-02 10:00:0{n} [{level}] served\n" for n, level in enumerate(["INFO", "DEBUG", "TRACE"]))
ROWS = "".join(f"{name},3,0.5,done\n" for name in ["ann", "bob", "cy", "dee", "ed", "flo", "gus", "hal"])
TRACE = "".join(f'  File "/lib/m.py", line 3, in f\n    {word} x\n' for word in ["return", "yield", "await"])


def stays(sample, later):
    output = Output(later.encode())
    spans = guard.unseen(output, [], guard.record([(Output(sample.encode()), [])]))
    return b"".join(output.text[start:end] for start, end in spans).decode()


@pytest.mark.parametrize(
    ("sample", "alike", "new"),
    [
        (ferry.plan(1), ferry.plan(22, count=200), "Storm warning for the Channel\n"),
        (FRAME, "  120 | while (queue.length) {\n", "  120 passengers wait\n"),
        (LEVELS, "2031-11-30 23:59:59 [INFO] took a nap\n", "2031-11-30 23:59:59 [NOTICE] served\n"),
        (LEVELS, "2031-11-30 23:59:59 [INFO] served\n", "2031-11-30 23:59:59 [INFO] upload failed\n"),
        (ROWS, "zoe,17,2.25,done\n", "Total: 17 rows\n"),
        (TRACE, '  File "/opt/other.py", line 99, in g\n    total = 1\n', "Coverage\n    total = 1\n"),
        ('{"id": 1, "ms": 3}\n{"id": 2, "ms": 4}\n', '{"id": 77, "ms": 9}\n', '{"id": 78, "ms": 9, "note": "x"}\n'),
    ],
)
def test_what_is_alike_goes_and_what_is_new_stays(sample, alike, new):
    assert stays(sample, alike + new + alike) == new


def test_the_record_shows_none_of_the_text():
    assert not guard.record([(Output(ferry.plan().encode()), [])]).strip("0123456789abcdef")


@pytest.mark.parametrize(
    ("more", "new"), [({}, set()), ({"help_url": "x"}, {b'"x"'}), ({"photo_url": "failed"}, {b'"failed"'})]
)
def test_of_json_only_the_keys_that_were_seen_may_go(more, new):
    def run(text):
        names = {"INPUT": text, "json": json}
        exec(program.source_of(ferry.JSON_REPLY), names)
        return (output := Output(text.encode())), accept(output, names["OUTPUT"].encode())

    output, spans = run(ferry.bookings(2, **more))
    unseen = guard.unseen(output, spans, guard.record([run(ferry.bookings(1))]))
    assert {output.text[start:end] for start, end in unseen} == new
