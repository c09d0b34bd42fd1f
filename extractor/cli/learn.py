import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from extractor import pipeline
from extractor.agents import calls
from extractor.cli import options
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.core.proposal import Declined, Proposal
from extractor.core.structure import document
from extractor.errors import ExtractorError, UsageError, say
from extractor.filters import author, guard, library, prompt, reuse
from extractor.filters.entry import Entry
from extractor.reducer import Reducer
from extractor.store import originals

_SHOWN, _WIDTH = 3, 160  # guess: lines of each kept or dropped stretch, and their bytes


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("outputs", metavar="OUTPUT", nargs="+", help="files or handles of one format: passing, failing, verbose")
    add("--command", metavar="TEXT", action="append", default=[], help="what produced them: once, or once for each")
    add("--goal", metavar="TEXT", default="", help="write the filter for this question alone")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--model", metavar="PROVIDER:NAME", help="ask this model; with none, and no reply, the prompt is printed")
    source("--reply", metavar="FILE", help="a model's reply to the prompt, or - for standard input")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--to", metavar="FILE.py", help="save it in a team's folder, and not in the store")
    place("--dry-run", action="store_true", help="show what it keeps and drops, and save nothing")


def run(arguments: Namespace) -> int:
    if arguments.to and not arguments.to.endswith(".py"):
        raise UsageError(f"--to names a file that ends in .py, not {arguments.to}")
    reducer = Reducer(model="" if arguments.reply else arguments.model)
    jobs, model = _jobs(arguments, reducer), reducer.filters("").model
    if arguments.reply:
        draft = author.tried(jobs, options.read(arguments.reply).decode(errors="replace"), "", is_reviewed=True)
    elif model:
        draft = author.ask(model, jobs, is_reviewed=True)
    else:
        sys.stdout.buffer.write(prompt.build(jobs).encode(errors="replace"))
        say("give this prompt to a model, then run the same command with --reply FILE")
        return 0
    if isinstance(draft, Declined):
        raise ExtractorError(f"no filter was saved: {draft.reason}")
    for name, job, proposal in zip(arguments.outputs, jobs, draft.proposals, strict=True):
        print(f"{name}: {_sizes(job, draft.entry, proposal)}")
        for line in _kept_and_dropped(job, proposal):
            print("".join(filter(str.isprintable, line.expandtabs())).rstrip())
    if not arguments.dry_run:
        say(f"saved as {_save(reducer, jobs[0], draft.entry, arguments.to)}")
    return 0


def _jobs(arguments: Namespace, reducer: Reducer) -> list[Job]:
    names, commands, jobs = arguments.outputs, arguments.command or [""], []
    if len(commands) not in (1, len(names)):
        raise UsageError("give --command once, or once for each output")
    for name, command in zip(names, commands * len(names), strict=False):
        is_handle = re.fullmatch(r"x\d+", name) and not os.path.exists(name)
        data = originals.read(reducer.store, name, "")[0] if is_handle else options.read(name)
        jobs.append(pipeline.judge(data, Options(arguments.goal, calls.parse_command(command))))
        if not jobs[-1].output.text.strip():
            raise UsageError(f"{name} has no text to learn from")
    return jobs


def _sizes(job: Job, entry: Entry, proposal: Proposal) -> str:
    writers = lambda job: reuse.guarded(job, entry, proposal), None
    ours, theirs = (pipeline.prove(job, pipeline.propose(job, writer), None) for writer in writers)
    return f"{ours.tokens_before:,} tokens, {theirs.tokens_after:,} built-in, {ours.tokens_after:,} with the filter"


def _kept_and_dropped(job: Job, proposal: Proposal) -> Iterator[str]:
    """The start of each stretch of lines, with `-` before those that are dropped or trimmed; for JSON, their keys."""
    if whole := document(job.output):
        keys = Counter(key for _, key in guard.dropped_members(whole, proposal.spans))
        yield from (f"- {count} x {key[:_WIDTH].decode(errors='replace')}" for key, count in keys.most_common())
        return
    dropped = set(guard.dropped_lines(job.output, proposal.spans))
    for is_dropped, group in groupby(range(len(job.output)), dropped.__contains__):
        lines, mark = list(group), "-" if is_dropped else " "
        yield from (f"{mark} {job.output.line(index)[:_WIDTH].decode(errors='replace')}" for index in lines[:_SHOWN])
        if len(lines) > _SHOWN:
            yield f"{mark} ({len(lines) - _SHOWN:,} more)"


def _save(reducer: Reducer, job: Job, entry: Entry, path: str | None) -> str:
    if path:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(entry.as_file())
        return path
    learned = library.Library(reducer.store, "", job.options)
    if not learned.add(name := learned.name_of(job.output), entry):
        raise ExtractorError(f"this format's filter is pinned or disabled; first run: extractor programs remove {name}")
    library.note_change(reducer.store)
    return name
