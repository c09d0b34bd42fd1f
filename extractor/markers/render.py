"""From proposed spans to the text that is sent on. Nothing is rendered that the checker has not passed."""

import json
from collections.abc import Iterator
from itertools import groupby

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.spans import Joined, has_both_ends, spans_within, text_of
from extractor.core.structure import body, document, is_json_lines, json_line
from extractor.markers import grammar, in_json
from extractor.markers.grammar import ELLIPSIS
from extractor_verify import Rejected, Span, check, merged
from extractor_verify.folds import SIGN, FalseFold, check_json_folds, reads_back

_WORTH_A_QUERY = 16_000  # guess: bytes of data that are better queried than read in parts


def render(output: Output, proposal: Proposal, options: Options, handle: str | None) -> tuple[bytes, list[Span]]:
    """The text, and its proof: the spans of the original bytes. Raises Rejected."""
    located = _located(output, proposal.spans)
    proof = merged(piece for pieces in located.values() for piece in pieces)
    kept = text_of(output.data, proof)
    if output.data is not output.text:
        visible = text_of(output.text, proposal.spans)
        if kept.replace(b"\r", b"") != visible.replace(b"\r", b""):
            raise Rejected("the kept bytes are not the visible text")
    try:
        marked = _Renderer(output, proposal, options, handle, len(kept), located).text(proof)
    except FalseFold:  # without the notes, the members that they stood for are counted as cut
        return render(output, proposal._replace(json_folds=()), options, handle)
    return marked if options.markers else kept, proof


def _located(output: Output, spans: list[Span]) -> dict[Span, list[Span]]:
    """For each span of the visible text, its spans of the original bytes. A line with many spans is read once."""
    if output.data is output.text:
        return {span: [span] for span in spans}
    located = {}
    for _, group in groupby(spans, key=lambda span: output.line_at(span[0])):
        *inner, last = group
        located[last] = output.locate(last)
        if not inner:
            continue
        origin = inner[0][0]
        line = Joined(output.locate((origin, inner[-1][1])))
        for start, end in inner:
            located[start, end] = line.place([(start - origin, end - origin)])
    return located


