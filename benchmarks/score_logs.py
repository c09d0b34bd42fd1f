"""Score methods on labelled CI logs: how much of the failure survives, in how many tokens.

Prints a line of JSON for each method at each budget, and one for its defaults if it needs no budget.
"""

import json
import sys
import time
from collections import defaultdict
from statistics import mean

from benchmarks import methods
from benchmarks.corpus import Case, chosen_cases, recall, scorer_parser, scratch_store, tokens


def score(case: Case, shrink: methods.Shrink) -> Case:
    started = time.perf_counter()
    result = shrink(case["text"])
    seconds = time.perf_counter() - started
    return dict(case, recall=recall(case, result), tokens=tokens(result), seconds=seconds)


def summarise(rows: list[Case]) -> dict[str, dict[str, float]]:
    sets = defaultdict(list)
    for row in rows:
        sets[row["set"]].append(row)
    return {
        name: {
            "logs": len(group),
            "recall": round(mean(row["recall"] for row in group), 3),
            "failure_shown": round(mean(row["recall"] > 0 for row in group), 3),
            "all_shown": round(mean(row["recall"] == 1 for row in group), 3),
            "mean_tokens": round(mean(row["tokens"] for row in group)),
            "max_tokens": max(row["tokens"] for row in group),
            "mb_per_s": round(sum(len(row["text"]) for row in group) / 1e6 / sum(row["seconds"] for row in group), 1),
        }
        for name, group in sets.items()
    }


def main() -> None:
    parser = scorer_parser(__doc__, "logs")
    parser.add_argument("--method", nargs="+", default=["extractor"], choices=[*methods.NAMES, "all"])
    parser.add_argument("--budget", nargs="*", type=int, default=[500, 1000, 2000], help="default: 500 1000 2000")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score every Nth log only")
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="list the N logs that lost the most")
    options = parser.parse_args()
    cases = chosen_cases(options)[:: options.every]
    for name in methods.NAMES if "all" in options.method else options.method:
        for budget, make in methods.variants(name, options.budget).items():
            with scratch_store():
                shrink = make()
                rows = [score(case, shrink) for case in cases]
            for row in sorted(rows, key=lambda row: row["recall"])[: options.worst]:
                print(f"{row['recall']:.2f} {row['id']} lines {row['lines'][:1] + row['lines'][-1:]}", file=sys.stderr)
            print(json.dumps({"method": name, "budget": budget, **summarise(rows)}), flush=True)


if __name__ == "__main__":
    main()
