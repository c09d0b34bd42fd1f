import json

import pytest

from extractor import Reducer
from extractor.core.tokens import estimate
from extractor.prices import pricing
from extractor.reports.savings import summarise
from extractor.store import ledger, open_store
from extractor.store.ledger import Event
from tests.reports.conversations import anthropic
from tests.support import cli, failed_run


def stats():
    return json.loads(cli("stats", "--json").stdout)


def resend_by_library(reducer):
    return [reducer.reduce(failed_run(), command="pytest") for _ in range(21)][-1].text


def resend_by_gateway(reducer):
    return [reducer.reduce_request(anthropic(1)) for _ in range(21)][-1]["messages"][2]["content"][0]["content"]


@pytest.mark.parametrize("resend", [resend_by_library, resend_by_gateway])
def test_a_result_sent_again_twenty_times_is_one_saving_and_expanding_cancels_it(resend):
    reducer = Reducer()
    whole, sent = estimate(failed_run().encode()), estimate(resend(reducer).encode())  # markers and all
    summary = stats()
    assert (summary["outputs"], summary["first_saved"], summary["net_saved"]) == (1, whole - sent, whole - sent)
    assert (summary["replays"], summary["replayed_saved"]) == (20, 20 * (whole - sent))
    for account in summary["by_tool"]["pytest"], summary["by_writer"]["builtin"]:
        assert account["replayed_saved"] == summary["replayed_saved"]

    reducer.expand(next(ledger.events(reducer.store)).handle)
    summary = stats()
    assert summary["net_saved"] == summary["by_tool"]["pytest"]["net_saved"] == -sent
    assert summary["by_writer"]["builtin"]["expanded"] == whole
    assert summary["dollars"]["net_saved"] < 0
    assert f"-{sent}" in next(line for line in cli("stats").stdout.decode().split("\n") if line.startswith("  net"))


