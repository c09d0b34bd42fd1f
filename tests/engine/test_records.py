"""With no model, records are thinned and not sampled, and what is rare is found in every syntax."""

import json
import re

import pytest

from extractor import reduce, reduce_request
from extractor.markers.audit import audit
from tests.gateway.talk import Turn, outputs, request
from tests.support import passing_lines

TASK = "Write to every customer about their order. Keep it short, and sign as the shop."
WORDS = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak"]


def order(n):
    fields = {"id": 7000 + n, "name": f"{WORDS[n % 9]} {n}", "address": f"{n} Mill Lane", "state": WORDS[n % 4]}
    fields |= {f"option_{m}": None if m % 2 else f"the default setting {m}" for m in range(66)}
    return fields | {f"{word}_url": f"https://api.shop.test/v2/orders/{n}/{word}" for word in WORDS}


def through_tool(text, task=TASK):
    """The result of a tool that is no shell, by the library and by the gateway."""
    by_gateway = outputs(reduce_request(request([Turn("list_things", {}, text)])))[0]
    results = reduce(text, task, "mcp__shop__list_things").text, by_gateway
    for result in results:
        audit(text.encode(), result.encode())
    return results


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"text": text}), "Found 40 orders:\n{}\n".format])
def test_every_record_keeps_what_names_it(wrap):
    text = wrap(json.dumps([order(n) for n in range(40)], indent=2))
    for result in through_tool(text):
        assert len(result) < len(text) / 8
        assert all(
            re.search(rf"{7000 + n},.*?{WORDS[n % 9]} {n}\W.*?{n} Mill Lane.*?state\W+{WORDS[n % 4]}", result)
            for n in range(40)
        )


def test_a_spreadsheet_in_a_string_keeps_every_cell():
    style = {"backgroundColor": {"red": 1, "green": 1}, "textFormat": {"fontFamily": "Arial", "fontSize": 10}}
    rows = [
        [{"value": f"{WORDS[m]}-{n}", "effectiveFormat": style | {"bold": n % 2}} for m in range(6)] for n in range(90)
    ]
    text = json.dumps({"text": json.dumps({"rows": rows}, indent=2)})
    for result in through_tool(text):
        kept = json.loads(json.loads(result)["text"])["rows"]
        assert [[cell["value"] for cell in row] for row in kept] == [[cell["value"] for cell in row] for row in rows]
        assert "Arial" not in result


def test_csv_in_a_member_keeps_its_rows():
    rows = "".join(f"EX-{n},{WORDS[n % 9]},{n * 37 % 900}.50\n" for n in range(500))
    for result in through_tool(json.dumps({"name": "claims.csv", "content": f"claim,who,amount\n{rows}"})):
        assert json.loads(result)["content"].endswith(rows)


def test_records_lose_members_before_any_record_goes():
    notes = [" ".join(WORDS[(n + m * m) % 9] for m in range(150)) for n in range(300)]
    text = json.dumps(
        [{"id": n, "name": f"tree {n}", "height": n % 37, "age": n % 11, "note": notes[n]} for n in range(300)]
    )
    for result in through_tool(text):
        assert [item["name"] for item in json.loads(result)] == [f"tree {n}" for n in range(300)]


def test_an_empty_value_stays_where_it_is_news():
    items = [order(n) | {"assignee": None if n == 17 else WORDS[n % 9]} for n in range(40)]
    assert json.loads(reduce(json.dumps(items)).text)[17]["assignee"] is None


def test_a_search_result_keeps_the_link_that_a_person_would_open():
    items = [order(n) | {"html_url": f"https://shop.test/orders/{n}"} for n in range(40)]
    assert [item["html_url"] for item in json.loads(reduce(json.dumps(items)).text)] == [i["html_url"] for i in items]


def test_with_no_way_back_nothing_is_selected_under_the_ceiling():
    text = "".join(f"{WORDS[n % 9]} {n} grows {WORDS[n * n % 7]} leaves by {n * 37 % 900} cm\n" for n in range(900))
    assert reduce(text, command="./survey").handle
    assert reduce(text, command="./survey", route="").text == text


def rare(usual, odd, count=900):
    return "".join(
        (odd if n == 611 else usual).format(n=n, word=WORDS[n % 9], other=WORDS[n * n % 7]) for n in range(count)
    )


