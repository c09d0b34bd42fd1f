"""Tells a tool's output from what the agent's host put around it, which is never cut."""

import json
import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from extractor.core.output import Output, per_output

REMINDERS = {f"<{tag}>": f"</{tag}>" for tag in ("system-reminder", "environment_details", "feedback")}
# The lines that mini-swe-agent, Claude Code, Codex, OpenHands, SWE-agent and Cline write above and below an output.
_HEADER = re.compile(
    r"(?:(?:<returncode>-?\d+</returncode>|<output>|Output:|OBSERVATION:|Command executed\b.{0,80}"
    r"|(?:Chunk ID|Exit code|Wall time|Process (?:exited|running)|Original token count|Total output lines):? .{0,80}"
    r"|\[\w+ for '.{0,300}\] Result:)\n){1,8}"
)
_FOOTER = re.compile(
    r"</output(?:_tail)?>|bash-\$ ?|Shell cwd was reset to .*|\((?:Open file|Current directory): .*\)"
    r"|\[(?:The command|Command finished|Current working directory:|Python interpreter:|Jupyter) .*\]"
)
_TRUNCATION = re.compile(rb"(?m)^(?:[\[(.]|\xe2\x80\xa6).{0,60}(?:truncated|omitted).{0,200}$")
_REPLY = re.compile(r"The user (?:doesn't want|denied|provided|rejected)|User has answered")
_WRAPPER = re.compile(r'\{\s*("returncode": ?-?\d+,\s*)?"output": ?"')
_METADATA = re.compile(r', ?"metadata": ?\{')
_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&'"}
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text)[1:-1].translate(_HTML_SAFE),  # Jinja's
)
_REACH, _MOST_LINES, _MOST_NOTICES = 1000, 8, 3
_HOSTS_LIMIT = 200_000  # bytes; no host that truncates lets more through


class Parts(NamedTuple):
    before: str
    output: bytes  # what is reduced, and stored under the handle
    after: str
    spell: Callable[[str], str] = str  # how the output is escaped, if it is a JSON string

    def around(self, reduced: bytes) -> str:
        text = reduced.decode(errors="surrogatepass")
        if self.after and self.output.endswith(b"\n") and not text.endswith("\n"):  # JSON loses its white space
            text += "\n"
        return self.before + self.spell(text) + self.after


def split(text: str) -> Parts:
    """Sets aside reminders at either end, and whatever would keep JSON from being seen as JSON, or text as text."""
    if unwrapped := _unwrapped(text):
        return unwrapped
    start, end = _within_reminders(text)
    header = _HEADER.match(text, start, end)
    first = header.end() if header else start
    if text.startswith(("{", "["), first):
        last = _above_footer(text, first, end)
        if text[max(first, last - 100) : last].rstrip().endswith(("}", "]")) and _opens_json(text, first):
            start, end = first, last
    return Parts(text[:start], text[start:end].encode(errors="surrogatepass"), text[end:])


def is_reply(text: str) -> bool:
    """Whether the host sends the user's own words in place of an output, as when a call is refused."""
    header = _HEADER.match(text)
    return bool(_REPLY.match(text, header.end() if header else 0))


@per_output
def host_lines(output: Output) -> list[int]:
    """The host's lines that are still in the output: header, footer, reminders, and where it has cut text itself."""
    text = output.text
    header, tail = _HEADER.match(text[:_REACH].decode(errors="replace")), text[-_REACH:].decode(errors="replace")
    footer = tail[_above_footer(tail, 0, len(tail)) :].removesuffix("\n")
    lines = list(range(header[0].count("\n"))) if header else []
    lines += range(len(output) - footer.count("\n") - 1, len(output)) if footer else ()
    if len(text) < _HOSTS_LIMIT and (b" truncated" in text or b" omitted" in text):
        lines += [output.line_at(notice.start()) for notice in islice(_TRUNCATION.finditer(text), _MOST_NOTICES)]
    for opening, closing in REMINDERS.items() if b"</" in text else ():
        end = 0
        while (start := text.find(opening.encode(), end)) >= 0 <= (end := text.find(closing.encode(), start)):
            lines += range(output.line_at(start), output.line_at(end) + 1)
    return lines


def _within_reminders(text: str) -> tuple[int, int]:
    start, end = 0, len(text)
    for opening, closing in REMINDERS.items():
        while text.startswith(opening, start) and (close := text.find(closing, start, end)) >= 0:
            start = close + len(closing)
            while text.startswith("\n", start, end):
                start += 1
        while (
            text[max(start, end - 100) : end].rstrip().endswith(closing)
            and (at := text.rfind(opening, start, end)) >= 0
        ):
            end = at
    return start, end


def _above_footer(text: str, start: int, end: int) -> int:
    """Where the output ends and the host's closing lines begin."""
    for _ in range(_MOST_LINES):
        stop = end - text.endswith("\n", start, end)
        line = text.rfind("\n", max(start, stop - _REACH), stop) + 1
        if not line or not _FOOTER.fullmatch(text, line, stop):
            return end - len("</output>") * text.endswith("</output>", start, end)
        end = line
    return end


def _opens_json(text: str, at: int) -> bool:
    """A log's lines may start with a bracket too."""
    return bool(re.match(r'\[?\s*(?:[{\["]|-?\d[\d.]*\s*,)', text[at : at + 100]))


def _unwrapped(text: str) -> Parts | None:
    """Codex and mini-swe-agent send an output as a JSON string, in which no line could be recognised or pointed at."""
    if not (opening := _WRAPPER.match(text)):
        return None
    try:
        inner, end = json.JSONDecoder().raw_decode(text, opening.end() - 1)
    except ValueError:
        return None
    spell = next((spell for spell in _SPELLINGS if spell(inner) == text[opening.end() : end - 1]), None)
    if spell is None or not (opening[1] or _METADATA.match(text, end)):
        return None
    return Parts(opening[0], inner.encode(errors="surrogatepass"), text[end - 1 :], spell)
