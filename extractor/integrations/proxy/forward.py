"""One request's way through the proxy: read, reduce, send, retry at most once, relay."""

import asyncio
import re
import sys
import time
from typing import NamedTuple

import aiohttp
from aiohttp import web

from extractor.integrations.proxy import callers
from extractor.integrations.proxy.callers import Refusal
from extractor.integrations.proxy.encodings import LARGEST_REQUEST, TooLarge, decoded
from extractor.integrations.proxy.meter import Meter
from extractor.integrations.proxy.metrics import Metrics
from extractor.integrations.proxy.rewriter import Job, Rewrite
from extractor.integrations.proxy.upstream import Upstreams, end_to_end, relay
from extractor.integrations.proxy.workers import Workers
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
    observe: bool

    async def forward(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            raise Refusal(426, "invalid_request_error", "WebSocket is not supported; use HTTP streaming")
        self.upstreams.provider(request)  # before anything is decided for a request that goes nowhere
        self.metrics.add("requests")
        self.metrics.open_requests += 1
        try:
            return await self._exchange(request, await _read(request))
        except TooLarge:
            raise Refusal(413, "request_too_large", "the request is over the limit of 64 MB, decompressed") from None
        except aiohttp.ClientError as error:  # its message may quote a URL with a key in it
            self.metrics.add("upstream_failures")
            cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
            raise Refusal(502, "api_error", f"the upstream did not answer: {cause}") from None
        finally:
            self.metrics.open_requests -= 1
            self.workers.catch_up()

    async def _exchange(self, request: web.Request, received: bytes) -> web.StreamResponse:
        job = await _job(request, received)
        rewrite = await self._rewrite(job) if job else Rewrite()
        reply, read = await self._send(request, received, rewrite), b""
        meter = None
        try:
            if job and rewrite.can_retry and reply.status == 400:
                read = await reply.content.read()
                if _HISTORY_CHANGED.search(read):
                    second = await self._rewrite(job._replace(builtin_only=True))
                    if second.body and second.body != rewrite.body:
                        self.metrics.add("history_retries")
                        reply, read = await self._send(request, received, second), b""
            response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=end_to_end(reply.headers))
            meter = Meter(reply.headers) if job and not job.counting and reply.status == 200 else None
            self.metrics.add("upstream_failures", not await relay(reply, request, response, read, meter))
            return response
        finally:
            reply.close()  # if the caller left early, this tells the provider to stop
            if meter:
                ledger.record(self.workers.local.ledger, meter.event(rewrite))

    async def _rewrite(self, job: Job) -> Rewrite:
        started = time.perf_counter()
        rewrite = await self.workers.rewrite(job)
        self.metrics.add("reduce_seconds", time.perf_counter() - started)
        if rewrite.failure:
            self.metrics.add("reduce_failures")
            print(f"extractor: a request went on unchanged, as reducing it failed: {rewrite.failure}", file=sys.stderr)
        if not job.counting:
            self.metrics.add_savings(rewrite)
        return Rewrite() if self.observe else rewrite

    async def _send(self, request: web.Request, received: bytes, rewrite: Rewrite) -> aiohttp.ClientResponse:
        headers = end_to_end(request.headers)
        if rewrite.body:
            headers.popall("Content-Encoding", None)
        if rewrite.can_retry:
            headers["Accept-Encoding"] = "identity"  # the error has to be read
        return await self.upstreams.send(request, headers, rewrite.body or received)


async def _read(request: web.Request) -> bytes:
    if (request.content_length or 0) > LARGEST_REQUEST:
        raise TooLarge
    chunks, size = [], 0
    async for chunk in request.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > LARGEST_REQUEST:
            raise TooLarge
    return await asyncio.to_thread(b"".join, chunks) if size > 2**22 else b"".join(chunks)


async def _job(request: web.Request, received: bytes) -> Job | None:
    """None for a request that holds no conversation, or none that can be read."""
    path = request.path.rstrip("/")
    if request.method != "POST" or not path.endswith(_CONVERSATIONS):
        return None
    encoding = request.headers.get("Content-Encoding")
    body = await asyncio.to_thread(decoded, received, encoding) if encoding else received
    return Job(body, callers.namespace(request), path.endswith(_COUNTS)) if body else None
