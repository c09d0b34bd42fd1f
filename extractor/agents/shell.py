"""Judges each part of a shell command by what it prints. It never runs or changes one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extractor.core.call import Purpose

HANDLE = r"\bx\d{18}\b"
_LONGEST = 100_000  # limit: characters of a command that are read
_DEEPEST = 4  # limit: shells within shells
_TOKEN = r"""\d?>&\d|&>>?|&&|\|[|&]|\d?>>?|[|;&\n()]|(?:[^\s|;&()>'"\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++"""
_PRINTERS = {"cat", "nl", "head", "tail", "sed", "awk", "bat", "less", "more", "pr", "type", "get-content", "gc"}
_PAGERS = _PRINTERS | {"cut", "tr", "fold", "expand", "select-object"}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "locate", "select-string", "findstr"}
_SILENT = {"cd", "pushd", "popd", "export", "set", "unset", "source", ".", "true", ":", "mkdir", "touch", "sleep"}
_SILENT |= {"echo", "printf", "pwd", "wc", "test", "[", "[[", "for", "done", "fi", "}", "exit", "chmod"}
_KEYWORDS = {"do", "then", "else", "if", "while", "{", "!"}
_SHELLS = {"bash", "sh", "zsh", "dash"}
# What runs another command: the letters of its options that take a value, and how many operands come first.
_WRAPPERS = {
    **dict.fromkeys(("time", "command", "exec", "nohup", "stdbuf", "bunx", "uvx", "extractor run"), ("", 0)),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "npm exec"), ("", 0)),
    **dict.fromkeys(("docker exec", "podman exec", "docker run", "docker compose exec"), ("euvwp", 1)),
    **dict.fromkeys(("kubectl exec", "oc exec"), ("cn", 1)),
    "sudo": ("ugp", 0),
    "env": ("uC", 0),
    "nice": ("n", 0),
    "xargs": ("InPd", 0),
    "npx": ("p", 0),
    "uv run": ("p", 0),
    "conda run": ("np", 0),
    "timeout": ("sk", 1),
    "ssh": ("bcEeFiJLlOopRS", 1),
}


class Step(NamedTuple):
    """One pipeline that prints something."""

    program: str
    purpose: Purpose
    reads: list[str]
    narrowed: bool


def steps(command: str) -> list[Step]:
    """The parts of a command whose output the agent sees, in order."""
    return [_judged(stages) for stages in _pipelines(command, 0) if not _is_silent(stages)]


def writes(command: str) -> bool:
    """Whether the command may change a file that it names."""
    redirects = r"(?<![0-9&=-])>(?!&| ?/dev/null)"
    in_place = r"\b(?:sed|perl)\b[^|;&\n]{0,200}?\s(?:-[a-zA-Z]*i|--in-place)"
    return bool(re.search(rf"{redirects}|{in_place}|\b(?:tee|patch|apply_patch|write|write_text)\b", command))


def is_exempt(command: str) -> bool:
    """Whether EXTRACTOR_OFF=1 stands before one of its parts."""
    return "EXTRACTOR_OFF=" in command and any(
        re.fullmatch("EXTRACTOR_OFF=(['\"]?)1\\1", token) for token in _tokens(command)
    )


def is_log(path: str) -> bool:
    """Whether the file holds a run's output. What a test expects of a program is source, whatever its name."""
    if re.search(r"(?i)expected|golden|fixture|snapshot|testdata", path):
        return False
    return bool(re.search(r"(?i)(?:\.log(?:\.\d+)?|\.out|(?:\b|_)(?:log|out|output)\.txt)$|^/var/log/", path[-200:]))


def has_row_limit(query: str) -> bool:
    """Whether an SQL query says how many rows it wants."""
    return bool(re.search(r"(?i)\b(?:limit|fetch first|select top) +\d", query)) and "select" in query.lower()


def _judged(stages: list[list[str]]) -> Step:
    first, *later = stages
    narrowed = any(stage[0] in ("head", "tail") or stage[:2] == ["sed", "-n"] for stage in stages)
    narrowed = (narrowed and not {"-f", "-F"} & set(first)) or has_row_limit(" ".join(first))
    if first[:2] == ["extractor", "expand"] or any(re.search(rf"{HANDLE}|/expand/\w{{6}}", w[:200]) for w in first):
        return Step(first[0], "expand", [], narrowed)
    if all(stage[0] in _PAGERS or _in_context(stage) for stage in later) and (files := _printed(first)):
        return Step(first[0], "read", files, narrowed)
    searches = first[:2] in (["git", "grep"], ["git", "ls-files"]) or any(stage[0] in _SEARCHERS for stage in stages)
    return Step(first[0], "search" if searches else "run", [], narrowed)


