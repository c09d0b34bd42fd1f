"""The worker process: reads jobs from stdin, runs each in a fresh Monty session, and writes how it ended."""

import marshal
import re
import sys
from datetime import datetime
from pathlib import Path

from pydantic_monty import Monty, MontyCrashedError, MontyError, MontyRuntimeError, MontySession, OSPolicy

from extractor_sandbox.characters import rare_in
from extractor_sandbox.dialect import may_see_line_ends, restate
from extractor_sandbox.job import Failed, Job, Kept
from extractor_sandbox.patterns import Patterns

_INSIDE = Path(__file__).parent / "inside"
_ALWAYS = "\n".join((_INSIDE / name).read_text("utf-8") for name in ("shims.py", "regexes.py", "helpers.py"))
_FOR_RECORDS = (_INSIDE / "records.py").read_text("utf-8")
_FROZEN: OSPolicy = {"datetime": datetime(2000, 1, 1), "sleep": "zero", "random_start": {"seed": 0}}
_HOST_CALLS = 10_000_000  # limit: the deadline stops a filter long before this does
_LONGEST_MESSAGE = 300  # limit, in characters
# Monty refuses lone surrogates, so each byte that is not UTF-8 travels as a private-use character.
_TO_STAND_IN = 0x10FF00 - 0xDC00
_SURROGATE = re.compile("[\udc80-\udcff]")
_STAND_IN = re.compile("[\U0010ff80-\U0010ffff]")


def serve() -> None:
    with Monty(max_processes=1, feed_duration_limit_grace=0.25) as monty:
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            job = Job(*marshal.load(sys.stdin.buffer))
            _reply(None)
            try:
                _reply((None, _run(monty, job)))
            except Failed as failure:
                _reply((failure.fault, str(failure)))
            del job  # an idle worker holds no text


def _reply(value: tuple[str | None, Kept | str] | None) -> None:
    marshal.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _run(monty: Monty, job: Job, host_only: bool = False) -> Kept:
    program, names, uses_data = restate(job.program)
    text, escaped = _decode(job.text)
    goal = job.goal.encode(errors="replace").decode()
    rare = rare_in(job.text) + rare_in((program + goal).encode(errors="replace"))
    patterns = Patterns(job, text, bool(rare))
    must_rerun = False
    settings = {"_HOST_ONLY": host_only, "_RARE": rare, "_SEES_LINE_ENDS": may_see_line_ends(program)}
    with monty.checkout(
        limits={"max_feed_duration_secs": job.seconds, "max_memory": job.memory, "max_suspensions": _HOST_CALLS},
        os_policy=_FROZEN,
    ) as session:
        try:
            session.feed_run(_ALWAYS, inputs={"INPUT": text, "GOAL": goal, **settings})
            if names & {"only", "omit", "rows"}:
                session.feed_run(_FOR_RECORDS)
            _feed(session, program, patterns)
            kept = session.feed_run(f"_result({uses_data})")
        except MontyError as error:
            # Monty builds a pattern when it is first used, and finds some ordinary ones too large.
            if host_only or "Error compiling regex" not in str(error):
                raise patterns.failure or _failure(error, job, program) from None
            must_rerun = True
    if must_rerun:
        return _run(monty, job, host_only=True)
    if patterns.failure:  # a limit holds also if the filter caught it
        raise patterns.failure
    if not isinstance(kept, str):
        return _line_indexes(kept, job.text)
    if escaped:
        kept = _STAND_IN.sub(lambda one: chr(ord(one[0]) - _TO_STAND_IN), kept)
    return kept.encode(errors="surrogateescape")


def _feed(session: MontySession, program: str, patterns: Patterns) -> None:
    try:
        session.feed_run(
            program + "\nNone",  # the value of a closing expression would be copied out
            external_lookup={"_host": patterns.call},
            print_callback=lambda stream, text: None,
        )
    except MontyRuntimeError as error:
        if not isinstance(error.exception(), SystemExit):
            raise


def _decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether it has stand-ins for bytes that are not UTF-8."""
    try:
        return data.decode(), False
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
        text = _STAND_IN.sub(lambda real: real[0].encode().decode("ascii", "surrogateescape"), text)
        return _SURROGATE.sub(lambda one: chr(ord(one[0]) + _TO_STAND_IN), text), True


def _line_indexes(kept: object, text: bytes) -> list[int]:
    if kept is None:
        raise Failed("output", "it did not set OUTPUT")
    if not isinstance(kept, list) or any(type(index) is not int for index in kept):
        raise Failed("output", "OUTPUT must be a string, a list of line indexes, or data for JSON")
    # An index past either end is most often context around the first or last line.
    count = text.count(b"\n") + (not text.endswith(b"\n"))
    return sorted({index for index in kept if 0 <= index < count})


def _failure(error: MontyError, job: Job, program: str) -> Failed:
    cause = error.exception()
    if isinstance(error, MontyCrashedError):
        return Failed.out_of_time(job) if error.timed_out else Failed("crash", "the sandbox crashed")
    if isinstance(cause, TimeoutError):
        return Failed.out_of_time(job)
    if isinstance(cause, MemoryError):
        return Failed.out_of_memory(job)
    message = str(error)[:_LONGEST_MESSAGE]
    if isinstance(error, MontyRuntimeError):
        lines = [(frame.source_line or "").strip() for frame in error.traceback()]
        own = [line for line in lines if line and line in program]
        if own:
            message += f", in `{own[-1][:_LONGEST_MESSAGE]}`"
    if isinstance(cause, PermissionError) or "not supported in this environment" in message:
        return Failed("forbidden", f"it tried to reach outside the sandbox: {message}")
    return Failed("error", f"it raised {message}")


if __name__ == "__main__":
    serve()
