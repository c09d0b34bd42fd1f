"""From the request alone, each repeat marker resolves to exactly the text that it replaced."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import Reducer
from tests.gateway.talk import Turn, bash, numbered, outputs, read, request, source

LINES = [*source(30).splitlines(True), *["open\tstandard delivery\twarehouse north\n"] * 20]
STYLES = "{:6}\t", "{}→", "{}\t"
CUT = re.compile(r"\[cut (\d+)(?:-(\d+))?(?:: (.*))?\]\n")
REPEAT = re.compile(
    r"(?:(\d+)(?:-(\d+))?: )?same as lines? (\d+)(?:-(\d+))?(?: of (\w+) in the call|,) (?:(\d+) results? up|above)"
    r"(?:, [\w.]+)??(, without their numbers)?(?:, numbered from (\d+))?"
)
NUMBER = re.compile(r"( *\d+)([\t→])")


def shown(text):
    """The whole lines by their original numbers, and each marker's range and words."""
    lines, markers, number = {}, [], 1
    for line in text.splitlines(True):
        if cut := CUT.fullmatch(line):
            assert int(cut[1]) == number
            number = int(cut[2] or cut[1])
            markers.append((int(cut[1]), number, cut[3] or ""))
        elif "…" not in line and not line.startswith("[kept "):
            lines[number] = line
        number += 1
    return lines, markers


def resolved(body, index):
    """What the repeat markers of one result stand for, by line number."""
    results, calls = outputs(body), [message["content"][-1]["input"] for message in body["messages"][1::2]]
    own, markers = shown(results[index])
    for start, stop, part in [(a, b, part) for a, b, note in markers for part in note.split("; ") if "same as" in part]:
        a, b, first, last, argument, back, bare, number = REPEAT.fullmatch(part).groups()
        start, stop, target = int(a or start), int(b or a or stop), index - int(back or 0)
        assert target >= 0
        there = shown(calls[target][argument] if argument else results[target])[0]
        lines = [there[at] for at in range(int(first), int(last or first) + 1)]
        if bare or (number and all(map(NUMBER.match, lines))):
            lines = [line[NUMBER.match(line).end() :] for line in lines]
        if number:
            above, after = NUMBER.match(own[start - 1]).groups()
            width = len(above) * above.startswith(" ")
            lines = [f"{at:{width}}{after}{line}" for at, line in enumerate(lines, int(number))]
        yield from zip(range(start, stop + 1), lines, strict=True)


@st.composite
def turns(draw):
    pieces = draw(st.lists(st.tuples(st.integers(0, 130), st.integers(1, 80)), min_size=1, max_size=3))
    text = "".join(line for start, count in pieces for line in LINES[start : start + count])
    with_numbers = numbered(text, draw(st.sampled_from(STYLES)), draw(st.sampled_from([1, 95, 7340])))
    choices = [read("cart.py", text), read("cart.py", with_numbers), read("shop.py", with_numbers)]
    choices += bash("./report", text), bash("psql", with_numbers), read("cart.py", text.replace("\n", "\r\n"))
    return draw(st.sampled_from([*choices, Turn("Write", {"file_path": "cart.py", "content": text}, "Done")]))


@settings(max_examples=60)
@given(
    st.lists(turns(), min_size=2, max_size=14),
    st.sampled_from([{}, {"budget": 300}, {"history": "prune"}, {"history": "prune", "context_limit": 1500}]),
    st.integers(1, 3),
)
def test_markers_resolve_exactly_and_earlier_results_never_change(talk, options, dropped):
    talk = [turn._replace(id=str(number)) for number, turn in enumerate(talk)]
    reducer, earlier = Reducer(store=False), []
    for part in [*(talk[:count] for count in range(1, len(talk) + 1)), talk[dropped:]]:
        body = reducer.reduce_request(request(part, model="claude-sonnet-4-6"), **options)
        for index, turn in enumerate(part):
            original = turn.output.splitlines(True)
            assert all(original[number - 1] == line for number, line in resolved(body, index))
        if "history" not in options and len(part) > len(earlier):
            assert outputs(body)[:-1] == earlier
            earlier = outputs(body)


def test_the_resolver_finds_markers():
    text = source(30)
    body = Reducer().reduce_request(request([read("a.py", text), read("a.py", numbered(text, first=95))]))
    assert "".join(line for _, line in resolved(body, 1)) == numbered(text, first=95).partition("\n")[2]
