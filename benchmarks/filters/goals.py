"""Goals that need computation: the recall and precision of each filter's lines, beside the built-in writer's."""

from statistics import mean

from benchmarks.corpus import print_header, print_row, scratch_store
from benchmarks.filters.model import Model
from benchmarks.goals import GOALS
from extractor import Reducer


def goals(model: Model) -> None:
    columns = "Recall", "Precision", "Built-in recall", "Built-in precision"
    print_header("Goals that need computation", "Case", "Filter", *columns)
    rows = []
    for goal in GOALS:
        with scratch_store() as store:
            builtin = Reducer(store, "").reduce(goal.output, goal.text, goal.command)
            attempt = model.reduce(f"goal-{goal.name}", store, goal.output, goal.text, goal.command)
        rows.append([*goal.score(attempt.result.spans), *goal.score(builtin.spans)])
        print_row(goal.name, attempt.outcome, *(f"{figure:.2f}" for figure in rows[-1]))
    print_row("Mean", "", *(f"{mean(column):.2f}" for column in zip(*rows, strict=True)))
