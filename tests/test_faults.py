"""The ways in which reducers are known to fail, each on a small and a large output and through every entry point."""

import json
import random
import re
from itertools import cycle

import pytest

from extractor import expand, reduce, reduce_request
from extractor.core.limits import CEILING
from extractor.core.tokens import estimate
from extractor.markers.audit import audit
from tests.gateway.talk import FORMATS, Turn, bash, outputs, request
from tests.support import cli

SIZES = pytest.mark.parametrize("count", [200, 12_000])


def lines(template, count, odd=""):
    """Lines that differ in `n`, `ms` and `word`, with `odd` in the place of one of them."""
    chance, words = random.Random(count), ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak"]
    return "".join(
        (odd if odd and n == count * 3 // 7 else template).format(
            n=1000 + n, ms=chance.randint(11, 89), word=chance.choice(words)
        )
        + "\n"
        for n in range(count)
    )


def checked(text, command=None):
    """The result, once it has kept the promises that hold for any output."""
    result = reduce(text, command=command)
    assert "the proof failed" not in (result.reason or "")
    assert estimate(result.text.encode()) <= CEILING
    audit(text.encode(), result.text.encode())
    assert reduce(result.text, command=command).text == result.text
    assert result.handle is None or expand(result.handle) == text
    if command:
        assert outputs(reduce_request(request([bash(command, text)])))[0] == result.text
    return result.text


GREEN = {
    "pytest -v": lambda count: (
        lines("tests/test_{word}.py::test_{n} PASSED", count) + f"========== {count} passed in 3.10s ==========\n"
    ),
    "cargo test": lambda count: (
        f"running {count} tests\n"
        + lines("test {word}::case_{n} ... ok", count)
        + f"\ntest result: ok. {count} passed; 0 failed; 0 ignored\n"
    ),
    "npx jest": lambda count: (
        lines("  ✓ plants the {word} in row {n} ({ms} ms)", count) + f"\nTests:       {count} passed, {count} total\n"
    ),
    "go test -v": lambda count: (
        lines("=== RUN   TestTree{n}\n--- PASS: TestTree{n} (0.00s)", count) + "PASS\nok  \texample.com/trees\t0.41s\n"
    ),
}
ASIDES = [
    "error: pathspec 'release/7' did not match any file(s) known to git",
    " ! [rejected]        main -> main (fetch first)",
    "Your branch and 'origin/main' have diverged,",
    "would reformat src/trees/planting.py",
    "Target database is not up to date.",
    "curl: (7) Couldn't connect to server",
]


@SIZES
@pytest.mark.parametrize(("aside", "runner"), list(zip(ASIDES, cycle(GREEN))))
def test_what_another_command_said_before_a_green_run_is_shown(aside, runner, count):
    assert aside in checked(f"{aside}\n{GREEN[runner](count)}", f"./prepare; {runner}")


