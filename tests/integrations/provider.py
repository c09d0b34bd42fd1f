"""A scripted provider on loopback, a real proxy process in front of it, and conversations to send through."""

import json
import re
import subprocess
import threading
from collections import namedtuple
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support import EXTRACTOR

Seen = namedtuple("Seen", "method path headers body")
USAGE = {"input_tokens": 1, "output_tokens": 1}


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, self.headers, self.body))
        self.server.script(self)

    do_GET = do_DELETE = do_HEAD = do_POST

    def log_message(self, *_):
        pass

    def answer(self, value, status=200, headers=()):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in [("Content-Type", "application/json"), ("Content-Length", len(body)), *headers]:
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def begin_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def say_hello(exchange):
    """As whichever API was called, streaming or not."""
    apis = {"messages": _anthropic, "completions": _chat, "responses": _responses}
    whole, events = apis.get(urlsplit(exchange.path).path.rpartition("/")[2], lambda: (USAGE, []))()
    if not re.search(rb'"stream": ?true', exchange.body):
        exchange.answer(whole)
        return
    exchange.begin_stream()
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        exchange.chunk(f"{name}data: {json.dumps(event)}\n\n".encode())
    exchange.chunk(b"")


def _anthropic():
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": USAGE}
    return message | {"content": [{"type": "text", "text": "hello"}], "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "hello"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def completion(message, field="message"):
    choice = {"index": 0, field: {"role": "assistant", **message}, "finish_reason": "stop"}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def _chat():
    return completion({"content": "hello"}), [completion({"content": "hello"}, "delta")]


def _responses():
    text = {"type": "output_text", "text": "hello", "annotations": []}
    item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}
    whole = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": [item]}
    events = [
        {"type": "response.output_text.delta", "delta": "hello"},
        {"type": "response.completed", "response": whole},
    ]
    return whole, events


class Provider(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url, self.seen, self.script = f"http://127.0.0.1:{self.server_port}", [], say_hello
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def last(self):
        return json.loads(self.seen[-1].body)


class Proxy:
    def __init__(self, process):
        self.process, line = process, process.stderr.readline()
        assert " on http" in line, line + process.stderr.read()
        self.url = re.search(r" on (\S+)", line)[1]

    def open(self, path, body=None, headers=None, method=None):
        """The response, with nothing of its body read yet."""
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        fields = {"x-api-key": "dummy-key"} if headers is None else headers
        connection.request(method or ("GET" if body is None else "POST"), path, data, fields)
        response = connection.getresponse()
        if connection.sock:
            connection.sock.close()  # the response has its own reference, so closing that ends the connection
        return response

    def send(self, path, body=None, headers=None, method=None):
        with self.open(path, body, headers, method) as response:
            response.body = response.read()
        return response

    def stats(self):
        return json.loads(self.send("/stats").body)


def upstreams(url):
    return ["--anthropic-url", url, "--openai-url", url]


@contextmanager
def proxy_process(*options, env=None):
    command = [*EXTRACTOR, "proxy", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield Proxy(process)
        finally:
            process.kill()


def anthropic_request(*outputs):
    messages = [{"role": "user", "content": "Fix the tests."}]
    for number, output in enumerate(outputs):
        call = {"type": "tool_use", "id": f"t{number}", "name": "bash", "input": {"command": "pytest -v"}}
        messages.append({"role": "assistant", "content": [call]})
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        messages.append({"role": "user", "content": [result]})
    return {"model": "m", "max_tokens": 10, "messages": messages}


def chat_request(output):
    call = {"id": "t", "type": "function", "function": {"name": "bash", "arguments": '{"command": "pytest -v"}'}}
    turn = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "t", "content": output}]
    return {"model": "m", "messages": [{"role": "user", "content": "Fix the tests."}, *turn]}


def responses_request(output):
    call = {"type": "function_call", "call_id": "t", "name": "bash", "arguments": '{"command": "pytest -v"}'}
    return {"model": "m", "input": [call, {"type": "function_call_output", "call_id": "t", "output": output}]}


def results(body):
    """The tool results of an Anthropic request."""
    blocks = [block for message in body["messages"][1:] for block in message["content"]]
    return [block["content"] for block in blocks if block["type"] == "tool_result"]


def handle_in(text):
    return re.search(r"\bx\d{18}\b", text)[0]


def is_reduced_run(text):
    return "assert 42 == 43" in text and "1 failed" in text and "[cut " in text and "test_case_150 " not in text
