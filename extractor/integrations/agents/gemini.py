"""Gemini CLI. Behind the proxy its saved copy gives us a whole output; without one, an extension calls our hook."""

import json
import shlex
from pathlib import Path

from extractor.agents.hosts import GEMINI as HOST
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files, Json, found
from extractor.version import __version__

__all__ = ["BYPASS", "HOST", "files", "notes", "point"]
BYPASS = "only a Gemini API key goes through the proxy, and not a Google login, Vertex AI or an untrusted project's URL"
_URL, _SHELL = "GOOGLE_GEMINI_BASE_URL", "run_shell_command"
_SYSTEM_VARIABLES = "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"
_SYSTEM_FOLDERS = "/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"


def point(session: Session) -> None:
    home = settings.home_of(HOST)
    user = settings.read(home / ".gemini/settings.json")
    project = settings.read(Path(".gemini/settings.json"))
    _use_proxy(session, home, user, project)
    if not session.only_observes:
        _allow_expand(session, home, [user, project])


def files(is_wanted: bool, model: str) -> Files:
    """Files of our own: its settings may hold comments, which could not be written back."""
    home = settings.home_of(HOST) / ".gemini"
    # Gemini CLI withholds an output if a hook ends with most other statuses.
    command = shlex.join(installation.hook_command(model)) + "; exit 0"
    hook = {"type": "command", "command": command, "timeout": installation.HOOK_SECONDS * 1000}
    hooks = {"hooks": {HOST.event: [{"matcher": _SHELL, "hooks": [hook]}]}}
    manifest = {"name": "extractor", "version": __version__}
    texts = {
        home / "extensions/extractor/hooks/hooks.json": settings.dumped(hooks),
        home / "extensions/extractor/gemini-extension.json": settings.dumped(manifest),
        home / "policies/extractor.toml": _policy(),
    }
    return settings.own_files(texts, is_wanted)


def notes(is_wanted: bool, model: str) -> list[str]:
    return []


def _use_proxy(session: Session, home: Path, user: Json, project: Json) -> None:
    environment = session.environment
    dotenv = _dotenv(session, home, [user, project])
    theirs = environment.get(_URL) or settings.variable_in(settings.text_of(dotenv), _URL)
    is_users = _URL in environment or dotenv.parent in (home, home / ".gemini")
    if theirs and not is_users and not _is_trusted(session, home):
        return
    url = session.via("gemini", theirs, "")
    if not url:
        return
    environment[_URL] = url
    if not theirs and "GEMINI_API_KEY" in environment and not found(user, "security", "auth", "selectedType"):
        environment["GEMINI_CLI_AUTH_OVERRIDE"] = "gemini-api-key"  # or a base URL would mean another login


def _dotenv(session: Session, home: Path, layers: list[Json]) -> Path:
    """The one .env file that Gemini CLI reads. It may not exist."""
    ignores_local = any(found(layer, "advanced", "ignoreLocalEnv") for layer in layers)
    reads_local = not ignores_local and "--ignore-env" not in session.command
    for folder in [Path.cwd(), *Path.cwd().parents, home]:
        if (folder / ".gemini/.env").is_file():
            return folder / ".gemini/.env"
        if (reads_local or folder == home) and (folder / ".env").is_file():
            return folder / ".env"
    return home / ".env"


def _allow_expand(session: Session, home: Path, layers: list[Json]) -> None:
    """--policy replaces the policies that would apply, so it is given only when those are known for certain."""
    if not session.values("--policy"):
        system = [Path(session.environment.get(name, "")) for name in _SYSTEM_VARIABLES]
        for folder in _SYSTEM_FOLDERS:
            system += Path(folder).glob("*.json")
        if any("policyPaths" in layer for layer in [*layers, *map(settings.read, system)]):
            return
        session.add(f"--policy={home / '.gemini/policies'}")
    ours = session.folder / "extractor.toml"
    settings.write(ours, _policy())
    session.add(f"--policy={ours}")


def _policy() -> str:
    """At the lowest priority, so that any rule of the user's outranks it."""
    commands = json.dumps(installation.expand_commands())
    return f'[[rule]]\ntoolName = "{_SHELL}"\ncommandPrefix = {commands}\ndecision = "allow"\npriority = 0\n'


def _is_trusted(session: Session, home: Path) -> bool:
    if "--skip-trust" in session.command or session.environment.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    levels = settings.read(home / ".gemini/trustedFolders.json")
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if level := levels.get(str(folder)):
            return level in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
