"""Outputs whose structure is indentation: printed YAML, drawn trees, accessibility snapshots and plans of changes."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.outcome import EMPTY_SETTING, failure_words, says_failure
from extractor.core.output import Output, per_output
from extractor.core.proposal import Proposal
from extractor.kinds.goal import singled_out, wanted
from extractor.kinds.keep import all_of, best_of
from extractor.kinds.nesting import BLANK, Nesting
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import sample_of

NAME = "tree"

_FORMS = {  # how a line of each form starts, and the share of lines that start so (guess)
    "drawn": (rb"\n(?:\[\w+\] )?(?:[ |]|\xe2\x94\x82|\xc2\xa0)*+(?:\xe2\x94[\x9c\x94]|(?:[`+\\]|(?<=\|))-+ )", 0.5),
    "plan": (rb"\n *+(?:[-+~]|-/\+|\+/-) [^\n=:{]++(?:= |\{\n)", 0.08),
    "keyed": (rb"\n[ \t]*+(?:- \S|[\w.\"/-]++(?: [A-Z][\w-]*+){0,3}:(?: |(?=\n)))", 0.6),
    "labelled": (rb"\n[ \t]++[A-Z][\w -]{1,40}:(?: .*+)?(?<![,;{])(?=\n)", 0.25),
}
_PRINTED = rb"(?m)^[A-Z][\w -]*:   +\S|\[ref=\w+\]"  # nobody aligns values or numbers elements in a file
_PROGRESS = rb"(?m)^\S+: (?:[A-Z]\w+ing\b[\w ]*\.\.\.|\w+ complete after ).*$"
_REMOVALS = b"destroy", b"replace", b"delete"
_REMOVAL = rb"%b(?<!\w%b)(?:e?d|ment)?\b"  # a search is quick only if it opens with the word
_LEAST_LINES, _CLOSING_LINES = 10, 30  # guess: lines of a form that make a tree; last lines that may fail a run
_NEARLY_ALL = 0.9  # guess: with this share of drawn lines it is a tree, whatever else it says
_LEAST_COPY = 4  # guess: repeated lines that are worth a marker


def recognise(output: Output, call: Call) -> bool:
    form = form_of(output)
    if form not in ("keyed", "labelled"):
        return form is not None and not call.reads
    text = b"\n".join(sample_of(output))
    is_output = bool(call.tool or call.command) and not re.search(rb"(?m)^ *# ", text)
    return not call.reads and call.purpose != "read" and (is_output or bool(re.search(_PRINTED, text)))


def narrow(job: Job) -> Proposal | None:
    if not (lines := singled_out(job.output, job.options.goal)):
        return None
    nesting = _nesting(job.output)
    return best_of(job, [*map(nesting.path, _removals(job.output)), *nesting.about(lines)], nesting.note, fold=False)


def tidy(job: Job) -> Proposal | None:
    output = job.output
    if len(output) > job.limit.tidied:
        return None
    routine = {output.line_at(match.start()) for match in re.finditer(_PROGRESS, output.text)}
    lines = [line for line in range(len(output)) if line not in routine]
    if proposal := all_of(job, lines, fold=False):
        return proposal
    copies = _copies(Nesting(output, _depths(output), {}))
    hidden = {line for cut in copies for line in cut}
    return all_of(job, [line for line in lines if line not in hidden], lambda cut: copies.get(cut, ""), fold=False)


def select(job: Job) -> Proposal:
    nesting = _nesting(job.output)
    return best_of(job, nesting.overview(wanted(job), _removals(job.output)), nesting.note, fold=False)


@per_output
def form_of(output: Output) -> str | None:
    """How the output nests, if it does: a key of `_FORMS`."""
    lines = [line for line in sample_of(output) if line]
    text = b"\n".join([b"", *lines, b""])
    drawn = sum(map(text.count, (b"\xe2\x94", b"-- ", b"+- ", b"\\- "))) * 2 > len(lines)
    planned = b" = " in text and b" to " in text and (b"  + " in text or b"  ~ " in text or b"  - " in text)
    nested = text.count(b":\n  ") + text.count(b":\n- ") + text.count(b":\n\t") > len(lines) / 40
    indented = text.count(b"\n ") + text.count(b"\n\t") > len(lines) * _FORMS["keyed"][1]
    for form, cued in (("drawn", drawn), ("plan", planned), ("keyed", nested), ("labelled", indented)):
        pattern, share = _FORMS[form]
        if cued and (count := len(re.findall(pattern, text))) >= max(_LEAST_LINES, share * len(lines)):
            closes = form != "plan" or re.search(rb"\d to (?:add|create|change|update|destroy|delete)\b", text)
            strays = [line.removeprefix(b"[INFO] ") for line in lines if not line.startswith((b" ", b"[INFO] BUILD S"))]
            complains = form == "drawn" and count > _NEARLY_ALL * len(lines)  # as of a missing package
            ends_badly = form in ("drawn", "labelled") and says_failure(b"\n".join(lines[-_CLOSING_LINES:]))
            is_run = ends_badly or shows_run(lines if form == "labelled" else strays, 1)
            return form if closes and (complains or not is_run) else None
    return None


def failures(output: Output) -> dict[int, str]:
    """The lines that name a failure or a bad state, each with its word."""
    text, denial, word = output.text, re.compile(EMPTY_SETTING), re.compile(rb"[A-Za-z][a-z]*")
    offsets = [offset for offset in failure_words(text) if not denial.match(text, offset)]
    lines = (output.starts.searchsorted(offsets, "right") - 1).tolist()
    words = (re.compile(rb"[A-Z]{2,20}").match(text, at) or word.match(text, at, at + 20) for at in offsets)
    return {line: found[0].decode() for line, found in zip(lines, words, strict=True) if found}


def _nesting(output: Output) -> Nesting:
    marks = dict.fromkeys(_removals(output), "removal") | failures(output)
    return Nesting(output, _depths(output), marks)


@per_output
def _removals(output: Output) -> list[int]:
    """The lines of a plan that say what is destroyed or replaced, and why."""
    words = _REMOVALS if form_of(output) == "plan" else ()
    matches = (match for word in words for match in re.finditer(_REMOVAL % (word, word), output.text))
    return sorted({output.line_at(match.start()) for match in matches})


def _copies(nesting: Nesting) -> dict[range, str]:
    """What lies under a line, where it is the same under the last such line that is shown."""
    output, copies, line = nesting.output, dict[range, str](), 0
    bodies: dict[bytes, bytes] = {}
    while line < len(output):
        body, head = nesting.extent(line)[1:], output.line(line).strip()
        text = output.text[output.starts.item(line + 1) : output.starts.item(body.stop)]
        if len(body) >= _LEAST_COPY and bodies.get(head) == text:
            copies[body], line = "as under the last such line", body.stop - 1
        bodies[head], line = text, line + 1
    return copies


def _depths(output: Output) -> NDArray[np.uint8]:
    """The column at which each line's own text starts. An item's dash and a closing bracket count one more."""
    keyed = form_of(output) not in ("drawn", "plan")
    text = output.text + b"\n" * 8
    pairs = np.ndarray(len(text) - 1, "<u2", text, strides=(1,))
    at, depths = output.starts[:-1].copy(), np.zeros(len(output), np.uint8)
    if not keyed:
        at[pairs[at] == int.from_bytes(b"[I", "little")] += len("[INFO]")
    active = np.arange(len(at))
    for _ in range(BLANK - 2):
        steps = _steps(keyed)[pairs[at[active]]]
        active = active[steps > 0]
        if not len(active):
            break
        at[active] += steps[steps > 0]
        depths[active] += 1
    first = pairs[at].astype(np.uint8)
    depths += np.isin(first, list(b"-}])"))
    depths[first == ord("\n")] = BLANK
    return depths


@cache
def _steps(keyed: bool) -> NDArray[np.uint8]:
    """For each pair of bytes, the length of the indenting character that starts with them, or 0."""
    steps = np.zeros((256, 256), np.uint8)
    steps[:, list(b" \t" if keyed else b" \t|`\\+-~/")] = 1
    steps[0x94:0x96, 0xE2], steps[0xA0, 0xC2] = 3, 2  # box drawing, and the no-break space
    return steps.ravel()