@pytest.mark.parametrize(
    ("command", "usual", "odd", "wanted"),
    [
        (
            "./jobs -o yaml",
            "- job: {word}{n}\n  status: done\n",
            "- job: {word}{n}\n  status: parked\n",
            "- job: oak611\n  status: parked",
        ),
        ("./jobs", '{{"id":{n},"tree":"{word}"}}\n', '{{"id":{n},"tree":"{word}","hold":"OPS-4"}}\n', '"hold":"OPS-4"'),
        (
            "grep -rn limit .",
            "src/{word}.go:{n}:\t{other}.limit = {word}.Max()\n",
            "src/{word}.go:{n}:\tif depth > b.limit {{\n",
            "depth > b.limit",
        ),
        (
            "./describe",
            "Name: pod-{n}\n  Image: {word}\n  Restart Count: 0\n\n",
            "Name: pod-{n}\n  Image: {word}\n  Restart Count: 14\n\n",
            "pod-611\n  Image: oak\n  Restart Count: 14",
        ),
    ],
)
def test_the_rare_thing_is_found_in_every_syntax(command, usual, odd, wanted):
    result = reduce(rare(usual, odd), command=command)
    assert result.tokens_after < result.tokens_before / 2
    assert wanted in result.text


def test_failed_tests_scattered_after_a_long_build_are_all_shown():
    build = "".join(f"step {n}: the {WORDS[n % 9]} module took {WORDS[n * n % 7]} settings\n" for n in range(2500))
    tests = "".join(
        f"{passing_lines(30, n * 30)}tests/test_{WORDS[n % 9]}.py::test_odd_{n} FAILED\n" for n in range(25)
    )
    text = reduce(f"{build}{tests}===== 25 failed, 750 passed in 9.1s =====\n", command="make check").text
    assert all(f"test_odd_{n} FAILED" in text for n in range(25))


def test_failures_with_one_cause_are_shown_once_and_named_otherwise():
    causes = ["KeyError: 'region'", "TimeoutError: the ledger did not answer", "ValueError: negative total"]
    frames = "".join(
        f"src/shop/{word}.py:{n}: in {word}\n    return {word}_of(order, region)\n" for n, word in enumerate(WORDS)
    )
    reports = "".join(f"________ test_{WORDS[n % 9]}_{n} ________\n{frames}E   {causes[n % 3]}\n" for n in range(90))
    result = reduce(f"{reports}===== 90 failed in 3.1s =====\n", command="pytest")
    assert all(cause in result.text for cause in causes)
    assert all(f"test_{WORDS[n % 9]}_{n} " in result.text for n in range(90))
    assert result.text.count("src/shop/cedar.py") <= 10


def test_no_body_stands_under_another_heading():
    report = "==7== Invalid read of size {n} in {word}\n" + "==7==    by 0x1F: {word}_{n} (a.c:{n})\n" * 2 + "==7== \n"
    text = reduce(rare(report, report.replace("a.c", "rare.c")), command="valgrind ./a").text
    heading = None
    for line in text.splitlines():
        heading = found[1] if (found := re.search(r"size (\d+)", line)) else heading
        assert " by " not in line or f"_{heading} " in line


def test_a_history_keeps_its_newest_commits_without_holes():
    text = "".join(
        f"{n * 7919**3:08x} Mend the {WORDS[n % 9]} {WORDS[n // 9 % 9]} by {WORDS[n // 81 % 9]}\n"
        for n in range(1, 2000)
    )
    assert reduce(text, command="git log --oneline").text.startswith("".join(text.splitlines(True)[:60]))


def test_context_that_was_asked_for_stays():
    context = "".join(f" unchanged_{n} = compute({n})\n" for n in range(6))
    hunks = [f"@@ -{n},13 +{n},13 @@\n{context}-limit = {n}\n+limit = {n + 1}\n{context}" for n in range(50)]
    text = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n" + "".join(hunks)
    assert reduce(text, command="git diff -U6").text == text


def test_the_agents_own_notes_are_whole():
    text = "".join(f"[09:{n % 60:02}] step {n}: migrated table {WORDS[n % 9]}, {n * 37} rows\n" for n in range(350))
    assert reduce(text, command="cat progress.log").text == text


@pytest.mark.parametrize("form", ["lines", "array", "string"])
def test_an_output_too_large_for_one_tree_keeps_its_rare_record_and_its_ends(form):
    items = [{"id": n, "tree": WORDS[n % 9], "state": "lost" if n == 41_234 else "sound"} for n in range(60_000)]
    text = "".join(json.dumps(item) + "\n" for item in items) if form == "lines" else json.dumps({"items": items})
    result = reduce(json.dumps({"text": text}) if form == "string" else text, command="./survey")
    assert result.tokens_after < 4000
    assert all(re.search(rf"id\W+{n}\b", result.text) for n in (0, 41_234, 59_999))
