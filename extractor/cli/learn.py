import os
import re
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from extractor import pipeline
from extractor.agents import calls
from extractor.cli import options
from extractor.cli.programs import printable
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.core.proposal import Declined, Proposal
from extractor.errors import ExtractorError, UnknownHandle, UsageError, say
from extractor.filters import author, guard, library, matching, prompt, reuse
from extractor.filters.entry import Entry
from extractor.reducer import Reducer
from extractor.reports.costliest import costliest_tools
from extractor.store import Store, ledger, open_store, originals

_SHOWN = 3  # guess: lines that are shown of each kept or dropped stretch
_WIDTH = 160  # guess: bytes that are shown of each line
_LEAST_GAIN = 0.05  # guess: a filter that saves a smaller share of the built-in result is not worth its run
_TOOLS = 10  # limit: tools in the list of the costliest
_SAMPLES = 3  # guess: outputs that are suggested for each


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "outputs",
        metavar="OUTPUT",
        nargs="*",
        help="files or handles with outputs of one tool, ideally a passing, a failing and a verbose run; "
        "with none, list the tools whose output costs the most",
    )
    add(
        "--command",
        metavar="TEXT",
        action="append",
        default=[],
        help="the command or tool that produced the outputs; give it once, or once for each output",
    )
    add(
        "--goal",
        metavar="TEXT",
        default="",
        help="write a filter for this goal. The filter will run only when the same goal is given",
    )
    source = parser.add_mutually_exclusive_group().add_argument
    source("--model", metavar="PROVIDER:NAME", help="ask this model; with no model and no --reply, print the prompt")
    source("--reply", metavar="FILE", help="read a model's reply to the prompt from FILE; - is standard input")
    place = parser.add_mutually_exclusive_group().add_argument
    place(
        "--to",
        metavar="FILE.py",
        help="save the filter as this file, not in the store. To share it, put it in the EXTRACTOR_PROGRAMS folder",
    )
    place("--dry-run", action="store_true", help="show what the filter keeps and cuts, and save nothing")


def run(arguments: Namespace) -> int:
    if not arguments.outputs:
        if arguments.reply or arguments.to or arguments.command or arguments.goal:
            raise UsageError("give the files or handles to learn from; `extractor learn` alone suggests some")
        _suggest(open_store())
        return 0
    if arguments.to and not arguments.to.endswith(".py"):
        raise UsageError(f"--to names a file that ends in .py, not {arguments.to}")
    reducer = Reducer(model="" if arguments.reply else arguments.model)
    jobs = _jobs(arguments, reducer.store)
    learned = library.Library(reducer.store, "", library.goal_of(jobs[0].options))
    name = os.path.basename(arguments.to) if arguments.to else learned.name_for(jobs[0])
    old = library.find(reducer.store, name)
    if old and old.state in ("pinned", "disabled") and not arguments.dry_run:
        raise ExtractorError(f"this format's filter is {old.state}; first run: extractor programs remove {name}")
    model = reducer.filters("").model
    if arguments.reply:
        draft = author.tried(jobs, options.read(arguments.reply).decode(errors="replace"), "")
    elif model:
        about = ledger.Event("model", tool=jobs[0].options.call.name, filter_name=name)
        draft = author.for_format(model, jobs, about._replace(filter_kind="team" if arguments.to else "learned"))
    else:
        sys.stdout.buffer.write(prompt.build(jobs).encode(errors="replace"))
        say("give this prompt to a model, then run the same command with --reply FILE")
        return 0
    if isinstance(draft, Declined):
        raise ExtractorError(f"no filter was saved: {draft.reason}")
    for output, job, proposal in zip(arguments.outputs, jobs, draft.proposals, strict=True):
        _review(output, job, draft.entry, proposal)
    if not (draft.entry.programs or draft.entry.declared("SIGNS") or arguments.goal):
        say("warning: the filter names no tool, so it will run on any output of this shape; give --command")
    if arguments.to:
        _write(arguments.to, draft.entry)
    elif not arguments.dry_run:
        learned.add(name, draft.entry)
        library.note_change(reducer.store)
    if not arguments.dry_run:
        say(f"saved as {arguments.to or name}")
    return 0


