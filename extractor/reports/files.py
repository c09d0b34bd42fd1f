"""Finds and reads the files for `stats --replay`: JSON or JSON Lines, with requests or a transcript's records."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from extractor.agents.apis import formats
from extractor.agents.apis.conversation import Json
from extractor.errors import UsageError

_WRAPPERS = "body", "params", "request"  # of the providers' batch files, and of most request loggers


def under(places: Iterable[Path]) -> list[Path]:
    """The JSON Lines files in each folder, and each named file with the transcripts of its subagents."""
    found: list[Path] = []
    for place in places:
        folder = place
        if not place.is_dir():
            found.append(place)
            folder = place.with_suffix("") / "subagents"
        found += sorted(filter(Path.is_file, folder.rglob("*.jsonl")))
    return list(dict.fromkeys(found))


def values(path: Path) -> Iterator[Any]:
    """The JSON values in a file, with None for a line that is not JSON. An array gives its items."""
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


def _documents(file: TextIO) -> Iterable[Any]:
    """The file's one document, or else its lines. Those are read one at a time, since a log of requests is large."""
    lines: Iterator[str] = filter(str.strip, file)
    start = list(islice(lines, 1))
    if _parsed("".join(start)) is None:
        start += lines
        whole = _parsed("".join(start))
        if whole is not None:
            return [whole]
    return map(_parsed, chain(start, lines))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
