"""A scripted model for real agents. Run as a program, in a network namespace of its own, it serves one session.

It reads {"steps", "command"} on standard input, runs the command, and prints what happened as JSON.
A step is a shell command, in which ROUTE stands for the latest marker's command, or a tool's name and arguments.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

from tests.integrations.provider import Exchange

PORT = 8900  # the namespace is empty, so it is free
URL = f"http://127.0.0.1:{PORT}"
SAID = "I will look at the linker."
FILTER = 'OUTPUT = [i for i, line in enumerate(LINES) if "-01" in line]'  # asked for at URL/filters
SUBAGENT = "You are the searcher."  # a request with these instructions gets SEARCH as its one step
SEARCH = ["Grep", {"pattern": "TODO", "output_mode": "content", "head_limit": 0}]
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
SHELLS = {"Bash": "command", "bash": "command", "run_shell_command": "command", "exec_command": "cmd"}


def results(body):
    """The text of each tool result in a request of any of the three APIs."""
    found = []
    for item in body.get("messages") or body.get("input") or body.get("contents") or []:
        parts = item.get("content") or item.get("parts") or []
        for part in [item, *(parts if isinstance(parts, list) else [])]:
            if part.get("type") == "tool_result" or part.get("role") == "tool":
                found.append(part["content"])
            elif part.get("type", "").endswith("_call_output"):
                found.append(part["output"])
            elif "functionResponse" in part:
                found.append("".join(map(str, part["functionResponse"]["response"].values())))
    return [each if isinstance(each, str) else "".join(part.get("text", "") for part in each) for each in found]


def next_call(body, steps):
    """The tool and its arguments; None at the end, and for a request without tools, such as one for a title."""
    done, tools = results(body), json.dumps([body.get("tools"), body.get("input", [])[:1]])
    if SUBAGENT in json.dumps(body.get("system")):
        return None if done else SEARCH
    shell = next((name for name in [*SHELLS, "exec"] if f'"name": "{name}"' in tools), None)
    if len(done) >= len(steps):
        return None
    step = steps[len(done)]
    if not isinstance(step, str):
        return step if shell or body.get("tools") else None
    if not shell:
        return None
    if "ROUTE" in step:
        routes = re.findall(r"rest: ([^\]\n]*?expand x\d+)", "".join(done))
        step = step.replace("ROUTE", routes[-1] if routes else "echo no marker")
    if shell == "exec":
        return shell, f"const r = await tools.exec_command({{cmd: {json.dumps(step)}, yield_time_ms: 30000}}); text(r)"
    return shell, {SHELLS[shell]: step} | ({"description": "Run it"} if shell == "bash" else {})


def anthropic(call, name, last="Done."):
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": SAID if call else last})]
    if call:
        use = {"type": "tool_use", "id": name, "name": call[0], "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}))
    message = {"id": f"m{name}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": USAGE}
    events = [{"type": "message_start", "message": message}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": USAGE}
    return [*events, end, {"type": "message_stop"}]


def responses(call, name):
    words = [{"type": "output_text", "text": SAID if call else "Done.", "annotations": []}]
    items = [{"type": "message", "role": "assistant", "content": words}]
    if call and isinstance(call[1], str):
        items.append({"type": "custom_tool_call", "call_id": name, "name": call[0], "input": call[1]})
    elif call:
        items.append({"type": "function_call", "call_id": name, "name": call[0], "arguments": json.dumps(call[1])})
    events = [{"type": "response.created", "response": {"id": name, "created_at": 1, "model": "m"}}]
    for index, item in enumerate(items):
        item |= {"id": f"i{index}{name}", "status": "completed"}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return [*events, {"type": "response.completed", "response": {"id": name, "usage": USAGE}}]


def chat(call, name):
    delta = {"role": "assistant", "content": SAID if call else "Done."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta["tool_calls"] = [{"index": 0, "id": name, "type": "function", "function": function}]
    chunk = {"id": name, "object": "chat.completion.chunk", "created": 1, "model": "m"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [chunk | {"choices": [{"index": 0, "delta": delta}]}, chunk | {"choices": [end], "usage": usage}]


def gemini(call, _name):
    parts = [{"text": SAID}, {"functionCall": {"name": call[0], "args": call[1]}}] if call else [{"text": "Done."}]
    return [{"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}]


def write_filter(exchange):
    reply = f"```python\n{FILTER}\n```"
    if "/messages" in exchange.path:
        stream(exchange, anthropic(None, "filter", reply))
        return
    message = {"role": "assistant", "content": reply}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    exchange.answer({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage})


def answer(exchange):
    if exchange.path.startswith("/filters/") and exchange.command == "POST":
        write_filter(exchange)
        return
    apis = {"/messages": anthropic, "/responses": responses, "/completions": chat, ":streamGenerateContent": gemini}
    api = next((api for ending, api in apis.items() if exchange.path.partition("?")[0].endswith(ending)), None)
    if not api or exchange.command != "POST":
        exchange.answer({}, 426 if exchange.headers.get("Upgrade") else 404)
        return
    body = json.loads(exchange.body)
    stream(exchange, api(next_call(body, exchange.server.steps), f"call_{len(exchange.server.seen)}"))


def stream(exchange, events):
    exchange.begin_stream()
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        exchange.chunk(f"{name}data: {json.dumps(event)}\n\n".encode())
    exchange.chunk(b"")


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "an agent may run only where there is no network"
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 1))  # `ip link set lo up`
    plan = json.load(sys.stdin)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Exchange)
    server.seen, server.script, server.steps = [], answer, plan["steps"]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(plan["command"], cwd=plan["folder"], env=plan["environment"], timeout=300, **streams)
    requests = [
        {"path": seen.path, "headers": dict(seen.headers), "body": json.loads(seen.body or "{}")}
        for seen in server.seen
    ]
    json.dump(
        {"status": done.returncode, "said": done.stdout.decode(errors="replace"), "requests": requests}, sys.stdout
    )


if __name__ == "__main__":
    main()
