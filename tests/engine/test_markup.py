import re

import pytest

from extractor import reduce
from extractor.markers.audit import audit
from tests.support import fixture

STYLE = "<style>" + "".join(f".item-{n} {{ margin: {n}px }}" for n in range(900)) + ".hint { display: none }</style>"
PAGE = fixture("markup/page").decode().replace("</head>", STYLE + "<script>track('<h2>')</script></head>")


def minified(text):
    return re.sub(r"\s*\n\s*", " ", re.sub(r">\s+<", "><", text))


@pytest.mark.parametrize("form", [str, minified])
def test_a_report_of_megabytes_gives_its_failure(form):
    report = fixture("markup/junit").decode()
    passing = re.search(r" *<testcase.*/>\n", report)[0]
    data = form(report.replace(passing, passing * 20_000).replace("  </testsuite>", passing * 20_000 + "</testsuite>"))
    result = reduce(data, command="cat junit.xml")
    assert 'failures="1"' in result.text
    assert re.search(r'name="test_total\[212\]"[^>]*>\s*<failure message="assert 637 == ', result.text)
    assert result.tokens_after < 5000
    audit(data.encode(), result.text.encode())


@pytest.mark.parametrize("form", [str, minified])
def test_a_goal_picks_an_element(form):
    text = reduce(form(fixture("markup/junit").decode()), goal="How long did 177 take?").text
    assert 'name="test_total[177]"' in text and len(text) < 700


@pytest.mark.parametrize("form", [str, minified])
def test_a_page_gives_all_its_text_and_no_styles_or_scripts(form):
    text = reduce(form(PAGE), command="curl localhost").text
    assert "margin:" not in text and "track(" not in text
    words = re.findall(r"[a-z]{5,}", fixture("prose/runbook").decode())
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize("form", [str, minified])
def test_a_goal_picks_a_section_of_a_page(form):
    text = reduce(form(PAGE), goal="How do I restore a backup?", budget=400).text
    assert "To restore, stop the API" in text and "search index" not in text


def test_a_goal_that_the_text_lacks_is_looked_for_in_styles_and_scripts():
    assert ".hint { display: none }" in reduce(minified(PAGE), goal="hint").text


def test_neighbouring_cells_do_not_run_together():
    rows = "".join(
        f'<tr class="row even wide"><td class="left">{n}</td><td class="right">7</td></tr>' for n in range(300)
    )
    result = reduce(f"<html><body><table>{rows}</table></body></html>", command="curl localhost", markers=False)
    assert result.handle and "299>7" in result.text


def test_a_long_page_keeps_its_headings():
    text = "<p>The shop keeps a record of this, and it is shown to the staff on the next day.</p>\n" * 30
    sections = "".join(f"<h2>About <code>option{n}</code></h2>\n{text}" for n in range(40))
    result = reduce(f"<html><body>\n{sections}</body></html>\n", command="curl localhost")
    assert [n for n in range(40) if f"option{n}" not in result.text] == []
    assert result.tokens_after < result.tokens_before / 3


def test_no_word_is_lost_where_only_tags_stand_between_two():
    items = "".join(f'<li class="item wide even"><b>first{n}</b><i>second{n}</i></li>' for n in range(300))
    text = reduce(f"<html><body><ul>{items}</ul></body></html>", command="curl localhost").text
    assert "class=" not in text
    assert re.findall(r"[a-z]+\d+", text)[:600] == re.findall(r"[a-z]+\d+", items)


def test_a_file_that_is_read_is_whole():
    data = fixture("markup/junit")
    assert reduce(data, command="cat junit.xml").text == data


def test_what_follows_a_page_stays_with_its_text():
    classes = "wide card " * 20
    blocks = "".join(f'<div class="{classes}"><p>Shelf {n} holds mugs.</p></div>\n' for n in range(200))
    page = f"<html><body>\n{blocks}</body></html>\nstatus 203 after 0.42 s\n"
    text = reduce(page, command="curl -s -w '%{http_code}' shop.example").text
    assert "wide card" not in text and "status 203 after 0.42 s\n" in text
