"""Replay a recorded conversation, request by request, through a request reducer, and add up what it saves and loses.

Requests are Anthropic Messages. A replay cannot show how the agent would have reacted to a cut. It counts the text that
the agent went on to quote, and whether that text was still visible.
"""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from benchmarks.bill import BREAKPOINT, DEFAULT_MODEL, WRITE_PRICE, Bill, blocks_in, count, text_of
from benchmarks.bill import Body as Body
from benchmarks.corpus import Case, comparable

Message = dict[str, Any]
ChangeRequest = Callable[[Body], Body]
Totals = defaultdict[str, float]

TOOLS = [{"name": "Bash", "input_schema": {"type": "object"}}]  # the agent's way to get cut text back
ASKING = 500  # the cost of a call that gets cut text back, in input tokens
FETCHED = 1000  # tokens in the result of that call
NAME = re.compile(r"[A-Za-z_]\w{5,}")
NOT_PROSE = re.compile(r"_|\d|[a-z][A-Z]")
VERDICTS = (
    re.compile(r"^(?:=+ .*\d+ (?:passed|failed|errors?)\b.*|FAILED \(.*|OK(?: \(.*)?)$", re.M),
    re.compile(r"^(?:E +)?[\w.]+(?:Error|Exception): .{0,120}", re.M),
)
_searchable = cache(comparable)


class Turn(NamedTuple):
    before: list[tuple[str, list[Body]]]  # the role and the blocks of each message in the request, the system's first
    new: list[Body]  # the tool messages that the model has not answered yet
    needed: list[str]  # what its reply quotes and could only have got from an output


def turns_of(messages: list[Body]) -> Iterator[Turn]:
    """One turn for each reply of the model in a recording, which is in Chat Completions form."""
    before: list[tuple[str, list[Body]]] = [("system", [{"type": "text", "text": "."}])]
    new: list[Body] = []
    said = ""
    outputs = ""
    for message in messages:
        role = message["role"]
        calls = message.get("tool_calls", [])
        arguments = "\n".join(str(value) for call in calls for value in _input_of(call).values())
        if role == "assistant" and len(before) > 1:
            needed = [text for text in _references(arguments) if text not in said and text in outputs]
            yield Turn(before, new, needed)
            new = []
        if role == "tool":
            new.append(message)
            outputs += "\0" + comparable(message["content"])
        else:
            said += "\0" + comparable((message.get("content") or "") + arguments)
        before = _with_message(before, message)


def request(turn: Turn, model: str = DEFAULT_MODEL) -> Body:
    """The turn's request as Claude Code sends it: with a breakpoint after the system prompt and on the last block."""
    messages: list[Message] = [{"role": role, "content": list(map(dict, blocks))} for role, blocks in turn.before]
    system = messages.pop(0)["content"]
    system[-1] |= BREAKPOINT
    messages[-1]["content"][-1] |= BREAKPOINT
    return {"model": model, "max_tokens": 1024, "tools": TOOLS, "system": system, "messages": messages}


def replay(case: Case, reduce: ChangeRequest, client: ChangeRequest, model: str, totals: Totals) -> None:
    """Adds one conversation to `totals`. `client` changes each request before the reducer sees it."""
    turns = list(turns_of(case["messages"]))
    raw_bill = Bill(model, case["fixed"])
    sent_bill = Bill(model, case["fixed"])
    previous: list[str] = []
    for number, turn in enumerate(turns, 1):
        body = client(request(turn, model))
        raw_bill.charge(blocks_in(body))
        started = time.process_time()
        body = reduce(body)
        totals["seconds"] += time.process_time() - started

        blocks = _as_the_model_sees(body)
        size = sent_bill.charge(blocks)
        sent = list(map(text_of, blocks))
        visible = "\0".join(map(_searchable, sent)) if turn.needed else ""
        kept = sum(text in visible for text in turn.needed)
        if kept < len(turn.needed):
            later_reads = sent_bill.read_price * (len(turns) - number)
            totals["bill_misses"] += sent_bill.read_price * size + ASKING + FETCHED * (WRITE_PRICE + later_reads)
        _add(totals, requests=1, needed=len(turn.needed), needed_kept=kept)
        if sent[: len(previous)] != previous:
            totals["rewrites"] += 1

        results = {block.get("tool_use_id"): text for block, text in zip(blocks, sent, strict=True)}
        for message in turn.new:
            _add_output(totals, message["content"], results.get(message["tool_call_id"], ""))
        previous = sent
    _add(totals, bill_raw=raw_bill.total, bill_sent=sent_bill.total)


