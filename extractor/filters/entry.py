"""A stored filter, and its form as a file: plain Python under a header of comments."""

import json
import os
import warnings
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from extractor.errors import UsageError

_HEADER = ("goal", "command", "programs", "model", "tool", "shape", "seen")
_SIGN_REACH = 4000  # limit: bytes at each end of an output in which signs are looked for; the prompt states it
_SHORTEST_SIGN = 4  # guess: a shorter string stands in any output
_HASH_LENGTH = 8  # hexadecimal digits of each item in `shape` and `seen`


class Entry(NamedTuple):
    name: str  # its ID, or the name of its file
    source: str
    goal: str = ""
    command: str = ""  # a shell pattern
    programs: str = ""  # those whose outputs it was learned from, with spaces between them
    model: str = ""  # that wrote it
    tool: str = ""  # with its version, if that is known
    shape: str = ""
    seen: str = ""  # the guard's record of what it dropped when it was written; empty if there is none
    rewrite: bool = False
    namespace: str = ""
    state: str = "learned"  # or "doubted" (has found nothing yet), "pinned", "retired", "team", "shipped", "disabled"

    @property
    def kind(self) -> Literal["team", "shipped", "learned"]:
        """Where it comes from."""
        if self.state == "team":
            return "team"
        return "shipped" if self.state == "shipped" else "learned"

    def pack(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @classmethod
    def unpack(cls, packed: bytes | None) -> "Entry | None":
        """The entry, or None if it is missing or damaged."""
        try:
            fields = json.loads(packed or b"")
            return cls(**{name: fields[name] for name in cls._fields if name in fields})
        except (ValueError, TypeError):
            return None

    def as_file(self) -> str:
        header = ""
        for name in _HEADER:
            if value := " ".join(getattr(self, name).split()):
                header += f"# {name}: {value}\n"
        if self.rewrite:
            header += "# rewrite: yes\n"
        return f"{header}\n{self.source}"

    def declared(self, constant: str) -> list[str]:
        """The strings that the source gives to FORMAT, PROGRAMS or SIGNS. It is read, and not run."""
        return _parsed(self.source).constants.get(constant, [])

    @property
    def syntax_error(self) -> str:
        """Why the source is not valid Python, or "" if it is."""
        return _parsed(self.source).error


class _Parsed(NamedTuple):
    constants: dict[str, list[str]]  # the strings in each assignment at the top level
    error: str = ""


@lru_cache(maxsize=256)
def _parsed(source: str) -> _Parsed:
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" outside a raw string
            body = ast.parse(source).body
    except SyntaxError as error:
        return _Parsed({}, f"{error.msg} in `{(error.text or '').strip()[:60]}`")
    except (ValueError, RecursionError, MemoryError):
        return _Parsed({}, "it can't be parsed")
    constants = {}
    for node in body:
        if isinstance(node, ast.Assign):
            values = [part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant)]
            constants[ast.unparse(node.targets[0])] = [value for value in values if isinstance(value, str)]
    return _Parsed(constants)


def ends_of(text: bytes) -> str:
    """The parts of an output in which signs are looked for."""
    last = max(_SIGN_REACH, len(text) - _SIGN_REACH)
    return (text[:_SIGN_REACH] + b"\n" + text[last:]).decode(errors="replace")


def signs_in(ends: Container[str], signs: Sequence[str]) -> int:
    """How many of a filter's signs an output has, given its ends or the signs that were found in them."""
    return sum(len(sign) >= _SHORTEST_SIGN and sign in ends for sign in signs)


def read_folder(folder: str) -> list[Entry]:
    """A team's filters, in order of name. Raises UsageError if a file does not say which outputs it is for."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".py"))
        found = [read(os.path.join(folder, name)) for name in names]
    except (OSError, UnicodeError) as error:
        raise UsageError(f"can't read the folder of filters {folder}: {error}") from None
    for entry in found:
        is_intact = _is_hashes(entry.shape) and _is_hashes(entry.seen)
        says_when = entry.shape or entry.command or entry.declared("SIGNS") or entry.syntax_error
        if not (is_intact and says_when):
            path = os.path.join(folder, entry.name)
            raise UsageError(f"{path} must start with `# command: PATTERN`, or as `extractor programs show` prints it")
    return found


def _is_hashes(text: str) -> bool:
    return len(text) % _HASH_LENGTH == 0 and not text.strip("0123456789abcdef")


def read(path: str) -> Entry:
    with open(path, encoding="utf-8-sig") as file:
        lines = file.read().split("\n")
    fields = {}
    while lines and lines[0].startswith("#"):
        name, _, value = lines.pop(0).removeprefix("#").partition(":")
        fields[name.strip()] = " ".join(value.split())
    source = "\n".join(lines).lstrip("\n") or "\n"
    header = {name: fields.get(name, "") for name in _HEADER}
    return Entry(os.path.basename(path), source, rewrite=fields.get("rewrite") == "yes", state="team", **header)
