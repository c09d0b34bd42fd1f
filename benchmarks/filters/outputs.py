"""The two sets of single outputs. Each prints a table with a row for each filter, the built-in writer beside it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.corpus import (
    Case,
    print_header,
    print_row,
    read_cases,
    recall,
    scratch_store,
    tokens,
)
from benchmarks.filters.model import Model
from benchmarks.goals import GOALS
from extractor import Reducer

Row = tuple[str, str, Sequence[float]]  # the case, what became of its filter, and the figures

PROJECTS = 15
BESIDE = ("Recall", "Tokens", "Built-in recall", "Built-in tokens")


def goals(model: Model, data: Path) -> None:
    def rows() -> Iterable[Row]:
        for goal in GOALS:
            with scratch_store() as store:
                builtin = Reducer(store).reduce(goal.output, goal.text, goal.command)
                attempt = model.reduce(f"goal-{goal.name}", store, goal.output, goal.text, goal.command)
            yield goal.name, attempt.outcome, [*goal.score(attempt.result.spans), *goal.score(builtin.spans)]

    _table("Goals that need computation", ("Recall", "Precision", "Built-in recall", "Built-in precision"), rows())


def logchunks(model: Model, data: Path) -> None:
    def rows() -> Iterable[Row]:
        for project, (first, *others) in chosen_projects(read_cases(data, "logs")).items():
            with scratch_store() as store, scratch_store() as empty:
                attempt = model.reduce("logchunks-" + re.sub(r"\W", "-", project), store, _bytes(first))
                # With no model, a log that the stored filter does not serve falls to the built-in writer.
                library, builtin = Reducer(store), Reducer(empty)
                figures = []
                for case in others:
                    ours, theirs = library.reduce(_bytes(case)), builtin.reduce(_bytes(case))
                    figures.append([ours.writer == "library", *_kept(case, ours.text), *_kept(case, theirs.text)])
            yield project, attempt.outcome, _means(figures)

    _table("LogChunks: each project's other logs, with no further call", ("Served by the filter", *BESIDE), rows())


def chosen_projects(cases: list[Case]) -> dict[str, list[Case]]:
    """Evenly spaced in alphabetical order, each with its logs in order of id."""
    logs = sorted((case for case in cases if case["set"] == "logchunks"), key=lambda case: case["id"])
    names = sorted({case["project"] for case in logs}, key=str.casefold)
    chosen = [names[step * len(names) // PROJECTS] for step in range(PROJECTS)]
    return {name: [case for case in logs if case["project"] == name] for name in chosen}


def _bytes(case: Case) -> bytes:
    return str(case["text"]).encode(errors="replace")


def _kept(case: Case, result: bytes) -> tuple[float, int]:
    text = result.decode(errors="replace")
    return recall(case, text), tokens(text)


def _means(rows: Iterable[Sequence[float]]) -> list[float]:
    return [mean(column) for column in zip(*rows, strict=True)]


def _table(title: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    def show(name: str, outcome: str, figures: Sequence[float]) -> None:
        print_row(name, outcome, *(f"{figure:.3f}" if figure <= 1 else f"{figure:,.0f}" for figure in figures))

    print_header(title, "Case", "Filter", *columns)
    seen = []
    for name, outcome, figures in rows:
        show(name, outcome, figures)
        seen.append(figures)
    show("**Mean**", "", _means(seen))
