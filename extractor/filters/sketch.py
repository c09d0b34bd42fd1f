"""A sketch of an output: enough of its structure for a model to write a filter, in about the same room at any size."""

from collections.abc import Iterator

import numpy as np

from extractor.core.data import data_of
from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine import fields, rank, subset
from extractor.engine.arrays import Floats, Indexes, first_of_each, mixed, ordinals, sizes_of
from extractor.engine.goal import Matches
from extractor.engine.readers import read_text
from extractor.engine.readers.lines import REPORT, Lines
from extractor.engine.wording import rule_of
from extractor.filters.json_sketch import clipped, json_sketch

_WIDTH = 120  # guess: characters of a line
_SEVERAL = 4  # guess: lines that make a format worth counting


def sketch(job: Job, room: int) -> str:
    """The output itself if it fits in so many tokens, and else the parts that show what it is like."""
    if data_of(job.output):
        return json_sketch(job, room)
    output = job.output
    if len(output.text) > subset.BLOCK:
        return _of_huge_text(job, room)
    return _of_text(job, read_text(output, job.syntax), np.arange(len(output)), room)


def _of_huge_text(job: Job, room: int) -> str:
    """The same, made of its start, its middle and its end."""
    output = job.output
    size = subset.BLOCK // 4
    origins = 0, (len(output.text) - size) // 2, len(output.text) - size
    parts = [output.text[origin : origin + size].removesuffix(b"\n") + b"\n" for origin in origins]
    numbers = [
        output.line_at(origin) + np.arange(part.count(b"\n")) for origin, part in zip(origins, parts, strict=True)
    ]
    sample = job._replace(output=Output.of_visible(b"".join(parts)))
    text = _of_text(sample, read_text(sample.output, job.syntax), np.concatenate(numbers), room)
    return f"(The counts are of a sample.)\n{text}"


def _of_text(job: Job, records: Lines, numbers: Indexes, room: int) -> str:
    """Some lines under their indexes, which are `numbers`. The first of each common format says how many there are."""
    if estimate(records.text) + 3 * len(numbers) <= room:
        return "\n".join(f"{index}: {line.decode(errors='replace')}" for index, line in enumerate(job.output.lines()))
    formats = first_of_each(mixed(records.opening, records.punctuation & np.uint64(0xFFFFFF)))
    counts = sizes_of(formats)
    shown: dict[int, str] = {}
    for node in _by_turns(list(_groups(job, records, formats))):
        if node in shown or records.is_blank[node]:
            continue
        is_counted = formats[node] == node and counts[node] >= _SEVERAL
        start = "…" if records.is_piece[node] else ""
        line = f"{numbers[records.line[node]]}: {start}{clipped(records.own_text(node), _WIDTH)}"
        shown[node] = f"{line}  ⟦{counts[node]} alike⟧" if is_counted else line
        room -= estimate(shown[node].encode()) + 1
        if room <= 0:
            break
    return "\n".join(shown[node] for node in sorted(shown))


def _groups(job: Job, records: Lines, formats: Indexes) -> Iterator[Indexes]:
    """The sorts of line that a sketch shows, each with its best lines first."""
    nodes = np.arange(len(records))
    yield nodes[:6]
    yield nodes[::-1][:6]
    firsts = nodes[(formats == nodes) & (sizes_of(formats) >= _SEVERAL)]
    yield firsts[np.argsort(-sizes_of(formats)[firsts], kind="stable")][:16]
    matches = Matches(records, job.options).scores()
    yield _with_headings(records, _best(matches, 0.1, 8))
    failures = rank.failures(job, records)
    yield _best(failures, 10, 8)
    if job.outcome.failed and failures.any():
        yield from (_first_report(records, failures)[step::3] for step in range(3))
    else:
        yield _best(fields.rarity(records), 0.5, 4)
    yield nodes[records.depth <= REPORT][:10]
    distinct = nodes[ordinals(records.template) == 0]
    spread = distinct[(np.arange(1, 30) * 0.618034 % 1 * len(distinct)).astype(np.intp)]
    yield spread[[not rule_of(records.own_text(node).rstrip()) for node in spread.tolist()]]


def _first_report(records: Lines, failures: Floats) -> Indexes:
    """The start of the first report of a failure, and its lines around the failure itself."""
    is_in_report = records.inherited(records.depth == REPORT, np.logical_or) & (records.depth > REPORT)
    failure = int((failures * (1 + is_in_report * 1000)).argmax())
    titles = np.flatnonzero(records.depth[:failure] == REPORT)
    start = titles.item(-1) if len(titles) else failure
    return np.union1d(np.arange(start, start + 4), np.arange(max(failure - 4, start), failure + 6)).clip(
        max=len(records) - 1
    )


def _best(scores: Floats, least: float, count: int) -> Indexes:
    nodes = np.flatnonzero(scores >= least)
    return nodes[np.argsort(-scores[nodes], kind="stable")[:count]]


def _with_headings(records: Lines, nodes: Indexes) -> Indexes:
    """The nodes, the first few each followed by its heading."""
    pairs = np.stack([nodes[:3], records.parent[nodes[:3]]], axis=1).ravel()
    return np.append(pairs[pairs >= 0], nodes[3:])


def _by_turns(groups: list[Indexes]) -> Iterator[int]:
    for turn in range(max(map(len, groups))):
        yield from (group.item(turn) for group in groups if turn < len(group))
