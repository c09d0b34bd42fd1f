"""The measurements. Each part prints one Markdown table."""

import gc
import json
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

from benchmarks import methods
from benchmarks.corpus import Case, print_header, print_row, read_cases, scratch_store
from benchmarks.replay import request, turns_of
from benchmarks.speed import routes, worker
from benchmarks.speed.inputs import KINDS, grow
from benchmarks.speed.routes import Failed, Route, Timing, launch, measure, new_outputs

MB = 1_000_000
RUNS = 11
BUDGET = 2000
# Any filter that looks at each line will do: what is timed is the lookup, the sandbox and the proof.
FILTER = """# command: pytest*
OUTPUT = "\\n".join(line for line in INPUT.split("\\n") if not re_match(r" (?:PASSED|FAILED) +\\[", line))
"""


def corpus(options: Namespace) -> None:
    """The methods take turns on each log, so that a busy moment slows them alike."""
    texts = [case["text"] for case in _cases(options, "logs")]
    size = sum(map(len, texts)) / MB
    peers = _peers(options)
    with scratch_store():
        budgeted = methods.extractor(BUDGET)
        # With one more line end it is another output, which has to be stored as well.
        shrinks = {"extractor": methods.extractor(), f"extractor, budget {BUDGET}": lambda text: budgeted(text + "\n")}
        shrinks |= {name: worker.make(name) for name in peers}
        for shrink in shrinks.values():
            shrink(grow("test-log", 30_000, seed=0).decode())
        totals = dict.fromkeys(shrinks, 0.0)
        for text in texts:
            for name, shrink in shrinks.items():
                totals[name] += _seconds(partial(shrink, text))
    fastest = min((totals[name] for name in peers), default=0)
    title = f"{len(texts)} CI logs, {size:.0f} MB (target: twice the fastest peer)"
    print_header(title, "Method", "ms a log", "MB/s", "Times the fastest peer")
    for name, seconds in totals.items():
        ratio = f"{fastest / seconds:.2f}" if fastest else ""
        print_row(name, f"{seconds / len(texts) * 1e3:.1f}", f"{size / seconds:.1f}", ratio)


def startup(options: Namespace) -> None:
    new = new_outputs("server-log", 30_000, RUNS)
    filtered = new_outputs("build-log", 30_000, RUNS)
    tests = new_outputs("test-log", 30_000, RUNS)
    small = [b"%d passed in 0.02s\n" % count for count in range(RUNS)]
    cases: list[tuple[str, Route, str, list[bytes], object]] = [
        ("`run`, small output", routes.run, "test-log", small, 3),
        ("Hook, small output", routes.hook, "test-log", small, 3),
        ("CLI, new 30 KB test log", routes.cli, "test-log", tests, 10),
        ("CLI, new 30 KB server log", routes.cli, "server-log", new, 10),
        ("CLI, new 30 KB build log, for which a shipped filter runs", routes.cli, "build-log", filtered, 10),
        ("CLI, repeated log", routes.cli, "test-log", tests[:1] * RUNS, ""),
        ("Hook, new 30 KB test log", routes.hook, "test-log", tests, ""),
        ("Importing numpy and nothing else", routes.numpy, "test-log", small, ""),
    ]
    peers = _peers(options)
    if peers:
        peers.insert(0, "nothing")  # the cost of the worker itself
    for name in peers:
        route: Route = routes.rtk if name == "rtk" else partial(_whole_worker, name)
        cases.append((f"{name}, new 30 KB test log", route, "test-log", tests[:6], ""))
    print_header("A whole process", "Run", "ms", "Times `python -c pass`", "Target")
    for title, route, kind, outputs, target in cases:
        bare = median(launch([sys.executable, "-c", "pass"])[0].seconds for _ in range(RUNS))
        timing = _attempt(route, kind, outputs)
        if isinstance(timing, str):
            print_row(title, timing, "", target)
        else:
            print_row(title, f"{timing.seconds * 1e3:.0f}", f"{timing.seconds / bare:.1f}", target)


def gateway(options: Namespace) -> None:
    from extractor import reduce, reduce_request

    sets: dict[str, list[float]] = {}
    conversations = [(case["set"], list(turns_of(case["messages"]))) for case in _cases(options, "conversations")]
    gc.freeze()  # or collections would walk through the recordings, which a gateway does not hold
    with scratch_store():
        for name, kind in KINDS.items():  # loads the code
            reduce(grow(name, 30_000, seed=0), command=kind.command)
        for name, turns in conversations:
            timings = sets.setdefault(name, [])
            for turn in turns:
                timings.append(_seconds(partial(reduce_request, request(turn))))
    print_header("A request to the gateway (target: a mean of 2 ms)", "Set", "Requests", "Mean ms", "Median ms")
    for name, seconds in sets.items():
        print_row(name, len(seconds), f"{mean(seconds) * 1e3:.2f}", f"{median(seconds) * 1e3:.2f}")


