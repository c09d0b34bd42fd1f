"""A scripted agent does each task of the trial, using only what the commands print."""

import io
import json
import re
import threading
import time
from collections import Counter

import pytest

from benchmarks import bill, corpus
from benchmarks.trial.__main__ import PAGE, main, pages_of
from benchmarks.trial.report import Assumptions, figures_of
from benchmarks.trial.run import Run
from benchmarks.trial.tasks import TASKS

HANDLE = re.compile(r"\bx\d{18}\b")
FILTER = """\
pods = json.loads(INPUT)["items"]
OUTPUT = json.dumps({"items": [pod for pod in pods if pod["status"]["containerStatuses"][0]["restartCount"]]})
"""


@pytest.fixture(autouse=True)
def count_words(monkeypatch):
    """The exact tokenizer would download its vocabulary."""
    monkeypatch.setattr(corpus, "_encoder", lambda: str.split)
    monkeypatch.setattr(bill, "count", corpus.tokens)


@pytest.fixture
def trial(tmp_path, capsys):
    def trial(*arguments):
        main(["--folder", str(tmp_path), *arguments])
        printed = capsys.readouterr().out
        assert len(printed) < 30_000
        return printed.removesuffix("\n")

    trial.folder = tmp_path
    return trial


class Agent:
    def __init__(self, trial, task, arm):
        self.trial = trial
        self.instructions = trial("start", task, arm)
        self.run = self.instructions.split()[1]

    def text(self, tool, **arguments):
        printed = self.trial("call", self.run, tool, json.dumps(arguments), "--said", "Let me see.")
        text = ""
        while following := re.search(r"\n<<< .* (\d+) >>>$", printed):
            text += printed[: following.start()]
            printed = self.trial("page", self.run, following[1])
        return text + printed

    def json(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments))

    def bash(self, command):
        return self.text("bash", command=command)

    def finish(self, answer):
        self.trial("finish", self.run, answer or "Done.")
        return Run.load(self.trial.folder / "runs" / self.run)


def failing_tests(agent):
    assert "11 failed" in agent.bash("pytest")
    agent.bash("sed -i 's/> 50/>= 50/' shop/prices.py; sed -i 's/if day/while day/' shop/delivery.py")


def lint(agent):
    for name in re.findall(r"Undefined name `(\w+)`", agent.bash("ruff check --fix")):
        agent.bash(f"sed -i 's/sum({name})/sum(values)/' stats/*.py")


def revert(agent):
    agent.bash("sed -i 's/= 4500$/= 45000/' config/uploads.toml")
    return agent.bash("git log -1 -G read_timeout config/uploads.toml")


def stock_import(agent):
    assert agent.bash("python load.py").count("left out") == 3
    agent.bash("sed -i 's/habour/harbour/; s/1O5/105/; s|14/07/2026|2026-07-14|' stock.csv")


def labels(agent):
    bought = []
    for page in 1, 2:
        for order in agent.json("list_orders", page=page)["orders"]:
            at_home = "letter" if order["weight"]["value"] <= 1000 else "parcel"
            service = at_home if order["shipTo"]["country"] == "GB" else "abroad"
            bought.append({"orderId": order["orderId"], "serviceCode": service})
    agent.json("buy_labels", labels=bought)


def invoices(agent):
    hours = Counter()
    for entry in agent.json("list_time_entries", first_day="2026-05-11", last_day="2026-05-15")["time_entries"]:
        hours[entry["client"]["id"]] += entry["hours"] if entry["billable"] else 0
    clients = agent.json("list_clients")["clients"]
    bills = [{"client_id": c["id"], "hours": hours[c["id"]], "hourly_rate": c["hourly_rate"]} for c in clients]
    agent.json("create_invoices", invoices=bills)


def privacy(agent):
    ids = []
    cursor = ""
    while cursor is not None:
        page = agent.json("list_tickets", cursor=cursor)
        ids += [t["id"] for t in page["tickets"] if re.search("Wipe|hold on me|Forget|erase", t["description"])]
        cursor = page["meta"]["after_cursor"]
    [group] = [group["id"] for group in agent.json("list_groups")["groups"] if group["name"] == "Privacy"]
    agent.json("move_tickets", ids=ids, group_id=group)


def handover(agent):
    users = agent.json("list_users")["users"]
    away = [u["id"] for u in users for off in u["time_off"] if off["first_day"] <= "2026-08-12" <= off["last_day"]]
    on_call = {one["service"]["id"]: one["user"]["id"] for one in agent.json("list_oncalls")["oncalls"]}
    stuck = [i for i in agent.json("list_incidents")["incidents"] if i["assignments"][0]["assignee"]["id"] in away]
    moves = [{"incident_id": incident["id"], "user_id": on_call[incident["service"]["id"]]} for incident in stuck]
    agent.json("reassign_incidents", assignments=moves)


def memory(agent):
    for pod in agent.json("list_pods", namespace="shop-prod")["items"]:
        if "OOMKilled" in str(pod["status"]):
            [container] = pod["spec"]["containers"]
            limit = int(container["resources"]["limits"]["memory"].removesuffix("Mi"))
            agent.text("set_memory_limit", namespace="shop-prod", deployment=container["name"], mebibytes=2 * limit)


def broken_build(agent):
    runs = agent.json("list_workflow_runs")["workflow_runs"]
    first = [run for run in runs if run["head_branch"] == "main" and run["conclusion"] == "failure"][-1]
    failure = re.findall(r"(?:FAILED|E  ) .*", agent.text("get_run_log", run_id=first["id"]))
    agent.json("create_issue", title="main is red", body=f"{first['head_commit']} {failure}")


