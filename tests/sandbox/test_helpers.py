import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor_sandbox import Failed, run
from extractor_verify import cut_fault

LOG = b"""start
retry 1
retry 22
ERROR boom
  at a

  at b
BEGIN
x
END
BEGIN
y
"""


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("grep('^retry')", [1, 2]),
        ("grep('error', re.I)", [3]),
        ("grep(re.compile('error', re.I))", [3]),
        ("context('start|^y', 1, 1)", [0, 1, 10, 11]),
        ("context([3], before=0, after=1)", [3, 4]),
        ("between('BEGIN', 'END')", [7, 8, 9, 10, 11]),
        ("between('BEGIN', 'END', include_end=False)", [7, 8, 10, 11]),
        ("between('BEGIN', 'END', limit=1)", [7, 10]),
        ("block('ERROR')", [3, 4, 5, 6]),
        ("block('ERROR', limit=2)", [3, 4]),
        ("fold('retry|BEGIN')", [1, 7]),
        ("fold('retry', keep=2) + tail(1)", [1, 2, 11]),
        ("pick(grep('ERROR') + [0], width=7)", b"start\nERROR"),
    ],
)
def test_helper(expression, kept):
    assert run(f"OUTPUT = {expression}", LOG) == kept


def test_a_program_may_reuse_a_helpers_name():
    assert run("grep = clip = re = None\nLINES.clear()\nOUTPUT = pick(context('^y', 0, 0), 9)", LOG) == b"y"


@pytest.mark.parametrize(
    "pattern", ["^$", "7$", r"\Aline 9", r"9\Z", r"5(?!\s)", r"0\s+line", r"1\s*+$", r"\w{1,300}9"]
)
def test_grep_sees_one_line_at_a_time(pattern):
    lines = [f"line {number}" if number % 50 else "" for number in range(1, 200)]
    expected = [index for index, line in enumerate(lines) if re.search(pattern, line)]
    assert run(f"OUTPUT = grep({pattern!r})", "\n".join(lines).encode()) == expected


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*" ,.-/:'é한漢", "word", "1234", "e\u0301", "x" * 90]), max_size=80), st.integers(1, 120)
)
def test_clip_never_splits_a_word(pieces, width):
    line = "".join(pieces).encode()
    clipped = run(f"OUTPUT = clip(INPUT, {width})", line)
    assert line.startswith(clipped)
    assert cut_fault(line, len(clipped), len(line)) is None


ORDERS = [
    {"id": 1, "billing": {"email": "é@x.test", "zip": "1"}, "items": [{"name": "a", "sku": 7}], "a.b": 0},
    {"billing": None, "id": 2, "items": []},
]


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("DATA", ORDERS),
        ("DATA[0]['billing']", ORDERS[0]["billing"]),
        ("[order['id'] for order in DATA]", [1, 2]),
        (
            "only(DATA, 'items.name', 'id', 'billing.email', 'missing')",
            [{"id": 1, "billing": {"email": "é@x.test"}, "items": [{"name": "a"}]}, ORDERS[1]],
        ),
        ("only(DATA[0], 'billing', 'billing.zip', ('a.b',))", {"billing": ORDERS[0]["billing"], "a.b": 0}),
        ("only(DATA, ['id'])", [{"id": 1}, {"id": 2}]),
        ("only({'k': DATA[0]}, '*.id')", {"k": {"id": 1}}),
        ("omit(DATA[0], 'billing', '*.sku', ('a.b',))", {"id": 1, "items": [{"name": "a"}]}),
    ],
)
def test_data_is_thinned_in_its_own_order_and_dumped(expression, kept):
    assert run(f"OUTPUT = {expression}", json.dumps(ORDERS).encode()).decode() == json.dumps(kept, ensure_ascii=False)


def test_a_program_may_have_its_own_data():
    assert run("DATA = ['retry']\nOUTPUT = grep(DATA[0])", LOG) == [1, 2]
    assert run("DATA = DATA[:1]\nOUTPUT = DATA", b"[4, 5]") == b"[4]"


@pytest.mark.parametrize(
    ("table", "kept"),
    [
        ('id,note,n\n1,"a, ""b""\n\nc",5\n2,x,1\n3,,9\n', 'note,n\n"a, ""b""\n\nc",5\n,9'),
        ('id\tnote\tn\r\n1\t5" disk, new\t5\r\n2\tx\t1\r\n', 'note\tn\r\n5" disk, new\t5\r'),
        ("id;note;n\n1;a,b;5\n2;x;1", "note;n\na,b;5"),
        ("| id | note | n |\n|---|:--|--:|\n| 1 | a \\| b | 5 |\n| 2 | x | 1 |", "| note | n |\n| a \\| b | 5 |"),
        (" id | note | n\n----+------+---\n  1 | a    | 5\n  2 | x    | 1\n(2 rows)\n", " note | n\n a    | 5"),
    ],
    ids=["csv", "tsv", "semicolons", "markdown", "psql"],
)
def test_rows_keeps_the_spelling_of_the_chosen_rows_and_columns(table, kept):
    program = "OUTPUT = rows(INPUT, lambda row: int(row['n']) > 2, ['n', 'note'])"
    assert run(program, table.encode()).decode() == kept


def test_rows_gives_cells_without_quotes_and_names_a_missing_column():
    assert (
        run("""OUTPUT = rows(INPUT, lambda row: row['b'] == 'x,"y')""", b'a,"b"\n1,"x,""y"\n2,z') == b'a,"b"\n1,"x,""y"'
    )
    with pytest.raises(Failed, match="no column 'c'"):
        run("OUTPUT = rows(INPUT, columns=['c'])", b"a,b\n1,2")


def test_rows_keeps_a_title_above_the_header():
    table = b"## Sheet1\n| a | b |\n| --- | --- |\n| 1 | 2 |"
    assert run("OUTPUT = rows(INPUT, columns=['b'])", table) == b"## Sheet1\n| b |\n| 2 |"
