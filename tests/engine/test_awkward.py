"""Inputs that once failed the proof, passed whole although they were huge, or were described falsely."""

import json

import pytest

from extractor import reduce
from extractor.markers import grammar
from extractor.markers.audit import audit
from extractor_verify import folds

LOG = "".join(f"step {n} " + "of a long line " * 200 + "\n" for n in range(60))
ROWS = [{"id": n, "name": f"tree {n * 7}", "note": None, "source": "the same in every record"} for n in range(300)]
HUGE = {
    "long lines in a string": json.dumps({"stdout": LOG + "Error: " + "no good " * 200 + "\n"}),
    "a log in a Python literal": repr([{"id": n, "log": "Downloading oak\nplanted\n" * 300} for n in range(20)]),
    "a cut-off last line": '{"a":1}\n' * 9 + '{"text":"' + "on and on " * 20_000,
    "long JSON Lines": (json.dumps({"log": LOG[:9000]}) + "\n") * 30,
    "JSON Lines of several blocks": (json.dumps({"log": ["caf\u00e9 failed -:\n" * 240] * 9}) + "\n") * 50,
    "nothing but rules": ("_ " * 3000 + "\n") * 20,
    "nothing but tags": "<html><body>" + "<div>" * 30_000,
    "quotes spelled by number": json.dumps({"text": json.dumps(ROWS * 4)}).replace('\\"', "\\u0022"),
    "a title that never closes": "start\n=== " + "a " * 100_000 + "\nend\n",
    "one line with a BOM": "\ufeff" + json.dumps(ROWS * 4) + "\r\n",
}


@pytest.mark.parametrize("budget", [None, 1, 400])
@pytest.mark.parametrize("name", HUGE)
def test_it_is_reduced_and_verified(name, budget):
    data = HUGE[name].encode()
    result = reduce(data, command="./survey", budget=budget)
    assert result.handle, result.reason
    assert result.tokens_after < 7000
    audit(data, result.text)


def test_a_huge_string_does_not_crowd_out_the_other_members():
    body = "".join(f"Sentence {n} goes on. " for n in range(9000))
    kept = json.loads(reduce(json.dumps({"body": body, "author": {"name": "Oak"}}), command="./ticket").text)
    assert kept["body"].startswith("Sentence 0 goes on.")
    assert kept["author"] == {"name": "Oak"}


def test_thinning_never_drops_most_records_without_an_overview():
    entries = {f"key{n}": {"id": n, **dict.fromkeys("abcd"), "text": "of no interest"} for n in range(1500)}
    text = reduce(json.dumps(entries), command="mcp__shop__list").text
    assert "of all 1500 items: id 0 to 1499" in text


def test_the_first_marker_says_that_every_record_is_there():
    text = reduce(json.dumps(ROWS), command="mcp__shop__list").text
    assert text.count("every record is here") == 1
    assert [row["id"] for row in json.loads(text)] == list(range(300))


def test_the_first_marker_names_the_members_that_did_not_fit():
    rows = [
        {"id": n, "a": n % 3, "b": n % 5, "c": n % 7, "story": f"told {n} times, " + "and then again " * 30}
        for n in range(70)
    ]
    text = reduce(json.dumps(rows), command="./list").text
    assert "records may lack story" in text
    assert "every record is here" not in text


def test_the_grammar_and_the_proof_have_one_sign():
    assert grammar.SIGN == folds.SIGN


def test_a_failed_run_keeps_each_place_in_the_users_code_among_much_else():
    words = ["stock", "price", "order", "tax", "mint", "pony", "wool", "yarn", "lily", "iris"]
    lines = []
    for step, word in enumerate(words * 3):
        lines += [f"{one}_{other} holds {step} things" for one in words for other in words[:4]]
        lines.append(f"called from shop/{word}_{'xyz'[step // 10]}.py:{step + 10}")
    run = "\n".join([*lines, "ValueError: the totals differ", ""])
    text = reduce(run, command="python shop.py", budget=900).text
    assert text.count("called from shop/") == 30
