"""Score request reducers on recorded agent conversations. Prints a line of JSON for each method.

output_saved   tool-output tokens removed, each output counted once, when first sent
bill_saved     the whole input bill, system prompt and tools included, under Anthropic's cache rules
net_saved      the same, less one more turn for each reply that needed text which was no longer visible
needed_kept    of the names and source lines that the agent used next and could only have got from
               a tool output, the share still visible in the reduced request
verdicts_kept  of each new output's last test summary and last exception, the share kept in that output
rewrites       requests in which an earlier block changed

To compare an option of the gateway with its default:

  --client uncached  --method extractor cache      an application that sets no breakpoints
  --client injecting --method extractor repeats    one that adds nearly the same 30 KB to every turn (made up)
  --client thinking  --method extractor prune      signed thinking on every turn, with context editing on
  --method prune_to_limit summarize                at 30,000 tokens; --summarizer writes the summaries, or else
                                                   a stand-in whose summary is 800 words that say nothing
"""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from benchmarks.bill import DEFAULT_MODEL, READ_PRICES, Body, blocks_in
from benchmarks.corpus import chosen_cases, scorer_parser, scratch_store
from benchmarks.loopback import serving
from benchmarks.replay import ChangeRequest, replay_all, summarise

LIMIT = 30_000  # tokens; low enough to act on these conversations
FACTS = [f"Account {n}: plan {n * 7 % 5}, seats {n * 13 % 97}, renewal in month {n % 12 + 1}\n" for n in range(600)]


def uncached(body: Body) -> Body:
    for block in blocks_in(body):
        block.pop("cache_control", None)
    return body


def injecting(body: Body) -> Body:
    for number, message in enumerate(body["messages"][::2]):
        at = number * 37 % len(FACTS)
        context = "".join([f"State at turn {number}\n", *FACTS[:at], f"Account {at}: suspended\n", *FACTS[at + 1 :]])
        added = {"type": "text", "text": context}
        if "cache_control" in message["content"][-1]:
            added["cache_control"] = message["content"][-1].pop("cache_control")
        message["content"].append(added)
    return body


def thinking(body: Body) -> Body:
    for message in body["messages"][1::2]:
        message["content"].insert(0, {"type": "thinking", "thinking": "", "signature": "c2ln"})
    edits = [{"type": "clear_thinking_20251015", "keep": "all"}]
    return body | {"model": "claude-opus-5-6", "context_management": {"edits": edits}}


def _each_output(change: Callable[[str, int], str]) -> ChangeRequest:
    def reduce(body: Body) -> Body:
        for age, block in enumerate(block for block in reversed(blocks_in(body)) if "tool_use_id" in block):
            block["content"] = change(block["content"], age)
        return body

    return reduce


def extractor(**options: Any) -> ChangeRequest:
    from extractor import reduce_request

    return partial(reduce_request, **options)


def head_and_tail() -> ChangeRequest:
    """Keep 3,000 characters from each end, as agents' own truncation does."""
    return _each_output(lambda text, _: text if len(text) < 6100 else f"{text[:3000]}\n[cut]\n{text[-3000:]}")


def mask_old() -> ChangeRequest:
    """Hide all but the three newest outputs."""
    return _each_output(lambda text, age: text if age < 3 or len(text) < 400 else f"[masked] {text[:96]}")


def cliff() -> ChangeRequest:
    from cliffcompaction.config import Config
    from cliffcompaction.dialects import detect
    from cliffcompaction.engine import Engine

    engine = Engine(Config(threshold_tokens=LIMIT))
    return lambda body: engine.prepare(body, detect("/v1/messages")).outgoing_body()


def headroom() -> ChangeRequest:
    from headroom import compress

    return lambda body: (
        body | {"messages": compress(body["messages"], body["model"], kompress_model="disabled").messages}
    )


CLIENTS: dict[str, ChangeRequest] = {"usual": dict, **{f.__name__: f for f in (uncached, injecting, thinking)}}
METHODS: dict[str, Callable[[], ChangeRequest]] = {
    "prune": partial(extractor, history="prune"),
    "prune_to_limit": partial(extractor, history="prune", context_limit=LIMIT),
    "summarize": partial(extractor, history="summarize", context_limit=LIMIT),
    "cache": partial(extractor, cache=True),
    "repeats": partial(extractor, repeats="all"),
    "nothing": lambda: dict,
    **{f.__name__: f for f in (extractor, head_and_tail, mask_old, cliff, headroom)},
}


def _stand_in(stack: ExitStack) -> str:
    """Starts a model that always gives the same empty summary, and returns its name."""
    stack.enter_context(serving(lambda _: "nothing " * 800))
    return "anthropic:claude-haiku-4-5"


def main() -> None:
    parser = scorer_parser(__doc__, "conversations")
    parser.add_argument("--method", nargs="+", default=["extractor", "prune"], choices=METHODS)
    parser.add_argument("--client", default="usual", choices=CLIENTS)
    parser.add_argument("--model", default=DEFAULT_MODEL, choices=READ_PRICES, help="sets the price of a cache read")
    parser.add_argument("--summarizer", metavar="PROVIDER:NAME", help="the model for the method summarize")
    parser.add_argument("--set", nargs="+", metavar="NAME", help="replay these sets only")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="replay every Nth conversation only")
    parser.add_argument("--start", type=int, default=0, metavar="N", help="skip the first N conversations")
    options = parser.parse_args()
    cases = chosen_cases(options)[options.start :: options.every]
    cases = [case for case in cases if not options.set or case["set"] in options.set]
    for name in options.method:
        with scratch_store(), ExitStack() as stack:
            if name == "summarize":
                os.environ["EXTRACTOR_MODEL"] = options.summarizer or _stand_in(stack)
                stack.callback(os.environ.pop, "EXTRACTOR_MODEL")
            sets = replay_all(cases, METHODS[name](), CLIENTS[options.client], options.model)
        print(json.dumps({"method": name, **{key: summarise(totals) for key, totals in sets.items()}}), flush=True)


if __name__ == "__main__":
    main()
