import json

from hypothesis import given
from hypothesis import strategies as st

from extractor.agents.apis.formats import replaced
from extractor.integrations.proxy.splice import spliced

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\,:]} é', max_size=4)
values = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text('k":', max_size=2), inner), max_leaves=12
)


def string_paths(value, path=()):
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from string_paths(value[step], (*path, step))


@given(values, st.sampled_from([None, 0, 2]), st.randoms())
def test_splicing_gives_the_text_of_the_changed_value(value, indent, chance):
    text = json.dumps({"body": value}, indent=indent)
    old = json.loads(text)
    new = replaced(old, {path: "new…\ud800" for path in string_paths(old) if chance.random() < 0.5})
    assert spliced(text, old, new) == json.dumps(new, indent=indent)


def test_a_value_hidden_by_a_duplicate_key_is_left_alone():
    text = '{"a": {"x": 1}, "a": ["other", [], 3], "a": "s", "a": ["old"]}'
    old = json.loads(text)
    assert spliced(text, old, replaced(old, {("a", 0): "new"})) == text.replace("old", "new")


@given(values, values)
def test_a_value_may_change_its_shape_or_gain_members(first, second):
    text = json.dumps({"a": first, "n": 1}).replace('"n": 1', '"n": 1.10')
    old = json.loads(text)
    new = replaced(old, {("a",): [second], ("b",): second})
    assert json.loads(spliced(text, old, new)) == new and '"n": 1.10' in spliced(text, old, new)
