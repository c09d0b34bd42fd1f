"""Parses the output of a linter or a compiler into findings: a place and a message, with the lines under them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

_LONGEST = 600  # limit: bytes of a line that are looked at
_NAME_WORDS = 6  # guess: words of a message that name it, if it has no code
_REMEMBERED = 1024  # guess: messages
_PARTS = {
    b"file": rb"""(?:\w:|file:)?[^\s:()\[\]"']*\.\w+""",
    b"severity": rb"(?i:error|warning|warn|note|info|information|help|hint|style|remark)",
    b"bar": rb"(?:\||\xe2\x94\x82)",
}
# The group that matches is a line's role.
_ROLE = rb"""
    (?P<context> %(file)s:\d+:\d+:\ {2,}\S
      | %(file)s:\ (?:note:\ )?(?:In|At)\  | (?:In\ file\ included|\ +)\ from\ \S+:\d)
  | (?P<head>
        (?:\[[A-Z]+\]\ +|[ew]:\ )? %(file)s (?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\]) (?::\ (?!in\ )|\ +)[^\s|]
      | \ + %(file)s (?::\d+:\d+\ -|\(\d+,\d+\):)\ %(severity)s
      | In\ \S+\ line\ \d+:$ | line\ \d+\ col.{0,20}%(severity)s: | %(severity)s\ \d+\ in\ \S+\ line\ \d+: )
  | (?P<row> \ +\d+ (?::\d+\ {2,}|\ \|\ (?=[A-Z]+\ *\|)) \S)
  | (?P<arrow> \ *(?:-->|[,\x80-\xff-]{2,6}\ ?\[?)\ ? %(file)s :\d+)
  | (?P<caret> [\s|_\x80-\xff]* [~^][\s~^-]*$)
  | (?P<label> (?:[\s|]*[~^]|\s*%(bar)s[\s|_]*[~^-]) [~^_ -]*+ .*\w)
  | (?P<source> [\s>]*\d[\d\s]* %(bar)s | \s*\d+\ +[-+~](?:\ |$))
  | (?P<blank> \W*$)
  | (?P<remark> \s | %(severity)s:\  | Did\ you\ mean | =\ )
"""
_HEADING = rb"%(file)s$"
_SEVERITY = rb"(?:^\[?|[:\]|-]\ +|\d\ {2,}|\()(?:fatal\ )?(%(severity)s)(?:[:\[\])]|\ +[A-Z|]|\ {2})"
_RULE = rb"""\b[A-Z]{1,5}\d{3,5}\b | \b(?:lint|[A-Z][a-z]+)/[\w/]+(?=[: ]) | (?<=\ \ )[a-z@][\w/-]+$
  | (?<=[\[(])[a-zA-Z@-][\w@/=.,-]*(?=[\])]$)"""
_PARTICULARS = rb"""\S*[\d/]\S* | '[^']*' | "[^"]*" | `[^`]*` | \xe2\x80\x98.*?\xe2\x80\x99 | [:\]]"""


class Finding(NamedTuple):
    lines: range  # from its message to the last line under it
    heads: tuple[int, ...]  # the file's heading if it has one, then the lines with its message and its place
    severity: str  # in lower case, or "" if it has none
    rule: str  # its code, or else its message without names and numbers


class Report(NamedTuple):
    findings: list[Finding]
    roles: list[str]  # of each line: a group of _ROLE, or "" for a line in no known form


def parse(lines: Iterable[bytes]) -> Report:
    """The findings, in order. A line that belongs to none, such as a summary, lies between them."""
    texts = [line[:_LONGEST] for line in lines]
    roles = [(found.lastgroup or "") if found else "" for found in map(_compiled(_ROLE).match, texts)]
    _mark_source(texts, roles)
    heads = list(_heads(texts, roles))
    starts = [own[0] for _, own in heads]
    findings = []
    for (heading, own), (start, following) in zip(heads, pairwise([*starts, len(texts)]), strict=True):
        end = own[-1] + 1
        while end < following and roles[end] not in ("", "context"):
            end += 1
        findings.append(Finding(range(start, end), (*heading, *own), *_severity_and_rule(_without_place(texts[start]))))
    return Report(findings, roles)


def _mark_source(texts: list[bytes], roles: list[str]) -> None:
    """Source with no number beside it is known by the caret under it, and a line of a fix by the source above it."""
    for index in range(len(roles) - 1):
        role, below = roles[index : index + 2]
        if role in ("", "remark") and below in ("caret", "label") and not texts[index].lstrip().startswith(b"|"):
            roles[index] = "source"
        elif below == "remark" and _is_frame(texts[index], role) and texts[index + 1].lstrip()[:2] in (b"- ", b"+ "):
            roles[index + 1] = "source"


def _is_frame(text: bytes, role: str) -> bool:
    return role == "source" or text.strip() == b"|"


def _heads(texts: list[bytes], roles: list[str]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """For each finding, its file's heading and its own first lines."""
    heading: tuple[int, ...] = ()
    for index, role in enumerate(roles):
        if role == "head":
            yield (), (index,)
        elif role == "row" and heading:
            yield heading, (index,)
        elif role == "arrow" and index and roles[index - 1] in ("", "remark"):
            yield (), (index - 1, index)
        elif not role and _compiled(_HEADING).match(texts[index], texts[index].rfind(b" ") + 1):
            heading = (index,)


def _without_place(head: bytes) -> bytes:
    """The line with a stand-in for a place that opens it, so that one message is parsed only once."""
    place, space, message = head.partition(b" ")
    return b"0" + place[-1:] + space + message if place.rstrip(b":)")[-1:].isdigit() else head


@lru_cache(_REMEMBERED)
def _severity_and_rule(head: bytes) -> tuple[str, str]:
    severity, rule = _compiled(_SEVERITY).search(head), _compiled(_RULE).search(head)
    words = [rule[0]] if rule else _compiled(_PARTICULARS).sub(b"", head[severity.end(1) if severity else 0 :]).split()
    return severity[1].decode().lower() if severity else "", b" ".join(words[:_NAME_WORDS]).decode(errors="replace")


@cache
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern % _PARTS, re.VERBOSE)
