"""Tells a file that somebody wrote from a run that a program printed, by the look of a sample of lines."""

import re
from collections import Counter
from functools import cache
from itertools import accumulate, pairwise, takewhile
from typing import Literal

from extractor.core.call import Call
from extractor.core.limits import CEILING
from extractor.core.outcome import outcome_of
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
      | \"\"\"|@[A-Za-z]|</?[A-Za-z!?]|[})]|\{[{%]|\[\[?[\w.\"-]+\]\]?$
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
_BLAME = rb"\^?[\da-f]{7,40} [^()\n]{0,200}\([^()\n]{1,200} (?=\d+\))"
NUMBER = rb"(?:%b| *L?)(\d{1,7})(?:\t|\xe2\x86\x92| ?(?:\||\xe2\x94\x82) ?|[:)-] ?|(?= )|$)" % _BLAME
_DIGITS = b"0123456789"
_NAMED, _HINTED, _PLAIN = 0.2, 0.4, 0.6  # fitted: the share of lines that must look written, by what else says so
_OPENING, _LEAST_OPTIONS = 12, 8  # guess: lines
_BLOCK, _MOST_BLOCKS = 25, 80  # guess: lines that are judged together; limit: blocks at each end


def file_kind(output: Output, call: Call) -> FileKind | None:
    """What kind of file the output is, or None if it is no file."""
    has_run = bool(call.command) and call.purpose == "run"
    is_lenient = not has_run and output.tokens <= CEILING  # a log that is taken for a file then passes whole
    summary = outcome_of(output).summary
    ends_as_run = summary is not None and len(output) - summary <= _OPENING
    if ends_as_run and not is_lenient and not call.reads:
        return None
    kind = _kind_of_lines(sample_of(output), call, is_lenient)
    if kind == "source" and has_run and not call.reads:  # programs print settings and plans that look like code
        return kind if _line(_DEFINES).search(b"\n" + b"\n".join(sample_of(output))) else None
    return kind


def is_numbered(lines: list[bytes]) -> bool:
    """Whether most lines start with their own number, as `cat -n`, `git blame` and agents' readers print them."""
    matches = [re.match(NUMBER, line) for line in lines[:60] if line.strip()]
    numbers = [int(match[1]) if match else -9 for match in matches]
    in_order = sum(after - before == 1 for before, after in pairwise(numbers))
    return 2 * in_order >= max(len(numbers), 4)


def file_lines(output: Output, tokens: int) -> list[int]:
    """The lines of a file that was printed beside a run, up to so many tokens: those in and around written blocks."""
    found, firsts = set[int](), range(0, len(output), _BLOCK)
    for first in sorted({*firsts[:_MOST_BLOCKS], *firsts[-_MOST_BLOCKS:]}):
        block = range(len(output))[first : first + _BLOCK]
        if _kind_of_lines([output.line(line)[:WIDTH] for line in block], Call(), lenient=False):
            for beside in range(first)[::-1], range(block.stop, len(output)):
                found.update(takewhile(lambda line: not shows_run([output.line(line)[:WIDTH]]), beside[:_BLOCK]))
            found.update(block)
    sizes = accumulate(estimate(output.line(line)) + 1 for line in sorted(found))
    return [line for line, size in zip(sorted(found), sizes, strict=True) if size <= tokens]


