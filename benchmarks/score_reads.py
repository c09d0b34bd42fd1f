"""Score goal-directed reduction: given a bug report and a file read, keep the lines that the fix touched.

Each method gets a quarter of the file's tokens. Prints a line of JSON for each.
"""

import json
import math
import re
from collections import Counter
from functools import cache
from statistics import mean
from typing import Any

from benchmarks.corpus import Case, chosen_cases, comparable, recall, scorer_parser, scratch_store, that_fit, tokens

STEPS, RATE, RIDGE = 1000, 0.5, 0.02  # of the gradient ascent that fits the weights


def extractor(case: Case, budget: int) -> str:
    from extractor import reduce

    return str(reduce(case["text"], goal=case["goal"], command=case["command"], budget=budget).text)


def nothing(case: Case, budget: int) -> str:
    return str(case["text"])


def head(case: Case, budget: int) -> str:
    return "\n".join(that_fit(case["text"].split("\n"), budget))


def bm25(case: Case, budget: int) -> str:
    """The best ten-line windows."""
    lines = case["text"].split("\n")
    windows = ["\n".join(lines[i : i + 10]) for i in range(0, len(lines), 10)]
    words = {window: Counter(re.findall(r"\w+", window.lower())) for window in windows}
    spread = Counter(word for counts in words.values() for word in counts)
    rarity = {word: math.log(1 + (len(words) - count + 0.5) / (count + 0.5)) for word, count in spread.items()}
    average = mean(counts.total() for counts in words.values())
    asked = set(re.findall(r"\w+", case["goal"].lower()))

    def weight(window: str) -> float:
        counts = words[window]
        damping = 1.5 * (0.25 + 0.75 * counts.total() / average)
        return sum(rarity[word] * counts[word] / (counts[word] + damping) for word in sorted(asked & counts.keys()))

    return "\n".join(that_fit(sorted(windows, key=weight, reverse=True), budget))


def tooltrim(case: Case, budget: int) -> str:
    """The one peer that takes both a goal and a budget."""
    from tooltrim import ToolCompressor

    return str(ToolCompressor(max_tokens=budget).compress(case["text"], query=case["goal"]).text)


METHODS = {method.__name__: method for method in (extractor, nothing, head, bm25, tooltrim)}


def score(cases: list[Case], name: str) -> dict[str, float]:
    recalls, shares = [], []
    with scratch_store():
        for case in cases:
            size = tokens(case["text"])
            result = METHODS[name](case, size // 4)
            recalls.append(recall(case, result))
            shares.append(tokens(result) / size)
    return {"cases": len(cases), "recall": round(mean(recalls), 3), "tokens_kept": round(mean(shares), 3)}


def fit(cases: list[Case]) -> Any:
    """The weights under which the touched lines are likeliest among each file's lines."""
    import numpy as np

    files = [_rows(case["text"], case["goal"], json.dumps(case["evidence"])) for case in cases]
    weights = np.zeros(files[0][0].shape[1])
    for _ in range(STEPS):
        slope = -RIDGE * weights
        for features, touched in files:
            odds = np.exp(features @ weights)
            slope += (touched - odds / odds.sum()) @ features / len(files)
        weights += RATE * slope
    return weights.round(2)


@cache
def _rows(text: str, goal: str, evidence: str) -> tuple[Any, Any]:
    """The features of a file's lines, and how the touched ones share a weight of 1."""
    import numpy as np

    from extractor.core.options import Options
    from extractor.core.output import Output
    from extractor.engine import passages
    from extractor.engine.goal import Matches
    from extractor.engine.readers.document import Source

    records = Source(Output(text.encode()))
    matches = Matches(records, Options(goal))
    features = passages.features(records, matches.weights, matches.nodes)
    forms = {form for choices in json.loads(evidence) for form in choices}
    lines = [comparable(records.own_text(node).decode()) for node in range(len(records))]
    touched = np.array([line in forms or line.lstrip("0123456789") in forms for line in lines])
    filled = ~records.is_blank
    return features[filled], touched[filled] / max(1, touched.sum())


def cross_validate(cases: list[Case]) -> dict[str, float]:
    """Each project's cases, scored with weights that were fitted to the other projects'."""
    from extractor.engine import passages

    total, shipped = 0.0, passages.WEIGHTS
    for project in sorted({case["id"].partition("__")[0] for case in cases}):
        held = [case for case in cases if case["id"].startswith(project + "__")]
        passages.WEIGHTS = fit([case for case in cases if case not in held])
        total += score(held, "extractor")["recall"] * len(held)
    passages.WEIGHTS = shipped
    return {"cases": len(cases), "recall": round(total / len(cases), 3)}


def main() -> None:
    parser = scorer_parser(__doc__, "reads")
    parser.add_argument("--method", nargs="+", default=["extractor"], choices=[*METHODS, "all"])
    parser.add_argument("--without", metavar="PREFIX", help="leave out the cases whose id starts so")
    parser.add_argument("--fit", action="store_true", help="print weights for extractor/engine/passages.py")
    parser.add_argument("--cross-validate", action="store_true", help="score each project with the others' weights")
    options = parser.parse_args()
    cases = [case for case in chosen_cases(options) if not case["id"].startswith(options.without or ())]
    if options.fit:
        print(json.dumps({"weights": fit(cases).tolist()}))
    if options.cross_validate:
        print(json.dumps({"method": "extractor, cross-validated", "reads": cross_validate(cases)}))
    for name in METHODS if "all" in options.method else options.method:
        print(json.dumps({"method": name, "reads": score(cases, name)}), flush=True)


if __name__ == "__main__":
    main()
