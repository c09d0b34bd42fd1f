"""A filter that finds nothing for its goal. That may be the answer, or a wrong pattern, and both look alike."""

import json

from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.core.structure import document

NOTHING = "the filter found nothing for the goal"
_LONGEST_ITEM = 100_000  # guess, in bytes


def found_nothing(job: Job, proposal: Proposal) -> bool:
    """Whether it kept only what the prompt asks for if nothing qualifies: the first or last line, or item of JSON."""
    output = job.output
    if not job.options.goal or proposal.rewritten is not None:
        return False
    if document(output):
        return _is_end_item(output, b"".join(output.text[start:end] for start, end in proposal.spans))
    second, last = output.starts.item(1), output.starts.item(len(output) - 1)
    if last <= second:  # there are no other lines, so pieces of these are what it found
        return proposal.reason == NOTHING
    return all(end <= second or start >= last for start, end in proposal.spans)


def _is_end_item(output: Output, kept: bytes) -> bool:
    if len(kept) > _LONGEST_ITEM:
        return False
    item = _squeezed(kept)[1:-1]
    if not item:
        return True
    items = json.loads(kept.decode(errors="replace"), parse_int=str, strict=False)
    first, last = _squeezed(output.text[:_LONGEST_ITEM])[1:], _squeezed(output.text[-_LONGEST_ITEM:])[:-1]
    return isinstance(items, list) and len(items) == 1 and (first.startswith(item) or last.endswith(item))


def _squeezed(text: bytes) -> bytes:
    return b"".join(text.split())
