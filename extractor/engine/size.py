"""How many tokens a proposal takes once it has its markers."""

import re
from itertools import pairwise

from extractor.core.data import data_of
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.spans import text_of
from extractor.core.tokens import estimate
from extractor.engine.pack import MARKER_TOKENS
from extractor_verify import Span

JSON_MARKER_TOKENS = 7  # fitted
_AROUND_A_NOTE = 5  # fitted: tokens that a note within a line adds besides its words
_FURTHER_DIGIT = 1.5  # fitted: tokens for each digit that a marker's line numbers have beyond the usual
_USUAL_DIGITS = 4
_WHITE = b" \t\r\n\\nrt"  # white space, also where it is escaped in a string
_LONGEST_INDENT = 200  # guess: bytes
# What stands between two cuts that don't share a marker: the start of a record, or of a line in a string.
_PARTS_MARKERS = re.compile(rb"(?<!:)\{|\},[^{}]*+\{|\\n")


def cost(output: Output, proposal: Proposal) -> int:
    """The estimate for the kept text and its markers, without the closing one."""
    if proposal.is_whole:
        return output.tokens
    if proposal.rewritten is not None:
        return estimate(proposal.rewritten)
    text = output.text
    tokens: float = estimate(text_of(text, proposal.spans))
    tokens += sum(estimate(fold.words.encode()) + _AROUND_A_NOTE for fold in proposal.json_folds)
    is_data = data_of(output) is not None
    since_marker = bytearray(b"{")  # the JSON that was kept since the last cut
    for (kept_from, start), (end, _) in pairwise([(0, 0), *proposal.spans, (len(text), len(text))]):
        if is_data:
            since_marker += text[kept_from:start]
        if start == end or (is_data and end - start < _LONGEST_INDENT and not text[start:end].strip(_WHITE)):
            continue
        if _is_whole_lines(text, (start, end)):
            tokens += _of_lines(output, proposal, (start, end))
            continue
        if proposal.note_within and (note := proposal.note_within((start, end))):
            tokens += estimate(note.encode()) + _AROUND_A_NOTE
        has_own_marker = is_data and _PARTS_MARKERS.search(since_marker)
        tokens += JSON_MARKER_TOKENS if has_own_marker else 1
        since_marker.clear()
    return round(tokens)


def _is_whole_lines(text: bytes, cut: Span) -> bool:
    start, end = cut
    starts_line = start == 0 or text.endswith(b"\n", 0, start)
    return starts_line and (end == len(text) or text.find(b"\n", start, end) >= 0)


def _of_lines(output: Output, proposal: Proposal, cut: Span) -> float:
    """The tokens of the marker for a cut of whole lines."""
    lines = range(output.line_at(cut[0]), output.line_at(cut[1]))
    tokens = MARKER_TOKENS + _FURTHER_DIGIT * max(0, len(str(lines.stop)) - _USUAL_DIGITS)
    if proposal.note and (note := proposal.note(lines)):
        tokens += estimate(note.encode()) + 1
    return tokens
