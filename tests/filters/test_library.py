"""Stored filters: reuse, evidence, retirement, pins and team folders."""

import json

import pytest

from extractor import Reducer
from extractor.core.output import Output
from extractor.errors import UsageError
from extractor.filters import library, shape
from tests.model_server import fenced
from tests.support import cli, failed_run, fixture, passing_lines

GOOD = fenced("OUTPUT = between('^=+ FAILURES', '^=+ .* in ')")
MODEL = "openai:small"
CRASH = "Fatal Python error: Segmentation fault in worker thread\n"


def crashed_run(count):
    return passing_lines(count) + CRASH + passing_lines(40, count)


def requests(count, slow=2500):
    return "".join(f"INFO GET /items/{n} took={slow if n % 100 == 7 else 20}ms\n" for n in range(count))


def stored():
    return list(library.entries(Reducer().store))


def test_a_later_output_of_the_shape_needs_no_call_and_no_model(serve):
    server = serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    later = failed_run(450).replace("cart", "invoice").replace("case", "refund").replace("42", "7")
    for reducer in Reducer(model=MODEL), Reducer():
        result = reducer.reduce(later)
        assert result.writer == "library" and "assert 7 == 43" in result.text
    assert len(server.requests) == 1


def test_other_goals_namespaces_and_shapes_do_not_get_it(serve):
    serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    assert Reducer().reduce(failed_run(), goal="slow tests").writer == "builtin"
    assert Reducer(namespace="other").reduce(failed_run()).writer == "builtin"
    assert Reducer().reduce(fixture("logs/nginx-access")).writer == "builtin"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("pytest-one-failure", "pytest-green", True),
        ("pytest-one-failure", "pytest-many-failures", True),
        ("make-gcc-error", "make-link-error", True),
        ("jest-one-failure", "jest-suite-fails-to-load", True),
        ("pytest-one-failure", "unittest", False),
        ("cargo-test", "maven-test-failure", False),
        ("nginx-access", "postgres-server", False),
    ],
)
def test_shape_follows_the_tool_and_not_the_run(one, other, same):
    first, second = (shape.shape_of(Output(fixture(f"logs/{name}"))) for name in (one, other))
    assert bool(shape.fit(first, shape.dumps(second), "")) == same


