"""A server on loopback that stands in for a model or for the proxy's upstream.

It answers in the form of Anthropic's Messages or OpenAI's Chat Completions, whichever was asked for.
"""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from benchmarks.bill import Body, text_of
from benchmarks.corpus import tokens

Answer = Callable[[Body], str | None]  # gives the reply to a request, or None to refuse it


def prompt_of(body: Body) -> str:
    """A request's system prompt and messages as one text."""
    parts = []
    for content in body.get("system", ""), *(message["content"] for message in body["messages"]):
        parts.append(content if isinstance(content, str) else "\n".join(map(text_of, content)))
    return "\n\n".join(parts).strip() + "\n"


def _response(path: str, request: Body, reply: str | None) -> Body:
    if reply is None:
        return {"type": "error", "error": {"type": "invalid_request_error", "message": "no reply"}}
    if "/messages" in path:
        return {
            "id": "loopback",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [{"type": "text", "text": reply}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": tokens(prompt_of(request)), "output_tokens": tokens(reply)},
        }
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
    return {"id": "loopback", "object": "chat.completion", "created": 0, "model": "loopback", "choices": [choice]}


@contextmanager
def serving(answer: Answer) -> Iterator[str]:
    """Yields the server's URL. Meanwhile the variables of both SDKs point at it, with a dummy key."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = answer(request)
            body = json.dumps(_response(self.path, request, reply)).encode()
            refusal = 400 if "/messages" in self.path else 404  # after a 400, OpenAI is asked again in other ways
            self.send_response(refusal if reply is None else 200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "ANTHROPIC_"))
        }
        variables.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="dummy")
        variables.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="dummy")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            with mock.patch.dict(os.environ, variables, clear=True):
                yield url
        finally:
            server.shutdown()
