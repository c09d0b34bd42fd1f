import json

import pytest

from extractor import Reducer
from extractor.filters.program import source_of
from tests.support import failed_run


@pytest.mark.parametrize(
    "reply",
    [
        "OUTPUT = tail(1)",
        "\ufeffOUTPUT = tail(1)\r\n",
        "Sure.\n```python\nOUTPUT = tail(1)\n```\nIt prints:\n```\n1 failed\n```",
        "```py\nOUTPUT = wrong\n```\nBetter:\n  ```\n  OUTPUT = tail(1)\n  ```",
        "```python\nOUTPUT = tail(1)",
    ],
)
def test_the_program_is_found_in_a_reply(reply):
    assert source_of(reply) == "OUTPUT = tail(1)\n"


def test_line_indexes_name_the_right_one_of_identical_lines():
    assert Reducer().reduce("same line\n" * 1000, program="OUTPUT = [500]").spans == [(5000, 5010)]


def test_colours_crlf_and_invalid_bytes_are_kept_apart_from_the_filter():
    data = b"fine\r\n" * 900 + b"\x1b[31mbad\x1b[0m caf\xe9\r\n" + b"fine\r\n"
    result = Reducer().reduce(data, program="OUTPUT = pick('^bad caf.$')", markers=False)
    assert (result.writer, result.text) == ("program", b"bad caf\xe9\r\n")


def test_lines_of_a_json_document_are_still_json():
    result = Reducer().reduce(json.dumps([{"id": n} for n in range(500)], indent=1), program="OUTPUT = grep('7')")
    assert result.writer == "program" and {"id": 17} in json.loads(result.text)


def test_a_result_over_the_budget_is_trimmed():
    result = Reducer().reduce(failed_run(), budget=200, program="OUTPUT = tail(200)")
    assert result.writer == "program" and result.tokens_after <= 210 and "1 failed" in result.text


@pytest.mark.parametrize("text", ["f'{len(grep(\"PASSED\"))} tests were fine'", "str(len(grep('PASSED')))"])
def test_a_rewrite_says_that_it_is_unproved(text):
    result = Reducer().reduce(failed_run(), program=f"OUTPUT = {text}", rewrite=True)
    assert not result.proved and not result.spans and "unproved" in result.text.lower()
    assert "\n300" in result.text and "1 failed" in result.text


def test_rewriting_is_opt_in_and_a_deletion_stays_proved():
    assert Reducer().reduce(failed_run(), program="OUTPUT = '300 tests were fine'").writer == "builtin"
    assert Reducer().reduce(failed_run(), program="OUTPUT = pick(tail(3))", rewrite=True).proved