def _suggest(store: Store) -> None:
    """Print the tools that cost the most, each with the command that learns a filter for it."""
    costs = costliest_tools(store)[:_TOOLS]
    if not costs:
        say("no tool's output has been reduced yet; give files to learn from: extractor learn FILE...")
    for cost in costs:
        tool = printable(cost.tool)
        print(f"{tool}: {cost.tokens:,} tokens were still read of {cost.outputs:,} outputs")
        stored = (handle for handle in cost.handles if _is_stored(store, handle))
        if handles := list(islice(stored, _SAMPLES)):
            print(" ", shlex.join(["extractor", "learn", *handles, f"--command={tool}"]))


def _is_stored(store: Store, handle: str) -> bool:
    try:
        originals.read(store, handle, "")
    except UnknownHandle:
        return False
    return True


def _jobs(arguments: Namespace, store: Store) -> list[Job]:
    names = arguments.outputs
    commands = arguments.command or [""]
    if len(commands) == 1:
        commands = commands * len(names)
    if len(commands) != len(names):
        raise UsageError("give --command once, or once for each output")
    jobs = []
    for name, command in zip(names, commands, strict=True):
        is_handle = re.fullmatch(r"x\d+", name) and not os.path.exists(name)
        data = originals.read(store, name, "")[0] if is_handle else options.read(name)
        job = pipeline.judge(data, Options(arguments.goal, calls.parse_command(command)))
        if not job.output.text.strip():
            raise UsageError(f"{name} has no text to learn from")
        jobs.append(job)
    return jobs


def _review(name: str, job: Job, entry: Entry, proposal: Proposal) -> None:
    """Print the sizes of one output's results and what the filter drops, and warn of what is wrong."""
    builtin = pipeline.propose(job)
    filtered = pipeline.propose(job, lambda job: reuse.write(job, entry))
    theirs = pipeline.prove(job, builtin, None).tokens_after
    ours = pipeline.prove(job, filtered, None).tokens_after
    print(f"{name}: {job.output.tokens:,} tokens, {theirs:,} built-in, {ours:,} with the filter")
    for line in _kept_and_dropped(job, proposal):
        print(printable(line.expandtabs()).rstrip())
    if matching.fit(entry, job) not in ("own", "sign"):
        say(f"warning: the filter would not be chosen for {name}, which has none of its SIGNS or looks like a file")
    if filtered.writer == "builtin" and filtered.reason:
        say(f"warning: on {name}, {filtered.reason}")
    elif ours > (1 - _LEAST_GAIN) * theirs:
        comparison = "larger than" if ours > theirs else "hardly smaller than"
        excuse = ", which leaves out records" if builtin.is_selection else ""
        say(f"warning: on {name}, the filter's result is {comparison} the built-in one{excuse}")


def _kept_and_dropped(job: Job, proposal: Proposal) -> Iterator[str]:
    """The first lines of each kept or cut stretch, with `-` before a cut line. For JSON, the keys that were cut."""
    if guard.has_members(job.output):
        keys = Counter(member.key for member in guard.dropped_members(job.output, proposal.spans))
        for key, count in keys.most_common():
            yield f"- {count} x {key[:_WIDTH].decode(errors='replace')}"
        return
    dropped = set(guard.dropped_lines(job.output, proposal.spans))
    for is_dropped, group in groupby(range(len(job.output)), dropped.__contains__):
        lines = list(group)
        mark = "-" if is_dropped else " "
        for index in lines[:_SHOWN]:
            yield f"{mark} {job.output.line(index)[:_WIDTH].decode(errors='replace')}"
        if len(lines) > _SHOWN:
            yield f"{mark} ({len(lines) - _SHOWN:,} more)"


def _write(path: str, entry: Entry) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(entry.as_file())
    except OSError as error:
        raise ExtractorError(f"can't write {path}: {error.strerror}") from None
