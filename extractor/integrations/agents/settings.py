"""Reads and writes the text of agents' settings."""

import codecs
import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from extractor.agents.hosts import Host
from extractor.errors import UsageError
from extractor.integrations import installation

Json = dict[str, Any]
Files = dict[Path, str | None]  # the text that each file should have; None for no file
_STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/'
_NUMBER = "\0number:"  # starts a string that stands for a number, which so keeps its spelling


def home_of(host: Host) -> Path:
    return Path(host.home.path)


def text_of(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape")


def has_comments(text: str) -> bool:
    return _without_comments(text) != text


def parsed(text: str, origin: object) -> Json:
    """An object from JSON that may have comments. `dumped` writes its decimals back as they were."""
    try:
        value = json.loads(_without_comments(text).strip() or "{}", parse_float=lambda number: _NUMBER + number)
    except ValueError as error:
        raise UsageError(f"{origin} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise UsageError(f"{origin} does not hold a JSON object")
    return value


def read(path: Path) -> Json:
    return parsed(text_of(path), path)


def dumped(value: Json, like: str = "") -> str:
    """The value as JSON, with the indentation and the line ends of the other text."""
    layout = re.match(r'\s*\{(?:\s*\n([ \t]+))?"', like)
    text = json.dumps(value, indent=layout[1] if layout else 2, ensure_ascii=False)
    text = re.sub(r'"\\u0000number:([-+.\deE]+)"', r"\1", text)
    if not layout or like.endswith("\n"):
        text += "\n"
    return text.replace("\n", line_end(like))


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def found(value: Any, *keys: str) -> Any:
    """What stands under these keys, one within another; or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def variable_in(text: str, name: str) -> str | None:
    """Its last value in the text of a .env file."""
    values = re.findall(rf"""(?m)^\s*(?:export )?{name} *= *(?:"(.*?)"|'(.*?)'|([^\s#]*))""", text)
    return "".join(values[-1]) if values else None


def filled(name: str, **values: str) -> str:
    """One of the files beside this module, with a value for each @NAME@."""
    template = text_of(Path(__file__).parent / "files" / name)
    return re.sub(r"@([A-Z]+)@", lambda hole: values[hole[1]], template)


def plugin(name: str, model: str) -> str:
    """The text of one of our JavaScript plugins, which calls this installation's hook."""
    hook = json.dumps(installation.hook_command(model))
    routes = json.dumps(installation.expand_commands())
    return filled(name, HOOK=hook, ROUTES=routes, SECONDS=str(installation.HOOK_SECONDS))


def own_files(texts: dict[Path, str], is_wanted: bool) -> Files:
    """Files that hold nothing of the user's: all of them, or none."""
    return {path: text if is_wanted else None for path, text in texts.items()}


def check_writable(path: Path) -> None:
    """Raises UsageError for a file that is marked read-only, which root could still write."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise UsageError(f"{path} is read-only, so nothing was changed")


def write(path: Path, text: str | None) -> None:
    """Writes in place, so that the file keeps its owner, mode, links and BOM. None removes it."""
    if text is None:
        path.unlink(missing_ok=True)
        return
    if not path.exists():
        _create(path.resolve())
    with open(path, "r+b") as file:
        has_bom = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        file.seek(0)
        file.write(text.encode("utf-8-sig" if has_bom else "utf-8", "surrogateescape"))
        file.truncate()


def _create(path: Path, is_folder: bool = False) -> None:
    """Makes an empty file, and the folders above it. If root makes one, it belongs to the owner of its folder."""
    if not path.parent.exists():
        _create(path.parent, is_folder=True)
    if is_folder:
        path.mkdir()
    else:
        path.touch(0o600)
    if os.name == "posix" and os.geteuid() == 0:
        owner = path.parent.stat()
        with suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid)


def _without_comments(text: str) -> str:
    return re.sub(_STRING_OR_COMMENT, r"\1", text)
