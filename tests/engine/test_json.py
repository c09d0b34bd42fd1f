import base64
import json
import random
import re

import pytest

from extractor import expand, reduce
from extractor.markers.audit import audit
from tests.support import FIXTURES, failed_run, fixture


def orders(count=600):
    return [{"id": n, "customer": f"c{n * 7919 % 1000}", "state": "paid", "ms": 20 + n % 9} for n in range(count)]


@pytest.mark.parametrize("name", sorted(path.stem for path in (FIXTURES / "json").iterdir()))
@pytest.mark.parametrize("budget", [None, 300, 1000])
def test_real_outputs_shrink_parse_and_verify(name, budget):
    data = fixture(f"json/{name}")
    result = reduce(data, budget=budget)
    assert result.handle and result.tokens_after <= 1.15 * (budget or 20_000)
    assert all(json.loads(line) for line in result.text.splitlines())
    audit(data, result.text)


@pytest.mark.parametrize("as_lines", [False, True])
def test_errors_outliers_and_rare_states_are_kept(as_lines):
    items = orders()
    items[100]["state"], items[200]["ms"], items[300]["note"] = "failed", 9000, "gift"
    items[500]["state"] = "refunded"
    text = "".join(json.dumps(item) + "\n" for item in items) if as_lines else json.dumps(items, indent=2)
    result = reduce(text, command="./orders")
    kept = [json.loads(line) for line in result.text.splitlines()] if as_lines else json.loads(result.text)
    assert {0, 100, 200, 300, 500, 599} <= {item["id"] for item in kept if isinstance(item, dict)}
    assert len(kept) < 100 and "598x paid, 1x failed, 1x refunded" in result.text


def test_markers_say_how_many_items_went_and_paging_stays():
    kept = json.loads(
        reduce(
            json.dumps({"items": orders(), "total": 600, "next": "abc", "enum": list("abcdefgh")}), None, "./list"
        ).text
    )
    cut = [int(re.match(r"\[cut (\d+) item", item)[1]) for item in kept["items"] if isinstance(item, str)]
    assert sum(cut) + len(kept["items"]) - len(cut) == 600
    assert (kept["total"], kept["next"], kept["enum"]) == (600, "abc", list("abcdefgh"))


def test_values_keep_their_spelling():
    head = '{"a":1.10,"b":-0,"c":12345678901234567890123,"a":"\\u00e9",'
    assert reduce(f'{head}"items":{json.dumps(orders())}}}').text.startswith(head)


def test_a_huge_integer_and_cut_off_json_are_not_repaired():
    huge = f'{{"n": {"7" * 5000}, "items": [{"9" * 5000}, {json.dumps(orders())[1:]}}}'
    assert json.loads(reduce(huge).text, parse_int=str)["items"]
    cut_off = json.dumps(orders(), indent=1)[:-40]
    result = reduce(cut_off, budget=300)
    audit(cut_off.encode(), result.text.encode())
    with pytest.raises(ValueError):
        json.loads(result.text)


def test_a_log_inside_a_string_is_reduced_there():
    result = reduce(json.dumps({"stdout": failed_run(), "exit_code": 1}))
    kept = json.loads(result.text)
    assert "assert 42 == 43" in kept["stdout"] and "1 failed, 300 passed" in kept["stdout"]
    assert "lines]" in kept["stdout"] and len(kept["stdout"]) < 1200
    assert result.handle in result.text and kept["exit_code"] == 1


def test_a_filter_cannot_hide_the_verdict_of_a_document():
    text = json.dumps({"name": "ci", "stdout": failed_run(), "exit_code": 1})
    result = reduce(text, program="OUTPUT = json.dumps({'name': 'ci'})")
    kept = json.loads(result.text)
    assert (result.writer, kept["exit_code"]) == ("program", 1)
    assert "1 failed, 300 passed" in kept["stdout"]


@pytest.mark.parametrize("budget", [None, 200])
def test_a_filter_may_parse_and_dump(budget):
    program = "OUTPUT = json.dumps([{'id': o['id']} for o in json.loads(INPUT)['items'] if o['id'] % 5 == 0])"
    result = reduce(json.dumps({"items": orders()}, indent=1), program=program, budget=budget)
    ids = [item["id"] for item in json.loads(result.text)["items"] if "id" in item and isinstance(item, dict)]
    assert result.writer == "program"
    assert ids == list(range(0, 600, 5)) if budget is None else 0 < len(ids) < 40


