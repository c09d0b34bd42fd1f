"""Run whole tasks with a live model as the agent, with and without extractor. See benchmarks/trial/README.md."""

import argparse
import fcntl
import json
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.bill import DEFAULT_MODEL, READ_PRICES
from benchmarks.corpus import parser_for, tokens
from benchmarks.replies import write_whole
from benchmarks.trial.report import Assumptions, print_report
from benchmarks.trial.run import ARMS, Run
from benchmarks.trial.tasks import TASKS

PAGE = 28_000  # characters; an agent's shell cuts an output of over 30,000


def tasks(options: argparse.Namespace) -> None:
    """List the tasks."""
    for name, task in TASKS.items():
        print(f"{name} ({task.kind}): {task.request}")


def start(options: argparse.Namespace) -> None:
    """Start a run, and print the agent's instructions, task and tools."""
    if options.arm == "model":
        tokens("")  # if the vocabulary can't be had, fail now and not in the middle of the run
    _print_instructions(Run.start(options.folder, options.task, options.arm), options)


def instructions(options: argparse.Namespace) -> None:
    """Print a run's instructions, task and tools again."""
    _print_instructions(Run.load(_folder_of(options)), options)


def call(options: argparse.Namespace) -> None:
    """Call a tool, and print its result as the agent gets it."""
    try:
        arguments = json.loads(_text(options.arguments))
    except ValueError as error:
        raise SystemExit(f"nothing was called, as the arguments are not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise SystemExit("nothing was called, as the arguments are not a JSON object")
    with _unfinished_run(options) as run:
        run.call(options.tool, arguments, options.said)
    _print_page(run, 1)


def page(options: argparse.Namespace) -> None:
    """Print a further page of the last result. This does not count as a turn."""
    _print_page(Run.load(_folder_of(options)), options.number)


def finish(options: argparse.Namespace) -> None:
    """End a run with the agent's answer, and check the outcome."""
    with _unfinished_run(options) as run:
        run.finish(_text(options.answer))
    print("The run is finished.")


def prompts(options: argparse.Namespace) -> None:
    """Wait until a prompt for the filter-writing model has no reply, and print as many as fit on a page."""
    deadline = time.monotonic() + options.wait
    while not _unanswered(options.folder) and time.monotonic() < deadline:
        time.sleep(0.5)
    printed = 0
    for path in _unanswered(options.folder):
        prompt = path.read_text(encoding="utf-8")
        if printed and printed + len(prompt) > PAGE:
            break
        print(f"===== prompt {path.stem} =====\n{prompt}")
        printed += len(prompt)
    if not printed:
        print("No prompt is waiting.")


def reply(options: argparse.Namespace) -> None:
    """Save standard input as the reply to a prompt."""
    waiting = {path.stem: path for path in _unanswered(options.folder)}
    if options.key not in waiting:
        raise SystemExit(f"no prompt called {options.key} is waiting for a reply")
    write_whole(waiting[options.key].with_suffix(".reply"), sys.stdin.read())


def log(options: argparse.Namespace) -> None:
    """Print each call of a run, with the start and end of what the agent got."""
    run = Run.load(_folder_of(options))
    for number, made in enumerate(run.calls, 1):
        shown = made["shown"]
        print(f"===== call {number}: {made['said']}\n{made['tool']} {json.dumps(made['arguments'])}")
        print(f"----- {len(shown):,} of {len(made['result']):,} characters shown")
        print(shown if options.whole or len(shown) < 1200 else f"{shown[:600]}\n(...)\n{shown[-600:]}")
    print(f"===== answer: {run.answer}\n===== fault: {run.fault or 'none'}")
    print("===== prompts:", *(made["key"] for made in run.model_calls))


def report(options: argparse.Namespace) -> None:
    """Print the figures of each run, and the means for each kind of task and each arm."""
    runs = [Run.load(path.parent) for path in options.folder.glob("runs/*/run.json")]
    print_report(runs, Assumptions(options.model, options.system_tokens, options.filter_price))


def pages_of(text: str) -> list[str]:
    """The text in pages. Each ends after a line or a comma if it can, so that no value is split."""
    return re.findall(rf"(?s).{{1,{PAGE}}}(?:\Z|(?<=[\n,]))|.{{{PAGE}}}", text) or [""]


def _print_page(run: Run, number: int) -> None:
    pages = pages_of(run.calls[-1]["shown"] if run.calls else "")
    if not 1 <= number <= len(pages):
        raise SystemExit(f"the last result has pages 1 to {len(pages)}")
    print(pages[number - 1])
    if number < len(pages):
        print(f"<<< This is page {number} of {len(pages)}. Read on with: trial page {run.folder.name} {number + 1} >>>")


def _print_instructions(run: Run, options: argparse.Namespace) -> None:
    command = [sys.executable, "-m", "benchmarks.trial", "--folder", str(options.folder)]
    checkout = shlex.quote(str(Path(__file__).parents[2]))
    template = Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8")
    tools = "\n\n".join(json.dumps(tool) for tool in run.tools())
    trial = f"cd {checkout} && {shlex.join(command)}"
    print(template.format(run=run.folder.name, trial=trial, request=TASKS[run.task].request, tools=tools))


def _folder_of(options: argparse.Namespace) -> Path:
    folder: Path = options.folder / "runs" / options.run
    if not (folder / "run.json").is_file():
        raise SystemExit(f"there is no run {options.run} in {options.folder}")
    return folder


@contextmanager
def _unfinished_run(options: argparse.Namespace) -> Iterator[Run]:
    """The run, locked so that calls made at the same time take turns."""
    folder = _folder_of(options)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run = Run.load(folder)
        if run.answer is not None:
            raise SystemExit(f"run {options.run} is already finished")
        yield run


def _unanswered(folder: Path) -> list[Path]:
    """The prompts that have no reply, oldest first."""
    waiting = [path for path in folder.glob("prompts/*.prompt") if not path.with_suffix(".reply").exists()]
    return sorted(waiting, key=lambda path: path.stat().st_mtime)


def _text(argument: str) -> str:
    return sys.stdin.read() if argument == "-" else argument


def _parser() -> argparse.ArgumentParser:
    parser = parser_for(__doc__, needs_data=False)
    default = Path(tempfile.gettempdir(), "extractor-trial")
    parser.add_argument("--folder", type=Path, default=default, help="holds the runs and prompts (%(default)s)")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    of = {}
    for command in tasks, start, instructions, call, page, finish, prompts, reply, log, report:
        of[command] = commands.add_parser(command.__name__, help=command.__doc__, description=command.__doc__)
        of[command].set_defaults(command=command)
    for command in instructions, call, page, finish, log:
        of[command].add_argument("run")
    of[start].add_argument("task", choices=TASKS)
    of[start].add_argument("arm", choices=ARMS)
    of[call].add_argument("tool")
    of[call].add_argument("arguments", nargs="?", default="{}", help="a JSON object, or - to read it from stdin")
    of[call].add_argument("--said", default="", metavar="TEXT", help="what the agent says before the call")
    of[page].add_argument("number", type=int)
    of[finish].add_argument("answer", help="the agent's last message, or - to read it from stdin")
    of[prompts].add_argument("--wait", type=float, default=100, metavar="SECONDS", help="default: %(default)s")
    of[reply].add_argument("key")
    of[log].add_argument("--whole", action="store_true", help="print all that the agent got")
    of[report].add_argument("--model", default=DEFAULT_MODEL, choices=READ_PRICES, help="sets the price of cache reads")
    about = "the size of the system prompt that each request is charged for (%(default)s)"
    of[report].add_argument("--system-tokens", type=int, default=2000, metavar="N", help=about)
    about = "the filter model's prices as a multiple of the agent's (%(default)s)"
    of[report].add_argument("--filter-price", type=float, default=1, metavar="X", help=about)
    return parser


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    options.folder = options.folder.resolve()
    options.command(options)


if __name__ == "__main__":
    main()
