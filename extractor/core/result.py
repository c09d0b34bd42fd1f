"""What a reduction returns, and how the store holds it."""

import json
from typing import Generic, Literal, NamedTuple, TypeVar

Text = TypeVar("Text", str, bytes)
# A model wrote a "per-output" filter for one reader's goal. The caller passed a "supplied" one as `program`.
FilterKind = Literal["", "shipped", "learned", "team", "per-output", "supplied"]


class Result(NamedTuple, Generic[Text]):
    text: Text  # what to send on
    handle: str | None  # None when nothing was cut, or nothing stored
    spans: list[tuple[int, int]]  # kept byte offsets: the proof
    writer: str | None  # builtin, program, model or library; None when the output is unchanged
    program: str | None = None
    reason: str | None = None  # why it fell back, passed unchanged or went over the budget
    cached: bool = False
    proved: bool = True  # False only for a rewrite
    tokens_before: int = 0  # estimates
    tokens_after: int = 0
    filter_kind: FilterKind = ""  # where the filter came from; empty if no filter chose the lines
    filter_name: str = ""  # as `extractor programs` lists it; empty for a per-output or a supplied filter
    filter_gain: int = 0  # estimated tokens saved beyond the built-in writer; negative if the filter kept more


def unchanged(data: bytes, reason: str, tokens: int = 0) -> Result[bytes]:
    spans = [(0, len(data))] if data else []
    return Result(data, None, spans, None, reason=reason, tokens_before=tokens, tokens_after=tokens)


def pack(result: Result[bytes]) -> bytes:
    """One line of JSON, then the text. An unchanged text is left out: whoever looks it up has it."""
    fields = result._asdict()
    del fields["text"], fields["cached"]
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n" + (result.text if result.writer else b"")


def unpack(entry: bytes, data: bytes) -> Result[bytes]:
    header, _, text = entry.partition(b"\n")
    fields = json.loads(header)
    fields["spans"] = [(start, end) for start, end in fields["spans"]]
    return Result(text if fields["writer"] else data, cached=True, **fields)