def _kind_of_lines(sample: list[bytes], call: Call, lenient: bool) -> FileKind | None:
    """The kind of file that the lines are from, or None. If `lenient`, it is enough to open as a file does."""
    numbered = is_numbered(sample)
    bodies = [re.sub(b"^" + NUMBER, b"", line) for line in sample] if numbered else sample
    lines = [line for line in map(bytes.rstrip, bodies) if line]
    text = b"\n" + b"\n".join(lines)
    named = named_file(call)
    has_fences = text.count(b"\n```") > 1
    if has_fences and text.count(b"\n##") > 1 and not shows_run(lines[:2] + lines[-1:]):
        return named or "prose"
    # Documents quote runs, so where something else speaks for a file, a short quotation proves nothing.
    is_titled = lenient and bool(_line(_TITLE).match(text))
    is_hinted = (has_fences and text.count(b"\n#") > 1) or is_titled or bool(named) or numbered
    tolerated = len(lines) // (7 if is_hinted else 100)
    if len(lines) < 3 or shows_run(lines, max(tolerated, 1)):
        return None
    if not named and len(_line(_OPTION).findall(text)) > max(_LEAST_OPTIONS, len(lines) * _NAMED):
        return "prose"
    code, prose, unclear = _votes(text, spaced=len(lines) < 0.75 * len(sample))
    opens = _opens_as_file(lines, _NAMED if lenient else _PLAIN)
    if opens and lenient:
        needed = 0.0
    elif named:
        needed = _NAMED
    else:
        needed = _HINTED if is_hinted or opens else _PLAIN
    if code + prose + unclear / 2 < len(lines) * needed:
        return None
    is_prose = prose > code or (has_fences and prose * 3 > code)
    return named or ("prose" if is_prose else "source")


def _opens_as_file(lines: list[bytes], share: float) -> bool:
    """Whether the first lines have a title, or more than this share of them is code."""
    opening = b"\n".join([b"", *lines[:_OPENING]])
    is_code = len(_line(_CODE).findall(opening)) > _OPENING * share
    return (is_code or bool(_line(_TITLE).search(opening))) and not shows_run(lines)


def named_file(call: Call) -> FileKind | None:
    """The kind of file that the call names, if it does nothing but read."""
    if call.purpose != "read" or not (names := " ".join(call.reads)):
        return None
    return "source" if re.search(_SOURCE_FILE, names) else "prose" if re.search(_PROSE_FILE, names) else None


def _votes(text: bytes, spaced: bool) -> tuple[int, int, int]:
    """How many lines look like code, how many like prose, and how many would suit either."""
    rest, code = _line(_CODE).subn(b"", text)
    # A log may well have a colon or a comma in every line, but then its lines all start alike.
    starts = Counter(line.translate(None, _DIGITS)[:5] for line in rest.split(b"\n") if line[:1].strip())
    varied = max(starts.values(), default=0) < 0.6 * text.count(b"\n")
    rest, headings = _line(_HEADING).subn(b"", rest)
    sentences: list[bytes] = []
    others = [b""]
    for line in rest.split(b"\n")[1:]:
        (sentences if _is_sentence(line.strip()) else others).append(line)
    rest, ends = _line(_CODE_END).subn(b"", b"\n".join(others))
    rest, settings = _line(_SETTING).subn(b"", rest)
    nested = b":\n " in text or b":\n-" in text
    code += (ends + settings * (nested or len(starts) > settings / 3)) * varied
    unclear = sum(rest.count(b"\n" + start) for start in (b" ", b"\t", b"- ", b"|", b">"))
    headings += rest.count(b"\n- ") * (headings > 0)  # a list in a document
    prose = len(sentences)
    if not spaced:
        prose = min(prose, 3 * len({line.strip().translate(None, _DIGITS)[:6] for line in sentences}))
    prose = min(prose, 6 * len(re.findall(_FULL_STOP.encode(), b"\n".join(sentences))))
    return code, prose + headings, min(unclear + len(sentences) - prose, 2 * (code + prose + headings))


def _is_sentence(line: bytes) -> bool:
    worded = line.count(b" ") >= 4 or not line.isascii()
    letters = len(line.translate(None, _NOT_LETTERS)) if worded else 0
    return letters > 0.87 * len(line) > 20 and not line.endswith((b";", b"{"))


@cache
def _line(start: str) -> re.Pattern[bytes]:
    return re.compile(f"\\n(?:{start}).*".encode(), re.VERBOSE | re.MULTILINE)
