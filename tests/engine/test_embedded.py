import json
from datetime import date
from pprint import pformat

import pytest

from extractor import reduce
from extractor.markers.audit import audit
from tests.support import failed_run

ORDERS = [{"id": n, "state": "failed" if n == 150 else "paid", "tags": ["gift"], "note": "soon"} for n in range(300)]
DOCUMENT = json.dumps({"items": ORDERS, "next_cursor": "abc"}, indent=2)
FORMS = {
    "banner": f"npm warn config production\n{DOCUMENT}\n",
    "headers": f"HTTP/2 200\r\ncontent-type: application/json\r\n\r\n{DOCUMENT}",
    "fence": f"```json\n{DOCUMENT}\n```\n",
    "stream": "".join(json.dumps(order, indent=2) + "\n" for order in ORDERS),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("budget", [None, 300])
def test_the_failed_record_and_the_lines_around_the_json_are_kept(form, budget):
    data = FORMS[form].encode()
    result = reduce(data, command="./orders", budget=budget)
    assert result.tokens_after <= 1.05 * (budget or 6000)
    assert all(part in result.text.replace(b" ", b"") for part in (b'"id":150,', b'"state":"failed",'))
    assert result.text.startswith(data.partition(b"\n")[0].strip())
    assert form == "stream" or b'"next_cursor":"abc"' in result.text
    audit(data, result.text)


def test_the_goal_names_a_record():
    assert '"id": 217,' in reduce(FORMS["stream"], goal="order 217").text


def test_a_log_in_a_string_is_reduced_within_its_line():
    data = ("Job 7:\n" + json.dumps({"id": 7, "stdout": failed_run()}, indent=2)).encode()
    text = reduce(data).text
    assert b"assert 42 == 43" in text and len(text) < len(data) / 5
    audit(data, text)


def test_every_line_stays_while_it_fits():
    text = "".join(json.dumps(order, indent=2) + "\n" for order in ORDERS[:80])
    assert reduce(text).text == text


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("lost", [30, 37, 45])
def test_cut_off_json_is_reduced_by_records_and_still_ends_where_it_did(indent, lost):
    data = json.dumps({"items": ORDERS * 2}, indent=indent).encode()[:-lost]
    text = reduce(data).text
    assert b'"id": 150,' in text and len(text) < len(data) / 5
    assert text.rpartition(b"[kept")[0].rstrip().endswith(data.rstrip()[-5:])
    audit(data, text)


@pytest.mark.parametrize("spelled", [repr, pformat])
def test_a_python_literal_is_reduced_by_records(spelled):
    rows = [order | {"at": date(2026, 1, 2), "who": 'O\'Neil "Jr"', "to": (1,), "gift": None} for order in ORDERS]
    data = spelled({"rows": rows, "next": "abc"}).encode()
    text = reduce(data, command="python report.py").text
    assert all(part in text for part in (b"'id': 150,", b"'failed'", b"'next': 'abc'"))
    assert len(text) < len(data) / 5
    audit(data, text)
    assert b"'id': 217," in reduce(data, goal="order 217", budget=300).text
