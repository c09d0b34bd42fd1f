"""A weak model on the ends of logs: how many of its filters are accepted, and whether any harms a result."""

import time
from pathlib import Path

from benchmarks.corpus import Case, comparable, print_header, print_row, read_fixtures, recall, scratch_store, tokens
from benchmarks.filters.model import Model
from extractor import Reducer
from extractor.core.output import Output
from extractor.kinds.verdicts import verdict_lines

LAST = 3500  # characters of each log: over the trigger, and few enough for a model on one core
LOGS = (
    "maven-compile-error",
    "mypy",
    "pytest-green",
    "maven-test-failure",
    "make-link-error",
    "pip-build-error",
    "tsc",
    "cargo-build-error",
    "unittest",
    "cargo-test",
    "pytest-one-failure",
    "make-gcc-error",
)


def weak(model: Model, data: Path) -> None:
    cases, harmed = read_fixtures(), 0
    columns = "Recall", "Verdicts", "Tokens", "Built-in recall", "Built-in verdicts", "Built-in tokens"
    print_header("The ends of logs", "Case", "Filter", "Seconds", *columns)
    for name in LOGS:
        case = _end_of(cases[f"logs/{name}"])
        with scratch_store() as store:
            theirs = _figures(case, Reducer(store).reduce(case["text"], command=case["command"]).text)
            start = time.monotonic()
            attempt = model.reduce(f"weak-{name}", store, case["text"].encode(), command=case["command"])
            seconds = time.monotonic() - start
        ours = _figures(case, attempt.result.text.decode())
        harmed += ours[0] < theirs[0] or ours[1] < theirs[1]
        print_row(name, attempt.outcome, f"{seconds:.0f}", *(f"{figure:.4g}" for figure in ours + theirs))
    print(f"\nResults with less evidence or fewer verdict lines than the built-in writer's: {harmed} of {len(LOGS)}.")


def _end_of(case: Case) -> Case:
    """With the labels that lie in it."""
    text = case["text"][-LAST:].partition("\n")[2]
    return case | {"text": text, "evidence": [forms for forms in case["evidence"] if forms[0] in comparable(text)]}


def _figures(case: Case, result: str) -> tuple[float, int, int]:
    output, shown = Output(case["text"].encode()), comparable(result)
    verdicts = sum(comparable(output.line(index).decode()) in shown for index in verdict_lines(output))
    return recall(case, result), verdicts, tokens(result)
