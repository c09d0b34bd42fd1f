"""Enormous lines (minified code, base64): the start, the end, and windows on what the goal names or alarms."""

from collections.abc import Sequence

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span, WriterFailed
from extractor.core.tokens import estimate
from extractor.kinds.selection import Selection, windows, words_of
from extractor_verify import merged

_ENORMOUS, _BUNDLED, _FEW_LINES = 1500, 5000, 12
_DEFAULT_TOKENS, _AROUND = 350, 100
_ALARMS = (b"Error: ", b"ERROR", b"FATAL", b"FAILED", b"Exception: ", b"error: ", b"<failure", b"<error")


def dominates(output: Output) -> bool:
    return bool(_enormous(output))


def _enormous(output: Output) -> list[int]:
    """The line that is most of a short output, or the lines of a minified bundle."""
    if len(output) > _FEW_LINES and len(output.text) < len(output) * _BUNDLED / 2:
        return []
    sizes = output.starts[1:] - output.starts[:-1]
    bundled = (sizes >= _BUNDLED).nonzero()[0]
    if len(bundled) > max(1, len(output) / 2):
        return list(bundled.tolist())
    longest = int(sizes.max(initial=0))
    alone = longest >= (_ENORMOUS if len(output) > 1 else 1) and 2 * longest >= len(output.text)
    return [int(sizes.argmax())] if alone and len(output) <= _FEW_LINES else []


def write(output: Output, ask: Options, pinned: Sequence[int]) -> Proposal:
    lines = _enormous(output)
    budget, inner = ask.budget or _DEFAULT_TOKENS * (3 if ask.goal else 1), range(lines[0], lines[-1] + 1)
    others = Selection(output, budget / 2, (line for line in pinned if line not in inner))
    for line in [*range(inner.start), *range(inner.stop, len(output))][::-1]:
        others.add([line])
    room, marker = budget - (others.spent if len(output) > 1 else 0), others.marker * (len(lines) > 1)
    start, end = output.starts.item(inner.start), output.starts.item(inner.stop)
    wanted: list[Span] = []
    for at in _places(output.text, start, end, ask.goal):
        window = max(start, at - _AROUND), min(end, at + _AROUND)
        cost = estimate(output.text[slice(*window)]) + 2 + marker
        if cost > room - budget / 5:
            break
        wanted.append(window)
        room -= cost
    head = _fitting(output.text, start, end, room * 0.7)
    tail = _fitting(output.text, end, start, room * 0.3 - 2)
    spans = _by_line(output, [*wanted, (start, head), (tail, end)])
    if not any(output.text[low:high].strip(b"\n") for low, high in spans):
        raise WriterFailed("the line has no place where it may be cut")
    return Proposal(merged([*others.spans(), *spans]))


def _by_line(output: Output, wanted: list[Span]) -> list[Span]:
    """Windows on the wanted bytes. Each line that they touch keeps its end, so that no two are joined."""
    lines: dict[int, list[Span]] = {}
    for start, end in wanted:
        for line in range(output.line_at(start), output.line_at(end - 1) + 1):
            first, last = output.starts.item(line), output.starts.item(line + 1)
            lines.setdefault(line, [(last - 1, last)]).append((max(start, first), min(end, last)))
    return [span for pieces in lines.values() for span in windows(output.text, pieces)]


def _places(text: bytes, start: int, end: int, goal: str) -> list[int]:
    """The first match of each word before any second match, and rare words before common ones."""
    words = words_of(goal)
    lowered = text.lower() if words else b""
    found = [_first_matches(lowered, word.lower(), start, end) for word in words[:30]]
    found = sorted(found, key=len) + [_first_matches(text, word, start, end)[:2] for word in _ALARMS]
    return [at for _, _, at in sorted((n, i, at) for i, places in enumerate(found) for n, at in enumerate(places))]


def _first_matches(text: bytes, word: bytes, start: int, end: int) -> list[int]:
    places: list[int] = []
    while len(places) < 20 and (start := text.find(word, start, end)) >= 0:
        places.append(start)
        start += _AROUND
    return places


def _fitting(text: bytes, origin: int, limit: int, tokens: float) -> int:
    """How far from `origin` towards `limit` this many tokens reach, and at least one byte."""
    step = 1 if limit > origin else -1
    size = min(abs(limit - origin), int(max(tokens, 1) * 6))
    while size > 1 and (cost := estimate(text[slice(*sorted((origin, origin + step * size)))])) > tokens:
        size = max(1, min(size - 1, int(size * tokens / cost)))
    return origin + step * size
