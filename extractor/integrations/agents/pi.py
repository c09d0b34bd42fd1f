"""pi. Behind the proxy its saved copy gives us a whole output; without one, an extension calls our hook."""

import json

from extractor.agents.hosts import PI as HOST
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files, found

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "only Anthropic, OpenAI, Google and providers with a baseUrl in models.json go through the proxy"
# By its name for a provider: ours, and the path that its base URL ends in.
_PROVIDERS = {"anthropic": ("anthropic", ""), "openai": ("openai", "/v1"), "google": ("gemini", "/v1beta")}


def point(session: Session) -> None:
    """Only an extension can change a base URL for one run."""
    configured = settings.read(settings.home_of(HOST) / "models.json").get("providers") or {}
    calls = []
    for name in {*_PROVIDERS, *configured}:
        models = found(configured, name, "models") or []
        if "bedrock" in name or any(found(model, "baseUrl") for model in models):  # ours would replace their own
            continue
        provider, version = _PROVIDERS.get(name, ("", ""))
        if url := session.via(provider, found(configured, name, "baseUrl"), version):
            calls.append(f"pi.registerProvider({json.dumps(name)}, {json.dumps({'baseUrl': url})})")
    path = session.folder / "proxy.js"
    settings.write(path, f"export default function (pi) {{ {'; '.join(calls)} }}\n")
    session.add("--extension", str(path))


def files(is_wanted: bool, model: str) -> Files:
    path = settings.home_of(HOST) / "extensions/extractor.js"
    return settings.own_files({path: settings.plugin("pi-extension.js", model)}, is_wanted)


def notes(is_wanted: bool, model: str) -> list[str]:
    return []
