"""Per-output filters: when to ask the model for a new filter, and when to use its last filter again.

Calls in one task that differ only in the page that they fetch form a series. The store has two kinds of key:

- `series:DIGEST` holds the latest filter of a series.
- `served-by:HANDLE` holds the `series:` key of the filter that reduced this output.
"""

import json
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from extractor import pipeline
from extractor.core.data import data_of
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.core.proposal import Declined, Proposal
from extractor.errors import StoreError
from extractor.filters import SERVED, author, blank, guard, program, prompt, reuse
from extractor.filters.entry import Entry
from extractor.filters.model import Model
from extractor.store import Entry as StoreEntry
from extractor.store import Store, ledger
from extractor.store.originals import handle_of

WORTH_ASKING = 2000  # fitted: tokens of a result without the model. A call costs as much as about 850 of them

_LONGEST_TASK = 3600  # guess: seconds after which the same words are taken for another task
_LARGEST_PAGE = 2 << 20  # guess, in bytes: on a larger output the guard takes longer than a call to the model
_PAGING = r"""(?ix)
    \b (?: page (?:_?(?:num|number|no|index))? | offset | skip | start (?:_?(?:at|index|row))? )
        ["']? [\s:=]+ ["']? \d+ \b
    | \b (?: (?:next_?|start_?)? cursor | (?:starting_)? after | (?:page|next|next_?page|continuation) [_-]? token )
        ["']? \s* [:=\s] \s* ["']? [^\s"'&,}]*
"""
_ARGUMENT = r"""[^\s"'&?,:{}-]+"""
_LONG_LIST = 5  # guess: a longer array holds records, and a shorter one may be a single record's cells
_RERUN = Declined("the agent repeated the call and got the same output, so the model's filter was dropped")


class Asker(NamedTuple):
    """A model, and the terms on which it is asked about one output."""

    model: Model
    deadline: float  # a time.monotonic()
    occasion: str  # tells a second call that gave the same output from the first call, sent to us again


class _Latest(NamedTuple):
    """The filter of a series, and the last output that it reduced."""

    source: str = ""  # empty once it is dropped
    seen: str = ""
    handle: str = ""
    occasion: str = ""
    time: float = 0


def is_worth_asking(job: Job, fallback: Proposal | Declined) -> bool:
    """Whether a model may do much better than we can without one. `fallback` is the stored filters' answer."""
    options = job.options
    if options.rewrite:  # only a filter can write one
        return True
    if _is_asked_for(job) or (job.output.tokens < WORTH_ASKING and not options.budget):
        return False
    result = pipeline.propose(job, lambda _: fallback) if isinstance(fallback, Proposal) else pipeline.propose(job)
    if result.is_selection:
        return True
    if job.is_document and not options.goal:  # it is being read, whatever the tool's name
        return False
    return pipeline.cost(job.output, result) >= WORTH_ASKING and not prompt.has_only_long_lines(job)


def _is_asked_for(job: Job) -> bool:
    """Whether the agent asked for just this text: a file, a message, or an output that it narrowed itself."""
    call = job.options.call
    if call.purpose == "read" and job.options.goal and not job.is_document:  # a question about a file of data
        return False
    return call.purpose not in ("run", "search") or bool(call.reads) or call.narrowed


def write(job: Job, asker: Asker, store: Store, namespace: str) -> Proposal | Declined:
    """What the filter of this series keeps. If no such filter fits, the model is asked for a new one."""
    key = _series_key(job.options, namespace)
    handle = handle_of(job.output.data)
    latest = _latest(store, key)
    if latest.handle == handle and latest.occasion != asker.occasion:
        _remember(store, key, latest._replace(source="", occasion="dropped"))
        return _RERUN
    answer = _reused(job, latest) if latest.source and len(job.output.text) <= _LARGEST_PAGE else None
    if answer is None:
        fresh = author.for_output(asker.model, job, asker.deadline)
        if isinstance(fresh, Declined):
            _record_failure(store, job, fresh)
            return fresh
        answer = fresh
        latest = _to_reuse(job, answer)
    if job.options.goal or job.options.call.command:  # without either, nothing says that two outputs belong together
        _remember(store, key, latest._replace(handle=handle, occasion=asker.occasion, time=time.time()))
    return answer._replace(writer="model", is_for_reader=True, filter_kind="per-output")


