"""Judges each part of a shell command by what it prints."""

import re
from itertools import pairwise
from typing import NamedTuple

from extractor.agents.pipelines import EACH_FILE, LONGEST, OFF, Stage, pipelines
from extractor.core.call import Purpose

HANDLE = r"\bx\d{18}\b|/expand/x\d{6}"
_PRINTERS = {"cat", "nl", "head", "tail", "sed", "awk", "bat", "less", "more", "pr", "type", "get-content", "gc"}
_PRINTERS |= {"zcat", "gzcat", "bzcat", "xzcat", "lzcat", "zstdcat", "lz4cat", "zless", "zmore"}
# Programs that print a packed file's text when they are given this option.
_UNPACKERS = {
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd"), r"-[a-z]*c|--stdout"),
    "unzip": r"-[a-z]*[pc]",
    "tar": r"-[a-zA-Z]*O|--to-stdout",
}
# Options by which the agent says how much it wants: of any program, and of those that use letters for it.
_AMOUNT = r"--(?:tail|limit|lines|last|max-count|max-items|max-results|unified)(?:=|$)"
_AMOUNTS = {
    **dict.fromkeys(("head", "tail"), r".*"),
    **dict.fromkeys(("grep", "egrep", "zgrep", "rg"), r"-[a-zA-Z]*[ABCm]\d*$|-\d+$|--\S*context"),
    **dict.fromkeys(("sed", "journalctl", "systemctl"), r"-n\d*$"),
    "git": r"-[UABC]\d+$|-[ABW]$|-n?\d+$|--\S*context",
    "diff": r"-[UC]\d*$",
    "gh": r"-L\d*$",
}
_PAGERS = _PRINTERS | {"cut", "tr", "fold", "expand", "select-object"}
_SEARCHERS = {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "find", "fd", "locate", "select-string", "findstr"}
_SILENT = {"cd", "pushd", "popd", "export", "set", "unset", "source", ".", "true", ":", "mkdir", "touch", "sleep"}
_SILENT |= {"echo", "printf", "pwd", "wc", "test", "[", "[[", "for", "read", "exit", "chmod", "cp", "mv", "rm", "ln"}
_SILENT |= {"which", "basename", "dirname", "date", "file", "stat", "break", "continue"}
_BRIEF = [["git", "status"], ["git", "add"], ["git", "branch"]]
_GIT_SEARCHES = [["git", "grep"], ["git", "ls-files"]]
_MAY_PRINT = {*_PRINTERS, *_UNPACKERS, "git", "svn", "hg", "find", "grep", "rg"}
_NO_OPERAND = r"-|<$|\d?>|\+?\d+$"
_GROUP_ENDS = {"done", "fi", "esac", "}", ")"}


class Step(NamedTuple):
    """One pipeline that prints something."""

    program: str
    purpose: Purpose
    reads: list[str]
    narrowed: bool
    is_brief: bool = False  # it prints little, as `git status` does


def steps(command: str) -> list[Step]:
    """The parts of a command whose output the agent sees, in order."""
    return [_judged(stages) for stages in pipelines(command) if not _is_silent(stages)]


def is_narrowed(steps: list[Step]) -> bool:
    """Whether the agent has chosen how much each step prints, brief ones aside."""
    chosen = [step.narrowed or step.purpose == "read" for step in steps if step.narrowed or not step.is_brief]
    return bool(chosen) and all(chosen)


def writes(command: str) -> bool:
    """Whether the command may change a file that it names."""
    redirects = r"(?<![0-9&=-])>(?!&| ?/dev/null)"
    in_place = r"\b(?:sed|perl)\b[^|;&\n]{0,200}?\s(?:-[a-zA-Z]*i|--in-place)"
    others = r"\b(?:tee|patch|apply_patch|write|write_text)\b"
    return bool(re.search(f"{redirects}|{in_place}|{others}", command[:LONGEST]))


def is_exempt(command: str) -> bool:
    """Whether EXTRACTOR_OFF=1 stands before one of its parts."""
    return "EXTRACTOR_OFF=" in command and [[OFF]] in pipelines(command)


