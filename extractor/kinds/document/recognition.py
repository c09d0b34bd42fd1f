"""Tells a file that somebody wrote from a run that a program printed, by the look of a sample of lines."""

import re
from collections import Counter
from functools import cache
from itertools import accumulate, takewhile
from typing import Literal

from extractor.core.call import Call
from extractor.core.limits import CEILING
from extractor.core.outcome import outcome_of
from extractor.core.output import Output, per_output
from extractor.core.tokens import estimate
from extractor.kinds.document.numbering import unnumbered
from extractor.kinds.runs import shows_run
from extractor.kinds.sample import WIDTH, sample_of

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
_CODE_END = r".*+(?:(?<=[{}(\[,;\\])|(?<=\):)|(?<=[a-z]>)|(?<=&&|\|\||\ \+))"
_SETTING = r"[\ \t]*+(?![\da-f]{6})(?:(?:-\ +)?[\w.\"'/$-]++:(?:\ |$)|-\ \S+$)"
_HEADING = r"\#{2,6}\ \S|\ *```|\.\.\ [\w:-]+::|=head\d|=item|\ *>>>\ |(?:={4,}|-{4,}|~{4,}|\^{4,})$"
_TITLE = r"\#{1,3}\ [A-Z]|\#{2,3}\ \w|\[!\[|=(?:head1|pod|encoding)|[\w:`].{2,120}\n[=*~-]{4,120}$|\#!/|/\*"
_FULL_STOP = r"[.?](?<=[a-z)`*\x80-\xff].)(?:\s|$)|。|।"
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha() and chr(byte) not in " ,'`*")
_OPTION = r"[\ \t]{1,8}(?:-\w,?\ )?--?\w[\w-]*+(?:[\ ,=\[]|$)"  # as a help text lists them
_DIGITS = b"0123456789"
_NAMED, _HINTED, _PLAIN = 0.2, 0.4, 0.6  # fitted: the share of lines that must look written, by what else says so
_OPENING, _LEAST_OPTIONS = 12, 8  # guess: lines
_BLOCK, _MOST_BLOCKS = 25, 80  # guess: lines that are judged together; limit: blocks at each end


@per_output
def _file_kinds(output: Output) -> dict[Call, FileKind | None]:
    return {}


def file_kind(output: Output, call: Call) -> FileKind | None:
    """What kind of file the output is, or None if it is no file."""
    if call not in (known := _file_kinds(output)):  # source and prose ask in turn
        # A log that is taken for a file loses nothing while it passes whole.
        has_run = bool(call.command) and call.purpose == "run"
        lenient = not has_run and output.tokens <= CEILING
        ends_as_run = not (lenient or call.reads) and outcome_of(output).summary in range(len(output))[-_OPENING:]
        known[call] = None if ends_as_run else _kind_of_lines(sample_of(output), call, lenient)
    return known[call]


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
    """The kind of file that they are from, or None. If `lenient`, it is enough to open as a file does."""
    bodies, named = unnumbered(sample), named_file(call)
    lines = [line for line in map(bytes.rstrip, bodies) if line]
    text = b"\n" + b"\n".join(lines)
    # Numbers and a file's name speak for a file. Documents quote runs, and a short quotation proves nothing.
    fenced = text.count(b"\n```") > 1 and text.count(b"\n#") > 1
    titled = lenient and bool(_line(_TITLE).match(text))
    quotes = fenced or titled or bool(named) or bodies is not sample
    if fenced and text.count(b"\n##") > 1 and not shows_run(lines[:2] + lines[-1:]):
        return named or "prose"
    if len(lines) < 3 or shows_run(lines, len(lines) // (7 if quotes else 100) or 1):
        return None
    if not named and len(_line(_OPTION).findall(text)) > max(_LEAST_OPTIONS, len(lines) * _NAMED):
        return "prose"
    code, prose, unclear = _votes(text, spaced=len(lines) < 0.75 * len(sample))
    opening = b"\n".join([b"", *lines[:_OPENING]])
    signs = len(_line(_CODE).findall(opening)) + _OPENING * bool(_line(_TITLE).search(opening))
    opens = signs > _OPENING * (_NAMED if lenient else _PLAIN) and not shows_run(lines)
    needed = 0 if opens and lenient else _NAMED if named else _HINTED if quotes or opens else _PLAIN
    if code + prose + unclear / 2 < len(lines) * needed:
        return None
    return named or ("prose" if prose > code or (text.count(b"\n```") > 1 and prose * 3 > code) else "source")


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
