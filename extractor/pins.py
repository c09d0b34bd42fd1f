"""The pinned lines, which stay whichever writer runs.

They are the verdict lines, a host's notices, a file that the command printed, and the matches of --keep.
"""

import re
from collections.abc import Iterator

from extractor import engine
from extractor.agents.envelope import host_lines
from extractor.core import patterns
from extractor.core.job import Job
from extractor.core.outcome import FAILED_RECORD, VERDICT_KEY, outcome_of, says_trouble
from extractor.core.output import Output
from extractor.core.structure import document, is_json_lines, json_line
from extractor.engine import edges, network
from extractor.engine.readers.recognition import file_lines
from extractor_verify import Span, merged
from extractor_verify.document import Document

_WIDTH, _LEAST_WIDTH = 400, 160  # guess: bytes of a long verdict line that stay, and under the smallest budget
_EDGE = 3  # guess: lines at each end where another program may have spoken
_MESSAGE = rb"[A-Za-z][\w ()-]{0,40}(?:: |$)"
_LOG_KEY = r"(?i)std(?:out|err)|output|logs?"
_SHORT, _MOST_MEMBERS = 300, 60  # guess: bytes of a status, and members of an object that may hold one
_TAIL = 20_000  # guess: closing bytes of JSON Lines in which a failed record is a verdict


def pinned(job: Job) -> Job:
    """The job with the lines that stay, and their spans. A long verdict line is clipped."""
    output, options = job.output, job.options
    named = {index for pattern in options.keep for index, _, _ in patterns.matching_lines(pattern, output.text)}
    if whole := document(output):
        spans = [*output.spans(named), *_near_root(whole, whole.root[0], depth=2)]
        return job._replace(pinned=sorted(named), pinned_spans=merged(spans))
    named.update(host_lines(output))
    if options.call.reads and options.call.purpose == "run" and not (options.goal or options.budget):
        named.update(file_lines(output, job.limit.tidied))
    if job.syntax != "lines":  # whose ranking weighs every complaint
        named.update(_complaints(output))
    if is_json_lines(output):
        verdicts = [line for line in job.outcome.verdicts.values() if not json_line(output.line(line))]
        spans = _last_failed_record(output)
    else:
        verdicts = verdict_lines(output) if job.syntax != "json" else []
        spans = []
    width = min(_WIDTH, max(_LEAST_WIDTH, options.budget or _WIDTH))
    spans += [span for index in verdicts for span in _clipped(output, index, width)]
    spans += output.spans(named)
    return job._replace(pinned=sorted(named.union(verdicts)), pinned_spans=merged(spans))


def added(job: Job, spans: list[Span]) -> list[Span]:
    """The spans and the pinned spans together, extended so that the proof accepts them."""
    return engine.closed(job.output, [*spans, *job.pinned_spans])


def verdict_lines(output: Output) -> list[int]:
    """The last summary counts, exit status and exception, and a failed run's main error. Empty for other text."""
    outcome = outcome_of(output)
    main_error = network.reading_of(output).main_error() if outcome.failed else []
    return sorted({*outcome.verdicts.values(), *main_error})


def _clipped(output: Output, index: int, width: int) -> list[Span]:
    """A whole line, or the start and the end of one that is well over `width` bytes."""
    start, end = output.starts.item(index), output.starts.item(index + 1)
    if end - start <= width * 5 // 4:
        return [(start, end)]
    head = start, start + width * 3 // 4
    tail = end - width // 4, end
    return edges.allowed(output.text, [head, tail])


def _complaints(output: Output) -> Iterator[int]:
    """The messages of trouble that stand just before or after a document, such as `Killed` or `jq: error`."""
    lines = range(len(output))
    for index in {*lines[:_EDGE], *lines[-_EDGE:]}:
        if output.starts[index + 1] - output.starts[index] < _SHORT:
            line = output.line(index)
            if re.match(_MESSAGE, line) and says_trouble(b" " + line):
                yield index


def _last_failed_record(output: Output) -> list[Span]:
    records = re.compile(FAILED_RECORD).finditer(output.text, max(0, len(output.text) - _TAIL))
    failed = [match.span() for match in records]
    if not failed:
        return []
    line = output.line_at(failed[-1][0])
    return output.spans([line]) if len(output.line(line)) <= 2 * _SHORT else failed[-1:]


def _near_root(whole: Document, start: int, depth: int) -> list[Span]:
    """The members near a document's root that say how the call ended, and the verdicts of a log in one."""
    if not depth or whole.data[start] != ord("{") or len(whole.members(start)) > _MOST_MEMBERS:
        return []
    spans: list[Span] = []
    for key_start, value, end in whole.members(start):
        key = whole.key(key_start, value)
        if end - value <= _SHORT and re.fullmatch(VERDICT_KEY, key):
            spans.append((value, end))
        elif whole.data[value] == ord('"') and re.fullmatch(_LOG_KEY, key):
            spans += _of_log(whole.data[value + 1 : end - 1], value + 1)
        elif len(spans) < 8:
            spans += _near_root(whole, value, depth - 1)
    return spans


def _of_log(content: bytes, origin: int) -> list[Span]:
    """The verdict lines of the log in a string."""
    log = Output.of_visible(edges.text_in_string(content))
    if not log.text or json_line(content.replace(b'\\"', b'"').replace(b"\\n", b" ")):
        return []
    spans = [span for index in verdict_lines(log) for span in _clipped(log, index, _WIDTH)]
    return [(origin + start, origin + end) for start, end in edges.in_string(log.text, merged(spans))]
