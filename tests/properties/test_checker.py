import inspect
import types

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor_verify import Rejected, check, checker, find_spans, words
from tests.properties import reference
from tests.properties.strategies import plain_texts, spans_of
from tests.support import is_subsequence


def passes(check, original, spans):
    try:
        check(original, spans)
    except ValueError as error:
        assert type(error).__name__ == "Rejected"
        return False
    return True


@st.composite
def claims(draw):
    original = draw(reference.texts)
    forged = st.lists(st.tuples(st.integers(-1, len(original) + 1), st.integers(-1, len(original) + 1)), max_size=3)
    return original, draw(spans_of(original) | spans_of(original) | forged)


def agrees_with_reference(check, examples):
    @settings(max_examples=examples, phases=["generate"])
    @given(claims())
    def agrees(claim):
        original, spans = claim
        accepted = passes(check, original, spans)
        assert reference.honest(original, spans) or not accepted
        # The checker may be stricter than the reference only about where a kept colour code stands.
        assert accepted == reference.honest(original, spans) or b"\x1b" in original

    agrees()


def test_the_checker_agrees_with_a_naive_reference():
    agrees_with_reference(check, 2000)


BREAKS = [
    (checker, "if not _starts_line(original, start) and", "if False and"),
    (checker, "if not position <= start < end", "if not 0 <= start < end"),
    (checker, "start < end <= len(original):", "start < end:"),
    (checker, "if is_escape and offset >", "if False and offset >"),
    (checker, "if position < len(original):", "if False:"),
    (
        words,
        "if _IN_CHARACTER.match(text, edge):",
        "if text[edge] & 0xC0 == 0x80:\n                continue\n            if False:",
    ),
    (words, "if _is_word(before[-1]) and _is_word(first):", "if False:"),
    (words, "if _IN_NUMBER.match(", "if False and _IN_NUMBER.match("),
    (words, "if 0 < start < end < len(text):", "if False:"),
    (words, "LONGEST_WORD = 64", "LONGEST_WORD = 1"),
]


@pytest.mark.parametrize(("module", "right", "wrong"), BREAKS, ids=[right for _, right, _ in BREAKS])
def test_a_broken_checker_is_caught(module, right, wrong):
    assert inspect.getsource(module).count(right) == 1
    copies = {}
    for part in words, checker:
        copies[part] = types.ModuleType(part.__name__)
        source = inspect.getsource(part)
        exec(source.replace(right, wrong) if part is module else source, vars(copies[part]))
    copies[checker].cut_fault = copies[words].cut_fault
    with pytest.raises((AssertionError, IndexError, ExceptionGroup)):
        agrees_with_reference(copies[checker].check, 5000)


@given(plain_texts, st.data())
def test_a_forged_span_list_is_rejected(text, data):
    start, end = sorted(data.draw(st.tuples(st.integers(0, len(text)), st.integers(0, len(text)))))
    for forged in [(start, end), (start, end)], [(end, start)], [(start, len(text) + 1)], [(-1, end)]:
        assert not passes(check, text, forged)


@settings(max_examples=300)
@given(plain_texts, plain_texts, st.data())
def test_any_text_gives_a_subsequence_or_a_rejection(original, other, data):
    cut = b"".join(original[start:end] for start, end in data.draw(spans_of(original)))
    for kept in other, cut:
        try:
            spans = find_spans(original, kept)
            check(original, spans)
        except Rejected:
            continue
        found = b"".join(original[start:end] for start, end in spans)
        assert is_subsequence(found, original)
        assert found.replace("…".encode(), b"").rstrip(b"\n") == kept.replace("…".encode(), b"").rstrip(b"\n")


@settings(max_examples=300)
@given(plain_texts, st.data())
def test_any_choice_of_lines_and_of_spaced_words_is_found(original, data):
    lines = [line for line in original.split(b"\n")[:-1] if data.draw(st.booleans())]
    kept = b"".join(b" ".join(word for word in line.split(b" ") if data.draw(st.booleans())) + b"\n" for line in lines)
    check(original, find_spans(original, kept))
