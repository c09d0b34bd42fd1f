"""A scripted model on loopback that speaks Anthropic's Messages and OpenAI's Chat Completions.

with ModelServer(fenced("OUTPUT = grep('FAILED')")) as server:
    server.point(monkeypatch)  # or pass server.environment to a child process
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


def fenced(program):
    return f"```python\n{program}\n```"


class Reply(NamedTuple):
    text: str = ""
    ending: str = "done"  # or "refusal", "length"
    status: int = 200
    body: bytes | None = None  # sent instead of a well-formed reply
    retry_after: str = "600"
    message: str = "scripted error for the key dummy"  # with a status other than 200
    context: int | None = None  # the server reads no more tokens than this, and says nothing
    gate: threading.Event | None = None  # until it is set, the server trickles white space


class ModelServer(ThreadingHTTPServer):
    """Gives the replies, texts or Reply, in turn, and the last one from then on. `requests` has the bodies received."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.lock = list(replies), [], threading.Lock()
        self.asked, self.closing = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy",
            "OPENAI_BASE_URL": self.url + "/v1",
            "OPENAI_API_KEY": "dummy",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def point(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        self.asked.set()
        return Reply(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.answer(request)
        tokens = min(len(json.dumps(request["messages"])) // 3, reply.context or 10**9), len(reply.text) // 3
        answer = (_anthropic if self.path.startswith("/v1/messages") else _openai)(reply, *tokens)
        if reply.status != 200:
            answer = {"type": "error", "error": {"type": "scripted", "message": reply.message}}
        self.send_response(reply.status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after", reply.retry_after)
        self.end_headers()
        with suppress(OSError):
            while reply.gate and not reply.gate.wait(0.02) and not self.server.closing.is_set():
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(answer).encode() if reply.body is None else reply.body)

    def log_message(self, *arguments):
        pass


def _anthropic(reply, sent, received):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": reply.text}],
        "stop_reason": {"done": "end_turn", "refusal": "refusal", "length": "max_tokens"}[reply.ending],
        "usage": {"input_tokens": sent, "output_tokens": received},
    }


def _openai(reply, sent, received):
    message = {"role": "assistant", "content": reply.text, "refusal": "No." if reply.ending == "refusal" else None}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if reply.ending == "length" else "stop"}
        ],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }
