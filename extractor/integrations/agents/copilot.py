"""GitHub Copilot CLI. Behind the proxy its saved copy gives us a whole output; without one, it calls our hook."""

import shlex

from extractor.agents.hosts import COPILOT as HOST
from extractor.errors import UsageError
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "only a provider in COPILOT_PROVIDER_BASE_URL goes through the proxy; use `extractor setup copilot`"
_URL = "COPILOT_PROVIDER_BASE_URL"


def point(session: Session) -> None:
    theirs = session.environment.get(_URL)
    is_anthropic = session.environment.get("COPILOT_PROVIDER_TYPE") == "anthropic"
    provider, version = ("anthropic", "") if is_anthropic else ("openai", "/v1")
    if theirs and (url := session.via(provider, theirs, version)):
        session.environment[_URL] = url


def files(is_wanted: bool, model: str) -> Files:
    if is_wanted and model.startswith(("anthropic:", "openai:")):
        raise UsageError("Copilot CLI gives its hooks no API keys; use --model claude or --model codex")
    words = installation.hook_command(model)
    quoted = ["'" + word.replace("'", "''") + "'" for word in words]
    hook = {
        "type": "command",
        "bash": shlex.join(words) + "; exit 0",
        "powershell": f"& {' '.join(quoted)}; exit 0",
        "timeoutSec": installation.HOOK_SECONDS,
    }
    text = settings.dumped({"version": 1, "hooks": {HOST.event: [hook]}})
    return settings.own_files({settings.home_of(HOST) / "hooks/extractor.json": text}, is_wanted)


def notes(is_wanted: bool, model: str) -> list[str]:
    """We allow nothing: its rules could only allow `extractor run` too, and a hook would outrank deny rules."""
    if is_wanted:
        return ["Copilot will ask before it runs `extractor expand`, which gets back what was cut."]
    return []
