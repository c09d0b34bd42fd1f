"""Cross-validate the log writer by project or, with --write, fit the weights that it ships with.

Each log is scored through reduce(), as score_logs does, with weights fitted without any log of its project.
score_logs by itself uses the shipped weights, which have seen every one of these logs.
"""

import json
import random
import sys
from collections import defaultdict
from itertools import chain
from pathlib import Path

from benchmarks import methods
from benchmarks.corpus import Case, parser_for, read_cases, scratch_store
from benchmarks.ranker.examples import TRAVIS, examples, fingerprint, made_up
from benchmarks.ranker.fit import fit
from benchmarks.score_logs import score, summarise
from extractor.core.noise import visible
from extractor.engine.arrays import Floats
from extractor.engine.network import layers


def folds(cases: list[Case], count: int, seed: int) -> list[int]:
    """The fold of each case. The two sets spell a project differently."""
    projects = [case["project"].lower().replace("@", "/") for case in cases]
    order = sorted(set(projects))
    random.Random(seed).shuffle(order)
    return [order.index(project) % count for project in projects]


def install(weights: Floats, path: str) -> None:
    """Write the weights to this file, and have the network use it."""
    Path(path).write_bytes(fingerprint() + weights.astype("<f2").tobytes())
    layers.WEIGHTS = path
    layers.shipped.cache_clear()


def without_travis(case: Case) -> Case:
    lines = visible(case["text"].encode()).decode().split("\n")
    local = [line for line in lines if not TRAVIS.match(line)]
    return dict(case, text="\n".join(local))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--write", action="store_true", help="fit to all logs and replace the shipped weights")
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="for the folds and the first weights")
    parser.add_argument("--local", action="store_true", help="score the logs without the lines that Travis adds")
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="list the N logs that lost the most")
    options = parser.parse_args()
    cases = read_cases(options.data, "logs")
    prepared = [examples(case) for case in cases]
    extra = made_up()
    if options.write:
        weights = fit([*chain(*prepared), *extra], options.seed)
        install(weights, layers.WEIGHTS)
        return
    fold_of = folds(cases, options.folds, options.seed)
    rows = defaultdict(list)
    for fold in range(options.folds):
        others = []
        held_out = []
        for case, group, at in zip(cases, prepared, fold_of, strict=True):
            if at != fold:
                others += group
            elif options.local:
                held_out.append(without_travis(case))
            else:
                held_out.append(case)
        weights = fit(others + extra, options.seed)
        with scratch_store() as folder:
            install(weights, str(folder / "weights.bin"))
            for case in held_out:
                for budget in 500, 1000, 2000, None:
                    rows[budget].append(score(case, methods.extractor(budget)))
    for budget, scored in rows.items():
        for row in sorted(scored, key=lambda row: row["recall"])[: options.worst]:
            print(f"{row['recall']:.2f} {row['id']} lines {row['lines'][:1] + row['lines'][-1:]}", file=sys.stderr)
        print(json.dumps({"method": "extractor, cross-validated", "budget": budget, **summarise(scored)}))


if __name__ == "__main__":
    main()
