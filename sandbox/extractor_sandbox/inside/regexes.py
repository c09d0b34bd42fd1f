# mypy: ignore-errors
# ruff: noqa: F821 (the files of this folder run as one)
"""Runs inside Monty: an `re` that behaves like Python's, and the four regex helpers.

Monty's engine is the faster on a line. `_host` (patterns.py) gets the rest: a long text, where Monty is quadratic or
gives up, and the few cases where its answer would differ.
"""

import functools as _functools
import re as _re

_LONG = 5000  # guess: characters, past which a text is the host's
_VERBOSE, _ASCII = 64, 256
_compiled = {}
_templates = {}
_rare = _re.compile("[" + _RARE + "]") if _RARE else None  # see characters.py


class _Match:
    """A match made by the host."""

    def __init__(self, string, names, found):
        self.string = string
        self.names = names
        self.texts = found[0]
        self.spans = found[1]

    def __getitem__(self, group):
        return self.texts[self.names.get(group, group)]

    def group(self, *groups):
        if len(groups) > 1:
            return tuple([self[group] for group in groups])
        return self[groups[0] if groups else 0]

    def groups(self):
        return self.texts[1:]

    def groupdict(self):
        return {name: self[name] for name in self.names}

    def span(self, group=0):
        return self.spans[self.names.get(group, group)]

    def start(self, group=0):
        return self.span(group)[0]

    def end(self, group=0):
        return self.span(group)[1]


def _compile(pattern, flags=0):
    """Monty's own pattern, which is far quicker, if it suits every text that the program may have."""
    if not isinstance(pattern, str):
        return pattern
    hardest_text = _RARE + "\n" if _SEES_LINE_ENDS else _RARE
    native = _native(pattern, flags, hardest_text)
    if native:
        return native
    _search(pattern, "", flags)  # a bad pattern fails here
    methods = {"search": _search, "match": _match, "fullmatch": _fullmatch, "split": _split}
    bound = {name: _functools.partial(method, pattern, flags=flags) for name, method in methods.items()}
    return _Namespace(bound | {"pattern": pattern, "flags": flags})


def _native(pattern, flags, text):
    """Monty's compiled pattern, or None if this job is the host's."""
    if len(text) > _LONG or _HOST_ONLY or (_rare and _rare.search(text)):
        return None
    if not isinstance(pattern, str):
        pattern, flags = pattern.pattern, pattern.flags
    key = (pattern, flags) if flags else pattern
    if key not in _compiled:
        try:
            spelled = ("(?x)" + pattern, flags ^ _VERBOSE) if flags & _VERBOSE else (pattern, flags)
            _compiled[key] = None if flags & _ASCII or "(?a" in pattern else _re.compile(*spelled)
        except _re.error:
            _compiled[key] = None
    return None if "$" in pattern and text.endswith("\n") else _compiled[key]


def _native_for_all(pattern, flags, text):
    """As `_native`, for finding all matches: Monty skips an empty match after another, and Python does not."""
    native = _native(pattern, flags, text)
    if not native:
        return None
    is_anchored = native.pattern[:1] == "^" and "|" not in native.pattern
    return native if is_anchored or not native.match("") else None


def _on_host(name, pattern, flags, text, *rest):
    if not isinstance(pattern, str):
        pattern, flags = pattern.pattern, pattern.flags
    try:
        return _host(name, pattern, flags, None if text is _INPUT else text, *rest)
    except ValueError as error:
        raise _re.error(str(error)) from None


def _host_matches(how, pattern, flags, text, start=0, end=None):
    names, found = _on_host("matches", pattern, flags, text, how, start, len(text) if end is None else end)
    matches = [_Match(text, names, one) for one in found]
    if how == "finditer":
        return iter(matches)
    return matches[0] if matches else None


def _search(pattern, string, flags=0):
    native = _native(pattern, flags, string)
    return native.search(string) if native else _host_matches("search", pattern, flags, string)


