"""From the request alone, each repeat marker resolves to exactly the text that it replaced."""

import json
import re
import tempfile

from hypothesis import example, given, settings
from hypothesis import strategies as st

from extractor import Reducer
from extractor.gateway import Policy
from tests.gateway.talk import Turn, bash, numbered, outputs, read, request, source

LINES = [*source(30).splitlines(True), *["open\tstandard delivery\twarehouse north\n"] * 20]
FINDINGS = [f"src/shop/orders/cart.py:{n}:5: error: Name `v{n}` is not defined  [name-defined]\n" for n in range(200)]
SETTINGS = [{}, {"budget": 300}, {"min_output": 50}, {"cache": True}, {"repeats": "all"}, {"exclude": ["psql"]}]
PRUNING = [{}, {}, {"history": "prune"}, {"history": "prune", "context_limit": 1500, "cache": True}]
STYLES = "{:6}\t", "{}→", "{}\t"
CUT = re.compile(r"\[cut (\d+)(?:-(\d+))?(?:: (.*))?\]\n")
REPEAT = re.compile(
    r"(?:(\d+)(?:-(\d+))?: )?same as lines? (\d+)(?:-(\d+))?(?: of (\w+) in the call|,) (?:(\d+) results? up|above)"
    r"(?:, [\w.]+)??(, without their numbers)?(?:, numbered from (\d+))?"
)
OWN = re.compile(r"same as (\d+)-(\d+)")  # lines of the same output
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
        if OWN.search(part):
            continue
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
    pieces = draw(st.lists(st.tuples(st.integers(0, 130), st.integers(1, 80)), min_size=1, max_size=5))
    text, findings = ("".join(line for at, count in pieces for line in of[at : at + count]) for of in (LINES, FINDINGS))
    with_numbers = numbered(text, draw(st.sampled_from(STYLES)), draw(st.sampled_from([1, 95, 7340])))
    choices = [read("cart.py", text), read("cart.py", with_numbers), read("shop.py", with_numbers)]
    choices += bash("./report", text), bash("psql", with_numbers), read("cart.py", text.replace("\n", "\r\n"))
    choices += [bash("mypy", findings)] * 2
    return draw(st.sampled_from([*choices, Turn("Write", {"file_path": "cart.py", "content": text}, "Done")]))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(turns(), st.sampled_from(SETTINGS), st.booleans()), min_size=2, max_size=14),
    st.sampled_from(PRUNING),
    st.integers(1, 3),
)
@example([(bash("mypy", "".join(FINDINGS[:count])), {}, False) for count in (200, 150)], {}, 1)
def test_markers_resolve_exactly_and_earlier_results_never_change(steps, pruning, dropped):
    """Each turn has its own settings, and may go to a new process. At the end the client drops the oldest turns."""
    talk = [turn._replace(id=str(number)) for number, (turn, _, _) in enumerate(steps)]
    parts = [*(talk[:count] for count in range(1, len(talk) + 1)), talk[dropped:]]
    with tempfile.TemporaryDirectory() as store:
        reducer, earlier = Reducer(store=store), []
        for part, (_, options, restarts) in zip(parts, [*steps, steps[0]], strict=True):
            reducer = Reducer(store=store) if restarts else reducer
            body = request(part, model="claude-sonnet-4-6")
            received = json.dumps(body)
            reduced = reducer.gateway.reduce(body, Policy(**options | pruning))
            assert json.dumps(body) == received and json.dumps(reduced.body).count("cache_control") <= 4
            for index, turn in enumerate(part):
                original = turn.output.splitlines(True)
                assert all(original[number - 1] == line for number, line in resolved(reduced.body, index))
            if len(part) > len(earlier) and not reduced.pruned:
                assert outputs(reduced.body)[:-1] == earlier
            earlier = outputs(reduced.body)


@settings(max_examples=40)
@given(st.lists(turns(), min_size=2, max_size=8))
def test_an_output_that_loses_only_repeats_can_be_rebuilt_whole(talk):
    talk = [turn._replace(id=str(number)) for number, turn in enumerate(talk)]
    body = Reducer(store=False).reduce_request(request(talk), min_output=100_000)
    for index, (turn, sent) in enumerate(zip(talk, outputs(body), strict=True)):
        lines = shown(sent)[0] | dict(resolved(body, index))
        assert "".join(lines[number] for number in sorted(lines)) == turn.output


def test_the_resolver_finds_markers():
    text = source(30)
    body = Reducer().reduce_request(request([read("a.py", text), read("a.py", numbered(text, first=95))]))
    assert "".join(line for _, line in resolved(body, 1)) == numbered(text, first=95).partition("\n")[2]
