"""Score methods on labelled tool outputs: can the reader take the next step without asking again?

answered  the share of cases that show every need, in at most 25,000 tokens
kept      the mean share of an output's tokens that was returned
cost      mean tokens for a case, which is the sum of:
          - the result, counted as 25,000 at most;
          - if the case is not answered, another turn (1,500) and a second reading of the output (8,000 at most);
          - for each model call, its prompt and five times its reply, divided by 2.5. A token in a conversation is
            paid for about 2.5 times, and a token of a model call only once.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from statistics import mean

from benchmarks import methods
from benchmarks.bill import DEFAULT_MODEL, OUTPUT_PRICE, Body
from benchmarks.corpus import FIXTURES, Case, chosen_cases, missing, scorer_parser, scratch_store, tokens
from benchmarks.replies import ModelCall, recorded_model

ANOTHER_TURN = 1500
SECOND_READING = 8000
MOST_ACCEPTED = 25_000  # tokens; agents refuse a longer result
TIMES_PAID = 2.5
AGENTS_LIMIT = 30_000  # characters


def extractor(case: Case) -> str:
    from extractor import reduce

    goal = case["question"] if case["needs_question"] else None
    return str(reduce(case["text"], goal, case["command"]).text)


def builtin(case: Case) -> str:
    """The result of `extractor` with the shipped filters turned off."""
    from extractor import Reducer
    from extractor.filters import shipped

    store = Reducer().store
    for name in shipped.index():
        shipped.set_disabled(store, name, True)
    return extractor(case)


def request_of(case: Case) -> Body:
    """A request in which the agent has just made the case's call and got its output."""
    tools = [{"name": "Bash", "input_schema": {"type": "object"}}]
    call = {"type": "tool_use", "id": case["id"], "name": "Bash", "input": {"command": case["command"]}}
    if re.fullmatch(r"mcp__\S+", case["command"]):
        call.update(name=case["command"], input=case.get("arguments", {}))
        tools.append({"name": case["command"], "input_schema": {"type": "object"}})
    reply = [call]
    if case.get("said"):
        reply.insert(0, {"type": "text", "text": case["said"]})
    messages = [
        {"role": "user", "content": case["question"]},
        {"role": "assistant", "content": reply},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": case["id"], "content": case["text"]}]},
    ]
    return {"model": DEFAULT_MODEL, "tools": tools, "messages": messages}


def gateway(case: Case) -> str:
    from extractor import reduce_request

    return str(reduce_request(request_of(case))["messages"][-1]["content"][0]["content"])


def nothing(case: Case) -> str:
    return str(case["text"])


def truncation(case: Case) -> str:
    """Both ends of a long output, as an agent keeps by itself."""
    text = str(case["text"])
    if len(text) <= AGENTS_LIMIT:
        return text
    half = AGENTS_LIMIT // 2
    return f"{text[:half]}\n[cut]\n{text[-half:]}"


def headroom(case: Case) -> str:
    from headroom import compress

    done = compress(request_of(case)["messages"], model=DEFAULT_MODEL, protect_recent=0, kompress_model="disabled")
    return str(done.messages[-1]["content"][0]["content"])


def tooltrim(case: Case) -> str:
    from tooltrim import ToolCompressor

    return str(ToolCompressor(max_tokens=2000).compress(case["text"], query=case["question"]).text)


def leancontext(case: Case) -> str:
    return methods.leancontext()(case["text"])


METHODS = {f.__name__: f for f in (extractor, builtin, gateway, nothing, truncation, headroom, tooltrim, leancontext)}


def score(case: Case, method: Callable[[Case], str], calls: list[ModelCall]) -> Case:
    """The case's figures. `calls` is the list that the recorded model adds to, if there is one."""
    earlier = len(calls)
    result = method(case)
    before = tokens(case["text"])
    after = tokens(result)
    lost = missing(case, result)
    answered = not lost and after <= MOST_ACCEPTED

    cost: float = min(after, MOST_ACCEPTED)
    if not answered:
        cost += ANOTHER_TURN + min(before, SECOND_READING)
    for call in calls[earlier:]:
        cost += (call.prompt_tokens + OUTPUT_PRICE * call.reply_tokens) / TIMES_PAID

    line = f"{case['id']:36} {before:7,} -> {after:6,}"
    if lost:
        line += f"  lacks {len(lost)} of {len(case['needs'])} needs, such as {lost[0]}"
    return {"family": case["family"], "answered": answered, "kept": after / before, "cost": cost, "line": line}


def summarise(rows: list[Case]) -> dict[str, dict[str, float]]:
    """The mean figures of all cases, and of each family."""
    families = defaultdict(list, all=rows)
    for row in rows:
        families[row["family"]].append(row)
    return {
        family: {
            "cases": len(group),
            "answered": round(mean(row["answered"] for row in group), 3),
            "kept": round(mean(row["kept"] for row in group), 3),
            "cost": round(mean(row["cost"] for row in group)),
        }
        for family, group in families.items()
    }


def main() -> None:
    parser = scorer_parser(__doc__, "answers")
    unseen = str(FIXTURES / "unseen.jsonl.xz")
    parser.add_argument("--unseen", dest="corpus", action="store_const", const=unseen, help="score that fixture")
    parser.add_argument("--method", nargs="+", default=["extractor"], choices=[*METHODS, "all"])
    parser.add_argument("--replies", type=Path, metavar="FOLDER", help="name a model whose replies are files there")
    parser.add_argument("--list", action="store_true", help="list every case on standard error")
    options = parser.parse_args()
    cases = chosen_cases(options)
    for name in METHODS if "all" in options.method else options.method:
        model = recorded_model(options.replies) if options.replies else nullcontext([])
        with scratch_store(), model as calls:
            rows = [score(case, METHODS[name], calls) for case in cases]
        if options.list:
            print(*(row["line"] for row in rows), sep="\n", file=sys.stderr)
        figures = summarise(rows)
        if options.replies:
            figures["all"]["model_calls"] = len(calls)
            figures["all"]["replies_missing"] = sum(not call.is_answered for call in calls)
        print(json.dumps({"method": name, **figures}), flush=True)


if __name__ == "__main__":
    main()
