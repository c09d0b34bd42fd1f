"""Builds one conversation in each request formats, and finds its tool results again."""

import json
import re
from typing import NamedTuple

FORMATS = ["anthropic", "chat", "responses", "gemini", "bedrock"]


class Turn(NamedTuple):
    name: str
    arguments: dict
    output: str
    signed: bool = False  # whether signed thinking comes before the call
    id: str = ""


def bash(command, output, signed=False):
    return Turn("bash", {"command": command}, output, signed)


def read(path, output):
    return Turn("Read", {"file_path": path}, output)


def source(functions=100, name="cart"):
    return "".join(
        f"def {name}_total_{n}(items, rate):\n    subtotal = sum(item.{name}_{n} for item in items)\n"
        f"    return round(subtotal * rate, {n})\n\n"
        for n in range(functions)
    )


def numbered(text, style="{:6}\t", first=1):
    return "".join(style.format(number) + line for number, line in enumerate(text.splitlines(True), first))


def request(turns, format="anthropic", task="Fix the cart.", **fields):
    first = {"gemini": {"parts": [{"text": task}]}, "bedrock": {"content": [{"text": task}]}}
    items = [{"role": "user", **first.get(format, {"content": task})}]
    for number, turn in enumerate(turns):
        items += _WRITERS[format](turn, turn.id or f"call_{number}")
    field = {"responses": "input", "gemini": "contents"}.get(format, "messages")
    return {"modelId" if format == "bedrock" else "model": "agent", field: items, **fields}


def outputs(body):
    found = []
    for item in body.get("messages") or body.get("input") or body["contents"]:
        if item.get("role") == "tool":
            found.append(item["content"])
        elif item.get("type") == "function_call_output":
            found.append(item["output"])
        elif "parts" in item:
            found += [p["functionResponse"]["response"]["output"] for p in item["parts"] if "functionResponse" in p]
        elif isinstance(item.get("content"), list):
            found += [block["content"] for block in item["content"] if block.get("type") == "tool_result"]
            found += [block["toolResult"]["content"][0]["text"] for block in item["content"] if "toolResult" in block]
    return found


def handle_in(text):
    return re.findall(r"x\d{18}", text)[-1]


def _anthropic(turn, call_id):
    thinking = [{"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"}] * turn.signed
    call = {"type": "tool_use", "id": call_id, "name": turn.name, "input": turn.arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": turn.output}
    return [{"role": "assistant", "content": [*thinking, call]}, {"role": "user", "content": [result]}]


def _chat(turn, call_id):
    call = {"id": call_id, "type": "function", "function": {"name": turn.name, "arguments": json.dumps(turn.arguments)}}
    thinking = (
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]} if turn.signed else {}
    )
    return [
        {"role": "assistant", "content": None, "tool_calls": [call], **thinking},
        {"role": "tool", "tool_call_id": call_id, "content": turn.output},
    ]


def _responses(turn, call_id):
    return [
        {"type": "function_call", "call_id": call_id, "name": turn.name, "arguments": json.dumps(turn.arguments)},
        {"type": "function_call_output", "call_id": call_id, "output": turn.output},
    ]


def _gemini(turn, _call_id):
    return [
        {"role": "model", "parts": [{"functionCall": {"name": turn.name, "args": turn.arguments}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": turn.name, "response": {"output": turn.output}}}]},
    ]


def _bedrock(turn, call_id):
    thinking = [{"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2ln"}}}] * turn.signed
    call = {"toolUse": {"toolUseId": call_id, "name": turn.name, "input": turn.arguments}}
    result = {"toolResult": {"toolUseId": call_id, "content": [{"text": turn.output}]}}
    return [{"role": "assistant", "content": [*thinking, call]}, {"role": "user", "content": [result]}]


_WRITERS = {"gemini": _gemini, "bedrock": _bedrock, "anthropic": _anthropic, "chat": _chat, "responses": _responses}
