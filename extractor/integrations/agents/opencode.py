"""opencode. Behind the proxy its saved copy gives us a whole output; without one, a plugin calls our hook."""

import json
import os
import re
from pathlib import Path

from extractor.agents.hosts import OPENCODE as HOST
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Json, found

__all__ = ["BYPASS", "HOST", "files", "point"]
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
    content = session.environment.get(_CONTENT) or "{}"
    own = settings.parsed(content, _CONTENT)
    # Its settings have many sources, so it is asked for them. That leaves a lock among its state.
    project = next(filter(os.path.isdir, [*session.values("--dir"), *session.command[1:2]]), None)
    variables = {_CONTENT: content, "XDG_STATE_HOME": str(session.folder)}
    answer, _ = session.printed(["debug", "config"], project, **variables)
    config = settings.parsed(answer or "?", "the answer to `opencode debug config`")
    for name in {*_PROVIDERS, *config.get("provider", ())}:
        provider, variable, version = _PROVIDERS.get(name, ("", "", ""))
        theirs = found(config, "provider", name, "options", "baseURL") or found(config, "provider", name, "api")
        # To name a provider in its settings would switch that provider on, and might change the default model.
        is_on = name in config.get("provider", ()) or _GOOGLE_KEYS & session.environment.keys()
        if variable and not theirs:
            if url := session.via(provider, session.environment.get(variable), version):
                session.environment[variable] = url
        elif is_on and not name.endswith(_SIGNED) and (url := session.via(provider, theirs, version)):
            own.setdefault("provider", {}).setdefault(name, {}).setdefault("options", {})["baseURL"] = url
    if not session.only_observes and (rules := _bash_rules(config.get("permission") or {})):
        own["permission"] = (own["permission"] if isinstance(own.get("permission"), dict) else {}) | {"bash": rules}
    session.environment[_CONTENT] = json.dumps(own)


def files(is_wanted: bool) -> dict[Path, str]:
    command, routes = json.dumps(installation.command()), json.dumps(installation.expand_commands())
    plugin = settings.filled("opencode-plugin.js", EXTRACTOR=command, ROUTES=routes)
    return {settings.home_of(HOST) / "opencode/plugins/extractor.js": plugin * is_wanted}


def _bash_rules(permission: Json) -> Json:
    """The user's rules for the shell and then ours, as the last match wins. Empty if ours must not be added."""
    rules = permission.get("bash", permission.get("*", "allow"))
    theirs = rules if isinstance(rules, dict) else {"*": rules}
    ours = {f"{command} *": "allow" for command in installation.expand_commands()}
    is_ruled = any(re.search("extractor|expand", pattern) for pattern in theirs)  # ours would outrank that rule
    if is_ruled or (set(theirs.values()) in ({"allow"}, {"deny"}) and "*" in theirs):
        return {}
    return (theirs if "bash" in permission else {}) | ours
