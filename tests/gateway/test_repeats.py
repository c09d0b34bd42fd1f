"""Lines that are already visible are cut, and a marker never points at anything else."""

import pytest

from extractor import Reducer, expand, reduce_request
from extractor.markers import grammar
from tests.gateway.talk import FORMATS, Turn, bash, handle_in, numbered, outputs, read, request, source
from tests.support import failed_run, fixture

SOURCE = source()
TWICE = [
    read("src/cart.py", SOURCE)._replace(id="a"),
    bash("ls", "ok")._replace(id="b"),
    bash("cat cart.py", SOURCE)._replace(id="c"),
]


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_read_again_says_where_it_is(format):
    first, _, second = outputs(reduce_request(request(TWICE, format)))
    assert first == SOURCE and expand(handle_in(second)) == SOURCE
    assert second.startswith("[cut 1-400: same as lines 1-400, 2 results up, cart.py]\n")


@pytest.mark.parametrize("style", ["{:6}\t", "{}\t", "{:6}→", "{}→", "{} | ", "{:05}| ", "{}:", "L{}: "])
def test_after_an_edit_only_the_change_is_shown_with_its_new_numbers(style):
    edited = SOURCE.replace("def cart_total_50(", "# a new line\ndef cart_total_50(")
    turns = [read("cart.py", numbered(SOURCE, style)), read("cart.py", numbered(edited, style))]
    text = outputs(reduce_request(request(turns)))[1]
    assert f"{style.format(201)}# a new line\n{style.format(202)}def cart_total_50(" in text
    assert len(text.splitlines()) == 5 and "same as lines 202-400, 1 result up, numbered from 203]" in text


def test_numbers_that_do_not_count_lines_are_data():
    old, new = ("".join(f"{n * step}\t./folder_of_things_{n}\n" for n in range(1, 30)) for step in (4, 8))
    assert outputs(reduce_request(request([bash("du", old), bash("du", new)])))[1] == new


def test_a_file_that_the_agent_wrote_is_visible():
    turns = [Turn("Write", {"file_path": "cart.py", "content": SOURCE}, "Done"), read("cart.py", numbered(SOURCE))]
    assert "of content in the call 1 result up" in outputs(reduce_request(request(turns)))[1]


def test_a_repeated_run_keeps_its_verdict_and_its_failing_tests():
    run = "".join(f"checking the module number {n} of the cart\n" for n in range(20)) + failed_run(3)
    text = outputs(reduce_request(request([bash("pytest", run)] * 2)))[1]
    assert "1 result up, pytest" in text and len(text) < len(run) / 2
    assert "FAILED tests/test_cart.py::test_total" in text and "1 failed, 3 passed" in text


def test_lines_that_were_cut_are_not_visible():
    log = failed_run()
    part = "".join(log.splitlines(True)[100:140])
    assert outputs(reduce_request(request([bash("pytest", log), bash("sed -n 100,140p out", part)])))[1] == part


def test_a_json_document_read_again_still_parses():
    document = fixture("json/npm-ls").decode()
    assert outputs(reduce_request(request([read("a.json", document)] * 2))) == [document] * 2


def test_a_dropped_target_means_a_new_decision_for_that_history_alone():
    whole = reduce_request(request(TWICE))
    assert outputs(reduce_request(request(TWICE[1:])))[1] == SOURCE
    assert outputs(reduce_request(request([TWICE[0]._replace(output="[cleared]"), *TWICE[1:]])))[2] == SOURCE
    assert "1 result up" in outputs(reduce_request(request(TWICE[::2])))[1]
    assert Reducer().reduce_request(request(TWICE)) == whole


