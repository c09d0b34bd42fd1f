"""Judges each part of a shell command by what it prints. It never runs or changes one."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from extractor.core.call import Purpose

HANDLE = r"\bx\d{18}\b|/expand/x\d{6}"
_OFF = "EXTRACTOR_OFF=1"
_LONGEST = 100_000  # limit: characters of a command that are read
_DEEPEST = 4  # limit: shells within shells
_QUOTED = r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_SUBSTITUTED = r"[$<]\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_TOKEN = rf"""#[^\n]*|\d?>&\d|&>>?|&&|\|[|&]|\d?>>?|[|;&\n()]|(?:{_SUBSTITUTED}|[^\s|;&()>'"\\]|{_QUOTED})++"""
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
_GROUP_ENDS = {"done", "fi", "esac", "}", ")"}
_KEYWORDS = {"do", "then", "else", "elif", "if", "while", "until", "{", "!"}
_SHELLS = {"bash", "sh", "zsh", "dash", "su", "pwsh", "powershell"}
# Programs whose own options come before a subcommand: the letters of those that take a value.
_SUBCOMMANDS = {"git": "Cc", "docker": "cH", "docker compose": "fp", "docker-compose": "fp", "kubectl": "n"}
# What runs another command: the letters of its options that take a value, and how many operands come first.
_WRAPPERS = {
    **dict.fromkeys(("time", "command", "exec", "nohup", "stdbuf", "bunx", "uvx", "extractor run"), ("", 0)),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "npm exec"), ("", 0)),
    **dict.fromkeys(("docker exec", "podman exec", "docker run", "podman run"), ("euvwp", 1)),
    **dict.fromkeys(("docker compose exec", "docker compose run", "docker-compose exec"), ("euvwp", 1)),
    **dict.fromkeys(("kubectl exec", "oc exec"), ("cn", 1)),
    **dict.fromkeys(("sudo", "doas"), ("ugp", 0)),
    **dict.fromkeys(("lxc exec", "incus exec", "chroot"), ("", 1)),
    **dict.fromkeys(("adb shell", "wsl", "busybox"), ("du", 0)),
    "env": ("uC", 0),
    "nice": ("n", 0),
    "xargs": ("InPd", 0),
    "npx": ("p", 0),
    "uv run": ("p", 0),
    "conda run": ("np", 0),
    "timeout": ("sk", 1),
    "ssh": ("bcEeFiJLlOopRS", 1),
}
_VALUED = {"--user", "--workdir", "--namespace", "--container", "--context", "--kubeconfig", "--with", "--project"}
_VALUED |= {"--env", "--volume", "--name", "--network", "--file", "--git-dir", "--work-tree"}
_EACH = "{}"  # stands for the files that xargs adds

Stage = list[str]  # one program's unquoted words


class Step(NamedTuple):
    """One pipeline that prints something."""

    program: str
    purpose: Purpose
    reads: list[str]
    narrowed: bool
    is_brief: bool = False  # it prints little, as `git status` does


def steps(command: str) -> list[Step]:
    """The parts of a command whose output the agent sees, in order."""
    return [_judged(stages) for stages in _pipelines(command, 0) if not _is_silent(stages)]


def is_narrowed(steps: list[Step]) -> bool:
    """Whether the agent has chosen how much each step prints, brief ones aside."""
    chosen = [step.narrowed or step.purpose == "read" for step in steps if step.narrowed or not step.is_brief]
    return bool(chosen) and all(chosen)


def writes(command: str) -> bool:
    """Whether the command may change a file that it names."""
    redirects = r"(?<![0-9&=-])>(?!&| ?/dev/null)"
    in_place = r"\b(?:sed|perl)\b[^|;&\n]{0,200}?\s(?:-[a-zA-Z]*i|--in-place)"
    others = r"\b(?:tee|patch|apply_patch|write|write_text)\b"
    return bool(re.search(f"{redirects}|{in_place}|{others}", command[:_LONGEST]))


