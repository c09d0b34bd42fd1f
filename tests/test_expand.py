"""Asking a stored output a question."""

import json

import pytest

from extractor import Reducer, UsageError, expand
from extractor.core.tokens import estimate
from extractor.gateway.tool import handle_expand
from extractor.store import ledger, open_store, originals
from tests.support import cli, failed_run

LOG = "".join(f"request {number} took {number % 100} ms\n" for number in range(1, 501))
ORDERS = [
    {"id": number, "price": 1.5, "buyer": {"name": f"Zoë {number}"}, "tags": [{"name": f"tag{number % 50}"}]}
    for number in range(200)
]


def stored(text):
    return originals.keep(open_store(), text.encode(), "")


def unmarked(items):
    return [item for item in items if not isinstance(item, str)]


def test_several_ranges_come_in_order_with_the_cut_between_them_marked():
    assert expand(stored(LOG), "9-9,1-2,2-3,500-") == (
        "request 1 took 1 ms\nrequest 2 took 2 ms\nrequest 3 took 3 ms\n[cut 4-8]\nrequest 9 took 9 ms\n"
        "[cut 10-499]\nrequest 500 took 0 ms\n"
    )


def test_context_is_printed_as_grep_prints_it():
    numbers = [
        line.split("request")[0] for line in expand(stored(LOG), grep="request (1|3|500) ", context=1).split("\n")
    ]
    assert numbers == ["1:", "2-", "3:", "4-", "--", "499-", "500:", ""]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_match_in_json_returns_its_record(indent):
    handle = stored(json.dumps({"total": 200, "orders": ORDERS}, indent=indent, ensure_ascii=False))
    assert unmarked(json.loads(expand(handle, grep='"tag7"'))["orders"]) == ORDERS[7::50]
    assert unmarked(json.loads(expand(handle, grep=r'\s*"name": "Zoë 199"'))["orders"]) == ORDERS[199:]
    assert expand(handle, grep="absent") == ""
    assert expand(handle, grep='"total"', context=0).startswith("2:" if indent else "1:")


def test_a_record_too_large_to_show_is_named_and_a_huge_string_is_searched_as_text():
    handle = stored(json.dumps([{"id": 7, "log": "step done; " * 2000 + "disk full", "steps": ORDERS}]))
    [record] = json.loads(expand(handle, grep="tag7.*?}"))
    assert record["id"] == 7 and unmarked(record["steps"]) == ORDERS[7::50]
    found = expand(handle, grep="disk full")
    assert "step done; disk full" in found and len(found) < 500


def test_a_filter_gives_only_what_it_chose_and_the_marker_counts_it():
    answer = expand(stored(failed_run()), filter='OUTPUT = grep(r"case_29\\d")')
    assert answer.endswith("[kept 10/308 lines]\n") and "failed" not in answer
    assert expand(stored(LOG), filter='OUTPUT = grep("absent")') == ""


def test_a_filter_may_give_parsed_records_or_the_lines_of_json():
    handle = stored(json.dumps({"orders": ORDERS}, indent=1).replace("1.5", "1.50"))
    answer = expand(handle, filter='OUTPUT = [o for o in json.loads(INPUT)["orders"] if o["id"] % 99 == 1]')
    assert unmarked(json.loads(answer)["orders"]) == ORDERS[1::99] and "1.50" in answer
    assert unmarked(json.loads(expand(handle, filter='OUTPUT = grep(r"id.: 7,")'))["orders"])[0]["id"] == 7


@pytest.mark.parametrize("pick", ["[7]", "[7:8]"])
def test_parsed_records_of_an_array_or_of_json_lines_are_quoted(pick):
    lines = expand(stored("\n".join(map(json.dumps, ORDERS))), filter=f"OUTPUT = [json.loads(l) for l in LINES]{pick}")
    array = expand(stored(json.dumps(ORDERS)), filter=f"OUTPUT = json.loads(INPUT){pick}")
    assert unmarked(map(json.loads, lines.splitlines())) == unmarked(json.loads(array)) == [ORDERS[7]]


