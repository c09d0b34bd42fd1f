"""Expansions that need a writer or a proof: by a filter, by a goal or budget, and the records of a JSON document."""

from collections.abc import Iterator
from itertools import islice

from extractor import pins, pipeline
from extractor.core import patterns
from extractor.core.job import Job
from extractor.core.limits import RECORD_BYTES
from extractor.core.options import Options
from extractor.core.proposal import Declined, Proposal, Span
from extractor.core.spans import text_of
from extractor.core.structure import document, is_json_lines
from extractor.errors import UsageError
from extractor.markers import grammar
from extractor.markers.render import render
from extractor_verify import Rejected, merged
from extractor_verify.document import Document

_MEMBER = 2000  # guess, in bytes: an object's member up to this size is shown whole
_NAMING, _SHORT = 20, 100  # guesses: a record that is too large is named by its short members among the first so many
_COMPUTED = "For a count, a total or anything else that is computed or reordered, add rewrite (--rewrite)"
# These run after the filter, so that it need not dump what it has parsed or computed.
_DUMP = """
import json as _json
try: OUTPUT = OUTPUT if isinstance(OUTPUT, str) else _json.dumps(OUTPUT, default=str, ensure_ascii=False)
except TypeError: OUTPUT = str(OUTPUT)
"""
_DUMP_RECORDS = """
import json as _json
if isinstance(OUTPUT, dict) and (_IS_JSON_LINES or INPUT.lstrip()[:1] == "["): OUTPUT = [OUTPUT]
if isinstance(OUTPUT, dict) or isinstance(OUTPUT, list) and any(isinstance(one, (dict, list)) for one in OUTPUT):
    OUTPUT = "\\n".join(map(_json.dumps, OUTPUT)) if _IS_JSON_LINES else _json.dumps(OUTPUT)
"""


def answer(data: bytes, options: Options) -> bytes:
    """What the filter keeps. With no filter, the built-in writer chooses. A filter's mistake raises UsageError."""
    if options.program is None:
        return pipeline.reduce(data, options, None).text
    from extractor.filters import program

    job = pipeline.judge(data, options)
    source = program.source_of(options.program)
    if "OUTPUT" not in source:
        raise UsageError('a filter is Python code, not a file name, and sets OUTPUT, as in: OUTPUT = grep("error")')
    ending = _DUMP if options.rewrite else _DUMP_RECORDS.replace("_IS_JSON_LINES", str(is_json_lines(job.output)))
    proposal = program.write(job, source + ending)
    if proposal is program.KEPT_NOTHING:
        return b""
    if isinstance(proposal, Declined):
        if proposal.reason.startswith(("the filter was rejected", "the filter failed (output)")):
            raise UsageError(f"{proposal.reason}. {_COMPUTED}")
        raise UsageError(proposal.reason)
    if proposal.rewritten:
        return grammar.unproved(None, "").encode() + b"\n" + proposal.rewritten.removesuffix(b"\n") + b"\n"
    kept = text_of(job.output.text, proposal.spans).strip()
    is_number = kept.translate(None, b".-").isdigit()
    if is_number and kept not in job.output.lines():  # a count that happens to stand somewhere in the output
        raise UsageError(f"the filter kept only a number. {_COMPUTED}")
    return _shown(job, proposal)


def records(data: bytes, pattern: str, options: Options) -> bytes | None:
    """The document with only the records that match. None if it is not JSON, or a match is in a huge string."""
    job = pipeline.judge(data, options)
    if not (whole := document(job.output)):
        return None
    wanted: list[Span] = []
    reached = 0
    for offset in _offsets(job, pattern):
        if offset >= reached:
            if (found := _record(whole, offset)) is None:
                return None
            wanted += found
            reached = found[-1][1]
    return _shown(job, Proposal(whole.closure(merged(wanted)))) if wanted else b""


def _offsets(job: Job, pattern: str) -> Iterator[int]:
    """Where each match starts in the text, white space aside."""
    for index, line, matches in patterns.matching_lines(pattern, job.output.text):
        offset = job.output.starts.item(index)
        previous = 0
        for start, end in matches:
            start = end - len(line[start:end].lstrip(" \t,"))
            offset += len(line[previous:start].encode(errors="surrogateescape"))
            previous = start
            yield offset


def _record(whole: Document, offset: int) -> list[Span] | None:
    """What names each record around the offset, then the outermost one that is small enough to show."""
    start, end = whole.root
    names: list[Span] = []
    while whole.data[start] in b"[{":
        members = whole.members(start)
        if (item := next(members.after(offset), None)) is None:
            return [*names, (end - 1, end)]
        is_item = item.start == item.value
        largest = RECORD_BYTES if is_item else _MEMBER
        if not is_item and whole.data[item.value] == ord("["):  # a list, of which only some records are wanted
            largest = _SHORT
        if not is_item and start > whole.root[0]:
            names += [(one.start, one.end) for one in islice(members, _NAMING) if one.end - one.start <= _SHORT]
        if item.end - item.start <= largest:
            return [*names, (item.start, item.end)]
        start, end = item.value, item.end
    return [*names, (start, end)] if end - start <= RECORD_BYTES else None


def _shown(job: Job, proposal: Proposal) -> bytes:
    """The proved text with its markers. No verdict is added, so the closing marker counts only what was asked for."""
    job = job._replace(pinned=(), pinned_spans=())
    options = job.options
    handle = None
    held = pipeline.finished(job, proposal._replace(is_for_reader=True)) if options.budget else None
    if isinstance(held, Proposal) and held.spans != pins.added(job, proposal.spans):
        lines = sum(job.output.text.count(b"\n", start, end) for start, end in proposal.spans)
        chosen = "more" if document(job.output) else f"{lines} lines in all"
        proposal = held
        handle = ""  # so that the closing marker has the words below, where it usually names the way to the rest
        options = options._replace(route=f"over the budget, {chosen} matched")
    try:
        return render(job.output, proposal, options, handle)[0]
    except Rejected as error:
        raise UsageError(f"the proof failed: {error}") from None
