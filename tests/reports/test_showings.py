import pytest

from extractor import Reducer
from extractor.reports.costliest import costliest_tools
from extractor.reports.savings import summarise
from extractor.reports.showings import showings_of
from extractor.store import ledger, open_store
from tests.reports.conversations import TASK, result, use
from tests.support import cli, failed_run

TESTS = "Bash", {"command": "uv run pytest --token=hunter2"}
READ = "Read", {"file_path": "cart.py"}
EDIT = "Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"}


def converse(*steps, first=0, shown=str):
    """A step is a call, or the user's words."""
    messages, reducer = [TASK], Reducer()
    for number, step in enumerate(steps, first):
        if isinstance(step, str):
            messages.append({"role": "user", "content": step})
            continue
        output = shown(failed_run(300 + number)) if step is TESTS or step[0] == "list_runs" else "ok"
        messages.append({"role": "assistant", "content": [use(number) | {"name": step[0], "input": step[1]}]})
        messages.append({"role": "user", "content": [result(number, output)]})
        reducer.reduce_request({"model": "m", "messages": messages})


def signs():
    summary = summarise(ledger.events(open_store()))
    return summary["cuts"], summary["reruns"], summary["possible_reruns"]


def through_hook(output):
    return Reducer().reduce(output, command=TESTS[1]["command"]).text


@pytest.mark.parametrize("shown", [str, through_hook])
@pytest.mark.parametrize(
    ("between", "reruns"),
    [([], 1), ([READ], 1), ([EDIT], 0), ([("Bash", {"command": "python fix.py"})], 0), (["I have fixed it."], 0)],
)
def test_a_rerun_counts_only_if_nothing_can_have_changed(between, reruns, shown):
    converse(TESTS, *between, TESTS, shown=shown)
    assert signs() == (2, reruns, 0)
    assert not any(b"hunter2" in event for event in open_store().values("event:"))


def test_another_conversation_or_another_page_is_no_rerun():
    converse(TESTS)
    converse(TESTS, first=1)
    converse(("list_runs", {"page": 1}), ("list_runs", {"page": 2}), first=2)
    assert signs() == (4, 0, 0)


def test_outside_a_conversation_a_rerun_is_only_possible_and_only_soon_after():
    for count in 300, 301:
        through_hook(failed_run(count))
    assert signs() == (2, 0, 1) and b"1 (50%)" in cli("stats").stdout
    first, second = ledger.events(open_store())
    assert not showings_of([first, second._replace(time=first.time + 3600)])[0].possible_rerun


def test_an_expansion_belongs_to_the_latest_result_and_a_search_with_no_match_is_none():
    reducer = Reducer()
    handle = reducer.reduce(failed_run(), command="tox").handle
    reducer.expand(handle, grep="zebra")
    reducer.reduce(failed_run(), command="nox")
    reducer.expand(handle, "1-5")
    reducer.expand(handle, "6-9")
    tools = summarise(ledger.events(reducer.store))["by_tool"]
    assert [(tools[name]["cuts_expanded"], tools[name]["expansions"]) for name in ("tox", "nox")] == [(0, 0), (1, 2)]


@pytest.mark.parametrize("lines", [None, "1-100"])
def test_an_output_reduced_and_expanded_three_times_is_three_savings_and_three_expansions(lines):
    reducer = Reducer()
    nets = []
    for _ in range(3):
        reducer.expand(reducer.reduce(failed_run(), command="pytest").handle, lines)
        summary = summarise(ledger.events(reducer.store))
        nets.append(summary["net_saved"])
    assert nets == [nets[0], 2 * nets[0], 3 * nets[0]]
    assert (summary["outputs"], summary["cuts_expanded"], summary["replayed_saved"]) == (3, 3, 0)


def test_an_expansion_does_not_turn_the_replays_after_it_into_savings():
    reducer = Reducer()
    reducer.expand(reducer.reduce(failed_run()).handle)
    net = summarise(ledger.events(reducer.store))["net_saved"]
    for _ in range(5):
        reducer.reduce(failed_run())
    assert summarise(ledger.events(reducer.store))["net_saved"] == net < 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("python -m pytest -k hunter2", "python -m pytest"),
        ("TOKEN=hunter2 cargo test hunter2", "cargo test"),
        ("cd hunter2 && /opt/hunter2/npm run build", "npm run build"),
        ("sh -c 'cargo test'", "cargo test"),
        ("vault login hunter2", "vault"),
        ("curl -H 'Authorization: Bearer hunter2' https://me:hunter2@example.test", "curl"),
        ("mysql -u root -phunter2", "mysql"),
    ],
)
def test_only_programs_and_well_known_words_of_a_command_are_recorded(command, words):
    reducer = Reducer()
    reducer.reduce(failed_run(), command=command)
    assert [event.words for event in ledger.events(reducer.store)] == [words]
    assert not any(b"hunter2" in event for event in reducer.store.values("event:"))


def test_the_costliest_tool_is_the_one_of_which_most_was_read():
    reducer = Reducer()
    first, second = (reducer.reduce(failed_run(count), command="tox") for count in (300, 301))
    reducer.expand(expanded := reducer.reduce(failed_run(302), command="nox").handle)
    reducer.reduce("ok\n", command="true")
    nox, tox = costliest_tools(reducer.store)
    assert (nox.tool, nox.handles) == ("nox", [expanded])
    assert tox == ("tox", 2, first.tokens_after + second.tokens_after, [second.handle, first.handle])
