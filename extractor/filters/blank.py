"""Recognises a result with no content. A filter whose pattern is wrong gives one, and so does an empty answer."""

import json
import re

from extractor.core.data import data_of
from extractor.core.output import Output
from extractor.core.proposal import Span
from extractor.core.structure import document

NOTHING = "the filter found nothing for the goal"
_FEW_WORDS = 20  # guess: distinct words in the envelope around a list of records
_LONGEST_ITEM = 100_000  # guess, in bytes
_WORD = rb"[\w\x80-\xff]+"
# An array, object or string with only a cut in it. NUL stands for the cut.
_EMPTIED = rb'\[\s*\0[\s\0]*\]|\{\s*\0[\s\0]*\}|"\0"'


def is_skeleton(output: Output, spans: list[Span]) -> bool:
    """Whether only a frame is kept: a text's first and last lines, or the envelope of JSON without its records."""
    data = data_of(output)
    inside = data.within(spans) if data else None
    if data and inside is not None:
        kept = b"\0".join(data.text[start:end] for start, end in inside)
        words = set(re.findall(_WORD, kept[:_LONGEST_ITEM]))
        if len(words) <= _FEW_WORDS and re.search(_EMPTIED, kept):
            return True
        if data.form != "lines":
            return False
    if len(output) <= 2:  # there are no other lines, so any piece of these is a find
        return not any(re.search(_WORD, output.text[start:end]) for start, end in spans)
    second = output.starts.item(1)
    last = output.starts.item(len(output) - 1)
    inner = (output.text[max(start, second) : min(end, last)] for start, end in spans)
    return not any(re.search(_WORD, piece) for piece in inner)


def is_end_item(output: Output, spans: list[Span]) -> bool:
    """Whether only the first or last item of a JSON array is kept, as `learn` asks for when nothing qualifies."""
    kept = b"".join(output.text[start:end] for start, end in spans)
    if not document(output) or len(kept) > _LONGEST_ITEM:
        return False
    items = json.loads(kept.decode(errors="replace"), parse_int=str, strict=False)
    if not isinstance(items, list) or len(items) != 1:
        return False
    item = without_spaces(kept)[1:-1]
    start = without_spaces(output.text[:_LONGEST_ITEM])
    end = without_spaces(output.text[-_LONGEST_ITEM:])
    return start.startswith(b"[" + item) or end.endswith(item + b"]")


def without_spaces(text: bytes) -> bytes:
    return text.translate(None, b" \t\r\n")
