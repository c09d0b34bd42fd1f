"""One agent's run in the three request formats, and as a Claude Code transcript."""

import json

from tests.support import failed_run

SYSTEM = "You are a careful engineer. " * 40
SCHEMA = {"type": "object", "properties": {"command": {"type": "string", "description": "What to run. " * 50}}}
TASK = {"role": "user", "content": "Fix the cart."}
ARGUMENTS = {"command": "pytest -v"}


def outputs(turns):
    """One large output, then small ones."""
    return list(enumerate([failed_run(), *(f"step {turn} is done\n" for turn in range(1, turns))][:turns]))


def use(number):
    return {"type": "tool_use", "id": f"call_{number}", "name": "Bash", "input": ARGUMENTS}


def result(number, output):
    return {"type": "tool_result", "tool_use_id": f"call_{number}", "content": output}


def anthropic(turns):
    messages = [TASK]
    for number, output in outputs(turns):
        messages += (
            {"role": "assistant", "content": [use(number)]},
            {"role": "user", "content": [result(number, output)]},
        )
    return {"model": "m", "system": SYSTEM, "tools": [{"name": "Bash", "input_schema": SCHEMA}], "messages": messages}


def chat(turns):
    messages = [{"role": "system", "content": SYSTEM}, TASK]
    for number, output in outputs(turns):
        call = {"id": f"call_{number}", "function": {"name": "Bash", "arguments": json.dumps(ARGUMENTS)}}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"call_{number}", "content": output},
        ]
    return {"model": "m", "tools": [{"function": {"name": "Bash", "parameters": SCHEMA}}], "messages": messages}


def responses(turns):
    items = [TASK]
    for number, output in outputs(turns):
        items += [
            {"type": "reasoning", "id": f"thought_{number}", "summary": []},
            {"type": "function_call", "call_id": f"call_{number}", "name": "Bash", "arguments": json.dumps(ARGUMENTS)},
            {"type": "function_call_output", "call_id": f"call_{number}", "output": output},
        ]
    return {"model": "m", "instructions": SYSTEM, "tools": [{"name": "Bash", "parameters": SCHEMA}], "input": items}


def user(uuid, parent, content):
    return {"type": "user", "uuid": uuid, "parentUuid": parent, "message": {"role": "user", "content": content}}


def assistant(uuid, parent, reply, block, billed=0, model="m"):
    usage = {"input_tokens": 0, "cache_read_input_tokens": billed, "cache_creation_input_tokens": None}
    message = {"id": reply, "role": "assistant", "model": model, "content": [block], "usage": usage}
    return {"type": "assistant", "uuid": uuid, "parentUuid": parent, "message": message}


def words(text):
    return {"type": "text", "text": text}
