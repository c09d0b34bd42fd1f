"""Source code and configuration, divided into definitions. Indentation shows where they end in any language."""

import re

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds import tree
from extractor.kinds.document import ladder
from extractor.kinds.document.numbering import without_repeated_blame
from extractor.kinds.document.outline import Outline, Part
from extractor.kinds.document.recognition import file_kind
from extractor.kinds.keep import cost, room_for_file

NAME = "source"

_LONG = 60  # guess: lines; a longer definition is divided further, like a class
_DEEPEST = 6  # limit: definitions within one another
_LONGEST_SIGNATURE = 8  # guess: lines
_COMMENTS = (b"#", b"//", b"/*", b"* ", b"*/", b"-- ", b"<!--")
_CLOSERS = (b"}", b")", b"]", b"</", b"{", b"where")
_CONTAINER = r"(?:class|interface|trait|impl|struct|enum|namespace|module|mod|object|record|extension|protocol)\b"
_CONTROL = r"(?:if|elif|else|elsif|unless|for|while|do|try|except|catch|finally|with|switch|case|match|return|raise)\b"
# In order of preference; each captures the name.
_DEFINITIONS = (
    r"(?:[\w()@]+ ){0,5}?(?:def|defp|fn|func|fun|function\*?|sub|type|" + _CONTAINER + r")"
    r"(?:<[^>]*>)? +(?:\([^)]*\) *)?(?:\w+[.:])?([\w$]+)",
    r"(?i:create (?:\w+ ){1,6}?)([\w.\"]+) *(?:\(|(?i:as)\b|$)",
    r"(?:[\w$]+ ){0,3}([\w$.]+) *[:=] *(?:async )?(?:function\b|.*=> *[{(]?$)",
    r"(?:describe|it|test|context)[ (]+['\"`]([^'\"`]*)",
    r"(?:[\w:<>\[\],.*&@?]++ ){1,8}[*&]*(?:\w+::)*([\w~]+) ?\(",
    r"([\w$:~]+) ?\(.*\{$",
    r"(?:- )?[\"']?([\w./$-]+)[\"']?: *[{\[]?$",
    r"- (?:name|id): *(.*)",
)


def recognise(output: Output, call: Call) -> bool:
    return file_kind(output, call) == "source"


def narrow(job: Job) -> Proposal | None:
    proposal = ladder.narrow(job, divide)
    return proposal and (without_repeated_blame(job.output, proposal.spans) or proposal)


def tidy(job: Job) -> Proposal | None:
    blamed = without_repeated_blame(job.output, [(0, len(job.output.text))])
    if blamed and cost(job.output, blamed) <= room_for_file(job):
        return blamed
    return ladder.tidy(job, "source code")


def select(job: Job) -> Proposal:
    """The signatures; or of data, which has none, its outline as a tree."""
    if tree.form_of(job.output) not in (None, "labelled") and not job.options.goal:
        return tree.select(job)
    return ladder.select(job, divide)


def divide(lines: list[bytes]) -> Outline:
    """The definitions in these lines, or the tables of a configuration file."""
    texts, asides = [line.strip() for line in lines], _asides(lines)
    if len(sections := _sections(lines)) > 1:
        return Outline(lines, sections, asides)
    parts: list[Part] = []
    around: list[tuple[int, bool]] = []  # the open parts, and whether each may be divided
    for start, end in _blocks(lines, asides):
        while around and start not in parts[around[-1][0]].lines:
            around.pop()
        text = texts[start][:300].decode(errors="replace")
        if (around and not around[-1][1]) or len(around) >= _DEEPEST:
            continue
        name = _name(text, outermost=not around and not lines[start][:1].isspace())
        if name is None:
            continue
        first, floor = start, parts[around[-1][0]].heading.stop if around else 0
        while first > floor and texts[first - 1].startswith((b"@", *_COMMENTS)):
            first -= 1
        heading = range(start, _signature_end(texts, start, end))
        parts.append(Part(range(first, end), heading, name, around[-1][0] if around else None))
        around.append((len(parts) - 1, end - start > _LONG or bool(re.match(rf"(?:[\w()]+ )*?{_CONTAINER}", text))))
    return Outline(lines, parts, asides)


def _name(text: str, outermost: bool) -> str | None:
    """The name that a block's first line defines. Any outermost block but control flow counts as a definition."""
    if re.match(_CONTROL, text) or text.startswith(("from ", "import ", "@")):
        return None
    for pattern in _DEFINITIONS:
        if match := re.match(pattern, text):
            return match[1]
    match = re.match(r"[^\w=&]*(?:(?:export|const|let|var|static|pub|local) )*([\w-]+)", text)
    return match[1] if match and outermost else None


def _blocks(lines: list[bytes], asides: set[int]) -> list[tuple[int, int]]:
    """The start and end of each line with those indented under it, its closing bracket included."""
    blocks: list[tuple[int, int]] = []
    opened: list[tuple[int, int]] = []  # indentation and start
    last = 0
    for index, line in enumerate([*lines, b"."]):
        text = line.lstrip()
        indent = len(line[: len(line) - len(text)].expandtabs(4)) + text.startswith(b"- ")
        if not text or (index in asides and not indent) or text in (b"public:", b"private:", b"protected:"):
            continue
        closes = text.startswith(_CLOSERS) or text.rstrip() == b"end"
        while opened and opened[-1][0] >= indent + closes:
            start = opened.pop()[1]
            if last > start:
                blocks.append((start, last + 1))
        if not closes and index not in asides:
            opened.append((indent, index))
        last = index
    return sorted(blocks)


def _signature_end(texts: list[bytes], start: int, end: int) -> int:
    depth = 0
    for index in range(start, min(end, start + _LONGEST_SIGNATURE)):
        depth += texts[index].count(b"(") - texts[index].count(b")")
        if depth <= 0 or texts[index].endswith(b"{"):
            return index + 1
    return start + 1


def _asides(lines: list[bytes]) -> set[int]:
    """Comments and docstrings."""
    found: set[int] = set()
    inside, before = False, b":"
    for index, text in enumerate(map(bytes.strip, lines)):
        quotes = text.count(b'"""') + text.count(b"'''")
        if inside or text.startswith(_COMMENTS) or text == b"*":
            found.add(index)
            inside = inside and not quotes
        elif quotes and text.lstrip(b"r").startswith((b'"""', b"'''")):
            found.add(index)
            # Quotes alone on a line may also close a string, or a docstring that began before a slice.
            inside = quotes == 1 and (len(text) > 4 or before.endswith((b":", b">")) or before.startswith(b"#"))
        before = text or before
    return found


def _sections(texts: list[bytes]) -> list[Part]:
    """The tables of a TOML or INI file."""
    starts = [
        index for index, text in enumerate(texts) if text[:1] == b"[" and re.fullmatch(rb"\[[^,()]{1,100}\]", text)
    ]
    return [
        Part(range(start, end), range(start, start + 1), texts[start].strip(b"[]").decode(errors="replace"), None)
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False)
    ]
