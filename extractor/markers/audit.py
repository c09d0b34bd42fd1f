"""Check a finished result against its original, with no spans to go by."""

import re

from extractor.core.noise import visible
from extractor.core.output import Output
from extractor.core.structure import is_json
from extractor.markers.accept import prove
from extractor.markers.grammar import ELLIPSIS, unmarked
from extractor_verify import Rejected, check, find_spans


def audit(original: bytes, reduced: bytes) -> None:
    """Raise Rejected unless `reduced`, markers and terminal noise aside, is a faithful deletion."""
    if reduced == original:
        return
    output, kept = Output(original), unmarked(visible(reduced))
    if b"\x1b" in output.text:  # what is left of broken escapes is text, though it may spell a whole one now
        output, kept = Output(output.text.replace(b"\x1b", b"\x1a")), kept.replace(b"\x1b", b"\x1a")
    if not is_json(output):
        try:
            prove(output, kept)
        except Rejected as error:
            _with_noise(original, unmarked(reduced), error)
        return
    found = b"".join(output.text[start:end] for start, end in prove(output, kept))
    # The finder forgives a filter for respelling and reordering, as the result is made from the original's bytes.
    if _bare(found) != _bare(kept):
        raise Rejected("the values are in the original, but not with this spelling, order or nesting")


def _with_noise(original: bytes, kept: bytes, error: Rejected) -> None:
    """Another tool may have kept text that we count as overwritten."""
    try:
        check(original, find_spans(original, kept))
    except Rejected:
        raise error from None


def _bare(text: bytes) -> bytes:
    return re.sub(rb"\s|\\n|" + ELLIPSIS, b"", text)
