"""One request's way through the proxy: read, reduce, send, retry at most once, relay."""

import asyncio
import re
import time
from typing import NamedTuple

import aiohttp
from aiohttp import web

from extractor.errors import say
from extractor.integrations.proxy import callers
from extractor.integrations.proxy.callers import Refusal
from extractor.integrations.proxy.encodings import DAMAGED, LARGEST_REQUEST, decoder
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
        rewrite = await self._rewrite(task) if task else Rewrite()
        reply, read = await self._send(request, received, rewrite), b""
        meter = None
        try:
            if task and rewrite.can_retry and reply.status == 400:
                read = await reply.content.read()
                if _HISTORY_CHANGED.search(read):
                    second = await self._rewrite(task._replace(builtin_only=True))
                    if second.body and second.body != rewrite.body:
                        self.metrics.totals["history_retries"] += 1
                        reply, read = await self._send(request, received, second), b""
            response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=end_to_end(reply.headers))
            meter = Meter(reply.headers) if task and not task.counting and reply.status == 200 else None
            if not await relay(reply, request, response, read, meter):
                self.metrics.totals["upstream_failures"] += 1
            return response
        finally:
            reply.close()  # if the caller left early, this tells the provider to stop
            if meter:
                event, store = meter.event(rewrite), self.workers.local.store
                asyncio.get_running_loop().run_in_executor(None, ledger.record, store, event)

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
        return Rewrite() if self.metrics.observing else rewrite

    async def _send(self, request: web.Request, received: bytes, rewrite: Rewrite) -> aiohttp.ClientResponse:
        headers = end_to_end(request.headers)
        if rewrite.body:
            headers.popall("Content-Encoding", None)
        if rewrite.can_retry:
            headers["Accept-Encoding"] = "identity"  # the error has to be read
        return await self.upstreams.send(request, headers, rewrite.body or received)


async def _read(request: web.Request) -> bytes:
    _refuse_too_large(request.content_length or 0)
    chunks, size = [], 0
    async for chunk in request.content.iter_any():
        chunks.append(chunk)
        _refuse_too_large(size := size + len(chunk))
    return await asyncio.to_thread(b"".join, chunks) if size > LARGE else b"".join(chunks)


def _refuse_too_large(size: int) -> None:
    if size > LARGEST_REQUEST:
        raise Refusal(413, "the request is over the limit of 64 MB, decompressed")


async def _task(request: web.Request, received: bytes) -> Task | None:
    """None for a request that holds no conversation, or none that can be read."""
    path = request.path.rstrip("/")
    if request.method != "POST" or not path.endswith(_CONVERSATIONS):
        return None
    if not (decode := decoder(encoding := request.headers.get("Content-Encoding", ""), LARGEST_REQUEST + 1)):
        return None
    try:
        body = await asyncio.to_thread(decode, received) if encoding else received
    except DAMAGED:
        return None
    _refuse_too_large(len(body))
    return Task(body, callers.namespace(request), path.endswith(_COUNTS)) if body else None
