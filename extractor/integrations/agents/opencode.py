"""opencode. Behind the proxy its saved copy gives us a whole output; without one, a plugin calls our hook."""

import os
import re

from extractor.agents.hosts import OPENCODE as HOST
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files, Json, found

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "only Anthropic, OpenAI with a key, Google, and providers with a baseURL in its settings go through the proxy"
_CONTENT = "OPENCODE_CONFIG_CONTENT"
_GOOGLE_KEYS = {"GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"}
_SIGNED = "bedrock", "vertex", "vertex-anthropic"  # a changed request would not match its signature
# By its name for a provider: ours, the variable that its SDK reads, and the path that the SDK expects.
_PROVIDERS = {
    "anthropic": ("anthropic", "ANTHROPIC_BASE_URL", "/v1"),
    "openai": ("openai", "OPENAI_BASE_URL", "/v1"),
    "google": ("gemini", "", "/v1beta"),
}


def point(session: Session) -> None:
    own = settings.parsed(session.environment.get(_CONTENT, ""), _CONTENT)
    config = _resolved_settings(session)
    for name in {*_PROVIDERS, *config.get("provider", ())}:
        if url := _point_provider(session, config, name):
            provider = own.setdefault("provider", {}).setdefault(name, {})
            provider.setdefault("options", {})["baseURL"] = url
    rules = _bash_rules(config.get("permission") or {})
    if rules and not session.only_observes:
        if not isinstance(own.get("permission"), dict):
            own["permission"] = {}
        own["permission"]["bash"] = rules
    session.environment[_CONTENT] = settings.dumped(own)


def files(is_wanted: bool, model: str) -> Files:
    path = settings.home_of(HOST) / "opencode/plugins/extractor.js"
    return settings.own_files({path: settings.plugin("opencode-plugin.js", model)}, is_wanted)


def notes(is_wanted: bool, model: str) -> list[str]:
    return []


def _resolved_settings(session: Session) -> Json:
    """Its settings have many sources, so it is asked for them."""
    named = [*session.values("--dir"), *session.command[1:2]]
    project = next(filter(os.path.isdir, named), None)
    # To ask leaves a lock among its state, so that goes to our folder.
    variables = {_CONTENT: session.environment.get(_CONTENT) or "{}", "XDG_STATE_HOME": str(session.folder)}
    answer, _ = session.printed(["debug", "config"], project, **variables)
    return settings.parsed(answer or "?", "the answer to `opencode debug config`")


def _point_provider(session: Session, config: Json, name: str) -> str | None:
    """Sets the provider's variable if that is enough. Otherwise returns the URL to put in its settings, if any."""
    provider, variable, version = _PROVIDERS.get(name, ("", "", ""))
    theirs = found(config, "provider", name, "options", "baseURL") or found(config, "provider", name, "api")
    if variable and not theirs:
        if url := session.via(provider, session.environment.get(variable), version):
            session.environment[variable] = url
        return None
    # To name a provider in its settings would switch that provider on, and might change the default model.
    is_on = name in config.get("provider", ()) or _GOOGLE_KEYS & session.environment.keys()
    if is_on and not name.endswith(_SIGNED):
        return session.via(provider, theirs, version)
    return None


def _bash_rules(permission: Json) -> Json:
    """The user's rules for the shell and then ours, as the last match wins. Empty if ours must not be added."""
    rules = permission.get("bash", permission.get("*", "allow"))
    theirs = rules if isinstance(rules, dict) else {"*": rules}
    ours = {f"{command} *": "allow" for command in installation.expand_commands()}
    if any(re.search("extractor|expand", pattern) for pattern in theirs):  # ours would outrank that rule
        return {}
    if "*" in theirs and set(theirs.values()) in ({"allow"}, {"deny"}):  # nothing to allow, or no shell to allow it in
        return {}
    return theirs | ours if "bash" in permission else ours