class _Renderer:
    """Checks one proposal, and writes its text with markers."""

    def __init__(
        self,
        output: Output,
        proposal: Proposal,
        options: Options,
        handle: str | None,
        size: int,
        located: dict[Span, list[Span]],
    ) -> None:
        """`size` is the number of bytes that are kept, and `located` has the bytes of each proposed span."""
        self.located = located
        self.output, self.proposal, self.handle, self.size = output, proposal, handle, size
        self.route = options.route
        if proposal.is_overview and len(output.text) > max(_WORTH_A_QUERY, 2 * size):
            self.route = self.route.replace("--lines A-B", "--lines A-B or --filter CODE")
        self.is_folded = False

    def text(self, proof: list[Span]) -> bytes:
        """The kept text with its markers. Raises Rejected."""
        output = self.output
        if document(output):
            whole = 0, len(output.text)
            return self._with_true_folds(whole, in_json.marked(output.text, whole, self.proposal, self._closing()))
        if self._may_have_thinned_body():
            try:
                return self._around_body()
            except FalseFold:
                raise
            except Rejected:  # it may still be an honest cut of text
                pass
        if is_json_lines(output):
            text = self._lines()
            if self.proposal.json_folds:
                check_json_folds(list(output.lines()), text.split(b"\n"))
            return text
        check(output.data, proof)
        return self._lines()

    def _may_have_thinned_body(self) -> bool:
        """Whether all cuts are within a JSON document that stands under a banner."""
        spans = self.proposal.spans
        span = body(self.output) if has_both_ends(spans, self.output.text) else None
        if not span:
            return False
        start, end = span
        return spans[0][1] > start and spans[-1][0] < end

    def _around_body(self) -> bytes:
        text = self.output.text
        start, end = span = body(self.output) or (0, 0)
        marked = self._with_true_folds(span, in_json.marked(text, span, self.proposal))
        after = text[end:].removesuffix(b"\n") + b"\n"
        return text[:start] + marked + after + self._marker(self._closing())

    def _with_true_folds(self, span: Span, marked: bytes) -> bytes:
        """The marked JSON, once its notes are checked against the original at this span."""
        if self.proposal.json_folds:
            check_json_folds([self.output.text[span[0] : span[1]]], [marked])
        return marked

    def _lines(self) -> bytes:
        """The kept lines, with a marker for each cut and the closing one."""
        output = self.output
        parts = []
        is_exact = False  # whether the reader has all of the last line
        following = shown = whole_size = 0
        for lines, spans in _stretches(output, self.proposal.spans):
            if lines.start > following:
                parts.append(self._cut(range(following, lines.start)))
            parts.append(self._stretch(lines, spans, is_below_exact=lines.start == following and is_exact))
            if self.proposal.is_folded:
                is_exact = parts[-1].count(ELLIPSIS) == sum(output.text.count(ELLIPSIS, *span) for span in spans)
            following = lines.stop
            shown += len(lines)
            whole_size += output.starts.item(lines.stop) - output.starts.item(lines.start)
        if following < len(output):
            parts.append(self._cut(range(following, len(output))))
        is_mostly_within_lines = whole_size - self.size >= 10 * (len(output.text) - whole_size)
        counts_lines = self.is_folded or not is_mostly_within_lines
        return b"".join([*parts, self._marker(self._closing(shown if counts_lines else None))])

    def _stretch(self, lines: range, spans: list[Span], is_below_exact: bool) -> bytes:
        """Some whole lines, or one line that was cut within."""
        output = self.output
        start, end = output.starts.item(lines.start), output.starts.item(lines.stop)
        if spans == [(start, end)] and not self.proposal.json_folds:
            pieces = self.located.get((start, end)) or output.locate((start, end))
            text = text_of(output.data, pieces)
            return text if text.endswith(b"\n") else text + b"\n"
        if is_json_lines(output):
            return b"".join(self._json_line(index) + b"\n" for index in lines)
        line = output.line(lines.start)
        inside = spans_within(spans, (start, start + len(line)))
        folded = _joined(line, inside, SIGN)
        if self.proposal.is_folded and is_below_exact and reads_back(output.line(lines.start - 1), folded, line):
            self.is_folded = True
            return folded + self._line_end(lines.start)
        return self._with_notes(line, inside, start) + self._line_end(lines.start)

    def _line_end(self, index: int) -> bytes:
        end = self.output.data_starts.item(index + 1)
        return b"\r\n" if self.output.data.endswith(b"\r\n", 0, end) else b"\n"

    def _json_line(self, index: int) -> bytes:
        """Each line of JSON Lines that was cut within is a document of its own, and is proved as one."""
        line = self.output.line(index)
        start = self.output.starts.item(index)
        inside = spans_within(self.proposal.spans, (start, start + len(line)))
        if json_line(line):
            return in_json.marked(self.output.text, (start, start + len(line)), self.proposal)
        check(line, inside if line else [])
        return _joined(line, inside, ELLIPSIS)

    def _with_notes(self, line: bytes, spans: list[Span], origin: int) -> bytes:
        """A cut within a line says its size only if it has a note."""
        parts = []
        done = 0
        for start, end in [*spans, (len(line), len(line))]:
            if start > done:
                note = self.proposal.note_within((origin + done, origin + start)) if self.proposal.note_within else ""
                parts.append(ELLIPSIS + (grammar.cut_count(start - done, "byte", note).encode() if note else b""))
            parts.append(line[start:end])
            done = end
        return b"".join(parts)

    def _cut(self, lines: range) -> bytes:
        note = " ".join(self.proposal.note(lines).split()) if self.proposal.note else ""
        return self._marker(grammar.cut_lines(lines, note))

    def _marker(self, text: str) -> bytes:
        """A marker on a line of its own. In JSON Lines it is a string."""
        if is_json_lines(self.output):
            text = json.dumps(text, ensure_ascii=False)
        return text.encode(errors="replace") + b"\n"

    def _closing(self, lines: int | None = None) -> str:
        """It counts lines if their number is given, and else bytes, which are fetched by a search."""
        by_model = self.proposal.writer == "model"
        if lines is not None:
            return grammar.closing(lines, len(self.output), "lines", self.handle, self.route, self.is_folded, by_model)
        route = self.route.replace("--lines A-B", "--grep RE")
        return grammar.closing(self.size, len(self.output.data), "bytes", self.handle, route, by_model=by_model)


def _stretches(output: Output, spans: list[Span]) -> Iterator[tuple[range, list[Span]]]:
    """The kept lines in groups, each with its spans: whole lines that follow each other, or one line cut within."""
    partial: list[Span] = []
    current = -1
    for start, end in merged(spans):
        while start < end:
            index = output.line_at(start)
            if partial and index != current:
                yield range(current, current + 1), partial
                partial = []
            beyond = output.line_at(end)
            if start == output.starts.item(index) and beyond > index:
                stop = output.starts.item(beyond)
                yield range(index, beyond), [(start, stop)]
            else:
                stop = min(end, output.starts.item(index + 1))
                current = index
                partial.append((start, stop))
            start = stop
    if partial:
        yield range(current, current + 1), partial


def _joined(line: bytes, spans: list[Span], sign: bytes) -> bytes:
    """What is kept of a line, with the sign at each cut."""
    parts = []
    done = 0
    for start, end in [*spans, (len(line), len(line))]:
        if start > done:
            parts.append(sign)
        parts.append(line[start:end])
        done = end
    return b"".join(parts)