def replay_all(
    conversations: list[Case], reduce: ChangeRequest, client: ChangeRequest = dict, model: str = DEFAULT_MODEL
) -> dict[str, Totals]:
    """The totals of each set of conversations."""
    sets: dict[str, Totals] = {}
    for case in conversations:
        replay(case, reduce, client, model, sets.setdefault(case["set"], defaultdict(float)))
    return sets


def summarise(totals: Totals) -> dict[str, float]:
    def kept(what: str) -> float:
        return round(totals[f"{what}_kept"] / totals[what], 3) if totals[what] else 1

    return {
        "requests": int(totals["requests"]),
        "output_saved": round(1 - totals["output_sent"] / totals["output_raw"], 3),
        "bill_saved": round(1 - totals["bill_sent"] / totals["bill_raw"], 3),
        "net_saved": round(1 - (totals["bill_sent"] + totals["bill_misses"]) / totals["bill_raw"], 3),
        "needed_kept": kept("needed"),
        "verdicts_kept": kept("verdicts"),
        "rewrites": int(totals["rewrites"]),
        "ms_per_request": round(1000 * totals["seconds"] / totals["requests"], 2),
    }


def _with_message(before: list[tuple[str, list[Body]]], message: Body) -> list[tuple[str, list[Body]]]:
    """A new list with the message at its end, joined to the last one if both have the same role."""
    is_system_prompt = message["role"] == "system" and len(before) == 1
    role = message["role"] if is_system_prompt or message["role"] == "assistant" else "user"
    last_role, last_blocks = before[-1]
    if role == last_role:
        return [*before[:-1], (role, last_blocks + _blocks_of(message))]
    return [*before, (role, _blocks_of(message))]


def _as_the_model_sees(body: Body) -> list[Body]:
    """The request's blocks, after the provider has cleared the results that the request asks it to."""
    blocks = blocks_in(body)
    results = [at for at, block in enumerate(blocks) if "tool_use_id" in block]
    for edit in body.get("context_management", {}).get("edits", []):
        if "trigger" in edit:
            for at in results[: -edit["keep"]["value"]]:
                blocks[at] = blocks[at] | {"content": "[This tool result was cleared to save context]"}
    return blocks


def _add(totals: Totals, **amounts: float) -> None:
    for name, amount in amounts.items():
        totals[name] += amount


def _add_output(totals: Totals, raw: str, sent: str) -> None:
    _add(totals, output_raw=count(raw), output_sent=count(sent))
    for verdict in _verdicts(raw):
        _add(totals, verdicts=1, verdicts_kept=verdict in _searchable(sent))


@cache
def _verdicts(output: str) -> list[str]:
    return [comparable(verdict) for pattern in VERDICTS for verdict in pattern.findall(output)[-1:]]


def _blocks_of(message: Body) -> list[Body]:
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}]
    calls = [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": _input_of(call)}
        for call in message.get("tool_calls", [])
    ]
    if calls and not message["content"]:
        return calls
    return [{"type": "text", "text": message["content"] or "."}, *calls]


def _input_of(call: Body) -> Body:
    try:
        return dict(json.loads(call["function"]["arguments"]))
    except (ValueError, TypeError):
        return {"input": call["function"]["arguments"]}


def _references(text: str) -> set[str]:
    """The identifiers and long lines in a call's arguments, which the agent may have copied from an output."""
    names = {name for name in NAME.findall(text) if NOT_PROSE.search(name)}
    return names | {line for line in map(comparable, text.split("\n")) if len(line) >= 20}
