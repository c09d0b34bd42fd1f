"""Reads and writes the text of agents' settings."""

import codecs
import json
import os
import re
from pathlib import Path
from typing import Any

from extractor.agents.hosts import Host, folder
from extractor.errors import UsageError

Json = dict[str, Any]
_STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/'


def home_of(host: Host) -> Path:
    return Path(folder(*host.home))


def text_of(path: Path) -> str:
    """Empty if there is no such file."""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape") if path.is_file() else ""


def has_comments(text: str) -> bool:
    return re.sub(_STRING_OR_COMMENT, r"\1", text) != text


def parsed(text: str, origin: object) -> Json:
    """An object from JSON that may have comments."""
    try:
        value = json.loads(re.sub(_STRING_OR_COMMENT, r"\1", text).strip() or "{}")
    except ValueError as error:
        raise UsageError(f"{origin} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise UsageError(f"{origin} does not hold a JSON object")
    return value


def read(path: Path) -> Json:
    return parsed(text_of(path), path)


def dumped(value: Json, like: str = "") -> str:
    """Indented and ended as the other text is. An empty object is no text."""
    layout = re.match(r'\s*\{(?:\s*\n([ \t]+))?"', like)
    text = json.dumps(value, indent=layout[1] if layout else 2, ensure_ascii=False)
    text += "\n" * (not layout or like.endswith("\n"))
    return text.replace("\n", "\r\n" if "\r\n" in like else "\n") if value else ""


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
    return re.sub(r"@([A-Z]+)@", lambda hole: values[hole[1]], text_of(Path(__file__).parent / "files" / name))


def write(path: Path, text: str) -> None:
    """All or nothing, through a link, and with the file's own mode and BOM. An empty text removes the file."""
    if not text and not path.is_symlink():
        path.unlink(missing_ok=True)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(0o700 if text.startswith("#!") else 0o600)
    bom = codecs.BOM_UTF8 * (path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8))
    draft.write_bytes(bom + (text or "{}\n" * (path.suffix == ".json")).encode(errors="surrogateescape"))
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)
