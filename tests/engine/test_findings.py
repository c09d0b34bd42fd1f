import re

import pytest

from extractor import pipeline, reduce
from extractor.core.options import Options
from tests.support import fixture

FORMS = {
    "colons": "src/shop/{file}.py:{line}:7: {severity}: The name {name} is not defined here  [{rule}]\n",
    "brackets": "src/shop/{file}.ts({line},7): {severity} TS2304: Cannot find the name {name} in {rule}.\n",
    "arrow": "{severity}[E0425]: no value {name} in {rule}\n  --> src/{file}.rs:{line}:7\n   |\n"
    "{line} |     let total = {name} + shipping_cost_for(order, region);\n   |                 ^^^^\n\n",
    "caret": "src/{file}.java:{line}: {severity}: [{rule}] cannot find symbol {name}\n"
    "    int total = {name} + shippingCostFor(order, region);\n                ^\n",
    "rows": "\n/srv/shop/{file}.js\n  {line}:7  {severity}  {name} is not defined here  {rule}\n",
}


def findings(form, count, severity="error", start=0):
    return "".join(
        FORMS[form].format(file=f"part{n // 20}", line=n + 100, severity=severity, name=f"`v{n % 4}`", rule="no-undef")
        for n in range(start, start + count)
    )


@pytest.mark.parametrize("form", FORMS)
def test_every_place_stays_while_they_fit(form):
    result = reduce(findings(form, 75) + "Found 75 errors\n").text
    assert all(re.search(rf"[:( ]{line}[:,]", result) for line in range(100, 175))
    assert "Found 75 errors" in result
    assert result.count("shipping") <= 2


@pytest.mark.parametrize("form", FORMS)
def test_past_that_errors_come_before_warnings(form):
    text = findings(form, 900, "warning") + findings(form, 3, start=900) + findings(form, 900, "warning", 903)
    result = reduce(text)
    assert all(re.search(rf"[:( ]{line}[:,]", result.text) for line in (1000, 1001, 1002))
    assert result.tokens_after < 3000


def test_a_label_stays_with_its_source():
    labelled = findings("arrow", 1, start=50).replace("^^^^", "^^^^ expected `u32`, found `usize`")
    result = reduce(findings("arrow", 50) + labelled).text
    assert (
        "150 |     let total = `v2` + shipping_cost_for(order, region);\n   |                 ^^^^ expected" in result
    )


def test_a_failure_among_warnings_stays():
    error = "/usr/bin/ld: main.o: in function `main':\nmain.c:(.text+0x1f): undefined reference to `zlibVersion'\n"
    error += "collect2: error: ld returned 1 exit status\n"
    assert error in reduce(findings("caret", 600, "warning") + error + findings("caret", 600, "warning", 600)).text


def test_a_goal_narrows_to_its_findings():
    text = findings("colons", 200).replace("117:7: error: The name `v1`", "117:7: error: The name `discount_rate`")
    result = reduce(text, goal="where is discount_rate used?")
    assert "discount_rate" in result.text
    assert result.tokens_after < 200


def test_among_too_many_warnings_a_rare_rule_keeps_every_place():
    lines = [f"src/part{n}.py:{n}:1: UP045 Use `X{n} | None` for this annotation\n" for n in range(900)]
    for n in 300, 600, 850:
        lines[n] = f"src/part{n}.py:{n}:1: F821 Undefined name `total{n}`\n"
    text = reduce("".join(lines), command="ruff check").text
    assert all(f"`total{n}`" in text for n in (300, 600, 850)) and text.count("\n") < 100


def test_a_build_tools_own_frames_go():
    text = pipeline.reduce(fixture("logs/maven-compile-error"), Options(), None).text
    assert b"cannot find symbol" in text and text.count(b"    at ") <= 2


def test_a_hundred_thousand_findings_keep_their_count():
    text = b"".join(b"src/m%d.py:1: error: Bad type  [misc]\n" % number for number in range(100_001))
    text += b"Found 100001 errors in 100001 files\n"
    assert b"Found 100001 errors" in reduce(text).text
