"""Tells a file that somebody wrote from a run that a program printed, by the look of a sample of lines."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise, takewhile
from typing import Literal

from extractor.core.call import Call
from extractor.core.limits import CEILING
from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine.readers.runs import shows_run
from extractor.engine.readers.sample import WIDTH, sample_of

FileKind = Literal["source", "prose"]

_PROSE_FILE = r"(?:\.(?:mdx?|markdown|rst|adoc|pod|tex)|\b(?:README|LICENSE|CHANGELOG))(?![\w./])"
_SOURCE_FILE = (
    r"(?:\.(?:py[ix]?|[cm]?[jt]sx?|go|rs|[ch](?:pp|xx)?|cc|cs|java|kts?|scala|swift|rb|php|lua|p[lm]|(?:ba|z)?sh|ya?ml"
    r"|toml|ini|cfg|conf|html?|xml|s?css|sql|vue|svelte|tf|proto|exs?|hs|ml|dart|gradle|cmake)|Makefile|Dockerfile)"
    r"(?![\w./])"
)

# Each pattern is tried at the start of every line.
_CODE = r"""
    [\ \t]*+(?:
        (?:def|class|import|from|return|if|elif|else|elsif|for|while|try|except|with|raise|assert|yield|await|async
          |func|fn|pub|impl|use|let|const|var|val|function|export|package|public|private|protected|static|struct|type
          |typedef|extern|void|int|case|default|local|my|sub|end|fi|done|do|then|echo|require|module|pass|break|continue
          |SELECT|FROM|WHERE|CREATE|INSERT|ALTER|DROP|UPDATE|GRANT|COMMENT|RETURNS|LANGUAGE|AS|AND|JOIN|VALUES
          |REVOKE|RUN|COPY|ENV|ARG)(?![\w-])
      | //|/\*|\*(?:[\ /]|\*?$|\*\ )|\#(?![\d\#])|--(?:\ |-\ |$)
      | \"\"\"|@[A-Za-z]|</?(?!returncode>|output>)[A-Za-z!?]|[})]|\{[{%]|\[\[?[\w.\"-]+\]\]?$
      | [$@*]?[A-Za-z_][\w.:\[\]'\">$-]*+(?:,\ \w+)*(?:[\ \t]+[-+|:*?]?=[\ \t]|=\S*$|=[\"'$]|\(.*\);?$)
      | [.\#][^{\n]*+\{\ ?[\w-]+: | [^\#\n]++(?<=[\ ,]\ )\#\ | (?:[^/\n]++/){1,3}?(?<=\ /)/\ )
"""
_DEFINES = r"[\d\ \t]*+(?:\w+\ ){0,2}(?:def|class|import|fn|func|function|return|CREATE|\#include)\ "
_CODE_END = r".*+(?:(?<=[{}(\[,;\\])|(?<=\):)|(?<=[a-z]>)|(?<=&&|\|\||\ \+))"
_SETTING = r"[\ \t]*+(?![\da-f]{6})(?:(?:-\ +)?[\w.\"'/$-]++:(?:\ |$)|-\ \S+$)"
_HEADING = r"\#{2,6}\ \S|\ *```|\.\.\ [\w:-]+::|=head\d|=item|\ *>>>\ |(?:={4,}|-{4,}|~{4,}|\^{4,})$"
_TITLE = r"\#{1,3}\ [A-Z]|\#{2,3}\ \w|\[!\[|=(?:head1|pod|encoding)|[\w:`].{2,120}\n[=*~-]{4,120}$|\#!/|/\*"
_FULL_STOP = r"[.?](?<=[a-z)`*\x80-\xff].)(?:\s|$)|。|।"
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha() and chr(byte) not in " ,'`*")
_OPTION = r"[\ \t]{1,8}(?:-\w,?\ )?--?\w[\w-]*+(?:[\ ,=\[]|$)"  # as a help text lists them
_INDENTED = r"[\ \t|>]|-\ "
_BLAME = rb"\^?[\da-f]{7,40} [^()\n]{0,200}\([^()\n]{1,200} (?=\d+\))"
NUMBER = rb"(?:%b| *L?)(\d{1,7})(?:\t|\xe2\x86\x92| ?(?:\||\xe2\x94\x82) ?|[:)-] ?|(?= )|$)" % _BLAME
_DIGITS = b"0123456789"
# Fitted: the share of lines that must look written, if the call names a file, if the text hints at one, and otherwise.
_NAMED, _HINTED, _PLAIN = 0.2, 0.4, 0.6
_OPENING = 12  # guess: lines
_LEAST_OPTIONS = 8  # guess: lines of a help text
_BLOCK = 25  # guess: lines that are judged together
_MOST_BLOCKS = 80  # limit: blocks that are judged at each end of an output


def file_kind(output: Output, call: Call) -> FileKind | None:
    """What kind of file the output is, or None if it is no file."""
    sample = sample_of(output)
    has_run = call.command and call.purpose == "run"
    is_lenient = not has_run and output.tokens <= CEILING  # a log that is taken for a file then passes whole
    kind = _kind_of_lines(sample, named_file(call), is_lenient)
    if kind == "source" and has_run and not call.reads:  # programs print settings and plans that look like code
        return kind if _line(_DEFINES).search(_joined(sample)) else None
    return kind


def named_file(call: Call) -> FileKind | None:
    """The kind of file that the call names, if it does nothing but read."""
    if call.purpose != "read":
        return None
    names = " ".join(call.reads)
    if re.search(_SOURCE_FILE, names):
        return "source"
    return "prose" if re.search(_PROSE_FILE, names) else None


def is_numbered(lines: list[bytes]) -> bool:
    """Whether most lines start with their own number, as `cat -n`, `git blame` and agents' readers print them."""
    matches = [re.match(NUMBER, line) for line in lines[:60] if line.strip()]
    numbers = [int(match[1]) for match in matches if match]
    in_order = sum(after == before + 1 for before, after in pairwise(numbers))
    return 2 * in_order >= max(len(matches), 4)


def file_lines(output: Output, tokens: int) -> list[int]:
    """The lines of a file that was printed beside a run, up to so many tokens: those in and around written blocks."""

    def clipped(line: int) -> bytes:
        return output.line(line)[:WIDTH]

    def is_no_run(line: int) -> bool:
        return not shows_run([clipped(line)])

    lines = range(len(output))
    firsts = lines[::_BLOCK]
    found = set[int]()
    for first in {*firsts[:_MOST_BLOCKS], *firsts[-_MOST_BLOCKS:]}:
        block = lines[first : first + _BLOCK]
        if _kind_of_lines([clipped(line) for line in block]):
            above = reversed(lines[:first][-_BLOCK:])
            below = lines[block.stop :][:_BLOCK]
            found.update(block, takewhile(is_no_run, above), takewhile(is_no_run, below))
    kept = []
    for line in sorted(found):
        tokens -= estimate(output.line(line)) + 1
        if tokens >= 0:
            kept.append(line)
    return kept


def _kind_of_lines(sample: list[bytes], named: FileKind | None = None, lenient: bool = False) -> FileKind | None:
    """The kind of file that the lines are from, or None. If `lenient`, it is enough to open as a file does."""
    numbered = is_numbered(sample)
    if numbered:
        sample = [re.sub(b"^" + NUMBER, b"", line) for line in sample]
    lines = [line.rstrip() for line in sample if line.strip()]
    text = _joined(lines)
    is_markdown = text.count(b"\n```") > 1 and text.count(b"\n##") > 1
    if is_markdown and not shows_run(lines[:2] + lines[-1:]):
        return named or "prose"
    # Documents quote runs, so where something else speaks for a file, a short quotation proves nothing.
    tolerated = len(lines) // (7 if named or numbered else 100)
    if len(lines) < 3 or shows_run(lines, max(tolerated, 1)):
        return None
    if not named and _count(_OPTION, text) > max(_LEAST_OPTIONS, len(lines) * _NAMED):
        return "prose"
    needed = _HINTED if numbered else _PLAIN
    if named:
        needed = _NAMED
    if lenient and _opens_as_file(lines):
        needed = 0
    code, prose, unclear = _votes(text, has_paragraphs=len(lines) < 0.75 * len(sample))
    if code + prose + unclear / 2 < len(lines) * needed:
        return None
    return named or ("prose" if prose > code else "source")


def _opens_as_file(lines: list[bytes]) -> bool:
    """Whether the first lines have a title or some code, and no line is from a run."""
    opening = _joined(lines[:_OPENING])
    if _count(_CODE, opening) > _OPENING * _NAMED or _count(_TITLE, opening):
        return not shows_run(lines)
    return False


def _votes(text: bytes, has_paragraphs: bool) -> tuple[int, int, int]:
    """How many lines look like code, how many like prose, and how many would suit either."""
    rest, code = _line(_CODE).subn(b"", text)
    starts = Counter(_start(line) for line in rest.split(b"\n") if line[:1].strip())
    rest, headings = _line(_HEADING).subn(b"", rest)
    sentences: list[bytes] = []
    others: list[bytes] = []
    for line in rest.split(b"\n"):
        group = sentences if _is_sentence(line.strip()) else others
        group.append(line)
    rest, ends = _line(_CODE_END).subn(b"", b"\n".join(others))
    rest, settings = _line(_SETTING).subn(b"", rest)
    # A log may well have a colon or a comma in every line, but then its lines all start alike.
    if max(starts.values(), default=0) < 0.6 * text.count(b"\n"):
        code += ends
        if re.search(rb":\n[ -]", text) or len(starts) > settings / 3:
            code += settings
    # Nor are a log's lines sentences if hardly any has a full stop, or if they start alike.
    stops = len(re.findall(_FULL_STOP.encode(), _joined(sentences)))
    prose = min(len(sentences), 6 * stops)
    if not has_paragraphs:
        prose = min(prose, 3 * len(set(map(_start, sentences))))
    unclear = _count(_INDENTED, rest) + len(sentences) - prose
    prose += headings
    return code, prose, min(unclear, 2 * (code + prose))


def _start(line: bytes) -> bytes:
    """The first few letters of a line."""
    return line.strip().translate(None, _DIGITS)[:5]


def _is_sentence(line: bytes) -> bool:
    if line.isascii() and line.count(b" ") < 4:
        return False
    letters = len(line.translate(None, _NOT_LETTERS))
    return letters > 0.87 * len(line) > 20 and not line.endswith((b";", b"{"))


def _joined(lines: list[bytes]) -> bytes:
    """The lines, each after a line break, which is how `_line` finds them."""
    return b"\n" + b"\n".join(lines)


def _count(start: str, text: bytes) -> int:
    """How many lines start with the pattern."""
    return len(_line(start).findall(text))


@cache
def _line(start: str) -> re.Pattern[bytes]:
    return re.compile(f"\\n(?:{start}).*".encode(), re.VERBOSE | re.MULTILINE)
