"""Reads the JavaScript in which a model calls its tools, as in Codex's code mode. It never runs any."""

import re

from extractor.agents import hosts

_LONGEST = 100_000  # limit: characters that are read
_TOOL_IN_SCRIPT = hosts.any_of("script")
_STRING_IN_SCRIPT = (  # the key, if it is a command's, and the string
    r"""(["']?\b(?:cmd|command)["']?\s{0,9}[:=]\s{0,9})?"""
    r"""("(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?)"""
)
_INSERTED = r"\$\{([^}]*+)"  # code within a template string
_PRINT = r"\btext\((?:[^()]++|\([^()]*+\))*+\)"
_PRINTED_OUTPUT = r"(?:^text\(|[+:]) *+[\w.\[\]]+\.output(?= *+(?:[+,}]|\?\?|\|\||\)\Z))|\boutput *+(?=:)"


def tools_called(script: str) -> list[str]:
    """The names of the tools that the text calls; none if it is no such script."""
    return [found[found.lastindex or 0] for found in re.finditer(_TOOL_IN_SCRIPT, script[:_LONGEST])]


def commands(script: str, may_guess: bool) -> list[str]:
    """The shell commands that the script gives to its tools.

    They may come from a list, through a variable. With `may_guess`, each string that looks like one is then taken.
    """
    strings = list(re.finditer(_STRING_IN_SCRIPT, script[:_LONGEST], re.S))
    named = [_unescaped(found[2][1:-1]) for found in strings if found[1]]
    if named or not may_guess:
        return named
    texts = [_unescaped(found[2][1:-1]) for found in strings]
    return [text for text in texts if " " in text and text[0].isalpha()]


def reads_outputs(script: str) -> bool:
    """Whether JavaScript that calls tools may compute with a command's output, and not only print it."""
    code = re.sub(_STRING_IN_SCRIPT, lambda string: " + ".join(re.findall(_INSERTED, string[0])), script, flags=re.S)
    printed = re.sub(_PRINT, lambda call: re.sub(_PRINTED_OUTPUT, "", call[0]), code)
    return bool(re.search(r"\boutput\b|\bstore\(|JSON\.parse", printed))


def _unescaped(string: str) -> str:
    letters = {"n": "\n", "t": "\t"}
    return re.sub(r"\\(.)", lambda escape: letters.get(escape[1], escape[1]), string, flags=re.S)