def _match(pattern, string, flags=0):
    native = _native(pattern, flags, string)
    return native.match(string) if native else _host_matches("match", pattern, flags, string)


def _fullmatch(pattern, string, flags=0):
    native = _native(pattern, flags, string)
    return native.fullmatch(string) if native else _host_matches("fullmatch", pattern, flags, string)


def _finditer(pattern, string, flags=0):
    native = _native_for_all(pattern, flags, string)
    return iter(native.finditer(string)) if native else _host_matches("finditer", pattern, flags, string)


def _findall(pattern, string, flags=0):
    native = _native_for_all(pattern, flags, string)
    return native.findall(string) if native else _on_host("findall", pattern, flags, string)


def _split(pattern, string, maxsplit=0, flags=0):
    native = _native_for_all(pattern, flags, string)
    return native.split(string, maxsplit) if native else _on_host("split", pattern, flags, string, maxsplit)


def _template(replacement):
    """The replacement as Monty needs it (it reads \\1x as one name), or None if it has escapes that Monty ignores."""
    if replacement not in _templates:
        plain = not _re.search(r"\\(?![1-9](?!\d)|g<)", replacement)
        pieces = _re.split(r"\\([1-9])", replacement)
        spelled = ["\\g<" + piece + ">" if index % 2 else piece for index, piece in enumerate(pieces)]
        _templates[replacement] = "".join(spelled) if plain else None
    return _templates[replacement]


def _sub(pattern, repl, string, count=0, flags=0):
    native = _native_for_all(pattern, flags, string)
    if native and isinstance(repl, str) and _template(repl) is not None:
        return native.sub(_templates[repl], string, count)
    return _subn(pattern, repl, string, count, flags)[0]


def _subn(pattern, repl, string, count=0, flags=0):
    if isinstance(repl, str):
        return _on_host("sub", pattern, flags, string, repl, count)
    pieces = []
    position = 0
    for match in list(_finditer(pattern, string, flags))[: count or None]:
        pieces += [string[position : match.start()], repl(match)]
        position = match.end()
    return "".join(pieces) + string[position:], len(pieces) // 2


def _from_position(how):
    return lambda pattern, string, pos=0, endpos=None: _host_matches(how, pattern, 0, string, pos, endpos)


def _method_finditer(pattern, string, *bounds):
    return _host_matches("finditer", pattern, 0, string, *bounds) if bounds else _finditer(pattern, string)


def _method_findall(pattern, string, *bounds):
    if not bounds:
        return _findall(pattern, string)
    found = [_method_groups(match, "") or (match[0],) for match in _method_finditer(pattern, string, *bounds)]
    return [groups if len(groups) > 1 else groups[0] for groups in found]


def _method_split(owner, *rest, **named):
    return _split(owner, *rest, **named) if isinstance(owner, _re.Pattern) else owner.split(*rest, **named)


def _method_groups(match, default):
    return tuple([default if text is None else text for text in match.groups()])


_method_search, _method_match, _method_fullmatch = map(_from_position, ["search", "match", "fullmatch"])
_method_sub, _method_subn = _sub, _subn
re_sub, re_findall, re_split = _sub, _findall, _split


def re_match(pattern, text, flags=0):
    return _search(pattern, text, flags) is not None


_INPUT = INPUT
re = _modules["re"] = _Namespace(
    {"compile": _compile, "search": _search, "match": _match, "fullmatch": _fullmatch, "finditer": _finditer}
    | {"findall": _findall, "split": _split, "sub": _sub, "subn": _subn, "escape": _re.escape}
    | {"error": _re.error, "Pattern": _re.Pattern, "Match": _re.Match}
    | {"I": 2, "IGNORECASE": 2, "M": 8, "MULTILINE": 8, "S": 16, "DOTALL": 16, "U": 0, "UNICODE": 0}
    | {"X": _VERBOSE, "VERBOSE": _VERBOSE, "A": _ASCII, "ASCII": _ASCII}
)
