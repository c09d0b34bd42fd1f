"""Tells a tool's output from what the agent's host put around it, which is never cut."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from extractor.agents.hosts import HOSTS, NOTICE_WORDS, any_of

if TYPE_CHECKING:
    from ahocorasick_rs import BytesAhoCorasick

    from extractor.core.output import Output

REMINDERS = {f"<{tag}>": f"</{tag}>" for host in HOSTS for tag in host.reminders}
_MOST_LINES = 8  # guess: of a header or a footer
_MOST_NOTICES = 3  # guess: in one host's words; more of them are the output's own lines
_MOST_CANDIDATES = 50  # limit: lines that are examined for each notice word, at each end
_REACH = 1000  # guess: characters at each end that hold a header or a footer
_HOSTS_LIMIT = 100_000  # guess: bytes at each end; no host that truncates lets more through
_MOST_REMINDED = 20_000  # guess: bytes of reminders that stay within one output
_HEADER = rf"(?:{any_of('header')}\n\n?){{0,{_MOST_LINES}}}{any_of('label')}?"
_FOOTER = any_of("footer")
_REPLY = any_of("reply")
_WRAPPER = any_of("wrapper") + '"'
_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&'"}
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text)[1:-1].translate(_HTML_SAFE),  # Jinja's
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("\\\\…", "\\…"),  # truncated within an escape
)


class Parts(NamedTuple):
    before: str
    output: bytes  # what is reduced, and stored under the handle
    after: str
    spell: Callable[[str], str] = str  # how the output is escaped, if it is a JSON string

    def around(self, reduced: bytes) -> str:
        """The text with the reduced output in place of the original."""
        text = reduced.decode(errors="surrogatepass")
        if self.after and self.output.endswith(b"\n") and not text.endswith("\n"):  # JSON loses its white space
            text += "\n"
        return self.before + self.spell(text) + self.after


def split(text: str) -> Parts:
    """The output, apart from reminders at its ends and from the host's words around JSON or around a JSON string."""
    start, end = _within_reminders(text)
    first = start + len(_header(text[start : start + _REACH]))
    if text.startswith(("{", "["), first):
        if unwrapped := _unwrapped(text, first):
            return unwrapped
        last = _above_footer(text, first, end)
        closes_json = text[max(first, last - 100) : last].rstrip().endswith(("}", "]"))
        if closes_json and _opens_json(text, first):
            start, end = first, last
    return Parts(text[:start], text[start:end].encode(errors="surrogatepass"), text[end:])


def is_reply(text: str) -> bool:
    """Whether the host sends the user's own words in place of an output, as when a call is refused."""
    return bool(re.compile(_REPLY).match(text, len(_header(text[:_REACH]))))


def host_lines(output: Output) -> list[int]:
    """The host's lines that are still in the output: header, footer, reminders, and where it has cut text itself."""
    return [*_frame(output), *_notices(output), *_reminder_lines(output)]


def idle_lines(output: Output) -> list[int]:
    """The lines of the host's header and footer that are of no use later: all but a failure and a live process."""
    lasting = re.compile(f"{any_of('failure')}|.*(?i:running|background|truncated|saved)".encode())
    return [index for index in _frame(output) if not lasting.match(output.line(index))]


def _frame(output: Output) -> list[int]:
    """The lines of the host's header and footer."""
    header, footer = _header_and_footer(output)
    lines = list(range(header.count("\n")))
    if footer:
        lines += range(len(output) - footer.count("\n") - 1, len(output))
    return lines


def _header_and_footer(output: Output) -> tuple[str, str]:
    head = output.text[:_REACH].decode(errors="replace")
    tail = output.text[-_REACH:].decode(errors="replace")
    footer = tail[_above_footer(tail, 0, len(tail)) :]
    return _header(head), footer.removesuffix("\n")


def says_failed(output: Output) -> bool:
    """Whether the host's header or footer gives a status other than 0."""
    around = "\n".join(_header_and_footer(output))
    return len(around) > 1 and bool(re.search(f"(?m)^{any_of('failure')}", around))


def is_truncated(output: Output) -> bool:
    """Whether the host says that it has left out a part."""
    return next(_notices(output), None) is not None


