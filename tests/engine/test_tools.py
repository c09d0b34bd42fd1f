"""The forms in which particular tools report a failure."""

import random

import pytest

from extractor import reduce
from extractor.core.tokens import estimate


def rust_panic(name, message):
    frames = ["__rustc::rust_begin_unwind", "core::panicking::panic_fmt", "core::panicking::panic", f"shop::{name}"]
    trace = "".join(
        f"   {n}: {frame}\n             at /rustc/src/panicking.rs:{n}1:5\n" for n, frame in enumerate(frames)
    )
    return f"---- {name} stdout ----\n\nthread '{name}' panicked at t.rs:15:4:\n{message}\nstack backtrace:\n{trace}\n"


def test_an_error_keeps_the_file_that_it_is_listed_under():
    warnings = "".join(
        f"  {n}:5  warning  'v{n}' is assigned a value but never used  no-unused-vars\n" for n in range(6)
    )
    error = "  7:1  error    'total' is not defined  no-undef\n"
    files = "".join(f"/app/src/f{n}.js\n{warnings}{error * (n == 7)}\n" for n in range(30))
    text = reduce(files + "✖ 181 problems (1 error, 180 warnings)\n").text
    assert error in text and "/app/src/f7.js\n" in text
    assert text.count("warning ") < 10


def test_a_go_message_far_from_its_fail_line_is_kept():
    message = "    a_test.go:3: Total() = 41, want 42\n"
    runs = "".join(f"=== RUN   TestA/case_{n}\n{message * (n == 40)}" for n in range(150))
    ends = "".join(f"    --- {'FAIL' if n == 40 else 'PASS'}: TestA/case_{n} (0.00s)\n" for n in range(150))
    text = reduce(f"{runs}--- FAIL: TestA (0.01s)\n{ends}FAIL\nexit status 1\nFAIL\tex/shop\t0.009s\n").text
    assert f"=== RUN   TestA/case_40\n{message}" in text


def test_two_panics_are_distinct_by_their_messages():
    messages = ["called `Option::unwrap()` on a `None` value", "assertion `left == right` failed"]
    passing = "".join(f"test handles_{n} ... ok\n" for n in range(300))
    panics = "".join(map(rust_panic, "ab", messages))
    text = reduce(f"{passing}\nfailures:\n\n{panics}test result: FAILED. 300 passed; 2 failed\n", budget=200).text
    assert all(message in text for message in messages)


def test_a_linters_rules_come_before_the_source_that_it_quotes():
    rules = ["E701 Multiple statements on one line"] * 60
    rules[9], rules[30] = "E401 Multiple imports on one line", "B018 Found useless expression"
    reports = [
        f"{rule}\n  --> app.py:{n}1:2\n   |\n{n}1 | class Error{n}(Exception): pass\n   |   ^\n{n}2 | x = {n}\n   |\n\n"
        for n, rule in enumerate(rules, 1)
    ]
    text = reduce("".join(reports) + "Found 60 errors.\n", budget=250).text
    assert all(f"{rule}\n  --> app.py:" in text for rule in rules)


def test_the_frame_that_raised_is_kept_under_a_small_budget():
    calls = "".join(f'  File "app.py", line {n}, in step_{n}\n    return step_{n + 1}(order)\n' for n in range(30))
    last = '  File "disk.py", line 6, in flush\n    os.write(fd, page)\nOSError: [Errno 28] No space left on device\n'
    served = "".join(f"10:00:{n % 60:02} INFO served /cart/{n}\n" for n in range(500))
    assert last in reduce(f"{served}Traceback (most recent call last):\n{calls}{last}{served}", budget=130).text


@pytest.mark.parametrize("program", [None, "OUTPUT = [0]"])
def test_long_verdicts_are_clipped_to_a_small_budget(program):
    steps = "".join(f"step {n} ok\n" for n in range(900))
    ending = f"ValueError: {'bad value in column price, ' * 17}\nmake: *** {'target/dir/x ' * 35}Error 2\n"
    text = reduce(steps + ending, budget=150, program=program).text
    assert "ValueError: bad value" in text and "Error 2\n" in text
    assert estimate(text.encode()) <= 150


def test_a_line_of_numbers_is_clipped_to_a_tiny_budget():
    chance = random.Random(0)
    rows = "".join(",".join(f"{chance.random():.4f}" for _ in range(30)) + "\n" for _ in range(300))
    assert estimate(reduce(rows.encode(), budget=50).text) <= 56


def test_a_chronic_error_in_a_server_log_is_shown_only_a_few_times():
    lines = [
        f"12:00:{n % 60:02} ERROR upstream failed: timeout after {n}ms"
        if n % 40 == 0
        else f"12:00:00 INFO GET /{n} 200"
        for n in range(30_000)
    ]
    lines[6000] = "RuntimeError: checkpoint not written"
    assert 1 <= reduce("\n".join(lines)).text.count("upstream failed") <= 5
