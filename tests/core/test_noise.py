import re

import pytest

from extractor import reduce
from extractor.core.noise import visible
from extractor_verify import Rejected, check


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
