import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import reduce
from extractor.core.noise import visible
from extractor.core.output import Output
from extractor.markers.audit import audit
from extractor_verify import Rejected, check
from tests.support import passing_lines

STAMP = b"2026-05-01T10:28:20.1234567Z "


@pytest.mark.parametrize(
    ("data", "seen"),
    [
        (b"10%\r50%\rdone\n", b"done\n"),
        (b"Receiving objects:  45% (9/20), 1.2 MiB\rok\n", b"ok\n"),
        (b"fold:start:install\r\x1b[0K$ make\n", b"$ make\n"),
        (b"wait\rready\n", b"ready\n"),
        (b"error: disk full\rok\n", b"error: disk full\rok\n"),
        (b"1,a,4%\r2,b,5%\r3,c,6%\r\n", b"1,a,4%\r2,b,5%\r3,c,6%\n"),
        (b"1\x1b[31m0\x1b[0m failed\n", b"10 failed\n"),
        (b"\x1b[2K\x1b[1G12 passing\n", b"12 passing\n"),
    ],
)
def test_only_what_a_terminal_hid_is_noise(data, seen):
    assert visible(data) == seen


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_rows_that_end_in_cr_are_not_taken_for_progress(end):
    rows = "\r".join(f"{number},order {number},{number * 7}.50" for number in range(400)) + end
    result = reduce(rows)
    assert result.text == rows or ("0,order 0" in result.text and "kept 1/1 lines" not in result.text)


def test_a_cursor_move_makes_no_new_number():
    data = b"resolved 1\n" + b"\x1b[1A2\x1b[20D\x1b[1B\x1b[19C\x1b[1A3\n"
    assert not re.search(rb"23", visible(data))
    with pytest.raises(Rejected, match="cursor move"):
        check(b"2\x1b[1A3\n", [(0, 1), (5, 7)])


def test_a_servers_own_timestamps_stay():
    lines = [f"2026-05-01T10:{n // 60 % 60:02}:{n % 60:02}.1234567Z INFO served /cart in 4 ms\n" for n in range(3000)]
    lines[1700] = "2026-05-01T10:28:20.1234567Z ERROR the pool is exhausted\n"
    assert lines[1700] in reduce("".join(lines)).text


@pytest.mark.parametrize("nested", [b"\x1b[\x1b[0m31m", b"\x1b\x1b[0m[1m", b"\x1b]0;\x1b[1mtitle\x07", b"\x1b(\x1b[KB"])
def test_a_result_is_verified_when_one_escape_stood_inside_another(nested):
    passed = passing_lines(300).encode()
    original = passed + b"error: " + nested + b" no disk\n" + passed + b"1 failed, 600 passed in 1s\n"
    result = reduce(original).text
    assert b"no disk" in result and len(result) < len(original)
    audit(original, result)


NOISY = [
    b"a",
    b"12",
    b" ",
    b"5%",
    b"\r",
    b"\n",
    b"\r\n",
    b"\x1b[0m",
    b"\x1b[1A",
    b"\x1b[0K",
    b"\x1b[",
    STAMP,
    STAMP + b"\n",
]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(NOISY), max_size=12), st.data())
def test_any_visible_span_is_located_in_the_original(pieces, data):
    output = Output(b"".join(pieces) + b"!")
    start = data.draw(st.integers(0, len(output.text) - 1))
    end = data.draw(st.integers(start + 1, len(output.text)))
    located = b"".join(output.data[low:high] for low, high in output.locate((start, end)))
    assert located.replace(b"\r\n", b"\n") == output.text[start:end]