def is_exempt(command: str) -> bool:
    """Whether EXTRACTOR_OFF=1 stands before one of its parts."""
    return "EXTRACTOR_OFF=" in command and [[_OFF]] in _pipelines(command, 0)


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
    narrowed = (any(map(_narrows, stages)) and not {"-f", "-F"} & set(first)) or has_row_limit(" ".join(first))
    if first[:2] == ["extractor", "expand"] or any(re.search(HANDLE, word[:200]) for word in first):
        return Step(first[0], "expand", [], narrowed)
    source = max((at for at, stage in enumerate(stages) if stage[-1] == _EACH), default=0)
    if all(stage[0] in _PAGERS or _in_context(stage) for stage in stages[source + 1 :]) and (
        files := _printed(stages[source])
    ):
        return Step(stages[source][0], "read", files, narrowed)
    searches = first[:2] in (["git", "grep"], ["git", "ls-files"]) or any(stage[0] in _SEARCHERS for stage in stages)
    is_brief = first[:2] in _BRIEF
    return Step(first[0], "search" if searches else "run", [], narrowed, is_brief)


def _narrows(stage: Stage) -> bool:
    """Whether it says how many lines it wants."""
    words = stage
    if stage[0] == "git" and stage[1:2] != ["grep"]:  # there `-n` only numbers the lines
        words = [word + after if word == "-n" else word for word, after in pairwise([*stage, ""])]
    option = re.compile(f"{_AMOUNT}|{_AMOUNTS.get(stage[0], _AMOUNT)}")
    return any(map(option.match, words))


def _is_silent(stages: list[Stage]) -> bool:
    """Whether it prints a line or two at most. A run that is sent to a file may still print its errors."""
    program, last = stages[0][0], stages[-1]
    if program in _GROUP_ENDS:  # what the group prints has been counted
        return all(stage[0] in _PAGERS for stage in stages[1:])
    if (program in _SILENT or program == _OFF) and len(stages) == 1:
        return True
    in_place = last[0] == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in last[1:])
    return in_place or (program in _PRINTERS and not {">", ">>", "1>", "&>"}.isdisjoint(last))


def _printed(words: Stage) -> list[str]:
    """The files whose text one program prints, whole or in part."""
    program, *rest = words
    operands = [word for before, word in pairwise(words) if before != "2>" and not re.match(r"-|<$|\d?>|\+?\d+$", word)]
    if program == "git":
        if operands[:1] in (["show"], ["cat-file"]):
            return [word.partition(":")[2] for word in operands[1:] if ":" in word]
        return operands[-1:] if operands[:1] == ["blame"] else []
    if program in ("svn", "hg"):
        return operands[1:] if operands[:1] == ["cat"] else []
    if program == "find":
        return operands[:1] if "-exec" in rest and _PRINTERS.intersection(rest) else []
    if program in _UNPACKERS and any(re.match(_UNPACKERS[program], word) for word in rest):
        return [path for path in operands[-1:] if not is_log(path)]
    if _in_context(words):
        return [path for path in operands[1:] or ["."] if not is_log(path)]
    if program in ("sed", "awk"):  # the agent chose the lines, so a log counts too
        return operands[1:]
    return [path for path in operands if not is_log(path) and path[:2] != "<("] if program in _PRINTERS else []


def _in_context(words: Stage) -> bool:
    """Whether it is a search that shows the lines around each match, or every line, and so a way to read."""
    return words[0] in ("grep", "rg") and any(re.match(r"-[a-zA-Z]*[ABC]|--\S*context|\^?$", word) for word in words)


