"""Stored filters: which outputs they run on, the guard around them, retirement, pins and team folders."""

import json

import pytest

from extractor import Reducer, pipeline
from extractor.agents.calls import parse_command
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.errors import UsageError
from extractor.filters import author, library, shape
from extractor.store import ledger, open_store
from tests.filters import ferry
from tests.gateway import talk
from tests.support import cli, failed_run, fixture, passing_lines

FAILURES = "OUTPUT = between('^=+ FAILURES', '^=+ .* in ')"
FRAGILE = "SIGNS = ['Ferry planner']\nOUTPUT = [0, grep('^Chosen')[0]]"
SLOW = "OUTPUT = grep('took=2500') or tail(1)"
CRASH = "Fatal Python error: Segmentation fault in worker thread\n"


def learn(output, reply, command="", goal=""):
    job = pipeline.judge(output.encode(), Options(goal, parse_command(command)))
    learned = library.Library(open_store(), "", goal)
    name = learned.name_for(job)
    learned.add(name, author.tried([job], reply, "").entry)
    return name


def requests(count, slow=2500):
    return "".join(f"INFO GET /items/{n} took={slow if n % 100 == 7 else 20}ms\n" for n in range(count))


def unfinished(seed):
    return ferry.plan(seed).replace("Chosen", "Undecided")


def states():
    return [entry.state for entry in library.entries(open_store())]


def test_other_namespaces_and_formats_do_not_get_it():
    learn(ferry.plan(), ferry.REPLY)
    assert Reducer().reduce(ferry.plan(1)).writer == "library"
    assert Reducer(namespace="other").reduce(ferry.plan(1)).writer != "library"
    assert Reducer().reduce(fixture("logs/nginx-access")).writer == "builtin"


def test_every_entry_point_uses_it(tmp_path):
    (tmp_path / "ferry").write_text(f"#!/bin/sh\ncat <<END\n{ferry.plan(1)}END\n")
    (tmp_path / "ferry").chmod(0o755)
    learn(ferry.plan(), ferry.REPLY, "ferry plan")
    options = Options(call=parse_command("ferry plan"))
    turns = [talk.bash("ferry plan", ferry.plan(seed)) for seed in (1, 2)]
    results = [
        Reducer().reduce(ferry.plan(1), command="ferry plan").text,
        Reducer().reduce(ferry.plan(1), goal="which route was chosen").text,
        Reducer().preview(ferry.plan(1).encode(), options).text.decode(),
        cli("run", "--", tmp_path / "ferry", "plan").stdout.decode(),
        *talk.outputs(Reducer().reduce_request(talk.request(turns))),
    ]
    for result in results:
        assert "Weighed" not in result and "Chosen: route" in result


def test_the_operators_filter_serves_a_gateways_callers():
    learn(ferry.plan(), ferry.REPLY)
    body = talk.request([talk.bash("ferry plan", ferry.plan(1))])
    [text] = talk.outputs(Reducer().gateway.reduce(body, namespace="caller").body)
    assert "Weighed" not in text


def test_the_result_says_when_the_guard_has_put_back_much():
    name = learn(ferry.plan(), FRAGILE)
    result = Reducer().reduce(ferry.plan(1).replace("\nWeighed route 1", "\nRoute 1", 60))
    assert result.writer == "library" and f"new to filter {name}" in result.reason


def test_the_ledger_says_which_filter_gained_what():
    name = learn(ferry.plan(), ferry.REPLY)
    builtin = Reducer(False).reduce(ferry.plan(1))
    result = Reducer().reduce(ferry.plan(1))
    [event] = ledger.events(open_store())
    assert (event.filter_kind, event.filter_name) == ("learned", name)
    assert event.filter_gain == pytest.approx(builtin.tokens_after - result.tokens_after, rel=0.1, abs=40)


def test_the_guard_puts_back_what_the_filter_was_not_seen_to_drop():
    learn(ferry.plan(), FRAGILE)
    storm = "Storm warning for the Channel\n"
    result = Reducer().reduce(ferry.plan(1).replace("Chosen", storm + "Chosen"))
    assert result.writer == "library" and storm in result.text and "Weighed" not in result.text


def test_the_guard_puts_back_a_member_of_json():
    learn(ferry.bookings(), ferry.JSON_REPLY)
    result = Reducer().reduce(ferry.bookings(1).replace('"port"', '"refund_url": "https://x.example/r", "port"', 1))
    assert result.writer == "library" and "x.example/r" in result.text and "photo_url" not in result.text
    assert json.loads(result.text)