def test_a_filter_may_drop_fields_of_json_lines_but_not_break_them():
    text = "".join(json.dumps(item) + "\n" for item in orders())
    fields = "OUTPUT = '\\n'.join(json.dumps({'id': json.loads(l)['id']}) for l in INPUT.splitlines()[10:12])"
    assert '{"id":11,"…":"3 cut"}\n' in reduce(text, program=fields).text
    assert reduce(text, program="OUTPUT = INPUT.split(',')[0]").writer == "builtin"


def test_keep_pins_a_value():
    result = reduce(json.dumps(orders(), indent=1), keep='"id": 321,', budget=100)
    assert any(item.get("id") == 321 for item in json.loads(result.text) if isinstance(item, dict))


def test_colours_crlf_and_a_bom_change_nothing():
    text = json.dumps(orders(), indent=1)
    saved = "\ufeff" + text.replace("\n", "\r\n").replace('"paid"', '\x1b[32m"paid"\x1b[0m')
    clean, other = reduce(text), reduce(saved)
    assert other.text.replace(other.handle, clean.handle) == clean.text
    assert expand(other.handle) == saved


HEADERS = 'HTTP/1.1 429 Too Many Requests\r\nServer: nginx\r\nLink: </orders?page=2>; rel="next"\r\n\r\n'


@pytest.mark.parametrize("budget", [None, 250])
def test_a_body_under_http_headers_still_parses(budget):
    items = orders()
    items[100]["state"] = "failed"
    data = (HEADERS + json.dumps({"items": items, "total": 4312})).encode()
    text = reduce(data, budget=budget).text
    body = json.loads(next(line for line in text.splitlines() if line.startswith(b"{")))
    assert items[100] in body["items"] and body["total"] == 4312
    assert all(part in text for part in (b"429 Too Many", b"page=2", b"--grep RE"))
    assert reduce(text, budget=100).text == text
    audit(data, text)


def test_a_budget_is_filled_with_further_items():
    assert 1300 < reduce(json.dumps(orders()), budget=2000).tokens_after <= 2000


def test_an_odd_record_gets_its_fields_before_another_gets_its_bulk():
    items = [order | {"body": "please send it soon " * 28} for order in orders(200)]
    items[150]["state"] = "locked"
    assert '"state":"locked"' in reduce(json.dumps(items), budget=200).text


def test_a_small_map_keeps_all_its_keys():
    package = {"dependencies": {f"package-{n}": f"^1.{n}.0" for n in range(120)}}
    assert json.loads(reduce(json.dumps(package, indent=2)).text) == package


def test_the_goal_finds_one_of_very_many_items():
    names = [f"c{n}" if n != 41_234 else "zebulon" for n in range(60_000)]
    names[::3] = ["mug", "kettle", "spoon", "plate"] * 5000
    kept = json.loads(reduce(json.dumps(names), goal="zebulon").text)
    assert "zebulon" in kept
    assert sum(int(cut[1]) if (cut := re.match(r"\[cut (\d+)", item)) else 1 for item in kept) == len(names)


@pytest.mark.parametrize(
    ("note", "goal"), [("배송이 늦었습니다", "배송"), ("Größe falsch", "größe"), ("see\nlid", "lid")]
)
def test_the_goal_sees_through_escapes(note, goal):
    items = [
        order | {"note": "".join(chr(97 + n * step % 23) for step in (1, 7)) + "é" * (n % 9)}
        for n, order in enumerate(orders())
    ]
    items[321]["note"] = note
    assert '"id":321' not in reduce(json.dumps(items), command="./orders").text
    assert '"id":321' in reduce(json.dumps(items), goal=goal).text


@pytest.mark.parametrize("as_lines", [False, True])
def test_a_goal_returns_its_records_whole_and_little_else(as_lines):
    items = orders()
    items[400]["customer"] = items[417]["customer"] = "zebulon"
    text = "".join(json.dumps(item) + "\n" for item in items) if as_lines else json.dumps({"items": items, "next": "a"})
    result = reduce(text, goal="the orders of Zebulon").text
    kept = list(map(json.loads, result.splitlines())) if as_lines else json.loads(result)["items"]
    assert [item for item in kept if isinstance(item, dict)] == [items[400], items[417]]
    assert as_lines or json.loads(result)["next"] == "a"


def test_a_goal_that_names_nothing_changes_nothing():
    text = json.dumps(orders(100), indent=2)
    assert json.loads(reduce(text, goal="which order took longest").text) == orders(100)


