"""Outputs made from a seed and some awkward words, and the promises that each result must keep.

The Hypothesis suite and the fuzzer share these.
"""

import json

from extractor import pipeline
from extractor.agents.calls import parse, parse_command
from extractor.core.data import data_of
from extractor.core.limits import CEILING
from extractor.core.options import Context, Options
from extractor.core.output import Output
from extractor.core.structure import document
from extractor.core.tokens import estimate
from extractor.filters.prompt import for_output
from extractor.markers.accept import accept_data
from extractor.markers.audit import audit
from tests.properties.strategies import KINDS

HANDLE = "x123456789123456789"
KEYS = ["id", "name", "status", "error", "url", "style", "stdout", "note", "a", "b", "total", "é", 'q"', "a, b"]
CALLS = [
    *map(parse_command, ["", "./survey", "cat rows.txt", "grep -rn plant src", "ls -R", "git blame a.py"]),
    parse("mcp__shop__list_orders", {}),
]
LINES = [
    "tests/test_rows.py::test_{n} PASSED [ 10%]",
    "FAILED tests/test_rows.py::test_{n} - {w}",
    '  File "/usr/lib/python3.12/site-packages/oak.py", line {n}, in {w}',
    "    at plant (/app/node_modules/oak/index.js:{n}:5)",
    "Downloading oak-{n}.whl",
    "src/orchard/rows/{w}.py:{n}:5: warning: this name is not defined anywhere near here",
    "2026-01-02T10:00:00Z INFO worker {n} {w}",
    "____ test_{w} ____",
    "    ^^^^",
    "{w}",
    "",
    "a | b | {n} | {w}",
    "=== 3 failed, {n} passed in 1.2s ===",
]


class Raw(str):
    """JSON that `dumped` leaves as it is."""


class Members(list):
    """The pairs of an object, in which a key may come twice."""


def dumped(value, comma=", ", ascii=False):
    if isinstance(value, Members):
        pairs = (f"{dumped(key, comma, ascii)}: {dumped(member, comma, ascii)}" for key, member in value)
        return "{" + comma.join(pairs) + "}"
    if isinstance(value, list):
        return "[" + comma.join(dumped(item, comma, ascii) for item in value) + "]"
    return value if isinstance(value, Raw) else json.dumps(value, ensure_ascii=ascii)


def plain(value):
    if isinstance(value, Members):
        return {key: plain(member) for key, member in value}
    return [plain(item) for item in value] if isinstance(value, list) else value


def log(random, words, count):
    forms = random.choices(LINES, k=random.randint(1, 5))
    lines = []
    while len(lines) < count:
        form = random.choice(forms)
        for _ in range(random.choice([1, 1, 8, 30])):
            word = random.choice(words) * random.choice([1] * 40 + [300])
            lines.append(form.format(n=len(lines), w=word))
    return "\n".join(lines[:count])


def maker(random, words, depth):
    """A function from a record's number to the value at one place in it."""
    sort = random.randrange(14 if depth else 9)
    if sort == 0:
        constant = maker(random, words, depth)(0)
        return lambda n: constant
    if sort == 1:
        usual, rare = maker(random, words, depth), maker(random, words, 0)
        return lambda n: rare(n) if random.random() < 0.05 else usual(n)
    if sort == 2:
        text = random.choice([log(random, words, 30), "QUJD" * 500, "It goes on and on. " * 50])
        return lambda n: text if n % 9 == 0 else ""
    if sort < 9:
        return [
            lambda n: n * 37 % 101 - 5,
            lambda n: random.choice(words),
            lambda n: f"https://shop.test/orders/{n}",
            lambda n: f"the order with number {n}",
            lambda n: random.choice([None] * 9 + [True, 1.5, [], "", "failed"]),
            lambda n: "the same in every one of the records",
        ][sort - 3]
    inner = record_maker(random, words, depth - 1)
    if sort == 9:
        return lambda n: [inner(n + step) for step in range(n % 3)]
    if sort == 10:
        comma, ascii = random.choice([",", ",\n\t"]), random.random() < 0.5
        return lambda n: dumped(inner(n), comma, ascii)
    return inner


