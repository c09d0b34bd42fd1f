"""The prompt for one output shows its structure in little room, and a filter can thin whatever the sketch opens."""

import json
import re

import pytest

from extractor import pipeline, reduce
from extractor.core.options import Context, Options
from extractor.core.tokens import estimate
from extractor.filters.prompt import for_output, repair_for_output
from extractor.markers.audit import audit
from tests.support import FIXTURES, failed_run

ORDERS = [{"id": n, "state": "held" if n == 77 else "paid", "buyer": {"mail": f"c{n}@shop.test"}} for n in range(200)]
FORMS = {
    "document": json.dumps(ORDERS, indent=2),
    "string": json.dumps(json.dumps(ORDERS, indent=2)),
    "lines": "".join(json.dumps(order) + "\n" for order in ORDERS),
    "banner": f"Found 200 orders:\n{json.dumps(ORDERS, indent=2)}\n",
    "python": repr(ORDERS),
}


def job_of(data, **options):
    return pipeline.judge(data.encode() if isinstance(data, str) else data, Options(**options))


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.txt")), ids=lambda path: path.stem)
def test_the_prompt_is_small_for_every_fixture_and_a_long_goal(path):
    context = Context("Find the late orders. " * 400, "I will look. " * 400, "page " * 400)
    assert estimate(for_output(job_of(path.read_bytes(), context=context)).encode()) < 2000


@pytest.mark.parametrize(
    "text", [failed_run(80_000), json.dumps({"items": ORDERS * 400, "next": "abc"})], ids=["log", "json"]
)
def test_the_prompt_is_small_for_a_huge_output_and_shows_its_end(text):
    prompt = for_output(job_of(text))
    assert estimate(prompt.encode()) < 2000
    assert "80000 passed" in prompt or 'next "abc"' in prompt


def test_a_small_output_is_shown_whole():
    assert "0: first\n1: second\n" in for_output(job_of("first\nsecond\n"))


def test_a_log_shows_its_failure_and_counts_its_routine():
    prompt = for_output(job_of(failed_run()))
    assert "303: E       AssertionError: assert 42 == 43" in prompt
    assert re.search(r"PASSED  ⟦\d{3} alike⟧", prompt)


def test_a_repair_shows_more():
    job = job_of((FIXTURES / "logs/pytest-many-failures.txt").read_bytes())
    assert len(re.findall(r"(?m)^\d+: ", repair_for_output(job, "it failed"))) > len(
        re.findall(r"(?m)^\d+: ", for_output(job))
    )


def test_csv_in_a_string_shows_its_header():
    rows = "".join(f"EX-{n},{n * 37}\n" for n in range(900))
    assert "claim,amount\\nEX-0,0" in for_output(job_of(json.dumps({"content": f"claim,amount\n{rows}"})))


@pytest.mark.parametrize("form", FORMS)
def test_the_sketch_opens_the_data_and_a_filter_thins_it(form):
    prompt = for_output(job_of(FORMS[form]))
    assert '"paid" ×199, "held" ×1' in prompt and "buyer.mail" in prompt
    result = reduce(FORMS[form], program="OUTPUT = [only(o, 'id', 'buyer.mail') for o in DATA if o['state'] == 'held']")
    assert (result.writer, result.reason) == ("program", None)
    assert "c77@shop.test" in result.text and "held" not in result.text and len(result.text) < 400
    audit(FORMS[form].encode(), result.text.encode())


def test_a_filter_thins_csv_in_a_string():
    rows = "".join(f"EX-{n},travel,{n * 37}\n" for n in range(900))
    text = json.dumps({"text": json.dumps({"csv": f"claim,sort,amount\n{rows}", "format": "csv"})})
    program = "d = DATA['text']\nd['csv'] = rows(d['csv'], where=lambda r: r['amount'] == '370')\nOUTPUT = DATA"
    result = reduce(text, program=program)
    assert "EX-10,travel,370\n" in json.loads(json.loads(result.text)["text"])["csv"] and len(result.text) < 400
    audit(text.encode(), result.text.encode())


def test_a_filter_cannot_change_a_value_within_a_string():
    result = reduce(FORMS["string"], program="DATA[0]['id'] = 9\nOUTPUT = DATA[:1]")
    assert result.writer != "program" and "rejected" in result.reason


def test_rows_that_are_lists_are_shown_whole_under_all_their_column_names():
    columns = ["id", "name", "port", "deck", "berth", "fare", "paid"]
    rows = [[n, f"guest {n}", "Faro", n % 9, n * 3, n * 1.5, None] for n in range(500)]
    prompt = for_output(job_of(json.dumps({"columns": columns, "rows": rows})))
    assert json.dumps(columns)[1:-1] in prompt
    assert json.dumps(rows[1]) in prompt