@SIZES
@pytest.mark.parametrize("runner", GREEN)
def test_what_a_passing_test_printed_is_shown(runner, count):
    run = GREEN[runner](count).splitlines(True)
    run.insert(len(run) // 2, "rate is Decimal('0.175') for region north\n")
    assert "Decimal('0.175')" in checked("".join(run), runner)


ODD = {
    "status": ("job {n} {word} finished status=0 in {ms}ms", "job {n} {word} finished status=3 in {ms}ms", "status=3"),
    "replicas": ("{word}-{n}   3/3   Running   0   {ms}m", "{word}-{n}   2/3   Running   0   {ms}m", "2/3"),
    "http": ("GET /{word}/{n} 200 {ms}ms", "GET /{word}/{n} 404 {ms}ms", " 404 "),
    "decimal comma": ("{n};{word};0,00;{ms}", "{n};{word};0,25;{ms}", "0,25"),
    "spaced commas": ("{n}, {word}, 1, {ms}", "{n}, {word}, 7, {ms}", ", 7,"),
    "version": ("host-{n} {word} agent 4.2.1 up", "host-{n} {word} agent 4.1.9 up", "4.1.9"),
    "word": ("shard {n} {word} role=follower lag {ms}", "shard {n} {word} role=observer lag {ms}", "observer"),
    "json": ('{{"id":{n},"tree":"{word}","retries":0}}', '{{"id":{n},"tree":"{word}","retries":4}}', '"retries":4'),
    "passed": ("check {word}-{n} retries=0 ok", "check {word}-{n} retries=9 ok", "retries=9"),
    "verb": ("Copying {word}-{n}.dat (4096 bytes)", "Copying {word}-{n}.dat (0 bytes)", "(0 bytes)"),
    "yaml": (
        "- name: {word}{n}\n  spec:\n    replicas: 2",
        "- name: {word}{n}\n  spec:\n    replicas: 0",
        "replicas: 0",
    ),
}


@pytest.mark.parametrize("count", [200, 5000])
@pytest.mark.parametrize("ending", ["", "make: *** [Makefile:9: survey] Error 1\n"])
@pytest.mark.parametrize("column", ODD)
def test_a_rare_value_is_shown_whether_or_not_the_run_failed(column, ending, count):
    usual, odd, value = ODD[column]
    result = checked(lines(usual, count, odd) + ending, "make survey")
    assert value in result
    assert ending in result


@pytest.mark.parametrize("ending", ["ValueError: the totals differ\n", "=== 1 failed, 2 passed in 3.1s ===\n"])
@pytest.mark.parametrize("column", ["status", "replicas", "http", "decimal comma", "yaml"])
def test_a_failed_run_shows_a_rare_value_among_lines_of_another_sort(column, ending):
    usual, odd, value = ODD[column]
    assert value in checked(lines(f"{usual}\nwaiting", 3000, f"{odd}\nwaiting") + ending, "./survey")


def test_json_with_a_trailing_comma_is_reduced_by_records():
    rows = lines('{{"id":{n},"tree":"{word}"}},', 900, '{{"id":{n},"tree":"baobab"}},').replace("\n", "")
    assert "baobab" in checked(f"[{rows}]")


def test_a_rare_attribute_is_shown():
    rows = lines('<row id="{n}" tree="{word}" stock="5"/>', 5000, '<row id="{n}" tree="{word}" stock="-2"/>')
    assert 'stock="-2"' in checked(f"<rows>\n{rows}</rows>\n", "./export")


def test_an_entry_is_whole_and_under_its_heading():
    entry = "  {word}_{n} takes {ms} steps\n    most of them in the {word} loop"
    text = "".join(f"src/field_{n}.py\n" + lines(entry, 90 + n) for n in range(9))
    original, shown = text.splitlines(), checked(text, "./measure").splitlines()
    assert len(shown) < len(original) / 2
    kept, number = set(), 0
    for line in shown[:-1]:
        cut = re.fullmatch(r"\[cut (?:\d+-)?(\d+).*", line)
        kept.update(() if cut else [number])
        number = int(cut[1]) if cut else number + 1
    for index in kept:
        assert max(at for at in range(index + 1) if original[at].startswith("src/")) in kept
        assert "takes" not in original[index] or index + 1 in kept
        assert "loop" not in original[index] or index - 1 in kept


def test_a_line_of_a_paragraph_is_under_its_first():
    text = lines("Package: {word}{n}\nVersion: {ms}\nSection: trees\nSize: {n}{ms}\nNote: it is a {word}\n", 400)
    paragraphs = re.split(r"\n\n|\[cut .*\n", checked(text, "./show").rpartition("[kept")[0])
    assert len(paragraphs) > 3
    assert all(paragraph.strip().startswith("Package") for paragraph in paragraphs[1:-1] if paragraph.strip())


def test_a_goal_gets_the_long_paragraph_that_it_names():
    fields = "".join(f"Field-{letter}: {{word}} {{ms}}\n" for letter in "ABCDEFGHIJKLMNOP")
    text = lines("Package: {word}\n" + fields, 150, f"Package: baobab\n{fields}Version: 7\n{fields}")
    assert re.search(r"Package: baobab\n(.+\n){33}", reduce(text, "all about baobab", "./show").text)


def test_a_failure_in_xml_keeps_its_place():
    rows = lines('<error id="{word}" msg="row {n} is too long">\n  <location line="{n}"/>\n</error>', 900)
    shown = checked(f"<results>\n{rows}</results>\n", "./lint")
    assert all(f'line="{n}"' in shown for n in re.findall(r"row (\d+)", shown)[:20])


@pytest.mark.parametrize("tool", ["show_file", "mcp__repo__fetch_file", "load_file"])
def test_a_file_that_looks_like_a_log_is_whole_under_any_tool_that_gets_a_file(tool):
    text = lines("2025-03-01 10:00:00 INFO the {word} in row {n} was planted", 400)
    assert outputs(reduce_request(request([Turn(tool, {"path": "sample.txt"}, text)]))) == [text]


def test_a_run_that_looks_like_source_is_known_by_its_summary():
    steps = lines(
        "  Scenario: planting row {n}  # features/field.feature:{n}\n    Given the {word}  # steps.py:4\n", 400
    )
    failure = "    Then it grows  # steps.py:9\n      ASSERT FAILED: 57 != 58\n\n"
    text = steps + failure + steps + "800 scenarios passed, 1 failed, 0 skipped\n"
    assert "57 != 58" in (result := checked(text, "behave"))
    assert len(result) < len(text) / 4


@SIZES
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
@pytest.mark.parametrize("row", ["{n},{word},{ms}", "{n};{ms}%", "{word} {n}", "{n}\t{ms} MB\t{word}"])
def test_rows_that_end_in_cr_are_not_taken_for_progress(row, end, count):
    text = lines(row, count).replace("\n", "\r") + end
    result = checked(text)
    assert result == text or (result.startswith(text[:30]) and "…" in result)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("row", ["{:6}\t{}", "{}: {}", "{}|{}", "{}→{}", " {} | {}"])
def test_rows_that_differ_only_in_their_ids_are_no_repeat(row, format):
    rest = lines("{word} planted in the north field, {ms} cm tall, watered weekly", 30).splitlines(True)
    first, second = ("".join(row.format(*pair) for pair in enumerate(rest, start)) for start in (1, 880))
    turns = [bash("sqlite3 trees.db < first.sql", first), bash("sqlite3 trees.db < second.sql", second)]
    assert outputs(reduce_request(request(turns, format)))[1] == second


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__warehouse__read_rows", {"table": "trees"}),
        ("mcp__tracker__view_board", {"board": "7"}),
        ("open_search_query", {"index": "trees"}),
        ("mcp__ci__get_task_output", {"id": "7"}),
        ("cat_indices", {}),
        ("create_report", {"title": "trees"}),
        ("expand_cluster", {"size": 3}),
    ],
)
def test_a_tools_name_does_not_switch_reducing_off(tool, arguments):
    rows = json.dumps([{"id": n, "tree": f"oak-{n}", "height": n % 37} for n in range(9000)])
    assert len(outputs(reduce_request(request([Turn(tool, arguments, rows)])))[0]) < len(rows) / 3


