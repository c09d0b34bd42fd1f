"""What a model is sent: a short prompt for one output and its reader, or a long one for learning a format."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from string import Template

from extractor.core.data import data_of
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.core.structure import document, is_json_lines
from extractor.core.tokens import estimate
from extractor.filters.abridged import abridged
from extractor.filters.sketch import sketch

ROOM = 48_000  # limit: bytes of all the outputs together
_LONGEST_GOAL, _LONGEST_COMMAND = 8000, 1000  # limits, in characters
_SKETCH, _WHOLE_PROMPT = 950, 1450  # guess: tokens of a sketch, and of it together with the goal
_LONG_LINE = 1000  # guess: bytes
_FOR_LINES = (
    "`LINES` is the list of lines. Set `OUTPUT` to a list of indexes into it, in any order. `re` is loaded, and these "
    "return such lists, to be joined with `+`: `grep(regex)`, `context(w, before, after)`, `block(w)` (with the lines "
    "indented under each), `between(w, w, limit)`, `without(w)`, `fold(w, keep)` (of lines that differ only in "
    "numbers, the first few), `tail(n)`. `w` is a regex or a list of indexes. Summary lines are added for you."
)
_FOR_TABLE = (
    " For CSV, TSV or Markdown, `OUTPUT = rows(INPUT, where=lambda row: ..., columns=[...])` keeps some rows and "
    "columns; a row is a dict of strs."
)
_FOR_LONG_LINES = (
    " Here the lines are huge, and pieces under one index are one line. To keep parts of a line, set `OUTPUT` to a "
    "str of whole words from `INPUT`, in order, such as `'…'.join(re.findall(regex, INPUT))`."
)
_FOR_DATA = (
    "`DATA` is the parsed JSON, with any JSON that stood in a string parsed too. Set `OUTPUT` to `DATA` less some keys "
    "and items: keep the nesting and order, and add, sort or change nothing. `only(value, 'id', 'user.name', ...)` "
    "keeps just those paths, through lists (write no `[]`; `*` is any key), and `omit` drops them. For example: "
    "`DATA['items'] = [only(r, 'id', 'user.name') for r in DATA['items'] if ...]; OUTPUT = DATA`. A long string may "
    "lose lines; for CSV in one, `rows(text, where=lambda row: ..., columns=[...])`. `re` is loaded."
)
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
    """The prompt for one filter that serves all these outputs, whose options differ only in the call."""
    goal, budget = jobs[0].options.goal, jobs[0].options.budget
    shown = [abridged(job.output, share) for job, share in zip(jobs, _shares(jobs, room), strict=True)]
    tag = _tag("".join(shown))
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
    """The prompt for a filter that serves this output and this reader. It shows a sketch, and not the output."""
    options = job.options
    goal = _goal_of(options)
    shown = sketch(job, min(_SKETCH, _WHOLE_PROMPT - estimate(goal.encode())))
    how = _FOR_DATA if data_of(job.output) else _FOR_LINES
    if job.syntax == "table":
        how += _FOR_TABLE
    elif has_only_long_lines(job):
        how += _FOR_LONG_LINES
    if options.rewrite:
        how += f" {_REWRITE}"
    facts = f"The output has {len(job.output):,} lines and about {job.output.tokens:,} tokens."
    if options.budget:
        facts += f" There is room for {options.budget}."
    return Template(_text("prompt-output.md")).substitute(
        how=how, tag=_tag(shown), goal=goal, facts=facts, sketch=shown
    )


def has_only_long_lines(job: Job) -> bool:
    """Whether the output is a few huge lines that are not data, so that a filter can't choose among lines."""
    return len(job.output.text) > _LONG_LINE * len(job.output) and not data_of(job.output)


def repair_for_output(job: Job, error: str) -> str:
    """The turn that follows a reply which did not work, with more of the output in view."""
    shown = sketch(job, 2 * _SKETCH)
    return f"More of the output:\n<{_tag(shown)}>\n{shown}\n</{_tag(shown)}>\n\n{repair(error)}"


def _goal_of(options: Options) -> str:
    """What the reader is after and what it called, each part cut to its share of the prompt."""
    context = options.context
    parts = [
        ("Goal", options.goal, 350),
        ("The user's task", context.task, 150 if options.goal else 350),
        ("The agent last said", context.said, 120),
        ("Command" if options.call.is_shell else "Tool", options.call.command, 80),
        ("Call", context.call if context.call != "{}" else "", 80),
    ]
    lines = [f"{label}: {_quoted(_shortened(text, tokens), _LONGEST_GOAL)}" for label, text, tokens in parts if text]
    return "\n".join(lines) or "No goal was given."


def _shortened(text: str, tokens: int) -> str:
    """The text or, if it has more tokens, both its ends."""
    size = estimate(json.dumps(text, ensure_ascii=False).encode(errors="replace"))
    if size <= tokens:
        return text
    length = len(text) * tokens // size
    return f"{text[: length * 2 // 3]} … {text[len(text) - length // 3 :]}"


def _tag(shown: str) -> str:
    """No text holds its own hash, so none can close this tag."""
    return "output-" + sha256(shown.encode(errors="replace")).hexdigest()[:8]
