"""JSON that stands in a string of a JSON document is proved by the rules for JSON."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor_verify import Rejected
from extractor_verify.structure import check_json, inner_json

ORDERS = '[{"id": 10, "paid": false, "sent": true, "note": "not ok, call"}, {"id": 20}, {"id": 30}]'


def wrapped(inner, levels=1):
    for _ in range(levels):
        inner = json.dumps({"text": inner})
    return inner.encode()


def escaped(text, levels=1):
    for _ in range(levels):
        text = json.dumps(text)[1:-1]
    return text.encode()


def without(original, cut):
    """The cuts that the proof finds when the first such text is removed, and what is left."""
    before, _, after = original.partition(cut)
    assert after
    spans = [(0, len(before)), (len(before + cut), len(original))]
    return check_json(original, spans), before + after


@pytest.mark.parametrize("levels", [1, 2, 3])
@pytest.mark.parametrize(
    ("cut", "size", "unit"),
    [
        (', {"id": 20}', 1, "item"),
        (', {"id": 20}, {"id": 30}', 2, "item"),
        ('"paid": false, "sent": true, ', 2, "member"),
    ],
)
def test_whole_items_and_members_are_counted(cut, size, unit, levels):
    original = wrapped(ORDERS, levels)
    (found,), kept = without(original, escaped(cut, levels))
    assert (found.size, found.unit, found.level) == (size, unit, levels)
    assert original[found.gap[1] : found.gap[2]] == escaped(cut, levels)
    assert kept == wrapped(ORDERS.replace(cut, ""), levels)


def test_white_space_between_values_needs_no_marker():
    found, kept = without(wrapped('{\n\t"a": 1}'), rb"\n\t")
    assert (found, kept) == ([], wrapped('{"a": 1}'))


def test_white_space_within_a_value_needs_one():
    (found,), _ = without(wrapped('{"a":"b  c"}').replace(b": ", b":"), b" ")
    assert (found.size, found.unit) == (1, "byte")


def test_white_space_needs_a_marker_in_a_string_that_only_looks_like_json():
    (found,), _ = without(wrapped('{\t"a": oops}'), rb"\t")
    assert (found.unit, found.level) == ("byte", 0)


@pytest.mark.parametrize("cut", ['false, "sent": ', '}, {"id": 20', ', "note": "not ok, call"}, {"id": 20', "["])
def test_a_cut_that_moves_a_value_or_breaks_the_json_is_only_a_cut_of_text(cut):
    """Its marker then stands where the text was, and does not claim that whole members or items went."""
    original = wrapped(ORDERS.replace("20}", '20, "paid": true}'))
    (found,), _ = without(original, escaped(cut))
    assert (found.unit, found.level) == ("byte", 0)


@pytest.mark.parametrize(
    ("original", "cut"),
    [
        (wrapped(ORDERS), b"0"),  # 10 becomes 1
        (wrapped('{"n": -5}'), b"-"),
        (wrapped('{"n": 1.5}'), b"."),
        (wrapped('{"unpaid": true}'), b"un"),
        (wrapped('{"state": "unpaid"}'), b"un"),
        (wrapped('{"state": "unpaid"}', levels=2), b"un"),
        (wrapped(r'["a\nb"]'), b"\\\\"),  # a line end becomes the letter n
        (wrapped('["é"]'), b"00"),
        (wrapped('["😀"]'), rb"\ude00"),
        (json.dumps(['{"a": 1}', '{"b": 2}']).encode(), b'1}", "{\\"b\\": '),  # the value of another string
        (json.dumps({'{"a": 1, "b": 2}': 3}).encode(), escaped('"a": 1, ')),  # a key
    ],
)
def test_a_dishonest_cut_is_rejected(original, cut):
    with pytest.raises(Rejected):
        without(original, cut)


@pytest.mark.parametrize("content", [b"{", b"[1] [2]", b"[1]\\", rb"[\"\ud83d\"]", b"[\xff]", b'[1]", "[2]'])
def test_broken_content_is_not_json(content):
    assert not inner_json(content)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=5) | st.integers() | st.lists(st.none()), min_size=2, max_size=6), st.data())
def test_the_count_is_the_number_of_items_that_went(values, data):
    count = data.draw(st.integers(1, len(values) - 1))
    original = wrapped(json.dumps(values))
    kept = wrapped(json.dumps(values[:-count]))
    closing = len(b']"}')
    (found,) = check_json(original, [(0, len(kept) - closing), (len(original) - closing, len(original))])
    assert (found.size, found.unit, found.level) == (count, "item", 1)
