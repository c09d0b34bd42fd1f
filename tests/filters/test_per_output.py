"""The filter that a model writes for one output: when it is asked for, waited for, repaired and reused."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractor import Reducer
from extractor.store import ledger, open_store
from tests.filters import ferry
from tests.gateway.talk import Turn, bash, handle_in, outputs, read, request, source
from tests.model_server import Reply, fenced
from tests.support import FIXTURES, failed_run

MODEL = "openai:small"
TASK = "Write to everybody who sails to Faro."
KEEP_FARO = fenced(
    "data = json.loads(INPUT)\n"
    "data['passengers'] = [one for one in data['passengers'] if one['port'] == 'Faro']\n"
    "OUTPUT = json.dumps(data)"
)


def page(seed, output=None, **arguments):
    return Turn("mcp__ferry__manifest", {"ship": "Aurora", **arguments}, output or ferry.manifest(seed))


def converse(turns, task=TASK, **options):
    """The results as sent, after one request for each turn."""
    reducer = Reducer(model=MODEL)
    for count in range(1, len(turns) + 1):
        body = reducer.reduce_request(request(turns[:count], task=task), **options)
    return outputs(body)


def together(turns):
    """A request in which all the calls were made at once."""
    first, *rest = request(turns, task=TASK)["messages"]
    calls = [block for message in rest[::2] for block in message["content"]]
    results = [block for message in rest[1::2] for block in message["content"]]
    messages = [first, {"role": "assistant", "content": calls}, {"role": "user", "content": results}]
    return {"model": "agent", "messages": messages}


def is_filtered(text):
    return "Faro" in text and "Dover" not in text


def test_the_gateway_waits_and_the_model_reads_the_task_the_words_and_the_call(serve):
    server = serve(ferry.TO_FARO)
    body = request([page(0)], task=f"{TASK} {'Some background. ' * 500}Sign as the harbour master.")
    body["messages"][1]["content"].insert(0, {"type": "text", "text": "First I need the list."})
    [text] = outputs(Reducer(model=MODEL).reduce_request(body))
    assert is_filtered(text)
    [asked] = (sent["messages"][0]["content"] for sent in server.requests)
    for words in TASK, "harbour master", "First I need the list.", "Aurora":
        assert words in asked
    assert asked.count("Some background") < 100


def test_the_reader_is_told_which_members_the_filter_cut(serve):
    serve(fenced("OUTPUT = omit(DATA, '*.*.customer', '*.*.tracking_url', '*.*.carrier', '*.*.coupon')"))
    orders = (FIXTURES / "json/mcp-example.txt").read_text("utf-8")
    [text] = converse([page(0, orders)])
    assert text.count("records may lack customer, carrier, tracking_url, and what is constant") == 1


def test_the_ledger_has_its_cost_and_its_gain(serve):
    serve(ferry.TO_FARO)
    converse([page(0)])
    paid, reduced = ledger.events(open_store())
    assert (paid.action, paid.tool, paid.filter_kind) == ("model", "mcp__ferry__manifest", "per-output")
    assert reduced.filter_kind == "per-output" and reduced.filter_gain > 1000 and paid.dollars > 0


@pytest.mark.parametrize(
    "turn",
    [
        bash("pytest -v", failed_run(2000)),
        bash("ferry manifest", ferry.manifest(count=100)),
        bash("ferry manifest | head -400", ferry.manifest()),
        bash("cat manifest.txt", ferry.manifest(count=4000)),
        bash("extractor expand x123456789123456789", ferry.manifest()),
        read("manifest.txt", ferry.manifest()),
        Turn("fetch", {}, source(150)),
    ],
    ids=["small result", "small output", "narrowed", "cat", "expansion", "read", "source"],
)
def test_it_is_not_asked_where_it_cannot_pay_or_the_agent_asked_for_the_text(serve, turn):
    server = serve(ferry.TO_FARO)
    converse([turn])
    assert not server.requests


def test_it_is_asked_when_a_budget_forces_a_selection(serve):
    serve(ferry.TO_FARO)
    assert Reducer(model=MODEL).reduce(ferry.manifest(count=70), budget=300).writer == "model"


def test_it_is_not_asked_when_a_stored_filter_leaves_little(serve, tmp_path):
    server = serve(ferry.TO_FARO)
    (tmp_path / "ferry.py").write_text("# command: ferry *\nOUTPUT = grep('to Dover')")
    reducer = Reducer(model=MODEL, programs=tmp_path)
    assert reducer.reduce(ferry.manifest(), command="ferry manifest").writer == "library"
    assert not server.requests


def test_it_is_not_asked_about_a_result_that_the_agent_has_already_read(serve):
    server = serve(ferry.TO_FARO)
    old, _ = outputs(Reducer(model=MODEL).reduce_request(request([page(0), bash("true", "")])))
    assert not server.requests and not is_filtered(old)


@pytest.mark.parametrize(
    ("output", "bad", "words"),
    [
        (ferry.manifest(), "OUTPUT = misspelt", "NameError"),
        (ferry.manifest(), "OUTPUT = grep('to Oslo')", "kept nothing"),
        (ferry.manifest(), "OUTPUT = [0] + grep('to Oslo') + tail(1)", "kept almost nothing"),
        (ferry.manifest(), "OUTPUT = without('^Manifest')", "kept nearly everything"),
        (ferry.passengers(), KEEP_FARO.replace("Faro", "faro"), "kept almost nothing"),
        (ferry.passengers(), "OUTPUT = json.dumps({'passengers': [{}] * 400})", "kept almost nothing"),
        (ferry.passengers(), "OUTPUT = json.dumps(json.loads(INPUT))", "kept nearly everything"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_filter_gets_one_repair_and_then_the_builtin_writer_takes_over(serve, output, bad, words):
    server = serve(bad)
    result = Reducer(model=MODEL).reduce(output)
    assert result.text == Reducer(model="").reduce(output).text and words in result.reason
    _, repair = server.requests
    assert words in repair["messages"][2]["content"]
    assert [event for event in ledger.events(open_store()) if event.action == "model" and event.reason]


@pytest.mark.parametrize(
    ("output", "reply"),
    [
        (ferry.manifest(), "OUTPUT = grep('to Faro')[:1]"),
        (ferry.manifest(count=1200).replace("\n", " "), "OUTPUT = re_findall(r'sails to Faro', INPUT)[0]"),
        (ferry.passengers(), "OUTPUT = json.dumps({'total': json.loads(INPUT)['total']})"),
        (ferry.passengers(), "OUTPUT = json.dumps({'passengers': json.loads(INPUT)['passengers'][:1]})"),
    ],
    ids=["line", "piece", "member", "record"],
)
def test_one_line_or_value_can_be_the_answer(serve, output, reply):
    server = serve(reply)
    assert Reducer(model=MODEL).reduce(output).writer == "model" and len(server.requests) == 1


def test_the_model_may_say_that_the_reader_needs_everything(serve):
    server = serve(fenced("# every passenger is needed\nOUTPUT = INPUT"))
    [text] = converse([page(0)])
    assert len(server.requests) == 1
    assert all(line.split()[2] in text for line in ferry.manifest().splitlines()[1:-1])


def test_a_filter_cannot_hide_that_a_run_failed(serve):
    serve(ferry.TO_FARO)
    result = Reducer(model=MODEL).reduce(ferry.manifest() + failed_run(), budget=1500)
    assert result.writer == "model" and "1 failed, 300 passed" in result.text


@pytest.mark.parametrize("trouble", [Reply(ferry.TO_FARO, gate=threading.Event()), Reply(status=401)])
def test_after_a_timeout_or_an_error_the_builtin_result_is_sent_and_stays(serve, trouble, tmp_path):
    server = serve(trouble, ferry.TO_FARO)
    [first] = converse([page(0)], model_wait=0.5)
    assert [first] == outputs(Reducer(tmp_path / "other", "").reduce_request(request([page(0)], task=TASK)))
    calls = len(server.requests)
    assert converse([page(0)]) == [first] and len(server.requests) == calls


def test_it_is_not_asked_with_no_time_to_wait_or_over_the_spending_cap(serve, monkeypatch):
    server = serve(ferry.TO_FARO)
    converse([page(0)], model_wait=0)
    monkeypatch.setenv("EXTRACTOR_SPEND_CAP", "0.0001")
    converse([page(1)])
    assert "spending cap" in Reducer(model=MODEL).reduce(ferry.manifest()).reason
    assert not server.requests


def test_the_outputs_of_one_request_wait_together_and_hold_up_no_other_request(serve):
    gate = threading.Event()
    server = serve(Reply(ferry.TO_FARO, gate=gate))
    arrived = threading.Semaphore(0)
    server.asked.set = arrived.release
    reducer = Reducer(model=MODEL)
    body = together([page(seed, deck=seed) for seed in range(3)])
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(reducer.reduce_request, body, model_wait=60)
        for _ in range(3):
            assert arrived.acquire(timeout=20)
        [other] = outputs(reducer.reduce_request(request([bash("pytest -v", failed_run())])))
        assert "1 failed" in other and not waiting.done()
        gate.set()
    assert all(map(is_filtered, outputs(waiting.result()))) and len(server.requests) == 3


@pytest.mark.parametrize(
    "turns",
    [
        [page(0), page(1, page=2), page(2, page=3)],
        [page(0, cursor=None), page(1, cursor="b2Zmc2V0=")],
        [bash("curl 'x.test/a?q=1'", ferry.manifest(0)), bash("curl 'x.test/a?q=1&page=2'", ferry.manifest(1))],
        [bash("ferry manifest", ferry.manifest(0)), bash("ferry manifest --offset 400", ferry.manifest(1))],
        [bash("ferry manifest", ferry.manifest(0)), bash("ferry manifest", ferry.manifest(1))],
    ],
    ids=["page", "cursor", "url", "flag", "rerun"],
)
def test_the_next_page_or_a_rerun_reuses_the_filter(serve, turns):
    server = serve(ferry.TO_FARO)
    assert all(map(is_filtered, converse(turns))) and len(server.requests) == 1


def test_the_next_page_of_json_reuses_the_filter(serve):
    server = serve(KEEP_FARO)
    texts = converse([page(0, ferry.passengers(0)), page(1, ferry.passengers(1), page=2)])
    assert all(map(is_filtered, texts)) and len(server.requests) == 1


FORMS = {
    "in a string": lambda text: json.dumps({"content": [{"type": "text", "text": text}]}),
    "python": lambda text: repr(json.loads(text)),
    "http": lambda text: f"HTTP/1.1 200 OK\nContent-Type: application/json\nServer: harbour\n\n{text}\n",
}


def on_passengers(form, expression):
    inner = "DATA['content'][0]['text']" if form == "in a string" else "DATA"
    return f"data = {inner}\npeople = data['passengers']\ndata['passengers'] = {expression}\nOUTPUT = DATA"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("expression", "calls"), [("[p for p in people if p['port'] == 'Faro']", 1), ("people[5:9]", 2), ("[]", 4)]
)
def test_data_in_any_form_is_judged_by_its_records(serve, form, expression, calls):
    server = serve(on_passengers(form, expression))
    converse([page(0, FORMS[form](ferry.passengers(number)), page=number) for number in range(2)])
    assert len(server.requests) == calls


@pytest.mark.parametrize("form", ["in a string", "python"])
def test_the_guard_puts_back_a_new_member_of_data_in_any_form(serve, form):
    server = serve(on_passengers(form, "only([p for p in people if p['port'] == 'Faro'], 'name', 'port')"))
    later = ferry.passengers(1).replace('"port": "Faro"', '"port": "Faro", "needs": "wheelchair"', 1)
    _, second = converse([page(0, FORMS[form](ferry.passengers(0))), page(1, FORMS[form](later), page=2)])
    assert "wheelchair" in second and is_filtered(second) and len(server.requests) == 1


def test_the_reader_is_told_that_a_model_chose(serve):
    serve(ferry.TO_FARO)
    for text in converse([page(0), page(1, page=2)]):
        assert "model" in text.splitlines()[-1]


def test_on_the_next_page_the_guard_puts_back_what_is_new(serve):
    server = serve(ferry.TO_FARO)
    storm = "Storm warning for the Channel\n"
    _, second = converse([page(0), page(1, ferry.manifest(1).replace("End of", storm + "End of"), page=2)])
    assert storm in second and is_filtered(second) and len(server.requests) == 1


@pytest.mark.parametrize(
    "second",
    [page(1, deck=2), page(1, ship="Borealis"), page(1, page="Crew"), page(1)._replace(name="mcp__ferry__crew")],
)
def test_another_call_is_not_the_next_page(serve, second):
    server = serve(ferry.TO_FARO)
    converse([page(0), second])
    assert len(server.requests) == 2


def test_another_task_goal_or_namespace_gets_its_own_filter(serve):
    server = serve(ferry.TO_FARO)
    converse([page(0)])
    converse([page(1, page=2)], task="Count those who sail to Dover.")
    for seed, (goal, namespace) in enumerate([("passengers", ""), ("sails", ""), ("sails", "other")]):
        Reducer(model=MODEL, namespace=namespace).reduce(ferry.manifest(seed), goal, "ferry manifest")
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("make", "reply"),
    [
        (ferry.manifest, "OUTPUT = [0, 6, 13]"),
        (ferry.manifest, "OUTPUT = [i for i, line in enumerate(LINES) if 100 <= i < 140]"),
        (ferry.passengers, "OUTPUT = json.dumps({'passengers': json.loads(INPUT)['passengers'][5:9]})"),
    ],
)
def test_a_filter_that_picks_by_position_is_not_reused(serve, make, reply):
    server = serve(reply)
    converse([page(0, make(0)), page(1, make(1), page=2)])
    assert len(server.requests) == 2


def test_a_filter_that_finds_nothing_on_the_next_page_is_written_again(serve):
    server = serve(ferry.TO_FARO, "OUTPUT = grep('to FARO')")
    _, second = converse([page(0), page(1, ferry.manifest(1).replace("Faro", "FARO"), page=2)])
    assert "FARO" in second and len(server.requests) == 2


def test_an_expansion_ends_the_reuse(serve):
    server = serve(ferry.TO_FARO)
    turns = [page(0), page(1, page=2), page(2, page=3)]
    first, _ = converse(turns[:2])
    Reducer().expand(handle_in(first), grep="Dover")
    converse(turns)
    assert len(server.requests) == 2


def test_an_unchanged_rerun_gets_what_the_filter_cut_and_ends_the_reuse(serve):
    server = serve(KEEP_FARO)
    turns = [page(0, ferry.passengers(0)), page(0, ferry.passengers(0)), page(1, ferry.passengers(1), page=2)]
    first, second = converse(turns[:2])
    assert is_filtered(first) and "Dover" in second and json.loads(second) and len(server.requests) == 1
    converse(turns)
    assert len(server.requests) == 2
