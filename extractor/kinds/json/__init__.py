"""JSON and JSON Lines: no white space, and of long arrays the first items, the odd ones and what the goal names."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document, json_line
from extractor.kinds.json.verdicts import verdicts
from extractor_verify import Span, merged

__all__ = ["closed", "trim", "verdicts", "write"]


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    """The answer names the wanted values. `closed` adds their keys, brackets and commas."""
    from extractor.kinds.json.chooser import Chooser  # every output loads this package; few need this

    return Proposal(Chooser(output, ask, merged([*output.spans(pinned), *verdicts(output)])).choose())


def closed(output: Output, wanted: list[Span]) -> list[Span]:
    """The least that holds the wanted bytes and still parses."""
    if whole := document(output):
        return whole.closure(wanted)
    by_line: dict[int, list[Span]] = {}
    for start, end in wanted:
        for index in range(output.line_at(start), output.line_at(end - 1) + 1):
            origin = output.starts.item(index)
            by_line.setdefault(index, []).append((max(0, start - origin), end - origin))
    spans = []
    for index, pieces in by_line.items():
        origin, line = output.starts.item(index), output.line(index)
        if not (pieces[0][0] == 0 and pieces[0][1] >= len(line)) and (whole := json_line(line)):
            pieces = whole.closure(pieces)
        spans += [(origin + start, origin + min(end, len(line))) for start, end in pieces]
        spans.append((origin + len(line), output.starts.item(index + 1)))
    return merged(spans)


def trim(output: Output, spans: list[Span], ask: Options) -> list[Span]:
    """Reduce what a filter kept as if it were the output, and say where that lies in the real one."""
    offsets = [0, *accumulate(end - start for start, end in spans)]
    kept = Output(b"".join(output.text[start:end] for start, end in spans))
    wanted = []
    for start, end in write(kept, ask, ()).spans:
        for index in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1)):
            low, high = spans[index]
            wanted.append((max(low, low + start - offsets[index]), min(high, low + end - offsets[index])))
    return merged(wanted)
