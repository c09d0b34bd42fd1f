"""Parses a tool call, once, into a Call. A call is judged by what it does, never by one word of its name.

`arguments` is an object, JSON text or free text, as the request had it.
"""

import json
import re
from functools import lru_cache
from typing import Any

from extractor.agents import hosts, shell
from extractor.core.call import Call, Purpose

EXPAND_TOOL = "extractor_expand"
_SHORT_CALL = 1000  # guess: characters of the arguments in which a handle is looked for
_SHORT_VALUE = 200  # guess: a longer argument is content, not a name
_LONGEST_SCRIPT = 100_000  # limit: characters that are read
_TOOL_IN_SCRIPT = hosts.any_of("script")
_STRING_IN_SCRIPT = (  # the key, if it is a command's, and the string
    r"""(["']?\b(?:cmd|command)["']?\s{0,9}[:=]\s{0,9})?"""
    r"""("(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?)"""
)
_INSERTED = r"\$\{([^}]*+)"  # code within a template string
_PRINT = r"\btext\((?:[^()]++|\([^()]*+\))*+\)"
_PRINTED_OUTPUT = r"(?:^text\(|[+:]) *+[\w.\[\]]+\.output(?= *+(?:[+,}]|\?\?|\|\||\)\Z))|\boutput *+(?=:)"
_PATH_KEYS = ("file_path", "path", "filePath", "absolute_path", "target_file", "filename", "file", "paths")
_TOOL_CALL = r"""mcp__\S+|[\w.-]++(?:\s*\{\s*["'}]|\((?:\{|\w+=|\)\s*$))"""  # as in `orders {"page": 1}`
_RANGE_KEYS = ("offset", "limit", "view_range", "start_line", "startLine", "head_limit", "tail", "head")
_SHELLS = {"bash", "shell", "sh", "zsh", "terminal", "powershell", "cmd", "exec", "command", "commands"}
_RUNS = {"run", "execute", "executor", "local", "in", "tool", "async"}
_SHELL_READERS = [{"write", "stdin"}, {"bash", "output"}, {"read", "bash"}]  # they get more of a command's output
_SEARCHES = {"grep", "glob", "rg", "ripgrep", "definition", "definitions", "references", "symbols"}
_READS = {"read", "view", "open", "cat", "scroll", "goto"}
_FILES = {"file", "files", "text", "many", "multiple", "contents", "lines", "get", "up", "down", "notebook"}
_FETCHES = {"get", "show", "load", "fetch"}
_EDITS = {"edit", "editor", "write", "create", "replace", "insert", "patch"}
_MESSAGES = {"task", "agent", "subagent", "skill", "plan", "todo", "todos", "ask", "think"}
_MESSAGE_VERBS = {"write", "user", "question", "followup", "exit", "enter", "mode", "spawn", "wait", "new", "activate"}


def parse_command(command: str, tool: str = "") -> Call:
    """The Call of a shell command. It is a read or a search only if every part that prints is one."""
    if not command:
        return Call(tool)
    if not tool and re.match(_TOOL_CALL, command):
        name = re.split(r"[\s({]", command, maxsplit=1)[0]
        return parse(name, command.removeprefix(name).strip("() "))._replace(command=command)
    steps = shell.steps(command)
    purposes = {step.purpose for step in steps}
    order: tuple[Purpose, ...] = "expand", "run", "search", "read"
    return Call(
        tool,
        command,
        purpose=next((purpose for purpose in order if purpose in purposes), "run"),
        programs=tuple(step.program for step in steps),
        reads=tuple(path for step in steps for path in step.reads),
        writes=command if shell.writes(command) else "",
        narrowed=shell.is_narrowed(steps),
        exempt=shell.is_exempt(command),
        is_shell=not tool or bool(_words(tool) & _SHELLS),
    )


def parse(tool: str, arguments: Any) -> Call:
    """The Call of any tool."""
    fields = fields_of(arguments)
    if isinstance(script := fields.get("input"), str) and is_shell(tool) and re.search(_TOOL_IN_SCRIPT, script):
        return _script(tool, script)
    if command := _shell_command(tool, fields):
        return parse_command(command, tool)
    texts = [value for key, value in fields.items() if isinstance(value, str) and key != "description"]
    command = " ".join([tool, *(text for text in texts if len(text) <= _SHORT_VALUE and "\n" not in text)]).strip()
    purpose, path = _purpose(tool, fields), _path(fields)
    return Call(
        tool,
        command,
        purpose,
        reads=(path,) if path and purpose == "read" else (),
        writes=path or str(fields.get("input", "")) if purpose == "edit" else "",  # a patch names its files inside
        narrowed=any(shell.has_row_limit(text) for text in texts) or bool(fields.get("head_limit")),
        is_shell=not tool or is_shell(tool) or _words(tool) in _SHELL_READERS,
    )


