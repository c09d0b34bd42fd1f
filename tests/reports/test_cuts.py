import pytest

from extractor import Reducer
from extractor.reports.cuts import Cuts
from extractor.reports.savings import summarise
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
    assert not Cuts([first, second._replace(time=first.time + 3600)])[0].possible_rerun


def test_an_expansion_belongs_to_the_latest_result_and_a_search_with_no_match_is_none():
    reducer = Reducer()
    handle = reducer.reduce(failed_run(), command="tox").handle
    reducer.expand(handle, grep="zebra")
    reducer.reduce(failed_run(), command="nox")
    reducer.expand(handle, "1-5")
    reducer.expand(handle, "6-9")
    tools = summarise(ledger.events(reducer.store))["by_tool"]
    assert [(tools[name]["cuts_expanded"], tools[name]["expansions"]) for name in ("tox", "nox")] == [(0, 0), (1, 2)]
