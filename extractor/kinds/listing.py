"""Listings of files, from find, ls, tree, du and the like. A folder shares its room evenly among those in it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds import groups
from extractor.kinds.groups import Groups, Lines, Paths
from extractor.kinds.runs import shows_run

_LISTER = r"(?:^|[\s;&|])(?:ls|LS|find|fd|Glob|du|git ls-files)\b"
_LONG = re.compile(rb"(?: *+\d++ ++){0,2}[-dlcbps](?:[-r][-w][-xsStT]){3}\S? ")
_BRANCH = re.compile("(?:[ |]|│|\u00a0)*(?:├──|└──|\\|--|`--) ".encode())
# A path, alone or with a size, a status or a count. Spaces are allowed in its last name, if that has an extension.
_PATH = re.compile(
    rb"(?: *[\d.]++[KMGT]?[\t ]+|[ MADRU?]{2} | *- |\t(?:[a-z ]+: +)?| (?=\S+ +\|))?"
    rb"((?:[A-Z]:)?[\w.@~+$%#=()\[\]/\\\x80-\xff-]++(?:(?: [\w()-]+){1,4}\.\w{1,4})?)"
    rb"(?::\d+| +\| +(?:\d+ ?[-+]*|Bin.*)|(:?))"
)
_DEEPEST, _RARE = 12, 5


def recognise(sample: list[bytes], command: str) -> bool:
    lines = [line for line in sample if line and not line.startswith(b"total ")]
    listed, spare = bool(re.search(_LISTER, command)), len(lines) * 0.05 + 4
    drawn, paths, strays = 0, [], []
    for line in lines:
        if _LONG.match(line) or _BRANCH.match(line):
            drawn += 1
        elif (match := _PATH.fullmatch(line)) and (listed or not re.match(rb"[^/ ]+ ", match[1])):  # "Compiling a.c"
            paths.append(match[1].replace(b"\\", b"/").rstrip(b"/"))
        else:
            strays.append(line)
            if len(strays) > spare:
                return False
    # Base64 has slashes too, but neither extensions nor folders that recur.
    folders = Counter(path.rpartition(b"/")[0] for path in paths)
    known = sum(
        bool(re.search(rb"\w\.[a-z]\w{0,4}$", path)) or (b"/" in path and folders[path.rpartition(b"/")[0]] > 1)
        for path in paths
    )
    ordered = sum(a.lower() < b.lower() or a < b for a, b in pairwise(paths) if a[:1].isalpha())  # as `ls` prints names
    enough = listed or ordered > 0.9 * len(lines) or drawn + known > len(lines) / 3
    return enough and len(lines) > 10 and len(set(lines)) > len(lines) / 10 and not shows_run(strays)


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    found, folders = _by_folder(output)
    first, later = _crowding(folders)[found.group].T

    def order(places: Lines) -> NDArray[np.intp]:
        return np.argsort(np.where(places, later * (1 + places), first), kind="stable")

    return groups.write(output, ask, pinned, found, order, most=max(10, 150 // max(folders.count, 1)))


def _by_folder(output: Output) -> tuple[Groups, Paths]:
    group, above = np.full(len(output), -1, np.int32), np.full(len(output), -1, np.int32)
    counted = np.zeros(len(output), bool)
    folders = Paths()
    headed, heading = b"", -1  # the folder that `ls -R` is in
    branches: list[tuple[int, int, bytes]] = []  # the indentation, line and path of each folder that `tree` is in
    statuses: dict[bytes, list[int]] = {}  # the first lines with each of git's
    for index, whole in enumerate(output.lines()):
        line = whole[:400]
        folder, above[index], counted[index] = headed, heading, True
        if branch := _BRANCH.match(line):
            indent = len(branch[0].decode())
            while branches and branches[-1][0] >= indent:
                branches.pop()
            _, above[index], folder = branches[-1] if branches else (0, -1, b"")
            branches.append((indent, index, (folder + b"/" + line[branch.end() :])[-1000:]))
        elif not line or (line.startswith(b"total ") and line[6:7].isdigit()):
            counted[index] = False
            heading = index if line and heading >= 0 else heading  # a total costs less than its marker
        elif (path := _PATH.fullmatch(line)) and path[2]:
            folder, headed, heading = path[1], path[1], index
            above[index], counted[index] = -1, False
        elif path and heading < 0:
            folder = path[1].replace(b"\\", b"/").rstrip(b"/").rpartition(b"/")[0]
            status = line[: path.start(1)]
            if status.strip()[:1].isalpha() and len(statuses) < 20 and len(statuses.setdefault(status, [])) <= _RARE:
                statuses[status].append(index)
        elif not path and not _LONG.match(line):
            above[index], counted[index] = -1, False
            continue
        elif heading < 0 and b" -> " not in line:  # `find -ls` gives whole paths
            folder = line.rpartition(b" ")[2].rpartition(b"/")[0]
        group[index] = folders.number(folder)
    # One deleted file among many modified ones stands apart from its folder, and so comes first.
    group[[line for lines in statuses.values() if len(lines) <= _RARE for line in lines]] = -1
    return Groups(group, counted, above, np.zeros_like(counted), ("entry", "entries", "folder", "folders")), folders


def _crowding(folders: Paths) -> NDArray[np.float32]:
    """How many ways the room was split on the way down to each folder, for its first entry and for later ones."""
    children: dict[bytes, list[bytes]] = {}
    paths = [b"/" + b"/".join(path.strip(b"/").split(b"/")[:_DEEPEST]) if path else b"" for path in folders.known]
    seen = {b""}
    for path in paths:
        while path not in seen:
            seen.add(path)
            parent = path.rpartition(b"/")[0]
            children.setdefault(parent, []).append(path)
            path = parent
    crowding, listed, queue = {b"": (1.0, 1.0)}, set(paths), [b""]
    for parent in queue:
        if below := children.get(parent):
            first, later = crowding[parent]
            shared = min(later * (len(below) + 0.2), 1e20)
            crowding |= dict.fromkeys(below, (shared, shared))
            if parent not in listed:  # with no entry of its own, one from below stands for it
                crowding[max(below, key=listed.__contains__)] = first, shared
            queue += below
    found = np.full((folders.count + 1, 2), 1e20, np.float32)  # one more entry serves lines in no folder
    for number, path in zip(folders.known.values(), paths, strict=True):
        found[number] = crowding[path]
    return found