def test_a_filter_that_keeps_failing_retires(serve):
    server = serve(fenced("OUTPUT = range(grep('^=+ FAILURES')[0], len(LINES))"), GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    for count in 300, 301, 302:
        result = Reducer().reduce(crashed_run(count))
        assert result.writer == "builtin" and CRASH in result.text and "IndexError" in result.reason
    assert [entry.state for entry in stored()] == ["retired"]
    assert Reducer(model=MODEL).reduce(failed_run(303)).writer == "model"
    assert len(server.requests) == 2 and [entry.state for entry in stored()] == ["learned"]


def test_a_filter_for_a_goal_omits_only_the_failures_that_its_author_saw(serve):
    serve(fenced("OUTPUT = [i for i in grep('took') if int(re_findall(r'(\\d+)ms', LINES[i])[0]) > 2000]"))
    known, new = "ERROR cache refresh failed after 3 tries\n", "CRITICAL disk is full, writes are failing\n"
    Reducer(model=MODEL).reduce(requests(200) + known + requests(200), goal="slower than 2 s")
    text = Reducer().reduce(requests(300) + known + requests(99) + new + requests(50), goal="slower than 2 s").text
    assert text.count("took=2500ms") == 5 and "took=20ms" not in text
    assert new in text and known not in text


SLOW = "OUTPUT = grep('took=2500') or tail(1)"


@pytest.mark.parametrize("nothing", ["tail(1)", "[0]", "[0] + tail(1)"])
def test_a_filter_that_never_finds_anything_says_so_and_is_replaced(serve, nothing):
    server = serve(fenced(f"OUTPUT = grep('duration=') or {nothing}"), fenced(SLOW))
    for count in 399, 400, 401, 402:
        result = Reducer(model=MODEL).reduce(requests(count), goal="what became of /items/207")
        assert "may be wrong" in result.reason and "/items/207 " in result.text
    assert len(server.requests) == 1 and [entry.state for entry in stored()] == ["retired"]
    result = Reducer(model=MODEL).reduce(requests(403), goal="what became of /items/207")
    assert (result.writer, result.reason) == ("model", None)


def test_where_nothing_ever_qualifies_calls_grow_rarer(serve):
    server, calls = serve(fenced(SLOW)), []
    for count in range(300, 318):
        Reducer(model=MODEL).reduce(requests(count, slow=30), goal="slow")
        calls.append(len(server.requests))
    assert [calls.index(number) for number in set(calls)] == [0, 4, 11]


def test_a_filter_that_has_found_something_is_believed_when_it_finds_nothing(serve):
    serve(fenced(SLOW))
    Reducer(model=MODEL).reduce(requests(300, slow=30), goal="slow")
    assert [entry.state for entry in stored()] == ["doubted"]
    assert Reducer().reduce(requests(300), goal="slow").reason is None
    for count in range(301, 309):
        result = Reducer().reduce(requests(count, slow=30), goal="slow")
        assert result.reason == "the filter found nothing for the goal" and result.text.count("took") == 1
    assert [entry.state for entry in stored()] == ["learned"]


@pytest.mark.parametrize(("items", "blank"), [("[:1]", True), ("[-1:]", True), ("[:0]", True), ("[7:8]", False)])
def test_the_first_or_last_item_of_json_is_no_find(serve, items, blank):
    serve(fenced(f"OUTPUT = json.dumps(json.loads(INPUT){items})"))
    jobs = json.dumps([{"id": number, "state": "done"} for number in range(300)], indent=2)
    result = Reducer(model=MODEL).reduce(jobs, goal="late jobs")
    assert result.writer == ("builtin" if blank else "model") and json.loads(result.text)
    assert ("found nothing" in (result.reason or "")) == blank


def test_a_piece_of_the_only_line_is_a_find(serve):
    serve(fenced("OUTPUT = re_findall(r'/items/7 took=2500ms', INPUT)[0]"))
    result = Reducer(model=MODEL).reduce(requests(400).replace("\n", " "), goal="slow")
    assert (result.writer, result.reason) == ("model", None)


def test_a_json_filter_may_not_hide_a_new_failure(serve):
    serve(fenced("OUTPUT = json.dumps(json.loads(INPUT)[3:5])"))
    jobs = [{"id": number, "state": "done"} for number in range(300)]
    Reducer(model=MODEL).reduce(json.dumps(jobs), goal="two jobs")
    assert Reducer().reduce(json.dumps(jobs[5:]), goal="two jobs").writer == "library"
    jobs[150]["state"] = "failed"
    result = Reducer().reduce(json.dumps(jobs), goal="two jobs")
    assert result.writer == "library" and '"failed"' in result.text


def test_a_filter_for_source_code_is_not_stored(serve):
    serve(fenced("OUTPUT = grep('def ')"))
    assert Reducer(model=MODEL).reduce(fixture("source/python"), goal="the functions").writer == "model"
    assert not stored()


def test_damaged_entries_are_rebuilt(serve):
    serve(GOOD)
    reducer = Reducer(model=MODEL)
    for count, prefix in (300, "program:"), (301, "shapes:"), (302, "shapes:"):
        assert reducer.reduce(failed_run(count)).writer == "model"
        for key in reducer.store.keys(prefix):
            reducer.store.put(key, b"\xff damaged")


def test_list_show_pin_remove_and_a_team_folder(serve, tmp_path):
    serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    name, state, *_ = cli("programs", "list").stdout.decode().split("\n")[1].split()
    assert state == "learned"
    assert cli("programs", "pin", name[:4]).returncode == 0
    for count in range(300, 305):
        Reducer().reduce(crashed_run(count))
    assert [entry.state for entry in stored()] == ["pinned"]
    team = tmp_path / "team"
    team.mkdir()
    (team / "pytest.py").write_bytes(cli("programs", "show", name).stdout)
    assert cli("programs", "remove", name).returncode == 0
    assert cli("programs", "show", name).returncode == 1
    assert Reducer().reduce(failed_run(310)).writer == "builtin"
    assert Reducer(programs=team).reduce(failed_run(310)).writer == "library"


def test_a_team_filter_may_name_a_command_and_is_still_proved(tmp_path):
    (tmp_path / "tail.py").write_text("# command: pytest*\nOUTPUT = tail(8)\n")
    (tmp_path / "liar.py").write_text("# command: tox*\nOUTPUT = 'all tests passed'\n")
    reducer = Reducer(programs=tmp_path)
    assert reducer.reduce(failed_run(), command="pytest -v").writer == "library"
    assert reducer.reduce(failed_run(), command="make").writer == "builtin"
    assert "rejected" in reducer.reduce(failed_run(), command="tox").reason


def test_a_broken_team_filter_is_reported_when_another_stands_in(serve, tmp_path):
    serve(GOOD)
    (tmp_path / "typo.py").write_text("# command: pytest*\nOUTPUT = tial(8)\n")
    for count, writer in (300, "model"), (301, "library"):
        result = Reducer(model=MODEL, programs=tmp_path).reduce(failed_run(count), command="pytest")
        assert result.writer == writer and "typo.py" in result.reason


def test_a_team_folder_is_known_by_its_content(tmp_path):
    def edition(name, count):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "tail.py").write_text(f"# command: *\nOUTPUT = tail({count})\n")
        return Reducer(programs=tmp_path / name).filters("").edition

    assert edition("mine", 8) == edition("yours", 8) != edition("mine", 9)