@pytest.mark.parametrize("command", ["cat .nvmrc && npx jest", "head -3 go.mod; npx jest", "npx jest | grep -iv todo"])
def test_a_read_or_a_search_beside_a_run_does_not_switch_reducing_off(command):
    assert len(checked(text := "v22.1.0\n" + GREEN["npx jest"](3000), command)) < len(text) / 10


FLOODS = {
    "reminders": "<system-reminder>note {n} on the {word}</system-reminder>",
    "notices": "Full output saved to: /tmp/{word}-{n}.txt",
    "failures": "FAILED tests/test_{word}.py::test_{n} - KeyError: '{word}{n}'",
    "source": "def {word}_{n}(rate):\n    return rate * {ms}\n",
    "prose": "## The {word} in row {n}\n\nIt was planted in spring, and it has grown by {ms} cm since.\n",
    "diff": "diff --git a/{n}.py b/{n}.py\n--- a/{n}.py\n+++ b/{n}.py\n@@ -1 +1 @@\n-x = {ms}\n+x = '{word}'",
    "findings": "src/{word}/{n}.c:{ms}:3: error: unknown type name '{word}{n}'",
    "markup": "<p id='{n}'>The {word} is {ms} cm tall.</p>",
}


@pytest.mark.parametrize("command", ["cat trees.txt", "./survey | tail -n 99999", "cat a.py; pytest"])
@pytest.mark.parametrize("flood", FLOODS)
def test_no_result_is_over_the_ceiling(flood, command):
    checked(lines(FLOODS[flood], 3000), command)


@pytest.mark.parametrize(
    ("flood", "complaint"),
    [("source", "Killed"), ("prose", "sh: 1: jq: not found"), ("markup", "Warning: only the first 3000 are shown")],
)
def test_a_complaint_before_or_after_a_document_is_shown(flood, complaint):
    document = lines(FLOODS[flood], 3000)
    document = f"<html><body>\n{document}</body></html>\n" if flood == "markup" else document
    assert complaint in checked(f"{complaint}\n{document}", "./prepare; ./survey")
    assert complaint in checked(f"{document}{complaint}\n", "./survey; ./finish")


def test_the_cli_gives_what_the_library_gives_and_verifies_it(tmp_path):
    text = lines("src/trees/planting/{word}.py:{n}:5: E501 line too long for the usual limit", 150)
    (tmp_path / "original").write_text(text)
    (tmp_path / "reduced").write_bytes(cli("reduce", tmp_path / "original").stdout)
    assert (tmp_path / "reduced").read_text() == checked(text) != text
    assert cli("verify", tmp_path / "original", tmp_path / "reduced").returncode == 0
