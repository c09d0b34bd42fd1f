"""The ways in which a reduced run could give a false picture."""

import math
import random
import re
from itertools import product

import pytest

from extractor import reduce
from tests.engine.test_write import WORDS, pytest_failure, server_lines, with_line
from tests.support import failed_run, fixture, passing_lines

GREEN = f"===== test session starts =====\n{passing_lines(120)}===== 120 passed in 0.5s =====\n"
HIDE_ALL = "OUTPUT = [0]"


def names(count):
    chance = random.Random(0)
    return ["_".join(chance.choices(WORDS, k=3)) for _ in range(count)]


@pytest.mark.parametrize("options", [{}, {"budget": 100}, {"program": HIDE_ALL}])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("CONFLICT (content): Merge conflict in README.md\n", ""),
        ("bash: line 1: cd: services/api: No such file or directory\n", ""),
        ("fatal: not a git repository\n", ""),
        ("", "FAIL Required test coverage of 80% not reached. Total coverage: 61%\n"),
    ],
)
def test_a_green_summary_hides_no_other_tools_failure(before, after, options):
    text = reduce(f"starting\n{before}{GREEN}{after}done\n", **options).text
    assert before + after in text and "120 passed in" in text


@pytest.mark.parametrize("options", [{}, {"budget": 100}, {"program": HIDE_ALL}])
def test_a_failure_is_shown_however_much_follows_it(options):
    cleanup = "".join(f"removed the temporary folder /tmp/{name}\n" for name in names(3000))
    assert "1 failed, 200 passed" in reduce(failed_run(200) + cleanup + GREEN, **options).text


def test_each_failed_suite_keeps_its_summary():
    suites = "".join(f"{passing_lines(100)}== {n} failed, 100 passed in 1s ==\n" for n in (1, 2, 3))
    assert reduce(suites + GREEN, program=HIDE_ALL).text.count(" failed, 100 passed") == 3