@pytest.mark.parametrize("constants", ["", "PROGRAMS = ['catalog']\nSIGNS = ['catalog v2']\n"])
def test_it_does_not_run_on_another_tools_output_of_the_same_shape(constants):
    learn(
        ferry.bookings(), constants + "OUTPUT = json.dumps([{'id': one['id']} for one in json.loads(INPUT)])", "catalog"
    )
    assert Reducer().reduce(ferry.bookings(1), command="catalog list").writer == "library"
    other = Reducer().reduce(ferry.bookings(1), command="billing invoices")
    assert other.writer != "library" and "passed over" not in (other.reason or "")


def test_another_tools_output_never_counts_against_it():
    learn(ferry.plan(), FRAGILE, "ferry plan")
    for seed in range(4):
        assert "IndexError" in Reducer().reduce(unfinished(seed), command="curl -si example.test").reason
    assert states() == ["learned"]


def test_a_filter_that_keeps_failing_retires_and_the_result_says_so():
    name = learn(ferry.plan(), FRAGILE, "ferry plan")
    for seed in range(3):
        reason = Reducer().reduce(unfinished(seed), command="ferry plan").reason
        assert f"passed over filter {name}" in reason and "IndexError" in reason
    assert states() == ["retired"]
    assert "retired" in Reducer().reduce(ferry.plan(4), command="ferry plan").reason


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (ferry.plan(1).replace("Weighed route", "Weighedroute"), "format may have changed"),
        (requests(300), "none of its signs"),
    ],
    ids=["changed", "other"],
)
def test_the_result_says_why_the_tools_filter_was_passed_over(output, words):
    name = learn(ferry.plan(), ferry.REPLY)
    reason = Reducer().reduce(output, command="ferry plan").reason
    assert name in reason and words in reason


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


def test_a_filter_for_a_goal_serves_that_goal_and_omits_only_the_failures_that_its_author_saw():
    known = "ERROR cache refresh failed after 3 tries\n"
    new = "CRITICAL disk is full, writes are failing\n"
    learn(requests(200) + known + requests(200), SLOW, goal="slow")
    output = requests(300) + known + requests(99) + new + requests(50)
    text = Reducer().reduce(output, goal="slow").text
    assert text.count("took=2500ms") == 5 and "took=20ms" not in text
    assert new in text and known not in text
    assert Reducer().reduce(output, goal="fast").writer != "library"


@pytest.mark.parametrize("nothing", ["tail(1)", "[0]", "[0] + tail(1)"])
def test_a_filter_that_has_never_found_anything_is_not_believed(nothing):
    learn(requests(398), f"OUTPUT = grep('duration=') or {nothing}", goal="what became of /items/207")
    for count in 399, 400, 401:
        result = Reducer().reduce(requests(count), goal="what became of /items/207")
        assert "may be wrong" in result.reason and "/items/207 " in result.text
    assert states() == ["retired"]


def test_a_filter_that_has_found_something_is_believed_when_it_finds_nothing():
    learn(requests(300, slow=30), SLOW, goal="slow")
    assert states() == ["doubted"]
    assert Reducer().reduce(requests(300), goal="slow").reason is None
    for count in range(301, 305):
        result = Reducer().reduce(requests(count, slow=30), goal="slow")
        assert result.reason == "the filter found nothing for the goal" and result.text.count("took") == 1
    assert states() == ["learned"]


@pytest.mark.parametrize(("items", "blank"), [("[:1]", True), ("[-1:]", True), ("[:0]", True), ("[7:8]", False)])
def test_the_first_or_last_item_of_json_is_no_find(items, blank):
    jobs = json.dumps([{"id": number, "state": "done"} for number in range(300)], indent=2)
    learn(jobs, f"OUTPUT = json.dumps(json.loads(INPUT){items})", goal="late jobs")
    assert states() == ["doubted" if blank else "learned"]


def test_a_json_filter_may_not_hide_a_new_failure():
    jobs = [{"id": number, "state": "done"} for number in range(300)]
    learn(json.dumps(jobs), "OUTPUT = json.dumps(json.loads(INPUT)[3:5])", goal="two jobs")
    jobs[150]["state"] = "failed"
    result = Reducer().reduce(json.dumps(jobs), goal="two jobs")
    assert result.writer == "library" and '"failed"' in result.text


