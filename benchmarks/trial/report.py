"""The figures of finished runs. Bills are in input tokens at the plain price of the agent's model."""

import json
from collections import defaultdict
from statistics import mean
from typing import NamedTuple

from benchmarks.bill import OUTPUT_PRICE, Bill, blocks_in
from benchmarks.corpus import print_header, print_row, tokens
from benchmarks.trial.run import ARMS, EXPAND, Run
from benchmarks.trial.task import Record
from benchmarks.trial.tasks import TASKS

COLUMNS = "Turns", "Expansions", "Reruns", "Input", "Output", "Filter model", "Bill"


class Assumptions(NamedTuple):
    model: str  # sets the price of a cache read
    system_tokens: int  # the system prompt that a real application would have
    filter_price: float  # of the model that writes filters, as a multiple of the agent's


class Figures(NamedTuple):
    turns: float
    expansions: float
    reruns: float
    input: float
    output: float
    filter_model: float
    bill: float

    def cells(self) -> list[str]:
        return [f"{count:.3g}" for count in self[:3]] + [f"{cost:,.0f}" for cost in self[3:]]


def figures_of(run: Run, assumptions: Assumptions) -> Figures:
    definitions = tokens(json.dumps(run.requests[0]["tools"]))
    bill = Bill(assumptions.model, assumptions.system_tokens + definitions)
    for request in run.requests:
        bill.charge(blocks_in(request))

    written = tokens(run.answer or "")
    for call in run.calls:
        written += tokens(f"{call['said']} {call['tool']} {json.dumps(call['arguments'], ensure_ascii=False)}")
    output = OUTPUT_PRICE * written

    filter_tokens = sum(call["prompt_tokens"] + OUTPUT_PRICE * call["reply_tokens"] for call in run.model_calls)
    filter_model = assumptions.filter_price * filter_tokens

    fetches = [_fetched_by(call) for call in run.calls if not _is_expansion(call)]
    return Figures(
        turns=len(run.requests),
        expansions=len(run.calls) - len(fetches),
        reruns=len(fetches) - len(set(fetches)),
        input=bill.total,
        output=output,
        filter_model=filter_model,
        bill=bill.total + output + filter_model,
    )


def print_report(runs: list[Run], assumptions: Assumptions) -> None:
    runs = sorted(runs, key=lambda run: (TASKS[run.task].kind, run.task, ARMS.index(run.arm)))
    groups = defaultdict(list)
    print_header("Each run", "Task", "Arm", "Run", *COLUMNS, "Outcome")
    for run in runs:
        figures = figures_of(run, assumptions)
        print_row(run.task, run.arm, run.folder.name, *figures.cells(), _outcome(run))
        if run.answer is not None:
            groups[TASKS[run.task].kind, run.arm].append((run, figures))

    print_header("Means of the finished runs", "Kind", "Arm", "Solved", *COLUMNS, "Bill against plain")
    for (kind, arm), group in groups.items():
        solved = sum(not run.fault for run, _ in group)
        means = Figures(*map(mean, zip(*(figures for _, figures in group), strict=True)))
        change = _change(group, groups.get((kind, "plain"), []))
        print_row(kind, arm, f"{solved} of {len(group)}", *means.cells(), change)


def _outcome(run: Run) -> str:
    outcome = "unfinished" if run.answer is None else run.fault or "solved"
    unanswered = sum(not call["is_answered"] for call in run.model_calls)
    if unanswered:
        outcome += f" (prompts that got no reply: {unanswered})"
    return outcome


def _change(group: list[tuple[Run, Figures]], plain: list[tuple[Run, Figures]]) -> str:
    """The change in the total bill, over the tasks that both arms have finished. A repeated task counts once."""
    tasks = {run.task for run, _ in group} & {run.task for run, _ in plain}
    if not tasks:
        return ""

    def total(runs: list[tuple[Run, Figures]]) -> float:
        return sum(mean(figures.bill for run, figures in runs if run.task == task) for task in tasks)

    return f"{total(group) / total(plain) - 1:+.0%}"


def _is_expansion(call: Record) -> bool:
    return call["tool"] == EXPAND["name"] or "extractor expand" in str(call["arguments"].get("command"))


def _fetched_by(call: Record) -> str:
    """The same text for two calls that fetch the same thing. A command is the same whatever it is piped to."""
    if call["tool"] == "bash":
        command = str(call["arguments"].get("command"))
        return command.partition(" | ")[0].replace("2>&1", "").strip()
    return json.dumps([call["tool"], call["arguments"]], sort_keys=True)