def expenses(agent):
    assert "55 euros" in agent.text("get_page", page_id=agent.json("list_pages")[0]["id"])
    lines = agent.json("get_expense_report", report_id="ER-2291")["lines"]
    rejected = [line["line"] for line in lines if re.search("Basel|15 April|laundry", line["text"])]
    agent.text("submit_review", report_id="ER-2291", rejected_lines=rejected, comment="Over the limits.")


@pytest.mark.parametrize("task", TASKS)
def test_each_task_can_be_solved_and_is_not_solved_by_doing_nothing(trial, task):
    agent = Agent(trial, task, "plain")
    assert TASKS[task].request in agent.instructions
    assert "extractor_expand" not in agent.instructions
    assert agent.finish(globals()[task](agent)).fault == ""
    assert Agent(trial, task, "plain").finish("All done.").fault


def test_a_wrong_or_repeated_action_fails_the_check_and_a_refused_one_does_not(trial):
    agent = Agent(trial, "labels", "plain")
    assert agent.text("buy_labels", labels=[{"orderId": 1, "serviceCode": "letter"}]).startswith("Error: not found")
    assert agent.text("buy_labels", labels=[{"orderId": "58200"}]).startswith("Error: labels.0.orderId")
    assert agent.text("extractor_expand", handle="x").startswith("Error: there is no tool")
    labels(agent)
    assert agent.finish("").fault == ""

    agent = Agent(trial, "labels", "plain")
    labels(agent)
    labels(agent)
    assert "repeated" in agent.finish("").fault
    with pytest.raises(SystemExit, match="already finished"):
        agent.text("list_orders")


def test_an_agent_with_no_shell_gets_cut_text_back_by_the_tool(trial):
    agent = Agent(trial, "broken_build", "builtin")
    assert "extractor_expand" in agent.instructions
    handle = HANDLE.findall(agent.text("get_run_log", run_id=90_441_000))[-1]
    whole = agent.text("extractor_expand", handle=handle)
    run = agent.finish("")
    assert len(run.calls[0]["shown"]) < len(whole)
    assert whole == run.calls[0]["result"]


def test_an_agent_with_a_shell_gets_cut_text_back_by_the_command(trial, monkeypatch):
    monkeypatch.setenv("A_SETTING_OF_THE_USER", "1")
    agent = Agent(trial, "failing_tests", "builtin")
    handle = HANDLE.findall(agent.bash("pytest"))[-1]
    assert "test_total[77-250] PASSED" in agent.bash(f"extractor expand {handle} --grep 77-250")
    assert "A_SETTING" not in agent.bash("env")
    agent.bash("pytest 2>&1 | tail -1")
    figures = figures_of(agent.finish(""), Assumptions(bill.DEFAULT_MODEL, 0, 1))
    assert (figures.turns, figures.expansions, figures.reruns) == (5, 1, 1)


def test_a_call_waits_for_the_filter_and_is_charged_for_it(trial):
    prompts = trial.folder / "prompts"
    is_done = threading.Event()

    def write_filters():
        while not is_done.is_set():
            for prompt in prompts.glob("*.prompt"):
                if not prompt.with_suffix(".reply").exists():
                    (prompts / "draft").write_text(FILTER)
                    (prompts / "draft").replace(prompt.with_suffix(".reply"))
            time.sleep(0.05)

    agent = Agent(trial, "memory", "model")
    threading.Thread(target=write_filters).start()
    try:
        shown = agent.text("list_pods", namespace="shop-prod")
    finally:
        is_done.set()
    assert "OOMKilled" in shown
    assert "sessions" not in shown
    run = agent.finish("")
    [call] = run.model_calls
    cost = figures_of(run, Assumptions(bill.DEFAULT_MODEL, 0, 0.5)).filter_model
    assert cost == (call["prompt_tokens"] + 5 * len(FILTER.split())) / 2


def test_a_prompt_is_listed_until_it_has_a_reply(trial, monkeypatch):
    (trial.folder / "prompts").mkdir()
    (trial.folder / "prompts/abc.prompt").write_text("Write a filter.")
    assert trial("prompts") == "===== prompt abc =====\nWrite a filter."
    monkeypatch.setattr("sys.stdin", io.StringIO("OUTPUT = INPUT"))
    trial("reply", "abc")
    assert (trial.folder / "prompts/abc.reply").read_text() == "OUTPUT = INPUT"
    assert trial("prompts", "--wait", "0") == "No prompt is waiting."
    with pytest.raises(SystemExit, match="no prompt"):
        trial("reply", "abc")


def test_the_report_compares_arms_only_on_tasks_that_both_finished(trial):
    for task, arm in ("expenses", "plain"), ("invoices", "plain"), ("expenses", "builtin"):
        agent = Agent(trial, task, arm)
        if task == "invoices":
            invoices(agent)
        agent.finish("")
    Agent(trial, "labels", "builtin")
    rows = [line.strip("| ").split(" | ") for line in trial("report").split("\n")]
    bills = {row[1]: int(row[9].replace(",", "")) for row in rows if row[0] == "expenses"}
    plain, builtin = (row for row in rows if row[0] == "function-calling")
    assert (plain[2], builtin[2]) == ("1 of 2", "0 of 1")
    assert builtin[-1] == f"{bills['builtin'] / bills['plain'] - 1:+.0%}"
    assert [row[-1] for row in rows if row[0] == "labels"] == ["unfinished"]


@pytest.mark.parametrize("piece", ["a line\n", '"value", ', "x"])
def test_pages_hold_the_whole_text(piece):
    text = piece * 60_000
    pages = pages_of(text)
    assert "".join(pages) == text
    assert max(map(len, pages)) <= PAGE
