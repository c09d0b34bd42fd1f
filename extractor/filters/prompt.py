"""What a model is sent: prompt.md, filled in for some outputs of one format."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from string import Template

from extractor.core.job import Job
from extractor.core.structure import document, is_json_lines
from extractor.filters.abridged import abridged

ROOM = 48_000  # limit: bytes of all the outputs together
_LONGEST_GOAL, _LONGEST_COMMAND = 8000, 1000  # limits, in characters
_DELETION = (
    "It is checked to be a pure deletion: lines in their original order, each used once, whole or trimmed between "
    'words (trim with `clip`, not a slice). Add nothing: no headings, counts, line numbers or "...". Never sort, '
    "reformat or join lines."
)
_JSON_DELETION = (
    "Where an output is one JSON document, `OUTPUT` must be a str of valid JSON: `json.loads(INPUT)`, drop object keys "
    "and array items, then `json.dumps`. It is checked to be a pure deletion: keep the nesting and the original order "
    "of items (choose by rank, then emit in order), and add, rename or change nothing. A long string may lose whole "
    "lines, or be shortened with `clip`."
)
_JSON_LINES = " A line that is JSON must still parse: keep it whole, or drop keys and `json.dumps` it."
_REWRITE = "This reader also accepts text of your own, such as counts or groups. Copy names and values exactly."
_FOR_GOAL = (
    "# What to keep\n\nExactly the lines that answer the goal, all of them, with a header or neighbouring line only "
    "where an answer can't be understood without it. Compute what the goal asks for (parse, convert units, compare, "
    "count, pair lines up), and skip lines that don't parse. If nothing qualifies, keep the first or last line."
)


def build(jobs: Sequence[Job], room: int = ROOM) -> str:
    """The prompt for one filter that serves all these outputs, which share their options but for the call."""
    goal, budget = jobs[0].options.goal, jobs[0].options.budget
    shown = [abridged(job.output, share) for job, share in zip(jobs, _shares(jobs, room), strict=True)]
    tag = "output-" + sha256("".join(shown).encode()).hexdigest()[:12]  # no text holds its own hash, so can't close it
    question = f"The goal: {_quoted(goal, _LONGEST_GOAL)}" if goal else "No goal was given."
    return Template(_text("prompt.md")).substitute(
        aim=_FOR_GOAL if goal else _text("prompt-format.md").strip(),
        rule=_rule(jobs),
        tag=tag,
        outputs="\n\n".join(
            f"{_facts(job)}\n\n<{tag}>\n{text}\n</{tag}>" for job, text in zip(jobs, shown, strict=True)
        ),
        question=question + (f" The reader has room for {budget} tokens; more is trimmed for you." if budget else ""),
    )


def repair(error: str) -> str:
    """The turn that follows a reply which did not work."""
    return f"That did not work: {error}\n\nReply with the whole corrected filter, in one ```python block."


def _shares(jobs: Sequence[Job], room: int) -> list[int]:
    """Equal shares of the room, with what a small output leaves given to the larger ones."""
    shares = [0] * len(jobs)
    for done, index in enumerate(sorted(range(len(jobs)), key=lambda index: len(jobs[index].output.text))):
        shares[index] = min(len(jobs[index].output.text), (room - sum(shares)) // (len(jobs) - done))
    return shares


def _facts(job: Job) -> str:
    command = job.options.call.command
    origin = f"The output of {_quoted(command, _LONGEST_COMMAND)}" if command else "An output"
    size = f"{len(job.output):,} lines and {len(job.output.text):,} bytes"
    return f"{origin}: {size}. Only here, ⟦…⟧ stands for what is not shown; the filter runs on all of it."


def _rule(jobs: Sequence[Job]) -> str:
    if jobs[0].options.rewrite:
        return _REWRITE
    documents = [bool(document(job.output)) for job in jobs]
    rules = [_DELETION] * (not all(documents)) + [_JSON_DELETION] * any(documents)
    return " ".join(rules) + _JSON_LINES * any(is_json_lines(job.output) for job in jobs)


def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _quoted(text: str, longest: int) -> str:
    return json.dumps(text[:longest].encode(errors="replace").decode(), ensure_ascii=False)


def for_output(job: Job) -> str:
    """The prompt for a filter that serves this output and this reader."""
    goal = job.options.goal or job.options.context.text
    return build([job._replace(options=job.options._replace(goal=goal))], 4000)


def repair_for_output(job: Job, error: str) -> str:
    """The turn that follows a reply which did not work, with more of the output in view."""
    return f"{repair(error)}\n\nMore of the output:\n{abridged(job.output, 12_000)}"
