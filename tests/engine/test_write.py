"""The log writer, through reduce(): what a reader gets."""

import json
import random

import pytest

from extractor import engine, pipeline, reduce
from extractor.core.options import Options
from extractor.core.tokens import estimate
from tests.support import FIXTURES, failed_run, fixture, passing_lines

LOGS = [entry for entry in json.loads((FIXTURES / "manifest.json").read_text()) if entry["name"].startswith("logs/")]
LOGS = [entry for entry in LOGS if pipeline.judge(fixture(entry["name"]), Options()).syntax == "lines"]
WORDS = ["cart", "order", "price", "stock", "user", "token", "queue", "image", "search", "refund", "login", "export"]
PIECES = [b"\n", b"\n", b"\n", b"  ", b"\t", b"\x00", b"\xff", b"cart ", b"x" * 700, "错".encode() * 300]
PIECES += [b"E   ", b">   ", b"error: ", b"KeyError: 1", b"OK", b"FAILED (x)", b'  File "a.py"', b"at a.js:1"]
PIECES += [b"##[group]Run ", b"##[error]", b"##[endgroup]", b"shell: ", b"1 passed in 1s"]


def server_lines(count, seed=0):
    chance = random.Random(seed)
    return [
        f"2026-03-01 10:{n // 60 % 60:02}:{n % 60:02},{chance.randrange(1000):03} INFO  api: served "
        f"/{chance.choice(WORDS)}/{chance.randrange(9999)} in {chance.randrange(90)} ms id={chance.getrandbits(64):x}\n"
        for n in range(count)
    ]


def selected(data, **options):
    """The spans that the built-in writer keeps."""
    return engine.propose(pipeline.judge(data, Options(**options))).spans


def with_line(lines, at, line):
    return "".join([*lines[:at], line + "\n", *lines[at:]])


def pytest_failure(name, message, source=1):
    listing = "".join(f"        step_{word} = prepare('{word}')\n" for word in (WORDS * 9)[:source])
    return (
        f"{'_' * 25} {name} {'_' * 25}\n\n    def {name}():\n{listing}>       check()\nE       {message}\n\n"
        f"tests/test_cart.py:{len(name)}: {message.partition(':')[0]}\n"
    )


@pytest.mark.parametrize("budget", [None, 2500])
@pytest.mark.parametrize("entry", LOGS, ids=lambda entry: entry["name"])
def test_real_logs_keep_their_evidence(entry, budget):
    result = reduce(fixture(entry["name"]).decode(), budget=budget)
    assert [piece for piece in entry["evidence"] if piece not in result.text] == []


def test_one_failure_in_two_hundred_lines_shrinks_by_95_percent():
    data = fixture("logs/pytest-one-failure")
    assert estimate(reduce(data).text) <= 0.05 * estimate(data)


def test_the_source_far_above_a_failed_line_is_cut():
    run = passing_lines(200) + "= FAILURES =\n" + pytest_failure("test_total", "AssertionError: 42 != 43", source=12)
    text = reduce(run + "===== 1 failed, 200 passed in 0.3s =====\n").text
    assert all(piece in text for piece in ("_ test_total _", ">       check()", "42 != 43", "test_cart.py:10"))
    assert text.count("prepare(") <= 4


def test_a_jest_failure_is_kept_whole():
    text = fixture("logs/jest-one-failure").decode()
    block = text[text.index("  ● Coupon") : text.index("Coupon.test.js:99:30)")]
    assert block in pipeline.reduce(text.encode(), Options(), None).text.decode()  # without the shipped filters


@pytest.mark.parametrize("options", [{}, {"budget": 2000}, {"goal": "run the tests"}])
def test_a_green_run_becomes_its_summary_whatever_its_tests_are_called(options):
    names = "".join(
        f"tests/test_errors.py::test_{word}_error_is_fatal[fail-{n}] PASSED\n" for n in range(20) for word in WORDS
    )
    lines = reduce(names + "===== 240 passed in 0.52s =====\n", **options).text.splitlines()
    assert lines[:-1] == ["[cut 1-240: 240 passed]", "===== 240 passed in 0.52s ====="]


def test_an_error_after_a_green_summary_is_kept():
    run = passing_lines(300) + "===== 300 passed in 1.0s =====\nERROR: coverage of 61% is under the 80% required\n"
    assert "coverage of 61%" in reduce(run).text


@pytest.mark.parametrize("count", [800, 40_000])
@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01 10:02:03,456 CRITICAL db: the replica is 40 minutes behind",
        "2026-03-01 10:02:03,456 INFO  config: switched payments to the sandbox account",
    ],
)
def test_one_rare_line_in_a_server_log_is_kept(line, count):
    text = reduce(with_line(server_lines(count), 123, line)).text
    assert line in text
    assert text.count("\n") < 100


