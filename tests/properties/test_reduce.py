import json
import re
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import expand, reduce
from extractor.core.noise import visible
from extractor.markers.audit import audit
from extractor_verify import check
from tests.properties.strategies import budgets, json_documents, json_values, outputs, plain_lines
from tests.support import cli, failed_run, is_subsequence

FILTERS = [
    "OUTPUT = INPUT[{a}:{b}]",
    "OUTPUT = INPUT[::-1]",
    "OUTPUT = INPUT[::{a} + 1]",
    "OUTPUT = '\\n'.join(line[:{a}] for line in INPUT.split('\\n')[::{b} + 2])",
    "OUTPUT = '\\n'.join(' '.join(line.split(' ')[::2]) for line in INPUT.split('\\n')[{a}:{b}])",
    "OUTPUT = 'all {a} tests passed'",
]
programs = st.builds(str.format, st.sampled_from(FILTERS), a=st.integers(0, 20), b=st.integers(0, 200))


def kept(data, result):
    return b"".join(data[start:end] for start, end in result.spans)


@settings(max_examples=200)
@given(outputs(), budgets, st.none() | plain_lines, st.none() | programs)
def test_without_markers_a_result_is_its_spans(data, budget, goal, program):
    result = reduce(data, goal, budget=budget, program=program, markers=False)
    assert result.text == kept(data, result)
    assert is_subsequence(result.text, data)
    assert "the proof failed" not in (result.reason or "")
    if not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"[", b"{", b'"')):
        check(data, result.spans)


@settings(max_examples=200)
@given(outputs(), budgets, st.none() | programs)
def test_never_larger_never_empty_never_lost_and_never_reduced_twice(data, budget, program):
    result = reduce(data, budget=budget, program=program)
    assert bool(result.text) == bool(data)
    if result.handle is None:
        assert result.text == data
        return
    assert len(result.text) < len(data)
    assert expand(result.handle) == data
    assert reduce(result.text, budget=budget, program=program).text == result.text


@given(st.lists(st.text(st.characters(), max_size=20), min_size=1, max_size=10), budgets)
def test_text_comes_back_as_text(lines, budget):
    text = "\n".join(lines * 60)
    result = reduce(text, budget=budget)
    assert isinstance(result.text, str)
    assert result.text == text or expand(result.handle) == text


@settings(max_examples=200)
@given(outputs(), budgets, st.none() | programs)
def test_every_cut_is_marked_with_its_own_line_numbers(data, budget, program):
    data = (
        data.replace(b"[cut", b"(cut")
        .replace("…".encode(), b"...")
        .replace(b'"', b"'")
        .replace(b"[]", b"")
        .replace(b"{}", b"")
    )
    result = reduce(data, budget=budget, program=program)
    if result.handle is None:
        return
    original, number = visible(data).removesuffix(b"\n").split(b"\n"), 0
    *shown, closing = result.text.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n")
    for line in shown:
        if marker := re.fullmatch(rb"\[cut (\d+)(?:-(\d+))?(?:: .*)?\]", line):
            assert int(marker[1]) == number + 1
            number = int(marker[2] or marker[1])
        else:
            assert re.fullmatch(b".+".join(map(re.escape, line.split("…".encode()))), original[number], re.DOTALL)
            number += 1
    assert number == len(original)
    assert result.handle.encode() in closing
    audit(data, result.text)


@settings(max_examples=40)
@given(json_documents(), budgets, st.none() | plain_lines)
def test_json_stays_json(data, budget, goal):
    marked, bare = reduce(data, goal, budget=budget), reduce(data, goal, budget=budget, markers=False)
    assert "the proof failed" not in (marked.reason or "")
    assert type(json.loads(marked.text)) is type(json.loads(bare.text)) is type(json.loads(data))
    assert is_subsequence(bare.text, data)
    if b"[kept " in marked.text:
        assert reduce(marked.text, goal, budget=budget).text == marked.text


@settings(max_examples=40)
@given(st.lists(json_values, min_size=1, max_size=4), budgets, st.booleans())
def test_each_kept_line_of_json_lines_stays_json(values, budget, markers):
    data = "".join(json.dumps({"n": n, "value": value}) + "\n" for n, value in enumerate(values * 20))
    result = reduce(data, budget=budget, markers=markers)
    assert "the proof failed" not in (result.reason or "")
    assert all(isinstance(json.loads(line), dict | str) for line in result.text.removesuffix("\n").split("\n"))


def test_racing_processes_get_the_same_bytes():
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: cli("reduce", "--json", stdin=failed_run().encode()), range(8)))
    results = [json.loads(run.stdout) for run in runs]
    assert len({result["text"] for result in results}) == 1
    assert [result["cached"] for result in results].count(False) >= 1
    assert all(result["handle"] for result in results)
