"""From proposed spans to the text that is sent on. Nothing is rendered that the checker has not passed."""

import json
from itertools import pairwise
from operator import add

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document, is_json_lines
from extractor.markers import grammar, in_json
from extractor.markers.grammar import ELLIPSIS
from extractor_verify import Rejected, Span, check, merged
from extractor_verify.structure import check_json

_WORTH_A_QUERY = 16_000  # guess: bytes of data that are better queried than read in parts


def render(output: Output, proposal: Proposal, options: Options, handle: str | None) -> tuple[bytes, list[Span]]:
    """The text, and its proof: the spans of the original bytes. Raises Rejected."""
    located = [output.locate(span) for span in proposal.spans]
    proof = merged(span for spans in located for span in spans)
    pieces = [b"".join(output.data[start:end] for start, end in spans) for spans in located]
    if any(
        piece.replace(b"\r\n", b"\n") != output.text[a:b] for piece, (a, b) in zip(pieces, proposal.spans, strict=True)
    ):
        raise Rejected("the kept bytes are not the visible text")
    kept = b"".join(output.data[start:end] for start, end in proof)
    if proposal.is_overview and len(output.text) > max(_WORTH_A_QUERY, 2 * len(kept)):
        options = options._replace(route=options.route.replace("--lines A-B", "--lines A-B or --filter CODE"))
    if document(output):
        cuts = check_json(output.text, proposal.spans)
        closing = grammar.closing(len(kept), len(output.text), "bytes", handle, _searching(options.route))
        text = b"".join(output.text[start:end] for start, end in proposal.spans)
        marked = in_json.marked_document(text, cuts, closing, proposal.note_within or _no_note)
    else:
        if not is_json_lines(output):
            check(output.data, proof)
        marked = _mark_lines(output, proposal, pieces, options, handle)
    return marked if options.markers else kept, proof


def _mark_lines(output: Output, proposal: Proposal, pieces: list[bytes], options: Options, handle: str | None) -> bytes:
    quoted = is_json_lines(output)

    def marker(text: str) -> bytes:
        return (json.dumps(text, ensure_ascii=False) if quoted else text).encode(errors="replace") + b"\n"

    def cut(lines: range) -> bytes:
        note = " ".join(proposal.note(lines).split()) if proposal.note else ""
        return marker(grammar.cut_lines(lines, note))

    parts, following, shown, size = [], 0, 0, 0
    for lines, spans, texts in _stretches(output, proposal.spans, pieces):
        if lines.start > following:
            parts.append(cut(range(following, lines.start)))
        parts.append(_stretch(output, lines, spans, texts, proposal.note_within or _no_note))
        following, shown = lines.stop, shown + len(lines)
        size += output.starts.item(lines.stop) - output.starts.item(lines.start)
    if following < len(output):
        parts.append(cut(range(following, len(output))))
    mostly_within_lines = size - sum(map(len, pieces)) >= 10 * (len(output.text) - size)
    if proposal.is_folded or not mostly_within_lines:
        closing = grammar.closing(shown, len(output), "lines", handle, options.route, proposal.is_folded)
    else:
        closing = grammar.closing(sum(map(len, pieces)), len(output.data), "bytes", handle, _searching(options.route))
    return b"".join([*parts, marker(closing)])


def _stretches(output: Output, spans: list[Span], pieces: list[bytes]) -> list[tuple[range, list[Span], list[bytes]]]:
    """The spans, grouped where they share a line."""
    groups: list[tuple[range, list[Span], list[bytes]]] = []
    for (start, end), piece in zip(spans, pieces, strict=True):
        first, last = output.line_at(start), output.line_at(end - 1)
        if not groups or first >= groups[-1][0].stop:
            groups.append((range(first, first), [], []))
        lines, members, texts = groups[-1]
        members.append((start, end))
        texts.append(piece)
        groups[-1] = range(lines.start, last + 1), members, texts
    return groups


def _stretch(output: Output, lines: range, spans: list[Span], texts: list[bytes], note: in_json.Note) -> bytes:
    start, end = output.starts.item(lines.start), output.starts.item(lines.stop)
    if is_json_lines(output) and spans != [(start, end)]:
        return b"".join(in_json.marked_lines(output, lines, spans, note))
    cuts = [grammar.cut_within(b[0] - a[1], note((a[1], b[0]))) for a, b in pairwise(spans)]
    text = b"".join(map(add, [ELLIPSIS * (spans[0][0] > start), *cuts], texts))
    ended = spans[-1][1] >= end - output.text.endswith(b"\n", start, end)
    return text + ELLIPSIS * (not ended) + b"\n" * (not text.endswith(b"\n"))


def _no_note(cut: Span) -> str:
    return ""


def _searching(route: str) -> str:
    """Line numbers are of no use for a JSON document or for cuts within lines."""
    return route.replace("--lines A-B", "--grep RE")
