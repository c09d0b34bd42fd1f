"""How many tokens a proposal takes once it has its markers."""

from extractor.core.data import data_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.tokens import estimate
from extractor.engine.pack import MARKER_TOKENS

_JSON_MARKER = 3  # fitted: for each cut, as a record's cuts share one marker
_WHITE = b" \t\r\n\\nrt"  # white space, also where it is escaped in a string
_LONGEST_INDENT = 200  # guess: bytes


def cost(output: Output, proposal: Proposal) -> int:
    """The estimate for the kept text and its markers, without the closing one."""
    text = output.text
    if proposal.is_whole:
        return output.tokens
    if proposal.rewritten is not None:
        return estimate(proposal.rewritten)
    tokens: float = estimate(b"".join([text[start:end] for start, end in proposal.spans]))
    tokens += sum(estimate(fold.words.encode()) + 4 for fold in proposal.json_folds)
    is_data = data_of(output) is not None
    done = 0
    for start, end in [*proposal.spans, (len(text), len(text))]:
        if start > done:
            tokens += _marker(output, proposal, done, start, is_data)
        done = end
    return round(tokens)


def _marker(output: Output, proposal: Proposal, start: int, end: int, is_data: bool) -> float:
    text = output.text
    if is_data and end - start < _LONGEST_INDENT and not text[start:end].strip(_WHITE):
        return 0
    starts_line = start == 0 or text[start - 1] == 10
    if starts_line and (end == len(text) or text.find(b"\n", start, end) >= 0):
        lines = range(output.line_at(start), output.line_at(end))
        note = proposal.note(lines) if proposal.note else ""
        longer_numbers = 1.5 * max(0, len(str(lines.stop)) - 4)
        return MARKER_TOKENS + longer_numbers + (estimate(note.encode()) + 1 if note else 0)
    note = proposal.note_within((start, end)) if proposal.note_within else ""
    return (_JSON_MARKER if is_data else 1) + (estimate(note.encode()) + 5 if note else 0)
