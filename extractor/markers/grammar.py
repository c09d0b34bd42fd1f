"""How markers are spelled, and how they are told from the text around them."""

import re

ELLIPSIS = "…".encode()
_CLOSING = rb"\[kept (\d{1,9})/\d+ (lines|bytes)(?:; [^\n\]]{0,600}+)?\]"  # bounded, so that scans stay linear
_LINE = rb'(?m)^"?(?:\[cut \d+(?:-\d+)?(?:: [^\n]*)?\]|' + _CLOSING + rb')"?\r?(?:\n|\Z)'
AS_ABOVE = "as above"
_NOTE = rb'(?:: [^\[\]"\n]*+)?\]'
_ITEMS = rb'(?:"\[cut \d+ (?:items?%b"|members?%b":"%b")|"%b":"(?:as above|\d+ cut)")' % (
    _NOTE,
    _NOTE,
    ELLIPSIS,
    ELLIPSIS,
)
_IN_LINE = rb"\[cut \d+ bytes" + _NOTE
_IN_JSON = _ITEMS + rb",|," + _ITEMS + rb"|" + _ITEMS + rb"|\[cut \d+ lines?\](?:\\n)?"


def cut_lines(lines: range, note: str) -> str:
    numbers = f"{lines.start + 1}-{lines.stop}" if len(lines) > 1 else lines.stop
    return f"[cut {numbers}: {note}]" if note else f"[cut {numbers}]"


def cut_count(count: int, unit: str, note: str = "") -> str:
    """The note loses the characters that would end the marker, or a JSON string around it."""
    note = " ".join(re.sub(r'[\[\]"\\\x00-\x1f\ud800-\udfff]', " ", note).split())
    return f"[cut {count} {unit}{'s' * (count != 1)}{': ' * bool(note)}{note}]"


def cut_within(size: int, note: str) -> bytes:
    """A cut within a line says its size only if it has a note."""
    return ELLIPSIS + (cut_count(size, "byte", note).encode() if note else b"")


def closing(kept: int, total: int, unit: str, handle: str | None, route: str, is_folded: bool = False) -> str:
    return f"[kept {kept}/{total} {unit}{f'; … is {AS_ABOVE}' * is_folded}{_way('rest', handle, route)}]"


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
    """Without the markers, except for each `…`, which may just as well be the output's own."""
    quoted = reduced.rstrip().endswith(b']"')  # the closing marker of JSON Lines
    reduced = re.sub(_LINE, b"", re.sub(_IN_LINE, b"", reduced))
    if quoted or reduced.lstrip()[:1] in (b"{", b"[", b'"'):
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