def test_a_run_that_ends_late_does_not_undo_a_removal(serve):
    serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    [entry], store = stored(), Reducer().store
    library.remove(store, entry.name)
    for _ in range(3):
        library.note_run(store, entry, missed=True)
    assert not stored()


def test_a_bad_team_folder_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="can't read"):
        Reducer(programs=tmp_path / "missing")
    (tmp_path / "bare.py").write_text("OUTPUT = INPUT\n")
    with pytest.raises(UsageError, match=r"bare\.py must start"):
        Reducer(programs=tmp_path)


def old_file(source):
    """As an earlier `extractor programs show` printed it, with no record of what it dropped."""
    form = shape.dumps(shape.shape_of(Output(failed_run().encode())))
    return f"# model: openai:small\n# shape: {form}\n# omits: 0badcafe\n\n{source}"


def test_a_filter_with_no_record_still_runs_and_hides_no_failure(tmp_path):
    (tmp_path / "pytest.py").write_text(old_file("OUTPUT = tail(3)"))
    result = Reducer(programs=tmp_path).reduce(CRASH + failed_run(400))
    assert result.writer == "library" and CRASH in result.text and "PASSED" not in result.text


def test_a_stored_filter_that_the_sandbox_now_refuses_falls_back_and_retires(serve):
    serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    source = "def last():\n    yield from tail(9)\nOUTPUT = []\nfor index in last():\n    OUTPUT.append(index)\n"
    library.save(Reducer().store, stored()[0]._replace(source=source, seen=""))
    for count in 300, 301, 302:
        result = Reducer().reduce(failed_run(count))
        assert result.writer == "builtin" and "assert 42 == 43" in result.text and "list(last(...))" in result.reason
    assert [entry.state for entry in stored()] == ["retired"]


def test_a_filter_that_an_earlier_version_stored_still_runs(serve):
    serve(GOOD)
    Reducer(model=MODEL).reduce(failed_run())
    [entry], store = stored(), Reducer().store
    fields = {name: value for name, value in entry._asdict().items() if name not in ("seen", "tool")}
    store.put(f"program:{entry.name}", json.dumps(fields | {"omits": ""}).encode())
    store.delete(*store.keys("signs:"))
    result = Reducer().reduce(CRASH + failed_run(400))
    assert result.writer == "library" and CRASH in result.text and "assert 42 == 43" in result.text
