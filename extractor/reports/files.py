"""Finds and reads the files for `stats --replay`: JSON or JSON Lines, with requests or a transcript's records."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from extractor.agents.apis import formats
from extractor.agents.apis.conversation import Json
from extractor.errors import UsageError

_WRAPPERS = "body", "params", "request"  # of the providers' batch files, and of most request loggers


def under(places: Iterable[Path]) -> list[Path]:
    """Each file, with those of its subagents, which lie in a folder of its name; and the JSON Lines in each folder."""
    found: list[Path] = []
    for place in places:
        folder = place if place.is_dir() else place.with_suffix("") / "subagents"
        found += [place] * (folder != place) + sorted(filter(Path.is_file, folder.rglob("*.jsonl")))
    return list(dict.fromkeys(found))


def values(path: Path) -> Iterator[Any]:
    """Each line's value, None for one that is not JSON; or the file's one value. An array gives its items."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            for value in _documents(file):
                yield from value if isinstance(value, list) else [value]
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None


def request_in(value: Any) -> Json | None:
    """The body of a request in any known format, if `value` is one or wraps one."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get(formats.api_of(value).FIELD), list):
        return value
    if "model" in value and "messages" not in value and isinstance(value.get("input"), str):
        return value | {"input": [{"role": "user", "content": value["input"]}]}
    inner = next((value[name] for name in _WRAPPERS if name in value), None)
    return request_in(_parsed(inner) if isinstance(inner, str) else inner)


def _documents(file: TextIO) -> Iterator[Any]:
    """JSON Lines are read one at a time, since a log of growing requests is large."""
    lines: Iterator[str] = (line for line in file if line.strip())
    first = next(lines, "")
    if _parsed(first) is None:
        rest = list(lines)
        if (whole := _parsed(first + "".join(rest))) is not None:
            return iter([whole])
        lines = iter(rest)
    return map(_parsed, chain([first], lines))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