def is_log(path: str) -> bool:
    """Whether the file holds a run's output. What a test expects of a program is source, whatever its name."""
    if re.search(r"(?i)expected|golden|fixture|snapshot|testdata", path):
        return False
    return bool(
        re.search(
            r"(?i)(?:\.log(?:\.\d+)?|\.out|(?:\b|_)(?:log|out|output)\.txt)(?:\.[gx]z|\.bz2|\.zst)?$|^/var/log/",
            path[-200:],
        )
    )


def has_row_limit(query: str) -> bool:
    """Whether an SQL query says how many rows it wants."""
    return "select" in query.lower() and bool(re.search(r"(?i)\b(?:limit|fetch first|select top) +\d", query))


def _judged(stages: list[Stage]) -> Step:
    first = stages[0]
    follows = "-f" in first or "-F" in first
    narrowed = (any(map(_narrows, stages)) and not follows) or has_row_limit(" ".join(first))
    if first[:2] == ["extractor", "expand"] or any(re.search(HANDLE, word[:200]) for word in first):
        return Step(first[0], "expand", [], narrowed)
    # What stands before xargs only names the files.
    source = max((at for at, stage in enumerate(stages) if stage[-1] == EACH_FILE), default=0)
    files = _printed(stages[source])
    if files and all(stage[0] in _PAGERS or _in_context(stage) for stage in stages[source + 1 :]):
        return Step(stages[source][0], "read", files, narrowed)
    if first[:2] in _GIT_SEARCHES or any(stage[0] in _SEARCHERS for stage in stages):
        return Step(first[0], "search", [], narrowed)
    return Step(first[0], "run", [], narrowed, is_brief=first[:2] in _BRIEF)


def _narrows(stage: Stage) -> bool:
    """Whether it says how many lines it wants."""
    words = stage
    if stage[0] == "git" and stage[1:2] != ["grep"]:  # there `-n` only numbers the lines
        words = [word + after if word == "-n" else word for word, after in pairwise([*stage, ""])]
    option = re.compile(f"{_AMOUNT}|{_AMOUNTS.get(stage[0], _AMOUNT)}")
    return any(map(option.match, words))


def _is_silent(stages: list[Stage]) -> bool:
    """Whether it prints a line or two at most. A run that is sent to a file may still print its errors."""
    program = stages[0][0]
    last = stages[-1]
    if program in _GROUP_ENDS:  # what the group prints has been counted
        return all(stage[0] in _PAGERS for stage in stages[1:])
    if (program in _SILENT or program == OFF) and len(stages) == 1:
        return True
    if last[0] == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in last[1:]):
        return True
    is_redirected = not {">", ">>", "1>", "&>"}.isdisjoint(last)
    return program in _PRINTERS and is_redirected


def _printed(words: Stage) -> list[str]:
    """The files whose text one program prints, whole or in part. A log is a run's output, and does not count."""
    program, *rest = words
    if program not in _MAY_PRINT:
        return []
    operands = [word for before, word in pairwise(words) if before != "2>" and not re.match(_NO_OPERAND, word)]
    match [program, *operands]:
        case ["git", "show" | "cat-file", *objects]:
            return [name.partition(":")[2] for name in objects if ":" in name]
        case ["git", "blame", *_]:
            return operands[-1:]
        case ["svn" | "hg", "cat", *paths]:
            return paths
        case ["find", folder, *_] if "-exec" in rest and _PRINTERS.intersection(rest):
            return [folder]
        case ["sed" | "awk", _, *paths]:  # the agent chose the lines, so even a log counts
            return paths
    if program in _UNPACKERS and any(re.match(_UNPACKERS[program], word) for word in rest):
        paths = operands[-1:]
    elif _in_context(words):
        paths = operands[1:] or ["."]
    elif program in _PRINTERS:
        paths = [path for path in operands if not path.startswith("<(")]
    else:
        paths = []
    return [path for path in paths if not is_log(path)]


def _in_context(words: Stage) -> bool:
    """Whether it is a search that shows the lines around each match, or every line, and so a way to read."""
    return words[0] in ("grep", "rg") and any(re.match(r"-[a-zA-Z]*[ABC]|--\S*context|\^?$", word) for word in words)
