"""How markers are spelled, and how they are told from the text around them."""

import re

SIGN = "↑".encode()  # of a fold. The proof has it too, but is slow to import
ELLIPSIS = "…".encode()
AS_ABOVE = f"{SIGN.decode()} is as above"
BY_MODEL = "chosen by a model"

# Each pattern is bounded or possessive, so that scans stay linear. In JSON within a string, quotes are escaped.
_CLOSING = rb"\[kept (\d{1,9})/\d+ (lines|bytes)(?:; [^\n\]]{0,600}+)?\]"
_LINE = rb'(?m)^"?(?:\[cut \d+(?:-\d+)?(?:: [^\n]*)?\]|' + _CLOSING + rb')"?\r?(?:\n|\Z)'
_NOTE = rb'(?:: [^\[\]"\n]*+)?\]'
_IN_LINE = rb"\[cut \d+ bytes" + _NOTE
_VALUES = (
    rb"'\[cut \d+ items?%b'" % _NOTE,
    rb"'\[cut \d+ members?%b':'%b'" % (_NOTE, ELLIPSIS),
    rb"'%b':'\d+ cut'" % ELLIPSIS,
    rb"""'%b':'in all \d+: [^"\\]*+'""" % SIGN,
)
_VALUE = b"(?:%b)" % b"|".join(_VALUES).replace(b"'", rb'\\{0,7}+"')
_IN_JSON = rb",%b|%b,?|\[cut \d+ lines?\](?:\\{1,8}+n)?" % (_VALUE, _VALUE)


def cut_lines(lines: range, note: str) -> str:
    numbers = f"{lines.start + 1}-{lines.stop}" if len(lines) > 1 else lines.stop
    return f"[cut {numbers}: {note}]" if note else f"[cut {numbers}]"


def cut_count(count: int, unit: str, note: str = "") -> str:
    """The note loses the characters that would end the marker, or a JSON string around it."""
    note = " ".join(re.sub(r'[\[\]"\\\x00-\x1f\ud800-\udfff]', " ", note).split())
    counted = f"{count} {unit}" if count == 1 else f"{count} {unit}s"
    return f"[cut {counted}: {note}]" if note else f"[cut {counted}]"


def closing(
    kept: int, total: int, unit: str, handle: str | None, route: str, is_folded: bool = False, by_model: bool = False
) -> str:
    """The marker that says how much was kept and how to get the rest."""
    remarks = f"; {BY_MODEL}" if by_model else ""
    if is_folded:
        remarks += f"; {AS_ABOVE}"
    return f"[kept {kept}/{total} {unit}{remarks}{_way('rest', handle, route)}]"


def cut_items(counts: list[str], handle: str | None, route: str) -> str:
    """For JSON whose schema allows no marker within its arrays."""
    return f"[kept {', '.join(counts)}{_way('rest', handle, route)}]"


def unproved(handle: str | None, route: str) -> str:
    return f"[unproved: a filter rewrote this output{_way('original', handle, route)}]"


def _way(what: str, handle: str | None, route: str) -> str:
    if handle is None:
        return ""
    return f"; {what}: {route.replace('{handle}', handle)}" if route else f"; stored as {handle}"


def unmarked(reduced: bytes) -> bytes:
    """Without the markers, except for each `…` and `↑` in a line, which may just as well be the output's own."""
    reduced = re.sub(_LINE, b"", re.sub(_IN_LINE, b"", reduced))
    if b'"' in reduced:
        reduced = re.sub(_IN_JSON, b"", re.sub(_CLOSING, b"", reduced))
    return reduced


def is_reduced(data: bytes) -> bool:
    """Whether this is one of our results. A log that merely quotes one is larger than its closing marker says."""
    at = data.rfind(b"[kept ") if data[:1] in (b"{", b"[", b'"') else data.rfind(b"[kept ", -1000)
    match = at >= 0 and re.compile(_CLOSING).match(data, at)
    if not match:
        return False
    text = unmarked(data)
    size = text.count(b"\n") if match[2] == b"lines" else len(text.replace(ELLIPSIS, b"").rstrip())
    return size <= int(match[1])