@pytest.mark.parametrize("count", [200, 3000])
@pytest.mark.parametrize(
    ("form", "usual", "odd"),
    [
        ("t/{}.sh exit={}", "0", "1"),
        ("{} : ok=120 changed=0 failed={} skipped=0", "0", "1"),
        ("job {} lag {} s", "0,25", "7,25"),
        ("job {}, 3, {}, 12", "0", "1"),
        ("10:00:00 served {} with {}", "200", "418"),
    ],
)
def test_a_rare_value_is_as_rare_as_a_rare_word(form, usual, odd, count):
    lines = [form.format(name, usual) + "\n" for name in names(count)]
    line = form.format("cart_user_stock", odd)
    text = reduce(with_line(lines, count // 3, line), command="./check").text
    assert re.search(rf"cart_user_stock.*{odd}", text)


def test_one_slow_request_is_shown():
    line = "2026-03-01 10:02:03,456 INFO  api: served /cart/17 in 8200 ms id=1f"
    assert line in reduce(with_line(server_lines(5000), 1234, line)).text


@pytest.mark.parametrize(
    "report",
    [
        "".join(f"BenchmarkSort/{word}-8   {n}000   {n}92.3 ns/op\n" for n, word in enumerate(WORDS, 1)),
        "".join(f"shop/{word}.py   {n}0   3   9{n % 10}%   25, 29\n" for n, word in enumerate(WORDS, 1)),
        "test_w.py:4: DeprecationWarning: fetch() is deprecated\nDEBUG rows=0 query=SELECT 1\n",
    ],
)
def test_a_success_keeps_what_it_was_run_for(report):
    text = reduce(f"{passing_lines(300)}{report}===== 300 passed in 1s =====\n").text
    assert text.startswith(f"[cut 1-300: 300 passed]\n{report}")


def test_a_long_training_log_shows_its_course_its_best_and_its_spike():
    losses = [0.3 + math.exp(-n / 100) + (n / 1000) ** 2 for n in range(1000)]
    losses[640] = 31.5
    lines = [f"epoch {n} val_loss={loss:.5f}\n" for n, loss in enumerate(losses)]
    text = reduce("".join(lines)).text
    shown = [n for n, line in enumerate(lines) if line in text]
    assert {0, 640, 999} <= set(shown) and f"{min(losses):.5f}" in text
    assert {n // 250 for n in shown} == {0, 1, 2, 3} and len(shown) < 60


def test_a_long_profile_keeps_its_head():
    rows = [f"  {9 / (n + 1):8.3f}  {name}.py:{n}({name[::-1]})\n" for n, name in enumerate(names(900))]
    assert "".join(rows[:20]) in reduce("Ordered by: cumulative time\n\n" + "".join(rows), command="./profile").text


@pytest.mark.parametrize("budget", [None, 300, 800])
def test_no_error_stands_under_another_tests_name(budget):
    tests = [f"test_{name}_{n}" for n, name in enumerate(names(150))]
    reports = "".join(pytest_failure(name, f"{name.split('_')[1].title()}Error: in {name}", 30) for name in tests)
    text = reduce(f"=== FAILURES ===\n{reports}===== 150 failed in 2s =====\n", budget=budget).text
    shown = re.findall(r"^_+ (\w+) _+$|^E .* in (\w+)$", text, re.MULTILINE)
    errors = [(at, name) for at, (_, name) in enumerate(shown) if name]
    assert errors and all(shown[at - 1][0] == name for at, name in errors)


def test_the_last_step_on_each_argument_stays():
    steps = "".join(f"Unpacking {name} (1.{n}) ...\n" for n, name in enumerate(["tree", *names(200)]))
    assert "Unpacking tree (1.0)" in reduce(f"{steps}done\n", command="apt-get install tree").text


def test_a_goal_returns_the_report_that_it_names():
    reports = {word: pytest_failure(f"test_{word}", f"KeyError: '{word[::-1]}'", 3) for word in WORDS}
    run = f"{passing_lines(200)}=== FAILURES ===\n{''.join(reports.values())}===== 12 failed in 2s =====\n"
    text = reduce(run, goal="Why does test_queue fail?").text
    assert reports["queue"] in text and "12 failed" in text
    assert "PASSED" not in text


@pytest.mark.parametrize(
    "goal", ["why did it fail?", "Fix the errors", "what went wrong", "Run it with pytest on Linux"]
)
def test_a_generic_goal_loses_nothing(goal):
    run = fixture("logs/pytest-many-failures")
    without = [line for line in reduce(run).text.splitlines() if not line.startswith((b"[cut", b"[kept"))]
    assert set(without) <= set(reduce(run, goal=goal).text.splitlines())


def test_a_goal_returns_the_lines_with_its_numbers():
    run = "".join(f"epoch {n} loss=0.{999 - n} norm=1.{n % 23}\n" for n in range(300))
    lines = reduce(run, goal="What was the loss at epochs 19 and 21?").text.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("epoch")] == ["19", "21"]


def test_a_marker_is_the_same_only_as_lines_that_are_shown():
    block = "".join(f"the depot {name} holds a parcel for the northern route and waits\n" for name in "abcde")
    rows = "".join(f"row {n * 7919 % 1000} is here with words {n * n}\n" for n in range(600))
    error = 'Traceback (most recent call last):\n  File "a.py", line 3, in x\nValueError: bad\n'
    passes = "".join(f"tests/a.py::test_{n} PASSED\n" for n in range(50))
    assert "same as" not in reduce(passes + block * 2 + rows + error, budget=200).text


def test_only_a_very_long_failed_run_may_keep_more():
    words = ["".join(letters) for letters in product("abcdefgh", repeat=3)]
    reports = "".join(
        f"____ test_{word} ____\n>       check_{word}()\nE       {word.title()}Error: no {word[::-1]} in {word}\n"
        for word in words
    )
    failures = "".join(f"FAILED tests/test_{word}.py::test_{word} - {word.title()}Error\n" for word in words)
    steps = "".join(f"stage {n} went through its usual motions\n" for n in range(20_000))
    run = f"=== FAILURES ===\n{reports}=== short test summary info ===\n{failures}=== 512 failed in 2.1s ===\n"
    assert reduce(run).tokens_after < 6200 < reduce(steps + run).tokens_after < 8200