def test_every_top_level_member_has_its_share():
    package = {"versions": [f"1.{n}.0" for n in range(3000)], "needs": {f"p{n}": "^1" for n in range(40)}, "v": 7}
    kept = json.loads(reduce(json.dumps(package), command="npm view").text)
    assert (kept["needs"], kept["v"], kept["versions"][-1]) == (package["needs"], 7, "1.2999.0")


def test_bulky_records_are_all_named_and_the_failed_ones_explained():
    pods = [
        {
            "metadata": {"name": f"api-{n}", "annotations": {"note": f"made by release {n} " * 30}},
            "status": {"containers": [{"state": "CrashLoopBackOff" if n % 10 == 5 else "Running", "note": "x " * 40}]},
        }
        for n in range(40)
    ]
    kept = json.loads(reduce(json.dumps({"items": pods}), command="kubectl get pods -o json").text)["items"]
    assert [pod["metadata"]["name"] for pod in kept] == [f"api-{n}" for n in range(40)]
    assert all("CrashLoopBackOff" in json.dumps(pod) for pod in kept[5::10])


def test_a_notebook_keeps_every_source_and_no_image():
    image = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    forms = {"image/png": image, "text/html": ["<td>1</td>\n"] * 99, "text/plain": ["<Figure>"]}
    printed = {"output_type": "stream", "text": [f"epoch {n} done\n" for n in range(300)]}
    cells = [
        {"cell_type": "code", "source": [f"x{n}_{m} = fit({m})\n" for m in range(20)], "outputs": [{"data": forms}]}
        for n in range(40)
    ]
    cells[7]["outputs"] = [printed, {"output_type": "error", "ename": "KeyError", "evalue": "'age'"}]
    text = reduce(json.dumps({"cells": cells, "nbformat": 4}, indent=1), command="cat churn.ipynb").text
    assert [cell["source"] for cell in json.loads(text)["cells"]] == [cell["source"] for cell in cells]
    assert "KeyError" in text and "epoch 299" in text and image[:50] not in text


@pytest.mark.parametrize("name", ["source/python", "prose/runbook"])
def test_source_code_or_prose_in_a_string_stays_whole(name):
    content = fixture(name).decode() * 6
    assert json.loads(reduce(json.dumps({"path": "a", "content": content}, indent=2)).text)["content"] == content


def test_a_failed_event_keeps_the_lines_before_it():
    events = [{"action": "output", "text": f"{n * 7919:x} is running"} for n in range(2000)]
    events[1207]["text"], events[1209]["action"] = "total is 42, wanted 43", "fail"
    assert (
        "total is 42, wanted 43" in reduce("".join(json.dumps(event) + "\n" for event in events), command="./test").text
    )


def test_bulky_members_for_machines_go_unless_they_are_asked_for():
    vectors = [[round(random.Random(n * 99 + m).random(), 5) for m in range(90)] for n in range(6)]
    data = json.dumps([{"id": n, "coordinates": [n, 48.1], "embedding": it} for n, it in enumerate(vectors)], indent=2)
    kept = json.loads(reduce(data).text)
    assert [record["coordinates"] for record in kept] == [[n, 48.1] for n in range(6)]
    assert all(len(record["embedding"]) == 1 for record in kept)
    assert str(vectors[5][-1]) in reduce(data, command="./search --with-embeddings").text


def test_a_blob_goes_but_a_token_stays():
    blob = base64.b64encode(random.Random(1).randbytes(9000)).decode()
    data = json.dumps({"token": blob[:900], "image": f"data:image/png;base64,{blob}"}).encode()
    text = reduce(data).text
    assert json.loads(text)["token"] == blob[:900]
    assert json.loads(text)["image"].startswith("data:image/png;base64,") and len(text) < 1100
    audit(data, text)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_in_a_string_is_reduced_by_records_and_still_parses(indent):
    items = orders()
    items[100]["state"], items[321]["customer"] = "failed", 'the "Zebulon" shop'
    data = json.dumps({"content": [{"type": "text", "text": json.dumps(items, indent=indent)}]}).encode()
    for goal, wanted in (None, items[100]), ("Zebulon", items[321]):
        text = reduce(data, goal=goal, command="./orders").text
        assert wanted in json.loads(json.loads(text)["content"][0]["text"])
        assert len(text) < len(data) / 4
        audit(data, text)
