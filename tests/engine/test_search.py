import re

import pytest

from extractor import reduce
from tests.support import fixture

NOISE = [f"dist/bundle.js:{n}:  cart.total({n});\n" for n in range(1, 900)]
QUIET = [f"src/part{n}.js:7:  return total;\n" for n in range(15)]


@pytest.mark.parametrize("budget", [None, 500])
def test_a_noisy_file_does_not_crowd_out_the_rest(budget):
    text = reduce("".join(NOISE + QUIET), budget=budget).text
    assert all(line in text for line in [NOISE[0], *QUIET])
    assert text.count("bundle.js") < 80


def test_files_that_do_not_fit_are_counted():
    lines = [f"src/part{n}.js:7:  return total;\n" for n in range(300)]
    text = reduce("".join(lines), budget=200).text
    assert text.count("src/part") + sum(map(int, re.findall(r"in (\d+) files?", text))) >= 290


def test_an_unusual_match_comes_before_repeats():
    odd = "dist/bundle.js:500:  delete cart.total;\n"
    assert odd in reduce("".join([*NOISE[:499], odd, *NOISE[500:], *QUIET])).text


def test_the_goal_picks_matches():
    assert NOISE[776] in reduce("".join(NOISE + QUIET), goal="777", budget=200).text


def test_a_match_keeps_the_heading_that_names_its_file():
    files = [f"src/part{n}.js\n" + "".join(f"{3 * m + 1}:  total({n}, {m});\n" for m in range(40)) for n in range(8)]
    text = reduce("\n".join(files), budget=600).text
    assert all(f"src/part{n}.js\n" in text for n in range(8))
    for section in text.split("src/part")[1:]:
        assert set(re.findall(r"total\((\d)", section)) <= {section[0]}


def test_a_warning_among_the_matches_is_kept():
    warning = "grep: secrets: Permission denied\n"
    assert warning in reduce("".join([*NOISE, warning, *QUIET]), command="grep -rn total .").text


def test_a_match_in_a_minified_file_shows_the_goals_word():
    line = fixture("long/minified-js").strip()
    data = fixture("search/grep-rn") + b"dist/app.min.js:1:" + line[:9000] + b";fetchCoupons(7);" + line[9000:]
    assert b";fetchCoupons(7);" in reduce(data, goal="fetchCoupons", budget=300).text


@pytest.mark.parametrize("name", ["search/grep-rn", "search/grep-context"])
def test_every_match_stays_while_it_fits(name):
    data, match = fixture(name), rb"(?m)^\S+?(:\d+:.*)"
    assert re.findall(match, reduce(data, command="grep -rn total .").text) == re.findall(match, data)


def test_a_match_keeps_its_context():
    hunks = [f"a/f{n}.py-6-def f{n}():\na/f{n}.py:7:  use(v{n})\na/f{n}.py-8-  return {n}\n" for n in range(9)]
    assert hunks[4] in reduce("--\n".join(hunks * 2) + "--\n" + "".join(QUIET[:1]), goal="v4", budget=150).text


@pytest.mark.parametrize(("count", "size"), [(8, 400), (20, 150), (20, 2000)])
def test_a_minified_line_is_clipped_around_the_match(count, size):
    matches = [f"src/part{n}.js:{n + 1}:  retryLimit += {n};\n" for n in range(count)]
    code = "".join(f"var a{n}=b({n});" for n in range(size))
    text = reduce(
        "".join(matches) + f"dist/app.js:1:{code}retryLimit=3;{code}\n", command="grep -rn 'retryLimit' ."
    ).text
    assert "dist/app.js:1:" in text and "retryLimit=3;" in text and len(text) < 2000
    assert all(f"retryLimit += {n};" in text for n in range(count))


@pytest.mark.parametrize(
    "text", ["The retryLimit is one of many settings. " * 70, '{"retryLimit":[' + "1234," * 600 + "0]}"]
)
def test_a_long_paragraph_or_record_is_a_match_like_any_other(text):
    matches = "".join(f"src/part{n}.js:{n + 1}:  retryLimit += {n};\n" for n in range(20))
    assert text in reduce(f"{matches}docs/notes.txt:1:{text}\n", command="grep -rn retryLimit .").text
