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
    spend_cap: float | None  # None for the default
    observe: bool
    agent: Host | None = None  # the one that the proxy started, whose saved copies it may read


def is_plain(url: str) -> bool:
    """Whether the URL can be an upstream: http(s), with no password, no query and no `${NAME}` to fill in."""
    try:
        parts = urlsplit(url)
        extras = parts.query or parts.fragment or "@" in parts.netloc or "{" in url
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not extras)
    except ValueError:
        return False


def provider_of(path: str, headers: Mapping[str, str], upstreams: Mapping[str, str]) -> str:
    """The name of a request's upstream. On an unknown path the credential decides, so no key goes astray."""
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
    owner = next((provider for provider, url in PROVIDERS.items() if base.startswith(url)), None)
    if not owner:
        return False
    foreign = [starts for provider, starts in _KEYS.items() if provider != owner]
    return any(key.startswith(starts) for key in credentials for starts in foreign)


def namespace_of(credentials: Iterable[str]) -> str:
    """A hash of the credentials. It is never empty, as that namespace can read every original."""
    keys = json.dumps(sorted(set(credentials)))
    return hashlib.sha256(b"extractor namespace" + keys.encode()).hexdigest()[:32]


def target(provider: str, base: str, path: str) -> str:
    """The upstream URL for a request's path. If the base URL has a version in it, the path's own /v1 is dropped."""
    if provider not in PROVIDERS:
        return base + path.removeprefix(f"/{provider}")
    versioned = re.search(r"/v\d", urlsplit(base).path) if provider == "openai" else base.endswith("/v1")
    if versioned and path.startswith("/v1/"):
        path = path.removeprefix("/v1")
    return base + path


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
