"""What a line says by itself: the classes of its words (words.txt), how it opens, and its punctuation."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import Indexes, Mask, words_at

_DIGITS, _LOWER = b"0123456789", b"abcdefghijklmnopqrstuvwxyz"
_UPPER = _LOWER.upper()
# Neighbouring bytes that say something about a line, each as the bytes that may come first and second.
_PAIRS = (
    (b":", _DIGITS), (b".", _LOWER), (b":", b" "), (b":", b":"), (b":", b"\n"), (b".", b"\n"), (b")", b"\n"),
    (_DIGITS, b"\n"), (_DIGITS, b")"), (_DIGITS, b"%"), (_DIGITS, b"."), (_DIGITS, b"sm"), (b"^~", b"^~\n "),
    (b"=", b"="), (b"-", b"-"), (b"_", b"_"), (b"*!", b"*! "), (b".", b"."), (b"/", b"/"), (b"/\\", _LOWER),
    (b"{[(,;", b"\n"), (_LOWER, b"("), (b" ", b"'`"), (b" ", b'"'), (b" ", b"|"), (b" ", b"-"),
    (_LOWER + _UPPER, b"="), (_LOWER, _UPPER), (_UPPER, _UPPER), (b"\x9c", b"\x93\x94"), (b" ", b"<"),
    (b"-=", b">"),
)  # fmt: skip
_FIRST_BYTES = (b"[", b"+-", b">", b"#", b"=_*", b"/.", _DIGITS, _UPPER, _LOWER, bytes(range(128, 256)))
_OPENINGS = {
    "flagged": ("not ok", "●", "✕", "✖", "✗", "✘", "×", "❌"),
    "quoted": ("E  ", "E\n", "npm ERR!", "npm erro"),  # every line of the message opens so
    "ticked": ("✓", "✔", "√"),
    "at": ("at ",),
    "file": ('File "',),
    "traceback": ("Tracebac",),
    "pointer": (">  ",),
    "command": ("$ ", "##[group", "> Task", "Step ", "[INFO] -"),
    "blank": ("\n",),
}
with open(os.path.join(os.path.dirname(__file__), "words.txt"), "rb") as _file:
    CLASSES = {name.decode().removesuffix(":"): words for name, *words in map(bytes.split, _file)}
_LEADING = 14  # so many word classes, from the top, also count apart as a line's first word
_ALARMING = 0b1111  # the classes that are alarming in capitals
_CASELESS = 0x2020202020202020
_MIX = np.uint64(0x9E377A4B21FE409D)
_IN_WORD = bytes(byte in _LOWER + _UPPER + _DIGITS + b"_/-" for byte in range(256))

NAMES = [*CLASSES, "shouted", "raised", *(f"first {name}" for name in list(CLASSES)[:_LEADING]), *_OPENINGS]
NAMES += "line number", "extension"  # the first two pairs
BAR = NAMES.index("line number") + _PAIRS.index((b" ", b"|"))


def traits(text: bytes, edges: Indexes) -> Mask:
    """A row for each trait, the first as in NAMES. `text` is an LF, then the lines between `edges`, then 8 bytes."""
    view = np.frombuffer(text, np.uint8)
    starts = edges[:-1]
    openings = words_at(text, starts, 8) & _OPENING_MASKS == _OPENING_KEYS
    pairs = _PAIR_BITS.take(np.ndarray(len(text) - 1, "<u2", text, strides=(1,)))
    rows = [
        _bits(_word_classes(text, edges), len(CLASSES) + 2 + _LEADING),
        *(openings[members].any(axis=0, keepdims=True) for members in _OPENING_ROWS),
        _bits(np.bitwise_or.reduceat(pairs, starts), len(_PAIRS)),
        _FIRST_BYTE_ROWS.take(view.take(starts), axis=1),
    ]
    return np.concatenate(rows)


def _word_classes(text: bytes, edges: Indexes) -> NDArray[np.uint64]:
    """Paths and names such as test_error are one word each, so that their parts raise no alarm."""
    inside = np.frombuffer(text.translate(_IN_WORD), np.bool_)
    bounds = (inside[1:] != inside[:-1]).nonzero()[0] + 1
    starts, ends = bounds[::2], bounds[1::2]
    words = words_at(text, starts, ends - starts)
    keys = words | np.uint64(_CASELESS)
    entries = _ENTRIES.take(_slots(keys))
    classes = np.zeros(len(words) + 1, np.uint64)
    classes[:-1] = _WORD_BITS.take(entries) * (_WORDS.take(entries) == keys)
    alarming = (classes & _ALARMING > 0).nonzero()[0]
    classes[alarming[words[alarming] & 0x2000 == 0]] |= 1 << len(CLASSES)
    long = (ends - starts > 6).nonzero()[0]
    ending = words_at(text, ends[long] - 5, 5)
    raised = (ending == _number(b"Error")) | (ending == _number(b"ption")) & (words[long] & 32 == 0)
    classes[long[raised]] |= 2 << len(CLASSES)
    first = starts.searchsorted(edges)
    leading = (classes[first[:-1]] & (1 << _LEADING) - 1) << len(CLASSES) + 2
    found: NDArray[np.uint64] = (np.bitwise_or.reduceat(classes, first[:-1]) | leading) * (first[1:] > first[:-1])
    return found


def _bits(masks: NDArray[Any], count: int) -> Mask:
    bits = np.unpackbits(masks.view(np.uint8), bitorder="little").reshape(len(masks), -1)
    return bits[:, :count].T.view(np.bool_)


def _number(word: bytes) -> int:
    return int.from_bytes(word[:8], "little")


def _slots(keys: NDArray[np.uint64]) -> Indexes:
    return (keys * _MIX >> np.uint64(48)).view(np.intp)


def _word_tables() -> tuple[NDArray[np.uint64], NDArray[np.uint64], NDArray[np.uint16]]:
    """Words count by their first 8 bytes. No two may share a slot, which a test checks."""
    known = {_number(word) | _CASELESS: 1 << bit for bit, words in enumerate(CLASSES.values()) for word in words}
    words, bits = np.array(list(known), np.uint64), np.array(list(known.values()), np.uint64)
    entries = np.zeros(1 << 16, np.uint16)
    entries[_slots(words)] = np.arange(len(words))
    return words, bits, entries


def _pair_table() -> NDArray[np.uint32]:
    sides = np.zeros((2, 256), np.uint32)
    for bit, pair in enumerate(_PAIRS):
        for side, members in zip(sides, pair, strict=True):
            side[list(members)] |= np.uint32(1 << bit)
    return np.asarray(sides[1][:, None] & sides[0], np.uint32).ravel()


_WORDS, _WORD_BITS, _ENTRIES = _word_tables()
_PAIR_BITS = _pair_table()
_FIRST_BYTE_ROWS = np.array([np.bincount(list(members), minlength=256) > 0 for members in _FIRST_BYTES])
_OPENING_BYTES = [opening.encode() for group in _OPENINGS.values() for opening in group]
_OPENING_KEYS = np.array([[_number(opening)] for opening in _OPENING_BYTES], np.uint64)
_OPENING_MASKS = np.array([[_number(b"\xff" * len(opening))] for opening in _OPENING_BYTES], np.uint64)
_OPENING_ROWS = [[_OPENING_BYTES.index(opening.encode()) for opening in group] for group in _OPENINGS.values()]
