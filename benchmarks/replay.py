"""Replay a recorded conversation, request by request, through a request reducer, and add up what it saves and loses.

Requests are Anthropic Messages. The cache is the package's own model of it, with exact token counts, one for each
conversation. A replay cannot show how the agent would have reacted to a cut: the _kept figures stand in for that harm.
"""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from benchmarks.corpus import Case, comparable, tokens
from extractor.prices import MOST_BREAKPOINTS, Block, Cache, pricing

Body = dict[str, Any]
Message = dict[str, Any]
ChangeRequest = Callable[[Body], Body]
Totals = defaultdict[str, float]

BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
ASKING, FETCHED = 500, 1000  # tokens of a turn spent on getting cut text back: the call at output prices, its result
NAME = re.compile(r"[A-Za-z_]\w{5,}")
NOT_PROSE = re.compile(r"_|\d|[a-z][A-Z]")
VERDICTS = (
    re.compile(r"^(?:=+ .*\d+ (?:passed|failed|errors?)\b.*|FAILED \(.*|OK(?: \(.*)?)$", re.M),
    re.compile(r"^(?:E +)?[\w.]+(?:Error|Exception): .{0,120}", re.M),
)
_count = cache(tokens)
_searchable = cache(comparable)


class Turn(NamedTuple):
    before: list[tuple[str, list[Body]]]  # the role and the blocks of each message in the request, the system's first
    new: list[Body]  # the tool messages that the model has not answered yet
    needed: list[str]  # what its reply quotes and could only have got from an output


def turns_of(messages: list[Body]) -> Iterator[Turn]:
    before: list[tuple[str, list[Body]]] = [("system", [{"type": "text", "text": "."}])]
    new: list[Body] = []
    said = outputs = ""
    for message in messages:
        role, calls = message["role"], message.get("tool_calls", [])
        arguments = "\n".join(str(value) for call in calls for value in _input_of(call).values())
        if role == "assistant" and len(before) > 1:
            yield Turn(before, new, [text for text in _references(arguments) if text not in said and text in outputs])
            new = []
        if role == "tool":
            new.append(message)
            outputs += "\0" + comparable(message["content"])
        else:
            said += "\0" + comparable((message.get("content") or "") + arguments)
        role = role if role == "assistant" or (role == "system" and len(before) == 1) else "user"
        earlier = before[-1][1] if before[-1][0] == role else []
        before = [*before[: len(before) - bool(earlier)], (role, earlier + _blocks_of(message))]


def request(turn: Turn) -> Body:
    """As Claude Code sends it, with a breakpoint after the system prompt and one on the last block."""
    system, *messages = ({"role": role, "content": [block.copy() for block in blocks]} for role, blocks in turn.before)
    for message in system, messages[-1]:
        message["content"][-1] |= BREAKPOINT  # type: ignore[index,operator]
    return {"model": "claude-sonnet-4-6", "max_tokens": 1024, "system": system["content"], "messages": messages}


def replay(turns: list[Turn], fixed: int, client: ChangeRequest, reduce: ChangeRequest, totals: Totals) -> None:
    """`fixed` is the tokens of the system prompt and tools that the recording omits."""
    prices, raw_cache, sent_cache, previous = pricing("anthropic"), Cache(), Cache(), list[str]()
    for number, turn in enumerate(turns, 1):
        body = client(request(turn))
        totals["bill_raw"] += raw_cache.charge(_priced(blocks_in(body), fixed), prices).weighted(prices)
        started = time.process_time()
        body = reduce(body)
        totals["seconds"] += time.process_time() - started
        blocks = _as_the_model_sees(body)
        usage, sent = sent_cache.charge(_priced(blocks, fixed), prices), list(map(_text_of, blocks))
        visible = "\0".join(map(_searchable, sent)) if turn.needed else ""
        kept = sum(text in visible for text in turn.needed)
        if kept < len(turn.needed):
            fetching = FETCHED * (prices.write + prices.read * (len(turns) - number))
            totals["bill_misses"] += prices.read * sum(usage) + ASKING + fetching
        _add(totals, requests=1, bill_sent=usage.weighted(prices), needed=len(turn.needed), needed_kept=kept)
        _add(totals, rewrites=sent[: len(previous)] != previous)
        results = {block.get("tool_use_id"): text for block, text in zip(blocks, sent, strict=True)}
        for message in turn.new:
            _add_output(totals, message["content"], results.get(message["tool_call_id"], ""))
        previous = sent


def replay_all(conversations: list[Case], reduce: ChangeRequest, client: ChangeRequest = dict) -> dict[str, Totals]:
    sets: dict[str, Totals] = {}
    for case in conversations:
        totals = sets.setdefault(case["set"], defaultdict(float))
        replay(list(turns_of(case["messages"])), case["fixed"], client, reduce, totals)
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


def blocks_in(body: Body) -> list[Body]:
    contents = [body["system"], *(message["content"] for message in body["messages"])]
    return [block for content in contents for block in ([{"text": content}] if isinstance(content, str) else content)]


def _as_the_model_sees(body: Body) -> list[Body]:
    """The blocks once the provider has cleared the results that the request asks it to."""
    blocks, edits = blocks_in(body), body.get("context_management", {}).get("edits", [])
    results = [at for at, block in enumerate(blocks) if "tool_use_id" in block]
    for at in (at for edit in edits if "trigger" in edit for at in results[: -edit["keep"]["value"]]):
        blocks[at] = blocks[at] | {"content": "[This tool result was cleared to save context]"}
    return blocks


def _priced(blocks: list[Body], fixed: int) -> list[Block]:
    assert sum("cache_control" in block for block in blocks) <= MOST_BREAKPOINTS, "the provider would refuse this"
    pairs = zip(blocks, map(_text_of, blocks), strict=True)
    return [Block(0, fixed), *(Block(hash(text), _count(text), "cache_control" in block) for block, text in pairs)]


def _add(totals: Totals, **amounts: float) -> None:
    for name, amount in amounts.items():
        totals[name] += amount


def _add_output(totals: Totals, raw: str, sent: str) -> None:
    _add(totals, output_raw=_count(raw), output_sent=_count(sent))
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
    return calls if calls and not message["content"] else [{"type": "text", "text": message["content"] or "."}, *calls]


def _input_of(call: Body) -> Body:
    try:
        return dict(json.loads(call["function"]["arguments"]))
    except (ValueError, TypeError):
        return {"input": call["function"]["arguments"]}


def _text_of(block: Body) -> str:
    if "input" in block:
        return json.dumps(block["input"], ensure_ascii=False)
    content: Any = block.get("content", block.get("text", ""))
    return content if isinstance(content, str) else "".join(map(_text_of, content))


def _references(text: str) -> set[str]:
    names = {name for name in NAME.findall(text) if NOT_PROSE.search(name)}
    return names | {line for line in map(comparable, text.split("\n")) if len(line) >= 20}
