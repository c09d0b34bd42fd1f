"""A run that is made again still names its failing tests, although they were all shown before."""

from extractor import reduce_request
from tests.gateway.talk import bash, outputs, request


def run(seconds):
    reports = "".join(f"a line that the test of case {n} printed before it went wrong\n" for n in range(25))
    failures = "".join(f"FAILED tests/test_cart.py::test_total_{n} - assert {n} == {n + 1}\n" for n in range(8))
    return f"{reports}{failures}======== 8 failed, 3 passed in {seconds}s ========\n"


def test_the_failing_tests_of_a_rerun_are_not_cut_as_repeats():
    turns = [bash("pytest -q", run("0.31")), bash("sed -i s/a/b/ cart.py", "ok"), bash("pytest -q", run("0.47"))]
    again = outputs(reduce_request(request(turns)))[-1]
    assert "case 12 printed" not in again
    assert [n for n in range(8) if f"test_total_{n} " not in again] == []
