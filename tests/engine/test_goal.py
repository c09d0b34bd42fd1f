"""Which words of a goal match, and when a goal narrows an output to the records that it names."""

import json

import pytest

from extractor import reduce
from extractor.core.call import Call
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.engine.goal import Matches
from extractor.engine.readers import read_json, read_text
from extractor.engine.terms import occurrences

NAMES = ["Ana Ruiz", "Ben Okafor", "Chen Wei", "Dara Novak", "Eli Stone", "Fay Moreau", "Gus Lind"]
ORDERS = [
    {
        "order": 70_000 + n,
        "customer": "Zelda Quist" if n % 250 == 77 else NAMES[n % 7],
        "placed": f"2026-03-{n % 28 + 1:02}",
        "total": n * 37 % 900 + 0.5,
        "currency": "EUR",
        "note": None,
    }
    for n in range(600)
]
AS_JSON = json.dumps(ORDERS)
ROWS = [",".join(map(str, order.values())) + "\n" for order in ORDERS]
AS_TABLE = ",".join(ORDERS[0]) + "\n" + "".join(ROWS)


def scores(lines, goal):
    records = read_text(Output("\n".join(lines).encode()), "lines")
    return Matches(records, Options(goal)).scores().tolist()


def narrows(goal, is_shell=True):
    """Whether the goal narrows the orders, which must not depend on their syntax."""
    options = Options(goal, Call(is_shell=is_shell))
    as_json = Matches(read_json(Output(AS_JSON.encode())), options).narrows()
    assert Matches(read_text(Output(AS_TABLE.encode()), "table"), options).narrows() == as_json
    return as_json


@pytest.mark.parametrize(
    ("goal", "line"),
    [
        ("why did the connection fail", "Connecting to db"),
        ("retry", "max_retries=3"),
        ("timeout", "raise ReadTimeoutError"),
        ("parseHeader is slow", "def parse_header():"),
        ("id", "user_ids"),
        ("status 503", "GET /cart 503"),
        ("OpenSSL", "libssl3"),
        ("ошибка подключения", "ОШИБКИ нет"),
        ("为什么连接失败", "数据库连接超时"),
        ("데이터베이스가 느림", "데이터베이스 연결"),
    ],
)
def test_other_forms_of_a_word_match(goal, line):
    found = scores(["nothing here"] * 200 + [line], goal)
    assert (sum(found[:-1]), found[-1]) == (0, 1)


@pytest.mark.parametrize(
    ("goal", "line"),
    [
        ("id", "valid idea"),
        ("503", "took 15030 ms, 5031"),
        ("19", "loss 1.19"),
        ("why is the", "why is the"),
        ("", "a"),
        ("\ud800 .*", "a"),
    ],
)
def test_accidents_do_not_match(goal, line):
    assert not any(scores(["nothing here"] * 200 + [line], goal))


def test_rare_terms_and_whole_names_count_most():
    found = scores(["worker started"] * 200 + ["cart total", "cart_total"], "worker cart_total")
    assert found[0] == 0 < found[-2] < found[-1] == 1


def test_a_match_is_found_at_any_offset():
    assert occurrences(b"needle\n" * 100_000, ["needle"])["needle"].tolist() == list(range(0, 700_000, 7))


@pytest.mark.parametrize("is_shell", [True, False])
@pytest.mark.parametrize(
    "goal",
    [
        "",
        "Give me an overview",
        "Fix the errors",
        "Email customers",
        "List the 150 largest",
        "Zelda Quist complained about order 70077. Write to the customers and apologise.",
        "Refund order 70077\nand tell the customers",
        "Write to every customer as we did to Zelda Quist",
        "Which orders were placed before 2026-03-05?",
        "Which orders are larger than 70077?",
        "Which orders are not from Zelda Quist?",
        "Show orders 70100 to 70110",
    ],
)
def test_a_task_or_a_comparison_does_not_narrow(goal, is_shell):
    assert not narrows(goal, is_shell)


def test_a_task_keeps_every_record_that_fits():
    task = "Zelda Quist got a voucher for order 70077. Send one to all customers, with their order's number."
    text = reduce(json.dumps(ORDERS[:90], indent=2), goal=task).text
    assert [order for order in ORDERS[:90] if str(order["order"]) not in text] == []


def test_a_name_from_the_command_does_not_narrow():
    commits = [f"{n * 7919:07x} " + ("deprecate" if n % 20 == 3 else "improve") + f" part{n}\n" for n in range(150)]
    log = "219206a release version 8.2.0\n" + "".join(commits)
    goal = "List the commits in 8.2.0 that retire an API, for the upgrade notes."
    text = reduce(log, goal=goal, command="git log --oneline 8.1.8..8.2.0").text
    assert all(commit in text for commit in commits[3::20])


@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("order 70412", [412]),
        ("What was the total of order 70412?", [412]),
        ("When were orders 70020, 70412 and 70599 placed?", [20, 412, 599]),
        ("What did Zelda Quist order?", [77, 327, 577]),
    ],
)
def test_a_question_gets_the_records_that_it_names_whole(goal, wanted):
    assert narrows(goal) and narrows(goal, is_shell=False)
    as_json, as_table = reduce(AS_JSON, goal=goal), reduce(AS_TABLE, goal=goal)
    assert [item for item in json.loads(as_json.text) if isinstance(item, dict)] == [ORDERS[n] for n in wanted]
    assert all(ROWS[n] in as_table.text for n in wanted)
    assert as_table.text.startswith("order,customer,")
    assert max(as_json.tokens_after, as_table.tokens_after) < 500
