"""What a model is sent: prompt.md, filled in for one output."""

import json
from hashlib import sha256
from pathlib import Path
from string import Template

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.structure import document, is_json_lines
from extractor.filters.digest import ROOM, digest

_LONGEST_GOAL, _LONGEST_COMMAND = 8000, 1000
_DELETION = (
    "It is checked to be a pure deletion: lines in their original order, each used once, whole or trimmed between "
    'words (trim with `clip`, not a slice). Add nothing: no headings, counts, line numbers or "...". Never sort, '
    "reformat or join lines."
)
_JSON_DELETION = (
    "This output is one JSON document, so `OUTPUT` must be a str of valid JSON: `json.loads(INPUT)`, drop array items "
    "and object keys, then `json.dumps`. It is checked to be a pure deletion: keep the nesting and the original order "
    "of items (choose by rank, then emit in order), and add, rename or change nothing. A long string may lose whole "
    "lines, or be shortened with `clip`."
)
_JSON_LINES = " Each line here is JSON and must still parse: keep it whole, or drop keys and `json.dumps` it."
_REWRITE = "This reader also accepts text of your own, such as counts or groups. Copy names and values exactly."
_FOR_GOAL = (
    "- Exactly the lines that answer the goal, all of them, with a header or neighbouring line only where an answer "
    "can't be understood without it."
)
_FOR_EVIDENCE = (
    "- Each distinct failure, whole: its name, message, expected and actual values, place and cause. Cover the other "
    "ways in which this tool fails, too. Keep the true end of a run.\n"
    "- Not progress, passing tests, downloads, routine warnings or repeats, even with an alarming word in them. If "
    "nothing failed, keep the summary and what is unusual.\n"
    "- Bound each block and the number of blocks, so that a bad run still gives about 60 lines at most."
)


def build(output: Output, ask: Options) -> str:
    text = output.text.decode(errors="replace") if len(output.text) <= 4 * ROOM else None
    whole = text is not None and len(text) <= ROOM
    shown = text.removesuffix("\n") if text is not None and whole else digest(output, ask)
    facts = f"It has {len(output):,} lines and {len(output.text):,} bytes. " + (
        "All of it is shown." if whole else "You see a digest, under headings of ours; the filter runs on all of it."
    )
    return Template(Path(__file__).with_name("prompt.md").read_text("utf-8")).substitute(
        rule=_rule(output, ask),
        aim=_aim(ask),
        facts=facts + (f"\nThe command was {_quoted(ask.call.command, _LONGEST_COMMAND)}" if ask.call.command else ""),
        tag="output-" + sha256(shown.encode()).hexdigest()[:12],  # the text can't hold its own hash, so can't close it
        shown=shown,
        question=f"The goal: {_quoted(ask.goal, _LONGEST_GOAL)}" if ask.goal else "No goal was given.",
    )


def repair(error: str) -> str:
    return f"That did not work: {error}\n\nReply with the whole corrected filter, in one ```python block."


def _rule(output: Output, ask: Options) -> str:
    if ask.rewrite:
        return _REWRITE
    return _JSON_DELETION if document(output) else _DELETION + _JSON_LINES * is_json_lines(output)


def _aim(ask: Options) -> str:
    budget = f"\n- The reader has room for {ask.budget} tokens; a longer result is trimmed for you."
    return (_FOR_GOAL if ask.goal else _FOR_EVIDENCE) + (budget if ask.budget else "")


def _quoted(text: str, longest: int) -> str:
    return json.dumps(text[:longest].encode(errors="replace").decode(), ensure_ascii=False)
