"""`--model incoming`: filters are written at the request's own upstream, with the request's own key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from ssl import SSLContext, create_default_context
from urllib.parse import parse_qs, urlencode, urlsplit

from extractor.filters.dialects import CHAT, MESSAGES, RESPONSES, Json
from extractor.filters.providers import Api

NAME = "incoming"
_DIALECTS = {"/messages": MESSAGES, "/chat/completions": CHAT, "/responses": RESPONSES}
# The headers that say who is calling. The others describe the caller's own request, and may not suit ours.
_IDENTITY = re.compile(r"(?<!idempotency-)key|auth|token|secret|organization|project|workspace|anthropic-version")
_GEMINI_PATH = re.compile(r"(.*)/v1(?:alpha|beta)?/models/([^/:]+):\w+")
_SUBSCRIPTION_HEADERS = "chatgpt-account-id", "copilot-integration-id"


@dataclass(frozen=True, repr=False)  # it holds a key, so it must never be printed
class Origin:
    """Where one request goes, and its credentials. It lives only as long as that request."""

    url: str
    headers: dict[str, str]
    outgoing_proxy: str | None
    model: str = ""  # only for Gemini, which names it in the path

    def provider(self, setting: str, body: Json) -> Api | None:
        """The model that `incoming` or `incoming:NAME` stands for in this request; None if the request names none."""
        model = setting.partition(":")[2] or self.model or body.get("model")
        path = urlsplit(self.url).path
        dialect = next((dialect for ending, dialect in _DIALECTS.items() if path.endswith(ending)), None)
        if not dialect or not isinstance(model, str):
            return None
        api = Api(NAME, model, dialect, self._send)
        api.ways = _accepted_ways(self.url, model, len(api.ways))
        return api

    def _send(self, body: Json, seconds: float) -> Json:
        """A redirect is not followed, and no credential is taken from the environment."""
        import httpx2

        with httpx2.Client(proxy=self.outgoing_proxy, verify=_certificates(), trust_env=False) as client:
            response = client.post(self.url, json=body, headers=self.headers, timeout=seconds)
        return dict(response.raise_for_status().json())


def is_incoming(model: str | None) -> bool:
    return (model or "").partition(":")[0] == NAME


def origin_of(url: str, headers: Mapping[str, str], outgoing_proxy: str | None) -> Origin | None:
    """The origin of a request to this upstream URL. None for a subscription, whose token is for its agent alone."""
    headers = {name.lower(): value for name, value in headers.items()}
    parts = urlsplit(url)
    if _is_subscription(parts.path, headers):
        return None
    identity = {name: value for name, value in headers.items() if _IDENTITY.search(name)}
    query = parse_qs(parts.query)
    if gemini := _GEMINI_PATH.fullmatch(parts.path):
        if key := identity.pop("x-goog-api-key", None) or query.get("key", [""])[0]:
            identity["authorization"] = f"Bearer {key}"
        compatible = parts._replace(path=f"{gemini[1]}/v1beta/openai/chat/completions", query="")
        return Origin(compatible.geturl(), identity, outgoing_proxy, model=gemini[2])
    version = urlencode({"api-version": query.get("api-version", [])}, doseq=True)  # Azure needs it
    path = parts.path.rstrip("/").removesuffix("/compact")
    return Origin(parts._replace(path=path, query=version).geturl(), identity, outgoing_proxy)


def _is_subscription(path: str, headers: Mapping[str, str]) -> bool:
    """Whether the caller is logged in to Claude, ChatGPT, Copilot or Gemini Code Assist, and has no API key."""
    credentials = headers.get("authorization", "") + headers.get("x-api-key", "")
    if "sk-ant-oat" in credentials or "oauth" in headers.get("anthropic-beta", ""):
        return True
    if "/backend-api/" in path or "/v1internal" in path:
        return True
    return any(name in headers for name in _SUBSCRIPTION_HEADERS)


@lru_cache(256)
def _accepted_ways(_url: str, _model: str, settings: int) -> list[int]:
    """One list for all the requests to a model, so that only the first has to find the parameters that it accepts."""
    return [0] * settings


@cache
def _certificates() -> SSLContext:
    return create_default_context()  # as for relayed requests, so SSL_CERT_FILE counts
