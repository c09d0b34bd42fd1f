import json

import pytest

from extractor import reduce
from extractor.core.outcome import failed_tests, outcome_of, says_failure
from extractor.core.output import Output
from extractor.pins import verdict_lines
from tests.support import FIXTURES, fixture, passing_lines

MANIFEST = json.loads((FIXTURES / "manifest.json").read_text())
FAILED = [
    "=========== 1 failed, 174 passed in 0.19s ===========",
    "10 failed, 3 passed in 2.01s",
    "FAILED (failures=1, errors=1)",
    "Tests:       1 failed, 599 passed, 600 total",
    "Test Suites: 1 failed, 10 passed, 11 total",
    "      Tests  2 failed | 40 passed (42)",
    "  3 failing",
    "test result: FAILED. 96 passed; 1 failed; 0 ignored",
    "[ERROR] Tests run: 194, Failures: 0, Errors: 1, Skipped: 0",
    "[INFO] BUILD FAILURE",
    "BUILD FAILED in 4s",
    "FAIL\texample.com/shop\t0.01s",
    "12 examples, 1 failure",
    "9 runs, 20 assertions, 0 failures, 2 errors, 0 skips",
    "Tests: 8, Assertions: 20, Failures: 1.",
    "Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12",
    "90% tests passed, 1 tests failed out of 10",
    "# fail 1",
    "Found 86 errors in 6 files (checked 7 source files)",
    "✖ 3 problems (1 error, 2 warnings)",
    "make: *** [Makefile:6: till] Error 1",
    "ninja: build stopped: subcommand failed.",
    "Finished: FAILURE",
    "##[error]Process completed with exit code 1.",
    "ERROR: Job failed: exit code 137",
    "Exited with code exit status 2",
    "ValueError: quantity must be positive",
    'Exception in thread "main" java.lang.IllegalStateException: closed',
    "src/a.c:6:27: error: no member named 'totl'",
    "panic: runtime error: index out of range [3]",
    "Segmentation fault (core dumped)",
]
PASSED = [
    "=========== 174 passed, 1 xfailed in 0.19s ===========",
    "OK (skipped=2)",
    "Tests:       600 passed, 600 total",
    "  12 passing (40ms)",
    "test result: ok. 96 passed; 0 failed; 0 ignored",
    "[INFO] Tests run: 194, Failures: 0, Errors: 0, Skipped: 0",
    "[INFO] BUILD SUCCESS",
    "ok  \texample.com/shop\t0.01s",
    "12 examples, 0 failures",
    "Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12",
]


@pytest.mark.parametrize("line", FAILED + PASSED)
def test_a_verdict_is_found_and_read_rightly(line):
    output = Output(f"{passing_lines(50)}{line}\ncleaning up\n".encode())
    assert verdict_lines(output) == [50]
    assert (outcome_of(output).failed, outcome_of(output).passed) == (line in FAILED, line in PASSED)


@pytest.mark.parametrize(
    "name", [entry["name"] for entry in MANIFEST if not entry["name"].startswith(("logs", "json"))]
)
def test_text_that_is_no_run_has_no_verdict(name):
    assert verdict_lines(Output(fixture(name))) == []


@pytest.mark.parametrize("entry", [e for e in MANIFEST if e["name"].startswith("logs")], ids=lambda e: e["name"])
def test_a_real_run_is_read_as_its_exit_status_says(entry):
    output = Output(fixture(entry["name"]))
    assert outcome_of(output).failed == (entry["status"] != 0)
    assert (entry["status"] != 0) <= len(verdict_lines(output)) <= 5


def test_a_failed_summary_is_not_hidden_by_a_later_green_one():
    output = Output(b"== 1 failed, 9 passed in 1s ==\nnext suite\n== 5 passed in 1s ==\n")
    assert verdict_lines(output) == [0, 2]
    assert outcome_of(output).failed


def test_an_exception_printed_by_a_passing_run_does_not_fail_it():
    assert outcome_of(Output(b"KeyError: 'x'\nRan 3 tests in 0.1s\n\nOK\n")).passed


def test_an_error_before_the_tests_began_is_not_theirs():
    tests = f"{passing_lines(5)}KeyError: 'x'\n== 5 passed in 1s ==\n"
    assert outcome_of(Output(tests.encode())).passed
    assert outcome_of(Output(f"error: pathspec 'fix' did not match\n{tests}".encode())).failed


@pytest.mark.parametrize("text", ["3 failed", "KeyError", "failed=1", "status: unhealthy", "✗ adds", "[ERROR] x"])
def test_words_of_failure(text):
    assert says_failure(text.encode())


@pytest.mark.parametrize("text", ["0 failed", "failed=0", '"error": null', "test_error", "src/error.c", "DOWNLOAD"])
def test_names_and_counts_of_none_are_no_failure(text):
    assert not says_failure(text.encode())


def test_the_lines_that_name_failed_tests():
    lines = ["a.py::b FAILED [ 3%]", "a.py::c PASSED", "not ok 3 - d", "ERROR the disk is full", "  ✕ e (2 ms)"]
    assert failed_tests(Output("\n".join(lines).encode())) == [0, 2, 4]


def test_a_suite_that_fails_to_load_keeps_both_summaries_at_any_budget():
    text = reduce(fixture("logs/jest-suite-fails-to-load").decode(), budget=10).text
    assert "Test Suites: 1 failed" in text
    assert "Tests:       600 passed" in text
