"""Slow runs, on a clock that the test moves."""

import json
import random
import re
from types import SimpleNamespace

import pytest

from extractor import Reducer, expand, reduce
from extractor.core.limits import CEILING
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.integrations import live
from extractor.markers.audit import audit
from tests.model_server import ModelServer, fenced

ERROR = "src/cart.c:17:5: error: 'totl' undeclared (first use in this function)"
BUILD = [f"[{n}/3600] Compiling src/module_{n}/unit_{n}.c -o unit.o" for n in range(3600)]
WORDS = ["".join(random.Random(n).sample("abcdefghiklmnoprstu", 3 + n % 6)) for n in range(500)]
PROSE = [" ".join(random.Random(n).sample(WORDS, 8)) for n in range(3600)]
NOISY = [f"ERROR {line}" if n % 9 == 0 else line for n, line in enumerate(PROSE)]
WARNINGS = [
    line
    for n, word in enumerate(WORDS * 2)
    for line in (f"src/{word}.c:{n}:9: warning: unused variable '{word}'", f"  {n} |   {PROSE[n]};", "     |   ^~~~")
]


@pytest.fixture
def run(monkeypatch, capsys):
    """Prints the lines evenly over so many seconds. A number is a pause. Returns what was shown, and when."""

    def run(lines, seconds):
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: clock.now))
        shown = []

        def chunks():
            for line in lines:
                is_pause = not isinstance(line, str)
                until = clock.now + (line if is_pause else seconds / len(lines))
                while clock.now + 0.5 <= until:
                    clock.now += 0.5
                    yield b""
                    note()
                clock.now = until
                if not is_pause:
                    yield line.encode() if line.endswith(" ") else f"{line}\n".encode()
                    note()

        def note():
            if text := capsys.readouterr().out:
                shown.append((clock.now, text))

        live.Live(Reducer(), Options(), lambda data: live.write(reduce(data).text), in_parts=True).show(chunks())
        note()
        text = "".join(text for _, text in shown)
        when = lambda words: next(time for time, text in shown if words in text)  # noqa: E731
        return SimpleNamespace(text=text, tokens=estimate(text.encode()), when=when)

    return run


def failing(lines):
    return [*lines[:1800], ERROR, *lines[1800:], "make: *** [all] Error 2"]


def quick_tokens(lines):
    return reduce("\n".join(lines) + "\n").tokens_after


@pytest.mark.parametrize(
    "lines",
    [
        BUILD[:300],
        [f"tests/test_cart.py::test_{word} PASSED" for word in WORDS] + ["===== 500 passed in 15s ====="],
        [f"  ✓ {line} (3 ms)" for line in PROSE[:300]] + ["Tests: 300 passed, 300 total"],
        [f"   Compiling {word} v1.0.{n}" for n, word in enumerate(WORDS)],
    ],
    ids=["build", "pytest", "jest", "cargo"],
)
@pytest.mark.parametrize("seconds", [15, 120])
def test_more_of_the_same_costs_little_more_than_when_it_is_quick(run, lines, seconds):
    assert run(lines, seconds).tokens < 1.2 * quick_tokens(lines) + 200 + 5 * seconds


@pytest.mark.parametrize("line", [ERROR, "Server ready, press h for help", "Overwrite it? "])
def test_a_new_line_a_failure_or_a_prompt_is_shown_within_two_seconds(run, line):
    later = [3] if line.endswith(" ") else BUILD[1000:2000]
    lines = [*BUILD[:1000], line, *later]
    assert run(lines, len(lines) / 20).when(line) <= 1001 / 20 + 2.1


def test_the_last_line_before_a_hang_is_shown(run):
    assert run([*BUILD[:200], 100], 10).when("199") < 15


def test_a_slow_build_full_of_warnings_does_not_flood(run):
    shown = run(failing(WARNINGS), 600)
    assert shown.when(ERROR) < 363 and shown.tokens < 2 * quick_tokens(WARNINGS) + 3000


@pytest.mark.parametrize("seconds", [60, 36_000])
@pytest.mark.parametrize("lines", [BUILD, PROSE, NOISY], ids=["build", "prose", "noisy"])
def test_a_long_run_stays_under_the_ceiling(run, lines, seconds):
    shown = run(failing(lines), seconds)
    assert ERROR in shown.text and "make: ***" in shown.text and shown.tokens <= CEILING
    [handle] = set(re.findall(r"x\d{18}", shown.text))
    assert expand(handle).splitlines() == failing(lines)
    audit(expand(handle).encode(), shown.text.encode())


def test_a_pause_after_the_output_costs_no_records(run):
    assert set(PROSE[:200]) <= set(run([*PROSE[:200], 3], 0.1).text.splitlines())


def test_parts_that_are_cut_within_their_lines_have_one_closing_marker(run):
    lines = [f"\x1b[32mepoch {n} loss={2 / (n + 1):.4f} exit={int(n == 77)}\x1b[0m" for n in range(160)]
    blobs = [f"sent {n}: {'QUJD' * 900}" for n in range(8)]
    text = run([*lines[:100], "ValueError: bad", 3, *blobs, 3, *lines[100:], "done"], 8).text
    [(kept, total)] = re.findall(r"\[kept (\d+)/(\d+)", text)
    assert int(kept) <= int(total) == 170 and "exit=1" in text


def test_a_part_is_not_described_as_the_whole(run):
    rows = [f"{n},{WORDS[n % 500]},{n * 7919 % 1000}.5,ok" for n in range(9000)]
    text = run(["id,name,seconds,state", *rows[:5000], 5, *rows[5000:]], 1).text
    assert "[cut " in text and not re.search(r"\ball\b", text)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_document_parses_despite_pauses(run, indent):
    records = [json.dumps({"id": n, "note": None}, indent=indent) + "," for n in range(5000)]
    lines = ["[", 3, *records[:250], 3, *records[250:], "{}", "]", 3]
    text = run(lines, 5).text
    assert json.loads(text) and json.loads(expand(re.search(r"x\d{18}", text)[0]))[499]["id"] == 499


def test_json_lines_are_shown_as_they_come_and_stay_json(run):
    shown = run([json.dumps({"n": n, "level": "info", "message": "served"}) for n in range(3000)], 100)
    assert shown.when("served") < 3 and all(map(json.loads, shown.text.splitlines()))


def test_a_store_that_fails_loses_nothing(run, store_folder):
    store_folder.touch()
    assert run(BUILD, 60).text.splitlines() == BUILD


def test_the_last_part_gets_the_model_that_reduce_would(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("EXTRACTOR_MODEL", "openai:small")
    with ModelServer(fenced("OUTPUT = list(range(1000, 1040))")) as model:
        model.point(monkeypatch)
        text = run(["starting", 3, *PROSE], 0.5).text
    assert len(model.requests) == 1 and "\n".join(PROSE[1000:1040]) in text