@pytest.mark.parametrize(
    "fields",
    [{"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}, {"truncation": "auto"}],
)
def test_no_such_cuts_if_the_provider_may_clear_results(fields):
    assert outputs(reduce_request(request(TWICE, **fields)))[2] == SOURCE


def test_clearing_that_begins_later_takes_the_cut_back_for_good():
    fields = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    assert outputs(reduce_request(request(TWICE)))[2] != SOURCE
    assert outputs(reduce_request(request(TWICE, **fields)))[2] == SOURCE
    assert outputs(Reducer().reduce_request(request([*TWICE, bash("ls", "ok", signed=True)], **fields)))[2] == SOURCE


def test_clearing_thinking_leaves_results_alone():
    fields = {"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}}
    assert outputs(reduce_request(request(TWICE, **fields)))[2] != SOURCE


def test_the_same_id_and_text_twice():
    first, second = outputs(reduce_request(request([TWICE[0]] * 2)))
    assert first == SOURCE and "1 result up" in second


def test_many_identical_lines():
    output = "the same line again\n" * 50_000
    assert len(outputs(reduce_request(request([read("a", output), read("b", output)])))[1]) < 1000


def rows(first, count=20):
    return "".join(f"{first + n}\topen\tstandard delivery\twarehouse north\n" for n in range(count))


@pytest.mark.parametrize("commands", [("psql -c 'select 1'",) * 2, ("cat a.tsv", "cat b.tsv")])
def test_ids_that_count_up_are_no_line_numbers(commands):
    turns = map(bash, commands, (rows(101), rows(7340)))
    assert outputs(reduce_request(request(turns)))[1] == rows(7340)


STEPS = [f"migrated the table number {n} of the shop\n" for n in range(40)]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (STEPS, "same as lines 1-40, 1 result up, migrate; lacks its line 41]"),
        ([*STEPS[:19], *STEPS[20:], "committed\n"], "20-40: same as lines 21-41, 1 result up; lacks its line 20]"),
        ([*STEPS[2:], "committed\n"], "same as lines 3-41, 1 result up, migrate; lacks its lines 1-2]"),
    ],
)
def test_a_rerun_says_what_it_lacks(lines, words):
    turns = bash("migrate", "".join(STEPS) + "committed\n"), bash("migrate", "".join(lines))
    assert words in outputs(reduce_request(request(turns)))[1]


def test_other_line_ends_are_no_repeat():
    turns = read("cart.py", SOURCE), read("cart.py", SOURCE.replace("\n", "\r\n"))
    assert outputs(reduce_request(request(turns)))[1] == turns[1].output


def test_a_small_output_does_not_point_at_folded_lines():
    listing = "".join(f"src/shop/checkout/payments/providers/adapter_{n * 7919}.py\n" for n in range(200))
    part = "".join(listing.splitlines(True)[4:12])
    first, second = outputs(reduce_request(request([bash("find src", listing), bash("ls", part)])))
    assert grammar.AS_ABOVE in first and second == part


@pytest.mark.parametrize("was_decided", [False, True])
def test_nothing_before_a_compaction_is_visible(was_decided):
    body = request([*TWICE, TWICE[2]._replace(id="d")])
    if was_decided:
        reduce_request(body)
    body["messages"][3]["content"].insert(0, {"type": "compaction", "content": "The cart was read."})
    *_, third, fourth = outputs(reduce_request(body))
    assert third == SOURCE and "1 result up" in fourth


def test_repeats_in_messages_are_cut_only_when_asked_and_then_for_good():
    changed = SOURCE.replace("rate, 50)", "rate, 51)")
    said = [("user", SOURCE), ("assistant", SOURCE), ("user", changed)]
    body = {"messages": [{"role": role, "content": text} for role, text in said]}
    assert reduce_request(body) is body
    *earlier, last = reduce_request(body, repeats="all")["messages"]
    assert earlier == body["messages"][:2] and expand(handle_in(last["content"])) == changed
    assert last["content"].startswith(
        "[cut 1-202: same as lines 1-202, 2 messages up]\n    return round(subtotal * rate, 51)"
    )
    assert Reducer().reduce_request(body)["messages"][2] == last


def test_a_patchwork_of_repeats_names_each_part():
    parts = [
        "".join(f"{word} number {n} was sent to depot {n * 37}\n" for n in range(8)) for word in ("Ab", "Cd", "Ef")
    ]
    turns = [bash("./ship", text)._replace(id=str(n)) for n, text in enumerate([*parts, "".join(parts) + "Done\n"])]
    assert outputs(reduce_request(request(turns)))[-1].startswith(
        "[cut 1-24: 1-8: same as lines 1-8, 3 results up, ship; 9-16: same as lines 1-8, 2 results up, ship; "
        "17-24: same as lines 1-8, 1 result up, ship]\nDone\n"
    )