def test_replays_are_priced_as_cached_and_model_spend_is_subtracted(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=2")
    events = [
        Event("model", 3000, 400, writer="openai:small", dollars=0.75),
        Event("model", writer="openai:small", reason="the filter failed"),
        Event("reduced", 1_200_000, 200_000, "make", "model", handle="x1"),
        Event("replayed", 1_200_000, 200_000),
        Event("expanded", after=100_000, handle="x1"),
    ]
    summary = summarise(events)
    assert summary["dollars"] == {
        "price": 2,
        "first_saved": 2.5,
        "expanded": 0.25,
        "model": 0.75,
        "net_saved": 1.5,
        "replayed_saved": 0.2,
    }
    assert (summary["model"]["calls"], summary["model"]["failures"]) == (1, {"the filter failed": 1})
    assert set(summary["by_writer"]) == {"model"}


def test_pruning_an_old_output_is_no_second_output_and_no_first_time_saving():
    summary = summarise([Event("unchanged", 900, 900, "Read"), Event("reduced", 900, 50, "Read", "pruned")])
    assert [summary[name] for name in ("outputs", "received", "first_saved", "replayed_saved")] == [1, 900, 0, 850]


def test_reasons_are_counted_without_the_detail_of_each_case():
    reducer = Reducer()
    for output in "ok\n", "fine\n", b"\0" * 5000:
        reducer.reduce(output)
    for fault in "1 / 0", "[][0]":
        reducer.reduce(failed_run(), program=f"OUTPUT = {fault}")
    summary = stats()
    counts = {reason: sizes["outputs"] for reason, sizes in summary["unchanged"].items()}
    assert counts == {"under the trigger of 700 tokens": 2, "binary data or UTF-16": 1}
    assert [sizes["outputs"] for sizes in summary["remarks"].values()] == [2]
    assert b"under the trigger of 700 tokens" in cli("stats").stdout


def test_names_from_outside_do_not_steer_the_terminal_or_crash_it(monkeypatch):
    for number in range(20):
        ledger.record(open_store(), Event("unchanged", 5, 5, f"\x1b[2J\ud800名{number}", reason="a\nb"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    text = cli("stats").stdout.decode()
    assert "\x1b" not in text and "?[2J?名0" in text and "and 8 more" in text


def test_an_empty_store_says_so():
    text = cli("stats").stdout
    assert b"Nothing is recorded yet" in text and b"extractor run" in text
    assert stats()["net_saved"] == 0


def test_the_price_is_the_users(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=15")
    assert stats()["dollars"]["price"] == 15
    monkeypatch.setenv("EXTRACTOR_PRICES", "cheap")
    assert cli("stats").returncode == 2


def test_events_of_store_format_1_are_read():
    old = {"kind": "reduced", "before": 900, "after": 100, "tool": "make", "writer": "builtin", "handle": "x1"}
    for number, fields in enumerate([old, {"kind": "expanded", "handle": "x1"}]):  # a search that found nothing
        open_store().put(f"event:{number}", json.dumps(fields | {"time": 1}).encode(), lasting=True)
    assert [stats()[name] for name in ("net_saved", "cuts", "cuts_expanded", "expansions")] == [800, 1, 0, 0]


def bill(plain, read, written, saved, provider="anthropic", **more):
    return Event("billed", provider=provider, usage=(plain, read, written), saved=saved, **more)


@pytest.mark.parametrize(
    ("event", "cost", "saved"),
    [
        (bill(0, 900, 100, (40, 200)), 90 + 125, 50 + 20),
        (bill(0, 900, 100, (40, 200), long_lived=True), 90 + 200, 80 + 20),
        (bill(0, 0, 1000, (40, 200)), 1250, 300),  # the cache had expired
        (bill(1000, 0, 0, (40, 200)), 1000, 240),  # nothing is cached
        (bill(100, 900, 0, (40, 200), "openai"), 190, 60),
        (bill(0, 200, 800, (500, 0), pruned=True), 1020, 150 - 1020),  # 1,500 tokens might all have been read
    ],
)
def test_a_saving_is_priced_as_its_request_was_billed(monkeypatch, event, cost, saved):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=1000000")  # a token costs a dollar
    billed = summarise([event, Event("billed")])["billed"]
    assert (billed["dollars"], billed["saved_dollars"]) == pytest.approx((cost, saved))
    assert (billed["requests"], billed["without_usage"], billed["input"]) == (1, 1, 1000)


def test_an_expansion_takes_back_its_share_of_what_a_bill_saved():
    cut = Event("reduced", 1100, 100, "make", "builtin", handle="x1", stretch="s")
    events = [cut, bill(0, 0, 500, (1000, 0)), bill(0, 500, 9, (0, 1000)), Event("expanded", after=250, handle="x1")]
    assert summarise(events)["billed"]["saved"] == 1500


def by_filter(tool, kind, name, gain, handle=""):
    event = Event("reduced", 9000, 1000, tool, "library", handle=handle)
    return event._replace(filter_kind=kind, filter_name=name, filter_gain=gain)


FILTER_EVENTS = [
    by_filter("cargo", "shipped", "cargo-test", 100),
    by_filter("cargo", "shipped", "cargo-test", 100)._replace(action="replayed"),
    by_filter("cargo", "team", "cargo-test", -40),
    Event("reduced", 9000, 1000, "cargo", "builtin", handle="x1"),
    Event("expanded", after=5000, handle="x1"),
    Event("model", 1500, 100, "make", dollars=30, filter_kind="learned", filter_name="abc"),
    by_filter("make", "learned", "abc", 80),
    Event("model", 1500, 100, "list_issues", dollars=200, filter_kind="per-output"),
    by_filter("list_issues", "per-output", "", 2000, "x2"),
    by_filter("list_issues", "per-output", "", 1000),
    Event("expanded", after=600, handle="x2"),
    Event("model", 1500, 100, "search", dollars=7, filter_kind="per-output"),
    Event("model", tool="search", reason="the filter failed", filter_kind="per-output"),
    Event("model", 9000, 500, dollars=1),  # a summary of a conversation
]


def test_each_filter_and_tool_has_its_gain_its_expansions_and_its_cost(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=1000000,write=1")  # a token costs a dollar
    summary = summarise(FILTER_EVENTS)

    def payoffs(part):
        names = "filter_gain", "cuts_expanded", "model_dollars", "net_dollars"
        return {name: [account[field] for field in names] for name, account in summary[part].items()}

    assert payoffs("by_filter") == {
        "per-output: list_issues": [3000, 1, 200, 2200],
        "shipped: cargo-test": [100, 0, 0, 100],
        "learned: abc": [80, 0, 30, 50],
        "team: cargo-test": [-40, 0, 0, -40],
        "per-output: search": [0, 0, 7, -7],
    }
    assert payoffs("filters_by_tool")["cargo"] == [60, 0, 0, 60]  # the built-in result's expansion is not theirs
    assert (summary["filter_gain"], summary["model"]["dollars"]) == (3140, 238)


def test_the_table_of_filters_is_printed(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PRICES", "input=1000000,write=1")
    for event in FILTER_EVENTS:
        ledger.record(open_store(), event)
    lines = [" ".join(line.split()) for line in cli("stats").stdout.decode().split("\n")]
    assert "per-output: list_issues 2 3,000 1 (50%) 600 $200.00 $2,200.00" in lines
    assert "search 0 0 0 0 $7.00 -$7.00" in lines


def test_a_bill_is_priced_by_its_model_and_savings_by_the_model_that_was_billed_most():
    small, large = "claude-haiku-4-5", "claude-opus-4-1"
    prices = {model: pricing(model=model).input for model in (small, large)}
    bills = [bill(1000, 0, 0, (0, 0), model=small)] * 2 + [bill(1_000_000, 0, 0, (0, 0), model=large)]
    summary = summarise(bills)
    assert summary["billed"]["dollars"] == pytest.approx(0.002 * prices[small] + prices[large])
    assert (summary["priced_as"], summary["dollars"]["price"]) == (large, prices[large])
    assert len({pricing().input, *prices.values()}) == 3
