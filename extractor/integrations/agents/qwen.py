"""Qwen Code, behind the proxy only. Its saved copy gives us a whole output."""

from pathlib import Path

from extractor.agents.hosts import QWEN as HOST
from extractor.integrations import installation
from extractor.integrations.agents import settings
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Json, found

__all__ = ["BYPASS", "HOST", "point"]
BYPASS = "only an OpenAI-compatible base URL from its options, the environment or your own settings goes through it"
_URL = "OPENAI_BASE_URL"
_OPTION = "--openai-base-url"
_SYSTEM_VARIABLE = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
_SYSTEM_FOLDERS = "/etc/qwen-code", "/Library/Application Support/QwenCode", "C:/ProgramData/qwen-code"


def point(session: Session) -> None:
    home = settings.home_of(HOST)
    user = settings.read(home / "settings.json")
    project = settings.read(Path(".qwen/settings.json"))
    theirs = _base_url(session, home, user, project)
    if theirs and (url := session.via("openai", theirs, "/v1")):
        session.take(_OPTION)
        session.add(f"{_OPTION}={url}")
    # Only the system's settings outrank the user's list of models, and we must not hide an administrator's.
    has_system = _SYSTEM_VARIABLE in session.environment or any(Path(folder).exists() for folder in _SYSTEM_FOLDERS)
    if user.get("modelProviders") and "modelProviders" not in project and not has_system:
        path = session.folder / "settings.json"
        settings.write(path, settings.dumped(_proxied_models(session, user)))
        session.environment[_SYSTEM_VARIABLE] = str(path)
    if not session.only_observes:
        for command in installation.expand_commands():
            session.command.insert(_before_prompt(session), f"--allowed-tools=run_shell_command({command} *)")


def _before_prompt(session: Session) -> int:
    """Where an option that takes a list can stand without taking the words of a prompt."""
    return session.command.index("--") if "--" in session.command else len(session.command)


def _base_url(session: Session, home: Path, user: Json, project: Json) -> str | None:
    """The URL for a model that is not in its list. None if a project, which it may not trust, could name one."""
    given = session.values(_OPTION)
    if given:
        return given[-1]
    if session.environment.get(_URL):
        return session.environment[_URL]
    folders = [folder for folder in [Path.cwd(), *Path.cwd().parents] if folder != Path.home()]
    is_in_project = any(_url_in(folder / ".env") or _url_in(folder / ".qwen/.env") for folder in folders)
    if is_in_project or found(project, "security", "auth", "baseUrl") or found(project, "env", _URL):
        return None
    in_dotenv = _url_in(home / ".env") or _url_in(Path.home() / ".env")
    return in_dotenv or found(user, "env", _URL) or found(user, "security", "auth", "baseUrl") or None


def _url_in(dotenv: Path) -> str | None:
    return settings.variable_in(settings.text_of(dotenv), _URL)


def _proxied_models(session: Session, user: Json) -> Json:
    """Settings in which each of the user's OpenAI-compatible models has the proxy's URL."""
    urls: dict[str, str] = {}  # ours, by the user's
    for model in found(user, "modelProviders", "openai") or []:
        if theirs := found(model, "baseUrl"):
            urls[theirs] = urls.get(theirs) or session.via("", theirs, "") or theirs
            model["baseUrl"] = urls[theirs]
    changed = {"modelProviders": user["modelProviders"]}
    chosen = found(user, "model", "baseUrl")
    if chosen in urls:
        changed["model"] = {"baseUrl": urls[chosen]}
    return changed
