import pytest

from extractor import expand, reduce
from extractor.markers.audit import audit
from tests.support import fixture


@pytest.mark.parametrize("name", ["base64", "minified-js"])
def test_an_enormous_line_is_cut_within_and_marked(name):
    data = fixture(f"long/{name}")
    result = reduce(data, budget=200)
    assert result.text.startswith(data[:50]) and "…".encode() in result.text
    assert result.tokens_after <= 220
    audit(data, result.text)


def test_the_goal_opens_a_window_and_grep_finds_the_rest():
    line = "var a=1;" * 3000 + "function refund(order){return 7}" + "var b=2;" * 3000
    assert "function refund(order){return 7}" in reduce(line, goal="refund").text
    found = expand(reduce(line).handle, grep="refund")
    assert "function refund(order)" in found and len(found) < 500


@pytest.mark.parametrize("budget", [1, 37, 50, 101, 500])
def test_hangul_and_emoji_stay_valid(budget):
    result = reduce(("한글😀👩‍💻" * 3000).encode(), budget=budget)
    assert result.handle and "…" in result.text.decode()


@pytest.mark.parametrize("piece", ["1.", "\u0301", "👩\u200d"])
def test_a_line_with_no_place_to_cut_never_becomes_empty(piece):
    result = reduce("1" + piece * 500_000)
    assert result.handle is None or result.text.strip("…").startswith("1")


def test_the_goal_is_found_in_a_bundle_of_several_lines():
    line = fixture("long/minified-js").strip()
    data = b"/*! shop 1.0 */\n" + b"\n".join([line, line[:9000] + b";fetchCoupons(7);" + line[9000:], line, line])
    result = reduce(data, goal="fetchCoupons", budget=300)
    assert b";fetchCoupons(7);" in result.text
    assert result.tokens_after <= 300
    audit(data, result.text)


def test_a_line_of_words_that_fits_is_whole():
    line = " ".join(fixture("prose/runbook").decode().split())
    assert reduce(line).text == line
