"""Gemini CLI. Behind the proxy its saved copy gives us a whole output; without one, an extension calls our hook."""

import json
import shlex
from pathlib import Path

from extractor.agents.hosts import GEMINI as HOST
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import found
from extractor.version import __version__

__all__ = ["BYPASS", "HOST", "files", "point"]
BYPASS = "only a Gemini API key goes through the proxy, and not a Google login, Vertex AI or an untrusted project's URL"
_URL, _SHELL = "GOOGLE_GEMINI_BASE_URL", "run_shell_command"
_SYSTEM_VARIABLES = "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"
_SYSTEM_FOLDERS = "/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"


def point(session: Session) -> None:
    home, environment = settings.home_of(HOST), session.environment
    user, project = settings.read(home / ".gemini/settings.json"), settings.read(Path(".gemini/settings.json"))
    places = [folder / name for folder in [Path.cwd(), *Path.cwd().parents, home] for name in (".gemini/.env", ".env")]
    if "--ignore-env" in session.command or any(found(each, "advanced", "ignoreLocalEnv") for each in (user, project)):
        places = [path for path in places if path.parent == home or path.parent.name == ".gemini"]
    dotenv = next(filter(Path.is_file, places), home / ".env")
    theirs = environment.get(_URL) or settings.variable_in(settings.text_of(dotenv), _URL)
    is_users = _URL in environment or dotenv.parent in (home, home / ".gemini")
    if (not theirs or is_users or _is_trusted(session, home)) and (url := session.via("gemini", theirs, "")):
        environment[_URL] = url
        if not theirs and "GEMINI_API_KEY" in environment and not found(user, "security", "auth", "selectedType"):
            environment["GEMINI_CLI_AUTH_OVERRIDE"] = "gemini-api-key"  # or a base URL would mean another login
    # The option replaces the policies that would apply, so it is given only when those are known for certain.
    system = [Path(environment.get(name, "")) for name in _SYSTEM_VARIABLES]
    system += [path for folder in _SYSTEM_FOLDERS for path in Path(folder).glob("*.json")]
    is_usual = not any("policyPaths" in layer for layer in [user, project, *map(settings.read, system)])
    if not session.only_observes and ((given := session.values("--policy")) or is_usual):
        settings.write(ours := session.folder / "extractor.toml", _policy())
        session.add(*(f"--policy={path}" for path in [*[home / ".gemini/policies"] * (not given), ours]))


def files(is_wanted: bool) -> dict[Path, str]:
    """Files of our own: its settings may hold comments, which could not be written back."""
    home = settings.home_of(HOST) / ".gemini"
    # Gemini CLI withholds an output if a hook ends with most other statuses.
    hook = {"type": "command", "command": shlex.join([*installation.command(), "hook"]) + "; exit 0"}
    texts = {
        "extensions/extractor/hooks/hooks.json": settings.dumped(
            {"hooks": {HOST.event: [{"matcher": _SHELL, "hooks": [hook]}]}}
        ),
        "extensions/extractor/gemini-extension.json": settings.dumped({"name": "extractor", "version": __version__}),
        "policies/extractor.toml": _policy(),
    }
    return {home / name: text * is_wanted for name, text in texts.items()}


def _policy() -> str:
    """At the lowest priority, so that any rule of the user's outranks it."""
    commands = json.dumps(installation.expand_commands())
    return f'[[rule]]\ntoolName = "{_SHELL}"\ncommandPrefix = {commands}\ndecision = "allow"\npriority = 0\n'


def _is_trusted(session: Session, home: Path) -> bool:
    if "--skip-trust" in session.command or session.environment.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    levels = settings.read(home / ".gemini/trustedFolders.json")
    nearest = next(filter(None, (levels.get(str(folder)) for folder in [Path.cwd(), *Path.cwd().parents])), "")
    return nearest in ("TRUST_FOLDER", "TRUST_PARENT")
