"""A stored filter, and its form as a file: plain Python under a header of comments."""

import json
import os
from typing import NamedTuple

from extractor.errors import UsageError

_TEXT_FIELDS = ("goal", "command", "model", "shape", "omits")


class Entry(NamedTuple):
    name: str  # the id of its shape, or the name of its file
    source: str
    goal: str = ""
    command: str = ""  # a shell pattern; a file may give this instead of a shape
    model: str = ""
    shape: str = ""
    omits: str = ""  # fingerprints of the failures that its author saw, and left out as beside the goal
    rewrite: bool = False
    namespace: str = ""
    state: str = "learned"  # or "doubted" (has found nothing yet), "pinned", "retired", or "team" for a file

    def pack(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @classmethod
    def unpack(cls, packed: bytes | None) -> "Entry | None":
        try:
            return cls(**json.loads(packed)) if packed else None
        except (ValueError, TypeError):
            return None

    def as_file(self) -> str:
        fields = [(name, " ".join(getattr(self, name).split())) for name in _TEXT_FIELDS]
        header = [f"# {name}: {value}\n" for name, value in fields if value] + ["# rewrite: yes\n"] * self.rewrite
        return "".join(header) + "\n" + self.source


def read_folder(folder: str) -> list[Entry]:
    try:
        return [_read(os.path.join(folder, name)) for name in sorted(os.listdir(folder)) if name.endswith(".py")]
    except (OSError, UnicodeError) as error:
        raise UsageError(f"can't read the folder of programs {folder}: {error}") from None


def _read(path: str) -> Entry:
    with open(path, encoding="utf-8-sig") as file:
        source, fields = file.read(), {}
    for line in source.split("\n"):
        if not line.startswith("#"):
            break
        name, _, value = line[1:].partition(":")
        fields[name.strip()] = " ".join(value.split())
    goal, command, model, shape, omits = (fields.get(name, "") for name in _TEXT_FIELDS)
    if not (shape or command) or len(shape) % 8 or shape.strip("0123456789abcdef"):
        raise UsageError(f"{path} must start with `# command: PATTERN`, or the `# shape:` of `extractor programs show`")
    name = os.path.basename(path)
    return Entry(name, source, goal, command, model, shape, omits, fields.get("rewrite") == "yes", state="team")
