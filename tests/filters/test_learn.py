"""`extractor learn` and `extractor programs test`."""

import shlex

import pytest

from extractor import Reducer
from extractor.store import ledger
from tests.filters import ferry
from tests.model_server import Reply
from tests.support import cli, failed_run, passing_lines


@pytest.fixture
def files(tmp_path):
    (tmp_path / "reply.md").write_text(ferry.REPLY)
    for seed in 1, 2:
        (tmp_path / f"{seed}.txt").write_text(ferry.plan(seed))
    return tmp_path / "1.txt", tmp_path / "2.txt"


def test_with_no_model_it_prints_the_prompt_and_takes_the_reply(files, tmp_path):
    handle = Reducer().reduce(ferry.plan(3), budget=100).handle
    asked = cli("learn", *files, handle, "--command", "ferry plan")
    assert all(ferry.plan(seed).encode() in asked.stdout for seed in (1, 2, 3)) and b"--reply" in asked.stderr
    assert Reducer().reduce(ferry.plan(4)).writer != "library"
    shown = cli("learn", *files, handle, "--reply", "-", stdin=ferry.REPLY.encode()).stdout.decode()
    assert "  Ferry planner 2.1\n- Weighed route 10 " in shown and "- (77 more)\n  Chosen: route 17" in shown
    result = Reducer().reduce(ferry.plan(4))
    assert result.writer == "library" and "Weighed" not in result.text and "route 47" in result.text


def test_with_a_model_it_asks_once_for_all_outputs(serve, files):
    server = serve(ferry.REPLY)
    assert cli("learn", *files, "--model", "anthropic:small").returncode == 0
    [request] = server.requests
    assert request["messages"][0]["content"].encode() == cli("learn", *files).stdout
    [paid] = ledger.events(Reducer().store)
    assert paid.filter_name and cli("programs", "list", paid.filter_name).stdout.count(b"anthropic:small") == 1


def test_a_sign_chooses_it_for_an_output_of_another_shape(files, tmp_path):
    cli("learn", *files, "--reply", tmp_path / "reply.md")
    table = "".join(f"| {n} | {n * n} |\n" for n in range(300))
    result = Reducer().reduce(ferry.plan(5, count=12) + table)
    assert result.writer == "library" and "Weighed" not in result.text


def test_it_saves_to_a_folder_or_nowhere(files, tmp_path):
    cli("learn", *files, "--reply", tmp_path / "reply.md", "--dry-run")
    cli("learn", *files, "--reply", tmp_path / "reply.md", "--to", tmp_path / "team" / "ferry.py")
    assert Reducer().reduce(ferry.plan(4)).writer != "library"
    assert Reducer(programs=tmp_path / "team").reduce(ferry.plan(4)).writer == "library"


def test_a_learned_filter_can_be_disabled_and_enabled(files, tmp_path):
    name = cli("learn", *files, "--reply", tmp_path / "reply.md").stderr.split()[-1].decode()
    for action, is_used in ("disable", False), ("enable", True):
        assert cli("programs", action, name).returncode == 0
        assert (Reducer().reduce(ferry.plan(4)).writer == "library") == is_used


@pytest.mark.parametrize(
    ("arguments", "reply", "words"),
    [
        (["--reply", "-"], "OUTPUT = misspelt", "NameError"),
        (["--reply", "-"], "OUTPUT = INPUT", "kept nearly everything"),
        (["--command", "a", "--command", "b", "--command", "c"], "", "once for each"),
        (["x123"], "", "no output is stored"),
        (["--to", "ferry.txt"], "", "ends in .py"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(files, arguments, reply, words):
    done = cli("learn", *files, *arguments, stdin=reply.encode())
    assert done.returncode and words in done.stderr.decode() and not Reducer().store.keys("program:")


def test_the_spending_cap_does_not_stop_it(serve, files, monkeypatch):
    serve(ferry.REPLY)
    monkeypatch.setenv("EXTRACTOR_SPEND_CAP", "0")
    assert cli("learn", *files, "--model", "openai:small").returncode == 0


@pytest.mark.parametrize(
    "first", [Reply("What?", context=4096), Reply(status=400, message="the maximum context length is 4096 tokens")]
)
def test_the_prompt_shrinks_for_a_small_context(serve, first, tmp_path):
    server = serve(first, first, Reply(ferry.REPLY, context=4096))
    (tmp_path / "long.txt").write_text(ferry.plan(count=2000))
    assert cli("learn", tmp_path / "long.txt", "--model", "openai:small").returncode == 0
    sizes = [len(request["messages"][0]["content"]) for request in server.requests]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] < 11_000


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("OUTPUT = without('^Weighed ')", "names no tool"),
        ("SIGNS = ['Ferry planner 2.1']\nOUTPUT = without('^Weighed ')", "would not be chosen for"),
    ],
)
def test_it_warns_of_a_filter_that_would_be_chosen_wrongly(files, reply, words):
    assert words in cli("learn", *files, "--reply", "-", stdin=reply.encode()).stderr.decode()