def _pipelines(command: str, depth: int) -> Iterator[list[Stage]]:
    """Each pipeline as its stages, without their wrappers. EXTRACTOR_OFF=1 is one by itself."""
    stages: list[Stage] = [[]]
    text = _without_documents(command[:_LONGEST]).replace("\\\n", " ")
    for token in [*re.findall(_TOKEN, text, re.S), ";"]:
        if token in ("|", "|&"):
            stages.append([])
        elif token in ("&&", "||", ";", "&", "(", ")") or (token == "\n" and stages[-1]):
            opened = [_unwrapped(stage) for stage in stages]
            if any(_OFF in a and (_OFF not in b or b[0] == "export") for a, b in zip(stages, opened, strict=True)):
                yield [[_OFF]]
            yield from _opened([stage for stage in opened if stage], depth)
            stages = [[token] if token == ")" else []]
        elif token[0] not in "#\n":
            stages[-1].append(re.sub(_QUOTED, _unquoted, token, flags=re.S))


def _unquoted(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text[0] == "\\":  # before a letter it is a folder's end on Windows
        return text if text[1].isalnum() else text[1]
    return text[1:-1] if text[0] == "'" else re.sub(r'\\(["\\$`])', r"\1", text[1:-1])


def _opened(stages: list[Stage], depth: int) -> Iterator[list[Stage]]:
    """The pipeline itself or, if it starts a shell, that shell's pipelines with the later stages added."""
    first = stages[0] if stages and stages[0][0] in _SHELLS and depth < _DEEPEST else []
    script = next((word for option, word in pairwise(first) if re.fullmatch(r"-[a-z]*c|-Command", option)), None)
    if script is not None:
        later = stages[1:][-_DEEPEST:]  # a limit, so that many commands before many stages take linear time
        yield from (inner + later * (inner != [[_OFF]]) for inner in _pipelines(script, depth + 1))
    elif stages:
        yield stages


def _unwrapped(words: Stage) -> Stage:
    """The words without wrappers such as `sudo`. The program's name has no folder, and its subcommand follows it."""
    at, added = 0, Stage()
    while at < len(words):
        if words[at] in _KEYWORDS or re.match(r"\w+=", words[at]):
            at += 1
            continue
        name, at = re.split(r"[/\\]", words[at])[-1].lower().removesuffix(".exe"), at + 1
        while at < len(words) and name not in _WRAPPERS:
            after = _after_options(words, at, _SUBCOMMANDS[name], 0) if name in _SUBCOMMANDS else at
            longer = " ".join([name, *words[after : after + 1]])
            if name not in _SUBCOMMANDS and longer not in _WRAPPERS:
                break
            name, at = longer, after + 1
        if name in _WRAPPERS:
            at = _after_options(words, at, *_WRAPPERS[name])
            added = [_EACH] if name == "xargs" else added
            if name == "ssh":  # the remote shell reads the words as one line
                return ["sh", "-c", " ".join(words[at:])]
        elif re.fullmatch(r"python[\d.]*", name) and re.fullmatch(r"-\w*m", "".join(words[at : at + 1])):
            at += 1
        else:
            return [*name.split(" "), *words[at:], *added]
    return []


def _after_options(words: Stage, at: int, valued: str, operands: int) -> int:
    """The index of the first word that is neither an option, its value nor one of so many operands."""
    while at < len(words) and (words[at].startswith("-") or operands):
        word, at = words[at], at + 1
        if not word.startswith("-"):
            operands -= 1
        elif (len(word) == 2 and word[1] in valued) or word in _VALUED:
            at += 1
    return at


def _without_documents(command: str) -> str:
    """The command less its here-documents, which are text that it writes."""
    lines: list[str] = []
    end = None
    for line in command.split("\n"):
        if end is not None:
            rest = line.strip().removeprefix(end)
            if line.strip().startswith(end) and not rest.strip("'\")"):  # it may close a quoted script too
                lines[-1], end = lines[-1] + rest, None
        elif "<<" in line and (opening := re.search(r"""(?<!<)<<-? ?(['"]?)\\?([A-Za-z_][\w-]*)\1""", line)):
            lines.append(line.replace(opening[0], " "))
            end = opening[2]
        else:
            lines.append(line)
    return "\n".join(lines)
