"""Writes changed values back into the JSON text that was received, so that every other byte stays as it was.

Parsing and dumping would respell numbers and escapes, which a provider may show to the model.
"""

import json
import re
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
    """Returns the end of the value that starts at `at`. Under a duplicate key, that value may not be `old`."""
    if old is not new and text[at] == "{" and isinstance(old, dict) and old and _has_keys(new, old):
        at = _next(text, at + 1)
        while text[at] != "}":
            key, at = _value_at(text, at)
            at = _next(text, _walk(text, _next(text, at), old.get(key), new.get(key), edits))
        edits += [(at, at, f", {json.dumps(key)}: {json.dumps(new[key])}") for key in new if key not in old]
        return at + 1
    if old is not new and text[at] == "[" and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        at, pairs = _next(text, at + 1), zip(old, new, strict=True)
        while text[at] != "]":
            before, after = next(pairs, (None, None))
            at = _next(text, _walk(text, at, before, after, edits))
        return at + 1
    value, end = _value_at(text, at)
    if new is not old and new != old and value == old:
        edits.append((at, end, json.dumps(new)))
    return end


def _has_keys(new: Any, old: dict[str, Any]) -> bool:
    return isinstance(new, dict) and new.keys() >= old.keys()


def _next(text: str, at: int) -> int:
    gap = _between.match(text, at)
    return gap.end() if gap else at