@pytest.mark.parametrize(
    ("value", "shown"),
    [("len(LINES)", "500"), ("0", "0"), ("{(1, 2): 3}", "{(1, 2): 3}"), ("[2, 1]", "[2, 1]"), ('"é"', "é")],
)
def test_a_computed_answer_is_asked_for_and_labelled(value, shown):
    label, answer = expand(stored(LOG), filter=f"OUTPUT = {value}", rewrite=True).splitlines()
    assert label.startswith("[unproved") and answer == shown


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"filter": "OUTPUT = ("}, "syntax"),
        ({"filter": "OUTPUT = LINES[900]"}, "IndexError"),
        ({"filter": 'OUTPUT = "all is well"'}, "--rewrite"),
        ({"filter": "OUTPUT = len(LINES)"}, "--rewrite"),
        ({"filter": "OUTPUT = str(len(LINES))"}, "--rewrite"),
        ({"filter": "print(len(LINES))"}, "sets OUTPUT"),
        ({"filter": "slow.py"}, "not a file name"),
        ({"filter": "OUTPUT = [1]", "lines": "1-2"}, "leave out lines"),
        ({"context": 2}, "goes with grep"),
        ({"grep": "a", "context": -1}, "number of lines"),
        ({"budget": 0}, "budget"),
    ],
)
def test_a_mistake_is_an_error_that_says_what_to_change(question, words):
    with pytest.raises(UsageError, match=words):
        expand(stored(LOG), **question)


@pytest.mark.parametrize("question", [{}, {"lines": "1-400"}, {"grep": "took"}, {"filter": "OUTPUT = grep('7')"}])
def test_a_budget_holds_and_the_marker_says_what_it_cost(question):
    answer = expand(stored(LOG), budget=150, **question)
    assert estimate(answer.encode()) <= 160 and "request" in answer
    assert "over the budget" in answer.splitlines()[-1] or not question


def test_a_goal_singles_out_its_lines():
    answer = expand(stored(failed_run()), goal="test_case_123")
    assert "test_case_123 PASSED" in answer and len(answer) < 2000


def test_only_an_expansion_that_found_something_is_counted():
    for pattern in "absent", "request 7 ":
        expand(stored(LOG), grep=pattern)
    assert len(list(ledger.events(open_store()))) == 1


def test_every_entry_point_takes_the_same_arguments():
    handle, code = stored(LOG), 'OUTPUT = len(grep(" 99 ms"))'
    answer = expand(handle, filter=code, rewrite=True)
    assert cli("expand", handle, "--rewrite", "--filter", "-", stdin=code.encode()).stdout.decode() == answer
    assert handle_expand({"handle": handle, "filter": code, "rewrite": True, "grep": "", "budget": None}) == answer
    assert handle_expand({"handle": handle, "grep": "t 7 ", "context": "1"}) == expand(handle, grep="t 7 ", context=1)
    assert handle_expand({"handle": handle, "budget": "few"}).startswith("Error: the budget")


def test_it_reads_no_file_and_calls_no_model(tmp_path, monkeypatch):
    handle = stored(LOG)
    (tmp_path / "secret").write_text("hunter2")
    monkeypatch.setenv("EXTRACTOR_MODEL", "no such provider")
    monkeypatch.setenv("EXTRACTOR_PROGRAMS", str(tmp_path / "no such folder"))
    assert cli("expand", handle, "--goal", "request 77").returncode == 0
    refused = cli("expand", handle, "--rewrite", "--filter", f"OUTPUT = open({str(tmp_path / 'secret')!r}).read()")
    assert refused.returncode == 2 and b"hunter2" not in refused.stdout + refused.stderr


def test_an_original_expands_where_the_database_cannot_be_opened(store_folder):
    """As in an agent's read-only sandbox. A folder in the journal's place stops even root."""
    handle = cli("reduce", "--json", stdin=failed_run().encode())
    (journal := store_folder / "v1" / "cache.db-wal").unlink(missing_ok=True)
    journal.mkdir()
    assert "can't be used" in Reducer().reduce(failed_run(400)).reason
    assert Reducer().expand(json.loads(handle.stdout)["handle"]) == failed_run()
