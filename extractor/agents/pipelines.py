"""Splits a shell command into pipelines of programs and their words. It never runs or changes the command."""

import re
from collections.abc import Iterator
from itertools import pairwise

OFF = "EXTRACTOR_OFF=1"
EACH_FILE = "{}"  # a last word that stands for the files which xargs adds
LONGEST = 100_000  # limit: characters of a command that are read
_DEEPEST = 4  # limit: shells within shells
_QUOTED = r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_SUBSTITUTED = r"[$<]\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_TOKEN = rf"""#[^\n]*|\d?>&\d|&>>?|&&|\|[|&]|\d?>>?|[|;&\n()]|(?:{_SUBSTITUTED}|[^\s|;&()>'"\\]|{_QUOTED})++"""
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
_HERE_DOCUMENT = r"""(?<!<)<<-? ?(['"]?)\\?([A-Za-z_][\w-]*)\1"""

Stage = list[str]  # one program's unquoted words


def pipelines(command: str, depth: int = 0) -> Iterator[list[Stage]]:
    """Each pipeline as its stages, without wrappers such as `sudo`. EXTRACTOR_OFF=1 is a pipeline by itself."""
    stages: list[Stage] = [[]]
    text = _without_documents(command[:LONGEST]).replace("\\\n", " ")
    for token in [*re.findall(_TOKEN, text, re.S), ";"]:
        if token in ("|", "|&"):
            stages.append([])
        elif token in ("&&", "||", ";", "&", "(", ")") or (token == "\n" and stages[-1]):
            yield from _finished(stages, depth)
            stages = [[token] if token == ")" else []]
        elif token[0] not in "#\n":
            stages[-1].append(re.sub(_QUOTED, _unquoted, token, flags=re.S))


def _finished(written: list[Stage], depth: int) -> Iterator[list[Stage]]:
    """The pipeline itself or, if it starts a shell, that shell's pipelines with the later stages added."""
    stages = []
    for words in written:
        stage = _unwrapped(words)
        if OFF in words and (OFF not in stage or stage[0] == "export"):  # it is set, and not just an argument
            yield [[OFF]]
        if stage:
            stages.append(stage)
    if not stages:
        return
    script = _script_of(stages[0]) if depth < _DEEPEST else None
    if script is None:
        yield stages
        return
    later = stages[1:][-_DEEPEST:]  # a limit, so that many commands before many stages take linear time
    for inner in pipelines(script, depth + 1):
        yield inner if inner == [[OFF]] else inner + later


def _script_of(words: Stage) -> str | None:
    """The script in `sh -c SCRIPT` and its like."""
    if words[0] in _SHELLS:
        for option, word in pairwise(words):
            if re.fullmatch(r"-[a-z]*c|-Command", option):
                return word
    return None


def _unquoted(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text[0] == "\\":  # before a letter it separates folders on Windows
        return text if text[1].isalnum() else text[1]
    if text[0] == "'":
        return text[1:-1]
    return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])


def _unwrapped(words: Stage) -> Stage:
    """The words without wrappers. The program's name has no folder, and its subcommand follows it."""
    at = 0
    added: Stage = []
    while at < len(words):
        if words[at] in _KEYWORDS or re.match(r"\w+=", words[at]):
            at += 1
            continue
        name, at = _program_at(words, at)
        if name in _WRAPPERS:
            at = _after_options(words, at, *_WRAPPERS[name])
            if name == "xargs":
                added = [EACH_FILE]
            if name == "ssh":  # the remote shell reads the words as one line
                return ["sh", "-c", " ".join(words[at:])]
        elif re.fullmatch(r"python[\d.]*", name) and at < len(words) and re.fullmatch(r"-\w*m", words[at]):
            at += 1
        else:
            return [*name.split(" "), *words[at:], *added]
    return []


def _program_at(words: Stage, at: int) -> tuple[str, int]:
    """The program's name with any subcommands, such as "docker compose exec", and the index of the next word."""
    name = re.split(r"[/\\]", words[at])[-1].lower().removesuffix(".exe")
    at += 1
    while at < len(words) and name not in _WRAPPERS:
        after = at
        if name in _SUBCOMMANDS:
            after = _after_options(words, at, _SUBCOMMANDS[name], 0)
        longer = " ".join([name, *words[after : after + 1]])
        if name not in _SUBCOMMANDS and longer not in _WRAPPERS:
            break
        name = longer
        at = after + 1
    return name, at


def _after_options(words: Stage, at: int, valued: str, operands: int) -> int:
    """The index of the first word that is neither an option, its value nor one of so many operands."""
    while at < len(words) and (words[at].startswith("-") or operands):
        word = words[at]
        at += 1
        if not word.startswith("-"):
            operands -= 1
        elif (len(word) == 2 and word[1] in valued) or word in _VALUED:
            at += 1
    return at


def _without_documents(command: str) -> str:
    """The command without its here-documents, which are text that it writes."""
    if "<<" not in command:
        return command
    lines: list[str] = []
    end = None
    for line in command.split("\n"):
        if end is not None:
            rest = line.strip().removeprefix(end)
            if line.strip().startswith(end) and not rest.strip("'\")"):  # it may close a quoted script too
                lines[-1] += rest
                end = None
        elif opening := re.search(_HERE_DOCUMENT, line):
            lines.append(line.replace(opening[0], " "))
            end = opening[2]
        else:
            lines.append(line)
    return "\n".join(lines)
