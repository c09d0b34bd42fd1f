"""Listings of files, from find, ls, du or git status, and of settings. A folder shares its room among those in it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.agents.envelope import is_truncated
from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import FOR_OVERVIEW, FOR_SHAPE
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.kinds import fold_columns
from extractor.kinds.columns import Column
from extractor.kinds.groups import Groups, Stretch
from extractor.kinds.keep import at_most, could_fit
from extractor.kinds.overview import Overview
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import sample_of

NAME = "listing"

_LISTERS = frozenset({"ls", "find", "fd", "du"})
_PER_FOLDER, _IN_ALL = 10, 100  # guess: entries shown of one folder, or of a few together
_MANY_FOLDERS = 30  # guess: more make a whole tree
_GENERATED = rb"/(?:\.git|\.?venv|\.tox|node_modules|__pycache__|\.\w+_cache|[^/]+\.egg-info)$"
_LARGEST = 10  # guess: files of a long listing that are shown for their size
_TOKENS_A_STANDOUT = 80  # guess: of the limit, for each entry that is shown for its size or its status
_STEADY = 0.4  # fitted to the recorded conversations: the share of a column that must repeat for it to be folded
_SETTINGS = 0.85  # guess: the share of lines that set a name, in a listing of settings
_DEEPEST, _WIDTH, _BLOCK = 12, 400, 1 << 19  # limit: folders, and bytes of a line and of a batch that are looked at
_MODE = rb"(?: *+\d++ ++){0,2}([-dlcbps])(?:[-r][-w][-xsStT]){3}\S? "
_STATUS = rb"[ MADRU?]{2} |[MAD]\t|\t(?:[a-z ]+: +)?"
_LEAD = rb"(?: *[\d.,]++[KMGT]?[\t ]+|" + _STATUS + rb"| *- | (?=\S+ +\|))?"
_LONG = re.compile(_MODE)
# A path, alone or with a size, a status or a count. Spaces are allowed in its last name, if that has an extension.
_PATH = re.compile(
    _LEAD + rb"((?:[A-Z]:)?[\w.@~+$%#=()\[\]/\\\x80-\xff-]++(?:(?: [\w()-]+){1,4}\.\w{1,4})?)"
    rb"(?::\d+| +\| +(?:\d+ ?[-+]*|Bin.*)|(:?))"
)
# With spaces around the sign, only dotted names in lower case: others are constants in source code.
_SETTING = re.compile(
    rb"(?:export |declare -x )?"
    rb"([A-Za-z_][\w./:@-]*+(?==(?!.* \w+=))|[a-z]\w*+\.[\w./:@-]++(?= = (?!.*[(,;\[{]$)))"
)
# An entry, and those that follow it in the same folder.
_IN_FOLDER = rb"(?:[^\n/>]*[ \t])?([^\s>]*/)[^\n/]++/?\n(?:(?:\1|[^\n/>]*[ \t]\1)[^\n/:]++/?\n)*+"
_NAMES = rb"(?:(?:[-dl][-r][-w].*+|[^\s/:=]++/?)\n)*+"
_SIZE_AND_DATE = rb"[^\n]*? ([\d.,]+[KMGT]?) (?:\w{3} +\d|\d{4}-|[ \d]\d\.? \w{3})"
_FACTS = rb"(?m)^(?:%s%s| *([\d.,]+[KMGT]?)[\t ]|(%s))?.*\n?" % (_MODE, _SIZE_AND_DATE, _STATUS)
_LAST = 1e20  # the crowding of a folder that gets room only after all others


def recognise(output: Output, call: Call) -> bool:
    lines = [line for line in sample_of(output) if line and not line.startswith(b"total ")]
    if len(lines) <= 10 or len(set(lines)) <= len(lines) / 10:
        return False
    listed = not _LISTERS.isdisjoint(call.programs) or call.purpose == "search"
    return _are_settings(lines, call) or _are_paths(lines, listed)


def _are_settings(lines: list[bytes], call: Call) -> bool:
    if call.purpose == "read" or sum(b"=" in line for line in lines) < _SETTINGS * len(lines):
        return False
    return len({setting[1] for line in lines if (setting := _SETTING.match(line))}) > _SETTINGS * len(lines)


def _are_paths(lines: list[bytes], listed: bool) -> bool:
    long, paths, strays = 0, [], []
    for line in lines:
        if _LONG.match(line):
            long += 1
        elif (match := _PATH.fullmatch(line)) and (listed or not re.match(rb"[^/ ]+ ", match[1])):  # "Compiling a.c"
            paths.append(match[1].replace(b"\\", b"/").rstrip(b"/"))
        else:
            strays.append(line)
            if len(strays) > len(lines) * 0.05 + 10:
                return False
    # Base64 has slashes too, but neither extensions nor folders that recur.
    folders = Counter(path.rpartition(b"/")[0] for path in paths)
    known = sum(
        (b"/" in path and folders[path.rpartition(b"/")[0]] > 1) or bool(re.search(rb"\w\.[a-z]\w{0,4}$", path))
        for path in paths
    )
    ordered = sum(a.lower() < b.lower() or a < b for a, b in pairwise(paths) if a[:1].isalpha())  # as `ls` prints names
    enough = listed or ordered > 0.9 * len(lines) or long + known > len(lines) / 3
    return enough and len(strays) < len(lines) / 3 and not shows_run(strays)


def narrow(job: Job) -> Proposal | None:
    return _by_folder(job.output).narrow(job)


def tidy(job: Job) -> Proposal | None:
    """Every line, folded. None for a tree that the host has truncated, as what is left shows only its shape."""
    if not could_fit(job) or (is_truncated(job.output) and _is_for_shape(job, _by_folder(job.output))):
        return None
    rows = {index: line.split(None, 8) for index, line in enumerate(job.output.lines()) if _LONG.match(line)}
    return fold_columns.all_rows(job, rows, _STEADY)


def select(job: Job) -> Proposal:
    groups = _by_folder(job.output)
    lines, places = groups.items()
    first, later = _crowding(groups)[groups.group[lines]].T
    order = np.argsort(np.where(places, later * (1 + places), first), kind="stable")
    most = job.options.budget or max(_PER_FOLDER, _IN_ALL // max(groups.count, 1))
    others = lines[order[places[order] < most]]
    few = job.limit.selected // _TOKENS_A_STANDOUT + 1
    top = _top_level(groups, lines)[: min(_IN_ALL, 3 * few)]
    overview = Overview(len(job.output), _columns(job.output))
    if largest := overview.highest("usage"):  # it was run for the sizes, so small entries deep down say little
        return groups.select(job, chain(largest, top, others if job.options.budget else ()))
    for_top = sum(estimate(job.output.line(line)) + 1 for line in top.tolist())
    job = at_most(job, for_top + FOR_SHAPE if _is_for_shape(job, groups) else FOR_OVERVIEW)
    return groups.select(job, chain([*overview.highest("size")[:_LARGEST], *overview.standouts()][:few], top, others))


def _is_for_shape(job: Job, groups: Groups) -> bool:
    """Whether it lists a whole tree, rather than the files that a pattern found."""
    options = job.options
    is_sought = options.budget or options.goal or options.call.purpose != "run" or options.call.narrowed
    return groups.count > _MANY_FOLDERS and groups.words[-1] == "folders" and not is_sought


def _top_level(groups: Groups, lines: NDArray[np.intp]) -> NDArray[np.intp]:
    """The entries down to the first level that has more than the root itself."""
    depths = np.full(groups.count, _DEEPEST, np.int32)
    depths[list(groups.numbers.values())] = [path.rstrip(b"/").count(b"/") + bool(path) for path in groups.numbers]
    of_lines = depths[groups.group[lines]]
    return lines[of_lines <= np.bincount(of_lines).cumsum().searchsorted(2)]


def _columns(output: Output) -> Iterator[Column]:
    """The types, sizes and statuses of the entries that have any."""
    if not any(map(any, re.findall(_FACTS, b"\n".join(sample_of(output))))):
        return
    for first, beyond in output.blocks(_BLOCK, _BLOCK // 10):
        facts = re.findall(_FACTS, output.text[output.starts[first] : output.starts[beyond]])
        for name, cells in zip(("type", "size", "usage", "status"), zip(*facts, strict=True), strict=True):
            rows = [row for row, cell in enumerate(cells, first) if cell]
            yield Column(name, [cell.decode() for cell in cells if cell], rows)


def _by_folder(output: Output) -> Groups:
    is_settings = _are_settings(sample_of(output), Call())
    words = ("setting", "settings", "section", "sections") if is_settings else ("entry", "entries", "folder", "folders")
    return Groups(output, _sections(output) if is_settings else _folders(output.text.replace(b"\\", b"/")), words)


def _sections(output: Output) -> Iterator[Stretch]:
    """Each setting with its section: `net.ipv4.ip_forward` is in net/ipv4, and `DB_HOST` in DB."""
    for start, line in zip(output.starts, output.lines(), strict=False):
        key = setting[1] if (setting := _SETTING.match(line[:_WIDTH])) else None
        yield start, key and key.replace(b"." if b"." in key else b"_", b"/").rpartition(b"/")[0], -1


def _folders(text: bytes) -> Iterator[Stretch]:
    in_folder, names = re.compile(_IN_FOLDER), re.compile(_NAMES)
    start, headed, heading = 0, b"", -1  # the folder that `ls -R` is in
    while start < len(text):
        end = text.find(b"\n", start) + 1 or len(text)
        run = in_folder.match(text, start) if heading < 0 and end - start < _WIDTH else None
        if run and run.end() > end:  # several lines in one folder need no closer look
            yield start, run[1], -1
            start = run.end()
            continue
        line = text[start : min(end, start + _WIDTH)].rstrip(b"\n")
        path = _PATH.fullmatch(line)
        if path and path[2]:
            headed, heading = path[1], start
            yield start, headed, heading
        elif heading >= 0 and (not line or line.startswith(b"total ")):
            yield start, None, heading
        elif not path and not _LONG.match(line):
            yield start, None, -1
        elif run:
            yield start, run[1], -1
        else:
            yield start, headed, heading
            run = names.match(text, end) if heading >= 0 or not path or b"/" not in line else None
        start = run.end() if run else end


def _crowding(folders: Groups) -> NDArray[np.float32]:
    """How many ways the room was split on the way down to each folder, for its first entry and for later ones."""
    children: dict[bytes, list[bytes]] = {}
    paths = [b"/" + b"/".join(path.strip(b"/").split(b"/")[:_DEEPEST]) if path else b"" for path in folders.numbers]
    seen = {b""}
    for path in paths:
        while path not in seen:
            seen.add(path)
            parent = path.rpartition(b"/")[0]
            children.setdefault(parent, []).append(path)
            path = parent
    crowding, listed, queue = {b"": (1.0, 1.0)}, set(paths), [b""]
    generated = re.compile(_GENERATED).match
    for parent in queue:
        if below := children.get(parent):
            first, later = crowding[parent]
            shared = min(later * (len(below) + 0.2), _LAST)
            crowding |= {path: (_LAST, _LAST) if generated(path, len(parent)) else (shared, shared) for path in below}
            if parent not in listed:  # with no entry of its own, one from below stands for it
                crowding[max(below, key=listed.__contains__)] = first, shared
            queue += below
    found = np.full((folders.count, 2), _LAST, np.float32)
    for number, path in zip(folders.numbers.values(), paths, strict=True):
        found[number] = crowding[path]
    return found
