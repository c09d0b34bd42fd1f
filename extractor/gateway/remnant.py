"""What pruning leaves of an old output: how it ended, what markers point at, and the names that were in it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from extractor import pipeline
from extractor.agents import envelope
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed
from extractor.core.structure import is_json
from extractor.gateway import shorten
from extractor.gateway.history import Entry
from extractor.kinds.selection import clipped
from extractor.kinds.verdicts import verdict_lines
from extractor_verify import merged

# A name that is being defined, or any that is no plain word: it has an underscore or a capital within.
_NAME = re.compile(
    rb"\b(?:class|struct|interface|trait|enum|def|fn|func|function) (\w{3,60})(?= ?[(:<{])"
    rb"|\b(?=[A-Za-z0-9]*(?:_|[a-z][A-Z]))([A-Za-z_]\w{4,60})\b"
)
_WIDTH = 300
_MOST_LINES = 5000
_LEAST_JSON = 60  # tokens


def remnant(entry: Entry, targets: Iterable[Span], budget: int, route: str | None) -> shorten.Draft | None:
    """`targets` are the lines that later markers point at, and `budget` is for names."""
    result, decision = entry
    parts = envelope.split(result.text)
    output, ask = Output(parts.output), Options(route=route or "")
    shown = [(0, len(output))] if decision.text is None else decision.shown
    held = [(max(low, start), min(high, stop)) for low, high in merged(targets) for start, stop in shown]
    spans = [(output.starts.item(start), output.starts.item(stop)) for start, stop in held if start < stop]
    if is_json(output):
        try:
            spans += pipeline.propose(pipeline.judge(output.data, ask._replace(budget=budget + _LEAST_JSON))).spans
        except WriterFailed:
            return None
        proposal = Proposal(merged(spans), writer="pruned")
    else:
        verdicts = [] if result.call.parsed.reads else verdict_lines(output)
        spans += output.spans(envelope.host_lines(output))
        spans = merged([*spans, *(span for index in verdicts for span in clipped(output, index))])
        lines = islice((line for start, stop in shown for line in range(start, stop)), _MOST_LINES if budget else 0)
        proposal = Proposal(spans, _Names(output, lines, spans, budget).note, "pruned")
    draft = shorten.drafted(decision.key, parts, output, proposal, ask, route is not None)
    return draft._replace(decision=draft.decision._replace(pruned=True)) if draft.result.writer else None


class _Names:
    """Lists names in the markers, where each costs a fifth of its line. Defined, then frequent ones first."""

    def __init__(self, output: Output, lines: Iterable[int], kept: list[Span], budget: int) -> None:
        visible = {b"".join(found) for start, end in kept for found in _NAME.findall(output.text, start, end)}
        weights: Counter[bytes] = Counter()
        places: dict[bytes, int] = {}
        for index in lines:
            for defined, used in _NAME.findall(output.line(index)[:_WIDTH]):
                if (name := defined or used) not in visible:
                    weights[name] += 3 if defined else 1
                    places[name] = index if defined else places.get(name, index)
        self._names: list[tuple[int, str]] = []
        room = float(budget)
        for name in sorted(weights, key=lambda name: -weights[name] / _tokens(name)):
            if (room := room - _tokens(name)) < 0:
                break
            self._names.append((places[name], name.decode()))
        self._names.sort()

    def note(self, lines: range) -> str:
        names = self._names[bisect_left(self._names, (lines.start,)) : bisect_left(self._names, (lines.stop,))]
        return "has " + " ".join(name for _, name in names) if names else ""


def _tokens(name: bytes) -> float:
    return 1 + len(name) / 7
