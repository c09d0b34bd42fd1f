r"""The characters that Python's `re` classes differently from both of our engines, such as ² and combining marks.

To Python, `\w` is letters, numbers and `_`, and `\s` includes four control characters.
"""

import re
from unicodedata import category

_CATEGORIES = {"Mn", "Mc", "Me", "No", "Pc", "Cf"}
_OTHERS = r"[\x1c-\x1f\u24b6-\u24e9\U0001f130-\U0001f189]"  # the four, and letters in circles and squares
_USUAL = bytes(range(0x1C)) + bytes(range(0x20, 0x80))
_MEMBERS = {
    r"\w": r"\p{L}\p{N}_",
    r"\W": r"\p{M}\p{Z}\p{S}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f",
    r"\s": r"\x1c-\x1f\s",
    r"\S": r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\p{L}\p{N}\p{M}\p{S}\p{P}\p{Cf}\p{Co}\p{Cn}",
}
_EDGES = {r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))", r"\B": r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))"}


def rare_in(data: bytes) -> str:
    """Such characters that stand in the data, as they are or as escapes of JSON."""
    escapes = set(re.findall(rb"\\u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*", data))
    halves = b"".join(escapes).decode("unicode_escape")
    escaped = halves.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins surrogate pairs
    plain = data.translate(None, _USUAL).decode(errors="ignore")
    unusual = {*plain, *escaped} - {"_"}
    return "".join(one for one in unusual if category(one) in _CATEGORIES or re.match(_OTHERS, one))


def spelled_out(pattern: str) -> str:
    """The pattern for the `regex` package, with Python's classes written as their members."""

    def spelled(token: re.Match[str]) -> str:
        if token[0] in _EDGES:
            return spelled_out(_EDGES[token[0]])
        if token[0] in _MEMBERS:
            return f"[{_MEMBERS[token[0]]}]"
        return re.sub(r"\\.", lambda escape: _MEMBERS.get(escape[0], escape[0]), token[0])

    return re.sub(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]", spelled, pattern)
