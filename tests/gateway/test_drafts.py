"""What is cut from a new output, and what never is."""

import json

import pytest

from extractor import Reducer, reduce, reduce_request
from extractor.core.tokens import estimate
from tests.gateway.talk import Turn, bash, numbered, outputs, read, request, source
from tests.support import failed_run, fixture

LOG, SOURCE = failed_run(), source()
REMINDER = "<system-reminder>\n" + "Keep the list of tasks up to date.\n" * 30 + "</system-reminder>"


def sent(turn, task="Fix cart_total_7.", **options):
    return outputs(reduce_request(request([turn], task=task), **options))[0]


@pytest.mark.parametrize("options", [{}, {"budget": 200}])
@pytest.mark.parametrize(
    "turn",
    [
        read("cart.py", numbered(SOURCE, "{:6}→")),
        read("package.json", fixture("json/npm-ls").decode()),
        Turn("fetch_thing", {"what": 3}, fixture("source/python").decode()),
        Turn("fetch_thing", {"what": 3}, fixture("source/python-numbered").decode()),
        bash("cat cart.py", SOURCE),
        bash("cd x && sed -n 1,400p f", SOURCE),
    ],
    ids=range(6),
)
def test_a_file_read_passes_whole(turn, options):
    assert sent(turn, **options) == turn.output


def test_a_report_or_an_edited_snippet_passes_whole_whatever_it_looks_like():
    assert sent(Turn("Task", {"prompt": "Look around."}, LOG)) == LOG
    assert sent(Turn("Edit", {"file_path": "expected.txt"}, LOG)) == LOG


def test_a_log_file_is_a_log():
    log = failed_run(3000)
    assert len(sent(bash("cat test.log", log))) < len(log) / 10


def test_a_reminder_is_intact_wherever_it_stands():
    assert sent(bash("pytest", f"{LOG}\n{REMINDER}\n")).endswith(f"\n{REMINDER}\n")
    assert sent(bash("pytest 2", f"{REMINDER}\n{LOG}")).startswith(REMINDER)
    middle = sent(bash("pytest 3", f"{LOG}{REMINDER}\n{LOG}"))
    assert REMINDER in middle and len(middle) < len(LOG) / 3


def test_the_hosts_exit_status_stays():
    text = sent(bash("pytest", f"<returncode>0</returncode>\n<output>\n{LOG}</output>"))
    assert text.startswith("<returncode>0</returncode>\n<output>\n[cut 3-") and "\n</output>\n" in text


def test_json_inside_a_wrapper_stays_json():
    document = json.dumps([{"id": number, "state": "ok"} for number in range(500)], indent=1)
    text = sent(bash("curl api", f"<returncode>0</returncode>\n<output>\n{document}\n</output>"))
    inner = text.removeprefix("<returncode>0</returncode>\n<output>\n").removesuffix("</output>")
    assert len(json.loads(inner)) > 1 and len(inner) < len(document)


def test_the_users_request_guides_a_selection():
    rows = [{"id": number, "owner": f"user{number}", "state": "ok"} for number in range(900)]
    assert '"user617"' in sent(Turn("list_orders", {}, json.dumps(rows)), task="What did user617 order?")


@pytest.mark.parametrize(("command", "name"), [("pytest -v", "logs/pytest-one-failure"), ("mypy .", "logs/mypy")])
def test_a_first_output_is_what_reduce_gives(command, name):
    output = fixture(name).decode()
    assert sent(bash(command, output), task="") == reduce(output, command=command).text != output


def test_a_result_sent_through_again_is_unchanged():
    for text in reduce(LOG).text, sent(bash("pytest", LOG)):
        assert sent(bash("pytest", text), min_output=0, budget=20) == text


@pytest.mark.parametrize(
    ("options", "reduced"),
    [
        ({"include": ["ba*"]}, True),
        ({"include": ["Grep"]}, False),
        ({"exclude": ["bash"]}, False),
        ({"exclude": ["pyt*"]}, False),
        ({"exclude": ["pytest -v"]}, False),
        ({"exclude": ["pytest -x", "git diff", "v"]}, True),
        ({"min_output": 50_000}, False),
        ({"budget": 50_000}, False),
        ({"min_request": 50_000}, False),
        ({"min_request": 1000}, True),
    ],
)
def test_settings_choose_the_outputs(options, reduced):
    assert (sent(bash("cd x && uv run pytest -q -v", LOG), **options) != LOG) == reduced


def test_the_trigger_can_be_lowered_and_a_budget_holds():
    small = failed_run(30)
    assert sent(bash("pytest", small)) == small != sent(bash("pytest 2", small), min_output=100)
    assert estimate(sent(bash("grep -rn x", fixture("search/grep-rn").decode()), budget=250).encode()) <= 260


def test_min_output_holds_beside_a_budget():
    small = failed_run(30)
    assert sent(bash("pytest", small), budget=100, min_output=700) == small != sent(bash("pytest 2", small), budget=100)


def test_switched_off(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_OFF", "1")
    assert sent(bash("pytest", LOG)) == LOG


def test_without_a_store_no_handle_is_shown():
    [text] = outputs(Reducer(store=False).reduce_request(request([bash("pytest", LOG)])))
    assert text.endswith(" lines]\n")
