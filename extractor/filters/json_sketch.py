"""The sketch of JSON: each key once, under the key that holds it, with its count and some of its values."""

import json
from collections import Counter
from contextlib import suppress

import numpy as np

from extractor.core.data import data_document
from extractor.core.job import Job
from extractor.core.tokens import estimate
from extractor.engine import subset
from extractor.engine.arrays import Indexes
from extractor.engine.goal import Matches
from extractor.engine.readers import read_json
from extractor.engine.readers.json import Json

_MOST_STATES = 7  # guess: distinct values that are all listed
_SAMPLE = 300  # limit: values of one key that are looked at
_MOST_KEYS = 400  # limit
_MOST_SPARSE = 25  # guess: an object with more keys that are seldom there is a map
_MOST_CELLS = 30  # guess: items of a list that is shown whole, such as a row or the names of columns
_TEXT = 300  # guess: bytes of a string whose lines are shown
_DETAILS = (4, 60), (3, 40), (2, 30), (1, 24), (0, 0)  # examples for each key and their width, as room gets short


def json_sketch(job: Job, room: int) -> str:
    """The JSON itself if it fits in so many tokens, and else its keys and the values that match the goal."""
    tree, remark = _tree_of(job)
    if not remark and tree.tokens.sum() <= room * 0.8:
        spans = tree.spans(np.ones(len(tree), np.bool_))
        return b"".join(tree.text[start:end] for start, end in spans).decode(errors="replace")
    matches = _matches(job, tree, room // 6)
    outline = _Outline(tree)
    room -= estimate(matches.encode())
    lines: list[str] = []
    for examples, width in _DETAILS:
        lines = outline.lines(0, "DATA", 0, examples, width)
        if estimate("\n".join(lines).encode()) <= room:
            break
    return "\n".join([*filter(None, [remark]), *_shallowest(lines, room), matches]).rstrip()


def _tree_of(job: Job) -> tuple[Json, str]:
    """The tree of the data or, if that is huge, of the start of each of its large containers."""
    whole = data_document(job.output) if len(job.output.text) > subset.BLOCK else None
    if not whole:
        return read_json(job.output), ""
    start, end = whole.root
    wanted = [(start, start + subset.BLOCK // 4), (end - subset.BLOCK // 16, end)]
    part = b"".join(whole.data[low:high] for low, high in whole.closure(wanted))
    with suppress(ValueError):  # a cut within a huge string may have split an escape
        json.loads(part.decode(errors="replace"), parse_int=len)
        return Json(part), "(The counts are of a sample.)"
    return Json(b"[]"), "(It holds one huge string.)"


class _Outline:
    def __init__(self, tree: Json) -> None:
        self.tree = tree
        self.counts = np.bincount(tree.template)
        self.under: dict[int, list[int]] = {}
        places = np.flatnonzero(self.counts)[1:]
        for place in places[np.argsort(tree.depth[places], kind="stable")[:_MOST_KEYS]].tolist():
            self.under.setdefault(tree.template.item(tree.parent.item(place)), []).append(place)
        self._order = np.argsort(tree.template.astype(np.int32), kind="stable")
        self._firsts = self.counts.cumsum() - self.counts
        self._values: dict[int, Counter[bytes]] = {}

    def lines(self, place: int, name: str, depth: int, examples: int, width: int) -> list[str]:
        """The line of a place, and those of the places under it. Keys that never vary share one line."""
        tree = self.tree
        below = self.under.get(place, [])
        is_list = bool(tree.is_entry[place]) and self.counts[place] > 1
        if len(below) == 1 and not is_list and (tree.is_entry[below[0]] or self.counts[below[0]] == self.counts[place]):
            return self.lines(below[0], name + self._step(below[0]), depth, examples, width)
        if not below:
            return [f"{' ' * depth}{name} {self._described(place, examples, width)}".rstrip()]
        count = f" ×{self.counts[place]}" if self.counts[place] > 1 else ""
        if sum(self.counts[one] < self.counts[place] / 4 for one in below) > _MOST_SPARSE:
            members = ", ".join(clipped(tree.own_text(one), width) for one in below[:2])
            return [f"{' ' * depth}{name}{count} ⟦{len(below)} different keys, such as {members}⟧"]
        lines = [f"{' ' * depth}{name}{count}:"]
        if is_list and examples and self._has_only_cells(place):
            rows = self._nodes(place)[:examples].tolist()
            return lines + [f"{' ' * (depth + 1)}[{self._cells(row, width // 2)}]" for row in rows]
        constant = [one for one in below if self.counts[one] == self.counts[place] > 3 and len(self.values(one)) == 1]
        for one in below:
            if one not in constant:
                lines += self.lines(one, self._step(one).removeprefix("."), depth + 1, examples, width)
        if constant:
            words = [self._constant(one, width) for one in constant]
            lines.append(f"{' ' * (depth + 1)}⟦same in all⟧ {' '.join(words)}")
        return lines

    def _has_only_cells(self, place: int) -> bool:
        """Whether the lists at this place hold plain values, which are then known by their position."""
        below = self.under.get(place, [])
        return len(below) == 1 and not self.tree.has_key[below[0]] and below[0] not in self.under

    def _cells(self, node: int, width: int) -> str:
        """The first items of one list, in their order."""
        items = np.flatnonzero(self.tree.parent == node).tolist()
        cells = [clipped(self.tree.value(item), width) for item in items[:_MOST_CELLS]]
        return ", ".join(cells) + (", …" if len(items) > _MOST_CELLS else "")

    def _step(self, place: int) -> str:
        tree = self.tree
        if not tree.has_key[place]:
            return "[]"
        if tree.is_entry[place]:
            return f".*⟦keys such as {clipped(tree.key(self._nodes(place).item(-1)), 40)}⟧"
        return f".{clipped(tree.key(place), 40)}"

    def _constant(self, place: int, width: int) -> str:
        key = clipped(self.tree.key(place), 40)
        is_shown = width > 30 and not self.tree.children[place]
        return f"{key}={clipped(self.tree.value(place), width // 2)}" if is_shown else key

    def values(self, place: int) -> Counter[bytes]:
        """The values at a place, or a sample of them."""
        if place not in self._values:
            nodes = self._nodes(place)
            self._values[place] = Counter(map(self.tree.value, nodes[:: len(nodes) // _SAMPLE + 1].tolist()))
        return self._values[place]

    def _nodes(self, place: int) -> Indexes:
        return self._order[self._firsts[place] : self._firsts[place] + self.counts[place]]

    def _described(self, place: int, examples: int, width: int) -> str:
        values = self.values(place)
        count = self.counts[place]
        holders = self.counts[self.tree.template[self.tree.parent[place]]]
        prefix = f"×{count} " if count != holders or (count > 1 and not self.tree.has_key[place]) else ""
        longest = max(values, key=len)
        if len(longest) > _TEXT and longest.startswith(b'"'):
            return prefix + _of_text(longest, count, max(width, 30) * (examples + 1))
        if holders == 1 and not self.tree.has_key[place] and count <= _MOST_CELLS and examples > 1:
            return prefix + self._cells(self.tree.parent.item(place), width)
        if len(values) <= _MOST_STATES < count and values.total() == count and examples > 1:
            return prefix + ", ".join(f"{clipped(value, width)} ×{times}" for value, times in values.most_common())
        shown = list(values)[:examples]
        if b"null" in values and b"null" not in shown:
            shown.append(b"null")
        return prefix + ", ".join(clipped(value, width) for value in shown)


def _of_text(string: bytes, count: int, width: int) -> str:
    """A long string by its size and its first lines."""
    lines = string[1:-1].split(b"\\n")
    size = f"⟦text of {'up to ' if count > 1 else ''}{len(string)} bytes, {len(lines)} lines⟧"
    shown = lines[: 1 if count > 1 else 4]
    return f"{size} " + "\\n".join(clipped(line, width if count == 1 else width // 2) for line in shown)


def _matches(job: Job, tree: Json, room: int) -> str:
    """Where the goal's rarer words occur."""
    scores = Matches(tree, job.options).scores()
    nodes = np.flatnonzero((scores > 0.2) & (tree.tokens < 40) & (tree.is_entry | ~tree.is_container))
    lines = {}
    for node in nodes[np.argsort(-scores[nodes], kind="stable")[:20]].tolist():
        path = b".".join(tree.path(node)).decode(errors="replace").replace(".[]", "[]")
        line = f"{path}: {clipped(tree.own_text(node) if tree.is_entry[node] else tree.value(node), 70)}"
        if line not in lines and (room := room - estimate(line.encode())) > 0:
            lines[line] = node
    return "Matches of the goal's words:\n" + "\n".join(lines) if lines else ""


def _shallowest(lines: list[str], room: int) -> list[str]:
    """As many of the lines as fit, the most deeply indented ones going first."""
    kept = []
    for index in sorted(range(len(lines)), key=lambda index: len(lines[index]) - len(lines[index].lstrip())):
        room -= estimate(lines[index].encode()) + 1
        if room >= 0:
            kept.append(index)
    left_out = [f"⟦{len(lines) - len(kept)} more keys⟧"] if len(kept) < len(lines) else []
    return [*(lines[index] for index in sorted(kept)), *left_out]


def clipped(text: bytes, width: int) -> str:
    """The start of a text on one line, with `…` if it goes on."""
    line = text[: 4 * width + 4].decode(errors="replace").rstrip().replace("\n", " ")
    return line if len(line) <= width else f"{line[:width]}…"
