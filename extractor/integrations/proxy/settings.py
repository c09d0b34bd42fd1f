"""What a proxy was started with, and which upstream and namespace a request belongs to."""

import hashlib
import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from extractor.agents.hosts import Host
from extractor.gateway import Policy

PROVIDERS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com",
    "gemini": "https://generativelanguage.googleapis.com",
}
_GEMINI_PATH = r"^(/upload)?/v1(alpha|beta|internal)|[?&]key=|:(generate|streamGenerate)Content"
_KEYS = {"anthropic": ("sk-ant-",), "openai": ("sk-proj-", "sk-svcacct-", "sk-admin-"), "gemini": ("AIza", "ya29.")}


class Settings(NamedTuple):
    upstreams: dict[str, str]  # base URLs by provider, and by the path `via/N` that an agent was given for one
    host: str
    port: int
    policy: Policy
    store: str | None  # None for the default
    model: str | None
    spend_cap: float
    observe: bool
    agent: Host | None = None  # the one that the proxy started, whose saved copies it may read


def is_plain(url: str) -> bool:
    """Whether it can be an upstream. An agent may fill in a `${NAME}` only when it calls."""
    try:
        parts = urlsplit(url)
        extras = parts.query or parts.fragment or "@" in parts.netloc or "{" in url
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not extras)
    except ValueError:
        return False


def provider_of(path: str, headers: Mapping[str, str], upstreams: Mapping[str, str]) -> str:
    """The credential is looked at too, so that on an unknown path one provider's key never reaches another."""
    if via := re.match(r"/(via/\d+)(?![^/?])", path):
        return via[1]
    if "x-goog-api-key" in headers or re.search(_GEMINI_PATH, path):
        return "gemini"
    if re.match(r"(/v1)?/(chat/completions|responses)", path):
        return "openai"
    if re.match(r"/v1/(messages|complete\b)", path) or "sk-ant-" in headers.get("authorization", ""):
        return "anthropic"
    if any(name.lower().startswith(("anthropic-", "x-api-key")) for name in headers):
        return "anthropic"
    return "openai" if "openai" in upstreams else "anthropic"


def is_misdirected(credentials: Iterable[str], base: str) -> bool:
    """Whether one provider's key would go to another's own address. Anywhere else may be a gateway to both."""
    others = (starts for provider, starts in _KEYS.items() if not base.startswith(PROVIDERS[provider]))
    foreign = tuple(start for starts in others for start in starts)
    return base.startswith(tuple(PROVIDERS.values())) and any(key.startswith(foreign) for key in credentials)


def namespace_of(credentials: Iterable[str]) -> str:
    """A hash, which is all that is kept of them. Never empty: that namespace is the store's owner's, who reads all."""
    return hashlib.sha256(b"extractor namespace" + json.dumps(sorted(set(credentials))).encode()).hexdigest()[:32]


def target(provider: str, base: str, path: str) -> str:
    """A base URL may be given with its version, as OpenAI's SDK takes it. The request's own /v1 then goes."""
    if provider not in PROVIDERS:
        return base + path.removeprefix(f"/{provider}")
    versioned = re.search(r"/v\d", urlsplit(base).path) if provider == "openai" else base.endswith("/v1")
    return base + (path.removeprefix("/v1") if versioned and path.startswith("/v1/") else path)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
