"""Lines that runs print and that files, tables and listings seldom hold. They keep a log from passing for those."""

from itertools import islice

from extractor.engine.wording import compiled

_RUN = r"""
    ={3,}\ .*(?:FAILURES|ERRORS|test\ session|test\ summary|\ in\ [\d.]+\ ?s).*=$ | _{3,}\ .*\ _{3,}$ | E\ {3}
  | (?:_\ ){9} | Traceback\ \(most | \ \ File\ "[^"]*",\ line\ \d | Ran\ \d+\ tests?\ in
  | [\w.]+(?:Error|Exception|Warning):\ \S | (?:FAIL|PASS)(?:ED)?(?:[:\ \t]|$)
  | (?:[Ee]rror|warning|fatal|panic)(?:\[\w+\])?(?::|\ [A-Z]) | (?:ERROR|WARNING|INFO|DEBUG)[:\ ](?!=)
  | [\ \t]+(?:\#\ |from\ )?[^\s:]++:\d+(?::in\ |\ \+0x) | goroutine\ \d | thread\ '.*panicked | \ +Failure/Error:
  | \d+\ (?:examples?|tests?|runs?),\ \d | BUILD\ (?:FAIL|SUCCESS) | FAILURE:
  | [\w./\\@+-]+\.\w+(?::\d+:(?:\d+:)?|\(\d+,\d+\):|:\d+:\d+\ -)\ (?:error|warning|note|fatal|in\ |\w+Error|[A-Z]+\d|$)
  | \ +-->\ \S+:\d | [\ \t]+at\ \S.*:\d+\)?$ | \ *\d*\ *\|\ +[~^]+ | \ +\d+:\d+\ +(?:error|warning)
  | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|\w{3}\ [\ \d]\d\ |[IWE]\d{4}\ |time="?[\d-]+T)?\d\d:\d\d:\d\d
  | \[\ *(?:INFO|WARN|WARNING|ERROR|DEBUG|info|warn|error|RUN|OK|FAILED|\d+%|\d+/\d+|\d+\.\d+)\ *\] | level=\w
  | (?:not\ )?ok\ +(?:\d|\S+\t) | \ *(?:---\ (?:FAIL|PASS):|===\ RUN) | \ *(?:✓|✔|✕|✗|✖|●)\s
  | [\w./-]++::\S+\ (?:PASS|FAIL|SKIP|ERR)
  | \S.*\ \.\.\.\ (?:ok|FAIL|ERROR|skipped) | npm\ (?:ERR|WARN|error|warn) | g?make(?:\[\d+\])?:\ | travis_ | \#\#\[
  | \ *(?:Downloading|Downloaded|Compiling|Collecting|Fetching|Unpacking|Installing)\ \S*(?:\ v?\(?\d|[-/=])
  | (?:Tests|Test\ Suites):\ | \ +\d+\ (?:passing|failing) | The\ command\ ".*exited | Failures:$ | >\ Task\ :
  | [<>]\ (?:\w+\ \S+\ )?HTTP/\d | \*\ +(?:Trying|Connected\ to)\  | \ *\#\d+\ +0x[\da-f]+\ in
  | \ \*\ \[new\ | \ *\[[-+]\]\ .*\dm?s$ | Cloning\ into | [\d.:a-f]++\ \S+\ \S+\ \[\d\d/\w{3}/
"""
_AFTER_LINE_END = rf"(?mx)\n(?:{_RUN})"


def shows_run(lines: list[bytes], tolerated: int = 0) -> bool:
    """Whether more than `tolerated` of these lines are from a run."""
    if len(lines) <= tolerated:
        return False
    return any(islice(compiled(_AFTER_LINE_END).finditer(b"\n" + b"\n".join(lines)), tolerated, None))
