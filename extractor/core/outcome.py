"""How a run ended, by its own words: the last summary, exit status and exception."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from extractor.core.output import Output, per_output

REACH = 1 << 16  # a run's verdict is in its last bytes
_CLOSING_LINES = 20
_WIDTH = 300
_CUES = (
    b" passed| failed| passing| failing| failure| error|Failures: |Assertions: |FAIL|\nOK|ok  \t|result: ok|SUCCESS"
    b"|Ran |Result: |Error: |Exception: |xit code|xit status|exited with|returncode>|*** |error: |error[|fatal: |panic"
    b"|# fail |# pass |[ERROR] |!  - Failed|Segmentation"
)
# Each group is a kind of verdict, of which the last counts. A timestamp or a container's name may come first.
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
          (?:\#\#\[error\] | Error:\ | ERROR:\ Job\ failed:\ | Exited\ with\ code\ )? (?:Process\ completed\ with\ )?
          [Ee]xit\ (?:code|status):?\ [1-9]
        | (?:Done\.\ Your\ build|Command|Process)\ exited\ with\ (?:code\ |status\ )?[1-9]
        | <returncode>-?[1-9] | Finished:\ FAILURE | Segmentation\ fault )
    | (?P<exception>(?:E\ + | Exception\ in\ thread\ "[^"]*"\ )? [\w.]+(?:Error|Exception):\ )
    | (?P<error>
          (?:[\w./\\-]++ (?::\d+|:\d+:\d+|\([\d,]+\)):\ )?
          (?:fatal\ error | error(?:\[\w+\]|\ [A-Z]+\d+)? | fatal | panic):\ \S
        | thread\ '.*panicked\ at )
    | (?P<goal>\[ERROR\]\ Failed\ to\ execute\ goal) )
"""
_SUMMARIES = frozenset({"suites", "failures", "counts", "broken", "built"})


class Outcome(NamedTuple):
    verdicts: dict[str, int]  # the last line of each kind
    failed: bool
    passed: bool  # it closes with a summary, and nothing says otherwise
    summary: int | None  # the last line of one


@per_output
def outcome_of(output: Output) -> Outcome:
    verdicts: dict[str, int] = {}
    bad = False
    for start, line in _cued_lines(output.text):
        if (match := _verdict().match(line)) and (kind := str(match.lastgroup)) not in verdicts:
            verdicts[kind] = output.line_at(start)
            bad |= kind == "suites" and b"failed" in line
    summary = max((verdicts[kind] for kind in verdicts.keys() & _SUMMARIES), default=None)
    bad |= bool(verdicts.keys() & {"failures", "broken", "status", "goal"})
    # Passing tests print exceptions too. One counts against the run only if no summary follows it.
    bad |= max(verdicts.get("exception", -1), verdicts.get("error", -1)) > (-1 if summary is None else summary)
    verdicts.pop("error", None)  # the ranking knows better which error is the main one
    closed = summary is not None and len(output) - summary <= _CLOSING_LINES
    return Outcome(verdicts, bad, closed and not bad and bool({"counts", "built"} & verdicts.keys()), summary)


def _cued_lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    """The offset and the start of each line near the end that might be a verdict, last first."""
    offset = text.rfind(b"\n", 0, max(0, len(text) - REACH)) + 1
    offset = max(offset, len(text) - 2 * REACH)
    start = len(text)
    for _, _, end in reversed(_cues().find_matches_as_indexes(text[offset:])):
        if offset + end <= start:
            start = text.rfind(b"\n", 0, offset + end) + 1
            yield start, text[start : start + _WIDTH].partition(b"\n")[0].rstrip()


@cache
def _cues() -> BytesAhoCorasick:
    return BytesAhoCorasick(_CUES.split(b"|"), MatchKind.LeftmostFirst)


@cache
def _verdict() -> re.Pattern[bytes]:
    return re.compile(_VERDICT, re.VERBOSE)


def failure_words(text: bytes) -> list[int]:
    """The offsets of the words that name a bad state in data, such as a status. Parts of paths and names don't."""
    found = _bad_states().find_matches_as_indexes(text.lower())
    return [start for _, start, end in found if _stands_alone(text, start, end)]


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    before, after = text[start - 1 : start], text[end : end + 2]
    opens = before not in (b".", b"/", b"-", b"_") and (not before.isalnum() or text[start : start + 1].isupper())
    return opens and not re.match(rb"[a-z_/-]|\.\w", after) and not text.endswith((b"no ", b" 0 "), 0, start)


@cache
def _bad_states() -> BytesAhoCorasick:
    words = (
        b"err|error|errors|errored|fail|failed|failing|failure|failures|fatal|critical|panic|exception|traceback|denied"
        b"|refused|rejected|timed out|unhealthy|unreachable|unavailable|degraded|crash|crashed|backoff|killed|evicted"
        b"|exited|restarting|notready|dead|down|offline|aborted|abnormal|expired|broken"
    )
    return BytesAhoCorasick(words.split(b"|"), MatchKind.LeftmostLongest)
