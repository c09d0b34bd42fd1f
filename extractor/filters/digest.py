"""What a model sees of a large output: enough to learn its format, at a size that does not grow with it."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import WriterFailed
from extractor.filters.templates import kinds, other_spellings
from extractor.kinds import write

T = TypeVar("T")

ROOM = 32_000  # characters of output that are shown whole
_WIDTH = 400
_EXCERPT_TOKENS, _EXCERPT_ROOM = 900, 7000
_COMMON_KINDS = 30
_LONG_LINES = 1000  # the mean length at which lines say little, and stretches of bytes are shown instead


def digest(output: Output, ask: Options) -> str:
    count = len(output)
    if len(output.text) > count * _LONG_LINES:
        sections = _stretches(output.text)
    else:
        sections = {
            "First lines": _run(output, range(count), 1200),
            f"Lines from line {count // 3 + 1:,}": _run(output, range(count // 3, count), 900),
            f"Lines from line {count * 2 // 3 + 1:,}": _run(output, range(count * 2 // 3, count), 900),
            **_kinds(output),
            "Last lines": _run(output, range(count)[::-1], 1500)[::-1],
        }
    sections["What a simple ranking would keep; it can't compute, and may be wrong"] = _excerpt(output, ask)
    return "\n\n".join(f"### {title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)


def _kinds(output: Output) -> dict[str, list[str]]:
    found = kinds(output)
    common = [kind for kind in found[:_COMMON_KINDS] if kind.lines > 2]
    examples = max(1, _COMMON_KINDS // max(1, len(common)))
    counted = (
        (f"{kind.lines:>8}x " if number == 0 else " " * 10) + _line(output, index)
        for kind in common
        for number, index in enumerate(_spread(kind.examples, min(examples, 5)))
    )
    rare = found[len(common) :]
    # The rarest, and a spread of those in between.
    chosen = sorted({kind.examples[0] for kind in [*_spread(rare, 25), *rare[-15:]]})
    width = max(120, min(_WIDTH, 5000 // max(1, len(chosen))))
    shown = {*chosen, *(kind.examples[0] for kind in common)}
    others = (_line(output, index) for index in other_spellings(output, found, shown))
    return {
        "Common kinds of line: about how many, then examples (after a margin of 10 columns)": _fit(counted, 6000),
        f"Rare kinds of line ({len(chosen)} of {len(rare):,})": [_line(output, index, width) for index in chosen],
        "Lines with other units, levels or forms of number": _fit(others, 2500),
    }


def _stretches(text: bytes) -> dict[str, list[str]]:
    middles = [(len(text) * part // 6, 1500) for part in range(1, 6)]
    return {
        f"{size:,} bytes from byte {start:,}": [text[start : start + size].decode(errors="replace")]
        for start, size in [(0, 5000), *middles, (len(text) - 2500, 2500)]
    }


def _excerpt(output: Output, ask: Options) -> list[str]:
    try:
        spans = write(output, ask._replace(budget=_EXCERPT_TOKENS)).spans
    except WriterFailed:
        return []
    pieces, position = [], 0
    for start, end in spans:
        if start > position:
            pieces.append("[...]\n" if output.text[start - 1] == 10 else "…")
        pieces.append(output.text[start : min(end, start + _EXCERPT_ROOM)].decode(errors="replace"))
        position = end
    return "".join(pieces)[-_EXCERPT_ROOM:].rstrip("\n").split("\n")


def _line(output: Output, index: int, width: int = _WIDTH) -> str:
    start, end = output.starts.item(index), output.starts.item(index + 1)
    shown = output.text[start : min(end, start + width)].decode(errors="replace").removesuffix("\n")
    return shown + "…" * (end - start > width + 1)


def _run(output: Output, indexes: range, room: int) -> list[str]:
    return _fit((_line(output, index) for index in indexes), room)


def _fit(lines: Iterable[str], room: int) -> list[str]:
    fitting = []
    for line in lines:
        room -= max(20, len(line) + 1)
        if room < 0:
            break
        fitting.append(line)
    return fitting


def _spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items if len(items) <= count else [items[len(items) * part // count] for part in range(count)]
