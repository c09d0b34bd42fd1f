"""The ways to reach a model over an API: an SDK with a key from the environment, or a client that the user has."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from extractor.errors import UsageError
from extractor.filters.dialects import CHAT, MESSAGES, Dialect, Json, Reply

NO_ANSWER = 599  # the status that stands for a server which could not be reached
TIMED_OUT = Reply(fault="the model timed out", may_pass=True)
_BAD_REQUEST = 400, 422
_DIALECTS = {"anthropic": MESSAGES, "openai": CHAT}
_KEYS = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "openai": ("OPENAI_API_KEY",)}

Send = Callable[[Json, float], Json]  # takes a request's body and a timeout in seconds, and returns the response's


class Provider(Protocol):
    name: str  # PROVIDER:NAME. It is the same in every process, and holds no key or address
    model: str  # the name under which its prices are listed

    def ask(self, turns: list[str], seconds: float) -> Reply:
        """The model's reply, or why there is none. Every second turn is the model's. Never raises."""


class Api:
    """A model behind an HTTP API. It learns which parameters the server accepts, and keeps them in `ways`."""

    def __init__(self, provider: str, model: str, dialect: Dialect, send: Send) -> None:
        self.name = f"{provider}:{model}"
        self.model = model
        self.ways = [0] * len(dialect.settings)
        self._dialect = dialect
        self._send = send

    def ask(self, turns: list[str], seconds: float) -> Reply:
        ways = list(self.ways)
        while True:
            try:
                response = self._send(self._dialect.request(self.model, turns, ways), seconds)
                self.ways[:] = ways
                return self._dialect.read(response)
            except Exception as error:  # noqa: BLE001 - whatever a server sends, the result is a fallback with a reason
                reply = _failure(error)
            others = self._dialect.next_ways(ways, reply.complaint)
            if reply.status not in _BAD_REQUEST or is_too_long(reply) or not others:
                return reply
            ways = others


def by_name(name: str) -> Provider:
    """The model that a name such as `anthropic:NAME` stands for. Raises UsageError if it can't be used."""
    provider, _, model = name.partition(":")
    if provider in ("incoming", "litellm"):
        place = "`extractor proxy` and " if provider == "incoming" else ""
        raise UsageError(f"the model {name} works only in {place}the LiteLLM callback")
    if provider not in _KEYS or not model.strip():
        raise UsageError(f"a model is anthropic:NAME, openai:NAME, claude or codex, not {name!r}")
    if not any(map(os.environ.get, _KEYS[provider])):
        hint = " (any value will do for a local server that needs no key)" if provider == "openai" else ""
        raise UsageError(f"the model {name} needs {_KEYS[provider][0]} to be set{hint}")
    return Api(provider, model, _DIALECTS[provider], partial(_send_by_new_client, provider))


def by_client(client: Any, name: str) -> Provider:
    """The named model behind an Anthropic or OpenAI client, sync or async, or behind a LiteLLM router."""
    if hasattr(client, "with_options"):
        provider = "openai" if hasattr(client, "chat") else "anthropic"
        dialect, send = _DIALECTS[provider], partial(_send_by_client, client)
    elif hasattr(client, "completion"):
        provider = "litellm"
        dialect, send = CHAT, partial(_send_by_router, client)
    else:
        raise UsageError(f"a client is an Anthropic or OpenAI client or a LiteLLM router, not {type(client).__name__}")
    model = name.removeprefix(f"{provider}:")
    if not model.strip():
        raise UsageError("a client needs the name of a model")
    return Api(provider, model, dialect, send)


def is_too_long(reply: Reply) -> bool:
    """Whether the server turned the prompt down for its size."""
    says_so = "context" in reply.complaint or "too long" in reply.complaint
    return reply.status == 413 or (reply.status == 400 and says_so)


def _send_by_new_client(provider: str, body: Json, seconds: float) -> Json:
    client: Any
    if provider == "anthropic":
        import anthropic

        client = anthropic.Anthropic()
    else:
        import openai

        client = openai.OpenAI()
    with client:
        return _send_by_client(client, body, seconds)


def _send_by_client(client: Any, body: Json, seconds: float) -> Json:
    import inspect

    client = client.with_options(timeout=seconds, max_retries=0)  # a copy, which shares the connections
    is_async = inspect.iscoroutinefunction(client.close)
    response = _wait_for(client, body) if is_async else _create(client, body)
    return dict(response.to_dict(warnings=False))


def _create(client: Any, body: Json) -> Any:
    endpoint = client.chat.completions if hasattr(client, "chat") else client.messages
    return endpoint.create(**body)


def _wait_for(client: Any, body: Json) -> Any:
    """The response from an async client. Its connections belong to the application's loop, and work on no other."""
    import asyncio

    from extractor.filters.threads import AWAITING_LOOP

    if loop := AWAITING_LOOP.get():
        return asyncio.run_coroutine_threadsafe(_create(client, body), loop).result()

    async def with_new_connections() -> Any:
        sdk = sys.modules["openai" if hasattr(client, "chat") else "anthropic"]
        async with client.with_options(http_client=sdk.DefaultAsyncHttpxClient()) as copy:
            return await _create(copy, body)

    return asyncio.run(with_new_connections())


def _send_by_router(router: Any, body: Json, seconds: float) -> Json:
    response = router.completion(**body, timeout=seconds, num_retries=0, drop_params=True)
    return dict(response.model_dump())


def _failure(error: Any) -> Reply:
    """What an error of an SDK, of LiteLLM or of httpx says about the call."""
    kind = type(error).__name__
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", 0) or getattr(response, "status_code", 0)
    if "Timeout" in kind:
        return TIMED_OUT
    if "Connect" in kind:
        return Reply(fault="the model could not be reached", status=NO_ANSWER, may_pass=True)
    if not status:
        return Reply(fault=f"the model's reply could not be read ({kind})", may_pass=True)
    complaint, pause = str(error), 0
    with suppress(AttributeError, KeyError, ValueError, RuntimeError):
        complaint += error.response.text  # an SDK leaves out a body that is not in its provider's own form
        pause = int(error.response.headers["retry-after"])
    return Reply(
        fault="the model is rate limited (429)" if status == 429 else f"the model's server answered {status} ({kind})",
        status=status,
        may_pass=status in (408, 409, 429) or status >= 500,  # those that the SDKs would retry
        retry_after=pause,
        complaint=complaint,
    )
