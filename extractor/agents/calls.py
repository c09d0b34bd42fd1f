"""Parses a tool call, once, into a Call. A call is judged by what it does, never by one word of its name.

`arguments` is an object, JSON text or free text, as the request had it.
"""

import json
import re
from functools import lru_cache
from typing import Any

from extractor.agents import scripts, shell
from extractor.agents.scripts import reads_outputs as reads_outputs
from extractor.core.call import Call, Purpose

EXPAND_TOOL = "extractor_expand"
_SHORT_CALL = 1000  # guess: characters of the arguments in which a handle is looked for
_SHORT_VALUE = 200  # guess: a longer argument is content, not a name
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
    script = fields.get("input")
    if isinstance(script, str) and is_shell(tool) and (called := scripts.tools_called(script)):
        return _of_script(tool, script, called)
    if command := _shell_command(tool, fields):
        return parse_command(command, tool)
    texts = [value for key, value in fields.items() if isinstance(value, str) and key != "description"]
    names = [text for text in texts if len(text) <= _SHORT_VALUE and "\n" not in text]
    call = Call(
        tool,
        command=" ".join([tool, *names]).strip(),
        purpose=_purpose(tool, fields),
        narrowed=any(map(shell.has_row_limit, texts)) or bool(fields.get("head_limit")),
        is_shell=not tool or is_shell(tool) or _words(tool) in _SHELL_READERS,
    )
    path = _path(fields)
    if call.purpose == "read" and path:
        return call._replace(reads=(path,))
    if call.purpose == "edit":
        return call._replace(writes=path or str(fields.get("input", "")))  # a patch names its files inside
    return call


def is_shell(tool: str) -> bool:
    """Whether the tool is a shell on this machine. `exec` is one; `docker_exec` is not."""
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


def _of_script(tool: str, script: str, called: list[str]) -> Call:
    """The Call of JavaScript in which the model calls other tools: their commands, one after another."""
    inner = [parse(name, {}) for name in called]
    edits = any(call.purpose == "edit" for call in inner)
    commands = scripts.commands(script, may_guess=not edits and any(map(is_shell, called)))
    for other in inner:
        if other.purpose in ("run", "search", "expand") and not is_shell(other.tool):
            commands.append(other.tool)
    call = parse_command("\n".join(commands), tool)
    if re.search(shell.HANDLE, script[:_SHORT_CALL]):
        return call._replace(purpose="expand")
    if not call.command:
        call = call._replace(purpose=inner[0].purpose)
    return call._replace(writes=script) if edits else call


def _purpose(tool: str, fields: dict[str, Any]) -> Purpose:
    if _expands(tool, fields):
        return "expand"
    words = _words(tool)
    if words & _SEARCHES or (words & {"search", "find", "list"} and words & {"file", "files", "code"}):
        shows_context = any(map(fields.get, ("-A", "-B", "-C", "context")))
        return "read" if shows_context else "search"
    path = _path(fields)
    action = spelled(fields.get("command") or fields.get("action") or "")
    verbs = words | _words(action[:40])
    has_read_verb = verbs & _READS or ("file" in verbs and verbs & _FETCHES)
    is_about_file = path or words <= _READS | _FILES
    is_query = words & {"query", "sql"} or "sql" in fields  # its path is a database's
    if has_read_verb and is_about_file and not is_query:
        has_range = any(map(fields.get, _RANGE_KEYS))
        return "run" if shell.is_log(path) and not has_range else "read"
    if verbs & _EDITS and (path or "patch" in verbs):
        return "edit"
    if words & _MESSAGES and words <= _MESSAGES | _MESSAGE_VERBS:
        return "message"
    return "run"


def _expands(tool: str, fields: dict[str, Any]) -> bool:
    """Whether the call is to our expand tool, whatever prefix the host gave its name.

    Some hosts send all MCP calls through one tool. Such a call is recognised by the handle in its arguments.
    """
    if "expand" in _words(tool) and ("handle" in fields or "extractor" in tool or tool == "expand"):
        return True
    return bool(re.search(shell.HANDLE, spelled(fields)[:_SHORT_CALL]))


def _shell_command(tool: str, fields: dict[str, Any]) -> str:
    """The command line that the call runs; "" if it runs none."""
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
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if " " not in word:
        return word
    return "'" + word.replace("'", "'\\''") + "'"


@lru_cache(1024)
def _words(name: str) -> frozenset[str]:
    """The words of a tool's name, without the name of its MCP server."""
    name = name.rpartition("__")[2].rpartition(".")[2]
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.replace("PowerShell", "shell"))
    return frozenset(map(str.lower, words))


def _path(fields: dict[str, Any]) -> str:
    for key in _PATH_KEYS:
        if fields.get(key):
            return spelled(fields[key])
    return ""
