"""The provider's side: a request goes out with the caller's own headers, and the response is relayed as it comes."""

import socket
from collections.abc import Mapping
from functools import cache
from io import BytesIO
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from extractor.integrations.proxy.callers import Refusal, credentials
from extractor.integrations.proxy.incoming import Origin, origin_of
from extractor.integrations.proxy.meter import Meter
from extractor.integrations.proxy.settings import is_loopback, is_misdirected, provider_of, target

_HOP_BY_HOP = "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer upgrade"
_PER_CONNECTION = frozenset([*_HOP_BY_HOP.split(), "transfer-encoding", "host", "expect"])
LONGEST_HEADER = 2**16  # limit, in bytes
_IN_PIECES = 2**20  # guess: bytes of a body that is written in pieces, so that other streams go on
_CONNECTING = 30  # limit: seconds
_KEEP_ALIVE = 30  # guess: seconds between probes, below any common idle limit


class Upstreams:
    def __init__(self, bases: Mapping[str, str]) -> None:
        self._bases = bases
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=kept_alive),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECTING),  # how long a reply may take is up to the caller
            cookie_jar=aiohttp.DummyCookieJar(),  # one caller's cookies must not go out with another's request
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
        )

    def provider(self, request: web.Request) -> str:
        """The name of the request's upstream. Raises Refusal if it has none, or its key may not go there."""
        provider = provider_of(request.rel_url.raw_path_qs, request.headers, self._bases)
        if provider not in self._bases:
            raise Refusal(404, f"it was started without --{provider}-url")
        if is_misdirected(credentials(request), self._bases[provider]):
            raise Refusal(403, f"another provider's key is not sent to {self._bases[provider]}")
        return provider

    def origin(self, request: web.Request) -> Origin | None:
        """What `--model incoming` needs to ask the request's upstream; None if its credential may not be used."""
        url = self._url(request)
        return origin_of(str(url), end_to_end(request.headers), _outgoing_proxy(url.origin()))

    async def send(self, request: web.Request, headers: CIMultiDict[str], body: bytes) -> aiohttp.ClientResponse:
        """Redirects are the caller's to follow: its credentials go to the configured upstream and nowhere else."""
        url = self._url(request)
        headers.popall("Content-Length", None)
        data = BytesIO(body) if len(body) > _IN_PIECES else body or None
        return await self.session.request(
            request.method, url, headers=headers, data=data, allow_redirects=False, proxy=_outgoing_proxy(url.origin())
        )

    def _url(self, request: web.Request) -> URL:
        provider = self.provider(request)
        base = str(URL(self._bases[provider]))
        return URL(target(provider, base, request.rel_url.raw_path_qs), encoded=True)


def end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    """The headers that a proxy passes on: all but those that describe one connection."""
    listed = headers.get("Connection", "").lower().split(",")
    dropped = _PER_CONNECTION.union(map(str.strip, listed))
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in dropped)


async def relay(
    reply: aiohttp.ClientResponse, request: web.Request, response: web.StreamResponse, read: bytes, meter: Meter | None
) -> bool:
    """Sends what was `read` already, then the rest. False if the upstream dropped before the end."""
    try:
        await response.prepare(request)
        await response.write(read)
        async for chunk in reply.content.iter_any():
            await response.write(chunk)
            if meter:
                meter.feed(chunk)
        await response.write_eof()
    except (ConnectionError, aiohttp.ClientError) as error:
        if request.transport:
            request.transport.close()  # with no last chunk, so that half a reply does not look like a whole one
        return isinstance(error, ConnectionError)  # the caller left
    return True


def kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """A socket with TCP keep-alive: a model may think for minutes, and routers drop a silent connection."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for name in "TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL":  # macOS has the second in place of the first
        if hasattr(socket, name):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE)
    return made


@cache
def _outgoing_proxy(url: URL) -> str | None:
    """HTTPS_PROXY and NO_PROXY. aiohttp's trust_env would also add the credentials in ~/.netrc."""
    if is_loopback(url.host) or proxy_bypass(url.host or ""):
        return None
    return getproxies().get(url.scheme)
