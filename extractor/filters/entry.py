"""A stored filter, and its form as a file: plain Python under a header of comments."""

import json
import os
import warnings
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from extractor.errors import UsageError

_HEADER = ("goal", "command", "model", "tool", "shape", "seen")
_SIGN_REACH = 4000  # limit: bytes at each end of an output in which signs are looked for; the prompt states it
_SHORTEST_SIGN = 4  # guess: a shorter string stands in any output


class Entry(NamedTuple):
    name: str  # the id of its shape, or the name of its file
    source: str
    goal: str = ""
    command: str = ""  # a shell pattern
    model: str = ""  # that wrote it
    tool: str = ""  # with its version, if that is known
    shape: str = ""
    seen: str = ""  # the guard's record of what it dropped when it was written; empty if there is none
    rewrite: bool = False
    namespace: str = ""
    state: str = "learned"  # or "doubted" (has found nothing yet), "pinned", "retired", "team", "shipped", "disabled"

    def pack(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @classmethod
    def unpack(cls, packed: bytes | None) -> "Entry | None":
        """None if it is missing or damaged."""
        try:
            return cls(**{name: value for name, value in json.loads(packed or b"").items() if name in cls._fields})
        except (ValueError, TypeError, AttributeError):
            return None

    def as_file(self) -> str:
        fields = [(name, " ".join(getattr(self, name).split())) for name in _HEADER]
        header = [f"# {name}: {value}\n" for name, value in fields if value] + ["# rewrite: yes\n"] * self.rewrite
        return "".join(header) + "\n" + self.source

    def declared(self, constant: str) -> list[str]:
        """The strings that the source gives to FORMAT, PROGRAMS or SIGNS. It is read, and not run."""
        return _declared(self.source, constant)


@lru_cache(maxsize=256)
def _declared(source: str, constant: str) -> list[str]:
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" outside a raw string
            body = ast.parse(source).body if constant in source else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # running it will say so
        return []
    values = (node.value for node in body if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == constant)
    parts = (part for value in values for part in ast.walk(value) if isinstance(part, ast.Constant))
    return [part.value for part in parts if isinstance(part.value, str)]


def ends_of(text: bytes) -> str:
    """The parts of an output in which signs are looked for."""
    return (text[:_SIGN_REACH] + b"\n" + text[_SIGN_REACH:][-_SIGN_REACH:]).decode(errors="replace")


def signs_in(ends: Container[str], signs: Sequence[str]) -> int:
    """How many of a filter's signs an output has, given its ends or the signs that were found in them."""
    return sum(len(sign) >= _SHORTEST_SIGN and sign in ends for sign in signs)


def read_folder(folder: str) -> list[Entry]:
    """A team's filters, in order of name."""
    try:
        found = [read(os.path.join(folder, name)) for name in sorted(os.listdir(folder)) if name.endswith(".py")]
    except (OSError, UnicodeError) as error:
        raise UsageError(f"can't read the folder of programs {folder}: {error}") from None
    for entry in found:
        damaged = any(text.strip("0123456789abcdef") or len(text) % 8 for text in (entry.shape, entry.seen))
        if damaged or not (entry.shape or entry.command or entry.declared("SIGNS")):
            path = os.path.join(folder, entry.name)
            raise UsageError(f"{path} must start with `# command: PATTERN`, or as `extractor programs show` prints it")
    return found


def read(path: str) -> Entry:
    with open(path, encoding="utf-8-sig") as file:
        lines, fields = file.read().split("\n"), {}
    while lines and lines[0].startswith("#"):
        name, _, value = lines.pop(0)[1:].partition(":")
        fields[name.strip()] = " ".join(value.split())
    entry = Entry(os.path.basename(path), "\n".join(lines).lstrip("\n") or "\n", state="team")
    return entry._replace(rewrite=fields.get("rewrite") == "yes", **{name: fields.get(name, "") for name in _HEADER})
