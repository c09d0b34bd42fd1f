"""One request's way through the proxy: read, reduce, send, retry at most once, relay."""

import asyncio
import re
import time
from functools import cache
from typing import NamedTuple

import aiohttp
from aiohttp import web

from extractor.errors import say
from extractor.filters.threads import in_thread
from extractor.integrations.proxy import callers
from extractor.integrations.proxy.callers import Refusal
from extractor.integrations.proxy.encodings import DAMAGED, LARGEST_REQUEST, decoder
from extractor.integrations.proxy.incoming import Origin
from extractor.integrations.proxy.meter import Meter
from extractor.integrations.proxy.metrics import Metrics
from extractor.integrations.proxy.rewriter import Rewrite, Task
from extractor.integrations.proxy.upstream import Upstreams, end_to_end, relay
from extractor.integrations.proxy.workers import LARGE, Workers
from extractor.store import ledger

_COUNTS = ("/messages/count_tokens", "/responses/input_tokens", ":countTokens")
_CONVERSATIONS: tuple[str, ...] = ("/messages", "/chat/completions", "/responses", "/responses/compact", *_COUNTS)
_CONVERSATIONS += (":generateContent", ":streamGenerateContent")
# Anthropic: "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
_HISTORY_CHANGED = re.compile(rb"(?i)signature.{0,80}thinking|thinking.{0,80}(?:signature|bound)|prefix_mismatch")


class Forwarder(NamedTuple):
    workers: Workers
    upstreams: Upstreams
    metrics: Metrics
    asks_incoming: bool  # the model is the request's own

    async def forward(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            raise Refusal(426, "WebSocket is not supported; use HTTP streaming")
        self.upstreams.provider(request)  # before anything is decided for a request that goes nowhere
        self.metrics.totals["requests"] += 1
        self.metrics.open_requests += 1
        try:
            return await self._exchange(request, await _read(request))
        except aiohttp.ClientError as error:  # its message may quote a URL with a key in it
            self.metrics.totals["upstream_failures"] += 1
            cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
            raise Refusal(502, f"the upstream did not answer: {cause}") from None
        finally:
            self.metrics.open_requests -= 1

    async def _exchange(self, request: web.Request, received: bytes) -> web.StreamResponse:
        task = await _task(request, received)
        if task and self.asks_incoming and not task.counting:
            task = task._replace(origin=self._origin(request))
        rewrite = await self._rewrite(task) if task else Rewrite()
        reply = await self._send(request, received, rewrite)
        already_read = b""
        meter = None
        try:
            if task and rewrite.can_retry and reply.status == 400:
                already_read = await reply.content.read()
                if second := await self._second_try(task, rewrite, already_read):
                    reply = await self._send(request, received, second)
                    already_read = b""
            if task and not task.counting and reply.status == 200:
                meter = Meter(reply.headers)
            response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=end_to_end(reply.headers))
            if not await relay(reply, request, response, already_read, meter):
                self.metrics.totals["upstream_failures"] += 1
            return response
        finally:
            reply.close()  # if the caller left early, this tells the provider to stop
            if meter:
                loop = asyncio.get_running_loop()
                loop.run_in_executor(None, ledger.record, self.workers.local.store, meter.event(rewrite))

    def _origin(self, request: web.Request) -> Origin | None:
        origin = self.upstreams.origin(request)
        if not origin:
            _say_that_subscriptions_are_not_used()
        return origin

    async def _second_try(self, task: Task, first: Rewrite, error: bytes) -> Rewrite | None:
        """Another form of the request, if the provider says that the first has changed the history."""
        if not _HISTORY_CHANGED.search(error):
            return None
        second = await self._rewrite(task._replace(builtin_only=True))
        if not second.body or second.body == first.body:
            return None
        self.metrics.totals["history_retries"] += 1
        return second

    async def _rewrite(self, task: Task) -> Rewrite:
        started = time.perf_counter()
        rewrite = await self.workers.rewrite(task)
        self.metrics.totals["reduce_seconds"] += time.perf_counter() - started
        if rewrite.failure:
            self.metrics.totals["reduce_failures"] += 1
            say(f"a request went on unchanged, as reducing it failed: {rewrite.failure}")
        if not task.counting:
            self.metrics.totals["requests_reduced"] += rewrite.body is not None
            self.metrics.totals["first_saved_tokens"] += rewrite.first_saved
            self.metrics.totals["replayed_saved_tokens"] += rewrite.replayed_saved
        return Rewrite(model=rewrite.model) if self.metrics.observing else rewrite

    async def _send(self, request: web.Request, received: bytes, rewrite: Rewrite) -> aiohttp.ClientResponse:
        headers = end_to_end(request.headers)
        if rewrite.body:
            headers.popall("Content-Encoding", None)
        if rewrite.can_retry:
            headers["Accept-Encoding"] = "identity"  # the error has to be read
        return await self.upstreams.send(request, headers, rewrite.body or received)


@cache
def _say_that_subscriptions_are_not_used() -> None:
    say("--model incoming does not use a subscription's login. Try --model claude or --model codex")


async def _read(request: web.Request) -> bytes:
    _refuse_too_large(request.content_length or 0)
    chunks = []
    size = 0
    async for chunk in request.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        _refuse_too_large(size)
    if size > LARGE:
        return await in_thread(b"".join, chunks)
    return b"".join(chunks)


def _refuse_too_large(size: int) -> None:
    if size > LARGEST_REQUEST:
        raise Refusal(413, "the request is over the limit of 64 MB, decompressed")


async def _task(request: web.Request, received: bytes) -> Task | None:
    """None for a request that holds no conversation, or none that can be read."""
    path = request.path.rstrip("/")
    if request.method != "POST" or not path.endswith(_CONVERSATIONS):
        return None
    encoding = request.headers.get("Content-Encoding", "")
    decode = decoder(encoding, LARGEST_REQUEST + 1)
    if not decode:
        return None
    try:
        body = await in_thread(decode, received) if encoding else received
    except DAMAGED:
        return None
    _refuse_too_large(len(body))
    return Task(body, callers.namespace(request), path.endswith(_COUNTS)) if body else None
