"""Codex. It saves no copy, and its hooks get an output that is already cut, so its shell's start-up file calls us."""

import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any

from extractor.agents.hosts import CODEX as HOST
from extractor.errors import UsageError
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import found

__all__ = ["BYPASS", "HOST", "files", "point"]
BYPASS = "it may use a built-in provider other than OpenAI, a managed configuration, or its shared background server"
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_OURS = " # added by extractor setup"


def point(session: Session) -> None:
    home, overrides = settings.home_of(HOST), session.take("-c", "--config")
    profiles = [home / f"{name}.config.toml" for name in session.values("-p", "--profile")]
    layers = [_toml(path) for path in [Path("/etc/codex/config.toml"), home / "config.toml", *profiles]]
    layers += map(_override, overrides)

    def setting(*keys: str) -> Any:
        return next(filter(None, (found(layer, *keys) for layer in reversed(layers))), None)

    provider = setting("model_provider") or "openai"
    keys = ["openai_base_url"] if provider == "openai" else ["model_providers", provider, "base_url"]
    theirs = setting(*keys) or (_CHATGPT if provider == "openai" and _has_chatgpt_login(session) else None)
    if (theirs or provider == "openai") and (url := session.via("openai", theirs, "/v1")):
        overrides.append(f"{'.'.join(keys)}={json.dumps(url)}")
    session.add(*(word for override in overrides for word in ("-c", override)))
    if not session.only_observes and os.name == "posix":
        settings.write(session.folder / ".zshenv", _script(session.environment))
        session.environment |= _variables(session.folder)


def files(is_wanted: bool) -> dict[Path, str]:
    if is_wanted and os.name != "posix":
        raise UsageError("Codex can be set up only where it runs bash or zsh; use `extractor proxy -- codex`")
    path, folder = settings.home_of(HOST) / ".env", settings.home_of(HOST) / "extractor"
    text = re.sub(rf"(?m)^.*{_OURS}\r?$\n?", "", settings.text_of(path))
    names = "BASH_ENV", "ZDOTDIR"
    theirs = os.environ | {name: value for name in names if (value := settings.variable_in(text, name))}
    if is_wanted:
        end = "\r\n" if "\r\n" in text else "\n"
        text += end * (text[-1:] not in "\n")
        text += "".join(f"{name}={shlex.quote(value)}{_OURS}{end}" for name, value in _variables(folder).items())
    return {folder / ".zshenv": _script(theirs) * is_wanted, path: text}


def _variables(folder: Path) -> dict[str, str]:
    # In the sandbox a bash at the top level takes itself for one under sshd, and then reads no BASH_ENV.
    return {"BASH_ENV": str(folder / ".zshenv"), "ZDOTDIR": str(folder), "SHLVL": "2"}


def _script(environment: dict[str, str]) -> str:
    theirs = [f"export {n}={shlex.quote(environment[n])}" for n in ("BASH_ENV", "ZDOTDIR") if environment.get(n)]
    python, scripts = shlex.quote(sys.executable), shlex.quote(installation.scripts())
    return settings.filled("codex-start.sh", THEIRS="\n".join(theirs), PYTHON=python, SCRIPTS=scripts)


def _has_chatgpt_login(session: Session) -> bool:
    """The login may be in the system's keyring, so Codex is asked."""
    if session.environment.get("CODEX_API_KEY") and not {"exec", "e", "review"}.isdisjoint(session.command):
        return False
    return "ChatGPT" in "".join(session.printed(["login", "status"]))


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(settings.text_of(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def _override(text: str) -> Any:
    """KEY.KEY=VALUE as an object. A value that is not TOML is text."""
    keys, _, value = text.partition("=")
    try:
        layer = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        layer = value.strip()
    for key in reversed(keys.strip().split(".")):
        layer = {key: layer}
    return layer