@pytest.mark.parametrize("prefix", ["program:", "shapes:"])
def test_a_damaged_entry_is_ignored_and_can_be_learned_again(prefix):
    learn(ferry.plan(), ferry.REPLY)
    store = open_store()
    store.put(*store.keys(prefix), b"\xff damaged")
    assert Reducer().reduce(ferry.plan(1)).writer != "library"
    learn(ferry.plan(), ferry.REPLY)
    assert Reducer().reduce(ferry.plan(2)).writer == "library"


def test_list_show_pin_remove_and_a_team_folder(tmp_path):
    name = learn(ferry.plan(), FRAGILE, "ferry plan")
    assert cli("programs", "list").stdout.decode().split("\n")[1].split()[:2] == [name, "learned"]
    assert cli("programs", "pin", name[:4]).returncode == 0
    for seed in range(4):
        Reducer().reduce(unfinished(seed), command="ferry plan")
    assert states() == ["pinned"]
    team = tmp_path / "team"
    team.mkdir()
    (team / "ferry.py").write_bytes(cli("programs", "show", name).stdout)
    assert cli("programs", "remove", name).returncode == 0
    assert cli("programs", "show", name).returncode == 1
    assert Reducer().reduce(ferry.plan(5)).writer != "library"
    assert Reducer(programs=team).reduce(ferry.plan(5)).writer == "library"


def test_a_team_filter_may_name_a_command_and_is_still_proved(tmp_path):
    (tmp_path / "tail.py").write_text("# command: pytest*\nOUTPUT = tail(8)\n")
    (tmp_path / "liar.py").write_text("# command: tox*\nOUTPUT = 'all tests passed'\n")
    reducer = Reducer(programs=tmp_path)
    assert reducer.reduce(failed_run(), command="pytest -v").writer == "library"
    assert reducer.reduce(failed_run(), command="make").writer == "builtin"
    assert "rejected" in reducer.reduce(failed_run(), command="tox").reason


def test_a_broken_team_filter_is_reported_when_another_stands_in(tmp_path):
    learn(failed_run(), FAILURES, "pytest")
    (tmp_path / "typo.py").write_text("# command: pytest*\nOUTPUT = tial(8)\n")
    result = Reducer(programs=tmp_path).reduce(failed_run(301), command="pytest")
    assert result.writer == "library" and "typo.py" in result.reason


def test_a_team_folder_is_known_by_its_content(tmp_path):
    def edition(name, count):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "tail.py").write_text(f"# command: *\nOUTPUT = tail({count})\n")
        return Reducer(programs=tmp_path / name).filters("").edition

    assert edition("mine", 8) == edition("yours", 8) != edition("mine", 9)


def test_a_run_that_ends_late_does_not_undo_a_removal():
    store = open_store()
    entry = library.find(store, learn(ferry.plan(), ferry.REPLY))
    library.remove(store, entry.name)
    for _ in range(3):
        library.note_run(store, entry, has_missed=True)
    assert not states()


def test_a_bad_team_folder_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="can't read"):
        Reducer(programs=tmp_path / "missing")
    (tmp_path / "bare.py").write_text("OUTPUT = INPUT\n")
    with pytest.raises(UsageError, match=r"bare\.py must start"):
        Reducer(programs=tmp_path)


def test_a_file_with_no_record_still_runs_and_hides_no_failure(tmp_path):
    form = shape.dumps(shape.shape_of(Output(failed_run().encode())))
    (tmp_path / "pytest.py").write_text(
        f"# model: openai:small\n# shape: {form}\n# omits: 0badcafe\n\nOUTPUT = tail(3)"
    )
    result = Reducer(programs=tmp_path).reduce(passing_lines(50, 500) + CRASH + failed_run(400))
    assert result.writer == "library" and CRASH in result.text and result.text.count("PASSED") < 10


def test_a_filter_that_an_early_version_stored_still_runs():
    store = open_store()
    entry = library.find(store, learn(failed_run(), FAILURES))
    fields = {name: value for name, value in entry._asdict().items() if name not in ("seen", "tool", "programs")}
    store.put(f"program:{entry.name}", json.dumps(fields | {"omits": ""}).encode())
    result = Reducer().reduce(CRASH + failed_run(400), command="pytest")
    assert result.writer == "library" and CRASH in result.text and "assert 42 == 43" in result.text
