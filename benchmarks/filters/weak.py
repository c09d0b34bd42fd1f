"""A weak model on real outputs: how many of its filters are accepted, and whether any harms a result unannounced."""

import time

from benchmarks.corpus import print_header, print_row, read_fixtures, recall, scratch_store, tokens
from benchmarks.filters.model import Model
from extractor import Reducer

GOAL = "What went wrong, and where?"
BUDGET = 400  # tokens: so few that the built-in writer has to select, and the model is asked
LOGS = (
    "maven-compile-error",
    "mypy",
    "maven-test-failure",
    "make-link-error",
    "pip-build-error",
    "tsc",
    "cargo-build-error",
    "unittest",
    "cargo-test",
    "pytest-many-failures",
    "make-gcc-error",
)


def weak(model: Model) -> None:
    cases = read_fixtures()
    columns = "Seconds", "Recall", "Tokens", "Built-in recall", "Built-in tokens"
    print_header("Failed runs", "Case", "Filter", *columns)
    worse = []
    for name in LOGS:
        case = cases[f"logs/{name}"]
        with scratch_store() as store:
            theirs = Reducer(store, "").reduce(case["text"], GOAL, case["command"], BUDGET).text
            start = time.monotonic()
            attempt = model.reduce(f"weak-{name}", store, case["text"].encode(), GOAL, case["command"], BUDGET)
            seconds = time.monotonic() - start
        ours = attempt.result.text.decode()
        if recall(case, ours) < recall(case, theirs):
            worse.append(attempt)
        figures = seconds, recall(case, ours), tokens(ours), recall(case, theirs), tokens(theirs)
        print_row(name, attempt.outcome, *(f"{figure:.4g}" for figure in figures))
    silent = [attempt for attempt in worse if b"model" not in attempt.result.text.rstrip().rpartition(b"\n")[2]]
    print(f"\nResults with less evidence than the built-in writer's: {len(worse)} of {len(LOGS)}.")
    print(f"Of those, with no word in the closing marker that a model chose: {len(silent)}.")
