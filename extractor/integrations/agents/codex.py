"""Codex. Its shell's start-up file calls us.

It saves no copy of an output. Its hooks get text that is already truncated, and in code mode they can replace that only
by an error, which ends the model's script.
"""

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
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files, found

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "it may use a built-in provider other than OpenAI, a managed configuration, or its shared background server"
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_START_VARIABLES = "BASH_ENV", "ZDOTDIR"
_OURS = " # added by extractor setup"


def point(session: Session) -> None:
    home = settings.home_of(HOST)
    overrides = session.take("-c", "--config")
    profiles = [home / f"{name}.config.toml" for name in session.values("-p", "--profile")]
    layers = [_toml(path) for path in [Path("/etc/codex/config.toml"), home / "config.toml", *profiles]]
    layers += map(_override, overrides)

    provider = _setting(layers, "model_provider") or "openai"
    is_openai = provider == "openai"
    keys = ["openai_base_url"] if is_openai else ["model_providers", provider, "base_url"]
    theirs = _setting(layers, *keys)
    if is_openai and not theirs and _has_chatgpt_login(session):
        theirs = _CHATGPT
    if (theirs or is_openai) and (url := session.via("openai", theirs, "/v1")):
        overrides.append(f"{'.'.join(keys)}={json.dumps(url)}")
    for override in reversed(overrides):
        session.add("-c", override)
    if not session.only_observes and os.name == "posix":
        settings.write(session.folder / ".zshenv", _script(session.environment, ""))
        session.environment |= _variables(str(session.folder), session.environment.get("SHLVL", ""))


def files(is_wanted: bool, model: str) -> Files:
    if is_wanted and os.name != "posix":
        raise UsageError("Codex can be set up only where it runs bash or zsh; use `extractor proxy -- codex`")
    home = settings.home_of(HOST)
    dotenv, script = home / ".env", home / "extractor/.zshenv"
    text = _without_ours(dotenv)
    if not is_wanted:
        return {dotenv: text, script: None}
    theirs = dict(os.environ)
    for name in _START_VARIABLES:
        theirs[name] = settings.variable_in(text or "", name) or theirs.get(name, "")
    return {script: _script(theirs, model), dotenv: _with_ours(text)}


def notes(is_wanted: bool, model: str) -> list[str]:
    if is_wanted and model:
        return ["The model is asked only for commands that Codex runs with network access."]
    return []


def _without_ours(dotenv: Path) -> str | None:
    """The text that the file had before we added our lines; None if there was no file."""
    if not dotenv.is_file():
        return None
    text = settings.text_of(dotenv)
    theirs = re.sub(rf"(?m)^.*{_OURS}\r?$\n?", "", text)
    if text.endswith(_OURS):
        return theirs.removesuffix(settings.line_end(text))
    is_only_ours = text and not theirs and not dotenv.is_symlink()
    return None if is_only_ours else theirs


def _with_ours(text: str | None) -> str:
    """Our lines end as the user's text did, with a line end or without, so that undoing can restore its bytes."""
    # Codex fills in these variables, so the lines still hold after the home folder has moved.
    folder = "${CODEX_HOME}/extractor" if os.environ.get(HOST.home.variable) else "${HOME}/.codex/extractor"
    lines = [f'{name}="{value}"{_OURS}' for name, value in _variables(folder, "${SHLVL}").items()]
    if text is None:
        return "\n".join(lines) + "\n"
    end = settings.line_end(text)
    if text.endswith("\n"):
        return text + end.join(lines) + end
    return end.join([text, *lines])


def _variables(folder: str, level: str) -> dict[str, str]:
    # In the sandbox a bash at the top level takes itself for one under sshd, and then reads no BASH_ENV.
    return {"BASH_ENV": f"{folder}/.zshenv", "ZDOTDIR": folder, "EXTRACTOR_SHLVL": level, "SHLVL": "2"}


def _script(environment: dict[str, str], model: str) -> str:
    theirs = [f"export {name}={shlex.quote(environment[name])}" for name in _START_VARIABLES if environment.get(name)]
    python = shlex.quote(sys.executable)
    return settings.filled("codex-start.sh", THEIRS="\n".join(theirs), PYTHON=python, MODEL=shlex.quote(model))


def _setting(layers: list[Any], *keys: str) -> Any:
    """The value in the last layer that has one."""
    for layer in reversed(layers):
        if value := found(layer, *keys):
            return value
    return None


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