def reads_outputs(script: str) -> bool:
    """Whether JavaScript that calls tools may compute with a command's output, and not only print it."""
    code = re.sub(_STRING_IN_SCRIPT, lambda string: " + ".join(re.findall(_INSERTED, string[0])), script, flags=re.S)
    printed = re.sub(_PRINT, lambda call: re.sub(_PRINTED_OUTPUT, "", call[0]), code)
    return bool(re.search(r"\boutput\b|\bstore\(|JSON\.parse", printed))


def is_shell(tool: str) -> bool:
    """Whether the tool runs commands here. A further word, as in `docker_exec`, makes it something else."""
    words = _words(tool)
    return bool(words & _SHELLS) and words <= _SHELLS | _RUNS


def fields_of(arguments: Any) -> dict[str, Any]:
    """The arguments as an object. Free text stands under "input"."""
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments)
        except (ValueError, RecursionError):
            parsed = None
        return parsed if isinstance(parsed, dict) else {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def spelled(arguments: Any) -> str:
    """`str(arguments)`, or "" if they are nested too deeply or hold a number of thousands of digits."""
    try:
        return str(arguments)
    except (RecursionError, ValueError):
        return ""


def _script(tool: str, script: str) -> Call:
    """The Call of JavaScript in which the model calls other tools: their commands, one after another."""
    script = script[:_LONGEST_SCRIPT]
    inner = [parse(found[found.lastindex or 0], {}) for found in re.finditer(_TOOL_IN_SCRIPT, script)]
    strings = [(found[1], _unescaped(found[2][1:-1])) for found in re.finditer(_STRING_IN_SCRIPT, script, re.S)]
    edits = any(call.purpose == "edit" for call in inner)
    commands = [text for key, text in strings if key]
    if not commands and not edits and any(is_shell(call.tool) for call in inner):  # from a list, through a variable
        commands = [text for _, text in strings if " " in text and text[0].isalpha()]
    others = [call for call in inner if call.purpose in ("run", "search", "expand") and not is_shell(call.tool)]
    call = parse_command("\n".join([*commands, *(call.tool for call in others)]), tool)
    if re.search(shell.HANDLE, script[:_SHORT_CALL]):
        return call._replace(purpose="expand")
    return call._replace(
        purpose=call.purpose if call.command else inner[0].purpose, writes=script * edits or call.writes
    )


def _unescaped(string: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), string, flags=re.S)


def _purpose(tool: str, fields: dict[str, Any]) -> Purpose:
    words, path = _words(tool), _path(fields)
    verbs = words | _words(spelled(fields.get("command") or fields.get("action") or "")[:40])
    queries = words & {"query", "sql"} or "sql" in fields  # its path is a database's
    if _expands(tool, fields):
        return "expand"
    if words & _SEARCHES or (words & {"search", "find", "list"} and words & {"file", "files", "code"}):
        return "read" if any(fields.get(option) for option in ("-A", "-B", "-C", "context")) else "search"
    if (
        (verbs & _READS or ("file" in verbs and verbs & _FETCHES))
        and (path or words <= _READS | _FILES)
        and not queries
    ):
        return "read" if any(map(fields.get, _RANGE_KEYS)) or not shell.is_log(path) else "run"
    if verbs & _EDITS and (path or "patch" in verbs):
        return "edit"
    return "message" if words & _MESSAGES and words <= _MESSAGES | _MESSAGE_VERBS else "run"


def _expands(tool: str, fields: dict[str, Any]) -> bool:
    """Whether it is our tool under any prefix. A host's own tool for MCP calls is known only by the handle."""
    if "expand" in _words(tool) and ("handle" in fields or "extractor" in tool or tool == "expand"):
        return True
    return bool(re.search(shell.HANDLE, spelled(fields)[:_SHORT_CALL]))


def _shell_command(tool: str, fields: dict[str, Any]) -> str:
    command = fields.get("command") or fields.get("cmd") or fields.get("CommandLine")
    if is_shell(tool):
        command = command or fields.get("commands") or fields.get("script") or fields.get("input")
    elif _path(fields) and " " not in spelled(command):  # an editor's "view" or "create"
        return ""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [spelled(word) for word in command]
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    if "commands" in fields:
        return "\n".join(words)
    return " ".join("'" + word.replace("'", "'\\''") + "'" if " " in word else word for word in words)


@lru_cache(1024)
def _words(name: str) -> frozenset[str]:
    """The words of a tool's own name, without its server's."""
    name = name.rpartition("__")[2].rpartition(".")[2].replace("PowerShell", "shell")
    return frozenset(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)))


def _path(fields: dict[str, Any]) -> str:
    return next((spelled(fields[key]) for key in _PATH_KEYS if fields.get(key)), "")