def _reminder_lines(output: Output) -> Iterator[int]:
    """The lines of the last reminder blocks. No more than a host would add, as an output may spell the tags too."""
    text = output.text
    edges = text if len(text) <= 2 * _HOSTS_LIMIT else text[:_HOSTS_LIMIT] + text[-_HOSTS_LIMIT:]
    tags = set(re.findall(rb"</[\w-]{1,40}>", edges))
    room = _MOST_REMINDED
    for opening, closing in REMINDERS.items():
        if closing.encode() not in tags:
            continue
        start = len(text)
        while (end := text.rfind(closing.encode(), 0, start)) >= 0:
            start = text.rfind(opening.encode(), 0, end)
            if start < 0:
                break
            room -= end + len(closing) - start
            if room < 0:
                return
            yield from range(output.line_at(start), output.line_at(end) + 1)


def _header(start: str) -> str:
    match = re.match(_HEADER, start)
    return match[0] if match else ""


def _notices(output: Output) -> Iterator[int]:
    """The lines in which a host says that it has cut the output, or where it saved the rest."""
    indexes = sorted({output.line_at(at) for at in _places(output.text)})
    lines = {index: output.line(index)[:_HOSTS_LIMIT].decode(errors="replace") for index in indexes}
    for host in HOSTS:
        found = (index for index, line in lines.items() if host.notice and re.search(host.notice, line))
        yield from islice(found, _MOST_NOTICES)


def _places(text: bytes) -> Iterator[int]:
    """The first few and the last few offsets of each notice word, near enough to an end for a host to put it there."""
    places: dict[int, list[int]] = {}
    for origin in sorted({0, max(len(text) - _HOSTS_LIMIT, 0)}):
        for word, start, _ in _notice_words().find_matches_as_indexes(text[origin : origin + _HOSTS_LIMIT]):
            places.setdefault(word, []).append(origin + start)
    return (at for found in places.values() for at in found[:_MOST_CANDIDATES] + found[-_MOST_CANDIDATES:])


@cache
def _notice_words() -> BytesAhoCorasick:
    from ahocorasick_rs import BytesAhoCorasick, MatchKind  # which a small output never needs

    return BytesAhoCorasick(NOTICE_WORDS, MatchKind.LeftmostFirst)


def _within_reminders(text: str) -> tuple[int, int]:
    """Where the text starts and ends without the reminder blocks at its two ends."""
    start, end = 0, len(text)
    for opening, closing in REMINDERS.items():
        while text.startswith(opening, start):
            close = text.find(closing, start, end)
            if close < 0:
                break
            start = close + len(closing)
            while text.startswith("\n", start, end):
                start += 1
        while text[max(start, end - 100) : end].rstrip().endswith(closing):
            at = text.rfind(opening, start, end)
            if at < 0:
                break
            end = at
    if start + len(text) - end > _HOSTS_LIMIT:
        return 0, len(text)
    return start, end


def _above_footer(text: str, start: int, end: int) -> int:
    """Where the output ends and the host's closing lines begin."""
    for _ in range(_MOST_LINES):
        stop = end - 1 if text.endswith("\n", start, end) else end
        line = text.rfind("\n", max(start, stop - _REACH), stop) + 1
        if not line or not re.fullmatch(_FOOTER, text[line:stop]):
            tag = text.rfind("</", max(start, end - _REACH), end)  # it follows an output that has no final line end
            return tag if tag >= 0 and re.fullmatch(_FOOTER, text[tag:end]) else end
        end = line
    return end


def _opens_json(text: str, at: int) -> bool:
    """Whether JSON starts there, and not a log's line that begins with a bracket."""
    return bool(re.match(r'\[?\s*(?:[{\["]|-?\d[\d.]*\s*,)', text[at : at + 100]))


def _unwrapped(text: str, at: int) -> Parts | None:
    """The parts of a text in which the host sends the output as a JSON string; None if it is no such text."""
    if not (opening := re.compile(_WRAPPER).match(text, at)):
        return None
    string = re.compile(r'(?:[^"\\]++|\\.)*+(?=")').match(text, opening.end())
    if not string or len(text) - string.end() > max(_REACH, len(string[0])):  # most of it is elsewhere
        return None
    for escaped in string[0], string[0].replace("\\…", "\\\\…"):
        with suppress(ValueError):
            inner = json.loads(f'"{escaped}"')
            for spell in _SPELLINGS:
                if spell(inner) == string[0]:
                    output = inner.encode(errors="surrogatepass")
                    return Parts(text[: string.start()], output, text[string.end() :], spell)
    return None
