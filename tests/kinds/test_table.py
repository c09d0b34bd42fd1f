import csv
import io

import pytest

from extractor import reduce
from tests.support import fixture

HEADER = "NAME              READY   STATUS             RESTARTS   AGE\n"


def pod(number, ready="1/1", status="Running", restarts="0"):
    return f"{f'api-{number}':18}{ready:8}{status:19}{restarts:11}{number % 9 + 1}d\n"


@pytest.mark.parametrize("budget", [None, 200])
def test_the_header_a_rare_value_and_an_outlier_are_kept(budget):
    text = reduce(fixture("tables/orders-csv"), budget=budget).text
    assert text.startswith(b"id,placed,country,item,quantity,total,status\n")
    assert b",chargeback\n" in text
    assert b",98450.00," in text
    assert text.count(b"\n") < 20


def test_each_oddity_is_shown_before_any_is_shown_twice():
    rows = [pod(n, "0/1", "CrashLoopBackOff", "9 (2m ago)") if 100 < n < 125 else pod(n) for n in range(500)]
    rows[300], rows[400] = pod(300, "0/1", "Pending"), pod(400, restarts="41")
    text = reduce(HEADER + "".join(rows), budget=250).text
    assert all(part in text for part in (HEADER, "CrashLoopBackOff", rows[300], rows[400]))


def test_the_goal_names_rows():
    assert pod(217) in reduce(HEADER + "".join(map(pod, range(500))), goal="is api-217 running").text


@pytest.mark.parametrize("form", ["{},{},{}\n", "{}\t{}\t{}\n", "{};{};{}\n", "| {} | {} | {} |\n", '{},"{}, b",{}\n'])
def test_a_gap_and_a_word_among_numbers_are_odd(form):
    rows = [form.format(n, f"user{n}", n % 50) for n in range(400)]
    rows[123], rows[234] = form.format(123, "user123", "NaN"), form.format(234, "user234", "")
    text = reduce(form.format("id", "name", "age") + "".join(rows)).text
    assert rows[123] in text
    assert rows[234] in text
    assert rows[200] not in text


def test_the_count_under_a_query_is_kept():
    assert b"(284 rows)" in reduce(fixture("tables/psql"), budget=250).text


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("every", [2, 100])
def test_a_row_with_a_line_break_in_quotes_is_kept_or_cut_whole(delimiter, every):
    rows = [
        [str(n), "disputed" if n == 200 else "open", "late\nand, damaged" if n % every == 0 else "fine"]
        for n in range(400)
    ]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["id", "status", "comment"], *rows])
    kept = list(csv.reader(io.StringIO(reduce(file.getvalue(), markers=False).text), delimiter=delimiter))[1:]
    assert rows[200] in kept and len(kept) < 20
    assert all(row in rows for row in kept)


def test_columns_may_have_spaces_gaps_and_other_scripts():
    rows = [["ID", "COMMAND", "STATUS", "PORTS", "NAMES"]]
    for n in range(90):
        status = "Exited (137) 2 hours ago" if n == 33 else f"Up {n + 2} hours"
        rows.append([f"c{n}", '"docker-entrypoint.s…"', status, f"{8000 + n}/tcp" * (n % 2), f"shop_{n}"])
    text = reduce("".join("".join(f"{cell:27}" for cell in row).rstrip() + "\n" for row in rows)).text
    assert "Exited (137)" in text and text.count("\n") < 15
