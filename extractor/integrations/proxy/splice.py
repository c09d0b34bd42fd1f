"""Writes changed values back into the JSON text that was received, so that every other byte stays as it was.

Parsing and dumping would respell numbers and escapes, which a provider may show to the model.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_value_at = json.JSONDecoder().raw_decode
_between = re.compile(r"[ \t\r\n,:]*")  # the text is known to parse, so punctuation needs no checking
Edits = list[tuple[int, int, str]]


def spliced(text: str, old: Any, new: Any) -> str:
    """`old` is `text` parsed. `new` shares every part of `old` that has no change."""
    edits: Edits = []
    _walk(text, _next(text, 0), old, new, edits)
    pieces: list[str] = []
    done = 0
    for start, end, replacement in edits:
        pieces += text[done:start], replacement
        done = end
    return "".join([*pieces, text[done:]])


def _walk(text: str, at: int, old: Any, new: Any, edits: Edits) -> int:
    """Adds the edits within the value that starts at `at`, and returns its end."""
    if old is not new:
        if text[at] == "{" and isinstance(old, dict) and old and _has_keys(new, old):
            return _walk_object(text, at, old, new, edits)
        if text[at] == "[" and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return _walk_array(text, at, zip(old, new, strict=True), edits)
    value, end = _value_at(text, at)
    if new is not old and new != old and value == old:  # under a duplicate key, the value may not be `old`
        edits.append((at, end, json.dumps(new)))
    return end


def _walk_object(text: str, at: int, old: dict[str, Any], new: dict[str, Any], edits: Edits) -> int:
    at = _next(text, at + 1)
    while text[at] != "}":
        key, end = _value_at(text, at)
        end = _walk(text, _next(text, end), old.get(key), new.get(key), edits)
        at = _next(text, end)
    for key in new:
        if key not in old:
            edits.append((at, at, f", {json.dumps(key)}: {json.dumps(new[key])}"))
    return at + 1


def _walk_array(text: str, at: int, pairs: Iterator[tuple[Any, Any]], edits: Edits) -> int:
    at = _next(text, at + 1)
    while text[at] != "]":
        old, new = next(pairs, (None, None))
        end = _walk(text, at, old, new, edits)
        at = _next(text, end)
    return at + 1


def _has_keys(new: Any, old: dict[str, Any]) -> bool:
    return isinstance(new, dict) and new.keys() >= old.keys()


def _next(text: str, at: int) -> int:
    gap = _between.match(text, at)
    return gap.end() if gap else at
