"""Where a line may be cut: never inside a character, a word or a number."""

import re
from unicodedata import category

LONGEST_WORD = 64
_REACH = 4 * (LONGEST_WORD + 2)  # bytes enough to see one character past the longest word
_ASCII_WORD = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"  # `string` is slow to import
_JOINER = "\u200d"
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces.
_SPACELESS = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3000", "\u9fff"),
    ("\uf900", "\ufaff"),
    ("\uff66", "\uff9f"),
)
_SPACELESS_FROM = "\U00020000"
# Matches at a point next to a number's sign, point, exponent or thousands comma, or a word's apostrophe.
_IN_NUMBER = re.compile(
    r"(?<=\d)\.\d | (?<=[-−.])\d | (?<=[-−])\.\d | (?<=\d[eE])[-+]\d | (?<=\d[eE]\+)\d"
    r"| (?<=\d),\d{3}(?!\d) | (?<=\d,)\d{3}(?!\d)",
    re.VERBOSE,
)
_IN_CONTRACTION = re.compile(r"(?<=n)['’]t\b|(?<=n['’])t\b")
_IN_CHARACTER = re.compile(
    rb"(?:(?<=[\xc2-\xf4])|(?<=[\xe0-\xf4][\x80-\xbf])|(?<=[\xf0-\xf4][\x80-\xbf]{2}))[\x80-\xbf]"
)


def cut_fault(text: bytes, start: int, end: int) -> str | None:
    """Why text[start:end] may not be cut, or None if it may. With start == end, judge that one edge."""
    for edge in sorted({start, end}):
        if 0 < edge < len(text) and text[edge - 1] not in b" \r\n" and text[edge] not in b" \r\n":
            if _IN_CHARACTER.match(text, edge):
                return "the cut falls inside a character"
            if inside := _joins(text, edge, edge):
                return f"the cut falls inside a {inside}"
    if 0 < start < end < len(text):
        before = text[max(0, start - 3) : start]
        if _IN_CHARACTER.match(before + text[end : end + 1], len(before)):
            return "the cut makes a new character"
        made = _joins(text, start, end)
        if made and not (_joins_run(text, start) or _joins_run(text, end)):
            return f"the cut makes a new {made} of two pieces"
    return None


def _joins(text: bytes, start: int, end: int) -> str | None:
    """What the text before `start` and the text from `end` would be parts of, if they stood side by side."""
    before = _before(text, start)
    after = _after(text, end)
    first = after[0]
    if _is_mark(first) or _JOINER in (before[-1], first) or "\U0001f3fb" <= first <= "\U0001f3ff":
        return "character"
    if _is_word(before[-1]) and _is_word(first):
        if _joins_run(text, start) and start == end:
            return None
        return "number" if before[-1].isdigit() and first.isdigit() else "word"
    if _IN_NUMBER.match(before + after, len(before)):
        return "number"
    return "word" if _IN_CONTRACTION.match(before + after, len(before)) else None


def _joins_run(text: bytes, edge: int) -> bool:
    """Whether the edge is inside a run of word characters too long to be a word."""
    before = _word_length(_before(text, edge)[::-1])
    after = _word_length(_after(text, edge))
    return before > 0 and after > 0 and before + after > LONGEST_WORD


def _before(text: bytes, edge: int) -> str:
    return text[max(0, edge - _REACH) : edge].decode(errors="replace")


def _after(text: bytes, edge: int) -> str:
    return text[edge : edge + _REACH].decode(errors="replace")


def _word_length(characters: str) -> int:
    length = len(characters) - len(characters.lstrip(_ASCII_WORD))
    while length < min(len(characters), LONGEST_WORD) and _is_word(characters[length]):
        length += 1
    return length


def _is_word(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    if character.isdigit():
        return True
    spaceless = character >= _SPACELESS_FROM or any(low <= character <= high for low, high in _SPACELESS)
    # A byte that is not UTF-8 is most often a letter in another encoding.
    return not spaceless and (character.isalnum() or _is_mark(character) or character == "\ufffd")


def _is_mark(character: str) -> bool:
    return category(character).startswith("M")
