"""Each count and range in a marker is true, by a plain reference."""

import json
import re
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import reduce
from extractor.engine.overview import overview

plain = st.sampled_from(["{}", "{}.50", "-{}.25", "${}.00", "-${}.00", "{}s", "{}.0s", "{}%", "{}m"])
odd = st.sampled_from(["40m50s", "(8777.14)", "900m", "89.992", "1.2.10", "1,204", "n/a", "", "007", "1e9"])


def value_of(cell):
    return Decimal(re.fullmatch(r"(-?)\$?([\d.]+)[a-z%]?", cell).expand(r"\1\2"))


@settings(max_examples=400)
@given(
    st.lists(plain, min_size=1, max_size=2), st.lists(st.integers(0, 99_999), min_size=12), st.lists(odd, max_size=1)
)
def test_a_stated_range_holds_every_cell(forms, numbers, odd_cells):
    cells = [forms[index % len(forms)].format(number) for index, number in enumerate(numbers)] + odd_cells
    stated = re.search(
        r"size (\S+) to (\S+)$",
        overview([("size", lambda count: [cell.encode() for cell in cells[:count]])], len(cells), "rows"),
    )
    if stated:
        filled = [cell for cell in cells if cell]
        assert (
            len(
                {
                    re.sub(r"^-|\d+(?=\.|\D*$)", "", re.sub(r"(?<=\.)\d+", lambda d: "d" * len(d[0]), cell))
                    for cell in filled
                }
            )
            == 1
        )
        assert (value_of(stated[1]), value_of(stated[2])) == (min(map(value_of, filled)), max(map(value_of, filled)))


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["paid", "open", "void"]), min_size=3, max_size=9), st.integers(1, 97), st.booleans())
def test_the_figures_in_a_result_are_those_of_all_rows(states, step, as_json):
    rows = [{"state": states[n * step % len(states)], "total": n * step % 911 - 300} for n in range(2500)]
    table = "state,total\n" + "".join(f"{row['state']},{row['total']}\n" for row in rows)
    text = reduce(json.dumps(rows) if as_json else table, command="./export").text
    counts = {state: int(count) for count, state in re.findall(r"(\d+)x (\w+)", text)}
    assert not counts or counts == Counter(row["state"] for row in rows)
    totals = [row["total"] for row in rows]
    assert re.search(rf"of all 2500 \w+: .*total {min(totals)} to {max(totals)}\]", text)


def table_of(cells):
    return "job,took\n" + "".join(f"job{n * 7919 % 10007},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("usual", "extreme"),
    [("{}.0s", "40m50s"), ("${}.10", "-$8922.50"), ("{}.14", "(8777.14)"), ("{}", "900m"), ("{}", "89.992")],
)
def test_a_cell_of_another_form_stays_and_no_range_leaves_it_out(usual, extreme):
    cells = [usual.format(1 + n * 37 % 59) for n in range(3000)]
    cells[1234] = extreme
    text = reduce(table_of(cells), command="./report").text
    assert f",{extreme}\n" in text
    assert " to " not in text or f"took {extreme} to" in text


def test_both_extremes_are_shown_as_rows():
    cells = [500 + n * 37 % 400 for n in range(3000)]
    cells[1111], cells[2222] = 497, 903
    text = reduce(table_of(cells), command="./report").text
    assert ",497\n" in text and ",903\n" in text and "took 497 to 903" in text


def test_a_total_is_no_row():
    text = reduce(table_of(10 + n * 37 % 59 for n in range(3000)) + "TOTAL,117000\n", command="./report").text
    assert "of all 3000 rows: took 10 to 68" in text and "TOTAL,117000" in text


def test_three_result_sets_are_three_tables():
    def result_set(name, count):
        rows = "".join(f" {n:5} | {name}-{n % 89:<7} | {n * 37 % count:5}\n" for n in range(count))
        return f"    id | {name:10} | seats\n-------+------------+------\n{rows}({count} rows)\n\n"

    text = reduce(result_set("ferry", 1500) + result_set("zone", 4) + result_set("dock", 1100), command="psql").text
    assert re.findall(r"of all (\d+) rows", text) == ["1500", "1100"]
    assert all(f"zone-{n}" in text for n in range(4))
    assert all(f"| {name} " in text for name in ("ferry", "zone", "dock"))
