"""What pruning leaves of an old text: how it ended, what markers point at, and the names that were in it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from extractor import pins
from extractor.agents import envelope
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span
from extractor.core.structure import is_json
from extractor.gateway import drafts
from extractor.gateway.decisions import Pointer
from extractor.gateway.history import Entry
from extractor_verify import merged

# A name that is being defined, or any that is no plain word: it has an underscore, a digit or a capital within.
_NAME = re.compile(
    rb"\b(?:class|struct|interface|trait|enum|def|fn|func|function) (\w{3,60})(?= ?[(:<{])"
    rb"|\b(?=[A-Za-z0-9]*(?:[_\d]|[a-z][A-Z]))([A-Za-z_]\w{4,60})\b"
)
_DEFINED = 3  # guess: uses that a name's definition counts as
_REACH = 200_000  # limit: bytes in which names are looked for
_JSON = 120  # guess: tokens that are left of JSON, besides names


def of_old(entry: Entry, held: Iterable[Span], room: int, route: str | None, listed: set[bytes]) -> drafts.Draft:
    """The stub of an old text. It keeps the `held` lines, and lists `room` tokens of names that are not yet `listed`.

    Those names are added to `listed`.
    """
    text, decision = entry
    parts = envelope.split(text.text)
    sent = parts.output if decision.text is None else envelope.split(decision.text).output
    sent = sent[:_REACH] if room else b""
    as_json = is_json(Output(parts.output)) and not held

    def revise(job: Job, proposal: Proposal) -> tuple[Proposal, Sequence[Pointer]]:
        output = job.output
        if as_json:
            names = _Names(output, sent, proposal.spans, room, listed)
            return proposal._replace(writer="pruned", note=names.note, note_within=names.note_within), ()
        spans = [(output.starts.item(start), output.starts.item(min(stop, len(output)))) for start, stop in held]
        if text.role == "argument":  # its first and last lines open and close a here-document or a patch
            spans += output.spans((0, len(output) - 1))
        spans = pins.added(job, merged(spans))
        if spans == output.spans(envelope.idle_lines(output)):  # they would frame nothing
            spans = []
        return Proposal(spans, _Names(output, sent, spans, room, listed).note, "pruned"), ()

    options = Options(call=text.call.parsed, route=route or "")
    options = options._replace(budget=_JSON) if as_json else options._replace(trigger=drafts.NO_WRITER)
    return drafts.reduced(parts, decision.key, options, route is not None, revise)


def names_in(text: bytes) -> set[bytes]:
    return {b"".join(found) for found in _NAME.findall(text)}


class _Names:
    """The names that a stub's markers list: defined and frequent ones first, as many as fit the room."""

    def __init__(self, output: Output, sent: bytes, kept: list[Span], room: float, listed: set[bytes]) -> None:
        listed |= names_in(b"\n".join(output.text[start:end] for start, end in kept))
        weights: Counter[bytes] = Counter()
        for (defined, used), count in Counter(_NAME.findall(sent)).items():
            name = defined or used
            if name not in listed:
                weights[name] += count * (_DEFINED if defined else 1)
        self._output = output
        self._names: list[tuple[int, str]] = []  # each with the offset at which it first stands
        for name in sorted(weights, key=lambda name: -weights[name] / _tokens(name)):
            room -= _tokens(name)
            if room < 0:
                break
            self._names.append((output.text.find(name, 0, _REACH), name.decode()))
            listed.add(name)
        self._names.sort()

    def note(self, lines: range) -> str:
        return self.note_within((self._output.starts.item(lines.start), self._output.starts.item(lines.stop)))

    def note_within(self, span: Span) -> str:
        start, end = span
        names = self._names[bisect_left(self._names, (start,)) : bisect_left(self._names, (end,))]
        return "has " + " ".join(name for _, name in names) if names else ""


def _tokens(name: bytes) -> float:
    return 1 + len(name) / 7  # fitted