def warm(options: Namespace) -> None:
    print_header("In a warm process", "Call", "Median ms", "Target")
    for title, run, target in (
        ("A stored filter on 1 MB, with its proof", _stored_filter, 50),
        ("A 200-turn request with one new 5 KB output", _long_request, 5),
    ):
        with scratch_store():
            print_row(title, f"{1e3 * median(run()):.1f}", target)


def scaling(options: Namespace) -> None:
    title = "10 MB to 100 MB through the library (targets: at most 12 times the time, and a peak of 700 MB)"
    print_header(title, "Kind", "10 MB", "100 MB", "Times")
    for kind in options.kind:
        small = _attempt(routes.OURS["library"], kind, new_outputs(kind, 10 * MB, 3))
        large = _attempt(routes.OURS["library"], kind, new_outputs(kind, 100 * MB, 1))
        ratio = ""
        if isinstance(small, Timing) and isinstance(large, Timing):
            ratio = f"{large.seconds / small.seconds:.1f}"
        print_row(kind, _cell(small, 10 * MB), _cell(large, 100 * MB), ratio)


def kinds(options: Namespace) -> None:
    for size in options.size:
        print_header(f"{size:,} bytes: time, peak memory and the share returned", "Kind", *options.route)
        for kind in options.kind:
            outputs = new_outputs(kind, size, 3 if size <= MB else 1)
            timings = [_attempt(routes.ROUTES[name], kind, outputs) for name in options.route]
            print_row(kind, *(_cell(timing, size) for timing in timings))


def sketch(options: Namespace) -> None:
    print_header("Median ms to prepare a prompt for a model, and to reduce", "Kind", "Bytes", "Sketch", "Reduction")
    for kind in options.kind:
        for size in 30_000, MB:
            outputs = new_outputs(kind, size, 3)
            with scratch_store():
                rows = [_sketch_and_reduction(kind, output) for output in outputs]
            medians = [median(column) for column in zip(*rows[1:], strict=True)]
            print_row(kind, f"{size:,}", *(f"{seconds * 1e3:.1f}" for seconds in medians))


def _sketch_and_reduction(kind: str, output: bytes) -> tuple[float, float]:
    """The seconds that each takes. Both start from the bytes, so both pay for reading the output."""
    from extractor import pipeline, reduce
    from extractor.agents.calls import parse_command
    from extractor.core.options import Options
    from extractor.filters.prompt import for_output

    goal = KINDS[kind].goal
    command = KINDS[kind].command
    options = Options(goal, parse_command(command))
    sketching = _seconds(lambda: for_output(pipeline.judge(output, options)))
    reducing = _seconds(partial(reduce, output, goal, command))
    return sketching, reducing


def _stored_filter() -> list[float]:
    from extractor import Reducer

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pytest.py").write_text(FILTER)
        reducer = Reducer(programs=folder)
    timings = []
    for output in new_outputs("test-log", MB, RUNS):
        started = time.perf_counter()
        result = reducer.reduce(output, command=KINDS["test-log"].command)
        timings.append(time.perf_counter() - started)
        if result.filter_kind != "team":
            raise SystemExit(f"the stored filter was not used: {result.reason}")
    return timings[1:]


def _long_request() -> list[float]:
    """A growing conversation of all kinds of output, of 0.5 to 8 KB. Its last turns add a test log each."""
    from extractor import reduce_request

    messages = [{"role": "user", "content": "Fix the build."}]
    timings = []
    for number in range(200 + RUNS):
        if number < 200:
            kind = list(KINDS)[number % len(KINDS)]
            size = 500 << number % 5
        else:
            kind = "test-log"
            size = 5000
        messages += routes.turn(number, KINDS[kind].command, grow(kind, size, seed=number))
        body = json.loads(json.dumps({"model": "agent", "messages": messages}))  # fresh strings, as a server gets them
        timings.append(_seconds(partial(reduce_request, body)))
    return timings[200:]


def _cases(options: Namespace, name: str) -> list[Case]:
    if not options.data:
        raise SystemExit("this part needs --data")
    return read_cases(options.data, name)[:: options.every]


def _peers(options: Namespace) -> list[str]:
    return [name for name in options.route if name in methods.PEERS]


def _whole_worker(method: str, kind: str, outputs: list[bytes]) -> list[Timing]:
    return [launch([*routes.WORKER, method, kind, "/dev/stdin"], output)[0] for output in outputs]


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _attempt(route: Route, kind: str, outputs: list[bytes]) -> Timing | str:
    try:
        return measure(route, kind, outputs)
    except Failed as failure:
        return str(failure)


def _cell(timing: Timing | str, size: int) -> str:
    if isinstance(timing, str):
        return timing
    took = f"{timing.seconds:.2f} s" if timing.seconds >= 1 else f"{timing.seconds * 1e3:.3g} ms"
    return f"{took}, {timing.peak / MB:.0f} MB, {timing.returned / size:.0%}"


PARTS = {part.__name__: part for part in (corpus, startup, gateway, warm, scaling, kinds, sketch)}