def _to_reuse(job: Job, proposal: Proposal) -> _Latest:
    """A new filter with the guard's record of what it dropped."""
    if len(job.output.text) > _LARGEST_PAGE:
        return _Latest()
    return _Latest(proposal.program or "", guard.record([(job.output, proposal.spans)]))


def _series_key(options: Options, namespace: str) -> str:
    """The store's key for this task and this call, whichever page it fetches."""
    call = options.call
    arguments = call.command if call.is_shell else options.context.call or call.command
    words = re.findall(_ARGUMENT, re.sub(_PAGING, "", arguments))
    series = [namespace, options.goal or options.context.task, options.rewrite, call.tool, words]
    return f"series:{handle_of(json.dumps(series).encode())}"


def _reused(job: Job, latest: _Latest) -> Proposal | None:
    """What an earlier output's filter keeps of this one, under the guard; None if it does not fit."""
    answer = program.write(job, latest.source)
    if isinstance(answer, Declined):
        return None
    if answer.rewritten is not None:
        return answer
    if blank.is_skeleton(job.output, answer.spans) or _picks_by_position(job, latest.source):
        return None
    answer = reuse.guarded(job, Entry("", latest.source, seen=latest.seen), answer._replace(is_for_reader=True))
    return answer if isinstance(answer, Proposal) else None


def _picks_by_position(job: Job, source: str) -> bool:
    """Whether the filter keeps different text when the records move. A filter with fixed line indexes does."""
    data = data_of(job.output)
    is_wrapped = data and data.form in ("body", "python")
    text = (data.text if data and is_wrapped else job.output.text).decode(errors="replace")
    if data and data.form != "lines":
        value = json.loads(text, parse_int=_short_integer, strict=False)
        versions = json.dumps(value), json.dumps(_shifted(value))
    else:
        versions = text, _shifted(text)
    first, second = (_words_kept(job, source, version) for version in versions)
    return not first or first != second  # a filter that failed this trial has shown nothing


def _short_integer(digits: str) -> int:
    return int(digits[:100])  # Python refuses thousands of digits


def _shifted(value: Any) -> Any:
    """The value with the second of its records or lines doubled, so that each later one moves by one place."""
    if isinstance(value, dict):
        return {key: _shifted(member) for key, member in value.items()}
    if isinstance(value, list) and len(value) > _LONG_LIST:
        return value[:2] + value[1:]
    if isinstance(value, list):
        return [_shifted(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(_shifted(json.loads(value)))
    lines = value.split("\n")
    return "\n".join(_shifted(lines)) if len(lines) > _LONG_LIST else value


def _words_kept(job: Job, source: str, text: str) -> set[bytes]:
    trial = pipeline.judge(text.encode(errors="replace"), job.options)
    answer = program.write(trial, source)
    if isinstance(answer, Declined):
        return set()
    kept = b" ".join(trial.output.text[start:end] for start, end in answer.spans)
    return set(re.findall(rb"\w+", kept))


def _latest(store: Store, key: str) -> _Latest:
    with suppress(StoreError, ValueError, TypeError):  # a damaged entry counts as none
        latest = _Latest(*json.loads(store.get(key) or b"[]"))
        if time.time() - latest.time < _LONGEST_TASK:
            return latest
    return _Latest()


def _remember(store: Store, key: str, latest: _Latest) -> None:
    with suppress(StoreError):  # the filter is paid for, and still serves this output
        served = StoreEntry(SERVED + latest.handle, key.encode())
        store.put(key, json.dumps(latest).encode(), beside=[served])


def _record_failure(store: Store, job: Job, failure: Declined) -> None:
    reason = failure.reason.partition(": ")[0]  # what follows may quote the output
    ledger.record(store, ledger.Event("model", tool=job.options.call.name, reason=reason, filter_kind="per-output"))
