"""Check a finished result against its original, with no spans to go by."""

import re

from extractor.core.noise import visible
from extractor.core.output import Output
from extractor.core.spans import text_of
from extractor.core.structure import body, document, is_json
from extractor.markers.accept import prove
from extractor.markers.grammar import AS_ABOVE, ELLIPSIS, unmarked
from extractor_verify import Rejected, check, find_spans
from extractor_verify.folds import SIGN, check_json_folds, unfolded


def audit(original: bytes, reduced: bytes) -> None:
    """Raise Rejected unless `reduced`, markers and terminal noise aside, is a faithful deletion with true folds."""
    if reduced == original:
        return
    output = Output(original)
    if is_json(output):
        _audit_json(output, visible(reduced))
        return
    try:
        _audit_text(output, reduced)
    except Rejected:
        around = _around_body(output, visible(reduced))
        if not around:
            raise
        _audit_json(*around)


def _audit_text(output: Output, reduced: bytes) -> None:
    # The result has no noise left, and what is left of broken escapes is text, though it may spell a whole one now.
    faults = []
    for text, kept in (output.text, visible(reduced)), (output.text, reduced), (output.data, reduced):
        try:
            if AS_ABOVE.encode() in kept[-1000:]:
                kept = _unfolded(kept)
            if text is output.text:
                text = text.replace(b"\x1b", b"\x1a")
                kept = kept.replace(b"\x1b", b"\x1a").replace(b"\r\n", b"\n")
            check(text, find_spans(text, unmarked(kept)))
        except Rejected as fault:
            faults.append(fault)
        else:
            return
    raise faults[0]


def _unfolded(reduced: bytes) -> bytes:
    """The result with each fold read back from the line above it."""
    lines: list[bytes] = []
    for line in reduced.replace(b"\r\n", b"\n").split(b"\n"):
        is_folded = SIGN in line and bool(lines) and bool(unmarked(line))
        lines.append(unfolded(lines[-1], line) if is_folded else line)
    return b"\n".join(lines)


def _audit_json(output: Output, reduced: bytes) -> None:
    kept = unmarked(reduced)
    found = text_of(output.text, prove(output, kept))
    # The finder forgives a filter for respelling and reordering, as the result is made from the original's bytes.
    if _bare(found) != _bare(kept):
        raise Rejected("the values are in the original, but not with this spelling, order or nesting")
    if SIGN not in reduced:
        return
    if document(output):
        check_json_folds([output.text], [reduced])
    else:
        check_json_folds(list(output.lines()), reduced.split(b"\n"))


def _around_body(output: Output, reduced: bytes) -> tuple[Output, bytes] | None:
    """The JSON body of the original and of the result, if the text around them is the same."""
    span = body(output)
    if not span:
        return None
    start, end = span
    before = output.text[:start]
    after = output.text[end:].rstrip(b"\n")
    text = re.sub(rb"\n\[kept [^\n]*\n?\Z", b"", reduced).rstrip(b"\n")
    if not (text.startswith(before) and text.endswith(after)):
        return None
    return Output(output.text[start:end]), text.removeprefix(before).removesuffix(after)


def _bare(text: bytes) -> bytes:
    """The text without white space, also where it is escaped, and without signs of cuts."""
    return re.sub(rb"\s|\\{1,8}+[ntr]|" + ELLIPSIS, b"", text)
