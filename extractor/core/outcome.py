"""Reads from a run's output whether it failed. Other modules take their words of failure from here."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from extractor.core.ci import SYSTEMS
from extractor.core.output import Output, per_output

_CROSSES = "✕|✖|✗|✘|×|❌|⨯"
_WORDS = (
    "err|error|errors|errored|fail|fails|failed|failing|failure|failures|fatal|critical|panic|exception|traceback|denied"
    "|refused|rejected|timed out|unhealthy|unreachable|unavailable|degraded|crash|crashed|backoff|killed|evicted|exited"
    f"|restarting|notready|dead|down|offline|aborted|abnormal|expired|broken|conflict|not found|not ok|{_CROSSES}"
)
_MILDER = r"[ (\[](?:warn(?:ing)?|deprecated|missing|mismatch|retrying|skipping|cannot|could not|unable)(?![\w/-])"
_NONE_OF_IT = r'[a-z_/-]|\.\w|"?[:=] *(?:0\b(?!\.)|null|[Nn]one|false|""|\[\])'
_FAILED_TEST_OPENS = (
    rf"[ \t]*+(?:(?:FAIL(?:ED)?:?|ERROR:?(?= \S+(?:$| [-(]))) +\S|not ok |--- FAIL|\[ +FAILED +\]|Failed \S+ \["
    rf"|(?:{_CROSSES}|●) )"
)
_REPORT_OPENS = r"_+ \S*[^\s_].* _+$"
_FAILED_TEST = rf"{_FAILED_TEST_OPENS}|.* (?:FAILED|FAIL|ERROR)(?: +\[[ \d]+%\])?$"
_ANY_TEST = r"\n[ \t]*+(?:=== RUN|PASS|ok |✓|✔|\.{4}|\S.{0,200} (?:PASSED|\.\.\. ))"
# The keys of records whose value is a state, and of those whose value says how a call ended.
STATE_KEY = rb"(?i)err|fail|stat(?:us|e)|phase|reason|result|success|severity|level"
VERDICT_KEY = (
    r"(?i)ok|success(?:ful)?|status(?:_?code)?|result|outcome|conclusion|error|(?:exit|return)_?(?:code|status)"
    r"|(?:num_?)?(?:failed|failures|errors)(?:_?tests|_?test_?suites)?"
)
FAILED_RECORD = (
    rb'(?i)"(?:(?:success|ok)": ?false|(?:action|event|status|outcome|result|level)": ?"(?:fail|failed|error|fatal)")'
)

_CLOSING_LINES = 20  # guess: how far from the end a summary still closes the output
_LAST_LINES = 3  # guess: how far from the end a verdict still ends it. One that a document quotes is seldom there
_MOST_FAILURES = 4  # guess: failed summaries that are kept, when one command runs several suites
_FIRST_STEP = 8000  # guess: bytes within which a CI job starts its first step
_WIDTH = 300  # limit: bytes of a line that are read
_BLOCK_BYTES = 1 << 20  # limit: what is searched at once
_BLOCK_LINES = 1 << 15  # limit
# Every verdict holds one of these. With up to 64, the search runs on vector instructions.
_CUES = (
    b" passed| failed| passing| failing| failure| error|Failures: |Assertions: |FAIL|\nOK|ok  \t|result: ok|SUCCESS"
    b"|Ran |Result: |Error: |Exception: |xit code|xit status|xited with|*** |error: |error[|fatal: |panic|# fail "
    b"|# pass |[ERROR] F|!  - Failed|Segmentation|CONFLICT|d not found|No such|n denied| not met| not reached"
    b"|session starts|\nrunning |npm ERR!|TAP v|Scanning for"
)
# Each group is a sort of verdict, of which the last counts. A timestamp or a container's name may come first.
_VERDICT = rb"""
  (?:\#\d+\ [\d.]+\ | \[[\dTZ:.-]{8,30}\]\ | \d\d:\d\d:\d\d\ | [\w-]+[-_]\d+\ +\|\ )?
  (?: (?P<suites>\ *+Test\ (?:Suites:|Files)\ +\d+\ (?:passed|failed) | Ran\ \d+\ tests?\ in\ \d | \#\ pass\ \d+$)
    | (?P<failures>
          (?:=+\ (?:tests\ finished:\ )? | test\ result:\ FAILED\.\ | \ *+(?:Tests:?\ +|Summary\ .*run:\ )?)
          (?:\d+\ \w[\w ]*+[,;]\ )* [1-9]\d*\ (?:failed|failing|errors?|exceptions?)
          (?:$|[,;]|\ in\ \d|\ \||\ generated)
        | FAILED\ \(\w | Failed!\ + | \#\ fail\ [1-9] | Found\ [1-9]\d*\ errors?\b
        | \xe2\x9c\x96\ \d+\ problems?\ \([1-9]
        | (?:\[\w+\]\ )? Tests(?:\ run)?:\ \d+,\ (?!.*Time\ elapsed) .*(?:Failures|Errors):\ [1-9]
        | \d+ (?:%\ tests\ passed | \ (?:examples?|tests?|runs?|specs?)(?:\ completed)?),
          (?:\ \d+\ \w+,)* \ [1-9]\d*\ (?:tests\ )?(?:fail|error) )
    | (?P<counts>
          =+\ .*\d\ (?:passed|failed|errors?)\b
        | \ *+ (?:Tests:?\ +)? (?:\d+\ \w+,\ )* \d+\ pass(?:ed|ing) (?:$|[,;]|\ in\ \d|\ \()
        | OK(?:$|\ \() | Passed!\ + | test\ result:\ ok | 100%\ tests\ passed | \#\ fail\ 0$ | ok\ \ \t\S+\t
        | (?:\[\w+\]\ )? Tests\ run:\ \d+,\ (?!.*Time\ elapsed)
        | \d+\ (?:examples?|tests?|runs?|specs?),\ (?:\d+\ assertions,\ )? 0\ fail )
    | (?P<broken>
          (?:\[\w+\]\ )?BUILD\ FAIL | FAIL(?:$|\t) | Result:\ FAIL | ninja:\ build\ stopped
        | g?make(?:\[\d+\])?:\ \*\*\*\ (?!Waiting) )
    | (?P<built>(?:\[\w+\]\ )?BUILD\ SUCCESS | Result:\ PASS)
    | (?P<status>
          (?:Error:\ |\+\+\+\ )? (?:Command\ |Process\ )?
          [Ee]xit(?:\ code|\ status|ed\ with(?:\ code|\ status)?):?\ [1-9]
        | Segmentation\ fault | (?:CI_FAILURES)(?!0) )
    | (?P<refusal>
          CONFLICT\ \( | [\w./-]++:\ .*(?:command\ not\ found|No\ such\ file|Permission\ denied)
        | (?=.*\ not\ (?:met|reached)).*(?:threshold|overage) )
    | (?P<exception>(?:E\ + | Exception\ in\ thread\ "[^"]*"\ )? [\w.]+(?:Error|Exception):\ )
    | (?P<error>
          (?:[\w./\\-]++ (?::\d+|:\d+:\d+|\([\d,]+\)):\ )?
          (?:fatal\ error | error(?:\[\w+\]|\ [A-Z]+\d+)? | fatal | panic):\ \S
        | thread\ '.*panicked\ at | npm\ (?:ERR!|error)\  )
    | (?P<goal>\[ERROR\]\ Failed\ to\ execute\ goal)
    | (?P<opening>=+\ test\ session\ starts | running\ \d+\ tests?$ | TAP\ version | \[INFO\]\ Scanning\ for) )
"""
_SUMMARIES = frozenset({"suites", "failures", "counts", "broken", "built"})
_FINAL = frozenset({"failures", "broken", "status", "goal"})  # these fail a run whatever follows them
_COMPLAINTS = frozenset({"exception", "error", "refusal"})  # passing tests print these too


class Outcome(NamedTuple):
    verdicts: dict[str, int]  # the last line of each sort, and of a few earlier failed summaries
    failed: bool
    passed: bool  # it closes with a summary, and nothing says otherwise
    summary: int | None  # the last line of one
    is_final: bool  # its last lines say that tests, a build or a CI job failed, so it is a run whatever it prints
    is_ci_job: bool  # it is the log of a job in a CI system


@per_output
def outcome_of(output: Output) -> Outcome:
    """How the run ended, by all of its lines."""
    last, failures = _last_verdicts(output)
    opening = last.pop("opening", 0)
    summary = max((last[sort] for sort in last.keys() & _SUMMARIES), default=None)
    is_declared = bool(failures or last.keys() & _FINAL)
    complaints = last.keys() & _COMPLAINTS
    shown: set[str] = set()  # elsewhere the ranking knows better which error is the main one
    if summary is not None and not is_declared:
        tested = range(opening or _first_test(output), summary)
        complaints = shown = {sort for sort in complaints if last[sort] not in tested}
    elif summary is None and complaints == {"refusal"}:  # as from `find` or `grep`, which go on after it
        complaints = set()
    hidden = {"error", "refusal"} - shown
    verdicts = {sort: line for sort, line in last.items() if sort not in hidden}
    for back, line in enumerate(failures):
        if line not in last.values():
            verdicts[f"failures {back}"] = line
    failed = is_declared or bool(complaints)
    is_closed = summary is not None and len(output) - summary <= _CLOSING_LINES
    passed = is_closed and not failed and ("counts" in last or "built" in last)
    is_final = any(_ends_run(output, sort, line) for sort, line in last.items())
    return Outcome(verdicts, failed, passed, summary, is_final, _is_ci_job(output, last.get("status")))


def failure_words(text: bytes) -> list[int]:
    """The offsets of the words that name a failure or a bad state. `test_error` and `0 failed` have none."""
    found = _words().find_matches_as_indexes(text.lower())
    return [start for _, start, end in found if _stands_alone(text, start, end)]


def failure_offsets(text: bytes) -> list[int]:
    """The same as `failure_words`, but quicker for thousands of them: equal surroundings are judged once."""
    verdicts: dict[bytes, bool] = {}
    offsets = []
    for _, start, end in _words().find_matches_as_indexes(text.lower()):
        around = text[max(start - 4, 0) : end + 8]
        if around not in verdicts:
            verdicts[around] = _stands_alone(text, start, end)
        if verdicts[around]:
            offsets.append(start)
    return offsets


def says_failure(text: bytes) -> bool:
    """Whether the text has a word of failure."""
    return bool(failure_words(text))


def says_trouble(text: bytes) -> bool:
    """Whether the text has a word of failure, or a milder one such as `warning`."""
    return says_failure(text) or bool(_compiled(_MILDER).search(text.lower()))


def failed_tests(output: Output) -> list[int]:
    """The lines that name a test and say that it failed, and those that head a test's report."""
    lines = _cued_lines(output, _cues(f"FAIL|ERROR|not ok|Failed |●|_\n|{_CROSSES}".encode()))
    named = _compiled(f"{_REPORT_OPENS}|{_FAILED_TEST}")
    return [output.line_at(start) for start, line in lines if named.match(line)][::-1]


def _ends_run(output: Output, sort: str, line: int) -> bool:
    """Whether this verdict ends a failed run. A bare exit status does not, as a search may end with one too."""
    if sort not in _FINAL or len(output) - line > _LAST_LINES:
        return False
    return sort != "status" or _is_from_ci(output.line(line))


def _is_from_ci(line: bytes) -> bool:
    return any(system.failure in line for system in SYSTEMS)


def _is_ci_job(output: Output, status: int | None) -> bool:
    """Whether a CI system reports the exit status in this line, or starts a step near the top."""
    if status is not None and _is_from_ci(output.line(status)):
        return True
    head = output.data[:_FIRST_STEP]
    return any(system.steps in head for system in SYSTEMS if system.steps)


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    """Whether a word of failure is no part of a name, and is not denied as in `no error` or `failed: 0`."""
    before = b" " + text[max(start - 4, 0) : start]
    if before.endswith((b".", b"/", b"-", b"_", b" no ", b" No ", b" 0 ")):
        return False
    if before[-1:].isalnum() and not text[start : start + 1].isupper():
        return False
    goes_on_in_capitals = text[end : end + 1].isalpha() and text[end - 1] < ord("a")
    return not goes_on_in_capitals and not _compiled(_NONE_OF_IT).match(text, end)


def _first_test(output: Output) -> int:
    """The first line that reports on a test, for a runner that has no banner."""
    found = _compiled(_ANY_TEST).search(b"\n" + output.text[:_BLOCK_BYTES])
    return output.line_at(found.start()) if found else 0


def _last_verdicts(output: Output) -> tuple[dict[str, int], list[int]]:
    """The last line of each sort, and the last few lines that count failed tests."""
    last: dict[str, int] = {}
    failures: list[int] = []
    verdict = _verdict()
    for start, line in _cued_lines(output, _cues(_CUES)):
        match = verdict.match(line)
        if not match:
            continue
        sort = str(match.lastgroup)
        counts_failures = sort == "failures" or (sort == "suites" and b"failed" in line)
        if counts_failures and len(failures) < _MOST_FAILURES:
            failures.append(output.line_at(start))
        if sort not in last:
            last[sort] = output.line_at(start)
    return last, failures


def _cued_lines(output: Output, cues: BytesAhoCorasick) -> Iterator[tuple[int, bytes]]:
    """The offset and the start of each line with one of these cues, last first."""
    text = output.text
    start = len(text)
    for first, beyond in reversed(list(output.blocks(_BLOCK_BYTES, _BLOCK_LINES))):
        origin = max(output.starts.item(first) - 1, 0)
        limit = min(output.starts.item(beyond), origin + _BLOCK_BYTES + 1)
        block = text[origin:limit]
        for _, _, end in reversed(cues.find_matches_as_indexes(block)):
            if origin + end <= start:
                start = text.rfind(b"\n", 0, origin + end - 1) + 1
                yield start, text[start : start + _WIDTH].partition(b"\n")[0].rstrip()


@cache
def _cues(cues: bytes) -> BytesAhoCorasick:
    return BytesAhoCorasick(cues.split(b"|"), MatchKind.LeftmostFirst)


@cache
def _words() -> BytesAhoCorasick:
    return BytesAhoCorasick(_WORDS.encode().split(b"|"), MatchKind.LeftmostLongest)


@cache
def _verdict() -> re.Pattern[bytes]:
    failures = b"|".join(re.escape(system.failure) for system in SYSTEMS)
    return re.compile(_VERDICT.replace(b"CI_FAILURES", failures), re.VERBOSE)


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
