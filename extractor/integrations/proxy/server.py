"""The listening side: the proxy's own endpoints, and everything else handed to the forwarder."""

import logging
import os
from collections.abc import AsyncIterator
from concurrent.futures import BrokenExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

from extractor.core.tokens import estimate
from extractor.errors import ExtractorError, UnknownHandle, UsageError
from extractor.excerpt import Question
from extractor.filters.threads import in_thread
from extractor.integrations.proxy import callers
from extractor.integrations.proxy.callers import Refusal
from extractor.integrations.proxy.forward import Forwarder
from extractor.integrations.proxy.incoming import is_incoming
from extractor.integrations.proxy.metrics import Metrics
from extractor.integrations.proxy.settings import Settings, is_loopback
from extractor.integrations.proxy.upstream import LONGEST_HEADER, Upstreams
from extractor.integrations.proxy.workers import Workers

_GRACE = 30  # limit: seconds for open streams to finish when the proxy is stopped


@asynccontextmanager
async def serving(settings: Settings, metrics: Metrics) -> AsyncIterator[int]:
    """Runs the proxy for as long as the context lasts, and yields its port."""
    async with AsyncExitStack() as stack:
        workers = Workers(settings)
        stack.callback(workers.close)
        upstreams = Upstreams(settings.upstreams)
        stack.push_async_callback(upstreams.session.close)
        workers.local.warm_up()
        endpoints = _Endpoints(is_loopback(settings.host), workers, metrics)
        runner = web.AppRunner(
            endpoints.application(Forwarder(workers, upstreams, metrics, is_incoming(settings.model))),
            handler_cancellation=True,
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
            shutdown_timeout=_GRACE,
            access_log=None,
            logger=_logger(),
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=1024).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UsageError(f"can't listen on {settings.host} port {settings.port}: {cause}") from None
        yield runner.addresses[0][1]


class _Endpoints(NamedTuple):
    on_loopback: bool
    workers: Workers
    metrics: Metrics

    def application(self, forwarder: Forwarder) -> web.Application:
        application = web.Application(middlewares=[self.guard])
        application.router.add_get("/healthz", self.health)
        application.router.add_get("/stats", self.stats)
        application.router.add_get("/metrics", self.prometheus)
        application.router.add_get("/expand/{handle}", self.expand)
        application.router.add_get("/via/{number}/expand/{handle}", self.expand)  # under an agent's base URL
        application.router.add_route("*", "/{path:(?s:.*)}", forwarder.forward)
        return application

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            callers.refuse_web_pages(request, self.on_loopback)
            return await handler(request)
        except Refusal as refusal:
            if refusal.response.status < 500:
                self.metrics.totals["requests_refused"] += 1
            return refusal.response

    async def health(self, _request: web.Request) -> web.Response:
        """200 even without a store, as requests still go through."""
        reached = await in_thread(self.workers.local.reaches_store)
        return web.json_response({"status": "ok", "store": "ok" if reached else "down"})

    async def stats(self, _request: web.Request) -> web.Response:
        return web.json_response(self.metrics.fields())

    async def prometheus(self, _request: web.Request) -> web.Response:
        kind = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body=self.metrics.prometheus().encode(), headers={"Content-Type": kind})

    async def expand(self, request: web.Request) -> web.Response:
        handle = request.match_info["handle"]
        question = Question.of(request.query)
        try:
            part = await self.workers.expand(callers.namespace(request), handle, question)
        except UnknownHandle as error:  # somebody else's handle looks the same as none
            raise Refusal(404, str(error)) from None
        except UsageError as error:
            raise Refusal(400, str(error)) from None
        except (ExtractorError, BrokenExecutor):
            raise Refusal(503, "the store can't be read just now") from None
        self.metrics.totals["expanded_tokens"] += estimate(part)
        headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        return web.Response(body=part, content_type="text/plain", charset="utf-8", headers=headers)


def _logger() -> logging.Logger:
    """A logger that shows only an error's class. aiohttp's errors may quote a header, and with it a key."""

    def name_only(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        record.msg = f"extractor: a request failed: {type(error).__name__}"
        record.args = ()
        record.exc_info = None
        return error is not None

    logger = logging.getLogger(__name__)
    logger.addFilter(name_only)
    return logger