def _is_silent(stages: list[list[str]]) -> bool:
    """Whether it prints a line or two at most. A run that is sent to a file may still print its errors."""
    program, last = stages[0][0], stages[-1]
    if program in _SILENT and len(stages) == 1:
        return True
    in_place = last[0] == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in last[1:])
    return in_place or (program in _PRINTERS and not {">", ">>", "1>", "&>"}.isdisjoint(last))


def _printed(words: list[str]) -> list[str]:
    """The files whose text one program prints, whole or in part."""
    program, *rest = words
    operands = [word for word in rest if not re.match(r"[-<]|\d?>|\+?\d+$|/dev/null", word)]
    if program == "git":
        shows = operands[:1] in (["show"], ["cat-file"])
        return [word.partition(":")[2] for word in operands[1:] if ":" in word] if shows else []
    if program == "find":
        return operands[:1] if "-exec" in rest and _PRINTERS.intersection(rest) else []
    if _in_context(words):
        return [path for path in operands[1:] or ["."] if not is_log(path)]
    if program in ("sed", "awk"):  # the agent chose the lines, so a log counts too
        return operands[1:]
    return [path for path in operands if not is_log(path)] if program in _PRINTERS else []


def _in_context(words: list[str]) -> bool:
    """Whether it is a search that shows the lines around each match, or every line, and so a way to read."""
    return words[0] in ("grep", "rg") and any(re.match(r"-[a-zA-Z]*[ABC]|--\S*context|\^?$", word) for word in words)


def _pipelines(command: str, depth: int) -> Iterator[list[list[str]]]:
    """Each pipeline as its stages, each stage as its unquoted words from the real program's name on."""
    stages: list[list[str]] = [[]]
    for token in [*_tokens(command), ";"]:
        if token in ("|", "|&"):
            stages.append([])
        elif token in ("&&", "||", ";", "&", "\n", "(", ")"):
            yield from _opened([words for words in map(_unwrapped, stages) if words], depth)
            stages = [[]]
        else:
            stages[-1].append(token[1:-1] if token[0] == token[-1] in "'\"" else token)


def _opened(stages: list[list[str]], depth: int) -> Iterator[list[list[str]]]:
    """The pipeline itself or, if it starts a shell, that shell's pipelines with the later stages added."""
    first = stages[0] if stages else []
    if len(first) > 2 and first[0] in _SHELLS and re.fullmatch(r"-\w*c", first[1]) and depth < _DEEPEST:
        yield from (inner + stages[1:] for inner in _pipelines(first[2], depth + 1))
    elif stages:
        yield stages


def _unwrapped(words: list[str]) -> list[str]:
    """The words from the program that does the work on. Its name has no folder, and git's own options are gone."""
    at = 0
    while at < len(words):
        name = words[at].rpartition("/")[2].lower().removesuffix(".exe")
        wrapper = next((w for n in (3, 2, 1) if (w := " ".join([name, *words[at + 1 : at + n]])) in _WRAPPERS), None)
        if words[at] in _KEYWORDS or re.match(r"\w+=", words[at]):
            at += 1
        elif wrapper:
            at = _after_options(words, at + wrapper.count(" ") + 1, *_WRAPPERS[wrapper])
            if wrapper == "ssh":  # the remote shell reads the words as one line
                return ["sh", "-c", " ".join(words[at:])]
        elif re.fullmatch(r"python[\d.]*", name) and re.fullmatch(r"-\w*m", "".join(words[at + 1 : at + 2])):
            at += 2
        else:
            return [name, *words[_after_options(words, at + 1, "Cc", 0) if name == "git" else at + 1 :]]
    return []


def _after_options(words: list[str], at: int, valued: str, operands: int) -> int:
    """The index of the first word that is neither an option, its value nor one of so many operands."""
    while at < len(words) and (words[at].startswith("-") or operands):
        word, at = words[at], at + 1
        if not word.startswith("-"):
            operands -= 1
        elif (len(word) == 2 and word[1] in valued) or word in ("--user", "--workdir", "--namespace", "--with"):
            at += 1
    return at


def _tokens(command: str) -> list[str]:
    return re.findall(_TOKEN, _without_documents(command[:_LONGEST]).replace("\\\n", " "), re.S)


def _without_documents(command: str) -> str:
    """The command less its here-documents, which are text that it writes."""
    lines, end = [], None
    for line in command.split("\n"):
        if end is not None:
            end = None if line.strip() == end else end
        elif "<<" in line and (opening := re.search(r"""<<-? ?['"]?(\w+)['"]?""", line)):
            lines.append(line.replace(opening[0], " "))
            end = opening[1]
        else:
            lines.append(line)
    return "\n".join(lines)