def record_maker(random, words, depth):
    keys = random.choices([*KEYS, *words[-2:]], k=random.randint(1, 8))
    makers = [(key, maker(random, words, depth)) for key in keys]
    gaps = random.choice([0, 0, 0.05])
    return lambda n: Members((key, make(n)) for key, make in makers if random.random() >= gaps)


def data(random, words):
    """Records as a document, in a string, as JSON Lines, under a banner or as Python prints them."""
    record = record_maker(random, words, 2)
    records = [record(n) for n in range(random.choice([2, 5, 14, 30, 60]))]
    value = random.choice([records, records, Members((f"k{n}", one) for n, one in enumerate(records))])
    value = random.choice([value, Members([("status", "ok"), ("items", value), ("stdout", log(random, words, 40))])])
    text = dumped(value, random.choice([", ", ",\n  "]), random.random() < 0.3)
    form = random.randrange(7)
    if form == 0:
        return json.dumps({"content": [{"type": "text", "text": text}]})
    if form == 1:
        return json.dumps(text, ensure_ascii=False)
    if form == 2:
        return f"HTTP/1.1 200 OK\n{random.choice(words)}\n\n{text}\n{random.choice(['', 'curl: error 7'])}"
    if form == 3:
        return repr(plain(value))
    if form == 4:
        lines = [dumped(one) for one in records]
        for _ in range(random.choice([0, 0, 2])):
            lines.insert(random.randint(0, len(lines)), log(random, words, 1))
        return "\n".join(lines)
    return text


def of_a_kind(random, words):
    opening, record, closing = random.choice(list(KINDS.values()))
    count = random.choice([60, 150, 700])
    return opening + "".join(record.format(n=n, w=random.choice(words)) for n in range(count)) + closing


def run(random, words):
    return log(random, words, random.choice([3, 60, 400, 3500]))


def output(random, words, make):
    text = make(random, ["oak"] * random.choice([1, 40]) + words) + random.choice(["", "\n"])
    text = text.replace("\n", random.choice(["\n", "\n", "\n", "\r\n"]))
    return (random.choice(["", "", "", "\ufeff"]) + text).encode()[: random.choice([None] * 9 + [-37])]


def options(random, words):
    return Options(
        goal=random.choice(["", "", "", "oak17", "Which order has number 41?", *words[:1]]),
        call=random.choice(CALLS),
        budget=random.choice([None, None, None, 1, 30, 400, 1500]),
        keep=random.choice([()] * 9 + [("number 4\\b",)]),
        context=Context(random.choice(["", "Write to every customer about order 17"])),
    )


def check_result(original, options):
    """The result is proved, passes `extractor verify`, fits, and is left alone if it comes back."""
    result = pipeline.reduce(original, options, HANDLE)
    assert "the proof failed" not in (result.reason or ""), result.reason
    audit(original, result.text)
    assert pipeline.reduce(result.text, options, HANDLE).text == result.text, "reduced again"
    if not options.keep and b"\0" not in original:
        assert result.tokens_after <= CEILING * 1.1, f"over the ceiling: {result.reason}"
    if document(Output(original)):
        assert document(Output(result.text))


def check_sketch(original, options):
    job = pipeline.judge(original, options)
    if job.output.text.strip():
        assert estimate(for_output(job).encode()) <= 2200


def thinned(random, value):
    if isinstance(value, Members):
        return Members((key, thinned(random, member)) for key, member in value if random.random() < 0.7)
    if isinstance(value, list):
        return [thinned(random, item) for item in value if random.random() < 0.7]
    return value


def check_data_filter(random, original, options):
    """Any choice of the data's items and members is accepted and proved."""
    job = pipeline.judge(original, options)
    found = data_of(job.output)
    if not found:
        return
    value = json.loads(found.text.decode(errors="replace"), object_pairs_hook=Members)
    spans = accept_data(job.output, dumped(thinned(random, value)).encode())
    proposal = pipeline.propose(job, lambda job: pipeline.Proposal(spans, is_for_reader=True))
    result = pipeline.prove(job, proposal, HANDLE)
    assert "the proof failed" not in (result.reason or ""), result.reason
    audit(original, result.text)