def test_each_distinct_failure_is_shown_before_any_in_depth():
    messages = [f"{word.title()}Error: the {word} is out of order" for word in WORDS]
    failures = [pytest_failure(f"test_{word}", message, 12) for word, message in zip(WORDS, messages, strict=True)]
    run = passing_lines(200) + "= FAILURES =\n" + "".join(failures) + "===== 12 failed, 200 passed in 2s =====\n"
    text = reduce(run, budget=700).text
    assert [message for message in messages if message not in text] == []


def test_a_repeated_error_does_not_crowd_out_a_rare_one():
    errors = [f"src/{word}.c:{n}:1: error: unknown type name 'u8'\n" for word in WORDS for n in range(60)]
    text = reduce(with_line(errors, 200, "src/io.c:7:3: error: too few arguments to function 'send'"), budget=200).text
    assert "too few arguments" in text
    assert "unknown type name" in text


def test_a_long_traceback_keeps_its_ends_and_whole_frames():
    frames = "".join(
        f'  File "/app/{word}/layer{n}.py", line {n}, in {word}\n    call_{word}_{n}()\n'
        for n in range(4)
        for word in WORDS
    )
    run = f"Traceback (most recent call last):\n{frames}shop.Sold: nothing is left\n"
    text, brief = reduce(run).text, reduce(run, budget=200).text
    assert all(piece in text for piece in ("call_cart_0()", "call_export_3()", "shop.Sold: nothing is left"))
    assert text.count("  File ") == text.count("    call_") < 12
    assert brief.count("  File ") == brief.count("    call_") > 1


def test_what_a_script_prints_is_kept_unless_it_repeats():
    prints = [
        f"{word} maps to {other.upper()} under {word[::-1]}\n" for word, other in zip(WORDS, WORDS[::-1], strict=True)
    ]
    text = reduce("".join([*prints, *(f"retry {n} of 900\n" for n in range(900)), "done\n"])).text
    assert all(line in text for line in [*prints, "done\n"])
    assert text.count("retry") < 60


@pytest.mark.parametrize("budget", [None, 300])
def test_a_goal_brings_in_ordinary_lines(budget):
    run = failed_run(3000)
    assert "test_case_217 " not in reduce(run, budget=budget).text
    text = reduce(run, goal="did test_case_217 pass", budget=budget).text
    assert "test_case_217 PASSED" in text
    assert "assert 42 == 43" in text


def test_a_steps_echoed_script_is_no_evidence():
    script = "".join(f'  if ! check_{word}; then echo "error: bad {word}"; exit 1; fi\n' for word in WORDS)
    step = f"##[group]Run ./check\n{script}shell: /usr/bin/bash -e {{0}}\n##[endgroup]\n"
    failure = "the lock file is out of date\n##[error]Process completed with exit code 1.\nPost job cleanup.\n"
    text = reduce("".join(server_lines(600)) + step + failure).text
    assert "the lock file is out of date" in text
    assert "bad " not in text


def test_colours_and_line_ends_do_not_change_the_choice():
    plain = fixture("logs/pytest-many-failures")
    noisy = b"\xef\xbb\xbf" + plain.replace(b"E   ", b"\x1b[31mE   \x1b[0m").replace(b"\n", b"\r\n")
    assert selected(noisy) == selected(plain)


@pytest.mark.parametrize("budget", [100, 500, 5000])
@pytest.mark.parametrize("alphabet", ["0123456789abcdef", "错误构建失败测试", "─│┌┐└┘█░ ", "ab "])
def test_the_budget_holds_in_any_script(alphabet, budget):
    chance = random.Random(1)
    lines = ["error: " + "".join(chance.choices(alphabet, k=chance.choice([20, 90, 900]))) for _ in range(400)]
    data = "\n".join(lines).encode()
    spans = selected(data, budget=budget)
    assert 0 < estimate(b"".join(data[start:end] for start, end in spans)) + 7 * len(spans) <= budget * 1.15


@pytest.mark.parametrize("data", [b"x", b"\n" * 5000 + b"x", b"\xff\xfe error\n" * 3, b"same\n" * 70_000, b" \n\t\n"])
@pytest.mark.parametrize("budget", [None, 1, 100])
def test_something_is_always_kept(data, budget):
    assert selected(data, budget=budget)


def test_a_long_main_error_is_kept_whole_if_it_fits():
    causes = ": ".join(f"Failed to collect dependencies at org.shop:{word}:jar:1.0" for word in WORDS)
    line = f"[ERROR] Failed to execute goal on project shop: {causes} -> [Help 1]"
    assert line in reduce(with_line(server_lines(400), 395, line), budget=500).text
