"""A fold reads back to exactly the text that it replaced, or it is not made."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import pipeline, reduce
from extractor.core.options import Options
from extractor.core.proposal import JsonFold, Proposal
from extractor.markers.audit import audit
from extractor_verify import Rejected
from extractor_verify.folds import unfolded


def read_back(result):
    lines = []
    for line in result.encode().splitlines()[:-1]:
        lines.append(unfolded(lines[-1], line) if "↑".encode() in line else line)
    return b"\n".join([*lines, b""]).decode()


@pytest.mark.parametrize("folder", ["[slug]", "My Docs", "(old)", "a&b", "#7", "$x", "k=v", "it's", "a,b", "50%"])
def test_a_folded_path_is_never_another_file(folder):
    base = "services/storefront/app/pages"
    text = "".join(f"{base}/{folder}/users{n}.tsx\n{base}/about{n}.tsx\n{base}/terms{n}.tsx\n" for n in range(90))
    result = reduce(text, command="find services -type f").text
    assert "↑/terms7.tsx" in result and f"{base}/about7.tsx" in result
    assert read_back(result) == text
    audit(text.encode(), result.encode())


names = st.text(alphabet="ab /[]:1(,|-.", min_size=1, max_size=6)


@settings(max_examples=60)
@given(st.lists(st.tuples(names, names), min_size=2, max_size=5), st.sampled_from([":7: ", "(7,1): ", "-7-", " "]))
def test_any_list_of_paths_reads_back(parts, place):
    rows = [f"packages/storefront/source/{folder}/{name}x.py{place}the value is never used" for folder, name in parts]
    text = "".join(f"{rows[n // 3 % len(rows)].replace('7', str(n))}\n" for n in range(200))
    result = reduce(text, command="./lint")
    if result.handle and "[cut" not in result.text:
        assert read_back(result.text) == text


def test_a_severity_is_never_folded():
    row = "src/storefront/cart.js:{}:7: {}: Unexpected var, use let or const instead (no-var)\n"
    text = "".join(row.format(n, "error" if n in (40, 41) else "warning") for n in range(150))
    result = reduce(text, command="eslint src").text
    assert "↑:12:7: warning: ↑\n" in result
    assert re.findall(r":(\d+):7: error", result) == ["40", "41"]
    assert read_back(result) == text


def test_bars_of_different_lengths_stay_different():
    text = "".join(f"day {n} {'█' * (45 if n % 2 else 200)}\n" for n in range(30))
    assert reduce(text, command="./chart").text == text


def test_a_steady_column_is_folded_but_not_its_odd_cell():
    rows = [f"{7000 + n},Nitrogen dioxide as a yearly mean,parts per billion,{n * 7}.5\n" for n in range(200)]
    rows[90] = "7090,Ozone as a yearly mean,parts per billion,1.5\n"
    text = "".join(["id,name,unit,value\n", *rows])
    result = reduce(text, command="./export").text
    assert "7001,↑,↑,7.5\n" in result and "7090,Ozone as a yearly mean,↑" in result
    assert read_back(result) == text


def test_nothing_is_folded_without_markers_or_in_a_text_that_has_the_sign():
    text = "".join(f"services/storefront/app/pages/about{n}.tsx\n" for n in range(300))
    assert reduce(text, command="find .", markers=False).text == text
    assert reduce(text + "↑ 3 more\n", command="find .").text == text + "↑ 3 more\n"


def test_a_cut_that_does_not_read_back_is_marked_as_a_plain_cut():
    data = b"pages/[slug]/users.tsx\npages/about.tsx\n" + b"other line\n" * 50
    job = pipeline.judge(data, Options())
    result = pipeline.prove(job, Proposal([(0, 23), (28, 39)], is_folded=True), None)
    assert result.text.startswith("pages/[slug]/users.tsx\n…/about.tsx\n".encode())


def test_verify_rejects_a_fold_that_reads_back_as_other_text():
    original = b"pages/[slug]/users.tsx\npages/about.tsx\n"
    with pytest.raises(Rejected):
        audit(original, "pages/[slug]/users.tsx\n↑/about.tsx\n[kept 2/2 lines; ↑ is as above]\n".encode())


def test_a_fold_with_no_reading_is_rejected():
    with pytest.raises(Rejected, match="0 ways"):
        unfolded(b"one two", "a b c ↑".encode())


def test_a_fold_with_two_readings_is_rejected():
    with pytest.raises(Rejected, match="2 ways"):
        unfolded(b"a\tb c\td", "x\ty\t↑".encode())


ITEMS = [{"id": n, "source": "warehouse-feed/nightly/import-of-all-orders", "currency": "EUR"} for n in range(150)]


def test_members_that_never_vary_are_shown_once_and_named():
    data = json.dumps(ITEMS).encode()
    text = reduce(data).text
    kept = json.loads(text)
    assert kept[0] == ITEMS[0] | {"↑": "in all 150: source, currency"}
    assert kept[70] == {"id": 70, "…": "2 cut"}
    audit(data, text)


@pytest.mark.parametrize("odd", [{"id": 50, "currency": "EUR"}, ITEMS[50] | {"source": "by hand"}])
def test_a_member_that_one_record_lacks_or_changes_is_not_folded(odd):
    items = [*ITEMS[:50], odd, *ITEMS[51:]]
    assert all(item.get("source") for item in json.loads(reduce(json.dumps(items)).text)[51:])


def test_a_false_note_is_neither_sent_nor_verified():
    data = json.dumps([*ITEMS, {"id": 7, "source": "other", "currency": "EUR"}], separators=(",", ":")).encode()
    end = data.index(b"}")
    false = Proposal([(0, end + 1), (len(data) - 1, len(data))], json_folds=[JsonFold(end, 0, "in all 151: source")])
    sent = pipeline.prove(pipeline.judge(data, Options()), false, None).text
    assert len(sent) < len(data) and b"in all" not in sent
    with pytest.raises(Rejected, match="not true"):
        audit(data, data[:end] + ',"↑":"in all 151: source"},"[cut 150 items]"]'.encode())
