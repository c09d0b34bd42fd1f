"""What a line says by itself: the classes of its words (words.txt), how it opens, and its punctuation."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.engine.arrays import Indexes, Keys, Mask, byte_table, mask_of, words_at

_DIGITS = b"0123456789"
_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_UPPER = _LOWER.upper()
# Neighbouring bytes that say something about a line, each as the bytes that may come first and second.
_PAIRS = (
    (b":", _DIGITS),
    (b".", _LOWER),
    (b":", b" "),
    (b":", b":"),
    (b":", b"\n"),
    (b".", b"\n"),
    (b")", b"\n"),
    (_DIGITS, b"\n"),
    (_DIGITS, b")"),
    (_DIGITS, b"%"),
    (_DIGITS, b"."),
    (_DIGITS, b"sm"),
    (b"^~", b"^~\n "),
    (b"=", b"="),
    (b"-", b"-"),
    (b"_", b"_"),
    (b"*!", b"*! "),
    (b".", b"."),
    (b"/", b"/"),
    (b"/\\", _LOWER),
    (b"{[(,;", b"\n"),
    (_LOWER, b"("),
    (b" ", b"'`"),
    (b" ", b'"'),
    (b" ", b"|"),
    (b" ", b"-"),
    (_LOWER + _UPPER, b"="),
    (_LOWER, _UPPER),
    (_UPPER, _UPPER),
    (b"\x9c", b"\x93\x94"),  # the end of a tick
    (b" ", b"<"),
    (b"-=", b">"),
)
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
_SHOUTED = len(CLASSES)  # the bit for such a word in capitals
_RAISED = _SHOUTED + 1  # the bit for the name of an exception
_FIRST_WORD = _RAISED + 1  # the first of the bits for a line's first word
_CASELESS = np.uint64(0x2020202020202020)
_MIX = np.uint64(0x9E377A4B21FE409D)
_IN_WORD = byte_table(_LOWER + _UPPER + _DIGITS + b"_/-")

NAMES = [
    *CLASSES,
    "shouted",
    "raised",
    *(f"first {name}" for name in list(CLASSES)[:_LEADING]),
    *_OPENINGS,
]


def traits(text: bytes, edges: Indexes) -> Mask:
    """A row for each trait, the first as in NAMES. `text` is an LF, then the lines between `edges`, then 8 bytes."""
    starts = edges[:-1]
    heads = words_at(text, starts, 8)
    openings = heads & _OPENING_MASKS == _OPENING_KEYS
    pairs = np.ndarray(len(text) - 1, "<u2", text, strides=(1,))
    pair_bits = np.bitwise_or.reduceat(_PAIR_BITS.take(pairs), starts)
    rows = [
        _bits(_word_classes(text, edges), _FIRST_WORD + _LEADING),
        _bits(np.bitwise_or.reduce(openings * _OPENING_BITS), len(_OPENINGS)),
        _bits(pair_bits, len(_PAIRS)),
        _FIRST_BYTE_ROWS.take(heads.astype(np.uint8), axis=1),
    ]
    return np.concatenate(rows)


def _word_classes(text: bytes, edges: Indexes) -> Keys:
    """For each line, a bit for each class of its words. A path or a name such as test_error is one word."""
    inside = mask_of(text, _IN_WORD)
    bounds = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts = bounds[::2]
    classes = np.append(_classes(text, starts, bounds[1::2]), np.uint64(0))  # for lines after the last word
    word_edges = starts.searchsorted(edges)
    firsts = word_edges[:-1]
    leading = classes[firsts] % (1 << _LEADING)
    found: Keys = np.bitwise_or.reduceat(classes, firsts) | leading << _FIRST_WORD
    found[firsts == word_edges[1:]] = 0  # lines with no word
    return found


def _classes(text: bytes, starts: Indexes, ends: Indexes) -> Keys:
    """For each word, a bit for each of its classes."""
    lengths = ends - starts
    words = words_at(text, starts, lengths)
    keys = words | _CASELESS
    entries = _ENTRIES.take(_slots(keys))
    classes: Keys = _WORD_BITS.take(entries) * (_WORDS.take(entries) == keys)
    alarming = np.flatnonzero(classes & _ALARMING > 0)
    is_shouted = words[alarming] & 0x2000 == 0  # by its second letter
    classes[alarming[is_shouted]] |= 1 << _SHOUTED
    long = np.flatnonzero(lengths > 6)
    ending = words_at(text, ends[long] - 5, 5)
    is_capitalised = words[long] & 0x20 == 0
    is_raised = ending == _number(b"Error")
    is_raised |= is_capitalised & (ending == _number(b"ption"))
    classes[long[is_raised]] |= 1 << _RAISED
    return classes


def _bits(masks: NDArray[Any], count: int) -> Mask:
    """A row for each of the lowest `count` bits."""
    bits = np.unpackbits(masks.view(np.uint8), bitorder="little")
    return bits.reshape(len(masks), -1)[:, :count].T.view(np.bool_)


def _number(word: bytes) -> int:
    return int.from_bytes(word[:8], "little")


def _slots(keys: Keys) -> Indexes:
    return (keys * _MIX >> 48).view(np.intp)


def _word_tables() -> tuple[Keys, Keys, NDArray[np.uint16]]:
    """The known words, the class of each, and the word in each slot. No two may share one, which a test checks."""
    known = {}
    for bit, members in enumerate(CLASSES.values()):
        for word in members:
            known[_number(word) | int(_CASELESS)] = 1 << bit
    words = np.fromiter(known, np.uint64)
    entries = np.zeros(1 << 16, np.uint16)
    entries[_slots(words)] = np.arange(len(words))
    return words, np.fromiter(known.values(), np.uint64), entries


def _pair_table() -> NDArray[np.uint32]:
    """For each two bytes, a bit for each of _PAIRS that they are."""
    firsts, seconds = np.zeros((2, 256), np.uint32)
    for bit, (first, second) in enumerate(_PAIRS):
        firsts[list(first)] |= 1 << bit
        seconds[list(second)] |= 1 << bit
    return np.ravel(seconds[:, None] & firsts)


def _opening_table() -> Keys:
    """Three columns with a row for each opening: its bytes as a number, a mask for them, and its group's bit."""
    rows = []
    for bit, group in enumerate(_OPENINGS.values()):
        for opening in map(str.encode, group):
            rows.append([_number(opening), _number(b"\xff" * len(opening)), 1 << bit])
    return np.array(rows, np.uint64).T[..., None]


_WORDS, _WORD_BITS, _ENTRIES = _word_tables()
_PAIR_BITS = _pair_table()
_FIRST_BYTE_ROWS = np.array([np.bincount(list(members), minlength=256) > 0 for members in _FIRST_BYTES])
_OPENING_KEYS, _OPENING_MASKS, _OPENING_BITS = _opening_table()
