"""Filters that pass the proof and are no good: none may lose what the built-in writer would have kept."""

import pytest

from benchmarks.corpus import read_fixtures, recall
from extractor import Reducer
from extractor.core.output import Output
from extractor.filters.baseline import union
from tests.model_server import fenced
from tests.support import failed_run

CASES = read_fixtures()
STUBS = "OUTPUT = pick(tail(40), 20)"


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("logs/pytest-one-failure", "OUTPUT = tail(1)"),
        ("logs/jest-one-failure", "OUTPUT = grep('(?i)error|fail')"),
        ("logs/tsc", STUBS),
        ("logs/postgres-server", "OUTPUT = range(5)"),
        ("json/nginx-lines", "OUTPUT = tail(1)"),
        ("json/jest-results", "OUTPUT = json.dumps({'success': json.loads(INPUT)['success']})"),
        ("diffs/git-diff-lock-file", "OUTPUT = tail(25)"),
        ("tables/orders-csv", "OUTPUT = [0]"),
    ],
)
def test_a_bad_filter_loses_no_evidence_when_new_or_reused(serve, name, program):
    case, server = CASES[name], serve(fenced(program))
    builtin = Reducer().reduce(case["text"])
    new, reused = Reducer(model="openai:small").reduce(case["text"]), Reducer().reduce(case["text"], command="again")
    assert new.writer == "model" and len(server.requests) == 1 and reused.reason
    assert min(recall(case, new.text), recall(case, reused.text)) >= recall(case, builtin.text) > 0


def test_a_filter_that_keeps_far_more_than_the_builtin_writer_is_trimmed(serve):
    server = serve(fenced("OUTPUT = range(0, len(LINES), 2)"))
    result = Reducer(model="openai:small").reduce(failed_run(600))
    assert (result.writer, len(server.requests)) == ("model", 1) and "kept too much" in result.reason
    assert result.tokens_after < 1800 and "assert 42 == 43" in result.text


def test_two_trims_of_one_line_never_run_words_together():
    output = Output(b"10 passed, 3 failed; see above\n")
    assert union(output, [(0, 2)], [(11, 31)]) == [(0, 31)]
    assert union(output, [(0, 3)], [(11, 31)]) == [(0, 3), (11, 31)]
