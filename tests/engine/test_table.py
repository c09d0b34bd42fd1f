import csv
import io
import re

import pytest

from extractor import reduce, reduce_request
from extractor.markers.audit import audit
from tests.support import fixture

HEADER = "NAME              READY   STATUS             RESTARTS   AGE\n"
FORMS = ["{},{},{}\n", "{}, {}, {}\n", "{}\t{}\t{}\n", "{};{};{}\n", "| {} | {} | {} |\n", '{},"{}, b",{}\n']


def pod(number, ready="1/1", status="Running", restarts="0"):
    return f"{f'api-{number}':18}{ready:8}{status:19}{restarts:11}{number % 9 + 1}d\n"


def in_conversation(question, output):
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "kubectl get pods"}}
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": output}]},
    ]
    return reduce_request({"model": "claude-sonnet-4-6", "messages": messages})["messages"][-1]["content"][0]["content"]


def test_a_fold_never_splits_a_number():
    rows = "".join(f"{n},100,200,300,400,500,{n * 7 % 900 + 100}\n" for n in range(1, 200))
    data = f"n,a,b,c,d,e,f\n{rows}".encode()
    result = reduce(data)
    assert "proof" not in (result.reason or "")
    audit(data, result.text)


@pytest.mark.parametrize("budget", [None, 200])
def test_the_header_a_rare_value_and_an_outlier_are_kept(budget):
    text = reduce(fixture("tables/orders-csv"), budget=budget).text
    assert text.startswith(b"id,placed,country,item,quantity,total,status\n")
    assert b",chargeback\n" in text and b",98450.00," in text
    assert text.count(b"\n") < 100


def test_a_marker_counts_the_states_and_gives_the_ranges():
    rows = [pod(n, status="Pending", restarts="3") if n % 100 == 7 else pod(n) for n in range(3000)]
    text = reduce(HEADER + "".join(rows)).text
    assert re.search(r"of all 3000 rows: .*STATUS 2970x Running, 30x Pending", text)
    assert "or --filter CODE]" in text


def test_every_failed_row_is_kept():
    rows = [pod(n, "0/1", "CrashLoopBackOff") if n % 101 == 50 else pod(n) for n in range(3000)]
    text = reduce(HEADER + "".join(rows)).text
    assert all(row in text for row in rows[50::101])


def test_each_oddity_is_shown_before_any_is_shown_twice():
    rows = [pod(n, "0/1", "CrashLoopBackOff", "9 (2m ago)") if 100 < n < 125 else pod(n) for n in range(500)]
    rows[300], rows[400] = pod(300, "0/1", "Pending"), pod(400, restarts="41")
    text = reduce(HEADER + "".join(rows), budget=400).text
    assert all(part in text for part in (HEADER, "CrashLoopBackOff", rows[300], rows[400]))


def test_a_goal_returns_its_rows_and_little_else():
    text = reduce(HEADER + "".join(map(pod, range(500))), goal="is api-217 running").text
    assert [line for line in text.splitlines(True) if line[0] != "["] == [HEADER, pod(217)]


def test_a_conversation_guides_a_selection_but_never_narrows():
    assert pod(1217) in in_conversation("Why is api-1217 slow?", HEADER + "".join(map(pod, range(3000))))
    assert in_conversation("Why is api-17 slow?", HEADER + "".join(map(pod, range(150)))).count("api-") == 150


@pytest.mark.parametrize("form", FORMS)
def test_a_gap_a_word_and_a_rare_number_are_odd(form):
    rows = [form.format(n, f"user{n}", int(n == 1345)) for n in range(2000)]
    rows[123], rows[234] = form.format(123, "user123", "NaN"), form.format(234, "user234", "")
    text = reduce(form.format("id", "name", "failed") + "".join(rows)).text
    assert all(rows[n] in text for n in (123, 234, 1345)) and rows[1200] not in text


@pytest.mark.parametrize(
    ("usual", "highest"),
    [("{},50", "1.200,00"), ("{}.5", "1,200.5"), ("{}Mi", "2Gi"), ("{}%", "99.9%"), ("{},5", "1\u202f200,0")],
)
def test_the_highest_number_is_found_however_it_is_written(usual, highest):
    rows = [f"shop{n};{highest if n == 1234 else usual.format(n * 37 % 90)}\n" for n in range(2000)]
    assert rows[1234] in reduce("name;amount\n" + "".join(rows), budget=200).text


def test_sorted_rows_keep_both_ends():
    rows = [f"job{n * 7919 % 10007},{900_000 - n * 13}\n" for n in range(2000)]
    text = reduce("name,memory\n" + "".join(rows)).text
    assert "".join(rows[:15]) in text and "".join(rows[-15:]) in text


def test_the_count_under_a_query_is_kept():
    assert b"(284 rows)" in reduce(fixture("tables/psql"), budget=250).text


def test_a_row_of_a_second_table_keeps_its_own_header():
    second = "NAME              TYPE    ADDRESS            PORT       AGE\n"
    text = HEADER + "".join(map(pod, range(400))) + "\n" + second + "".join(map(pod, range(400, 800)))
    assert second in reduce(text, goal="api-777").text


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("every", [2, 100])
def test_a_row_with_a_line_break_in_quotes_is_kept_or_cut_whole(delimiter, every):
    rows = [
        [str(n), "disputed" if n == 200 else "open", "late\nand, damaged" if n % every == 0 else "fine"]
        for n in range(2000)
    ]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["id", "status", "comment"], *rows])
    kept = list(csv.reader(io.StringIO(reduce(file.getvalue(), markers=False).text), delimiter=delimiter))[1:]
    assert rows[200] in kept and len(kept) < 200
    assert all(row in rows for row in kept)


def test_columns_may_have_spaces_gaps_and_other_scripts():
    rows = [["ID", "COMMAND", "STATUS", "PORTS", "NAMES"]]
    for n in range(900):
        status = "Paused (9) 2 hours ago" if n == 333 else f"Up {n + 2} hours"
        rows.append([f"c{n}", '"docker-entrypoint.s…"', status, f"{8000 + n}/tcp" * (n % 2), f"shop_{n}"])
    text = reduce("".join("".join(f"{cell:27}" for cell in row).rstrip() + "\n" for row in rows)).text
    assert "Paused (9)" in text and text.count("\n") < 100


def test_a_marker_says_how_many_rows_of_the_goal_it_hides():
    rows = [pod(n, status="Pending") if n % 10 == 0 else pod(n) for n in range(1000)]
    text = reduce(HEADER + "".join(rows), goal="Pending", budget=300).text
    shown = len(re.findall(r"(?m)^api.*Pending", text))
    assert shown + sum(map(int, re.findall(r"(\d+) with the goal's words", text))) == 100
