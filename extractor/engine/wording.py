"""Recognises a routine line by its wording alone. `routine` then judges it beside its neighbours."""

import re
from functools import cache

from extractor.core.outcome import says_trouble

WIDTH = 300  # limit: bytes that are read from the start of a line
_END = 48  # limit: and from its end
LIBRARY = (
    r"(?:(?:site|dist)-packages|/lib/(?:python\d|ruby/)|<frozen |<internal:|node_modules|node:|/gems/|/vendor/|/rustc/"
    r"|/go/src/|/pkg/mod/|\.cargo/registry|\.jar!/)"
)
# A timestamp, then the name or number of a task, or a margin.
_STAMP = (
    r"(?:#\d+ [\d.]+ |\[?(?:[\d-]{10}[T ])?\d\d:\d\d:\d\d[\d.,Z]*(?:[+-]\d\d:\d\d)?\]? )?[ \t]*+"
    r"(?:\[(?:INFO|[a-z]+|[ \d]+[/%]\d*)\] +|\d+: +|(?:\| *|│ *|├─ |└─ )++)?"
)
# None of these says that something of the user's was changed or removed.
_VERBS = (
    "(?:[Dd]own|Up)load(?:ing|ed)|Fetch(?:ing|ed)|Collecting|[Cc]ompil(?:ing|ed)|Building|Linking|Installing|Unpacking"
    "|Extracting|Preparing|Selecting|Setting up|Resolving|Receiving|Pulling|Using|[Cc]hecking|[Cc]opying|Fresh|Locking"
    "|Generating|Restored|Refreshing|Detecting|Requirement already|Creating table|Cloning test|inflating|creating"
    "|writing|reading|adding|running"
)
# For each rule, how its lines open after a timestamp.
_RULES = {
    "filler": (r"$|(?:---|\.\.\.|PASS|1\.\.\d+|duration_ms: [\d.]+|type: '\w+'|[-=*_]{20,})$",),
    "passed": (
        r"(?:✓|✔|√|✅|PASS(?:ED)?:?|--- PASS:|\[ *(?:OK|PASS(?:ED)?) *\]|\(pass\)|ok:)\s++(?!.* \d[\d.]* ?[%kKM])",
        r"ok \d+\b(?!.*# (?i:skip|todo))|\S++ = [\d.]+ s = \.$|Passed \S.*\[[^]]*s\]$|\d+/\d+ Test +#\d+:.* Passed ",
    ),
    "suite": (r"ok +\t\S+\t\S+$|Tests run: \d+, Failures: 0, Errors: 0, Skipped: 0, Time",),
    "announced": (
        r"=== (?:RUN|PAUSE|CONT|NAME) |\[ RUN +\]|# Subtest:|Start +\d+: |Running [\w.$]+$|TASK \[",
        r"\[-+\] \d+ tests? from|g?make\[\d+\]: (?:Enter|Leav)ing|\*{5} [\w.]+$|test\w+ \([\w.]+\)$",
        r"Test(?:case:)? \S+ (?:started|ended|took 0\S* sec)$",
    ),
    "progress": (
        r"(?:\S++ )?\.[.s]{3,}+(?: +[\[(]?[ \d/(]+%[\])])?$|\S++ \.+ +\[[ \d]+%\]$|\? +\t.*no test files",
        r"(?:━|█|▏|[#=]{5}).*\d ?[kMG]i?B|[^%]{0,60}+%\|.*(?:it/s|s/it|B/s)\]$|\d+K [. ]{20}|Progress\b.{0,6}: ",
        r"(?:Get|Hit):\d+ |(?:npm )?http (?:fetch GET [23]|cache)|(?:remote: )?\w++ (?:objects|deltas): +\d+%",
        r"[0-9a-f]{12}: (?:Pull|Wait|Verif|Download|Already|Extract|Layer|Push|Prepar)|#\d+ (?:sha256:|DONE|CACHED)",
        r"> Task \S+ (?:UP-TO-DATE|NO-SOURCE|FROM-CACHE|SKIPPED)$|(?:CC|CXX|AR) +\S+$|\[[ \d]+%\] Built target",
        r"(?:libtool: compile: +)?(?:[\w./]*+-)*(?:/\S*/)?(?:g?cc|[gc]\+\+|clang\+*)(?:-\d+)? (?:.* )?-c ",
        r"Running `\S*rustc |\S++ \S*libtool .*--mode=compile|[\d.,]++\w? +\d+% +\S+B/s ",
        r"Processing \S+\.whl|[^\x1b]{0,100}+(?:\x1b\[\d*C)?\x1b\[\d*A",  # the cursor goes up to draw a line again
        # A line that gives a number after a colon or an equals sign reports a result.
        rf"(?:--? |go: |\S+: (?=Refreshing))?(?:{_VERBS}) (?!.*(?:=|: )\d+(?:\.\d+)?(?:[ ,]|$))",
    ),
    "frame": (
        rf"(?:at |from |# ?\d* ?|❯ ).*{LIBRARY}|(?=\S++(?<=:in) )\S*{LIBRARY}|at .*\(<anonymous>\)$",
        r"(?:at |(?=\S++(?<=\d\))$))(?:[\w.]++/+)?(?:javax?|jdk|sun|kotlinx?|scala|System|Microsoft|Xunit|NUnit"
        r"|org\.(?:junit|gradle|springframework|apache|testng|codehaus|eclipse|hibernate|mockito)|io\.netty)\.",
        r"\d+: +(?:0x\w+ - )?<?(?:core|std|alloc|__rustc)::",
    ),
    "python_frame": (rf'File "[^"]*{LIBRARY}|<frozen \S+ in |(?=\S++ in )\S*{LIBRARY}\S*:\d+: ',),
    "deprecation": (r"\S++(?<=\d:) \w*Deprecat\w+: |npm (?i:warn) deprecated ",),
    "excerpt": (r"(?:> *)?\d+ ?\|(?: |$)",),
    "carets": (r"[~^]++$",),
    "pointed": (r">   ",),
    "encoded": (r"(?=[A-Za-z0-9+/]{60,}+={0,2}$)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)",),
    "advice": (
        r"=+ test session starts|platform \w+ -- |(?:cachedir|rootdir|configfile|testpaths|plugins): ",
        r"collect.* \d+ items?$",
        r"\[ERROR\](?:$| To see the full stack| Re-run Maven| For more information| \[Help \d\])|\[notice\] .*pip",
        r"(?:[>*] |=? ?note: |-- )?(?:For more information|[Rr]un with (?:--|`RUST_)|Get more help|Docs: http)",
        r"See http\S+ for more|Hint: make sure your|run `npm fund|note: Some details are omitted|Enable tracemalloc",
        r"(?:_ ){20}|\(\d+ durations < |\w++ = <[\w.]+ object at 0x\w+>$",
    ),
}
_OPENS = _STAMP + "(?:{})".format("|".join(f"(?:{'|'.join(forms)})(?P<{rule}>)" for rule, forms in _RULES.items()))
# How the line of a passing test or step ends.
_CLOSES = r"[ .](?:ok|OK|PASS(?:ED)?|[Pp]assed|✓|✔|\[ *OK *\]|(?:exit|rc)[= ]0)(?: +\[[ \d]+%\]| +\(?[\d.]+ ?m?s\)?)?$"
_MEASURE = r"[=:] ?\d+\.\d|\d ?(?:%|(?:[kKMG]i?B|ops|ns)\b)"


def rule_of(line: bytes) -> str:
    """The name of the rule that a line meets, or ""."""
    if match := compiled(_OPENS).match(line, 0, WIDTH):
        rule = str(match.lastgroup)
        return "" if rule == "progress" and says_trouble(line) else rule
    if len(line) > WIDTH or not (closing := compiled(_CLOSES).search(line, max(len(line) - _END, 0))):
        return ""
    name = line[: closing.start()]
    if b"::" in name or name.endswith(b".."):  # a test's name may hold any word
        return "passed"
    is_count = name.rpartition(b" ")[2].isdigit() and b"passed" in closing[0]
    return "" if is_count or says_trouble(line) or compiled(_MEASURE).search(name) else "passed"


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
