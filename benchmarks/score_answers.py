"""Score methods on everyday outputs: can the reader take the next step without asking again?

answered  the share of cases that show every need, in at most 25,000 tokens
kept      the mean share of an output's tokens that was returned
cost      mean tokens of the result, plus, if a case is not answered, another turn (1,500) and a second reading
          of the output (at most 8,000)
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from benchmarks import methods
from benchmarks.corpus import Case, missing, parser_for, read_cases, scratch_store, tokens

ANOTHER_TURN, SECOND_READING, MOST_ACCEPTED = 1500, 8000, 25_000
AGENTS_LIMIT = 30_000  # characters


def extractor(case: Case) -> str:
    from extractor import reduce

    goal = case["question"] if case["needs_question"] else None
    return str(reduce(case["text"], goal, case["command"]).text)


def builtin(case: Case) -> str:
    """With the shipped filters off."""
    from extractor import Reducer
    from extractor.filters import shipped

    store = Reducer().store
    for name in shipped.index():
        shipped.set_disabled(store, name, True)
    return extractor(case)


def _conversation(case: Case) -> list[Case]:
    is_mcp = case["command"].startswith("mcp__") and " " not in case["command"]
    name, arguments = (case["command"], {}) if is_mcp else ("Bash", {"command": case["command"]})
    return [
        {"role": "user", "content": case["question"]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": case["id"], "name": name, "input": arguments}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": case["id"], "content": case["text"]}]},
    ]


def gateway(case: Case) -> str:
    from extractor import reduce_request

    return str(reduce_request({"messages": _conversation(case)})["messages"][-1]["content"][0]["content"])


def nothing(case: Case) -> str:
    return str(case["text"])


def truncation(case: Case) -> str:
    """Both ends, as an agent keeps by itself."""
    text, half = str(case["text"]), AGENTS_LIMIT // 2
    return f"{text[:half]}\n[cut]\n{text[-half:]}" if len(text) > AGENTS_LIMIT else text


def headroom(case: Case) -> str:
    from headroom import compress

    done = compress(_conversation(case), model="claude-sonnet-4-6", protect_recent=0, kompress_model="disabled")
    return str(done.messages[-1]["content"][0]["content"])


def tooltrim(case: Case) -> str:
    from tooltrim import ToolCompressor

    return str(ToolCompressor(max_tokens=2000).compress(case["text"], query=case["question"]).text)


def leancontext(case: Case) -> str:
    return methods.leancontext()(case["text"])


METHODS = {f.__name__: f for f in (extractor, builtin, gateway, nothing, truncation, headroom, tooltrim, leancontext)}


def score(case: Case, method: Callable[[Case], str]) -> Case:
    result = method(case)
    before, after, lost = tokens(case["text"]), tokens(result), missing(case, result)
    answered = not lost and after <= MOST_ACCEPTED
    cost = min(after, MOST_ACCEPTED) + (not answered) * (ANOTHER_TURN + min(before, SECOND_READING))
    return {"answered": answered, "kept": after / before, "cost": cost, "row": f"{before} -> {after} {lost[:2] or ''}"}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--method", nargs="+", default=["extractor"], choices=[*METHODS, "all"])
    parser.add_argument("--unseen", action="store_true", help="score fixtures/unseen.jsonl.xz instead")
    parser.add_argument("--list", action="store_true", help="list every case on standard error")
    options = parser.parse_args()
    folder, name = (Path(__file__).parents[1] / "fixtures", "unseen") if options.unseen else (options.data, "answers")
    for method in METHODS if "all" in options.method else options.method:
        families = defaultdict(list)
        with scratch_store():
            for case in read_cases(folder, name):
                row = score(case, METHODS[method])
                for family in "all", case["family"]:
                    families[family].append(row)
                if options.list:
                    print(case["id"], row["row"], file=sys.stderr)
        means = {
            family: {column: round(mean(row[column] for row in rows), 3) for column in ("answered", "kept", "cost")}
            for family, rows in families.items()
        }
        print(json.dumps({"method": method, **means}), flush=True)


if __name__ == "__main__":
    main()
