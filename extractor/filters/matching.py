"""Whether a stored filter is for an output. The command and the filter's SIGNS decide that."""

from fnmatch import fnmatchcase
from typing import Literal

from extractor.core.job import Job
from extractor.filters import shape
from extractor.filters.entry import Entry, ends_of, signs_in

# "own": the output is from the filter's tool. "sign": it has a sign, but may be another tool's, so a failure on it is
# not held against the filter. "program only": the call names the tool, but the output is in another format.
Fit = Literal["own", "sign", "program only", "none"]


def fit(entry: Entry, job: Job) -> Fit:
    call = job.options.call
    if entry.command and not fnmatchcase(call.command, entry.command):
        return "none"
    signs = entry.declared("SIGNS")
    programs = {*entry.declared("PROGRAMS"), *entry.programs.split()}
    is_named = bool(entry.command) or not programs.isdisjoint([call.tool, *call.programs])
    # A file may quote any sign, and none of its lines is routine.
    is_file = job.is_document or (call.reads and not entry.goal)
    if is_file and not is_named:
        return "none"
    if signs_in(ends_of(job.output.text), signs):
        return "own" if is_named or (not call.name and _has_shape(entry, job)) else "sign"
    if is_named:
        has_nothing_to_check = not signs and not entry.shape
        return "own" if has_nothing_to_check or _has_shape(entry, job) else "program only"
    # The shape alone must do for a filter that names no tool, and for one without signs if the call is not known.
    is_anonymous = not signs and not (programs and call.name)
    if is_anonymous and _has_shape(entry, job):
        return "sign" if call.name else "own"
    return "none"


def _has_shape(entry: Entry, job: Job) -> bool:
    return bool(entry.shape) and shape.fit(shape.shape_of(job.output), entry.shape, entry.goal) > 0
