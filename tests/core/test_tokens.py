import base64
import hashlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.core.tokens import estimate, estimate_spans

DIGESTS = [hashlib.sha256(bytes([number])).digest() for number in range(100)]
# Each text with the count that tiktoken's o200k_base gave for it.
COUNTED = {
    "hashes": ("\n".join(digest.hex() for digest in DIGESTS), 3803),
    "base64": (base64.b64encode(b"".join(DIGESTS)).decode(), 2916),
    "log": ("[INFO] 2026-03-04 12:00:07 worker-3 finished job 8812 in 41 ms\n" * 40, 1160),
    "code": ("    if not isinstance(value, dict):\n        raise TypeError(name)\n" * 40, 560),
    "chinese": ("无法连接到数据库，请稍后重试。\n" * 40, 400),
    "rare han": ("".join(chr(0x4E00 + number * 37) for number in range(500)), 947),
    "russian": ("Не удалось открыть файл настроек\n" * 40, 280),
    "emoji": ("".join(map(chr, range(0x1F400, 0x1F500))), 506),
    "boxes": (("├" + "─" * 30 + "┼" + "─" * 12 + "┤\n│ name │ 12 │\n") * 40, 760),
    "run of z": ("z" * 5000, 2500),
    "run of =": ("=" * 5000, 78),
    "empty lines": ("\n" * 5000, 313),
}


@pytest.mark.parametrize("name", COUNTED)
def test_the_estimate_is_near_the_real_count(name):
    text, count = COUNTED[name]
    assert 0.85 < count / estimate(text.encode()) < 1.15


@pytest.mark.parametrize("name", COUNTED)
def test_large_data_is_estimated_like_small_data(name):
    data = COUNTED[name][0].encode() + b"\n"
    for times in (40_000 // len(data) + 1, 500):
        assert estimate(data * times) == pytest.approx(estimate(data) * times, rel=0.05)


def test_nothing_is_free_but_the_empty_text():
    assert estimate(b"") == 0
    assert all(estimate(bytes([byte])) >= 1 for byte in range(256))


@given(st.lists(st.text(), min_size=1))
def test_spans_and_single_lines_agree(texts):
    lines = [text.encode() + b"\n" for text in texts]
    edges = np.cumsum([0, *map(len, lines)])
    found = estimate_spans(b"".join(lines), edges[:-1], edges[1:])
    assert found.tolist() == pytest.approx([estimate(line) for line in lines], abs=1)


def test_spans_may_be_long_or_empty():
    line = "naïve 数据 line\n".encode()
    data, size = line * 60_000, len(line)
    starts, ends = np.array([0, size, 2 * size]), np.array([size, size, len(data)])
    one, empty, rest = estimate_spans(data, starts, ends)
    assert (empty, rest) == pytest.approx((0, one * 59_998), rel=1e-3)


def test_small_data_needs_no_numpy():
    program = (
        "import sys, extractor.core.tokens as t; t.estimate('é'.encode() * 9000); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