def test_it_warns_of_a_filter_that_gains_nothing(tmp_path):
    (tmp_path / "run.txt").write_text(failed_run())
    reply = b"OUTPUT = without('case_.*[05] ')"
    done = cli("learn", tmp_path / "run.txt", "--command", "pytest", "--reply", "-", stdin=reply)
    assert b"than the built-in one" in done.stderr


def test_learning_again_replaces_only_the_same_tools_filter(files):
    def learn(command):
        done = cli("learn", *files, "--command", command, "--reply", "-", stdin=b"OUTPUT = without('^Weighed ')")
        return done.stderr.split()[-1]

    assert learn("ferry plan") == learn("ferry plan -v") != learn("barge plan")


def test_with_no_arguments_it_suggests_the_costliest_tools():
    assert b"give files" in cli("learn").stderr
    small = Reducer().reduce(ferry.plan(), command="ferry plan", budget=100)
    large = Reducer().reduce(ferry.manifest(), command="harbour manifest", budget=1000)
    lines = cli("learn").stdout.decode().splitlines()
    assert lines[0].startswith("harbour: ") and large.handle in lines[1] and small.handle in lines[3]
    assert b"Passenger" in cli(*shlex.split(lines[1])[1:]).stdout


@pytest.fixture
def team(files, tmp_path):
    cli("learn", *files, "--reply", tmp_path / "reply.md", "--to", tmp_path / "team" / "ferry.py")
    (tmp_path / "team" / "ferry").mkdir()
    (tmp_path / "team" / "ferry" / "calm.txt").write_text(ferry.plan(7))
    return tmp_path / "team"


def test_a_teams_filters_are_tested_against_their_samples(team):
    assert cli("programs", "test", team, "--update").returncode == 0
    assert (team / "ferry" / "calm.kept").read_text() == "Ferry planner 2.7\nChosen: route 77, leaving at noon\n"
    assert b"as expected" in cli("programs", "test", team).stdout
    (team / "ferry.py").write_text((team / "ferry.py").read_text().replace("^Weighed ", "^Weighed .* from [B-Z]"))
    done = cli("programs", "test", team)
    assert done.returncode == 1 and b"FAIL ferry/calm.txt" in done.stdout and b"+Weighed route 70 " in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("without(", "without((", "not valid Python"),
        ("without(", "wihtout(", "NameError"),
        ("Ferry planner", "Barge planner", "would not be chosen"),
        ("^Weighed ", "^Weighted ", "format may have changed"),
    ],
)
def test_a_team_filter_that_does_not_work_fails_the_test(team, old, new, words):
    source = (team / "ferry.py").read_text().replace(old, new)
    (team / "ferry.py").write_text(source)
    (team / "ferry" / "calm.txt").write_text(ferry.plan(7, count=15) + passing_lines(200))
    done = cli("programs", "test", team)
    assert done.returncode == 1 and words in done.stdout.decode()


def test_the_list_says_which_team_filter_is_broken(team, monkeypatch):
    (team / "typo.py").write_text("# command: make*\nOUTPUT = grep('a'\n")
    monkeypatch.setenv("EXTRACTOR_PROGRAMS", str(team))
    done = cli("programs")
    assert [b"typo.py", b"broken"] in [row.split()[:2] for row in done.stdout.splitlines()]
    assert b"typo.py is not valid Python" in done.stderr
