"""The same call again, with no edit between, gets what was cut the first time."""

import json
import random

import pytest

from extractor import reduce_request
from extractor.core.limits import CEILING
from extractor.core.tokens import estimate
from tests.gateway.talk import Turn, bash, outputs, read, request
from tests.support import failed_run


def matches(count):
    words = ["".join(random.Random(n).sample("abcdefghiklmnoprstu", 6)) for n in range(300)]
    lines = (" ".join(random.Random(n).sample(words, 4)) for n in range(count))
    return "".join(f"src/part_{n // 9}.py:{n}:    total = {line}\n" for n, line in enumerate(lines))


def sent(*turns):
    return outputs(reduce_request(request(turns)))


SEARCH = bash("grep -rn total src", matches(600))


@pytest.mark.parametrize("between", [[], [read("a.py", "x = 1\n")], [bash("ls", "src\n")]])
def test_the_two_results_together_show_every_line(between):
    first, *_, second = sent(SEARCH, *between, SEARCH)
    assert "[cut" in first and set(SEARCH.output.splitlines()) <= {*first.splitlines(), *second.splitlines()}


def test_a_tools_json_comes_whole():
    page = json.dumps([{"id": n, "state": "paid", "note": None, "tags": []} for n in range(400)])
    orders = Turn("list_orders", {"page": 1}, page)
    first, second = sent(orders, orders)
    assert first != page == second
    assert sent(orders, orders._replace(arguments={"page": 2}))[1] != page


@pytest.mark.parametrize("output", [matches(9000), json.dumps(matches(9000).splitlines())], ids=["lines", "json"])
def test_it_stays_under_the_ceiling(output):
    first, second = sent(*[SEARCH._replace(output=output)] * 2)
    assert 2 * len(first) < len(second) and estimate(second.encode()) <= CEILING


@pytest.mark.parametrize(
    "turns",
    [
        [SEARCH, Turn("Edit", {"file_path": "a.py"}, "Done"), SEARCH],
        [SEARCH, SEARCH, SEARCH],
        [bash("sleep 30; grep -rn total src", SEARCH.output)] * 2,
        [bash("pytest", failed_run()), bash("pytest", failed_run().replace("0.31s", "0.35s"))],
        [bash("make", SEARCH.output), bash("pip install x", "ok"), bash("make", SEARCH.output)],
    ],
    ids=["edit", "third time", "polling", "flaky test", "another command"],
)
def test_other_repeats_get_no_more(turns):
    first, *_, last = sent(*turns)
    assert len(last) < 1.5 * len(first)


def test_a_rerun_keeps_its_failing_tests():
    run = bash("pytest", failed_run())
    second = sent(run, run)[1]
    assert "test_case_150 PASSED" in second and "FAILED tests/test_cart.py::test_total" in second
